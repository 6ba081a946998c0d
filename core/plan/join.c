/* Joins: which run at a source, in what order the others run here, and on what keys. */
#include "core/plan/planner.h"

/* Some tables of an inner join, joined already. */
struct part {
    struct gvds_relation *relation;
    struct gvds_source *source; /* if it runs there as one fragment */
    struct gvds_node *node;
    double rows; /* an estimate */
};

struct condition {
    struct gvds_expr *expr; /* NULL once it has been applied */
    struct gvds_reach reach;
};

struct inner_join {
    struct gvds_planner *planner;
    struct GVDS_LIST(struct part) parts;
    struct GVDS_LIST(struct condition) conditions;
};

static bool reads(const struct gvds_node *node, const struct gvds_reach *reach)
{
    size_t index;
    GVDS_EACH(column, reach->free)
        if (gvds_exprs_find(node->columns, *column, &index))
            return true;
    return false;
}

/* Makes the condition a hash key if it equates something of the build side with something else. */
static bool try_key(struct gvds_planner *planner, struct gvds_node *join,
                    const struct gvds_expr *condition, bool *is_key)
{
    struct gvds_node **sides = join->inputs.items;
    struct gvds_reach reach[2];
    *is_key = false;
    if (condition->op != GVDS_OP_EQ)
        return true;
    if (!gvds_reach_expr(planner, condition->args.items[0], &reach[0]) ||
        !gvds_reach_expr(planner, condition->args.items[1], &reach[1]))
        return false;
    size_t built = reads(sides[GVDS_BUILD], &reach[1]);
    *is_key = reads(sides[GVDS_BUILD], &reach[built]) && !reads(sides[GVDS_PROBE], &reach[built]) &&
              !reads(sides[GVDS_BUILD], &reach[!built]) && !reach[0].is_volatile &&
              !reach[1].is_volatile;
    for (size_t side = 0; *is_key && side < 2; side++) {
        /* A table that is hashed on an outer value cannot be kept for the next outer row. */
        struct gvds_expr *key =
            gvds_localize(planner, sides[side], sides[side]->columns,
                          condition->args.items[side == GVDS_BUILD ? built : !built]);
        if (!key || !GVDS_APPEND(planner->arena, join->keys[side], key))
            return false;
        join->is_correlated |= sides[side]->is_correlated;
    }
    return true;
}

struct gvds_node *gvds_node_join(struct gvds_planner *planner, struct gvds_node *probe,
                                 struct gvds_node *build, struct gvds_exprs conditions)
{
    struct gvds_node *join = gvds_node_over(planner, GVDS_NODE_JOIN, probe);
    if (!gvds_node_add_input(planner, join, build) ||
        !GVDS_EXTEND(planner->arena, join->columns, build->columns))
        return NULL;
    struct gvds_exprs others = {0};
    GVDS_EACH(condition, conditions) {
        bool is_key;
        if (!try_key(planner, join, *condition, &is_key) ||
            (!is_key && !GVDS_APPEND(planner->arena, others, *condition)))
            return NULL;
    }
    join->rows = join->keys[GVDS_BUILD].count ? probe->rows : probe->rows * build->rows;
    return gvds_localize_all(planner, join, join->columns, others, &join->exprs) ? join : NULL;
}

/* Hashes the smaller side. */
static struct gvds_node *join_nodes(struct gvds_planner *planner, struct gvds_node *left,
                                    struct gvds_node *right, enum gvds_join kind,
                                    struct gvds_exprs conditions)
{
    if (!left || !right)
        return NULL;
    bool builds_left = left->rows < right->rows;
    struct gvds_node *join = builds_left ? gvds_node_join(planner, right, left, conditions)
                                         : gvds_node_join(planner, left, right, conditions);
    if (join) {
        join->keeps[builds_left ? GVDS_BUILD : GVDS_PROBE] = kind != GVDS_JOIN_INNER;
        join->keeps[builds_left ? GVDS_PROBE : GVDS_BUILD] = kind == GVDS_JOIN_FULL;
    }
    return join && gvds_plan_look_up(planner, join) ? join : NULL;
}

static bool touches(const struct gvds_relation *relation, const struct gvds_reach *reach)
{
    GVDS_EACH(column, reach->free)
        if (gvds_relation_has(relation, (*column)->relation))
            return true;
    return false;
}

/* Sorts conditions into those that do not read `other`, if they `may_sink`, and the rest. */
static bool split(struct gvds_planner *planner, struct gvds_exprs conditions, bool may_sink,
                  const struct gvds_relation *other, struct gvds_exprs *sunk,
                  struct gvds_exprs *rest)
{
    GVDS_EACH(condition, conditions) {
        struct gvds_reach reach;
        if (!gvds_reach_expr(planner, *condition, &reach))
            return false;
        struct gvds_exprs *list =
            may_sink && !reach.is_volatile && !touches(other, &reach) ? sunk : rest;
        if (!GVDS_APPEND(planner->arena, *list, *condition))
            return false;
    }
    return true;
}

/* Below an outer join's NULLs only columns may be read: f(NULL) need not be NULL. */
static struct gvds_node *plan_side(struct gvds_planner *planner, struct gvds_relation *side,
                                   bool is_nullable, struct gvds_exprs filters,
                                   struct gvds_exprs above)
{
    struct gvds_exprs needs = {0};
    if (!gvds_needs_add_all(planner, side, above, &needs))
        return NULL;
    size_t kept = 0;
    GVDS_EACH(need, needs)
        if (!is_nullable || (*need)->op == GVDS_OP_COLUMN)
            needs.items[kept++] = *need;
    needs.count = kept;
    return gvds_plan_relation(planner, side, filters, needs);
}

static struct gvds_node *plan_outer(struct gvds_planner *planner, struct gvds_relation *join,
                                    struct gvds_exprs filters, struct gvds_exprs needs)
{
    bool is_left = join->join == GVDS_JOIN_LEFT;
    struct gvds_exprs on_left = {0}, on_right = {0}, on = {0}, after = {0}, above = {0};
    if (!split(planner, filters, is_left, join->right, &on_left, &after) ||
        !split(planner, join->conditions, is_left, join->left, &on_right, &on) ||
        !GVDS_EXTEND(planner->arena, above, needs) || !GVDS_EXTEND(planner->arena, above, on) ||
        !GVDS_EXTEND(planner->arena, above, after))
        return NULL;
    struct gvds_node *left = plan_side(planner, join->left, !is_left, on_left, above);
    struct gvds_node *right = left ? plan_side(planner, join->right, true, on_right, above) : NULL;
    return gvds_node_filter(planner, join_nodes(planner, left, right, join->join, on), after);
}

static bool add_conditions(struct inner_join *join, struct gvds_exprs exprs)
{
    GVDS_EACH(expr, exprs) {
        struct condition condition = {.expr = *expr};
        if (!gvds_reach_expr(join->planner, *expr, &condition.reach) ||
            !GVDS_APPEND(join->planner->arena, join->conditions, condition))
            return false;
    }
    return true;
}

static bool flatten(struct inner_join *join, struct gvds_relation *relation)
{
    if (relation->kind != GVDS_RELATION_JOIN || relation->join != GVDS_JOIN_INNER)
        return GVDS_APPEND(join->planner->arena, join->parts, (struct part){.relation = relation});
    return flatten(join, relation->left) && flatten(join, relation->right) &&
           add_conditions(join, relation->conditions);
}

/* Whether the condition reads exactly two parts. */
static bool find_pair(struct inner_join *join, const struct condition *condition,
                      struct part *pair[2])
{
    size_t count = 0;
    GVDS_EACH(part, join->parts)
        if (condition->expr && touches(part->relation, &condition->reach) && count++ < 2)
            pair[count - 1] = part;
    return count == 2;
}

static struct gvds_relation *pair_up(struct inner_join *join, struct part *pair[2])
{
    struct gvds_relation both = {GVDS_RELATION_JOIN, .left = pair[0]->relation,
                                 .right = pair[1]->relation};
    return gvds_arena_copy(join->planner->arena, &both, sizeof both);
}

static void merge(struct inner_join *join, struct part *pair[2], struct part merged)
{
    *pair[0] = merged;
    *pair[1] = join->parts.items[--join->parts.count];
}

/* Parts that an equality links are joined at their source, if it is one and it accepts. */
static bool merge_at_sources(struct inner_join *join)
{
    GVDS_EACH(condition, join->conditions) {
        struct part *pair[2], merged = {0};
        if (condition->expr->op != GVDS_OP_EQ || !find_pair(join, condition, pair))
            continue;
        merged.relation = pair_up(join, pair);
        if (!merged.relation ||
            !GVDS_APPEND(join->planner->arena, merged.relation->conditions, condition->expr) ||
            !gvds_fragment_accepted(join->planner, &(struct gvds_query){.from = merged.relation},
                                    &merged.source))
            return false;
        if (merged.source) {
            condition->expr = NULL;
            merge(join, pair, merged);
        }
    }
    return true;
}

/* Takes the conditions that read no part outside `relation`. A volatile one waits for them all. */
static bool take_conditions(struct inner_join *join, const struct gvds_relation *relation,
                            struct gvds_exprs *taken)
{
    GVDS_EACH(condition, join->conditions) {
        bool is_inside =
            condition->expr &&
            (join->parts.count == 1 || !condition->reach.is_volatile || condition->reach.source);
        GVDS_EACH(part, join->parts)
            is_inside = is_inside &&
                        (part->relation == relation || !touches(part->relation, &condition->reach));
        if (is_inside && !GVDS_APPEND(join->planner->arena, *taken, condition->expr))
            return false;
        condition->expr = is_inside ? NULL : condition->expr;
    }
    return true;
}

static bool plan_parts(struct inner_join *join, struct gvds_exprs above)
{
    struct gvds_planner *planner = join->planner;
    GVDS_EACH(part, join->parts) {
        struct gvds_exprs filters = {0}, needs = {0};
        bool ok = take_conditions(join, part->relation, &filters) &&
                  gvds_needs_add_all(planner, part->relation, above, &needs);
        GVDS_EACH(condition, join->conditions)
            ok = ok && (!condition->expr ||
                        gvds_needs_add(planner, part->relation, condition->expr, &needs));
        if (!ok)
            return false;
        part->node = part->source
                         ? gvds_fragment_read(planner, part->source, part->relation, filters, needs)
                         : gvds_plan_relation(planner, part->relation, filters, needs);
        if (!part->node)
            return false;
        part->rows = part->node->rows;
    }
    return true;
}

/* An equality is taken to link a key of the smaller table with references to it in the larger. */
static double estimate_joined(const struct condition *condition, struct part *pair[2])
{
    double left = pair[0]->rows, right = pair[1]->rows, keys = 0;
    if (condition->expr->op != GVDS_OP_EQ)
        return left * right / 3;
    GVDS_EACH(column, condition->reach.free) {
        double rows = (*column)->relation->table->rows;
        keys = rows >= 1 && (keys == 0 || rows < keys) ? rows : keys;
    }
    return keys > 0 ? left * right / keys + 1 : left > right ? left : right;
}

/* The linked pair with the smallest result, or else the first two. Returns the estimate. */
static double choose_pair(struct inner_join *join, struct part *best[2])
{
    double fewest = -1;
    best[0] = &join->parts.items[0];
    best[1] = &join->parts.items[1];
    GVDS_EACH(condition, join->conditions) {
        struct part *pair[2];
        double rows = find_pair(join, condition, pair) ? estimate_joined(condition, pair) : -1;
        if (rows >= 0 && (fewest < 0 || rows < fewest)) {
            fewest = rows;
            memcpy(best, pair, sizeof pair);
        }
    }
    return fewest < 0 ? best[0]->rows * best[1]->rows : fewest;
}

struct gvds_node *gvds_plan_join(struct gvds_planner *planner, struct gvds_relation *relation,
                                 struct gvds_exprs filters, struct gvds_exprs needs)
{
    if (relation->join != GVDS_JOIN_INNER)
        return plan_outer(planner, relation, filters, needs);
    struct inner_join join = {.planner = planner};
    if (!flatten(&join, relation) || !add_conditions(&join, filters) || !merge_at_sources(&join) ||
        !plan_parts(&join, needs))
        return NULL;
    while (join.parts.count > 1) {
        struct part *pair[2];
        double rows = choose_pair(&join, pair);
        struct gvds_node *left = pair[0]->node, *right = pair[1]->node;
        struct gvds_relation *both = pair_up(&join, pair);
        struct gvds_exprs conditions = {0};
        merge(&join, pair, (struct part){both, .rows = rows});
        if (!both || !take_conditions(&join, both, &conditions) ||
            !(pair[0]->node = join_nodes(planner, left, right, GVDS_JOIN_INNER, conditions)))
            return NULL;
        pair[0]->node->rows = rows;
    }
    return join.parts.count ? join.parts.items->node : NULL;
}

/* From typed expressions to conditions. */
#include "backends/document/condition.h"

struct reducer {
    const struct gvds_relation *relation;
    gvds_judge *judge;
    struct gvds_arena *arena;
    bool is_superset;
};

static const struct gvds_condition always = {.test = GVDS_TEST_AND};

/* Whether the cast keeps every value, and so their order and their differences. */
static bool is_lossless(enum gvds_kind from, struct gvds_type to)
{
    if (to.length)
        return false;
    if (gvds_kind_is_integer(from) && to.kind >= from && to.kind <= GVDS_DECIMAL)
        return true;
    if (to.kind == GVDS_FLOAT64 && (from == GVDS_INT16 || from == GVDS_INT32))
        return true;
    if (gvds_kind_is_timestamp(to.kind))
        return from == GVDS_DATE || gvds_kind_is_timestamp(from);
    return from == to.kind || (from == GVDS_FLOAT32 && to.kind == GVDS_FLOAT64);
}

static bool find_column(const struct reducer *reducer, const struct gvds_expr *expr,
                        struct gvds_condition *test)
{
    while (expr->op == GVDS_OP_CAST && is_lossless(expr->args.items[0]->type.kind, expr->type))
        expr = expr->args.items[0];
    if (expr->op != GVDS_OP_COLUMN || expr->relation != reducer->relation)
        return false;
    test->column = expr->index;
    test->kind = expr->type.kind;
    return true;
}

static bool give_up(struct reducer *reducer, struct gvds_condition *out)
{
    reducer->is_superset = true;
    *out = always;
    return true;
}

/* Completes the test of `subject` against `count` expressions, if the store can run it. */
static bool finish_test(struct reducer *reducer, const struct gvds_expr *subject,
                        struct gvds_expr **givens, size_t count, struct gvds_condition *test)
{
    if (!find_column(reducer, subject, test))
        return give_up(reducer, test);
    for (size_t i = 0; i < count; i++)
        if (!gvds_expr_is_given(givens[i]))
            return give_up(reducer, test);
    test->givens = (struct gvds_exprs){givens, count, count};
    enum gvds_push push = reducer->judge(reducer->relation->table, test);
    reducer->is_superset |= push != GVDS_PUSH_EXACT;
    return push != GVDS_PUSH_NEVER || give_up(reducer, test);
}

static bool reduce_comparison(struct reducer *reducer, enum gvds_op op, struct gvds_expr **args,
                              bool negated, struct gvds_condition *out)
{
    static const struct {
        enum gvds_op opposite, mirrored;
    } ops[] = {
        [GVDS_OP_EQ] = {GVDS_OP_NE, GVDS_OP_EQ}, [GVDS_OP_NE] = {GVDS_OP_EQ, GVDS_OP_NE},
        [GVDS_OP_LT] = {GVDS_OP_GE, GVDS_OP_GT}, [GVDS_OP_LE] = {GVDS_OP_GT, GVDS_OP_GE},
        [GVDS_OP_GT] = {GVDS_OP_LE, GVDS_OP_LT}, [GVDS_OP_GE] = {GVDS_OP_LT, GVDS_OP_LE},
    };
    bool mirrored = gvds_expr_is_given(args[0]);
    op = negated ? ops[op].opposite : op;
    *out = (struct gvds_condition){
        .test = op == GVDS_OP_EQ   ? GVDS_TEST_IN
                : op == GVDS_OP_NE ? GVDS_TEST_NOT_IN
                                   : GVDS_TEST_COMPARE,
        .op = mirrored ? ops[op].mirrored : op,
    };
    return finish_test(reducer, args[mirrored], &args[!mirrored], 1, out);
}

static bool reduce_is_null(struct reducer *reducer, const struct gvds_expr *subject, bool negated,
                           struct gvds_condition *out)
{
    *out = (struct gvds_condition){.test = negated ? GVDS_TEST_NOT_NULL : GVDS_TEST_IS_NULL};
    return finish_test(reducer, subject, NULL, 0, out);
}

static bool reduce_not_distinct(struct reducer *reducer, struct gvds_expr **args, bool negated,
                                struct gvds_condition *out)
{
    if (args[1]->op != GVDS_OP_CONST)
        return give_up(reducer, out);
    if (gvds_is_null(&args[1]->value))
        return reduce_is_null(reducer, args[0], negated, out);
    if (!negated)
        return reduce_comparison(reducer, GVDS_OP_EQ, args, false, out);
    struct gvds_condition differs, is_null;
    bool decided = false;
    *out = (struct gvds_condition){.test = GVDS_TEST_OR};
    return reduce_comparison(reducer, GVDS_OP_NE, args, false, &differs) &&
           reduce_is_null(reducer, args[0], false, &is_null) &&
           gvds_condition_add(out, &differs, &decided, reducer->arena) &&
           (decided || gvds_condition_add(out, &is_null, &decided, reducer->arena));
}

static bool reduce_like(struct reducer *reducer, struct gvds_expr **args, bool negated,
                        struct gvds_condition *out)
{
    if (args[0]->type.kind != GVDS_TEXT || args[2]->op != GVDS_OP_CONST ||
        gvds_is_null(&args[2]->value) || args[2]->value.size > 1)
        return give_up(reducer, out);
    enum gvds_pattern_rest rest = GVDS_PATTERN_OTHER;
    struct gvds_value prefix = GVDS_NULL;
    if (args[1]->op == GVDS_OP_CONST && !gvds_is_null(&args[1]->value) &&
        !gvds_pattern_split(&args[1]->value, &args[2]->value, &prefix, &rest, reducer->arena))
        return false;
    if (negated ? rest != GVDS_PATTERN_ANYTHING
                : rest == GVDS_PATTERN_OTHER && args[1]->op == GVDS_OP_CONST && !prefix.size)
        return give_up(reducer, out);
    reducer->is_superset |= rest == GVDS_PATTERN_OTHER;
    *out = (struct gvds_condition){.test = negated ? GVDS_TEST_NOT_PREFIX : GVDS_TEST_PREFIX};
    return finish_test(reducer, args[0], args + 1, 2, out);
}

static struct gvds_expr **list_of(struct gvds_expr *expr, struct gvds_arena *arena)
{
    return expr ? gvds_arena_copy(arena, &expr, sizeof expr) : NULL;
}

/* A boolean that is a column or is given. */
static bool reduce_truth(struct reducer *reducer, struct gvds_expr *expr, bool negated,
                         struct gvds_condition *out)
{
    struct gvds_arena *arena = reducer->arena;
    if (gvds_expr_is_given(expr)) {
        *out = (struct gvds_condition){.test = GVDS_TEST_GIVEN,
                                       .op = negated ? GVDS_OP_NE : GVDS_OP_EQ,
                                       .givens = {list_of(expr, arena), 1, 1}};
        return out->givens.items;
    }
    struct gvds_expr **truth =
        list_of(gvds_expr_const(arena, gvds_type_of(GVDS_BOOL), gvds_bool(!negated)), arena);
    *out = (struct gvds_condition){.test = GVDS_TEST_IN};
    return truth && finish_test(reducer, expr, truth, 1, out);
}

static bool reduce_list(struct reducer *reducer, enum gvds_test test, struct gvds_exprs exprs,
                        bool negated, struct gvds_condition *out);

/* The condition under which `expr` is true, or false if `negated`: neither holds for NULL. */
static bool reduce(struct reducer *reducer, struct gvds_expr *expr, bool negated,
                   struct gvds_condition *out)
{
    struct gvds_expr **args = expr->args.items;
    if (gvds_op_is_comparison(expr->op))
        return reduce_comparison(reducer, expr->op, args, negated, out);
    switch (expr->op) {
    case GVDS_OP_AND:
    case GVDS_OP_OR:
        return reduce_list(reducer,
                           (expr->op == GVDS_OP_AND) != negated ? GVDS_TEST_AND : GVDS_TEST_OR,
                           expr->args, negated, out);
    case GVDS_OP_NOT:
        return reduce(reducer, args[0], !negated, out);
    case GVDS_OP_IS_NULL:
        return reduce_is_null(reducer, args[0], negated, out);
    case GVDS_OP_NOT_DISTINCT:
        return reduce_not_distinct(reducer, args, negated, out);
    case GVDS_OP_IN:
        *out = (struct gvds_condition){.test = negated ? GVDS_TEST_NOT_IN : GVDS_TEST_IN};
        return finish_test(reducer, args[0], args + 1, expr->args.count - 1, out);
    case GVDS_OP_LIKE:
        return reduce_like(reducer, args, negated, out);
    default:
        return reduce_truth(reducer, expr, negated, out);
    }
}

static bool reduce_list(struct reducer *reducer, enum gvds_test test, struct gvds_exprs exprs,
                        bool negated, struct gvds_condition *out)
{
    *out = (struct gvds_condition){.test = test};
    bool decided = false;
    for (size_t i = 0; i < exprs.count && !decided; i++) {
        struct gvds_condition part;
        if (!reduce(reducer, exprs.items[i], negated, &part) ||
            !gvds_condition_add(out, &part, &decided, reducer->arena))
            return false;
    }
    if (out->parts.count == 1)
        *out = out->parts.items[0];
    return true;
}

bool gvds_condition_reduce(const struct gvds_relation *relation, struct gvds_exprs filters,
                           gvds_judge *judge, struct gvds_condition *condition,
                           struct gvds_arena *arena)
{
    struct reducer reducer = {relation, judge, arena, false};
    return reduce_list(&reducer, GVDS_TEST_AND, filters, false, condition);
}

enum gvds_push gvds_filter_judge(const struct gvds_relation *relation, struct gvds_expr *filter,
                                 gvds_judge *judge)
{
    struct gvds_arena arena = {0};
    struct reducer reducer = {relation, judge, &arena, false};
    struct gvds_condition condition;
    bool is_useful =
        reduce(&reducer, filter, false, &condition) && !gvds_condition_is_always(&condition);
    gvds_arena_free(&arena);
    if (!is_useful)
        return GVDS_PUSH_NEVER;
    return reducer.is_superset ? GVDS_PUSH_SUPERSET : GVDS_PUSH_EXACT;
}

#include "core/bind/expr_set.h"

#include "base/expr/compare.h"

enum {
    FEW = 8
};

static uint64_t mix(uint64_t hash, uint64_t part)
{
    hash = (hash ^ part) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const struct gvds_expr *expr)
{
    uint64_t hash = mix(0, expr->op);
    if (expr->op == GVDS_OP_CONST)
        hash = gvds_value_hash(&expr->value, hash);
    else if (expr->op == GVDS_OP_COLUMN || expr->op == GVDS_OP_PARAM)
        hash = mix(mix(hash, expr->index), (uintptr_t)expr->relation);
    else if (gvds_op_is_subquery(expr->op))
        hash = mix(hash, (uintptr_t)expr->query);
    else if (expr->op == GVDS_OP_AGGREGATE && expr->filter)
        hash = mix(hash, hash_of(expr->filter));
    GVDS_EACH(arg, expr->args)
        hash = mix(hash, hash_of(*arg));
    return hash;
}

/* Where the expression is, or else belongs. */
static struct gvds_expr **slot_of(const struct gvds_expr_set *set, const struct gvds_expr *expr)
{
    size_t slot = hash_of(expr) % set->slot_count;
    while (set->slots[slot] && !gvds_expr_equal(set->slots[slot], expr))
        slot = (slot + 1) % set->slot_count;
    return &set->slots[slot];
}

bool gvds_expr_set_has(const struct gvds_expr_set *set, const struct gvds_expr *expr)
{
    if (set->slots)
        return *slot_of(set, expr);
    GVDS_EACH(member, set->members)
        if (gvds_expr_equal(*member, expr))
            return true;
    return false;
}

bool gvds_expr_set_add(struct gvds_expr_set *set, struct gvds_expr *expr, struct gvds_arena *arena)
{
    if (!expr || gvds_expr_set_has(set, expr))
        return expr;
    if (!GVDS_APPEND(arena, set->members, expr))
        return false;
    if (set->members.count <= FEW)
        return true;
    if (set->members.count * 2 <= set->slot_count) {
        *slot_of(set, expr) = expr;
        return true;
    }
    set->slot_count = set->members.count * 4;
    if (!(set->slots = GVDS_NEW_ARRAY(arena, struct gvds_expr *, set->slot_count)))
        return false;
    GVDS_EACH(member, set->members)
        *slot_of(set, *member) = *member;
    return true;
}

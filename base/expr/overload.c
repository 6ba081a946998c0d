/* Choosing among the overloads of a function or an arithmetic operator. */
#include "base/expr/functions/library.h"

/* What the argument at `index` must be, or 0 if there can be none. */
static int param_at(const struct gvds_signature *signature, size_t index)
{
    for (const uint8_t *param = signature->params; *param; param++) {
        if (*param == REPEATED)
            return param[-1];
        if (*param != OPTIONAL && !index--)
            return *param;
    }
    return 0;
}

static size_t required_count(const struct gvds_signature *signature)
{
    size_t count = 0;
    while (signature->params[count] && signature->params[count] < OPTIONAL)
        count++;
    return count;
}

/* Exact matches count most, then casts to a preferred type, then what untyped arguments get. */
static int64_t score_of(enum gvds_kind given, int param)
{
    bool preferred = param == FLOAT8 || param == TEXT || param == TIMESTAMPTZ || param == INTERVAL;
    if (given == GVDS_UNKNOWN)
        return preferred + (param == TEXT);
    if ((int)given == param)
        return INT64_C(1) << 32;
    return (int64_t)preferred << 16;
}

void gvds_choice_offer(struct gvds_choice *choice, const struct gvds_signature *signature)
{
    if (choice->count < required_count(signature))
        return;
    int64_t score = 0;
    for (size_t i = 0; i < choice->count; i++) {
        int param = param_at(signature, i);
        enum gvds_kind given = choice->args[i]->type.kind;
        if (!param || (param < ANY && !gvds_can_cast(given, (enum gvds_kind)param, GVDS_IMPLICIT)))
            return;
        score += score_of(given, param);
    }
    if (!choice->best || score > choice->score) {
        choice->best = signature;
        choice->score = score;
    }
}

struct gvds_expr *gvds_choice_apply(struct gvds_typing *typing, const struct gvds_choice *choice,
                                    enum gvds_op op)
{
    const struct gvds_signature *signature = choice->best;
    struct gvds_expr *expr =
        gvds_expr_new(typing->arena, op, gvds_type_of((enum gvds_kind)signature->result),
                      choice->count, choice->args);
    if (!expr)
        return NULL;
    struct gvds_expr **args = expr->args.items;
    if (signature->result == SAME)
        return gvds_type_unify(typing, choice->count, args, &expr->type) ? expr : NULL;
    for (size_t i = 0; i < choice->count; i++) {
        int param = param_at(signature, i);
        args[i] = param == ANY ? gvds_type_settle(typing, args[i])
                               : gvds_type_cast(typing, args[i],
                                                gvds_type_of((enum gvds_kind)param), GVDS_IMPLICIT);
        if (!args[i])
            return NULL;
    }
    return expr;
}

struct gvds_expr *gvds_choice_fail(struct gvds_typing *typing, const struct gvds_choice *choice,
                                   const char *what, const char *name)
{
    struct gvds_buffer kinds = {0};
    for (size_t i = 0; i < choice->count; i++)
        gvds_buffer_format(&kinds, "%s%s", i ? ", " : "",
                           gvds_kind_name(choice->args[i]->type.kind));
    if (gvds_buffer_string(&kinds))
        gvds_fail(typing->diag, GVDS_STATE_SYNTAX, "%s %s(%s) does not exist", what, name,
                  kinds.bytes);
    gvds_buffer_free(&kinds);
    return NULL;
}

/* The operators that do not take two numbers. The date, time or interval comes first. */
static const struct gvds_signature temporal_operators[] = {
    {"+", DATE, {DATE, INT4}},
    {"+", TIMESTAMP, {TIMESTAMP, INTERVAL}},
    {"+", TIMESTAMPTZ, {TIMESTAMPTZ, INTERVAL}},
    {"+", TIME, {TIME, INTERVAL}},
    {"+", INTERVAL, {INTERVAL, INTERVAL}},
    {"-", INT4, {DATE, DATE}},
    {"-", DATE, {DATE, INT4}},
    {"-", TIMESTAMP, {TIMESTAMP, INTERVAL}},
    {"-", TIMESTAMPTZ, {TIMESTAMPTZ, INTERVAL}},
    {"-", INTERVAL, {TIMESTAMP, TIMESTAMP}},
    {"-", INTERVAL, {TIMESTAMPTZ, TIMESTAMPTZ}},
    {"-", INTERVAL, {TIME, TIME}},
    {"-", TIME, {TIME, INTERVAL}},
    {"-", INTERVAL, {INTERVAL, INTERVAL}},
    {"-", INTERVAL, {INTERVAL}},
    {"*", INTERVAL, {INTERVAL, FLOAT8}},
    {"/", INTERVAL, {INTERVAL, FLOAT8}},
};

/* Of two operands that commute, the one of lower rank goes first. */
static int rank(enum gvds_kind kind)
{
    if (kind == GVDS_DATE || gvds_kind_is_timestamp(kind))
        return 0;
    return kind == GVDS_TIME ? 1 : kind == GVDS_INTERVAL ? 2 : 3;
}

static void offer_temporal(struct gvds_choice *choice, const char *symbol)
{
    enum gvds_kind a = choice->args[0]->type.kind, b = choice->args[choice->count - 1]->type.kind;
    for (size_t i = 0; i < GVDS_COUNT(temporal_operators); i++) {
        const struct gvds_signature *signature = &temporal_operators[i];
        if (*signature->name != *symbol)
            continue;
        /* An untyped operand takes the other's type if it can. */
        if (choice->count == 2 && (!a || !b) && signature->params[0] == (a ? a : b) &&
            signature->params[1] == signature->params[0]) {
            choice->best = signature;
            return;
        }
        /* A date becomes a plain timestamp unless the other operand has a zone. */
        if (signature->params[0] != TIMESTAMPTZ || a == GVDS_TIMESTAMPTZ || b == GVDS_TIMESTAMPTZ)
            gvds_choice_offer(choice, signature);
    }
}

/* 0 unless both are numbers or untyped. */
static enum gvds_kind number_kind(enum gvds_kind a, enum gvds_kind b)
{
    if ((a && !gvds_kind_is_number(a)) || (b && !gvds_kind_is_number(b)))
        return GVDS_UNKNOWN;
    if (!a || !b)
        return a ? a : b ? b : GVDS_DECIMAL;
    enum gvds_kind wider = a > b ? a : b;
    return wider == GVDS_FLOAT32 && a != b ? GVDS_FLOAT64 : wider;
}

struct gvds_expr *gvds_type_arithmetic(struct gvds_typing *typing, enum gvds_op op, size_t count,
                                       struct gvds_expr **args)
{
    static const char *const symbols[] = {"+", "-", "*", "/", "%", "-"};
    const char *symbol = symbols[op - GVDS_OP_ADD];
    struct gvds_expr *first = args[0], *last = args[count - 1];
    uint8_t kind = number_kind(first->type.kind, last->type.kind);
    struct gvds_signature numeric = {symbol, kind, {kind, kind}};
    struct gvds_choice choice = {.count = count, .args = args};
    if (kind && !(op == GVDS_OP_MODULO && gvds_kind_is_float(kind))) {
        choice.best = &numeric;
    } else {
        if ((op == GVDS_OP_ADD || op == GVDS_OP_MULTIPLY) &&
            rank(first->type.kind) > rank(last->type.kind)) {
            args[0] = last;
            args[1] = first;
        }
        offer_temporal(&choice, symbol);
    }
    return choice.best ? gvds_choice_apply(typing, &choice, op)
                       : gvds_choice_fail(typing, &choice, "operator", symbol);
}

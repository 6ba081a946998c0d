/* Finding functions and aggregates by name. */
#include "base/expr/functions/library.h"

static const struct gvds_function *const tables[] = {
    gvds_conditional_functions,     gvds_string_functions,   gvds_encoding_functions,
    gvds_pattern_functions,         gvds_number_functions,   gvds_decimal_math_functions,
    gvds_number_format_functions,   gvds_datetime_functions, gvds_extract_functions,
    gvds_datetime_format_functions, gvds_json_functions,
};

const char *gvds_function_name(const struct gvds_function *function)
{
    return function->signature.name;
}

enum gvds_volatility gvds_function_volatility(const struct gvds_function *function)
{
    return function->volatility;
}

const char *gvds_aggregate_name(const struct gvds_aggregate *aggregate)
{
    return aggregate->signature.name;
}

static bool offer_if_named(struct gvds_choice *choice, const struct gvds_signature *signature,
                           const char *name)
{
    bool is_named = *signature->name == *name && strcmp(signature->name, name) == 0;
    if (is_named)
        gvds_choice_offer(choice, signature);
    return is_named;
}

static enum gvds_callable offer_overloads(struct gvds_choice *choice, const char *name)
{
    enum gvds_callable found = GVDS_CALLABLE_UNKNOWN;
    for (const struct gvds_aggregate *entry = gvds_aggregates; entry->signature.name; entry++)
        if (offer_if_named(choice, &entry->signature, name))
            found = GVDS_CALLABLE_AGGREGATE;
    for (size_t i = 0; i < GVDS_COUNT(tables); i++)
        for (const struct gvds_function *entry = tables[i]; entry->signature.name; entry++)
            if (offer_if_named(choice, &entry->signature, name))
                found = GVDS_CALLABLE_SCALAR;
    return found;
}

enum gvds_callable gvds_callable_find(const char *lower_case_name)
{
    enum gvds_callable found = offer_overloads(&(struct gvds_choice){0}, lower_case_name);
    return !found && gvds_rewrite_find(lower_case_name, false) ? GVDS_CALLABLE_SCALAR : found;
}

static struct gvds_expr *type_call(struct gvds_typing *typing, const char *name, bool is_odbc,
                                   size_t count, struct gvds_expr *const *args)
{
    for (size_t i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    const struct gvds_rewrite *rewrite = gvds_rewrite_find(name, is_odbc);
    if (rewrite && gvds_rewrite_takes(rewrite, count))
        return gvds_rewrite_apply(typing, rewrite, count, args);
    struct gvds_choice choice = {.count = count, .args = args};
    bool is_aggregate = offer_overloads(&choice, name) == GVDS_CALLABLE_AGGREGATE;
    if (!choice.best)
        return gvds_choice_fail(typing, &choice, "function", name);
    struct gvds_expr *expr =
        gvds_choice_apply(typing, &choice, is_aggregate ? GVDS_OP_AGGREGATE : GVDS_OP_FUNCTION);
    /* The signature is the first member of both. */
    if (expr && is_aggregate)
        expr->aggregate = (const struct gvds_aggregate *)choice.best;
    else if (expr)
        expr->function = (const struct gvds_function *)choice.best;
    return expr;
}

struct gvds_expr *gvds_type_call(struct gvds_typing *typing, const char *lower_case_name,
                                 size_t count, struct gvds_expr *const *args)
{
    return type_call(typing, lower_case_name, false, count, args);
}

struct gvds_expr *gvds_type_odbc_call(struct gvds_typing *typing, const char *lower_case_name,
                                      size_t count, struct gvds_expr *const *args)
{
    return type_call(typing, lower_case_name, true, count, args);
}

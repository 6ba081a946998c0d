#include "base/expr/compare.h"
#include "base/expr/functions/library.h"

static bool null_if(struct gvds_invocation *call)
{
    return gvds_value_equal(&call->args[0], &call->args[1]) || gvds_give(call, call->args[0]);
}

/* The variant is the order of the winner to the others. */
static bool extreme(struct gvds_invocation *call)
{
    for (const struct gvds_value *arg = call->args; arg < call->args + call->count; arg++)
        if (!gvds_is_null(arg) && (gvds_is_null(&call->result) ||
                                   gvds_value_compare(arg, &call->result) == call->variant))
            call->result = *arg;
    return true;
}

static bool count_nulls(struct gvds_invocation *call)
{
    int64_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        count += gvds_is_null(&call->args[i]) == call->variant;
    return gvds_give_integer(call, count);
}

const struct gvds_function gvds_conditional_functions[] = {
    {SIGNATURE("nullif", SAME, SAME, SAME), null_if, .takes_null = true},
    {SIGNATURE("greatest", SAME, SAME, REPEATED), extreme, 1, .takes_null = true},
    {SIGNATURE("least", SAME, SAME, REPEATED), extreme, -1, .takes_null = true},
    {SIGNATURE("num_nulls", INT4, ANY, REPEATED), count_nulls, true, .takes_null = true},
    {SIGNATURE("num_nonnulls", INT4, ANY, REPEATED), count_nulls, false, .takes_null = true},
    {.signature.name = NULL},
};

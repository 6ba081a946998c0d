/*
 * Filters, reduced to what a store without SQL can test: columns against given values.
 *
 * There is no NOT, so a condition simply holds or does not. Every test but IS_NULL fails for a
 * NULL, the negative ones too. A condition is *reduced* once, and *bound* at each execution.
 */
#pragma once

#include "base/backend.h"

enum gvds_test {
    GVDS_TEST_AND,     /* parts; with none, it always holds */
    GVDS_TEST_OR,      /* parts; with none, it never holds */
    GVDS_TEST_GIVEN,   /* its one boolean is true (op EQ) or false (NE); gone once bound */
    GVDS_TEST_COMPARE, /* op is LT, LE, GT or GE; one value */
    GVDS_TEST_IN,      /* also `=`, and a boolean column alone */
    GVDS_TEST_NOT_IN,  /* also `<>` */
    GVDS_TEST_IS_NULL,
    GVDS_TEST_NOT_NULL,
    GVDS_TEST_PREFIX, /* the text starts with the one value; may become IN when bound */
    GVDS_TEST_NOT_PREFIX,
};

struct gvds_values GVDS_LIST(struct gvds_value);

struct gvds_condition {
    enum gvds_test test;
    struct GVDS_LIST(struct gvds_condition) parts;
    size_t column;
    enum gvds_kind kind; /* the column's */
    enum gvds_op op;
    struct gvds_exprs givens; /* until it is bound */
    /* Once bound: at least one, of the column's kind, none NULL, ascending and distinct. */
    struct gvds_values values;
};

/*
 * How well the store runs one unbound test of a column. Binding may turn a COMPARE or NOT_IN into
 * NOT_NULL, and a PREFIX into IN, so accepting the former accepts the latter.
 */
typedef enum gvds_push gvds_judge(const struct gvds_table *table,
                                  const struct gvds_condition *test);

/* How well one filter over `relation` can be pushed. */
enum gvds_push gvds_filter_judge(const struct gvds_relation *relation, struct gvds_expr *filter,
                                 gvds_judge *judge);
/* All the filters as one condition. What cannot be pushed is taken to hold. */
bool gvds_condition_reduce(const struct gvds_relation *relation, struct gvds_exprs filters,
                           gvds_judge *judge, struct gvds_condition *condition,
                           struct gvds_arena *arena);
/*
 * Puts in the values. An AND or OR of the result has two parts or more, unless it is the whole.
 * The result borrows from `params` (which may be NULL if there are none) and from `arena`.
 */
bool gvds_condition_bind(const struct gvds_condition *condition, const struct gvds_value *params,
                         struct gvds_condition *bound, struct gvds_arena *arena);

/* Adds to an AND or OR. A part that settles it takes its place, and sets `decided`. */
bool gvds_condition_add(struct gvds_condition *whole, const struct gvds_condition *part,
                        bool *decided, struct gvds_arena *arena);

static inline bool gvds_condition_is_always(const struct gvds_condition *condition)
{
    return condition->test == GVDS_TEST_AND && !condition->parts.count;
}

static inline bool gvds_condition_is_never(const struct gvds_condition *condition)
{
    return condition->test == GVDS_TEST_OR && !condition->parts.count;
}

/* Whether the condition confines the column to listed values. If so, it still does once bound. */
bool gvds_condition_has_keys(const struct gvds_condition *condition, size_t column);
/*
 * Those values of a bound condition, ascending and distinct; perhaps none. They are exactly the
 * ones for which it holds if all its tests are INs of this column, and otherwise a superset.
 */
bool gvds_condition_keys(const struct gvds_condition *bound, size_t column,
                         struct gvds_values *keys, struct gvds_arena *arena);

/* The fixed start of a LIKE pattern, and what follows it. */
enum gvds_pattern_rest {
    GVDS_PATTERN_ENDS,
    GVDS_PATTERN_ANYTHING,
    GVDS_PATTERN_OTHER,
};
bool gvds_pattern_split(const struct gvds_value *pattern, const struct gvds_value *escape,
                        struct gvds_value *prefix, enum gvds_pattern_rest *rest,
                        struct gvds_arena *arena);

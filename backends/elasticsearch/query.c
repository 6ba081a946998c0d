#include "backends/elasticsearch/query.h"

#include <math.h>

#include "backends/elasticsearch/json.h"
#include "backends/elasticsearch/traits.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"

/* The server refuses queries that are larger. What would pass a limit is left to the core. */
enum {
    MAX_CLAUSES = 200, /* each takes at most three of the server's 1,024 */
    MAX_DEPTH = 8,
    MAX_RANGES = 32,       /* for one IN */
    MAX_BOUND_BYTES = 200, /* of a prefix, or of the end of a range of text */
};

struct writer {
    struct gvds_buffer *out;
    const struct gvds_table *table;
    struct gvds_arena *arena;
    int clauses;
};

static const char match_all[] = "{\"match_all\":{}}";

static bool is_partial(const struct gvds_table *table, const struct gvds_column *column)
{
    return es_column_traits(column).is_partial || es_table_traits(table).is_lax;
}

/* Whether the index can do more for the test than to say that the field has a value. */
static bool is_searchable(enum es_terms terms, enum gvds_test test)
{
    if (test == GVDS_TEST_IN)
        return terms >= ES_TERMS_NORMALIZED;
    if (test == GVDS_TEST_COMPARE)
        return terms == ES_TERMS_KEYWORD || terms >= ES_TERMS_INTEGER;
    return test == GVDS_TEST_PREFIX && terms == ES_TERMS_KEYWORD;
}

enum gvds_push es_judge(const struct gvds_table *table, const struct gvds_condition *test)
{
    const struct gvds_column *column = &table->columns.items[test->column];
    union es_column_traits traits = es_column_traits(column);
    if (traits.role == ES_ID && test->test == GVDS_TEST_IN)
        return GVDS_PUSH_EXACT;
    if (traits.terms == ES_TERMS_NONE)
        return GVDS_PUSH_NEVER;
    bool helps;
    if (test->test == GVDS_TEST_IS_NULL)
        helps = !traits.indexes_null && !es_table_traits(table).has_phantoms;
    else
        helps = is_searchable(traits.terms, test->test) ||
                (!is_partial(table, column) && (traits.bound == ES_NO_BOUND || column->collation ||
                                                traits.terms == ES_TERMS_SCALED));
    return helps ? GVDS_PUSH_SUPERSET : GVDS_PUSH_NEVER;
}

static bool is_group(const struct gvds_condition *condition)
{
    return condition->test == GVDS_TEST_AND || condition->test == GVDS_TEST_OR;
}

static bool tests_column(const struct gvds_condition *condition)
{
    return !is_group(condition) && condition->test != GVDS_TEST_GIVEN;
}

void es_condition_unify(const struct gvds_table *table, struct gvds_condition *condition)
{
    if (tests_column(condition) &&
        es_column_traits(&table->columns.items[condition->column]).role == ES_ID)
        condition->column = ES_ID_COLUMN;
    GVDS_EACH(part, condition->parts)
        es_condition_unify(table, part);
}

bool es_condition_tests_only_ids(const struct gvds_condition *condition)
{
    GVDS_EACH(part, condition->parts)
        if (!es_condition_tests_only_ids(part))
            return false;
    return !tests_column(condition) || condition->column == ES_ID_COLUMN;
}

static void add(struct writer *writer, const char *json)
{
    gvds_buffer_add_string(writer->out, json);
}

static void add_value(struct writer *writer, const struct gvds_value *value)
{
    if (value->kind == GVDS_BOOL)
        add(writer, value->integer ? "true" : "false");
    else if (gvds_has_bytes(value))
        es_write_string(writer->out, *value);
    else
        gvds_value_write(writer->out, value);
}

static void add_list(struct writer *writer, const struct gvds_value *values, size_t count)
{
    add(writer, "[");
    for (size_t i = 0; i < count; i++) {
        es_write_comma(writer->out);
        add_value(writer, &values[i]);
    }
    add(writer, "]");
}

/* Opens two objects. */
static void open_test(struct writer *writer, const char *query, const struct gvds_column *column)
{
    gvds_buffer_format(writer->out, "{\"%s\":{", query);
    es_write_string(writer->out, gvds_string(column->collation ? column->collation : column->name));
    add(writer, ":");
    writer->clauses++;
}

static void add_exists(struct writer *writer, const char *field)
{
    add(writer, "{\"exists\":{\"field\":");
    es_write_string(writer->out, gvds_string(field));
    add(writer, "}}");
}

bool es_id_is_possible(const struct gvds_value *id)
{
    return id->size && id->size <= ES_MAX_ID_BYTES;
}

/* Elasticsearch 8 takes no more ids in one query than hits in one page. */
static void add_ids(struct writer *writer, struct gvds_values ids)
{
    size_t most = es_table_traits(writer->table).page_limit;
    add(writer, "{\"bool\":{\"should\":[{\"match_none\":{}}");
    for (size_t at = 0; at < ids.count; at += most, writer->clauses++) {
        add(writer, ",{\"ids\":{\"values\":[");
        for (size_t i = at; i < ids.count && i - at < most; i++) {
            if (es_id_is_possible(&ids.items[i])) {
                es_write_comma(writer->out);
                add_value(writer, &ids.items[i]);
            }
        }
        add(writer, "]}}");
    }
    add(writer, "]}}");
}

/* Moves a bound outward, by more than the index may have rounded. Fails if there is none left. */
static bool loosen_number(union es_column_traits traits, struct gvds_value *value, int direction,
                          struct gvds_arena *arena)
{
    static const struct {
        double relative, absolute, largest;
    } errors[] = {
        [ES_TERMS_DOUBLE] = {1e-15, 1e-300, 1e308},
        [ES_TERMS_FLOAT] = {1e-6, 1e-37, 3e38},
        [ES_TERMS_HALF_FLOAT] = {2e-3, 1e-6, 6e4},
        [ES_TERMS_SCALED] = {1e-15, 2, 1e9},
    };
    struct gvds_diag diag = {0};
    bool is_real = gvds_cast(value, gvds_type_of(GVDS_FLOAT64), GVDS_EXPLICIT, arena, &diag);
    gvds_diag_clear(&diag);
    if (!is_real || !(fabs(value->real) < errors[traits.terms].largest))
        return false;
    double scaling = traits.terms == ES_TERMS_SCALED ? traits.bound : 1;
    value->real += direction * (fabs(value->real) * errors[traits.terms].relative +
                                errors[traits.terms].absolute / scaling);
    return true;
}

static bool loosen_date(enum es_terms terms, struct gvds_value *value, int direction)
{
    const int64_t day_ms = GVDS_DAY_US / 1000, last_nanos_day = 106000, last_day = 2900000;
    int64_t days = value->kind == GVDS_DATE ? value->integer : value->integer / GVDS_DAY_US;
    if (terms == ES_TERMS_NANOSECONDS ? days < 1 || days > last_nanos_day
                                      : days < -last_day || days > last_day)
        return false;
    int64_t milliseconds = value->kind == GVDS_DATE ? days * day_ms : value->integer / 1000;
    *value = gvds_integer(GVDS_INT64, milliseconds + direction);
    return true;
}

static void add_bound(struct writer *writer, union es_column_traits traits,
                      const struct gvds_value *bound, int direction)
{
    if (!bound)
        return;
    struct gvds_value value = *bound;
    bool is_usable =
        traits.terms >= ES_TERMS_MILLISECONDS ? loosen_date(traits.terms, &value, direction)
        : traits.terms >= ES_TERMS_DOUBLE ? loosen_number(traits, &value, direction, writer->arena)
                                          : value.size <= MAX_BOUND_BYTES;
    if (!is_usable)
        return;
    es_write_comma(writer->out);
    add(writer, direction < 0 ? "\"gte\":" : "\"lte\":");
    add_value(writer, &value);
}

/* Always inclusive: 5.5 is greater than 5, yet an integer field indexes it as 5. */
static void add_range(struct writer *writer, const struct gvds_column *column,
                      const struct gvds_value *low, const struct gvds_value *high)
{
    union es_column_traits traits = es_column_traits(column);
    open_test(writer, "range", column);
    add(writer, traits.terms >= ES_TERMS_MILLISECONDS ? "{\"format\":\"epoch_millis\"" : "{");
    add_bound(writer, traits, low, -1);
    add_bound(writer, traits, high, 1);
    add(writer, "}}}");
}

static void add_in(struct writer *writer, const struct gvds_column *column,
                   struct gvds_values values)
{
    enum es_terms terms = es_column_traits(column).terms;
    size_t most_terms = (size_t)1 << es_table_traits(writer->table).terms_exponent;
    if (terms < ES_TERMS_DOUBLE) {
        for (size_t at = 0; at < values.count; at += most_terms) {
            es_write_comma(writer->out);
            open_test(writer, "terms", column);
            add_list(writer, values.items + at,
                     values.count - at < most_terms ? values.count - at : most_terms);
            add(writer, "}}");
        }
        return;
    }
    size_t step = (values.count + MAX_RANGES - 1) / MAX_RANGES;
    for (size_t at = 0; at < values.count; at += step) {
        es_write_comma(writer->out);
        add_range(writer, column, &values.items[at],
                  &values.items[at + step < values.count ? at + step - 1 : values.count - 1]);
    }
}

/* Whether a value that passes the test may be too long to have been indexed. */
static bool may_be_ignored(union es_column_traits traits, const struct gvds_condition *test)
{
    if (traits.bound == ES_NO_BOUND || traits.terms > ES_TERMS_KEYWORD)
        return false;
    GVDS_EACH(value, test->values)
        if (value->size > traits.bound)
            return true;
    return test->test != GVDS_TEST_IN;
}

static void add_search(struct writer *writer, const struct gvds_column *column,
                       const struct gvds_condition *test)
{
    const struct gvds_value *value = test->values.items;
    bool is_upper = test->op == GVDS_OP_LT || test->op == GVDS_OP_LE;
    add(writer, "{\"bool\":{\"should\":[");
    if (test->test == GVDS_TEST_IN) {
        add_in(writer, column, test->values);
    } else if (test->test == GVDS_TEST_COMPARE) {
        add_range(writer, column, is_upper ? NULL : value, is_upper ? value : NULL);
    } else {
        open_test(writer, "prefix", column);
        add_value(writer, value);
        add(writer, "}}");
    }
    /* A subfield lacks long values, and those that were stored before it was mapped. */
    bool is_lax = is_partial(writer->table, column);
    if (is_lax || column->collation || may_be_ignored(es_column_traits(column), test)) {
        add(writer, ",{\"bool\":{\"must_not\":");
        add_exists(writer, column->collation ? column->collation : column->name);
        if (column->collation && !is_lax) {
            add(writer, ",\"filter\":");
            add_exists(writer, column->name);
        }
        add(writer, "}}");
    }
    add(writer, "]}}");
}

static bool is_too_large(const struct writer *writer, const struct gvds_condition *test)
{
    return test->test == GVDS_TEST_PREFIX
               ? test->values.items->size > MAX_BOUND_BYTES
               : test->values.count >> es_table_traits(writer->table).terms_exponent > MAX_RANGES;
}

static void add_test(struct writer *writer, const struct gvds_condition *test)
{
    const struct gvds_column *column = &writer->table->columns.items[test->column];
    union es_column_traits traits = es_column_traits(column);
    writer->clauses++;
    if (traits.role == ES_ID) {
        add_ids(writer, test->values);
    } else if (es_judge(writer->table, test) == GVDS_PUSH_NEVER || is_too_large(writer, test)) {
        add(writer, match_all);
    } else if (test->test == GVDS_TEST_IS_NULL) {
        add(writer, "{\"bool\":{\"must_not\":");
        add_exists(writer, column->name);
        add(writer, "}}");
    } else if (is_searchable(traits.terms, test->test)) {
        add_search(writer, column, test);
    } else {
        add_exists(writer, column->name);
    }
}

static size_t count_tests(const struct gvds_condition *condition)
{
    size_t count = !is_group(condition);
    GVDS_EACH(part, condition->parts)
        count += count_tests(part);
    return count;
}

static void add_condition(struct writer *writer, const struct gvds_condition *condition, int depth)
{
    bool is_and = condition->test == GVDS_TEST_AND;
    if (gvds_condition_is_never(condition)) {
        add(writer, "{\"match_none\":{}}");
    } else if (depth > MAX_DEPTH || writer->clauses > MAX_CLAUSES ||
               gvds_condition_is_always(condition) ||
               (!is_and && count_tests(condition) > MAX_CLAUSES)) {
        add(writer, match_all);
    } else if (!is_group(condition)) {
        add_test(writer, condition);
    } else {
        add(writer, is_and ? "{\"bool\":{\"filter\":[" : "{\"bool\":{\"should\":[");
        for (size_t i = 0;
             i < condition->parts.count && !(is_and && i && writer->clauses > MAX_CLAUSES); i++) {
            es_write_comma(writer->out);
            add_condition(writer, &condition->parts.items[i], depth + 1);
        }
        add(writer, "]}}");
    }
}

bool es_query_write(struct gvds_buffer *out, const struct gvds_table *table,
                    const struct gvds_condition *bound, struct gvds_arena *arena)
{
    struct writer writer = {out, table, arena, 0};
    add(&writer, "{\"bool\":{\"filter\":[");
    /* The ids go first and whole, as no limit may loosen them. */
    bool has_ids = gvds_condition_has_keys(bound, ES_ID_COLUMN);
    if (has_ids) {
        struct gvds_values ids;
        if (!gvds_condition_keys(bound, ES_ID_COLUMN, &ids, arena))
            return false;
        add_ids(&writer, ids);
    }
    if (!has_ids || !es_condition_tests_only_ids(bound)) {
        es_write_comma(out);
        add_condition(&writer, bound, 0);
    }
    add(&writer, "]}}");
    return !out->failed;
}

void es_query_explain(struct gvds_buffer *out, const struct gvds_table *table,
                      const struct gvds_condition *condition)
{
    if (!tests_column(condition)) {
        gvds_buffer_add_string(out, condition->parts.count ? "("
                                    : is_group(condition)  ? "all"
                                                           : "?");
        GVDS_EACH(part, condition->parts) {
            if (part > condition->parts.items)
                gvds_buffer_add_string(out, condition->test == GVDS_TEST_AND ? " and " : " or ");
            es_query_explain(out, table, part);
        }
        gvds_buffer_add_string(out, condition->parts.count ? ")" : "");
        return;
    }
    const struct gvds_column *column = &table->columns.items[condition->column];
    union es_column_traits traits = es_column_traits(column);
    bool searches = is_searchable(traits.terms, condition->test);
    const char *query = condition->test == GVDS_TEST_IS_NULL ? "missing" : "exists";
    if (traits.role == ES_ID)
        query = "ids";
    else if (searches && condition->test == GVDS_TEST_PREFIX)
        query = "prefix";
    else if (searches)
        query =
            condition->test == GVDS_TEST_IN && traits.terms < ES_TERMS_DOUBLE ? "terms" : "range";
    gvds_buffer_format(out, "%s %s", query,
                       searches && column->collation ? column->collation : column->name);
}

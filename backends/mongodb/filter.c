#include "backends/mongodb/filter.h"

#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/decimal.h"
#include "base/expr/scan.h"

enum {
    EXPLAINED_VALUES = 8,
};

static const char *const operators[] = {
    [GVDS_OP_EQ] = "$eq",  [GVDS_OP_NE] = "$ne", [GVDS_OP_LT] = "$lt",
    [GVDS_OP_LE] = "$lte", [GVDS_OP_GT] = "$gt", [GVDS_OP_GE] = "$gte",
};

static bool is_null_test(enum gvds_test test)
{
    return test == GVDS_TEST_IS_NULL || test == GVDS_TEST_NOT_NULL;
}

static bool is_mixed(const struct gvds_column *column)
{
    uint32_t usual = gvds_mongo_usual_types(column) | GVDS_MONGO_SEEN_NULL;
    return column->traits & GVDS_MONGO_SEEN_TYPES & ~usual;
}

enum gvds_push gvds_mongo_judge(const struct gvds_table *table, const struct gvds_condition *test)
{
    const struct gvds_column *column = &table->columns.items[test->column];
    enum gvds_kind kind = column->type.kind;
    bool is_list = test->test == GVDS_TEST_IN || test->test == GVDS_TEST_NOT_IN;
    if (column->traits & (GVDS_MONGO_UNREACHABLE | GVDS_MONGO_WHOLE))
        return GVDS_PUSH_NEVER;
    if (is_null_test(test->test))
        return GVDS_PUSH_EXACT;
    if (kind == GVDS_JSON || kind == GVDS_CHAR || kind == GVDS_TIME || kind == GVDS_INTERVAL ||
        (kind == GVDS_BINARY && (!is_list || (column->traits & GVDS_MONGO_ODD_BINARY))))
        return GVDS_PUSH_NEVER;
    /* A collation finds more strings equal, never fewer, and its indexes serve only its own. */
    if (kind == GVDS_TEXT && (table->traits & GVDS_MONGO_COLLATED) &&
        (column->traits & GVDS_MONGO_SEEN_TYPES) != GVDS_MONGO_OBJECT_ID)
        return test->test == GVDS_TEST_IN ? GVDS_PUSH_SUPERSET : GVDS_PUSH_NEVER;
    return is_mixed(column) ? GVDS_PUSH_SUPERSET : GVDS_PUSH_EXACT;
}

bool gvds_mongo_watch(struct gvds_mongo_shape *shape, const struct gvds_condition *condition,
                      struct gvds_arena *arena)
{
    GVDS_EACH(part, condition->parts)
        if (!gvds_mongo_watch(shape, part, arena))
            return false;
    if (condition->test <= GVDS_TEST_GIVEN)
        return true;
    const struct gvds_column *column = &shape->table->columns.items[condition->column];
    uint32_t types = gvds_mongo_usual_types(column) | column->traits;
    if (column->type.kind == GVDS_TEXT && (shape->table->traits & GVDS_MONGO_COLLATED) &&
        (column->traits & GVDS_MONGO_SEEN_TYPES) == GVDS_MONGO_OBJECT_ID)
        types = GVDS_MONGO_OBJECT_ID;
    return gvds_mongo_shape_test(shape, condition->column, types, arena);
}

/* The alternatives of one test: {$or: [{name: {...}}, ...]}. */
struct choice {
    bson_t array, term, operators;
    const struct gvds_mongo_filter *filter;
    const struct gvds_column *column;
    struct gvds_bson_counter counter;
};

static void begin_term(struct choice *choice)
{
    bson_append_document_begin(&choice->array, gvds_bson_next_key(&choice->counter), -1,
                               &choice->term);
    BSON_APPEND_DOCUMENT_BEGIN(&choice->term, choice->column->name, &choice->operators);
}

static void end_term(struct choice *choice)
{
    if (choice->filter->drops_misfits && choice->column->type.kind != GVDS_JSON)
        BCON_APPEND(&choice->operators, "$not", "{", "$type", "array", "}");
    bson_append_document_end(&choice->term, &choice->operators);
    bson_append_document_end(&choice->array, &choice->term);
}

static void add_term(struct choice *choice, enum gvds_op op, const bson_value_t *value)
{
    begin_term(choice);
    BSON_APPEND_VALUE(&choice->operators, operators[op], value);
    end_term(choice);
}

static bool is_instant(enum gvds_kind kind)
{
    return kind == GVDS_DATE || gvds_kind_is_timestamp(kind);
}

/* The stored form of a value. An instant is rounded down, which clears `is_exact`. */
static bool encode(const struct gvds_mongo_filter *filter, const struct gvds_value *value,
                   const char *name, bson_value_t *stored, bool *is_exact)
{
    *is_exact = true;
    if (!is_instant(value->kind) ||
        (value->kind == GVDS_DATE && gvds_time_is_finite(value->integer)))
        return gvds_mongo_encode(value, &(struct gvds_column){.name = name}, stored, filter->arena,
                                 filter->diag);
    *is_exact = value->integer % 1000 == 0;
    *stored = (bson_value_t){BSON_TYPE_DATE_TIME,
                             .value.v_datetime = gvds_floor_divide(value->integer, 1000)};
    return true;
}

/* Sets what a value may be stored as, and how many forms that makes. */
static bool find_forms(const struct gvds_mongo_filter *filter, const struct gvds_value *value,
                       const char *name, bson_value_t forms[2], size_t *count)
{
    bool is_exact;
    if (!encode(filter, value, name, &forms[0], &is_exact))
        return false;
    *count = is_exact;
    if (value->kind == GVDS_TEXT)
        *count += gvds_mongo_parse_id(value, &forms[1]);
    if (value->kind == GVDS_BINARY) {
        forms[(*count)++] = forms[0];
        forms[1].value.v_binary.subtype = BSON_SUBTYPE_UUID_DEPRECATED;
    }
    return true;
}

static bool append_list(const struct gvds_mongo_filter *filter, const struct gvds_condition *test,
                        bson_t *out)
{
    const char *name = filter->table->columns.items[test->column].name;
    bool is_negated = test->test == GVDS_TEST_NOT_IN, ok = true;
    struct gvds_bson_counter counter = {0};
    bson_t list;
    BSON_APPEND_ARRAY_BEGIN(out, is_negated ? "$nin" : "$in", &list);
    if (is_negated)
        bson_append_null(&list, gvds_bson_next_key(&counter), -1);
    GVDS_EACH(value, test->values) {
        bson_value_t forms[2];
        size_t count = 0;
        ok = ok && find_forms(filter, value, name, forms, &count);
        for (size_t i = 0; i < count; i++)
            ok = ok && bson_append_value(&list, gvds_bson_next_key(&counter), -1, &forms[i]);
    }
    return bson_append_array_end(out, &list) && ok;
}

/* The greatest ObjectId whose digits sort below the text, or not above it. False if none does. */
static bool find_id_below(const struct gvds_value *text, bool may_equal, bson_value_t *id)
{
    char digits[2 * sizeof(bson_oid_t)];
    struct gvds_value shown =
        gvds_bytes(GVDS_TEXT, memset(digits, '0', sizeof digits), sizeof digits);
    if (gvds_value_compare(&shown, text) >= may_equal)
        return false;
    for (size_t i = 0; i < sizeof digits; i++)
        for (const char *digit = "fedcba9876543210"; *digit; digit++) {
            digits[i] = *digit;
            if (gvds_value_compare(&shown, text) < may_equal)
                break;
        }
    return gvds_mongo_parse_id(&shown, id);
}

/* Appends the operator by which ObjectIds compare as their digits do with the text. */
static void append_id_bound(bson_t *out, enum gvds_op op, const struct gvds_value *text)
{
    bool wants_less = op == GVDS_OP_LT || op == GVDS_OP_LE;
    bson_value_t id = {.value_type = BSON_TYPE_OID};
    if (find_id_below(text, op == GVDS_OP_LE || op == GVDS_OP_GT, &id))
        BSON_APPEND_VALUE(out, wants_less ? "$lte" : "$gt", &id);
    else
        BSON_APPEND_VALUE(out, wants_less ? "$lt" : "$gte", &id);
}

/* Text from `low` by `low_op` to below `high`; or, with no `high`, any one comparison. */
static void add_text_range(struct choice *choice, enum gvds_op low_op, const struct gvds_value *low,
                           const struct gvds_value *high)
{
    begin_term(choice);
    bson_append_utf8(&choice->operators, operators[low_op], -1, low->size ? low->bytes : "",
                     (int)low->size);
    if (high)
        bson_append_utf8(&choice->operators, "$lt", -1, high->bytes, (int)high->size);
    end_term(choice);
    if (!(choice->column->traits & GVDS_MONGO_OBJECT_ID))
        return;
    begin_term(choice);
    append_id_bound(&choice->operators, low_op, low);
    if (high)
        append_id_bound(&choice->operators, GVDS_OP_LT, high);
    end_term(choice);
}

/* The least text above all that start with the prefix; empty if there is none. */
static bool find_successor(struct gvds_value *text, struct gvds_arena *arena)
{
    const bson_unichar_t last_character = 0x10FFFF, before_surrogates = 0xD7FF;
    char *bytes = gvds_arena_bytes(arena, text->size + 6);
    if (!bytes)
        return false;
    uint32_t size = (uint32_t)(gvds_put_bytes(bytes, text->bytes, text->size) - bytes), added = 0;
    while (size && !added) {
        while (gvds_utf8_continues(bytes[--size]))
            continue;
        bson_unichar_t last = bson_utf8_get_char(bytes + size);
        if (last != last_character)
            bson_utf8_from_unichar(last == before_surrogates ? 0xE000 : last + 1, bytes + size,
                                   &added);
    }
    *text = gvds_bytes(GVDS_TEXT, bytes, size + added);
    return true;
}

static bool add_prefix(struct choice *choice, const struct gvds_condition *test)
{
    const struct gvds_value *prefix = test->values.items;
    struct gvds_value end = *prefix;
    if (!find_successor(&end, choice->filter->arena))
        return false;
    if (test->test == GVDS_TEST_PREFIX) {
        add_text_range(choice, GVDS_OP_GE, prefix, end.size ? &end : NULL);
        return true;
    }
    add_text_range(choice, GVDS_OP_LT, prefix, NULL);
    if (end.size)
        add_text_range(choice, GVDS_OP_GE, &end, NULL);
    return true;
}

/* NaN is above every number for us, and neither above nor below any for the server. */
static bool add_comparison(struct choice *choice, enum gvds_op op, const struct gvds_value *value)
{
    const bson_value_t nan = {BSON_TYPE_DOUBLE, .value.v_double = NAN};
    const bson_value_t infinity = {BSON_TYPE_DOUBLE, .value.v_double = INFINITY};
    bool wants_less = op == GVDS_OP_LT || op == GVDS_OP_LE, is_exact;
    bool is_float = gvds_kind_is_float(value->kind), is_decimal = value->kind == GVDS_DECIMAL;
    if (value->kind == GVDS_TEXT) {
        add_text_range(choice, op, value, NULL);
    } else if (is_float ? isnan(value->real) : is_decimal && gvds_decimal_is_nan(value)) {
        if (op != GVDS_OP_GE)
            add_term(choice, wants_less ? GVDS_OP_LE : GVDS_OP_GT, &infinity);
        if (op == GVDS_OP_LE || op == GVDS_OP_GE)
            add_term(choice, GVDS_OP_EQ, &nan);
    } else {
        bson_value_t stored;
        if (!encode(choice->filter, value, choice->column->name, &stored, &is_exact))
            return false;
        add_term(choice, is_exact ? op : wants_less ? GVDS_OP_LE : GVDS_OP_GT, &stored);
        if (!wants_less && (is_float || is_decimal))
            add_term(choice, GVDS_OP_EQ, &nan);
    }
    return true;
}

/* The server takes an array that holds a null for null. */
static void add_null_test(struct choice *choice, bool is_null)
{
    bool has_arrays = choice->column->type.kind == GVDS_JSON;
    begin_term(choice);
    BSON_APPEND_NULL(&choice->operators, is_null ? "$eq" : "$ne");
    if (has_arrays && is_null)
        BCON_APPEND(&choice->operators, "$not", "{", "$type", "array", "}");
    end_term(choice);
    if (has_arrays && !is_null) {
        begin_term(choice);
        BSON_APPEND_UTF8(&choice->operators, "$type", "array");
        end_term(choice);
    }
}

static bool add_test(struct choice *choice, const struct gvds_condition *test)
{
    if (is_null_test(test->test)) {
        add_null_test(choice, test->test == GVDS_TEST_IS_NULL);
        return true;
    }
    if (test->test == GVDS_TEST_COMPARE)
        return add_comparison(choice, test->op, test->values.items);
    if (test->test == GVDS_TEST_PREFIX || test->test == GVDS_TEST_NOT_PREFIX)
        return add_prefix(choice, test);
    begin_term(choice);
    bool ok = append_list(choice->filter, test, &choice->operators);
    end_term(choice);
    return ok;
}

/* A key of another type is simply another key, and a bare equality skips the server's planner. */
static bool write_look_up(const struct gvds_mongo_filter *filter, const struct gvds_condition *test,
                          bson_t *out)
{
    bson_value_t forms[2];
    size_t count = 0;
    if (test->values.count == 1 && !find_forms(filter, test->values.items, "_id", forms, &count))
        return false;
    if (count == 1)
        return BSON_APPEND_VALUE(out, "_id", &forms[0]);
    bson_t list;
    BSON_APPEND_DOCUMENT_BEGIN(out, "_id", &list);
    bool ok = append_list(filter, test, &list);
    return bson_append_document_end(out, &list) && ok;
}

size_t gvds_mongo_id_forms(const struct gvds_table *table, const struct gvds_condition *bound,
                           bson_value_t forms[2])
{
    if (bound->test == GVDS_TEST_AND && bound->parts.count == 1)
        bound = bound->parts.items;
    if (bound->test != GVDS_TEST_IN || bound->kind != GVDS_TEXT || bound->values.count != 1)
        return 0;
    const struct gvds_column *column = &table->columns.items[bound->column];
    const struct gvds_value *text = bound->values.items;
    uint32_t seen = column->traits & GVDS_MONGO_SEEN_TYPES;
    bool has_strings = seen == GVDS_SEEN(GVDS_TEXT);
    if (table->is_view || !gvds_mongo_is_key(column) ||
        (!has_strings && seen != GVDS_MONGO_OBJECT_ID) ||
        !gvds_mongo_parse_id(text, &forms[has_strings]))
        return 0;
    forms[!has_strings] = (bson_value_t){
        BSON_TYPE_UTF8, .value.v_utf8 = {.str = (char *)text->bytes, .len = text->size}};
    return column->traits & GVDS_MONGO_DECLARED ? 1 : 2;
}

static bool write_test(const struct gvds_mongo_filter *filter, const struct gvds_condition *test,
                       bson_t *out)
{
    const struct gvds_column *column = &filter->table->columns.items[test->column];
    if (test->test == GVDS_TEST_IN && gvds_mongo_is_key(column) && !is_mixed(column))
        return write_look_up(filter, test, out);
    struct choice choice = {.filter = filter, .column = column};
    BSON_APPEND_ARRAY_BEGIN(out, "$or", &choice.array);
    bool ok = add_test(&choice, test);
    if (!is_null_test(test->test) && !filter->drops_misfits &&
        !(column->traits & GVDS_MONGO_DECLARED)) {
        /* No index can find arrays, but one with an element that matters comes through anyway. */
        uint32_t usual = gvds_mongo_usual_types(column) | GVDS_MONGO_ARRAY;
        begin_term(&choice);
        gvds_mongo_append_types(&choice.operators, "$type", usual, false);
        end_term(&choice);
    }
    return bson_append_array_end(out, &choice.array) && ok;
}

bool gvds_mongo_write_filter(const struct gvds_mongo_filter *filter,
                             const struct gvds_condition *bound, bson_t *out)
{
    if (bound->test > GVDS_TEST_GIVEN)
        return write_test(filter, bound, out);
    if (!bound->parts.count)
        return bound->test == GVDS_TEST_AND || BSON_APPEND_BOOL(out, "$expr", false);
    bson_t array, term;
    struct gvds_bson_counter counter = {0};
    bool ok = true;
    BSON_APPEND_ARRAY_BEGIN(out, bound->test == GVDS_TEST_AND ? "$and" : "$or", &array);
    for (size_t i = 0; ok && i < bound->parts.count; i++) {
        bson_append_document_begin(&array, gvds_bson_next_key(&counter), -1, &term);
        ok = gvds_mongo_write_filter(filter, &bound->parts.items[i], &term);
        bson_append_document_end(&array, &term);
    }
    return bson_append_array_end(out, &array) && ok;
}

static void explain_given(struct gvds_buffer *out, const struct gvds_expr *given)
{
    const struct gvds_value *value = &given->value;
    if (given->op == GVDS_OP_PARAM || gvds_is_null(value)) {
        gvds_buffer_add_string(out, given->op == GVDS_OP_PARAM ? "?" : "null");
        return;
    }
    const char *quote = value->kind >= GVDS_DATE ? "\"" : "";
    gvds_buffer_add_string(out, quote);
    gvds_value_write(out, value);
    gvds_buffer_add_string(out, quote);
}

void gvds_mongo_explain_filter(struct gvds_buffer *out, const struct gvds_table *table,
                               const struct gvds_condition *condition)
{
    static const char *const words[] = {
        [GVDS_TEST_AND] = "$and",
        [GVDS_TEST_OR] = "$or",
        [GVDS_TEST_GIVEN] = "$expr",
        [GVDS_TEST_IN] = "$in",
        [GVDS_TEST_NOT_IN] = "$nin",
        [GVDS_TEST_IS_NULL] = "$eq",
        [GVDS_TEST_NOT_NULL] = "$ne",
        [GVDS_TEST_PREFIX] = "like",
        [GVDS_TEST_NOT_PREFIX] = "not like",
    };
    enum gvds_test test = condition->test;
    bool has_column = test > GVDS_TEST_GIVEN;
    bool is_list = test < GVDS_TEST_GIVEN || test == GVDS_TEST_IN || test == GVDS_TEST_NOT_IN;
    if (has_column)
        gvds_buffer_format(out, "{\"%s\": ", table->columns.items[condition->column].name);
    gvds_buffer_format(out, "{%s: %s%s", words[test] ? words[test] : operators[condition->op],
                       is_list ? "[" : "", is_null_test(test) ? "null" : "");
    GVDS_EACH(part, condition->parts) {
        gvds_buffer_add_string(out, part == condition->parts.items ? "" : ", ");
        gvds_mongo_explain_filter(out, table, part);
    }
    size_t shown = BSON_MIN(condition->givens.count, is_list ? EXPLAINED_VALUES : 1);
    for (size_t i = 0; i < shown; i++) {
        gvds_buffer_add_string(out, i ? ", " : "");
        explain_given(out, condition->givens.items[i]);
    }
    gvds_buffer_format(out, "%s%s}%s", is_list && shown < condition->givens.count ? ", ..." : "",
                       is_list ? "]" : "", has_column ? "}" : "");
}

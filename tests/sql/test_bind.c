/* What the parser and the binder promise to the rest of the core, and no client can see. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/bind/bind.h"

static struct gvds_column columns[] = {
    {.name = "id", .type = {GVDS_INT32, 0, 0}},
    {.name = "price", .type = {GVDS_DECIMAL, 9, 2}},
    {.name = "code", .type = {GVDS_TEXT, 5, 0}},
    {.name = "_doc", .type = {GVDS_JSON, 0, 0}, .flags = GVDS_COLUMN_UNLISTED},
};
static const struct gvds_table table = {
    .schema = "main", .name = "t", .is_open = true, .columns = {columns, 4, 4}};

static struct gvds_arena arena;
static struct gvds_diag diag;

static bool find_table(struct gvds_resolver *resolver, const struct gvds_table_name *name,
                       size_t position, struct gvds_names used, struct gvds_found_table *found)
{
    (void)resolver, (void)name, (void)position, (void)used;
    *found = (struct gvds_found_table){.source_name = "s", .table = &table};
    return true;
}

static struct gvds_bound *bind_as(const char *text, enum gvds_kind first_param)
{
    enum gvds_kind kinds[8] = {first_param};
    struct gvds_resolver resolver = {.find_table = find_table};
    const struct gvds_syntax *syntax = gvds_parse(text, strlen(text), &arena, &diag);
    assert_non_null(syntax);
    struct gvds_bound *bound = gvds_bind(syntax, kinds, &resolver, &arena, &diag);
    assert_non_null(bound);
    return bound;
}

static int clean_up(void **state)
{
    (void)state;
    gvds_arena_free(&arena);
    gvds_diag_clear(&diag);
    return 0;
}

static void parameters_take_the_full_type_of_a_column(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "select 1 from t where price = ?",
        "select 1 from t where ? < price",
        "select 1 from t where price in (1, ?)",
        "select 1 from t where price between ? and 9",
        "select 1 from t where (id, price) = (1, ?)",
        "update t set price = ?",
        "insert into t values (1, ?)",
        "insert into t (price) select ?",
    };
    for (size_t i = 0; i < 2 * GVDS_COUNT(texts); i++) {
        struct gvds_bound *bound = bind_as(texts[i / 2], i % 2 ? GVDS_DECIMAL : GVDS_UNKNOWN);
        assert_memory_equal(bound->params.items, &columns[1].type, sizeof columns[1].type);
    }
}

static void rows_are_grouped_by_their_defaults(void **state)
{
    (void)state;
    struct gvds_bound *bound = bind_as(
        "insert into t values (1, default, 'a'), (2, default, 'b'), (3, 4, 'c')", GVDS_UNKNOWN);
    assert_int_equal(bound->rows.count, 2);
    assert_int_equal(bound->rows.items[0].count, 2);
    assert_int_equal(bound->rows.items[0].columns.count, 2);
    assert_int_equal(bound->rows.items[0].columns.items[1], 2);
    assert_int_equal(bound->rows.items[1].values.count, 3);
}

static void open_table_gains_columns_typed_by_their_values(void **state)
{
    (void)state;
    struct gvds_bound *bound = bind_as(
        "insert into t (size.cm, note) values (null, 'x'), (1, default), (2.5, 'y')", GVDS_UNKNOWN);
    struct gvds_columns widened = bound->request.write.target->table->columns;
    assert_int_equal(widened.count, 6);
    assert_string_equal(widened.items[4].name, "size.cm");
    assert_int_equal(widened.items[4].type.kind, GVDS_DECIMAL);
    assert_int_equal(widened.items[5].type.kind, GVDS_TEXT);
    assert_int_equal(table.columns.count, 4);
}

static void results_trace_their_origin_through_subqueries(void **state)
{
    (void)state;
    struct gvds_result_columns result =
        bind_as("select * from (select *, id + 1 from t) q (n)", GVDS_UNKNOWN)->columns;
    assert_int_equal(result.count, 4);
    assert_string_equal(result.items[0].name, "n");
    assert_string_equal(result.items[0].column, "id");
    assert_null(result.items[3].table);
}

static void invalid_utf8_is_refused(void **state)
{
    (void)state;
    assert_null(gvds_parse("select '\xC3'", 10, &arena, &diag));
    assert_true(gvds_diag_is(&diag, GVDS_STATE_BAD_ENCODING));
}

static void only_a_bare_semicolon_ends_a_statement(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t size;
        bool is_complete;
    } cases[] = {
        {" ; -- a;", 0, false},          {";a; b", 3, true},      {"a ';' \";\" `;`; b", 14, true},
        {"a /* ; /**/ ; */;", 17, true}, {"a $x$;$x$", 9, false}, {"a E'\\';", 7, false},
    };
    for (size_t i = 0; i < GVDS_COUNT(cases); i++) {
        bool is_complete;
        assert_int_equal(gvds_sql_split(cases[i].text, strlen(cases[i].text), &is_complete),
                         cases[i].size);
        assert_int_equal(is_complete, cases[i].is_complete);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_take_the_full_type_of_a_column),
        cmocka_unit_test(rows_are_grouped_by_their_defaults),
        cmocka_unit_test(open_table_gains_columns_typed_by_their_values),
        cmocka_unit_test(results_trace_their_origin_through_subqueries),
        cmocka_unit_test(invalid_utf8_is_refused),
        cmocka_unit_test(only_a_bare_semicolon_ends_a_statement),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}

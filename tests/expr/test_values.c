/* Properties of values that SQL does not show. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <utf8proc.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/decimal.h"
#include "base/expr/typing.h"

static struct gvds_arena arena;
static struct gvds_diag diag;

static int release(void **state)
{
    (void)state;
    gvds_arena_free(&arena);
    gvds_diag_clear(&diag);
    return 0;
}

static struct gvds_value parsed(enum gvds_kind kind, const char *text)
{
    struct gvds_value value;
    assert_true(gvds_value_parse(kind, text, strlen(text), &value, &arena, &diag));
    return value;
}

static void equal_values_hash_alike(void **state)
{
    (void)state;
    static const struct {
        enum gvds_kind kind;
        const char *a, *b;
    } pairs[] = {
        {GVDS_DECIMAL, "10", "10.000000000000000000000000"},
        {GVDS_DECIMAL, "0", "-0e-70"},
        {GVDS_DECIMAL, "1e30", "1000000000000000000000000000000.0"},
        {GVDS_DECIMAL, "NaN", "nan"},
        {GVDS_FLOAT64, "0", "-0"},
        {GVDS_CHAR, "a", "a  "},
        {GVDS_INTERVAL, "1 mon", "720 hours"},
        {GVDS_JSON, "{\"a\": 1, \"b\": [\"\\u0041\"]}", "{\"b\":[\"A\"],\"a\":0,\"a\":1.0}"},
    };
    for (size_t i = 0; i < GVDS_COUNT(pairs); i++) {
        struct gvds_value a = parsed(pairs[i].kind, pairs[i].a),
                          b = parsed(pairs[i].kind, pairs[i].b);
        assert_true(gvds_value_equal(&a, &b));
        assert_int_equal(gvds_value_hash(&a, 7), gvds_value_hash(&b, 7));
        assert_int_not_equal(gvds_value_hash(&a, 7), gvds_value_hash(&b, 8));
    }
}

static void decimals_are_wide_only_when_they_must_be(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool is_wide;
    } cases[] = {
        {"9223372036854775807", false},
        {"9223372036854775808", true},
        {"-9.223372036854775808", false},
        {"-9.223372036854775809", true},
        {"1e-64", false},
        {"1e-65", true},
        {"1e18", false},
        {"340282366920938463463374607431768211455", true},
    };
    for (size_t i = 0; i < GVDS_COUNT(cases); i++) {
        struct gvds_value value = parsed(GVDS_DECIMAL, cases[i].text), back;
        struct gvds_decimal_parts parts;
        assert_true(gvds_decimal_to_parts(&value, &parts));
        assert_true(gvds_decimal_from_parts(parts, &back, &arena));
        assert_int_equal(value.is_wide, cases[i].is_wide);
        assert_int_equal(back.is_wide, cases[i].is_wide);
        assert_true(gvds_value_equal(&value, &back));
    }
    struct gvds_value too_wide = parsed(GVDS_DECIMAL, "340282366920938463463374607431768211456");
    assert_false(gvds_decimal_to_parts(&too_wide, &(struct gvds_decimal_parts){0}));
}

static void days_follow_one_another(void **state)
{
    (void)state;
    struct gvds_civil expected = {.year = -401, .month = 1, .day = 1};
    for (int64_t day = gvds_civil_to_date(&expected); expected.year < 2401; day++) {
        struct gvds_civil civil = gvds_civil_from_date(day);
        assert_memory_equal(&civil, &expected, sizeof civil);
        assert_int_equal(gvds_civil_to_date(&civil), day);
        expected.day = expected.day % gvds_days_in_month(expected.year, expected.month) + 1;
        if (expected.day == 1)
            expected.month = expected.month % 12 + 1;
        expected.year += expected.day == 1 && expected.month == 1;
    }
}

static bool utf8proc_accepts(const uint8_t *bytes, ptrdiff_t size)
{
    int32_t code;
    for (ptrdiff_t at = 0, step; at < size; at += step)
        if ((step = utf8proc_iterate(bytes + at, size - at, &code)) < 0)
            return false;
    return true;
}

/* Every pair of first bytes, at every place in a word and cut short by the end. */
static void utf8_validation_agrees_with_utf8proc(void **state)
{
    (void)state;
    enum {
        SIZE = 11
    };
    for (int pair = 0x8000; pair <= 0xFFFF; pair++) {
        for (size_t at = 0; at < SIZE; at++) {
            uint8_t text[SIZE + 4];
            memset(text, 'a', sizeof text);
            text[at] = (uint8_t)(pair >> 8);
            text[at + 1] = (uint8_t)pair;
            memset(text + at + 2, 0x80, (pair >= 0xE000) + (pair >= 0xF000));
            assert_int_equal(gvds_utf8_is_valid((const char *)text, SIZE),
                             utf8proc_accepts(text, SIZE));
        }
    }
}

static void assignment_refuses_to_cut_all_but_spaces(void **state)
{
    (void)state;
    struct gvds_type type = {.kind = GVDS_TEXT, .length = 2};
    struct gvds_value value = gvds_string("éé  ");
    assert_true(gvds_cast(&value, type, GVDS_ASSIGNMENT, &arena, &diag));
    assert_int_equal(value.size, 4);
    value = gvds_string("éé x");
    assert_false(gvds_cast(&value, type, GVDS_ASSIGNMENT, &arena, &diag));
    assert_true(gvds_diag_is(&diag, GVDS_STATE_TOO_LONG));
}

static void the_length_of_a_parameter_is_only_a_description(void **state)
{
    (void)state;
    struct gvds_typing typing = {&arena, &diag};
    struct gvds_type type = {.kind = GVDS_TEXT, .length = 2};
    struct gvds_expr *param = gvds_expr_param(&arena, gvds_type_of(GVDS_UNKNOWN), 0);
    struct gvds_expr *args[] = {gvds_expr_slot(&arena, type, 0), param};
    assert_int_equal(gvds_type_operator(&typing, GVDS_OP_COALESCE, 2, args)->type.length, 0);
    assert_int_equal(param->type.length, 2);
    assert_int_equal(gvds_type_cast(&typing, param, type, GVDS_ASSIGNMENT)->op, GVDS_OP_CAST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_values_hash_alike),
        cmocka_unit_test(decimals_are_wide_only_when_they_must_be),
        cmocka_unit_test(days_follow_one_another),
        cmocka_unit_test(utf8_validation_agrees_with_utf8proc),
        cmocka_unit_test(assignment_refuses_to_cut_all_but_spaces),
        cmocka_unit_test(the_length_of_a_parameter_is_only_a_description),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}

/* Every row that the evaluator keeps lies in the region, and plain conditions make small ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/expr/cast.h"
#include "base/expr/eval.h"
#include "base/expr/ranges.h"

#define SAMPLES(...) (const char *[]){__VA_ARGS__}, GVDS_COUNT(((const char *[]){__VA_ARGS__}))

static const struct domain {
    const char *name;
    enum gvds_kind kind;
    const char **samples;
    size_t count;
} domains[] = {
    {"i", GVDS_INT64,
     SAMPLES("0", "1", "2", "-1", "16777217", "9007199254740992", "9007199254740993",
             "-9223372036854775808", "9223372036854775807")},
    {"d", GVDS_DECIMAL,
     SAMPLES("0", "1.0", "1.00", "0.1", "1.5", "1.00000000000000000000001", "9007199254740993",
             "1e400", "-1e400", "1e-400", "1e295", "NaN", "-Infinity")},
    {"f", GVDS_FLOAT64,
     SAMPLES("0", "-0", "1", "0.1", "1e-300", "1e295", "9007199254740992", "NaN", "Infinity")},
    {"r", GVDS_FLOAT32, SAMPLES("0", "0.1", "1.5", "16777216", "NaN")},
    {"b", GVDS_BOOL, SAMPLES("t", "f")},
    {"t", GVDS_TEXT,
     SAMPLES("", "a", "a ", "a\t", "ab", "a%", "a %", "a_", "a\\%", "%", "é", "é%", "customer1",
             "customer2", "customer1%")},
    {"c", GVDS_CHAR, SAMPLES("", " ", "a", "a  ", "ab ", "customer1  ")},
    {"day", GVDS_DATE, SAMPLES("1970-01-01", "2024-02-29", "0001-01-01", "infinity", "-infinity")},
    {"at", GVDS_TIMESTAMP,
     SAMPLES("2024-02-29", "2024-02-29 00:00:00.000001", "0001-01-01", "infinity", "-infinity")},
    {"j", GVDS_JSON, SAMPLES("1", "1.0", "null", "[]")},
};

enum {
    WIDTH = GVDS_COUNT(domains),
    INTEGERS = 0,
    DECIMALS = 1,
    FLOATS = 2,
    BOOLS = 4,
    TEXTS = 5,
    CHARS = 6,
};

static struct gvds_arena arena;
static struct gvds_diag diag;
static struct gvds_column columns[WIDTH];
static const struct gvds_table table = {.columns = {columns, WIDTH, WIDTH}};
static const struct gvds_relation relation = {.table = &table};

static size_t pick(size_t count)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % count;
}

static struct gvds_value parse(size_t domain, const char *text)
{
    struct gvds_value value;
    assert_true(gvds_value_parse(domains[domain].kind, text, strlen(text), &value, &arena, &diag));
    return value;
}

static struct gvds_value any_value(size_t domain)
{
    size_t index = pick(domains[domain].count + 1);
    return index ? parse(domain, domains[domain].samples[index - 1]) : GVDS_NULL;
}

static struct gvds_expr *constant(size_t domain, struct gvds_value value)
{
    return gvds_expr_const(&arena, columns[domain].type, value);
}

static struct gvds_expr *column(size_t domain)
{
    return gvds_expr_column(&arena, &relation, domain);
}

#define NODE(op, ...)                                                                              \
    gvds_expr_new(&arena, op, gvds_type_of(GVDS_BOOL),                                             \
                  GVDS_COUNT(((struct gvds_expr *[]){__VA_ARGS__})),                               \
                  (struct gvds_expr *[]){__VA_ARGS__})

/* A column of this kind, or one that is cast to it, with or without loss. */
static struct gvds_expr *any_operand(size_t domain)
{
    size_t from = pick(WIDTH);
    if (from == domain || !gvds_can_cast(domains[from].kind, domains[domain].kind, GVDS_ASSIGNMENT))
        return column(domain);
    struct gvds_expr *cast = NODE(GVDS_OP_CAST, column(from));
    cast->type = columns[domain].type;
    return cast;
}

static struct gvds_expr *any_condition(int depth, size_t focus)
{
    size_t domain = pick(3) ? focus : pick(WIDTH);
    struct gvds_expr *operand = any_operand(domain), *given = constant(domain, any_value(domain));
    enum gvds_op comparison = GVDS_OP_EQ + pick(GVDS_OP_NOT_DISTINCT - GVDS_OP_EQ + 1);
    switch (pick(depth ? 14 : 7)) {
    case 0:
    case 1:
        return NODE(comparison, operand, given);
    case 2:
        return NODE(comparison, given, operand);
    case 3:
        return NODE(GVDS_OP_IS_NULL, operand);
    case 4:
        return NODE(GVDS_OP_IN, operand, given,
                    pick(4) ? constant(domain, any_value(domain)) : any_operand(domain));
    case 5:
        return column(BOOLS);
    case 6:
        return NODE(pick(4) ? GVDS_OP_LIKE : GVDS_OP_ILIKE,
                    pick(2) ? column(CHARS) : any_operand(TEXTS), constant(TEXTS, any_value(TEXTS)),
                    constant(TEXTS, gvds_string(pick(2) ? "\\" : "a")));
    case 7:
    case 8:
        return NODE(GVDS_OP_NOT, any_condition(depth - 1, focus));
    default:
        return NODE(pick(2) ? GVDS_OP_AND : GVDS_OP_OR, any_condition(depth - 1, focus),
                    any_condition(depth - 1, focus));
    }
}

static void read_from_row(struct gvds_expr *expr)
{
    if (expr->op == GVDS_OP_COLUMN)
        expr->op = GVDS_OP_SLOT;
    GVDS_EACH(arg, expr->args)
        read_from_row(*arg);
}

static bool always(const struct gvds_expr *expr)
{
    return expr;
}

static bool never(const struct gvds_expr *expr)
{
    return !expr;
}

static struct gvds_region where(struct gvds_expr *condition)
{
    struct gvds_region region = {0};
    assert_true(gvds_region_narrow(&region, &relation, (struct gvds_exprs){&condition, 1, 1}, NULL,
                                   always, &arena));
    return region;
}

static struct gvds_region having(size_t domain, struct gvds_value value)
{
    struct gvds_region region = {0};
    assert_true(gvds_region_assign(&region, domains[domain].name, &value, 1, 1, &arena));
    return region;
}

static void kept_rows_lie_in_the_region(void **state)
{
    (void)state;
    size_t kept = 0, told_apart = 0;
    for (int round = 0; round < 20000; round++) {
        struct gvds_expr *condition = any_condition(round % 4, pick(WIDTH));
        struct gvds_region region = where(condition);
        read_from_row(condition);
        for (int i = 0; i < 8; i++) {
            struct gvds_value row[WIDTH], result;
            bool is_inside = true;
            for (size_t j = 0; j < WIDTH; j++) {
                row[j] = any_value(j);
                is_inside &= gvds_regions_may_overlap(region, having(j, row[j]));
            }
            struct gvds_eval eval = {.row = row, .arena = &arena, .diag = &diag};
            bool is_kept = gvds_eval(&eval, condition, &result) && gvds_is_true(&result);
            if (is_kept && !is_inside)
                fail_msg("round %d keeps a row outside its region", round);
            kept += is_kept;
            told_apart += !is_inside;
        }
        gvds_diag_clear(&diag);
        gvds_arena_reset(&arena);
    }
    assert_true(kept > 30000 && told_apart > 30000);
}

static struct gvds_expr *compare(size_t domain, enum gvds_op op, const char *text)
{
    return NODE(op, column(domain), constant(domain, parse(domain, text)));
}

static bool overlap(struct gvds_expr *a, struct gvds_expr *b)
{
    return gvds_regions_may_overlap(where(a), where(b));
}

static void plain_conditions_are_told_apart(void **state)
{
    (void)state;
    struct gvds_expr *five = compare(INTEGERS, GVDS_OP_EQ, "5");
    struct gvds_expr *name = compare(TEXTS, GVDS_OP_EQ, "customer1");
    assert_false(overlap(five, compare(INTEGERS, GVDS_OP_EQ, "6")));
    assert_false(overlap(five, compare(INTEGERS, GVDS_OP_LT, "5")));
    assert_false(overlap(five, NODE(GVDS_OP_NOT, five)));
    assert_false(overlap(five, NODE(GVDS_OP_IS_NULL, column(INTEGERS))));
    assert_false(overlap(five, NODE(GVDS_OP_OR, compare(INTEGERS, GVDS_OP_LE, "4"),
                                    compare(INTEGERS, GVDS_OP_GE, "6"))));
    assert_false(overlap(name, compare(TEXTS, GVDS_OP_EQ, "customer2")));
    assert_false(overlap(name, NODE(GVDS_OP_LIKE, column(TEXTS), constant(TEXTS, gvds_string("d%")),
                                    constant(TEXTS, gvds_string("")))));
    assert_false(overlap(column(BOOLS), NODE(GVDS_OP_NOT, column(BOOLS))));
    assert_true(overlap(five, name));
}

static void equal_numbers_of_any_kind_meet(void **state)
{
    (void)state;
    struct gvds_region two = where(compare(INTEGERS, GVDS_OP_EQ, "2"));
    assert_true(gvds_regions_may_overlap(two, having(INTEGERS, parse(DECIMALS, "2.00"))));
    assert_true(gvds_regions_may_overlap(two, having(INTEGERS, parse(FLOATS, "2"))));
    assert_false(gvds_regions_may_overlap(two, having(INTEGERS, parse(DECIMALS, "2.01"))));
    assert_true(gvds_regions_may_overlap(two, having(INTEGERS, gvds_string("3"))));
}

static void long_lists_are_merged_without_loss(void **state)
{
    (void)state;
    struct gvds_value values[1000];
    for (size_t i = 0; i < GVDS_COUNT(values); i++)
        values[i] = gvds_integer(GVDS_INT64, (int64_t)pick(100000));
    for (size_t count = GVDS_MAX_RANGES; count <= GVDS_COUNT(values) / 2; count += 7) {
        struct gvds_region region = {0};
        assert_true(gvds_region_assign(&region, "i", values, count, 2, &arena));
        assert_true(region.items[0].ranges.count <= GVDS_MAX_RANGES);
        for (size_t i = 0; i < count; i++)
            assert_true(gvds_regions_may_overlap(region, having(INTEGERS, values[i * 2])));
    }
}

static void copies_parameters_and_trust(void **state)
{
    (void)state;
    struct gvds_value seven = gvds_integer(GVDS_INT32, 7), eight = gvds_integer(GVDS_INT32, 8);
    struct gvds_expr *keyed =
        NODE(GVDS_OP_EQ, column(INTEGERS), gvds_expr_param(&arena, columns[INTEGERS].type, 0));
    struct gvds_exprs conditions = {&keyed, 1, 1};
    struct gvds_region wide = where(compare(INTEGERS, GVDS_OP_GT, "0")), copy = wide;
    assert_true(gvds_region_narrow(&copy, &relation, conditions, &seven, never, &arena));
    assert_true(gvds_regions_may_overlap(copy, having(INTEGERS, eight)));
    assert_true(gvds_region_narrow(&copy, &relation, conditions, &seven, always, &arena));
    assert_false(gvds_regions_may_overlap(copy, having(INTEGERS, eight)));
    copy = wide;
    assert_true(gvds_region_assign(&copy, "i", &seven, 1, 1, &arena));
    assert_true(gvds_regions_may_overlap(wide, having(INTEGERS, eight)));
    assert_true(gvds_region_assign(&copy, "i", NULL, 0, 0, &arena));
    assert_int_equal(copy.count, 0);
}

int main(void)
{
    for (size_t i = 0; i < WIDTH; i++)
        columns[i] = (struct gvds_column){.name = domains[i].name, .type.kind = domains[i].kind};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_rows_lie_in_the_region),
        cmocka_unit_test(plain_conditions_are_told_apart),
        cmocka_unit_test(equal_numbers_of_any_kind_meet),
        cmocka_unit_test(long_lists_are_merged_without_loss),
        cmocka_unit_test(copies_parameters_and_trust),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gvds_arena_free(&arena);
    return failures;
}

/* Bounds on the stored values that can equal a value or match a pattern, so an index can be used.
 */
#include <math.h>

#include "backends/sqlite/link.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"

static struct gvds_sqlite_cell text_cell(const char *bytes, size_t size)
{
    return (struct gvds_sqlite_cell){SQLITE_TEXT, .bytes = bytes, .size = size};
}

/* A real is read to 15 digits, so it may lie a little to either side. NaN is text, above all. */
static struct gvds_sqlite_cell bound_number(struct gvds_value number, bool is_floor,
                                            struct gvds_arena *arena)
{
    struct gvds_diag unheard = {0};
    bool is_known =
        gvds_cast(&number, gvds_type_of(GVDS_FLOAT64), GVDS_EXPLICIT, arena, &unheard) &&
        !isnan(number.real);
    gvds_diag_clear(&unheard);
    if (!is_known && !is_floor)
        return text_cell("NaN", strlen("NaN"));
    double factor = (number.real < 0) == is_floor ? 1 + 1e-13 : 1 - 1e-13;
    return (struct gvds_sqlite_cell){SQLITE_FLOAT,
                                     .real = is_known ? number.real * factor : -INFINITY};
}

/* Stored text may end in any time of day and any offset from UTC. */
static bool bound_date(const struct gvds_value *value, bool is_floor,
                       struct gvds_sqlite_cell *bound, struct gvds_arena *arena)
{
    const int64_t first = gvds_civil_to_date(&(struct gvds_civil){.year = 1, .month = 1, .day = 3});
    const int64_t last =
        gvds_civil_to_date(&(struct gvds_civil){.year = 9999, .month = 12, .day = 29});
    int64_t day = value->integer;
    if (value->kind != GVDS_DATE)
        day = day / GVDS_DAY_US - (day % GVDS_DAY_US < 0);
    if (is_floor ? day < first : day > last) {
        *bound = text_cell("~", !is_floor);
        return true;
    }
    day = day < first ? first : day > last ? last : day;
    struct gvds_value date = gvds_integer(GVDS_DATE, is_floor ? day - 1 : day + 2);
    char *scratch = gvds_arena_bytes(arena, GVDS_SHORT_TEXT_BYTES);
    bound->storage = SQLITE_TEXT;
    if (scratch)
        bound->size = gvds_value_text(&date, scratch, &bound->bytes);
    return scratch;
}

static bool bound_pattern(const struct gvds_value *pattern, const struct gvds_value *escape,
                          bool is_floor, struct gvds_sqlite_cell *bound, struct gvds_arena *arena)
{
    size_t size = 0;
    while (size < pattern->size && pattern->bytes[size] != '%' && pattern->bytes[size] != '_' &&
           !(escape->size && pattern->bytes[size] == escape->bytes[0]))
        size++;
    char *prefix = gvds_arena_text(arena, pattern->bytes, size);
    if (!prefix)
        return false;
    prefix[size] = '\xff'; /* above every byte of UTF-8 */
    *bound = text_cell(prefix, size + !is_floor);
    return true;
}

bool gvds_sqlite_bound(const struct gvds_value *values, bool is_floor,
                       struct gvds_sqlite_cell *bound, struct gvds_arena *arena)
{
    if (values->kind == GVDS_TEXT)
        return bound_pattern(&values[0], &values[1], is_floor, bound, arena);
    if (values->kind == GVDS_DATE || gvds_kind_is_timestamp(values->kind))
        return bound_date(values, is_floor, bound, arena);
    *bound = gvds_kind_is_number(values->kind) ? bound_number(*values, is_floor, arena)
                                               : (struct gvds_sqlite_cell){.storage = SQLITE_NULL};
    return true;
}

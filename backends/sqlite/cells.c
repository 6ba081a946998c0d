/* Values to and from what SQLite holds: as columns store them, and in their exact forms. */
#include <math.h>

#include "backends/sqlite/link.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/decimal.h"
#include "base/expr/forms.h"
#include "base/expr/scan.h"

enum {
    REAL_DIGITS = 15 /* that SQLite shows of a real, and that PostgreSQL keeps in a numeric */
};

struct gvds_sqlite_cell gvds_sqlite_cell_of(sqlite3_value *value)
{
    struct gvds_sqlite_cell cell = {.storage = sqlite3_value_type(value)};
    if (cell.storage == SQLITE_INTEGER) {
        cell.integer = sqlite3_value_int64(value);
    } else if (cell.storage == SQLITE_FLOAT) {
        cell.real = sqlite3_value_double(value);
    } else if (cell.storage != SQLITE_NULL) {
        cell.bytes = cell.storage == SQLITE_TEXT ? (const char *)sqlite3_value_text(value)
                                                 : sqlite3_value_blob(value);
        cell.size = cell.bytes ? (size_t)sqlite3_value_bytes(value) : 0;
        cell.bytes = cell.bytes ? cell.bytes : "";
    }
    return cell;
}

static bool convert(struct gvds_value *value, struct gvds_type type, struct gvds_arena *arena)
{
    struct gvds_diag unheard = {0};
    bool converted = gvds_cast(value, type, GVDS_ASSIGNMENT, arena, &unheard);
    if (!converted)
        gvds_diag_clear(&unheard);
    return converted;
}

static bool parse(struct gvds_sqlite_cell cell, enum gvds_kind kind, struct gvds_value *value,
                  struct gvds_arena *arena)
{
    struct gvds_diag unheard = {0};
    bool parsed = gvds_value_parse(kind, cell.bytes, cell.size, value, arena, &unheard);
    if (!parsed)
        gvds_diag_clear(&unheard);
    return parsed;
}

static bool is_word(struct gvds_sqlite_cell cell, const char *word)
{
    return cell.storage == SQLITE_TEXT && cell.size == strlen(word) &&
           memcmp(cell.bytes, word, cell.size) == 0;
}

static struct gvds_value number_of(struct gvds_sqlite_cell cell)
{
    return cell.storage == SQLITE_INTEGER ? gvds_integer(GVDS_INT64, cell.integer)
                                          : gvds_real(GVDS_FLOAT64, cell.real);
}

static bool read_integer(struct gvds_sqlite_cell cell, enum gvds_kind kind,
                         struct gvds_value *value)
{
    static const int64_t most[] = {[GVDS_BOOL] = 1,
                                   [GVDS_INT16] = INT16_MAX,
                                   [GVDS_INT32] = INT32_MAX,
                                   [GVDS_INT64] = INT64_MAX};
    *value = gvds_integer(kind, cell.integer);
    return cell.storage == SQLITE_INTEGER && cell.integer <= most[kind] &&
           cell.integer >= (kind == GVDS_BOOL ? 0 : -most[kind] - 1);
}

static bool read_float(struct gvds_sqlite_cell cell, enum gvds_kind kind, struct gvds_value *value)
{
    const int64_t most_exact = INT64_C(1) << 53;
    if (cell.storage == SQLITE_FLOAT)
        *value = gvds_real(kind, cell.real);
    else if (cell.storage == SQLITE_INTEGER && cell.integer <= most_exact &&
             cell.integer >= -most_exact)
        *value = gvds_real(kind, (double)cell.integer);
    else if (is_word(cell, "NaN"))
        *value = gvds_real(kind, NAN);
    else
        return false;
    return kind == GVDS_FLOAT64 || isnan(value->real) || (double)(float)value->real == value->real;
}

/* Prices and their like need no text in between. */
static bool read_short_decimal(struct gvds_sqlite_cell cell, struct gvds_type type,
                               struct gvds_value *value)
{
    if (!type.length || type.scale < 0 || type.scale > REAL_DIGITS)
        return false;
    double real = cell.storage == SQLITE_INTEGER ? (double)cell.integer : cell.real;
    double unit = (double)gvds_powers_of_ten[type.scale], unscaled = rint(real * unit);
    int digits = type.length < REAL_DIGITS ? type.length : REAL_DIGITS;
    if (!(fabs(unscaled) < (double)gvds_powers_of_ten[digits]) || unscaled / unit != real)
        return false;
    *value = gvds_decimal((int64_t)unscaled, type.scale);
    return true;
}

static bool read_decimal(struct gvds_sqlite_cell cell, struct gvds_type type, unsigned traits,
                         struct gvds_value *value, struct gvds_arena *arena)
{
    if (cell.storage == SQLITE_INTEGER || cell.storage == SQLITE_FLOAT) {
        if (read_short_decimal(cell, type, value))
            return true;
        *value = number_of(cell);
        if (!convert(value, gvds_type_of(GVDS_DECIMAL), arena))
            return false;
    } else if (!(traits & GVDS_SQL_LOOSE || is_word(cell, "NaN")) ||
               !parse(cell, GVDS_DECIMAL, value, arena)) {
        return false;
    }
    struct gvds_value stored = *value;
    return !type.length || (convert(value, type, arena) && gvds_value_equal(value, &stored));
}

/* Whether the text starts like `shape`, in which 9 stands for a digit. */
static bool has_shape(struct gvds_sqlite_cell cell, const char *shape)
{
    if (cell.storage != SQLITE_TEXT || cell.size < strlen(shape))
        return false;
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '9' ? !gvds_ascii_is_digit(cell.bytes[i]) : cell.bytes[i] != shape[i])
            return false;
    return true;
}

/* These forms sort as text within a day of their order in time, which the hints rely on. */
static bool is_sortable_date(struct gvds_sqlite_cell cell)
{
    return (has_shape(cell, "9999-99-99") && cell.bytes[cell.size - 1] != 'C' &&
            cell.bytes[cell.size - 1] != 'c') ||
           is_word(cell, "infinity") || is_word(cell, "-infinity");
}

/* As in SQLite's own functions, a time with an offset is brought to UTC. */
static bool read_date(struct gvds_sqlite_cell cell, enum gvds_kind kind, struct gvds_value *value,
                      struct gvds_arena *arena)
{
    if (!is_sortable_date(cell) || !parse(cell, GVDS_TIMESTAMPTZ, value, arena))
        return false;
    value->kind = kind;
    if (kind != GVDS_DATE || value->integer == GVDS_TIME_INFINITY ||
        value->integer == GVDS_TIME_MINUS_INFINITY)
        return true;
    bool is_midnight = value->integer % GVDS_DAY_US == 0;
    value->integer /= GVDS_DAY_US;
    return is_midnight;
}

static bool read_bytes(struct gvds_sqlite_cell cell, struct gvds_type type, unsigned traits,
                       struct gvds_value *value, struct gvds_arena *arena)
{
    enum gvds_kind kind = type.kind;
    bool is_number = cell.storage == SQLITE_INTEGER || cell.storage == SQLITE_FLOAT;
    if (cell.storage != (kind == GVDS_BINARY ? SQLITE_BLOB : SQLITE_TEXT) &&
        !(traits & GVDS_SQL_LOOSE))
        return false;
    if (is_number) {
        *value = number_of(cell);
        if (!convert(value, gvds_type_of(GVDS_TEXT), arena))
            return false;
        cell = (struct gvds_sqlite_cell){SQLITE_TEXT, .bytes = value->bytes, .size = value->size};
    }
    *value = gvds_bytes(kind, cell.bytes, cell.size);
    if (kind == GVDS_BINARY)
        return true;
    if (gvds_kind_is_text(kind))
        return gvds_utf8_is_valid(cell.bytes, cell.size) &&
               (!type.length || cell.size <= (size_t)type.length ||
                gvds_utf8_count(cell.bytes, cell.size) <= (size_t)type.length) &&
               (kind == GVDS_TEXT || convert(value, type, arena));
    return parse(cell, kind, value, arena) &&
           (kind != GVDS_UUID ||
            (cell.size == value->size && memcmp(cell.bytes, value->bytes, cell.size) == 0));
}

bool gvds_sqlite_read(struct gvds_sqlite_cell cell, struct gvds_type type, unsigned traits,
                      struct gvds_value *value, struct gvds_arena *arena)
{
    if (cell.storage == SQLITE_NULL) {
        *value = GVDS_NULL;
        return true;
    }
    if (type.kind <= GVDS_INT64)
        return read_integer(cell, type.kind, value);
    if (type.kind >= GVDS_TEXT)
        return read_bytes(cell, type, traits, value, arena);
    if (type.kind == GVDS_DECIMAL)
        return read_decimal(cell, type, traits, value, arena);
    if (gvds_kind_is_float(type.kind))
        return read_float(cell, type.kind, value);
    if (type.kind == GVDS_TIME)
        return has_shape(cell, "99:99") && parse(cell, GVDS_TIME, value, arena);
    return read_date(cell, type.kind, value, arena);
}

static bool to_text(const struct gvds_value *value, struct gvds_sqlite_cell *cell,
                    struct gvds_arena *arena)
{
    char *scratch = gvds_arena_bytes(arena, GVDS_SHORT_TEXT_BYTES);
    cell->storage = SQLITE_TEXT;
    if (scratch)
        cell->size = gvds_value_text(value, scratch, &cell->bytes);
    return scratch;
}

bool gvds_sqlite_to_exact(const struct gvds_value *value, struct gvds_sqlite_cell *cell,
                          struct gvds_arena *arena)
{
    enum gvds_kind kind = value->kind;
    if (kind == GVDS_DECIMAL || kind == GVDS_INTERVAL ||
        (gvds_kind_is_float(kind) && isnan(value->real)))
        return to_text(value, cell, arena);
    if (kind >= GVDS_TEXT)
        *cell = (struct gvds_sqlite_cell){kind == GVDS_BINARY ? SQLITE_BLOB : SQLITE_TEXT,
                                          .bytes = value->size ? value->bytes : "",
                                          .size = value->size};
    else if (gvds_kind_is_float(kind))
        *cell = (struct gvds_sqlite_cell){SQLITE_FLOAT, .real = value->real};
    else
        *cell = (struct gvds_sqlite_cell){kind == GVDS_UNKNOWN ? SQLITE_NULL : SQLITE_INTEGER,
                                          .integer = value->integer};
    return true;
}

bool gvds_sqlite_from_exact(struct gvds_sqlite_cell cell, enum gvds_kind kind,
                            struct gvds_value *value, struct gvds_arena *arena,
                            struct gvds_diag *diag)
{
    bool has_bytes = cell.storage == SQLITE_TEXT || cell.storage == SQLITE_BLOB;
    if (cell.storage == SQLITE_NULL || kind == GVDS_UNKNOWN)
        *value = GVDS_NULL;
    else if (has_bytes && kind >= GVDS_TEXT && kind != GVDS_INTERVAL)
        *value = gvds_bytes(kind, cell.bytes, cell.size);
    else if (has_bytes)
        return gvds_value_parse(kind, cell.bytes, cell.size, value, arena, diag);
    else if (gvds_kind_is_float(kind))
        *value = gvds_real(kind, cell.storage == SQLITE_FLOAT ? cell.real : (double)cell.integer);
    else if (cell.storage == SQLITE_INTEGER && kind < GVDS_TEXT && kind != GVDS_DECIMAL)
        *value = gvds_integer(kind, cell.integer);
    else
        return gvds_fail(diag, GVDS_STATE_BAD_CAST, "a number is stored where %s is expected",
                         gvds_kind_name(kind));
    return true;
}

/* What a numeric affinity makes of the value: an integer if it is one, or else the nearest real. */
static bool to_number(struct gvds_value value, struct gvds_sqlite_cell *cell,
                      struct gvds_arena *arena)
{
    struct gvds_value whole = gvds_decimal_is_finite(&value) ? gvds_decimal_trim(&value) : value;
    if (gvds_decimal_is_finite(&whole) && !gvds_decimal_scale(&whole) &&
        convert(&whole, gvds_type_of(GVDS_INT64), arena))
        return gvds_sqlite_to_exact(&whole, cell, arena);
    return convert(&value, gvds_type_of(GVDS_FLOAT64), arena) &&
           gvds_sqlite_to_exact(&value, cell, arena);
}

static bool survives(const struct gvds_value *value, const struct gvds_column *column,
                     struct gvds_sqlite_cell *cell, struct gvds_arena *arena)
{
    enum gvds_kind kind = value->kind;
    struct gvds_value number = *value, read;
    if (kind == GVDS_DATE || gvds_kind_is_timestamp(kind))
        return is_sortable_date(*cell);
    bool looks_numeric = column->traits & GVDS_SQLITE_NUMERIC_AFFINITY && kind != GVDS_BINARY &&
                         kind >= GVDS_TEXT && parse(*cell, GVDS_DECIMAL, &number, arena) &&
                         gvds_decimal_is_finite(&number);
    if (!looks_numeric && (kind != GVDS_DECIMAL || column->traits & GVDS_SQL_LOOSE))
        return true;
    return to_number(number, cell, arena) &&
           gvds_sqlite_read(*cell, column->type, column->traits, &read, arena) &&
           gvds_value_equal(&read, value);
}

bool gvds_sqlite_store(const struct gvds_value *value, const struct gvds_column *column,
                       struct gvds_sqlite_cell *cell, struct gvds_arena *arena,
                       struct gvds_diag *diag)
{
    struct gvds_value plain = *value;
    if (plain.kind == GVDS_TIMESTAMPTZ)
        plain.kind = GVDS_TIMESTAMP; /* SQLite's functions take it for UTC */
    bool is_temporal = plain.kind >= GVDS_DATE && plain.kind <= GVDS_TIMESTAMP;
    if (!(is_temporal ? to_text(&plain, cell, arena) : gvds_sqlite_to_exact(&plain, cell, arena)))
        return false;
    if (gvds_is_null(value) || survives(value, column, cell, arena))
        return true;
    if (is_temporal)
        return gvds_fail(diag, GVDS_STATE_DATETIME_OVERFLOW,
                         "column \"%s\" can hold only the years 1 to 9999", column->name);
    return gvds_fail(diag, GVDS_STATE_OUT_OF_RANGE,
                     "column \"%s\" would change this value, as SQLite would store it as a number "
                     "of at most %d digits",
                     column->name, REAL_DIGITS);
}

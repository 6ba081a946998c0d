#include "backends/mysql/decode.h"

#include "backends/mysql/reply.h"
#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/forms.h"
#include "base/expr/interval.h"

enum {
    RESERVED_NULL_BITS = 2
};

/* The kind that a result gives for a column that the catalog describes more closely. */
static enum gvds_kind coarse_kind(enum gvds_kind kind)
{
    static const enum gvds_kind coarser[GVDS_KIND_COUNT] = {
        [GVDS_BOOL] = GVDS_INT16, [GVDS_TIMESTAMPTZ] = GVDS_TIMESTAMP,
        [GVDS_CHAR] = GVDS_TEXT,  [GVDS_UUID] = GVDS_TEXT,
        [GVDS_JSON] = GVDS_TEXT,  [GVDS_INTERVAL] = GVDS_TIME,
    };
    return coarser[kind] ? coarser[kind] : kind;
}

static bool has_changed(struct gvds_type actual, struct gvds_type expected)
{
    return coarse_kind(actual.kind) != coarse_kind(expected.kind) ||
           (expected.length && (actual.length > expected.length || actual.scale != expected.scale));
}

bool gvds_mysql_check_fields(struct gvds_link *link, struct gvds_diag *diag)
{
    const struct gvds_mysql_request *request = &link->request;
    size_t count = request->program->fields.count;
    if (count && count != request->statement->field_count)
        return gvds_wire_fail_changed(NULL, request->outcome, diag);
    for (size_t i = 0; i < count; i++) {
        const struct gvds_wire_field *expected = &request->program->fields.items[i];
        const struct gvds_mysql_field *actual = &request->statement->fields[i];
        /* The server may give these another type on their way through a temporary table. */
        bool is_fickle =
            !expected->column || expected->table->is_view ||
            (expected->type.kind == GVDS_BOOL && gvds_kind_is_integer(actual->type.kind)) ||
            expected->column->traits & GVDS_SQL_OPAQUE;
        if (!is_fickle && actual->is_stored && has_changed(actual->type, expected->type))
            return gvds_wire_fail_changed(expected, request->outcome, diag);
    }
    return true;
}

static inline int64_t take_integer(struct gvds_mysql_packet *packet, size_t size, bool is_unsigned)
{
    uint64_t bits = gvds_mysql_take_integer(packet, size);
    size_t spare_bits = 64 - 8 * size;
    return is_unsigned ? (int64_t)bits : (int64_t)(bits << spare_bits) >> spare_bits;
}

/* For the unsigned values of 64 bits, whose kind is decimal. */
static bool widen_unsigned(struct gvds_value *value, struct gvds_arena *arena,
                           struct gvds_diag *diag)
{
    if (value->kind != GVDS_DECIMAL || value->integer >= 0)
        return true;
    char digits[GVDS_SHORT_TEXT_BYTES];
    size_t size = (size_t)(gvds_put_digits(digits, (uint64_t)value->integer, 1) - digits);
    return gvds_value_parse(GVDS_DECIMAL, digits, size, value, arena, diag) &&
           gvds_value_keep(value, arena);
}

static int64_t bits_of(struct gvds_mysql_packet run)
{
    uint64_t bits = 0;
    for (; run.at < run.end; run.at++)
        bits = bits << 8 | (unsigned char)*run.at;
    return (int64_t)bits;
}

/* Fields that are left off the end are zero. */
static int64_t take_clock(struct gvds_mysql_packet *run)
{
    int64_t microseconds = take_integer(run, 1, true) * GVDS_HOUR_US;
    microseconds += take_integer(run, 1, true) * GVDS_MINUTE_US;
    microseconds += take_integer(run, 1, true) * GVDS_SECOND_US;
    return microseconds + take_integer(run, 4, true);
}

static int64_t time_of(struct gvds_mysql_packet run)
{
    bool is_negative = take_integer(&run, 1, true);
    int64_t microseconds = (uint16_t)take_integer(&run, 4, true) * GVDS_DAY_US;
    microseconds += take_clock(&run);
    return is_negative ? -microseconds : microseconds;
}

static bool read_datetime(struct gvds_mysql_packet run, struct gvds_value *value,
                          struct gvds_diag *diag)
{
    struct gvds_civil civil = {.year = (int)take_integer(&run, 2, true)};
    civil.month = (int)take_integer(&run, 1, true);
    civil.day = (int)take_integer(&run, 1, true);
    if (!civil.month || !civil.day) {
        *value = GVDS_NULL;
        return true;
    }
    if (!gvds_civil_is_valid(&civil))
        return gvds_fail(diag, GVDS_STATE_DATETIME_OVERFLOW,
                         "the date %04d-%02d-%02d does not exist", civil.year, civil.month,
                         civil.day);
    value->integer = gvds_civil_to_date(&civil);
    if (value->kind != GVDS_DATE)
        value->integer = value->integer * GVDS_DAY_US + take_clock(&run);
    return true;
}

static bool read_bytes(struct gvds_mysql_packet run, struct gvds_value *value,
                       struct gvds_arena *arena, struct gvds_diag *diag)
{
    size_t size = gvds_mysql_left(run);
    if (value->kind == GVDS_DECIMAL)
        return gvds_value_parse(GVDS_DECIMAL, run.at, size, value, arena, diag) &&
               gvds_value_keep(value, arena);
    /* The server lets surrogates through. */
    if (value->kind == GVDS_TEXT && !gvds_utf8_is_valid(run.at, size))
        return gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "the text is not valid UTF-8");
    *value = gvds_bytes(value->kind, run.at, size);
    return gvds_value_keep(value, arena);
}

static inline bool read_value(struct gvds_mysql_packet *packet,
                              const struct gvds_mysql_field *field, struct gvds_value *value,
                              struct gvds_arena *arena, struct gvds_diag *diag)
{
    *value = gvds_integer(field->type.kind, 0);
    switch (field->wire) {
    case MYSQL_TYPE_TINY:
        value->integer = take_integer(packet, 1, field->is_unsigned);
        return true;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
        value->integer = take_integer(packet, 2, field->is_unsigned);
        return true;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
        value->integer = take_integer(packet, 4, field->is_unsigned);
        return true;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE:
        value->integer = take_integer(packet, 8, false);
        return widen_unsigned(value, arena, diag);
    case MYSQL_TYPE_BIT:
        value->integer = bits_of(gvds_mysql_take_run(packet));
        return widen_unsigned(value, arena, diag);
    case MYSQL_TYPE_FLOAT: {
        float real;
        memcpy(&real, &(uint32_t){(uint32_t)gvds_mysql_take_integer(packet, 4)}, sizeof real);
        value->real = real;
        return true;
    }
    case MYSQL_TYPE_TIME:
        value->integer = time_of(gvds_mysql_take_run(packet));
        return true;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return read_datetime(gvds_mysql_take_run(packet), value, diag);
    default:
        return read_bytes(gvds_mysql_take_run(packet), value, arena, diag);
    }
}

/* A TINYINT(1) or a TIME holds more than a boolean or a time of day can. */
static bool fail_misfit(struct gvds_link *link, const struct gvds_wire_field *field,
                        const struct gvds_value *value, struct gvds_diag *diag)
{
    if (field->column) {
        gvds_mysql_widen(link->site, field);
        link->request.outcome->is_stale = true;
    }
    bool is_time = value->kind == GVDS_TIME;
    return gvds_fail(diag, is_time ? GVDS_STATE_DATETIME_OVERFLOW : GVDS_STATE_OUT_OF_RANGE, "%s%s",
                     is_time ? "the value is not a time of day" : "the value is not 0 or 1",
                     field->column ? "; run the statement again to see it in a wider type" : "");
}

/* The server strips the spaces that PostgreSQL keeps. */
static bool pad(struct gvds_value *value, struct gvds_type type, struct gvds_arena *arena,
                struct gvds_diag *diag)
{
    value->kind = GVDS_CHAR;
    return gvds_cast(value, type, GVDS_ASSIGNMENT, arena, diag);
}

static bool cast_exactly(struct gvds_link *link, const struct gvds_wire_field *field,
                         struct gvds_value *value, struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_value original = *value;
    enum gvds_kind kind = field->type.kind;
    if (!gvds_can_cast(value->kind, kind, GVDS_EXPLICIT))
        return gvds_wire_fail_changed(field, link->request.outcome, diag);
    if (!gvds_cast(value, gvds_type_of(kind), GVDS_EXPLICIT, arena, diag))
        return false;
    bool may_round =
        (gvds_kind_is_integer(kind) || kind == GVDS_DATE) && !gvds_kind_is_text(original.kind);
    struct gvds_value back = *value;
    if (may_round && !gvds_cast(&back, gvds_type_of(original.kind), GVDS_EXPLICIT, arena, diag))
        return false;
    return !may_round || gvds_value_equal(&back, &original) ||
           gvds_wire_fail_changed(field, link->request.outcome, diag);
}

static bool convert(struct gvds_link *link, const struct gvds_wire_field *field,
                    struct gvds_value *value, struct gvds_arena *arena, struct gvds_diag *diag)
{
    enum gvds_kind from = value->kind, to = field->type.kind;
    if (from == GVDS_TIME && to == GVDS_INTERVAL)
        return gvds_interval_value((struct gvds_interval){.microseconds = value->integer}, value,
                                   arena);
    if (from == GVDS_TIME && (value->integer < 0 || value->integer > GVDS_DAY_US))
        return fail_misfit(link, field, value, diag);
    if (gvds_kind_is_integer(from) && to == GVDS_BOOL && (value->integer & ~1))
        return fail_misfit(link, field, value, diag);
    if (gvds_kind_is_integer(from) && to <= GVDS_INT64) {
        value->kind = to;
        return gvds_integer_fits(to, value->integer) || gvds_fail_range(diag, to);
    }
    if (from == GVDS_BINARY && to >= GVDS_TEXT) {
        /* Text that was compared by its bytes. */
        if (!gvds_value_parse(GVDS_TEXT, value->bytes, value->size, value, arena, diag))
            return false;
        from = GVDS_TEXT;
    }
    if (from == GVDS_TEXT && to == GVDS_CHAR)
        return pad(value, field->type, arena, diag);
    if (from == GVDS_TEXT && to == GVDS_BINARY)
        value->kind = to;
    if (from == GVDS_DECIMAL && to == GVDS_BOOL && !value->is_wide)
        *value = gvds_bool(value->integer);
    return value->kind == to || cast_exactly(link, field, value, arena, diag);
}

bool gvds_mysql_read_row(struct gvds_link *link, struct gvds_mysql_packet packet,
                         struct gvds_batch *rows, struct gvds_call *call)
{
    const struct gvds_wire_program *program = link->request.program;
    const struct gvds_mysql_statement *statement = link->request.statement;
    gvds_mysql_take(&packet, 1);
    const char *nulls =
        gvds_mysql_take(&packet, (statement->field_count + RESERVED_NULL_BITS + 7) / 8);
    if (!nulls)
        return gvds_mysql_reject(link, call);
    struct gvds_value *values = gvds_wire_begin_row(program, rows);
    if (!values)
        return false;
    size_t first_error = call->diag.errors;
    for (size_t i = 0; i < program->fields.count; i++) {
        const struct gvds_wire_field *field = &program->fields.items[i];
        struct gvds_value *value = &values[i];
        size_t bit = i + RESERVED_NULL_BITS;
        if (nulls[bit / 8] >> bit % 8 & 1) {
            *value = GVDS_NULL;
            continue;
        }
        bool ok = read_value(&packet, &statement->fields[i], value, &rows->arena, &call->diag);
        if (ok && (value->kind != field->type.kind || value->kind == GVDS_TIME))
            ok = gvds_is_null(value) || convert(link, field, value, &rows->arena, &call->diag);
        if (!ok && field->column)
            gvds_diag_prefix(&call->diag, first_error, "column %s of %s: ", field->column->name,
                             field->table->name);
        if (!ok)
            return false;
    }
    if (packet.is_short)
        return gvds_mysql_reject(link, call);
    return gvds_wire_end_row(program, values, rows);
}

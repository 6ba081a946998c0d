/* Reading the sets of parameters out of the application's buffers, and out of SQLPutData. */
#include "base/limits.h"
#include "driver/statement.h"

bool gvds_parameters_ready(struct gvds_stmt *stmt)
{
    size_t count = gvds_statement_param_count(stmt->prepared);
    stmt->parameters.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct gvds_binding *binding =
            i < stmt->apd->records.count ? &stmt->apd->records.items[i] : NULL;
        if (!binding || i >= stmt->ipd.records.count ||
            !(binding->data || binding->indicator || binding->octet_length_ptr))
            return GVDS_REFUSE(stmt, GVDS_STATE_PARAMETER_COUNT,
                               "parameter %zu of %zu is not bound", i + 1, count);
        SQLSMALLINT code = stmt->ipd.records.items[i].concise_type;
        struct gvds_parameter parameter = {
            .shape = gvds_shape_of(binding, code, stmt->handle.dbc, &stmt->sets.arena),
            .sql_code = code,
            .kind = gvds_sql_type(code).kind,
            .binding = binding,
        };
        if (!parameter.kind)
            return GVDS_REFUSE(stmt, GVDS_STATE_INCONSISTENT, "parameter %zu has no SQL type",
                               i + 1);
        parameter.strides = gvds_desc_strides(stmt->apd, parameter.shape.capacity);
        if (!GVDS_APPEND(&stmt->arena, stmt->parameters, parameter))
            return false;
    }
    return true;
}

size_t gvds_parameters_set_count(const struct gvds_stmt *stmt)
{
    return stmt->parameters.count ? stmt->apd->array_size : 1;
}

static bool is_ignored(const struct gvds_stmt *stmt, size_t set)
{
    return stmt->parameters.count && stmt->apd->statuses &&
           stmt->apd->statuses[set] == SQL_PARAM_IGNORE;
}

static size_t bind_offset(const struct gvds_stmt *stmt)
{
    return stmt->apd->bind_offset ? (size_t)*stmt->apd->bind_offset : 0;
}

/* The length of one set's value, or the code that stands in its place. */
static inline SQLLEN length_at(const struct gvds_parameter *parameter, size_t offset, size_t set)
{
    const struct gvds_binding *binding = parameter->binding;
    offset += set * parameter->strides.length;
    if (binding->indicator && gvds_integer_load(gvds_address_at(binding->indicator, offset),
                                                sizeof(SQLLEN)) == SQL_NULL_DATA)
        return SQL_NULL_DATA;
    return binding->octet_length_ptr
               ? gvds_integer_load(gvds_address_at(binding->octet_length_ptr, offset),
                                   sizeof(SQLLEN))
               : SQL_NTS;
}

static void *data_at(const struct gvds_parameter *parameter, size_t offset, size_t set)
{
    return gvds_address_at(parameter->binding->data, offset + set * parameter->strides.data);
}

static bool comes_later(SQLLEN length)
{
    return length == SQL_DATA_AT_EXEC || length <= SQL_LEN_DATA_AT_EXEC_OFFSET;
}

static enum gvds_verdict measure(const struct gvds_shape *shape, const void *data, SQLLEN length,
                                 size_t *size)
{
    if (length == SQL_DEFAULT_PARAM)
        return GVDS_NO_DEFAULT;
    if (!data && (length || shape->type.size))
        return GVDS_NO_BUFFER;
    if (shape->type.size)
        *size = shape->type.size;
    else if (length >= 0)
        *size = (size_t)length;
    else if (length != SQL_NTS)
        return GVDS_BAD_LENGTH;
    else if (shape->code == SQL_C_WCHAR)
        *size = gvds_wide_length(data) * sizeof(SQLWCHAR);
    else
        *size = shape->code == SQL_C_BINARY && shape->capacity ? shape->capacity : strlen(data);
    return GVDS_CONVERTED;
}

/* Data at execution */

bool gvds_parameters_seek_awaited(struct gvds_stmt *stmt)
{
    size_t width = stmt->parameters.count, offset = bind_offset(stmt);
    size_t set = 0, i = 0;
    if (stmt->supply.cell) {
        set = stmt->supply.cell / width;
        i = stmt->supply.cell % width;
    }
    for (size_t sets = gvds_parameters_set_count(stmt); set < sets; set++, i = 0) {
        for (; i < width; i++) {
            const struct gvds_parameter *parameter = &stmt->parameters.items[i];
            const SQLLEN *lengths = parameter->binding->octet_length_ptr;
            /* Nearly every length is a plain one, which settles it with one load. */
            if (!lengths || gvds_integer_load(
                                gvds_address_at(lengths, offset + set * parameter->strides.length),
                                sizeof *lengths) >= 0)
                continue;
            if (!is_ignored(stmt, set) && comes_later(length_at(parameter, offset, set))) {
                stmt->supply.cell = set * width + i;
                GVDS_PUT(stmt->ipd.processed, set + 1);
                return true;
            }
        }
    }
    return false;
}

static const struct gvds_parameter *awaited(const struct gvds_stmt *stmt)
{
    return &stmt->parameters.items[stmt->supply.cell % stmt->parameters.count];
}

SQLPOINTER gvds_parameters_token(const struct gvds_stmt *stmt)
{
    return data_at(awaited(stmt), bind_offset(stmt), stmt->supply.cell / stmt->parameters.count);
}

void gvds_parameters_start_value(struct gvds_stmt *stmt)
{
    struct gvds_supply *supply = &stmt->supply;
    supply->is_putting = true;
    supply->has_piece = supply->is_null = false;
    gvds_buffer_add(&supply->bytes, &(SQLLEN){0}, sizeof(SQLLEN));
    supply->start = supply->bytes.size;
}

bool gvds_parameters_end_value(struct gvds_stmt *stmt)
{
    struct gvds_supply *supply = &stmt->supply;
    if (supply->bytes.failed)
        return false;
    if (!supply->has_piece && awaited(stmt)->shape.type.size)
        return GVDS_REFUSE(stmt, GVDS_STATE_SEQUENCE, "SQLPutData was not called");
    SQLLEN length = supply->is_null ? SQL_NULL_DATA : (SQLLEN)(supply->bytes.size - supply->start);
    memcpy(supply->bytes.bytes + supply->start - sizeof length, &length, sizeof length);
    supply->is_putting = false;
    supply->cell++;
    return true;
}

static bool add_piece(struct gvds_stmt *stmt, const void *data, SQLLEN length)
{
    struct gvds_supply *supply = &stmt->supply;
    struct gvds_shape shape = awaited(stmt)->shape;
    if (supply->has_piece && (supply->is_null || length == SQL_NULL_DATA))
        return GVDS_REFUSE(stmt, GVDS_STATE_NULL_PIECE, "NULL cannot be a piece of a value");
    if (supply->has_piece && shape.type.size)
        return GVDS_REFUSE(stmt, GVDS_STATE_NOT_IN_PIECES, "only text and bytes come in pieces");
    supply->has_piece = true;
    supply->is_null = length == SQL_NULL_DATA;
    if (supply->is_null)
        return true;
    size_t size = 0;
    shape.capacity = 0;
    enum gvds_verdict verdict = measure(&shape, data, length, &size);
    if (supply->bytes.size - supply->start + size > sizeof(SQLWCHAR) * GVDS_MAX_VALUE_BYTES)
        verdict = GVDS_VALUE_TOO_LARGE;
    if (verdict)
        return gvds_verdict_post(&stmt->handle, verdict, "parameter",
                                 (SQLLEN)(supply->cell / stmt->parameters.count + 1),
                                 supply->cell % stmt->parameters.count + 1);
    gvds_buffer_add(&supply->bytes, data, size);
    return !supply->bytes.failed;
}

bool gvds_stmt_put_data(struct gvds_stmt *stmt, const void *data, SQLLEN length)
{
    if (!stmt->supply.is_awaited || !stmt->supply.is_putting)
        return GVDS_REFUSE(stmt, GVDS_STATE_SEQUENCE, "no parameter is waiting for data");
    if (add_piece(stmt, data, length))
        return true;
    stmt->supply.is_awaited = false;
    return false;
}

/* Converting */

/* `supplied` walks through what SQLPutData gave. */
static bool convert_set(struct gvds_stmt *stmt, size_t set, struct gvds_value *row,
                        const char **supplied)
{
    size_t offset = bind_offset(stmt);
    bool ok = true;
    for (size_t i = 0; i < stmt->parameters.count; i++) {
        const struct gvds_parameter *parameter = &stmt->parameters.items[i];
        SQLLEN length = length_at(parameter, offset, set);
        const char *data = data_at(parameter, offset, set);
        enum gvds_verdict verdict = GVDS_CONVERTED;
        if (comes_later(length) && *supplied < stmt->supply.bytes.bytes + stmt->supply.bytes.size) {
            length = gvds_integer_load(*supplied, sizeof length);
            data = *supplied + sizeof length;
            *supplied = data + (length > 0 ? length : 0);
        }
        size_t size;
        if (length == SQL_NULL_DATA)
            row[i] = GVDS_NULL;
        else if (!(verdict = measure(&parameter->shape, data, length, &size)))
            verdict = gvds_convert_from_c(&parameter->shape, data ? data : "", size,
                                          parameter->sql_code, parameter->kind, &row[i]);
        if (verdict)
            ok &= gvds_verdict_post(&stmt->handle, verdict, "parameter", (SQLLEN)set + 1, i + 1);
    }
    return ok;
}

bool gvds_parameters_convert(struct gvds_stmt *stmt)
{
    SQLUSMALLINT *statuses = stmt->ipd.statuses;
    const char *supplied = stmt->supply.bytes.bytes;
    size_t sets = gvds_parameters_set_count(stmt);
    gvds_batch_reset(&stmt->sets, stmt->parameters.count);
    GVDS_PUT(stmt->ipd.processed, sets);
    for (size_t set = 0; set < sets; set++) {
        SQLUSMALLINT status = SQL_PARAM_UNUSED;
        if (!is_ignored(stmt, set)) {
            struct gvds_value *row = gvds_batch_add(&stmt->sets);
            if (!row)
                return false;
            bool ok = convert_set(stmt, set, row, &supplied);
            status = ok ? SQL_PARAM_DIAG_UNAVAILABLE : SQL_PARAM_ERROR;
            stmt->sets.count -= !ok;
        }
        if (statuses) {
            statuses[set] = status;
        } else if (status == SQL_PARAM_ERROR) {
            GVDS_PUT(stmt->ipd.processed, set + 1);
            return false;
        }
    }
    return true;
}

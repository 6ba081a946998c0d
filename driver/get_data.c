/* SQLGetData: any column of the current row, in any order, whole or in pieces. */
#include "driver/statement.h"

static size_t terminator_size(const struct gvds_shape *shape)
{
    return shape->code == SQL_C_WCHAR ? sizeof(SQLWCHAR) : shape->code == SQL_C_CHAR;
}

/* Converts a value of `length` bytes once, so that its pieces cost no more than a copy each. */
static bool start_pieces(struct gvds_reading_point *reading, struct gvds_shape shape,
                         const struct gvds_value *value, SQLLEN length)
{
    reading->rest_size = (size_t)length;
    reading->rest = value->bytes;
    if ((gvds_kind_is_text(value->kind) && shape.code != SQL_C_WCHAR) ||
        (value->kind == GVDS_BINARY && shape.code == SQL_C_BINARY))
        return true;
    shape.capacity = reading->rest_size + terminator_size(&shape);
    gvds_buffer_clear(&reading->whole);
    char *whole = gvds_buffer_reserve(&reading->whole, shape.capacity);
    reading->rest = whole;
    return whole && !gvds_verdict_is_error(
                        gvds_writer_for(value->kind, &shape)(&shape, value, whole, &length));
}

/* Pieces fill the buffer even if that splits a character, since applications count on it. */
static enum gvds_verdict next_piece(struct gvds_reading_point *reading,
                                    const struct gvds_shape *shape, char *data, SQLLEN *length)
{
    size_t terminator = terminator_size(shape);
    *length = (SQLLEN)reading->rest_size;
    if (shape->capacity < terminator)
        return GVDS_CUT_SHORT;
    size_t size = shape->capacity - terminator;
    size -= terminator ? size % terminator : 0;
    size = size < reading->rest_size ? size : reading->rest_size;
    if (size)
        memcpy(data, reading->rest, size);
    memset(data + size, 0, terminator);
    reading->rest += size;
    reading->rest_size -= size;
    return reading->rest_size ? GVDS_CUT_SHORT : GVDS_CONVERTED;
}

static enum gvds_verdict first_piece(struct gvds_reading_point *reading,
                                     const struct gvds_shape *shape, const struct gvds_value *value,
                                     void *data, SQLLEN *length)
{
    enum gvds_verdict verdict = gvds_writer_for(value->kind, shape)(shape, value, data, length);
    if (verdict != GVDS_CUT_SHORT)
        return verdict;
    if (!start_pieces(reading, *shape, value, *length))
        return GVDS_CONVERSION_NO_MEMORY;
    return next_piece(reading, shape, data, length);
}

static bool find_shape(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT c_type,
                       SQLLEN capacity, struct gvds_shape *shape)
{
    const struct gvds_binding *bound =
        number <= stmt->ard->records.count ? &stmt->ard->records.items[number - 1] : NULL;
    struct gvds_binding binding = {0};
    /* Applications that set a precision and a scale often name the type rather than the ARD. */
    if (bound && (c_type == SQL_ARD_TYPE || c_type == bound->concise_type))
        binding = *bound;
    else
        gvds_binding_set_type(&binding, c_type == SQL_ARD_TYPE ? SQL_C_DEFAULT : c_type);
    binding.octet_length = capacity;
    *shape = gvds_stmt_column_shape(stmt, number - 1, &binding);
    if (!shape->type.family)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_C_TYPE, "unknown C type %d", c_type);
    return capacity >= 0 || shape->type.size ||
           GVDS_REFUSE(stmt, GVDS_STATE_BAD_LENGTH, "the length of the buffer is negative");
}

bool gvds_stmt_get_data(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT c_type,
                        SQLPOINTER data, SQLLEN capacity, SQLLEN *indicator)
{
    struct gvds_reading_point *reading = &stmt->reading;
    struct gvds_shape shape;
    const struct gvds_value *row;
    if (!gvds_stmt_check_on_row(stmt) || !gvds_stmt_check_column(stmt, number) ||
        !find_shape(stmt, number, c_type, capacity, &shape) ||
        !gvds_rows_get(stmt, (size_t)stmt->rows.start + stmt->rows.position, &row))
        return false;
    if (!data)
        return GVDS_REFUSE(stmt, GVDS_STATE_NULL_POINTER, "there is no buffer for the value");
    bool is_same = reading->column == number;
    if (is_same && reading->is_done)
        return gvds_handle_answer(&stmt->handle, SQL_NO_DATA);

    SQLLEN length = shape.type.size;
    enum gvds_verdict verdict;
    if (gvds_is_null(&row[number - 1])) {
        length = SQL_NULL_DATA;
        verdict = indicator ? GVDS_CONVERTED : GVDS_NO_INDICATOR;
    } else if (is_same && reading->code == shape.code) {
        verdict = next_piece(reading, &shape, data, &length);
    } else {
        verdict = first_piece(reading, &shape, &row[number - 1], data, &length);
    }
    reading->column = gvds_verdict_is_error(verdict) ? 0 : number;
    reading->code = shape.code;
    reading->is_done = verdict != GVDS_CUT_SHORT;
    if (reading->column)
        GVDS_PUT(indicator, length);
    return !verdict || gvds_verdict_post(&stmt->handle, verdict, "column",
                                         (SQLLEN)stmt->rows.position + 1, number);
}

/* Moving the cursor, and filling the bound columns of a rowset. */
#include "driver/statement.h"

struct gvds_shape gvds_stmt_column_shape(struct gvds_stmt *stmt, size_t column,
                                         const struct gvds_binding *binding)
{
    const struct gvds_dbc *dbc = stmt->handle.dbc;
    SQLSMALLINT sql_code = SQL_UNKNOWN_TYPE;
    if (binding->concise_type == SQL_C_DEFAULT)
        sql_code = gvds_type_facts(stmt->columns.items[column].type, dbc).code;
    return gvds_shape_of(binding, sql_code, dbc, &stmt->handle.scratch);
}

/* For a column that has an indicator but no buffer. */
static enum gvds_verdict write_length(const struct gvds_shape *shape,
                                      const struct gvds_value *value, void *data, SQLLEN *length)
{
    struct gvds_shape empty = *shape;
    empty.capacity = 0;
    enum gvds_verdict verdict =
        shape->type.size ? GVDS_CONVERTED
                         : gvds_writer_for(value->kind, shape)(&empty, value, data, length);
    return verdict == GVDS_CUT_SHORT ? GVDS_CONVERTED : verdict;
}

static gvds_writer *choose_writer(const struct gvds_target *target, enum gvds_kind kind)
{
    return target->data ? gvds_writer_for(kind, &target->shape) : write_length;
}

static bool make_targets(struct gvds_stmt *stmt)
{
    const struct gvds_desc *ard = stmt->ard;
    stmt->targets.count = 0;
    stmt->targets_made_at = 0;
    stmt->targets_width = stmt->columns.count;
    for (size_t i = 0; i < ard->records.count && i < stmt->columns.count; i++) {
        const struct gvds_binding *binding = &ard->records.items[i];
        if (!binding->data && !binding->indicator)
            continue;
        struct gvds_target target = {
            .column = i,
            .kind = stmt->columns.items[i].type.kind ? stmt->columns.items[i].type.kind : GVDS_TEXT,
            .shape = gvds_stmt_column_shape(stmt, i, binding),
            .data = binding->data,
            .indicator = binding->indicator,
            .length = binding->octet_length_ptr,
            .is_plain = binding->data && binding->indicator &&
                        binding->indicator == binding->octet_length_ptr,
        };
        target.write = choose_writer(&target, target.kind);
        target.strides = gvds_desc_strides(ard, target.shape.capacity);
        if (!GVDS_APPEND(&stmt->arena, stmt->targets, target))
            return false;
    }
    stmt->targets_made_at = stmt->handle.dbc->binding_changes;
    return true;
}

static inline void put_length(SQLLEN *base, size_t offset, SQLLEN length)
{
    memcpy(gvds_address_at(base, offset), &length, sizeof length);
}

static enum gvds_verdict fill_column(const struct gvds_target *target,
                                     const struct gvds_value *value, size_t offset, size_t index)
{
    size_t length_offset = offset + index * target->strides.length;
    gvds_writer *write = target->write;
    if (value->kind != target->kind) {
        if (gvds_is_null(value)) {
            if (!target->indicator)
                return GVDS_NO_INDICATOR;
            put_length(target->indicator, length_offset, SQL_NULL_DATA);
            return GVDS_CONVERTED;
        }
        write = choose_writer(target, value->kind);
    }
    SQLLEN length = target->shape.type.size;
    void *data = gvds_address_at(target->data, offset + index * target->strides.data);
    enum gvds_verdict verdict = write(&target->shape, value, data, &length);
    if (target->indicator != target->length && target->indicator)
        put_length(target->indicator, length_offset, 0);
    if (target->length)
        put_length(target->length, length_offset, length);
    return verdict;
}

/* The same for nearly every value: one of the column's kind, for a plain binding. */
static inline enum gvds_verdict fill_plain(const struct gvds_target *target,
                                           const struct gvds_value *value, size_t offset,
                                           size_t index)
{
    void *data = gvds_address_at(target->data, offset + index * target->strides.data);
    SQLLEN length = target->shape.type.size;
    enum gvds_verdict verdict = GVDS_CONVERTED;
    if (target->write == gvds_write_same_8_bytes)
        memcpy(data, &value->integer, sizeof value->integer);
    else
        verdict = target->write(&target->shape, value, data, &length);
    put_length(target->length, offset + index * target->strides.length, length);
    return verdict;
}

/* Returns the row's status. */
__attribute__((always_inline)) static inline SQLUSMALLINT
fill_row(struct gvds_stmt *stmt, const struct gvds_value *row, size_t offset, size_t index)
{
    SQLUSMALLINT status = SQL_ROW_SUCCESS;
    const struct gvds_target *targets = stmt->targets.items;
    for (size_t i = 0, count = stmt->retrieves_data ? stmt->targets.count : 0; i < count; i++) {
        size_t column = targets[i].column;
        enum gvds_verdict verdict = targets[i].is_plain && row[column].kind == targets[i].kind
                                        ? fill_plain(&targets[i], &row[column], offset, index)
                                        : fill_column(&targets[i], &row[column], offset, index);
        if (!verdict)
            continue;
        if (!gvds_verdict_post(&stmt->handle, verdict, "column", (SQLLEN)index + 1, column + 1))
            status = SQL_ROW_ERROR;
        else if (status == SQL_ROW_SUCCESS)
            status = SQL_ROW_SUCCESS_WITH_INFO;
    }
    return status;
}

/* Fails if the rows cannot be read, or if every one of them has an error. */
static bool fill_rowset(struct gvds_stmt *stmt, SQLUSMALLINT *statuses)
{
    struct gvds_rows *rows = &stmt->rows;
    bool is_stale =
        !stmt->targets_made_at || stmt->targets_made_at != stmt->handle.dbc->binding_changes;
    if (is_stale && !make_targets(stmt))
        return false;
    size_t offset = stmt->ard->bind_offset ? (size_t)*stmt->ard->bind_offset : 0;
    size_t count = 0, failed = 0;
    for (; count < rows->stride && rows->start >= 0; count++) {
        const struct gvds_value *row;
        if (!gvds_rows_get(stmt, (size_t)rows->start + count, &row))
            return false;
        if (!row)
            break;
        SQLUSMALLINT status = fill_row(stmt, row, offset, count);
        failed += status == SQL_ROW_ERROR;
        if (statuses)
            statuses[count] = status;
    }
    rows->count = count;
    for (size_t i = count; statuses && i < rows->stride; i++)
        statuses[i] = SQL_ROW_NOROW;
    return count ? failed < count : gvds_handle_answer(&stmt->handle, SQL_NO_DATA);
}

/* The rules of SQLFetchScroll for a rowset that may start before the first row. */
static int64_t step_back(struct gvds_stmt *stmt, int64_t from, int64_t distance, int64_t size)
{
    if (from - distance >= 0)
        return from - distance;
    if (distance > size)
        return -1;
    GVDS_WARN(stmt, GVDS_STATE_BEFORE_FIRST_ROWSET, "the rowset starts at the first row");
    return 0;
}

static int64_t clamp(int64_t number, int64_t least, int64_t most)
{
    return number < least ? least : number > most ? most : number;
}

/* Where the rowset of a static cursor starts after a move that is not SQL_FETCH_NEXT. */
static int64_t scroll(struct gvds_stmt *stmt, SQLSMALLINT direction, int64_t offset, int64_t size)
{
    int64_t start = stmt->rows.start, total = (int64_t)stmt->rows.total;
    offset = clamp(offset, -INT64_MAX / 2, INT64_MAX / 2);
    if (direction == SQL_FETCH_FIRST)
        return 0;
    if (direction == SQL_FETCH_LAST)
        return clamp(total - size, 0, total);
    if (direction == SQL_FETCH_ABSOLUTE)
        return offset < 0 ? step_back(stmt, total, -offset, size) : clamp(offset - 1, -1, total);
    if (direction == SQL_FETCH_PRIOR)
        offset = -size;
    if (offset >= 0)
        return clamp(start + offset, -1, total);
    return start <= 0 ? -1 : step_back(stmt, start, -offset, size);
}

static bool move(struct gvds_stmt *stmt, SQLSMALLINT direction, SQLLEN offset, size_t size)
{
    struct gvds_rows *rows = &stmt->rows;
    if (!rows->is_open)
        return GVDS_REFUSE(stmt, GVDS_STATE_CURSOR, "the statement has no open result");
    if (direction == SQL_FETCH_NEXT)
        rows->start = rows->start < 0
                          ? 0
                          : clamp(rows->start + (int64_t)rows->stride, 0, (int64_t)rows->total);
    else if (direction < SQL_FETCH_NEXT || direction > SQL_FETCH_RELATIVE)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_FETCH_TYPE, "fetch type %d is not supported",
                           direction);
    else if (!rows->is_scrollable)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_FETCH_TYPE, "the cursor is forward-only");
    else
        rows->start = scroll(stmt, direction, offset, (int64_t)size);
    rows->stride = size;
    rows->count = rows->position = 0;
    stmt->reading.column = 0;
    return true;
}

static bool fetch(struct gvds_stmt *stmt, SQLSMALLINT direction, SQLLEN offset, size_t size,
                  SQLULEN *count, SQLUSMALLINT *statuses)
{
    if (!move(stmt, direction, offset, size < INT32_MAX ? size : INT32_MAX))
        return false;
    bool ok = fill_rowset(stmt, statuses);
    GVDS_PUT(count, stmt->rows.count);
    return ok;
}

/* Whether this is the commonest call: for one more row, which is at hand, into the same buffers. */
static bool is_simple_step(const struct gvds_stmt *stmt, SQLSMALLINT direction)
{
    const struct gvds_rows *rows = &stmt->rows;
    return direction == SQL_FETCH_NEXT && stmt->ard->array_size == 1 && rows->is_open &&
           rows->stride == 1 && rows->count == 1 && (size_t)rows->start + 1 < rows->end &&
           (size_t)rows->start >= rows->first && !stmt->ard->bind_offset &&
           stmt->targets_made_at == stmt->handle.dbc->binding_changes;
}

static bool step(struct gvds_stmt *stmt)
{
    struct gvds_rows *rows = &stmt->rows;
    SQLUSMALLINT status =
        fill_row(stmt, gvds_batch_row(rows->batch, (size_t)++rows->start - rows->first), 0, 0);
    stmt->reading.column = 0;
    GVDS_PUT(stmt->ird.statuses, status);
    GVDS_PUT(stmt->ird.processed, 1);
    return status != SQL_ROW_ERROR;
}

bool gvds_stmt_fetch(struct gvds_stmt *stmt, SQLSMALLINT direction, SQLLEN offset)
{
    if (is_simple_step(stmt, direction))
        return step(stmt);
    return fetch(stmt, direction, offset, stmt->ard->array_size, stmt->ird.processed,
                 stmt->ird.statuses);
}

bool gvds_stmt_extended_fetch(struct gvds_stmt *stmt, SQLUSMALLINT direction, SQLLEN offset,
                              SQLULEN *count, SQLUSMALLINT *statuses)
{
    bool ok = fetch(stmt, (SQLSMALLINT)direction, offset, stmt->rowset_size, count, statuses);
    if (ok && stmt->handle.call.diag.errors)
        GVDS_WARN(stmt, GVDS_STATE_ERROR_IN_ROW, "some rows have errors");
    return ok;
}

bool gvds_stmt_check_on_row(struct gvds_stmt *stmt)
{
    return (stmt->rows.is_open && stmt->rows.count) ||
           GVDS_REFUSE(stmt, GVDS_STATE_CURSOR, "the cursor is not on a row");
}

bool gvds_stmt_set_position(struct gvds_stmt *stmt, SQLSETPOSIROW row, SQLUSMALLINT operation,
                            SQLUSMALLINT lock)
{
    if (!gvds_stmt_check_on_row(stmt))
        return false;
    if (operation > SQL_REFRESH)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_OPTION, "cursors are read-only");
    if (operation != SQL_POSITION || lock != SQL_LOCK_NO_CHANGE)
        return GVDS_REFUSE(stmt, GVDS_STATE_NOT_IMPLEMENTED, "rows are not refreshed or locked");
    if (row > stmt->rows.stride)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_ROW, "the row is outside the rowset");
    if (!row || row > stmt->rows.count)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_POSITION, "the rowset has no such row");
    stmt->rows.position = row - 1;
    stmt->reading.column = 0;
    return true;
}

/* The attributes of a statement, and the name of its cursor. */
#include "base/expr/scan.h"
#include "driver/statement.h"

/* Those that are a field in the header of a descriptor. */
static const struct header_attribute {
    SQLINTEGER attribute, descriptor;
    SQLSMALLINT field;
} header_attributes[] = {
    {SQL_ATTR_PARAM_BIND_OFFSET_PTR, SQL_ATTR_APP_PARAM_DESC, SQL_DESC_BIND_OFFSET_PTR},
    {SQL_ATTR_PARAM_BIND_TYPE, SQL_ATTR_APP_PARAM_DESC, SQL_DESC_BIND_TYPE},
    {SQL_ATTR_PARAM_OPERATION_PTR, SQL_ATTR_APP_PARAM_DESC, SQL_DESC_ARRAY_STATUS_PTR},
    {SQL_ATTR_PARAMSET_SIZE, SQL_ATTR_APP_PARAM_DESC, SQL_DESC_ARRAY_SIZE},
    {SQL_ATTR_PARAM_STATUS_PTR, SQL_ATTR_IMP_PARAM_DESC, SQL_DESC_ARRAY_STATUS_PTR},
    {SQL_ATTR_PARAMS_PROCESSED_PTR, SQL_ATTR_IMP_PARAM_DESC, SQL_DESC_ROWS_PROCESSED_PTR},
    {SQL_ATTR_ROW_BIND_OFFSET_PTR, SQL_ATTR_APP_ROW_DESC, SQL_DESC_BIND_OFFSET_PTR},
    {SQL_ATTR_ROW_BIND_TYPE, SQL_ATTR_APP_ROW_DESC, SQL_DESC_BIND_TYPE},
    {SQL_ATTR_ROW_OPERATION_PTR, SQL_ATTR_APP_ROW_DESC, SQL_DESC_ARRAY_STATUS_PTR},
    {SQL_ATTR_ROW_ARRAY_SIZE, SQL_ATTR_APP_ROW_DESC, SQL_DESC_ARRAY_SIZE},
    {SQL_ATTR_ROW_STATUS_PTR, SQL_ATTR_IMP_ROW_DESC, SQL_DESC_ARRAY_STATUS_PTR},
    {SQL_ATTR_ROWS_FETCHED_PTR, SQL_ATTR_IMP_ROW_DESC, SQL_DESC_ROWS_PROCESSED_PTR},
};

/* Those that have one value here, and what asking for another gives. */
static const struct fixed_attribute {
    SQLINTEGER attribute;
    SQLULEN value;
    const char *state, *reason;
} fixed_attributes[] = {
    {SQL_ATTR_CONCURRENCY, SQL_CONCUR_READ_ONLY, GVDS_STATE_OPTION_CHANGED,
     "cursors are read-only"},
    {SQL_ATTR_SIMULATE_CURSOR, SQL_SC_NON_UNIQUE, GVDS_STATE_OPTION_CHANGED,
     "cursors are read-only"},
    {SQL_ATTR_USE_BOOKMARKS, SQL_UB_OFF, GVDS_STATE_OPTION_CHANGED, "there are no bookmarks"},
    {SQL_ATTR_FETCH_BOOKMARK_PTR, 0, GVDS_STATE_OPTION_CHANGED, "there are no bookmarks"},
    {SQL_ATTR_MAX_LENGTH, 0, GVDS_STATE_OPTION_CHANGED, "values are always returned whole"},
    {SQL_ATTR_ASYNC_ENABLE, SQL_ASYNC_ENABLE_OFF, GVDS_STATE_NOT_IMPLEMENTED,
     "calls are synchronous"},
    {SQL_ATTR_ENABLE_AUTO_IPD, SQL_FALSE, GVDS_STATE_NOT_IMPLEMENTED,
     "parameters are described by SQLDescribeParam"},
};

static const struct header_attribute *find_header(SQLINTEGER attribute)
{
    for (size_t i = 0; i < GVDS_COUNT(header_attributes); i++)
        if (header_attributes[i].attribute == attribute)
            return &header_attributes[i];
    return NULL;
}

static const struct fixed_attribute *find_fixed(SQLINTEGER attribute)
{
    for (size_t i = 0; i < GVDS_COUNT(fixed_attributes); i++)
        if (fixed_attributes[i].attribute == attribute)
            return &fixed_attributes[i];
    return NULL;
}

static struct gvds_desc *find_descriptor(struct gvds_stmt *stmt, SQLINTEGER attribute)
{
    struct gvds_desc *all[] = {stmt->ard, stmt->apd, &stmt->ird, &stmt->ipd};
    bool is_one = attribute >= SQL_ATTR_APP_ROW_DESC && attribute <= SQL_ATTR_IMP_PARAM_DESC;
    return is_one ? all[attribute - SQL_ATTR_APP_ROW_DESC] : NULL;
}

/* Those that are a number and need only be remembered. */
static SQLULEN *find_plain(struct gvds_stmt *stmt, SQLINTEGER attribute)
{
    switch (attribute) {
    case SQL_ATTR_QUERY_TIMEOUT:
        return &stmt->query_timeout;
    case SQL_ATTR_MAX_ROWS:
        return &stmt->max_rows;
    case SQL_ATTR_NOSCAN:
        return &stmt->no_scan;
    case SQL_ATTR_RETRIEVE_DATA:
        return &stmt->retrieves_data;
    case SQL_ATTR_METADATA_ID:
        return &stmt->metadata_id;
    case SQL_ATTR_KEYSET_SIZE:
        return &stmt->keyset_size;
    case SQL_ROWSET_SIZE:
        return &stmt->rowset_size;
    default:
        return NULL;
    }
}

static bool refuse_attribute(struct gvds_stmt *stmt, SQLINTEGER attribute)
{
    return GVDS_REFUSE(stmt, GVDS_STATE_BAD_OPTION, "statement attribute %d is not supported",
                       (int)attribute);
}

static bool set_descriptor(struct gvds_stmt *stmt, struct gvds_desc **slot, struct gvds_desc *own,
                           struct gvds_desc *wanted)
{
    wanted = wanted ? wanted : own;
    if (wanted->handle.type != SQL_HANDLE_DESC || wanted->handle.dbc != stmt->handle.dbc)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_VALUE, "not a descriptor of this connection");
    if (wanted->owner && wanted != own)
        return GVDS_REFUSE(stmt, GVDS_STATE_IMPLICIT_DESCRIPTOR,
                           "the descriptor belongs to a statement");
    *slot = wanted;
    stmt->targets_made_at = 0;
    return true;
}

/* The type of a cursor, its scrolling and its sensitivity are one choice here. */
static bool set_cursor(struct gvds_stmt *stmt, SQLULEN value, SQLULEN most, bool is_static,
                       bool is_granted)
{
    if (stmt->rows.is_open)
        return GVDS_REFUSE(stmt, GVDS_STATE_CURSOR, "the cursor is open");
    if (value > most)
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_VALUE, "unknown kind of cursor");
    stmt->cursor_type = is_static ? SQL_CURSOR_STATIC : SQL_CURSOR_FORWARD_ONLY;
    if (!is_granted)
        GVDS_WARN(stmt, GVDS_STATE_OPTION_CHANGED, "cursors are forward-only or static");
    return true;
}

bool gvds_stmt_set(struct gvds_stmt *stmt, SQLINTEGER attribute, SQLPOINTER value)
{
    SQLULEN number = (SQLULEN)value, *plain = find_plain(stmt, attribute);
    const struct header_attribute *header = find_header(attribute);
    const struct fixed_attribute *fixed = find_fixed(attribute);
    if (!number &&
        (attribute == SQL_ROWSET_SIZE || (header && header->field == SQL_DESC_ARRAY_SIZE)))
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_VALUE, "the size of an array must be above zero");
    if (header)
        return gvds_desc_set_field(find_descriptor(stmt, header->descriptor), 0, header->field,
                                   (struct gvds_input){.text = value}) ||
               GVDS_REFUSE(stmt, GVDS_STATE_BAD_VALUE, "the value is out of range");
    if (fixed && number != fixed->value)
        GVDS_REFUSE(stmt, fixed->state, "%s", fixed->reason);
    GVDS_PUT(plain, number);
    if (fixed || plain)
        return !stmt->handle.call.diag.errors;
    switch (attribute) {
    case SQL_ATTR_APP_ROW_DESC:
        return set_descriptor(stmt, &stmt->ard, &stmt->own_ard, value);
    case SQL_ATTR_APP_PARAM_DESC:
        return set_descriptor(stmt, &stmt->apd, &stmt->own_apd, value);
    case SQL_ATTR_IMP_ROW_DESC:
    case SQL_ATTR_IMP_PARAM_DESC:
        return GVDS_REFUSE(stmt, GVDS_STATE_IMPLICIT_DESCRIPTOR, "it cannot be replaced");
    case SQL_ATTR_CURSOR_TYPE:
        return set_cursor(stmt, number, SQL_CURSOR_STATIC, number != SQL_CURSOR_FORWARD_ONLY,
                          number == SQL_CURSOR_FORWARD_ONLY || number == SQL_CURSOR_STATIC);
    case SQL_ATTR_CURSOR_SCROLLABLE:
        return set_cursor(stmt, number, SQL_SCROLLABLE, number == SQL_SCROLLABLE, true);
    case SQL_ATTR_CURSOR_SENSITIVITY:
        return set_cursor(stmt, number, SQL_SENSITIVE,
                          number == SQL_INSENSITIVE || stmt->cursor_type == SQL_CURSOR_STATIC,
                          number != SQL_SENSITIVE);
    default:
        return refuse_attribute(stmt, attribute);
    }
}

bool gvds_stmt_get(struct gvds_stmt *stmt, SQLINTEGER attribute, struct gvds_output value)
{
    const struct header_attribute *header = find_header(attribute);
    const struct fixed_attribute *fixed = find_fixed(attribute);
    const struct gvds_desc *desc = find_descriptor(stmt, attribute);
    const SQLULEN *plain = find_plain(stmt, attribute);
    const struct gvds_rows *rows = &stmt->rows;
    bool is_static = stmt->cursor_type == SQL_CURSOR_STATIC;
    SQLULEN number;
    if (header)
        number = gvds_desc_header(find_descriptor(stmt, header->descriptor), header->field);
    else if (fixed || plain)
        number = fixed ? fixed->value : *plain;
    else if (desc)
        number = (SQLULEN)desc;
    else if (attribute == SQL_ATTR_CURSOR_TYPE)
        number = stmt->cursor_type;
    else if (attribute == SQL_ATTR_CURSOR_SCROLLABLE || attribute == SQL_ATTR_CURSOR_SENSITIVITY)
        number = is_static; /* SQL_SCROLLABLE and SQL_INSENSITIVE are both 1 */
    else if (attribute == SQL_ATTR_ROW_NUMBER)
        number = rows->is_open && rows->count ? (SQLULEN)rows->start + rows->position + 1 : 0;
    else
        return refuse_attribute(stmt, attribute);
    return gvds_output_number(value, (int64_t)number, sizeof number);
}

static bool starts_with(const char *name, const char *prefix)
{
    return gvds_scanner_abbreviates((struct gvds_scanner){prefix, prefix + strlen(prefix)}, name);
}

bool gvds_stmt_set_cursor_name(struct gvds_stmt *stmt, struct gvds_input name)
{
    const char *text;
    if (!gvds_input_read(&stmt->handle, name, &text, NULL))
        return false;
    if (!text || !*text || strlen(text) > GVDS_NAME_CHARS || starts_with(text, "SQL_CUR") ||
        starts_with(text, "SQLCUR"))
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_CURSOR_NAME, "a cursor cannot have this name");
    for (struct gvds_handle *other = stmt->handle.dbc->statements; other; other = other->next) {
        const struct gvds_buffer *taken = &((struct gvds_stmt *)other)->cursor_name;
        if (other != &stmt->handle && taken->size && gvds_name_equal(taken->bytes, text))
            return GVDS_REFUSE(stmt, GVDS_STATE_CURSOR_NAME_TAKEN, "cursor %s exists", text);
    }
    gvds_buffer_clear(&stmt->cursor_name);
    gvds_buffer_add(&stmt->cursor_name, text, strlen(text) + 1);
    return !stmt->cursor_name.failed;
}

bool gvds_stmt_get_cursor_name(struct gvds_stmt *stmt, struct gvds_output name)
{
    if (!stmt->cursor_name.size)
        gvds_buffer_format(&stmt->cursor_name, "SQL_CUR%u", ++stmt->handle.dbc->cursors_named);
    return !stmt->cursor_name.failed &&
           gvds_output_string(&stmt->handle, name, stmt->cursor_name.bytes);
}

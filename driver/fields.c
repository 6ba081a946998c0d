/* Reading and writing descriptors field by field. SQLColAttribute reads the IRD's. */
#include "driver/statement.h"

/* Every field of the header and of one record, side by side. */
struct view {
    SQLSMALLINT alloc_type, count;
    SQLULEN array_size;
    SQLUSMALLINT *statuses;
    SQLLEN *bind_offset;
    SQLINTEGER bind_type;
    SQLULEN *processed;
    struct gvds_binding record;
    struct gvds_facts facts;
    struct gvds_result_column origin;
    SQLINTEGER is_auto, is_case_sensitive;
    SQLSMALLINT nullable, searchable, unnamed, is_unsigned, updatable, never;
};

enum {
    APP = GVDS_DESC_APPLICATION,
    IPD = GVDS_DESC_IPD,
    IRD = GVDS_DESC_IRD,
    ALL = APP | IPD | IRD,
};

struct field {
    SQLSMALLINT id;
    uint8_t readers, writers;
    bool is_text;
    size_t offset, size;
};

#define NUMBER(member) false, offsetof(struct view, member), sizeof((struct view *)0)->member
#define TEXT(member) true, offsetof(struct view, member), 0

static const struct field fields[] = {
    {SQL_DESC_ALLOC_TYPE, ALL, 0, NUMBER(alloc_type)},
    {SQL_DESC_ARRAY_SIZE, APP, APP, NUMBER(array_size)},
    {SQL_DESC_ARRAY_STATUS_PTR, ALL, ALL, NUMBER(statuses)},
    {SQL_DESC_BIND_OFFSET_PTR, APP, APP, NUMBER(bind_offset)},
    {SQL_DESC_BIND_TYPE, APP, APP, NUMBER(bind_type)},
    {SQL_DESC_COUNT, ALL, APP | IPD, NUMBER(count)},
    {SQL_DESC_ROWS_PROCESSED_PTR, IPD | IRD, IPD | IRD, NUMBER(processed)},

    {SQL_DESC_CONCISE_TYPE, ALL, APP | IPD, NUMBER(record.concise_type)},
    {SQL_DESC_TYPE, ALL, APP | IPD, NUMBER(record.type)},
    {SQL_DESC_DATETIME_INTERVAL_CODE, ALL, APP | IPD, NUMBER(record.interval_code)},
    {SQL_DESC_DATETIME_INTERVAL_PRECISION, ALL, APP | IPD, NUMBER(record.interval_precision)},
    {SQL_DESC_LENGTH, ALL, APP | IPD, NUMBER(record.length)},
    {SQL_DESC_OCTET_LENGTH, ALL, APP | IPD, NUMBER(record.octet_length)},
    {SQL_DESC_PRECISION, ALL, APP | IPD, NUMBER(record.precision)},
    {SQL_DESC_SCALE, ALL, APP | IPD, NUMBER(record.scale)},
    {SQL_DESC_NUM_PREC_RADIX, ALL, APP | IPD, NUMBER(record.radix)},
    {SQL_DESC_DATA_PTR, APP, APP | IPD, NUMBER(record.data)},
    {SQL_DESC_INDICATOR_PTR, APP, APP, NUMBER(record.indicator)},
    {SQL_DESC_OCTET_LENGTH_PTR, APP, APP, NUMBER(record.octet_length_ptr)},
    {SQL_DESC_PARAMETER_TYPE, IPD, IPD, NUMBER(record.parameter_type)},
    {SQL_DESC_NAME, IPD | IRD, IPD, TEXT(record.name)},
    {SQL_DESC_UNNAMED, IPD | IRD, IPD, NUMBER(unnamed)},

    {SQL_DESC_CASE_SENSITIVE, IPD | IRD, 0, NUMBER(is_case_sensitive)},
    {SQL_DESC_FIXED_PREC_SCALE, IPD | IRD, 0, NUMBER(never)},
    {SQL_DESC_LOCAL_TYPE_NAME, IPD | IRD, 0, TEXT(facts.name)},
    {SQL_DESC_NULLABLE, IPD | IRD, 0, NUMBER(nullable)},
    {SQL_DESC_ROWVER, IPD | IRD, 0, NUMBER(never)},
    {SQL_DESC_TYPE_NAME, IPD | IRD, 0, TEXT(facts.name)},
    {SQL_DESC_UNSIGNED, IPD | IRD, 0, NUMBER(is_unsigned)},
    {SQL_DESC_AUTO_UNIQUE_VALUE, IRD, 0, NUMBER(is_auto)},
    {SQL_DESC_BASE_COLUMN_NAME, IRD, 0, TEXT(origin.column)},
    {SQL_DESC_BASE_TABLE_NAME, IRD, 0, TEXT(origin.table)},
    {SQL_DESC_CATALOG_NAME, IRD, 0, TEXT(origin.source)},
    {SQL_DESC_DISPLAY_SIZE, IRD, 0, NUMBER(facts.display_size)},
    {SQL_DESC_LABEL, IRD, 0, TEXT(record.name)},
    {SQL_DESC_LITERAL_PREFIX, IRD, 0, TEXT(facts.prefix)},
    {SQL_DESC_LITERAL_SUFFIX, IRD, 0, TEXT(facts.suffix)},
    {SQL_DESC_SCHEMA_NAME, IRD, 0, TEXT(origin.schema)},
    {SQL_DESC_SEARCHABLE, IRD, 0, NUMBER(searchable)},
    {SQL_DESC_TABLE_NAME, IRD, 0, TEXT(origin.table)},
    {SQL_DESC_UPDATABLE, IRD, 0, NUMBER(updatable)},

    /* Those of ODBC 2's SQLColAttributes that have numbers of their own. */
    {SQL_COLUMN_COUNT, IRD, 0, NUMBER(count)},
    {SQL_COLUMN_NAME, IRD, 0, TEXT(record.name)},
    {SQL_COLUMN_LENGTH, IRD, 0, NUMBER(facts.octet_length)},
    {SQL_COLUMN_PRECISION, IRD, 0, NUMBER(facts.size)},
    {SQL_COLUMN_SCALE, IRD, 0, NUMBER(record.scale)},
    {SQL_COLUMN_NULLABLE, IRD, 0, NUMBER(nullable)},
};

static const struct field *find_field(SQLSMALLINT id)
{
    for (size_t i = 0; i < GVDS_COUNT(fields); i++)
        if (fields[i].id == id)
            return &fields[i];
    return NULL;
}

static bool is_header(const struct field *field)
{
    return field->offset < offsetof(struct view, record);
}

static struct view view_header(const struct gvds_desc *desc)
{
    return (struct view){
        .alloc_type = desc->owner ? SQL_DESC_ALLOC_AUTO : SQL_DESC_ALLOC_USER,
        .count = (SQLSMALLINT)desc->records.count,
        .array_size = desc->array_size,
        .statuses = desc->statuses,
        .bind_offset = desc->bind_offset,
        .bind_type = desc->bind_type,
        .processed = desc->processed,
    };
}

/* Also counts the records of an IRD, which may take describing its statement. */
static bool view_counted(struct gvds_handle *caller, struct gvds_desc *desc, struct view *view)
{
    *view = view_header(desc);
    if (desc->role != GVDS_DESC_IRD)
        return true;
    if (!gvds_stmt_describe(desc->owner, caller))
        return false;
    view->count = (SQLSMALLINT)desc->owner->columns.count;
    return true;
}

static void view_column(struct view *view, const struct gvds_stmt *stmt, size_t number)
{
    const struct gvds_result_column *column = &stmt->columns.items[number - 1];
    const struct gvds_facts *facts = &view->facts;
    struct gvds_binding *record = &view->record;
    view->origin = *column;
    view->facts = gvds_type_facts(column->type, stmt->handle.dbc);
    *record = (struct gvds_binding){.name = column->name, .parameter_type = SQL_PARAM_INPUT};
    gvds_binding_set_type(record, facts->code);
    record->concise_type = gvds_code_for_application(facts->code, stmt->handle.dbc);
    record->length = (SQLULEN)facts->size;
    record->octet_length = facts->octet_length;
    record->radix = facts->radix;
    record->scale = (SQLSMALLINT)(facts->digits < 0 ? 0 : facts->digits);
    record->precision = (SQLSMALLINT)(record->interval_code     ? record->scale
                                      : facts->size < INT16_MAX ? facts->size
                                                                : INT16_MAX);
    view->is_auto = (column->flags & GVDS_COLUMN_AUTO) != 0;
    view->nullable = column->flags & GVDS_COLUMN_NOT_NULL ? SQL_NO_NULLS : SQL_NULLABLE;
    view->searchable = gvds_kind_is_text(column->type.kind) ? SQL_PRED_SEARCHABLE : SQL_PRED_BASIC;
    view->updatable = column->table && !(column->flags & GVDS_COLUMN_READ_ONLY)
                          ? SQL_ATTR_READWRITE_UNKNOWN
                          : SQL_ATTR_READONLY;
}

static void view_record(struct view *view, const struct gvds_desc *desc, size_t number)
{
    if (desc->role == GVDS_DESC_IRD) {
        view_column(view, desc->owner, number);
    } else {
        view->record = desc->records.items[number - 1];
        view->nullable = SQL_NULLABLE;
        enum gvds_kind kind = gvds_sql_type(view->record.concise_type).kind;
        view->facts = gvds_type_facts(gvds_type_of(kind), desc->handle.dbc);
    }
    view->is_case_sensitive = view->facts.is_case_sensitive;
    view->is_unsigned = !view->facts.radix;
    view->unnamed = view->record.name && *view->record.name ? SQL_NAMED : SQL_UNNAMED;
}

static const char *text_of(const struct view *view, const struct field *field)
{
    return *(const char *const *)((const char *)view + field->offset);
}

static int64_t number_of(const struct view *view, const struct field *field)
{
    return gvds_integer_load((const char *)view + field->offset, field->size);
}

SQLULEN gvds_desc_header(const struct gvds_desc *desc, SQLSMALLINT id)
{
    struct view view = view_header(desc);
    return (SQLULEN)number_of(&view, find_field(id));
}

static bool check_number(struct gvds_desc *desc, SQLSMALLINT number)
{
    return number > 0 || GVDS_REFUSE(desc, GVDS_STATE_BAD_INDEX,
                                     "there is no record %d; bookmarks are not supported", number);
}

/* Leaves SQL_NO_DATA as the answer if there is no such record. */
static bool read_record(struct gvds_desc *desc, SQLSMALLINT number, struct view *view)
{
    if (!check_number(desc, number) || !view_counted(&desc->handle, desc, view))
        return false;
    if (number > view->count)
        return gvds_handle_answer(&desc->handle, SQL_NO_DATA);
    view_record(view, desc, (size_t)number);
    return true;
}

bool gvds_desc_get_field(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT id,
                         struct gvds_output value)
{
    const struct field *field = find_field(id);
    if (!field || !(field->readers & desc->role))
        return GVDS_REFUSE(desc, GVDS_STATE_BAD_FIELD, "the descriptor has no field %d", id);
    struct view view = view_header(desc);
    if (id == SQL_DESC_COUNT && !view_counted(&desc->handle, desc, &view))
        return false;
    if (!is_header(field) && !read_record(desc, number, &view))
        return false;
    if (desc->handle.returned == SQL_NO_DATA)
        return true;
    return field->is_text ? gvds_output_string(&desc->handle, value, text_of(&view, field))
                          : gvds_output_number(value, number_of(&view, field), field->size);
}

bool gvds_desc_get_record(struct gvds_desc *desc, SQLSMALLINT number, struct gvds_output name,
                          SQLSMALLINT *type, SQLSMALLINT *subtype, SQLLEN *octet_length,
                          SQLSMALLINT *precision, SQLSMALLINT *scale, SQLSMALLINT *nullable)
{
    struct view view = {0};
    if (!read_record(desc, number, &view))
        return false;
    if (desc->handle.returned == SQL_NO_DATA)
        return true;
    GVDS_PUT(type, view.record.type);
    GVDS_PUT(subtype, view.record.interval_code);
    GVDS_PUT(octet_length, view.record.octet_length);
    GVDS_PUT(precision, view.record.precision);
    GVDS_PUT(scale, view.record.scale);
    GVDS_PUT(nullable, view.nullable);
    return gvds_output_string(&desc->handle, name, view.record.name);
}

bool gvds_stmt_column_attribute(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLUSMALLINT id,
                                struct gvds_output text, SQLLEN *numeric)
{
    const struct field *field = find_field((SQLSMALLINT)id);
    if (!field || !(field->readers & IRD))
        return GVDS_REFUSE(stmt, GVDS_STATE_BAD_FIELD, "a column has no attribute %u", id);
    struct view view;
    if (!view_counted(&stmt->handle, &stmt->ird, &view))
        return false;
    if (!is_header(field)) {
        if (!gvds_stmt_check_column(stmt, number))
            return false;
        view_record(&view, &stmt->ird, number);
    }
    if (field->is_text)
        return gvds_output_string(&stmt->handle, text, text_of(&view, field));
    GVDS_PUT(numeric, number_of(&view, field));
    return true;
}

/* Writing */

static void set_verbose_type(struct gvds_binding *record, SQLSMALLINT type, SQLSMALLINT subcode)
{
    if (type == SQL_DATETIME && subcode >= SQL_CODE_DATE && subcode <= SQL_CODE_TIMESTAMP)
        gvds_binding_set_type(record, SQL_TYPE_DATE + subcode - SQL_CODE_DATE);
    else if (type == SQL_INTERVAL && subcode > 0 && subcode <= SQL_CODE_MINUTE_TO_SECOND)
        gvds_binding_set_type(record, SQL_INTERVAL_YEAR + subcode - SQL_CODE_YEAR);
    else if (type == SQL_DATETIME || type == SQL_INTERVAL)
        record->concise_type = record->type = type; /* inconsistent until the subcode follows */
    else
        gvds_binding_set_type(record, type);
}

static bool check_consistency(struct gvds_desc *desc, const struct gvds_binding *record)
{
    SQLSMALLINT code = record->concise_type;
    bool ok = desc->role == GVDS_DESC_IPD ? gvds_sql_type(code).kind != GVDS_UNKNOWN
                                          : code == SQL_C_DEFAULT || gvds_c_type(code).family;
    if (desc->role == GVDS_DESC_APPLICATION && code == SQL_C_NUMERIC)
        ok = record->precision > 0 && record->scale >= INT8_MIN && record->scale <= INT8_MAX;
    else if (gvds_code_is_interval(code))
        ok = record->precision >= 0 && record->precision <= 9 && record->interval_precision > 0;
    return ok || GVDS_REFUSE(desc, GVDS_STATE_INCONSISTENT,
                             "the type, precision and scale of the record do not go together");
}

static bool check_writable(struct gvds_desc *desc)
{
    return desc->role != GVDS_DESC_IRD ||
           GVDS_REFUSE(desc, GVDS_STATE_IRD_IS_FIXED, "the description of a result is read-only");
}

static bool set_header(struct gvds_desc *desc, const struct view *view)
{
    if (view->count < 0)
        return GVDS_REFUSE(desc, GVDS_STATE_BAD_INDEX, "the count is negative");
    if (!view->array_size || view->bind_type < 0)
        return GVDS_REFUSE(desc, GVDS_STATE_BAD_VALUE, "the size must be above zero");
    desc->array_size = view->array_size;
    desc->statuses = view->statuses;
    desc->bind_offset = view->bind_offset;
    desc->bind_type = view->bind_type;
    desc->processed = view->processed;
    return gvds_desc_resize(desc, (size_t)view->count);
}

/* Applies what follows from a change to one field. */
static bool follow_change(struct gvds_desc *desc, struct gvds_binding *record, SQLSMALLINT id,
                          struct gvds_input value)
{
    const char *name;
    switch (id) {
    case SQL_DESC_DATA_PTR:
        return !record->data || check_consistency(desc, record);
    case SQL_DESC_INDICATOR_PTR:
    case SQL_DESC_OCTET_LENGTH_PTR:
        return true;
    case SQL_DESC_NAME:
        if (!gvds_input_read(&desc->handle, value, &name, NULL))
            return false;
        record->name = gvds_arena_string(&desc->arena, name ? name : "");
        return record->name;
    case SQL_DESC_UNNAMED:
        record->name = NULL;
        return value.text || GVDS_REFUSE(desc, GVDS_STATE_BAD_FIELD, "set SQL_DESC_NAME instead");
    case SQL_DESC_PARAMETER_TYPE:
        return record->parameter_type == SQL_PARAM_INPUT ||
               record->parameter_type == SQL_PARAM_INPUT_OUTPUT ||
               GVDS_REFUSE(desc, GVDS_STATE_BAD_PARAMETER_TYPE, "parameters are for input only");
    case SQL_DESC_CONCISE_TYPE:
        gvds_binding_set_type(record, record->concise_type);
        break;
    case SQL_DESC_TYPE:
    case SQL_DESC_DATETIME_INTERVAL_CODE:
        set_verbose_type(record, record->type, record->interval_code);
        break;
    default:
        record->has_scale |= id == SQL_DESC_SCALE;
    }
    record->data = NULL; /* "Sequence of Setting Descriptor Fields": any other change unbinds */
    return true;
}

static bool store_record(struct gvds_desc *desc, size_t number, const struct gvds_binding *record)
{
    struct gvds_binding *stored = gvds_desc_change(desc, number);
    GVDS_PUT(stored, *record);
    return stored;
}

bool gvds_desc_set_field(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT id,
                         struct gvds_input value)
{
    const struct field *field = find_field(id);
    if (!field || !(field->writers & desc->role))
        return check_writable(desc) &&
               GVDS_REFUSE(desc, GVDS_STATE_BAD_FIELD, "field %d cannot be set", id);
    if (!is_header(field) && !check_number(desc, number))
        return false;
    struct view view = view_header(desc);
    bool exists = number > 0 && number <= view.count;
    view.record = exists ? desc->records.items[number - 1] : gvds_desc_blank(desc);
    if (!field->is_text)
        gvds_integer_store((char *)&view + field->offset, (intptr_t)value.text, field->size);
    if (is_header(field))
        return set_header(desc, &view);
    return follow_change(desc, &view.record, id, value) &&
           store_record(desc, (size_t)number, &view.record);
}

bool gvds_desc_set_record(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT type,
                          SQLSMALLINT subtype, SQLLEN octet_length, SQLSMALLINT precision,
                          SQLSMALLINT scale, SQLPOINTER data, SQLLEN *length, SQLLEN *indicator)
{
    struct gvds_binding record = gvds_desc_blank(desc);
    set_verbose_type(&record, type, subtype);
    record.octet_length = octet_length;
    record.precision = precision;
    record.scale = scale;
    record.has_scale = true;
    record.data = data;
    record.octet_length_ptr = length;
    record.indicator = indicator;
    return check_writable(desc) && check_number(desc, number) && check_consistency(desc, &record) &&
           store_record(desc, (size_t)number, &record);
}

static bool copy_fields(struct gvds_desc *target, struct gvds_desc *source)
{
    struct view view;
    if (!view_counted(&target->handle, source, &view) || !set_header(target, &view))
        return false;
    for (size_t i = 0; i < target->records.count; i++) {
        view_record(&view, source, i + 1);
        struct gvds_binding *record = &target->records.items[i];
        *record = view.record;
        record->concise_type = gvds_code_from_application(record->concise_type);
        if (record->name && !(record->name = gvds_arena_string(&target->arena, record->name)))
            return false;
        if (record->data && !check_consistency(target, record))
            return false;
    }
    return true;
}

bool gvds_desc_copy(struct gvds_desc *target, struct gvds_desc *source)
{
    if (!source || source->handle.type != SQL_HANDLE_DESC)
        return gvds_handle_answer(&target->handle, SQL_INVALID_HANDLE);
    if (!check_writable(target))
        return false;
    if (source->handle.lock == target->handle.lock)
        return copy_fields(target, source);
    /* Two connections are locked in the order of their addresses, so that two copies can cross. */
    bool source_first = (uintptr_t)source->handle.lock < (uintptr_t)target->handle.lock;
    if (source_first)
        gvds_mutex_unlock(target->handle.lock);
    gvds_mutex_lock(source->handle.lock);
    if (source_first)
        gvds_mutex_lock(target->handle.lock);
    bool ok = copy_fields(target, source);
    gvds_mutex_unlock(source->handle.lock);
    return ok;
}

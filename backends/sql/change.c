/* INSERT, UPDATE and DELETE. */
#include "backends/sql/writer.h"

static struct gvds_expr target_column(const struct gvds_sql_writer *writer, size_t index)
{
    return (struct gvds_expr){.op = GVDS_OP_COLUMN,
                              .type = writer->target->table->columns.items[index].type,
                              .relation = writer->target,
                              .index = index};
}

/* Whether storing the cast's argument in a column of the cast's type does all that it does. */
static bool is_left_to_column(const struct gvds_expr *cast, struct gvds_type column)
{
    if (cast->op != GVDS_OP_CAST || cast->type.kind != column.kind ||
        cast->type.length != column.length || cast->type.scale != column.scale)
        return false;
    enum gvds_kind from = cast->args.items[0]->type.kind;
    if (gvds_kind_is_text(from))
        return from == column.kind && cast->coercion != GVDS_EXPLICIT;
    return from >= GVDS_INT16 && from <= GVDS_DECIMAL && column.kind == GVDS_DECIMAL;
}

void gvds_sql_put_assigned(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                           size_t position)
{
    struct gvds_expr column =
        target_column(writer, writer->program->request->write.columns.items[position]);
    bool is_grouped = writer->scope && writer->scope->after_groups;
    if (value && !is_grouped && gvds_sql_has(writer, GVDS_SQL_HAS_CHECKED_COLUMNS) &&
        is_left_to_column(value, column.type))
        value = value->args.items[0];
    const char *default_text = gvds_column_of(&column)->default_text;
    if (value)
        writer->dialect->write_stored(writer, value, &column);
    else if (gvds_sql_has(writer, GVDS_SQL_HAS_DEFAULT_VALUE))
        gvds_sql_put(writer, "DEFAULT");
    else
        gvds_buffer_format(&writer->out, "(%s)", default_text ? default_text : "NULL");
}

static bool is_row_of_params(const struct gvds_sql_writer *writer, const struct gvds_write *write)
{
    for (size_t i = 0; i < write->values.count; i++) {
        struct gvds_expr column = target_column(writer, write->columns.items[i]);
        const struct gvds_expr *value = write->values.items[i];
        if (!value || value->op != GVDS_OP_PARAM || value->type.kind != column.type.kind ||
            gvds_sql_traits(&column) & (GVDS_SQL_AS_TEXT | GVDS_SQL_AS_JSON))
            return false;
    }
    return writer->program->params.count == write->values.count;
}

/* Arrays are never converted to be compared, and a NULL of the row's type needs no privilege. */
static const char *write_copy_check(struct gvds_sql_writer *writer, const struct gvds_write *write)
{
    const struct gvds_table *table = write->target->table;
    size_t start = writer->out.size;
    GVDS_EACH(index, write->columns) {
        const struct gvds_column *column = &table->columns.items[*index];
        gvds_sql_put(writer, index == write->columns.items ? "SELECT WHERE ARRAY[(NULL::"
                                                           : " AND ARRAY[(NULL::");
        gvds_sql_put_table(writer, table->schema, table->name);
        gvds_sql_put(writer, ").");
        gvds_sql_put_name(writer, column->name);
        gvds_buffer_format(&writer->out, "] = NULL::%s[]", column->native_type);
    }
    size_t size = writer->out.size - start;
    writer->out.size = start;
    return writer->out.failed ? NULL
                              : gvds_arena_text(writer->arena, writer->out.bytes + start, size);
}

static void put_insert(struct gvds_sql_writer *writer, const struct gvds_request *request)
{
    const struct gvds_write *write = &request->write;
    const struct gvds_table *table = write->target->table;
    gvds_sql_put(writer, "INSERT INTO ");
    size_t start = writer->out.size;
    gvds_sql_put_table(writer, table->schema, table->name);
    if (!write->columns.count) {
        gvds_sql_put(writer, writer->dialect->default_row);
        if (request->query)
            gvds_sql_refuse(writer, "INSERT ... SELECT with no columns");
        return;
    }
    gvds_sql_put_columns(writer, table, write->columns);
    size_t end = writer->out.size;
    if (request->query) {
        gvds_sql_put(writer, " ");
        gvds_sql_put_query(writer, request->query, GVDS_SQL_IN_INSERT);
        return;
    }
    gvds_sql_put(writer, " VALUES ");
    writer->program->row_offset = writer->out.size;
    for (size_t i = 0; i < write->values.count; i++) {
        gvds_sql_put(writer, i ? ", " : "(");
        gvds_sql_put_assigned(writer, write->values.items[i], i);
    }
    gvds_sql_put(writer, ")");
    if (writer->out.failed || writer->dialect != &gvds_sql_postgresql ||
        !is_row_of_params(writer, write))
        return;
    writer->program->copy_target =
        gvds_arena_text(writer->arena, writer->out.bytes + start, end - start);
    writer->program->copy_check = write_copy_check(writer, write);
    writer->out.failed = !writer->program->copy_target || !writer->program->copy_check;
}

struct earlier_columns {
    const struct gvds_write *write;
    size_t count;
};

static bool is_assigned_earlier(const struct gvds_expr *expr, void *context)
{
    const struct earlier_columns *earlier = context;
    if (expr->op != GVDS_OP_COLUMN || expr->relation != earlier->write->target)
        return false;
    if (gvds_column_of(expr)->flags & GVDS_COLUMN_READ_ONLY)
        return earlier->count > 0; /* it may be generated from one that is */
    for (size_t i = 0; i < earlier->count; i++)
        if (earlier->write->columns.items[i] == expr->index)
            return true;
    return false;
}

static void put_assignments(struct gvds_sql_writer *writer, const struct gvds_write *write)
{
    for (size_t i = 0; i < write->columns.count; i++) {
        struct earlier_columns earlier = {write, i};
        if (gvds_sql_has(writer, GVDS_SQL_ASSIGNS_IN_TURN) &&
            gvds_expr_any(write->values.items[i], is_assigned_earlier, &earlier))
            gvds_sql_refuse(writer, "an assignment that reads a column assigned before it");
        gvds_sql_put(writer, i ? ", " : " SET ");
        gvds_sql_put_name(writer,
                          write->target->table->columns.items[write->columns.items[i]].name);
        gvds_sql_put(writer, " = ");
        gvds_sql_put_assigned(writer, write->values.items[i], i);
    }
}

/* By name, as the identity may hold a column in another form. */
static bool is_identity(const struct gvds_table *table, struct gvds_indexes columns)
{
    bool is_same = columns.count == table->identity.count;
    for (size_t i = 0; is_same && i < columns.count; i++)
        is_same = strcmp(table->columns.items[columns.items[i]].name,
                         table->columns.items[table->identity.items[i]].name) == 0;
    return is_same;
}

/* An internal column that is no other form of a declared one. */
static bool is_row_id(const struct gvds_table *table, const struct gvds_column *column)
{
    GVDS_EACH(other, table->columns)
        if (!(other->flags & GVDS_COLUMN_INTERNAL) && strcmp(other->name, column->name) == 0)
            return false;
    return true;
}

static bool is_unique(const struct gvds_table *table)
{
    GVDS_EACH(column, table->identity) {
        const struct gvds_column *member = &table->columns.items[*column];
        if (!(member->flags & GVDS_COLUMN_NOT_NULL))
            return false;
    }
    GVDS_EACH(index, table->indexes)
        if ((index->unique || index->primary) && is_identity(table, index->columns))
            return true;
    return is_row_id(table, &table->columns.items[table->identity.items[0]]);
}

static void put_identity_column(struct gvds_sql_writer *writer, struct gvds_expr *column,
                                struct gvds_expr *param, bool is_key)
{
    enum gvds_kind kind = column->type.kind;
    bool has_checked_columns = gvds_sql_has(writer, GVDS_SQL_HAS_CHECKED_COLUMNS);
    bool has_no_exact_form = gvds_sql_traits(column) & GVDS_SQL_OPAQUE;
    if (has_checked_columns && (is_key || has_no_exact_form)) {
        /* A key is unique under its own collation and type, so they find the row. */
        gvds_sql_put_column(writer, column);
        gvds_sql_put(writer, is_key ? " = " : writer->dialect->not_distinct);
        writer->dialect->write_stored(writer, param, column);
    } else if (kind == GVDS_JSON && has_checked_columns) {
        gvds_sql_put_wrapped(writer, "CAST($1 AS CHAR)", column);
        gvds_sql_put(writer, writer->dialect->not_distinct);
        gvds_sql_put_value(writer, param);
    } else {
        struct gvds_expr *operands[] = {column, param};
        struct gvds_expr test = {.op = is_key ? GVDS_OP_EQ : GVDS_OP_NOT_DISTINCT,
                                 .type = gvds_type_of(GVDS_BOOL),
                                 .args = {operands, 2, 2}};
        gvds_sql_put_condition(writer, &test, true);
    }
}

static void put_identity(struct gvds_sql_writer *writer, const struct gvds_write *write)
{
    const struct gvds_table *table = write->target->table;
    size_t first = 0;
    GVDS_EACH(param, writer->program->params)
        first = param->index >= first ? param->index + 1 : first;
    if (!table->identity.count) {
        gvds_sql_refuse(writer, "changing single rows of a table that has no key");
        return;
    }
    bool is_key = is_unique(table), source_collation = writer->source_collation;
    writer->source_collation = false;
    for (size_t i = 0; i < table->identity.count; i++) {
        struct gvds_expr column = target_column(writer, table->identity.items[i]);
        /* A dialect may keep what it is given to write. */
        struct gvds_expr *kept = gvds_arena_copy(writer->arena, &column, sizeof column);
        struct gvds_expr *param = gvds_expr_param(writer->arena, column.type, first + i);
        gvds_sql_put(writer, i ? " AND " : " WHERE ");
        if (kept && param)
            put_identity_column(writer, kept, param, is_key);
        else
            writer->out.failed = true;
    }
    writer->source_collation = source_collation;
    /* Only MySQL has rows with no key, which are known by all their columns. Any twin will do. */
    gvds_sql_put(writer, is_key ? "" : " LIMIT 1");
}

void gvds_sql_put_change(struct gvds_sql_writer *writer, const struct gvds_request *request)
{
    const struct gvds_write *write = &request->write;
    const struct gvds_table *table = write->target->table;
    if (request->kind == GVDS_REQUEST_INSERT) {
        put_insert(writer, request);
        return;
    }
    writer->depth += GVDS_SQL_QUERY_DEPTH;
    gvds_sql_put(writer, request->kind == GVDS_REQUEST_UPDATE ? "UPDATE " : "DELETE FROM ");
    gvds_sql_put_table(writer, table->schema, table->name);
    put_assignments(writer, write);
    if (write->by_identity)
        put_identity(writer, write);
    else
        gvds_sql_put_filters(writer, " WHERE ", write->filters);
    writer->depth -= GVDS_SQL_QUERY_DEPTH;
}

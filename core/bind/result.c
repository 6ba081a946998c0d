/* The result of a bound query: its description, and its use as a table. */
#include "core/bind/binder.h"

static struct gvds_result_column describe_output(const struct gvds_expr *expr)
{
    if (expr->op != GVDS_OP_COLUMN)
        /* A parameter's length is only a description of what it was compared with. */
        return (struct gvds_result_column){
            .type = expr->op == GVDS_OP_PARAM ? gvds_type_of(expr->type.kind) : expr->type};
    const struct gvds_item *item = item_of(expr->relation);
    const struct gvds_table *table = item->relation.table;
    struct gvds_result_column column = {.type = expr->type};
    if (item->origins)
        column = item->origins[expr->index];
    else if (item->relation.kind == GVDS_RELATION_TABLE)
        column = (struct gvds_result_column){
            .type = expr->type,
            .flags = gvds_column_of(expr)->flags & ~(unsigned)GVDS_COLUMN_UNLISTED,
            .source = item->source_name,
            .schema = table->schema,
            .table = table->name,
            .column = gvds_column_of(expr)->name,
        };
    if (item->is_nullable)
        column.flags &= ~(unsigned)GVDS_COLUMN_NOT_NULL;
    return column;
}

bool gvds_selection_describe(struct gvds_binder *b, struct gvds_selection *selection,
                             struct gvds_result_columns *columns)
{
    struct gvds_exprs outputs = selection->query->outputs;
    if (!(columns->items = GVDS_NEW_ARRAY(b->arena, struct gvds_result_column, outputs.count)))
        return false;
    columns->count = columns->capacity = outputs.count;
    for (size_t i = 0; i < outputs.count; i++) {
        if (!(outputs.items[i] = gvds_type_settle(&b->typing, outputs.items[i])))
            return false;
        columns->items[i] = describe_output(outputs.items[i]);
        columns->items[i].name = selection->outputs.items[i].name;
    }
    return true;
}

struct gvds_table *gvds_table_of_columns(struct gvds_binder *b, struct gvds_result_columns columns)
{
    struct gvds_table *table = GVDS_NEW(b->arena, struct gvds_table);
    if (!table)
        return NULL;
    table->name = "subquery";
    table->rows = -1;
    GVDS_EACH(column, columns)
        if (!GVDS_APPEND(b->arena, table->columns,
                         (struct gvds_column){.name = column->name, .type = column->type}))
            return NULL;
    return table;
}

struct gvds_item *gvds_item_of_selection(struct gvds_binder *b, struct gvds_selection *selection)
{
    struct gvds_result_columns columns;
    if (!gvds_selection_describe(b, selection, &columns))
        return NULL;
    struct gvds_item *item =
        gvds_item_new(b, GVDS_RELATION_DERIVED, gvds_table_of_columns(b, columns));
    if (item) {
        item->relation.query = selection->query;
        item->origins = columns.items;
    }
    return item;
}

bool gvds_selection_wrap(struct gvds_binder *b, struct gvds_selection *selection)
{
    struct gvds_item *item = gvds_item_of_selection(b, selection);
    struct gvds_query *query = item ? GVDS_NEW(b->arena, struct gvds_query) : NULL;
    if (!query)
        return false;
    query->from = &item->relation;
    for (size_t i = 0; i < selection->outputs.count; i++)
        if (!GVDS_APPEND(b->arena, query->outputs, gvds_expr_column(b->arena, query->from, i)) ||
            !query->outputs.items[i])
            return false;
    selection->query = query;
    return true;
}

bool gvds_selection_convert(struct gvds_binder *b, struct gvds_selection *selection,
                            const struct gvds_type *types, enum gvds_coercion coercion)
{
    for (size_t i = 0; i < selection->outputs.count; i++) {
        struct gvds_query *query = selection->query;
        struct gvds_expr *cast =
            gvds_type_cast(&b->typing, query->outputs.items[i], types[i], coercion);
        if (!cast)
            return false;
        /* DISTINCT comes before the casts, which may make different values equal. */
        if (query->distinct && cast != query->outputs.items[i])
            return gvds_selection_wrap(b, selection) &&
                   gvds_selection_convert(b, selection, types, coercion);
        query->outputs.items[i] = cast;
    }
    return true;
}

/* INSERT, UPDATE and DELETE. */
#include "base/expr/cast.h"
#include "core/bind/binder.h"

/* A write that is being bound. */
struct writing {
    struct gvds_write *write;
    struct gvds_scope scope;
    struct gvds_range_var *range;
    struct gvds_table *widened; /* the copy of an open table that has its new columns, or NULL */
};

static struct gvds_column *assigned_column(const struct writing *w, size_t i)
{
    return &w->write->target->table->columns.items[w->write->columns.items[i]];
}

static bool check_assignable(struct gvds_binder *b, enum gvds_kind kind,
                             const struct gvds_column *column)
{
    if (column->flags & GVDS_COLUMN_READ_ONLY)
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                         "column \"%s\" is generated, and can only be given DEFAULT", column->name);
    return gvds_can_cast(kind, column->type.kind, GVDS_ASSIGNMENT) ||
           gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                     "column \"%s\" is of type %s but the expression is of type %s", column->name,
                     gvds_kind_name(column->type.kind), gvds_kind_name(kind));
}

struct gvds_expr *gvds_bind_assigned(struct gvds_binder *b, struct gvds_expr *value,
                                     const struct gvds_column *column)
{
    if (column->type.kind == GVDS_BOOL)
        value = gvds_type_bit(&b->typing, value);
    if (!value || !check_assignable(b, value->type.kind, column))
        return NULL;
    size_t first_error = b->diag->errors;
    gvds_param_describe(value, column->type);
    struct gvds_expr *cast = gvds_type_cast(&b->typing, value, column->type, GVDS_ASSIGNMENT);
    if (!cast)
        gvds_diag_prefix(b->diag, first_error, "for column \"%s\": ", column->name);
    return cast;
}

static bool copy_target(struct gvds_binder *b, struct writing *w)
{
    struct gvds_relation *target = w->write->target;
    if (!w->widened && (w->widened = gvds_table_copy(target->table, b->arena)))
        target->table = w->widened;
    return w->widened;
}

/* Its type is left open until its values are known. */
static bool add_column(struct gvds_binder *b, struct writing *w, const char *name, size_t *index)
{
    struct gvds_column column = {.name = name, .flags = GVDS_COLUMN_UNTYPED | GVDS_COLUMN_PENDING};
    *index = w->write->target->table->columns.count;
    return copy_target(b, w) && GVDS_APPEND(b->arena, w->widened->columns, column);
}

/* A field that was only ever null is shown as text, but a number must not be stored as text. */
static bool reopen_types(struct gvds_binder *b, struct writing *w)
{
    for (size_t i = 0; i < w->write->columns.count; i++) {
        if (!(assigned_column(w, i)->flags & GVDS_COLUMN_UNTYPED))
            continue;
        if (!copy_target(b, w))
            return false;
        assigned_column(w, i)->type = gvds_type_of(GVDS_UNKNOWN);
    }
    return true;
}

static bool find_assigned(struct gvds_binder *b, struct writing *w, struct gvds_names path,
                          size_t *index)
{
    struct gvds_name name = gvds_path_join(path, 0, b->arena);
    if (name.text && path.count > 1 && gvds_name_match(path.items[0], w->range->name.text) &&
        !gvds_scope_has(b, &w->scope, name))
        name = gvds_path_join(path, 1, b->arena);
    if (!name.text)
        return false;
    if (w->write->target->table->is_open && !gvds_scope_has(b, &w->scope, name))
        return add_column(b, w, name.text, index);
    return gvds_range_find(b, w->range, name, index);
}

static bool bind_columns(struct gvds_binder *b, struct writing *w)
{
    struct gvds_fields named = {0};
    GVDS_EACH(node, b->syntax->write.columns) {
        size_t index = 0;
        if (!find_assigned(b, w, (*node)->path, &index))
            return gvds_bind_blame(b, (*node)->position);
        struct gvds_field field = {
            .name = w->write->target->table->columns.items[index].name,
            .is_quoted = index < w->range->fields.count || (*node)->path.items[0].quoted,
        };
        if (!GVDS_APPEND(b->arena, w->write->columns, index) ||
            !GVDS_APPEND(b->arena, named, field))
            return false;
    }
    const char *repeat = gvds_fields_repeat(&named, b->arena);
    return !repeat || gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                                "column \"%s\" is assigned more than once", repeat);
}

/* Types a new column by its values, which stand `width` apart. Those that are NULL say nothing. */
static bool type_new_column(struct gvds_binder *b, struct gvds_column *column,
                            struct gvds_expr **values, size_t rows, size_t width)
{
    struct gvds_exprs given = {0};
    if (column->type.kind != GVDS_UNKNOWN)
        return true;
    for (size_t row = 0; row < rows; row++)
        if (values[row * width] && !GVDS_APPEND(b->arena, given, values[row * width]))
            return false;
    if (!gvds_type_unify(&b->typing, given.count, given.items, &column->type))
        return false;
    column->type = gvds_type_of(column->type.kind);
    return true;
}

/* Rows of values for the assigned columns, with NULL for DEFAULT. */
static struct gvds_expr **bind_rows(struct gvds_binder *b, struct writing *w,
                                    struct gvds_scope *scope, struct gvds_nodes nodes)
{
    size_t width = w->write->columns.count;
    struct gvds_expr **values = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, nodes.count);
    if (!values)
        return NULL;
    for (size_t i = 0; i < nodes.count; i++)
        if (nodes.items[i]->kind != GVDS_NODE_DEFAULT &&
            !(values[i] = gvds_bind_expr(b, scope, nodes.items[i])))
            return NULL;
    if (!reopen_types(b, w))
        return NULL;
    for (size_t i = 0; i < nodes.count; i++) {
        struct gvds_column *column = assigned_column(w, i % width);
        if (!type_new_column(b, column, values + i, nodes.count / width, width) ||
            (values[i] && !(values[i] = gvds_bind_assigned(b, values[i], column))))
            return no_result(gvds_bind_blame(b, nodes.items[i]->position));
    }
    return values;
}

static bool has_same_defaults(struct gvds_expr **row, struct gvds_expr **other, size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (!row[i] != !other[i])
            return false;
    return true;
}

static bool add_row(struct gvds_binder *b, struct gvds_indexes columns, struct gvds_expr **row,
                    bool is_first)
{
    struct gvds_bound *bound = b->bound;
    if ((is_first || !has_same_defaults(row, row - columns.count, columns.count)) &&
        !GVDS_APPEND(b->arena, bound->rows, (struct gvds_insert_rows){0}))
        return false;
    struct gvds_insert_rows *rows = &bound->rows.items[bound->rows.count - 1];
    for (size_t i = 0; i < columns.count; i++)
        if (row[i] && !(GVDS_APPEND(b->arena, rows->values, row[i]) &&
                        (rows->count || GVDS_APPEND(b->arena, rows->columns, columns.items[i]))))
            return false;
    rows->count++;
    return true;
}

/* With no list, the values go to the first of the columns that `*` shows. */
static bool fit_columns(struct gvds_binder *b, struct writing *w, size_t width)
{
    struct gvds_indexes *columns = &w->write->columns;
    for (size_t i = 0;
         !b->syntax->write.columns.count && i < w->range->fields.count && columns->count < width;
         i++)
        if (!w->range->fields.items[i].is_unlisted && !GVDS_APPEND(b->arena, *columns, i))
            return false;
    return columns->count == width ||
           gvds_fail(b->diag, GVDS_STATE_VALUE_COUNT, "INSERT has %zu values for %zu columns",
                     width, columns->count);
}

static bool bind_insert_values(struct gvds_binder *b, struct writing *w,
                               const struct gvds_select *select)
{
    struct gvds_scope scope = {.clause = "VALUES"};
    struct gvds_expr **values =
        fit_columns(b, w, select->width) ? bind_rows(b, w, &scope, select->values) : NULL;
    for (size_t i = 0; values && i < select->values.count; i += select->width)
        if (!add_row(b, w->write->columns, values + i, i == 0))
            return false;
    w->write->columns = (struct gvds_indexes){0};
    return values;
}

static bool bind_insert_query(struct gvds_binder *b, struct writing *w,
                              const struct gvds_select *select)
{
    struct gvds_selection selection;
    if (!gvds_bind_select(b, NULL, select, &selection) ||
        !fit_columns(b, w, selection.outputs.count) || !reopen_types(b, w))
        return false;
    struct gvds_exprs outputs = selection.query->outputs;
    struct gvds_type *types = GVDS_NEW_ARRAY(b->arena, struct gvds_type, outputs.count);
    for (size_t i = 0; types && i < outputs.count; i++) {
        struct gvds_column *column = assigned_column(w, i);
        if (!type_new_column(b, column, &outputs.items[i], 1, 1) ||
            !check_assignable(b, outputs.items[i]->type.kind, column))
            return false;
        types[i] = column->type;
        gvds_param_describe(outputs.items[i], column->type);
    }
    if (!types || !gvds_selection_convert(b, &selection, types, GVDS_ASSIGNMENT))
        return false;
    b->bound->request.query = selection.query;
    return true;
}

static bool bind_insert(struct gvds_binder *b, struct writing *w)
{
    const struct gvds_select *select = b->syntax->select;
    if (!select)
        return GVDS_APPEND(b->arena, b->bound->rows, (struct gvds_insert_rows){.count = 1});
    bool is_rows = select->kind == GVDS_SELECT_VALUES && !gvds_select_has_clauses(select);
    return (is_rows ? bind_insert_values : bind_insert_query)(b, w, select) ||
           gvds_bind_blame(b, select->position);
}

static bool bind_change(struct gvds_binder *b, struct writing *w)
{
    const struct gvds_write_syntax *syntax = &b->syntax->write;
    size_t count = syntax->values.count;
    w->scope.clause = "UPDATE";
    w->write->values =
        (struct gvds_exprs){bind_rows(b, w, &w->scope, syntax->values), count, count};
    w->scope.clause = "WHERE";
    return w->write->values.items &&
           gvds_bind_conditions(b, &w->scope, syntax->where, "WHERE", &w->write->filters);
}

bool gvds_bind_write(struct gvds_binder *b)
{
    const struct gvds_syntax *syntax = b->syntax;
    struct writing w = {.write = &b->bound->request.write};
    struct gvds_found_table found = {0};
    if (!b->resolver->find_table(b->resolver, &syntax->target.table, syntax->target.position,
                                 (struct gvds_names){0}, &found) ||
        !(w.range = gvds_scope_add(b, &w.scope, gvds_item_of_table(b, &found), &syntax->target)))
        return false;
    b->tables++;
    b->bound->source = found.source;
    w.write->target = &w.range->item->relation;
    return gvds_bind_with(b, NULL, syntax->write.with) && bind_columns(b, &w) &&
           (syntax->kind == GVDS_REQUEST_INSERT ? bind_insert : bind_change)(b, &w) &&
           gvds_bind_with_end(b, NULL);
}

/* CREATE and DROP. */
#include "core/bind/binder.h"

/* A definition that is being bound. */
struct defining {
    const struct gvds_definition_syntax *syntax;
    struct gvds_definition *definition;
    struct gvds_found_table place; /* with the table that has the name now, if any has */
    struct gvds_table *table;      /* that is being made */
    struct gvds_scope scope;
    struct gvds_range_var *range;
};

static bool set_subject(struct gvds_binder *b, struct defining *d, const struct gvds_table *table)
{
    struct gvds_found_table found = {d->place.source, d->place.source_name, table};
    struct gvds_from from = {.alias.name = b->syntax->target.table.table};
    if (!(d->range = gvds_scope_add(b, &d->scope, gvds_item_of_table(b, &found), &from)))
        return false;
    d->definition->subject = &d->range->item->relation;
    return true;
}

/* Makes the subject a new table or view with these columns. */
static bool define_subject(struct gvds_binder *b, struct defining *d, struct gvds_fields *names,
                           struct gvds_result_columns columns)
{
    const char *repeat = gvds_fields_repeat(names, b->arena);
    if (repeat)
        return gvds_fail(b->diag, GVDS_STATE_COLUMN_EXISTS,
                         "column \"%s\" is specified more than once", repeat);
    if (!(d->table = gvds_table_of_columns(b, columns)))
        return false;
    d->table->schema = d->definition->schema;
    d->table->name = d->definition->name;
    d->table->is_view = b->syntax->kind == GVDS_REQUEST_CREATE_VIEW;
    d->definition->defaults = (struct gvds_exprs){
        GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, columns.count), columns.count, columns.count};
    return d->definition->defaults.items && set_subject(b, d, d->table);
}

static bool define_by_query(struct gvds_binder *b, struct defining *d)
{
    struct gvds_selection selection;
    struct gvds_result_columns columns;
    if (!gvds_bind_select(b, NULL, b->syntax->select, &selection) ||
        !gvds_rename_fields(b, &selection.outputs, &b->syntax->target.alias) ||
        !gvds_selection_describe(b, &selection, &columns))
        return false;
    b->bound->request.query = selection.query;
    return define_subject(b, d, &selection.outputs, columns);
}

static bool is_subquery(const struct gvds_expr *expr, void *unused)
{
    (void)unused;
    return gvds_op_is_subquery(expr->op);
}

/* An expression that the source keeps. */
static struct gvds_expr *bind_stored(struct gvds_binder *b, struct gvds_scope *scope,
                                     const struct gvds_node *node, const char *clause)
{
    struct gvds_expr *expr = gvds_bind_plain(b, scope, node, clause);
    if (gvds_expr_any(expr, is_subquery, NULL))
        return no_result(
            gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED, "a subquery is not allowed in %s", clause));
    return expr;
}

static bool define_column(struct gvds_binder *b, struct defining *d, size_t index)
{
    const struct gvds_column_syntax *syntax = &d->syntax->columns.items[index];
    struct gvds_column *column = &d->table->columns.items[index];
    struct gvds_scope no_columns = {0};
    column->flags = syntax->flags;
    if ((column->flags & GVDS_COLUMN_AUTO) &&
        (syntax->default_value || !gvds_kind_is_integer(column->type.kind)))
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                         "identity column \"%s\" must be of an integer type, with no DEFAULT",
                         column->name);
    return !syntax->default_value ||
           (d->definition->defaults.items[index] = gvds_bind_assigned(
                b, bind_stored(b, &no_columns, syntax->default_value, "DEFAULT"), column));
}

static bool find_columns(struct gvds_binder *b, struct gvds_range_var *range,
                         struct gvds_names names, struct gvds_indexes *columns)
{
    bool *is_named = GVDS_NEW_ARRAY(b->arena, bool, range->fields.count);
    if (!is_named)
        return false;
    GVDS_EACH(name, names) {
        size_t index = 0;
        if (!gvds_range_find(b, range, *name, &index) || !GVDS_APPEND(b->arena, *columns, index))
            return false;
        if (is_named[index])
            return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "column \"%s\" appears twice in a key",
                             name->text);
        is_named[index] = true;
    }
    return true;
}

static bool define_key(struct gvds_binder *b, struct defining *d,
                       const struct gvds_constraint *constraint)
{
    struct gvds_index key = {constraint->name.text, .unique = true,
                             .primary = constraint->kind == GVDS_CONSTRAINT_PRIMARY};
    if (key.primary && gvds_table_primary_key(d->table))
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "a table can have only one primary key");
    if (!find_columns(b, d->range, constraint->columns, &key.columns))
        return false;
    for (size_t i = 0; key.primary && i < key.columns.count; i++)
        d->table->columns.items[key.columns.items[i]].flags |= GVDS_COLUMN_NOT_NULL;
    return GVDS_APPEND(b->arena, d->table->indexes, key);
}

static bool fail_missing(struct gvds_binder *b, const char *kind, const char *name,
                         const struct gvds_found_table *place)
{
    return gvds_fail(b->diag, GVDS_STATE_NO_SUCH_TABLE, "%s \"%s\" does not exist in source %s",
                     kind, name, place->source_name);
}

static bool same_schema(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The columns of the table that a foreign key names. A bare name stands beside the new table. */
static struct gvds_range_var *find_referenced(struct gvds_binder *b, struct defining *d,
                                              struct gvds_table_name name)
{
    struct gvds_found_table found = {0};
    const char *schema = NULL;
    if (!name.source.text && !name.schema.text) {
        struct gvds_name table = name.table;
        name = b->syntax->target.table;
        name.table = table;
    }
    if (!b->resolver->find_place(b->resolver, &name, true, &schema, &found))
        return NULL;
    if (found.source != d->place.source)
        return no_result(gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                                   "a foreign key to another source is not supported"));
    if (!found.table && same_schema(schema, d->table->schema) &&
        gvds_name_match(name.table, d->table->name))
        return d->range;
    if (!found.table)
        return no_result(fail_missing(b, "table", name.table.text, &found));
    struct gvds_scope *scope = GVDS_NEW(b->arena, struct gvds_scope);
    struct gvds_from from = {.alias.name = name.table};
    return scope ? gvds_scope_add(b, scope, gvds_item_of_table(b, &found), &from) : NULL;
}

static bool define_foreign_key(struct gvds_binder *b, struct defining *d,
                               const struct gvds_constraint *constraint)
{
    struct gvds_foreign_key key = {constraint->name.text, .on_update = constraint->on_update,
                                   .on_delete = constraint->on_delete};
    struct gvds_indexes referenced = {0};
    struct gvds_range_var *range = find_referenced(b, d, constraint->target);
    if (!range || !find_columns(b, d->range, constraint->columns, &key.columns) ||
        !find_columns(b, range, constraint->target_columns, &referenced))
        return false;
    const struct gvds_table *target = range->item->relation.table;
    const struct gvds_index *primary = gvds_table_primary_key(target);
    if (!referenced.count && !primary)
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX,
                         "the referenced table \"%s\" has no primary key", target->name);
    if (!referenced.count)
        referenced = primary->columns;
    if (referenced.count != key.columns.count)
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "a foreign key of %zu columns references %zu",
                         key.columns.count, referenced.count);
    key.target_schema = target->schema;
    key.target_table = target->name;
    GVDS_EACH(index, referenced)
        if (!GVDS_APPEND(b->arena, key.target_columns, target->columns.items[*index].name))
            return false;
    return GVDS_APPEND(b->arena, d->table->foreign_keys, key);
}

static bool define_constraint(struct gvds_binder *b, struct defining *d,
                              const struct gvds_constraint *constraint)
{
    if (constraint->kind != GVDS_CONSTRAINT_CHECK)
        return define_key(b, d, constraint);
    struct gvds_expr *check =
        gvds_bind_truth(b, bind_stored(b, &d->scope, constraint->check, "CHECK"), "CHECK");
    return check && GVDS_APPEND(b->arena, d->definition->checks, check);
}

static bool define_by_columns(struct gvds_binder *b, struct defining *d)
{
    struct gvds_fields names = {0};
    struct gvds_result_columns columns = {0};
    GVDS_EACH(column, d->syntax->columns)
        if (!GVDS_APPEND(
                b->arena, names,
                (struct gvds_field){column->name.text, .is_quoted = column->name.quoted}) ||
            !GVDS_APPEND(b->arena, columns,
                         (struct gvds_result_column){column->name.text, .type = column->type}))
            return false;
    if (!define_subject(b, d, &names, columns))
        return false;
    for (size_t i = 0; i < columns.count; i++)
        if (!define_column(b, d, i))
            return gvds_bind_blame(b, d->syntax->columns.items[i].position);
    GVDS_EACH(constraint, d->syntax->constraints)
        if (constraint->kind != GVDS_CONSTRAINT_FOREIGN && !define_constraint(b, d, constraint))
            return gvds_bind_blame(b, constraint->position);
    /* Last, as one may refer to this table's own primary key. */
    GVDS_EACH(constraint, d->syntax->constraints)
        if (constraint->kind == GVDS_CONSTRAINT_FOREIGN && !define_foreign_key(b, d, constraint))
            return gvds_bind_blame(b, constraint->position);
    return true;
}

static bool bind_create(struct gvds_binder *b, struct defining *d)
{
    const struct gvds_table *existing = d->place.table;
    bool is_view = b->syntax->kind == GVDS_REQUEST_CREATE_VIEW;
    if (existing && !(d->syntax->if_needed && (existing->is_view || !is_view)))
        return gvds_fail(b->diag, GVDS_STATE_TABLE_EXISTS, "%s \"%s\" already exists in source %s",
                         existing->is_view ? "view" : "table", existing->name,
                         d->place.source_name);
    if (existing && !is_view)
        return b->bound->has_nothing_to_do = true;
    return b->syntax->select ? define_by_query(b, d) : define_by_columns(b, d);
}

static bool bind_create_index(struct gvds_binder *b, struct defining *d)
{
    struct gvds_definition *definition = d->definition;
    const struct gvds_table *table = d->place.table;
    if (!set_subject(b, d, table))
        return false;
    GVDS_EACH(item, d->syntax->keys) {
        struct gvds_expr *column = gvds_bind_plain(b, &d->scope, item->node, "an index");
        if (!column)
            return false;
        if (column->op != GVDS_OP_COLUMN || item->nulls_first != item->descending)
            return gvds_fail(b->diag, GVDS_STATE_UNSUPPORTED,
                             "an index on an expression, or with its own order of NULLS, is not "
                             "supported") ||
                   gvds_bind_blame(b, item->node->position);
        if (!GVDS_APPEND(b->arena, definition->keys,
                         (struct gvds_index_key){gvds_column_of(column)->name, item->descending}))
            return false;
    }
    if ((definition->name = d->syntax->index.table.text))
        return true;
    const char *stem = table->name;
    for (size_t i = 0; stem && i < definition->keys.count && strlen(stem) < GVDS_MAX_NAME_BYTES;
         i++)
        stem = gvds_arena_format(b->arena, "%s_%s", stem, definition->keys.items[i].column);
    return stem && (definition->name = gvds_arena_format(b->arena, "%s_idx", stem));
}

static bool bind_on_existing(struct gvds_binder *b, struct defining *d)
{
    enum gvds_request_kind kind = b->syntax->kind;
    const struct gvds_table *table = d->place.table;
    const char *wanted = kind == GVDS_REQUEST_DROP_VIEW ? "view" : "table";
    if (!table && d->syntax->if_needed && kind != GVDS_REQUEST_CREATE_INDEX)
        return b->bound->has_nothing_to_do = true;
    if (!table)
        return fail_missing(b, wanted, d->definition->name, &d->place);
    if (table->is_view != (kind == GVDS_REQUEST_DROP_VIEW))
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "\"%s\" is not a %s", table->name, wanted);
    if (kind == GVDS_REQUEST_CREATE_INDEX)
        return bind_create_index(b, d);
    if (kind != GVDS_REQUEST_DROP_INDEX)
        return true;
    d->definition->name = d->syntax->index.table.text;
    return set_subject(b, d, table);
}

bool gvds_bind_definition(struct gvds_binder *b)
{
    const struct gvds_syntax *syntax = b->syntax;
    struct defining d = {.syntax = &syntax->definition,
                         .definition = &b->bound->request.definition};
    bool has_table = syntax->target.table.table.text;
    const struct gvds_table_name *name = has_table ? &syntax->target.table : &d.syntax->index;
    if (syntax->param_count && !(syntax->kind == GVDS_REQUEST_CREATE_TABLE && syntax->select))
        return gvds_fail(b->diag, GVDS_STATE_SYNTAX, "a definition cannot have parameters");
    *d.definition = (struct gvds_definition){
        .name = name->table.text,
        .if_needed = d.syntax->if_needed,
        .cascade = d.syntax->cascade,
        .unique = d.syntax->unique,
    };
    if (!b->resolver->find_place(b->resolver, name, has_table, &d.definition->schema, &d.place))
        return false;
    b->source = b->bound->source = d.place.source;
    if (!has_table)
        return true;
    if (d.place.table) {
        d.definition->schema = d.place.table->schema;
        d.definition->name = d.place.table->name;
    }
    bool is_new =
        syntax->kind == GVDS_REQUEST_CREATE_TABLE || syntax->kind == GVDS_REQUEST_CREATE_VIEW;
    return is_new ? bind_create(b, &d) : bind_on_existing(b, &d);
}

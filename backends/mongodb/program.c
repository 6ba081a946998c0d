/* What the server can be asked, and how each request is planned. */
#include "backends/mongodb/program.h"

#include "base/expr/cast.h"

static const struct gvds_column native_column = {
    .name = "_doc", .type.kind = GVDS_JSON, .traits = GVDS_MONGO_WHOLE};

/* Whether a condition leaves no NULL in the column. */
static bool excludes_null(const struct gvds_condition *condition, size_t column)
{
    if (condition->test > GVDS_TEST_GIVEN)
        return condition->column == column && condition->test != GVDS_TEST_IS_NULL;
    GVDS_EACH(part, condition->parts)
        if (condition->test == GVDS_TEST_AND && excludes_null(part, column))
            return true;
    return false;
}

/* The types that a sort key may hold, or 0 if the server's order for it is not ours. */
static uint32_t sortable_types(const struct gvds_table *table, const struct gvds_column *column)
{
    enum gvds_kind kind = column->type.kind;
    uint32_t seen = column->traits & GVDS_MONGO_SEEN_TYPES & ~GVDS_MONGO_SEEN_NULL;
    if (column->traits & (GVDS_MONGO_UNREACHABLE | GVDS_MONGO_WHOLE))
        return 0;
    if (kind == GVDS_TEXT && seen == GVDS_MONGO_OBJECT_ID)
        return seen;
    if (kind == GVDS_TEXT)
        return seen == GVDS_SEEN(GVDS_TEXT) && !(table->traits & GVDS_MONGO_COLLATED) ? seen : 0;
    /* Not floats or decimals: the server sorts NaN first. */
    bool is_sortable = gvds_kind_is_integer(kind) || gvds_kind_is_timestamp(kind) ||
                       kind == GVDS_DATE || kind == GVDS_BOOL || kind == GVDS_UUID;
    return is_sortable ? gvds_mongo_usual_types(column) : 0;
}

/* The server sorts NULL as the least value, and takes each field once. */
static bool can_sort(const struct gvds_query *query, const struct gvds_condition *condition)
{
    const size_t most_keys = 32;
    if (query->order.count > most_keys)
        return false;
    GVDS_EACH(key, query->order) {
        if (key->expr->op != GVDS_OP_COLUMN)
            return false;
        const struct gvds_column *column = gvds_column_of(key->expr);
        if (!sortable_types(query->from->table, column) ||
            (key->nulls_first == key->descending && !(column->flags & GVDS_COLUMN_NOT_NULL) &&
             !excludes_null(condition, key->expr->index)))
            return false;
        for (const struct gvds_sort_key *earlier = query->order.items; earlier < key; earlier++)
            if (earlier->expr->index == key->expr->index)
                return false;
    }
    return true;
}

/* Whether the condition is `column = value`, perhaps among others. */
static bool names_one_value(const struct gvds_condition *condition, size_t column)
{
    GVDS_EACH(part, condition->parts)
        if (condition->test == GVDS_TEST_AND && names_one_value(part, column))
            return true;
    return condition->test == GVDS_TEST_IN && condition->column == column &&
           condition->givens.count == 1;
}

static bool is_unique(const struct gvds_table *table, size_t column)
{
    GVDS_EACH(index, table->indexes)
        GVDS_EACH(part, index->columns)
            if (index->unique && *part == column)
                return true;
    return false;
}

static bool picks_one_row(const struct gvds_table *table, const struct gvds_condition *condition)
{
    GVDS_EACH(index, table->indexes) {
        bool is_named = index->unique;
        GVDS_EACH(column, index->columns)
            is_named = is_named && names_one_value(condition, *column);
        if (is_named)
            return true;
    }
    return false;
}

/*
 * $set takes given values. It is not used where one column may lie inside another, as JSON may
 * hold, nor where a unique index could stop it after some rows.
 */
static bool can_assign(const struct gvds_write *write, const struct gvds_condition *condition)
{
    const struct gvds_table *table = write->target->table;
    for (size_t i = 0; i < write->columns.count; i++) {
        const struct gvds_column *column = &table->columns.items[write->columns.items[i]];
        const struct gvds_expr *value = write->values.items[i];
        if (!value || !gvds_expr_is_given(value) || !column->traits || gvds_mongo_is_key(column) ||
            (column->traits & (GVDS_MONGO_UNREACHABLE | GVDS_MONGO_WHOLE)) ||
            column->type.kind == GVDS_JSON ||
            (is_unique(table, write->columns.items[i]) && !picks_one_row(table, condition)))
            return false;
    }
    return true;
}

static enum gvds_push exact_if(bool is_exact)
{
    return is_exact ? GVDS_PUSH_EXACT : GVDS_PUSH_NEVER;
}

static void offer_select(const struct gvds_query *query, const struct gvds_condition *condition,
                         struct gvds_reply *reply)
{
    if (gvds_query_is_count(query))
        reply->groups = reply->outputs = GVDS_PUSH_EXACT;
    reply->order = exact_if(!query->is_grouped && can_sort(query, condition));
    reply->limit = exact_if(!query->is_grouped);
    if (picks_one_row(query->from->table, condition))
        reply->rows = 1;
}

void gvds_mongo_offer(struct gvds_site *site, const struct gvds_request *request,
                      struct gvds_reply *reply)
{
    (void)site;
    struct gvds_request judged = *request;
    if (request->kind == GVDS_REQUEST_CREATE_VIEW)
        judged.kind = GVDS_REQUEST_SELECT;
    const struct gvds_relation *relation = gvds_document_offer(&judged, gvds_mongo_judge, reply);
    if (!relation || relation->kind != GVDS_RELATION_TABLE || judged.kind != request->kind)
        return;
    bool is_select = request->kind == GVDS_REQUEST_SELECT;
    struct gvds_arena arena = {0};
    struct gvds_condition condition;
    if (gvds_condition_reduce(relation,
                              is_select ? request->query->filters : request->write.filters,
                              gvds_mongo_judge, &condition, &arena)) {
        if (is_select)
            offer_select(request->query, &condition, reply);
        else
            reply->outputs = exact_if(can_assign(&request->write, &condition));
    }
    gvds_arena_free(&arena);
}

static bool parse_command(const char *text, bson_value_t *command, struct gvds_arena *arena,
                          struct gvds_diag *diag)
{
    struct gvds_value json;
    bson_t document;
    if (!gvds_value_parse(GVDS_JSON, text, strlen(text), &json, arena, diag) ||
        !gvds_mongo_from_json(&json, command, arena, diag))
        return false;
    return (command->value_type == BSON_TYPE_DOCUMENT && gvds_bson_view(command, &document) &&
            !bson_empty(&document)) ||
           gvds_fail(diag, GVDS_STATE_SYNTAX, "a command is a JSON object, such as {\"ping\": 1}");
}

bool gvds_mongo_probe(struct gvds_link *link, const char *native_text,
                      const struct gvds_query *query, struct gvds_columns *columns,
                      struct gvds_arena *arena, struct gvds_call *call)
{
    (void)link;
    bson_value_t command;
    if (query)
        return gvds_fail(&call->diag, GVDS_STATE_SYNTAX,
                         "the function is unknown, and MongoDB has no SQL functions of its own");
    return parse_command(native_text, &command, arena, &call->diag) &&
           GVDS_APPEND(arena, *columns, native_column);
}

static bool plan_rows(struct gvds_mongo_program *program, const struct gvds_relation *relation,
                      struct gvds_exprs filters, struct gvds_exprs outputs,
                      struct gvds_arena *arena)
{
    struct gvds_indexes columns = {0};
    GVDS_EACH(output, outputs)
        if (!GVDS_APPEND(arena, columns, (*output)->index))
            return false;
    return gvds_mongo_shape_init(&program->shape, relation->table, columns, arena) &&
           gvds_condition_reduce(relation, filters, gvds_mongo_judge, &program->condition, arena) &&
           gvds_mongo_watch(&program->shape, &program->condition, arena);
}

static void explain_rows(struct gvds_buffer *text, const char *verb,
                         const struct gvds_mongo_program *program)
{
    const struct gvds_table *table = program->shape.table;
    gvds_buffer_format(text, "%s %s.%s", verb, table->schema, table->name);
    if (!gvds_condition_is_always(&program->condition)) {
        gvds_buffer_add_string(text, " filter ");
        gvds_mongo_explain_filter(text, table, &program->condition);
    }
}

static void explain_columns(struct gvds_buffer *text, const char *word,
                            const struct gvds_table *table, struct gvds_indexes columns)
{
    for (size_t i = 0; i < columns.count; i++)
        gvds_buffer_format(text, "%s %s", i ? "," : word,
                           table->columns.items[columns.items[i]].name);
}

static bool plan_select(struct gvds_mongo_program *program, struct gvds_buffer *text,
                        struct gvds_arena *arena)
{
    const struct gvds_query *query = program->request->query;
    const struct gvds_table *table = query->from->table;
    program->start = gvds_mongo_start_select;
    program->is_count = query->is_grouped;
    if (!plan_rows(program, query->from, query->filters,
                   program->is_count ? (struct gvds_exprs){0} : query->outputs, arena))
        return false;
    /* The server sends one small document faster than it projects it. */
    program->shape.is_whole |=
        !(table->traits & GVDS_MONGO_BULKY) && picks_one_row(table, &program->condition);
    explain_rows(text, program->is_count ? "count" : "find", program);
    if (!program->shape.is_whole)
        explain_columns(text, " project", table, program->shape.outputs);
    GVDS_EACH(key, query->order) {
        const struct gvds_column *column = gvds_column_of(key->expr);
        if (!gvds_mongo_shape_test(&program->shape, key->expr->index, sortable_types(table, column),
                                   arena))
            return false;
        gvds_buffer_format(text, "%s %s%s", key == query->order.items ? " sort" : ",", column->name,
                           key->descending ? " descending" : "");
    }
    gvds_buffer_format(text, "%s%s", query->offset ? " skip" : "", query->limit ? " limit" : "");
    return true;
}

static bool plan_native(struct gvds_mongo_program *program, struct gvds_buffer *text,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    const struct gvds_query *query = program->request->query;
    program->start = gvds_mongo_start_native;
    program->is_native = true;
    gvds_buffer_add_string(text, query->from->native_text);
    return parse_command(query->from->native_text, &program->command, arena, diag) &&
           plan_rows(program, query->from, query->filters, query->outputs, arena);
}

static bool plan_write(struct gvds_mongo_program *program, struct gvds_buffer *text,
                       struct gvds_arena *arena)
{
    const struct gvds_write *write = &program->request->write;
    program->start = gvds_mongo_start_write;
    if (!plan_rows(program, write->target, write->filters, (struct gvds_exprs){0}, arena))
        return false;
    explain_rows(text, write->columns.count ? "update" : "delete", program);
    explain_columns(text, " set", write->target->table, write->columns);
    return true;
}

static bool plan_definition(struct gvds_mongo_program *program, const struct gvds_site *site,
                            struct gvds_buffer *text, struct gvds_diag *diag)
{
    static const char *const commands[] = {
        [GVDS_REQUEST_CREATE_TABLE] = "create",    [GVDS_REQUEST_CREATE_INDEX] = "createIndexes",
        [GVDS_REQUEST_CREATE_VIEW] = "create",     [GVDS_REQUEST_DROP_TABLE] = "drop",
        [GVDS_REQUEST_DROP_INDEX] = "dropIndexes", [GVDS_REQUEST_DROP_VIEW] = "drop",
    };
    const struct gvds_request *request = program->request;
    const struct gvds_definition *definition = &request->definition;
    bool is_index =
        request->kind == GVDS_REQUEST_CREATE_INDEX || request->kind == GVDS_REQUEST_DROP_INDEX;
    program->start = gvds_mongo_start_definition;
    program->database = is_index && definition->subject ? definition->subject->table->schema
                        : definition->schema            ? definition->schema
                                                        : site->database;
    if (!program->database)
        return gvds_fail(diag, GVDS_STATE_NO_SUCH_SCHEMA,
                         "the URL names no database, so write one before the name");
    gvds_buffer_format(text, "%s %s.%s", commands[request->kind], program->database,
                       definition->name ? definition->name : "");
    return gvds_mongo_check_definition(request, diag);
}

struct gvds_program *gvds_mongo_compile(struct gvds_site *site, const struct gvds_request *request,
                                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_mongo_program *program = GVDS_NEW(arena, struct gvds_mongo_program);
    if (!program)
        return NULL;
    program->request = request;
    program->database = site->database ? site->database : "admin";
    struct gvds_buffer text = {0};
    bool ok;
    if (gvds_request_is_definition(request->kind))
        ok = plan_definition(program, site, &text, diag);
    else if (request->kind != GVDS_REQUEST_SELECT)
        ok = plan_write(program, &text, arena);
    else if (request->query->from->kind == GVDS_RELATION_NATIVE)
        ok = plan_native(program, &text, arena, diag);
    else
        ok = plan_select(program, &text, arena);
    if (ok && !text.failed)
        program->base.text = gvds_arena_text(arena, text.bytes, text.size);
    gvds_buffer_free(&text);
    return program->base.text ? &program->base : NULL;
}

/* The writer's entry points. */
#include "backends/sql/writer.h"

static struct gvds_sql_writer start_writer(struct gvds_sql_target target,
                                           const struct gvds_request *request,
                                           struct gvds_sql_program *program,
                                           struct gvds_arena *arena)
{
    struct gvds_sql_writer writer = {
        .dialect = target.dialect,
        .source_collation = target.source_collation,
        .program = program,
        .arena = arena,
        .is_definition = gvds_request_is_definition(request->kind),
    };
    if (!writer.is_definition && request->kind != GVDS_REQUEST_SELECT)
        writer.target = request->write.target;
    if (writer.is_definition && target.dialect->for_definitions)
        writer.dialect = target.dialect->for_definitions;
    program->dialect = target.dialect;
    program->request = request;
    return writer;
}

static bool finish_writer(struct gvds_sql_writer *writer, struct gvds_diag *diag)
{
    const char *text = gvds_buffer_string(&writer->out);
    if (text && writer->refusal)
        gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                  "%s has no exact equivalent of this statement, because of %s",
                  writer->dialect->name, writer->refusal);
    else if (text)
        writer->program->base.text = gvds_arena_text(writer->arena, text, writer->out.size);
    gvds_buffer_free(&writer->out);
    return writer->program->base.text;
}

static bool scans_native(const struct gvds_request *request)
{
    return request->kind == GVDS_REQUEST_SELECT && request->query->from &&
           request->query->from->kind == GVDS_RELATION_NATIVE;
}

static bool only_picks_columns(const struct gvds_query *query)
{
    GVDS_EACH(output, query->outputs)
        if ((*output)->op != GVDS_OP_COLUMN)
            return false;
    return !query->distinct && !query->is_grouped;
}

static bool is_bare_native(const struct gvds_request *request)
{
    const struct gvds_query *query = request->query;
    return scans_native(request) && only_picks_columns(query) && !query->filters.count &&
           !query->order.count && !query->limit && !query->offset;
}

static void judge_change(struct gvds_sql_writer *writer, const struct gvds_request *request,
                         struct gvds_reply *reply)
{
    struct gvds_request unfiltered = *request;
    unfiltered.write.filters.count = 0;
    gvds_sql_put_change(writer, &unfiltered);
    reply->outputs = gvds_sql_verdict(writer);
    reply->from = reply->groups = reply->order = reply->limit = GVDS_PUSH_EXACT;
    writer->depth += GVDS_SQL_QUERY_DEPTH;
    for (size_t i = 0; i < request->write.filters.count; i++) {
        gvds_sql_put_filters(writer, "",
                             (struct gvds_exprs){request->write.filters.items + i, 1, 0});
        reply->filters[i] = gvds_sql_verdict(writer);
    }
}

void gvds_sql_offer(struct gvds_sql_target target, const struct gvds_request *request,
                    struct gvds_reply *reply)
{
    struct gvds_arena arena = {0};
    struct gvds_sql_program program = {0};
    struct gvds_sql_writer writer = start_writer(target, request, &program, &arena);
    /* Parts that are accepted one by one get bracketed when they are many. */
    writer.depth = 2 * GVDS_SQL_EXPR_DEPTH;
    if (!request->query)
        judge_change(&writer, request, reply);
    else if (request->kind == GVDS_REQUEST_INSERT)
        gvds_sql_judge_query(&writer, request->query, GVDS_SQL_IN_INSERT, reply);
    else
        gvds_sql_judge_query(&writer, request->query,
                             writer.is_definition ? GVDS_SQL_IN_VIEW : GVDS_SQL_AT_TOP, reply);
    if (request->query && scans_native(request) && reply->from == GVDS_PUSH_NEVER) {
        /* Text that cannot be nested can still be sent alone. */
        for (size_t i = 0; i < request->query->filters.count; i++)
            reply->filters[i] = GVDS_PUSH_NEVER;
        reply->from = GVDS_PUSH_EXACT;
        reply->groups = reply->order = reply->limit = GVDS_PUSH_NEVER;
        reply->outputs = only_picks_columns(request->query) ? GVDS_PUSH_EXACT : GVDS_PUSH_NEVER;
    }
    gvds_buffer_free(&writer.out);
    gvds_arena_free(&arena);
}

static bool describe_outputs(const struct gvds_query *query, struct gvds_sql_program *program,
                             struct gvds_arena *arena)
{
    program->shows_stored = !query->distinct && !query->is_grouped;
    GVDS_EACH(output, query->outputs)
        if (!GVDS_APPEND(arena, program->outputs, (*output)->type) ||
            (program->is_native && !GVDS_APPEND(arena, program->picks, (*output)->index)))
            return false;
    return true;
}

bool gvds_sql_write(struct gvds_sql_target target, const struct gvds_request *request,
                    struct gvds_sql_program *program, struct gvds_arena *arena,
                    struct gvds_diag *diag)
{
    struct gvds_sql_writer writer = start_writer(target, request, program, arena);
    program->is_native = is_bare_native(request);
    if (program->is_native)
        gvds_sql_put(&writer, request->query->from->native_text);
    else if (request->kind == GVDS_REQUEST_SELECT)
        gvds_sql_put_query(&writer, request->query, GVDS_SQL_AT_TOP);
    else if (writer.is_definition)
        gvds_sql_put_definition(&writer, request);
    else
        gvds_sql_put_change(&writer, request);
    return finish_writer(&writer, diag) && (request->kind != GVDS_REQUEST_SELECT ||
                                            describe_outputs(request->query, program, arena));
}

const char *gvds_sql_write_probe(struct gvds_sql_target target, const struct gvds_query *query,
                                 struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_request request = {.kind = GVDS_REQUEST_SELECT,
                                   .query = (struct gvds_query *)query};
    struct gvds_sql_program program = {0};
    struct gvds_sql_writer writer = start_writer(target, &request, &program, arena);
    writer.is_probe = true;
    gvds_sql_put_query(&writer, query, GVDS_SQL_AT_TOP);
    return finish_writer(&writer, diag) ? program.base.text : NULL;
}

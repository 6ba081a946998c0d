/* What the server can be asked, and the programs that ask it. */
#include "backends/elasticsearch/elasticsearch.h"
#include "backends/elasticsearch/query.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"

/* A native text is the names of indexes, then the body of a search. */
static bool compile_native(struct es_program *program, const char *text, struct gvds_arena *arena,
                           struct gvds_diag *diag)
{
    static const char *const sizing[] = {
        "size",     "from", "aggs",        "aggregations", "track_total_hits",
        "collapse", "knn",  "search_after"};
    const char *brace = text + strcspn(text, "{");
    struct gvds_scanner index = {text, brace};
    gvds_scanner_trim(&index);
    size_t size = gvds_scanner_left(&index);
    struct gvds_value json;
    const struct es_node *body = es_parse(brace, strlen(brace), arena);
    if (!size || memchr(index.at, ' ', size) || *index.at == '_' || !body ||
        !gvds_value_parse(GVDS_JSON, brace, strlen(brace), &json, arena, diag))
        return gvds_fail(diag, GVDS_STATE_SYNTAX,
                         "the native text must be an index and the JSON body of a search, such as "
                         "articles {\"query\": {\"match\": {\"title\": \"fox\"}}}");
    for (size_t i = 0; i < GVDS_COUNT(sizing); i++)
        program->is_verbatim |= es_get(body, sizing[i]) != NULL;
    program->body = gvds_bytes(GVDS_JSON, brace + 1, body->first ? body->written.size - 2 : 0);
    program->index = gvds_arena_text(arena, index.at, size);
    program->base.text = text;
    return program->index;
}

bool es_probe(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
              struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call)
{
    static const struct {
        const char *name;
        enum gvds_kind kind;
        enum es_role role;
    } hit[] = {
        {"_index", GVDS_TEXT, ES_INDEX},
        {"_id", GVDS_TEXT, ES_ID},
        {"_score", GVDS_FLOAT64, ES_SCORE},
        {"_doc", GVDS_JSON, ES_DOC},
    };
    (void)link;
    if (query)
        return gvds_fail(&call->diag, GVDS_STATE_SYNTAX,
                         "the function is unknown, and Elasticsearch has none of its own");
    struct es_program unused = {0};
    bool ok = compile_native(&unused, native_text, arena, &call->diag);
    for (size_t i = 0; ok && i < GVDS_COUNT(hit); i++)
        ok = GVDS_APPEND(arena, *columns, es_own_column(hit[i].name, hit[i].kind, hit[i].role, 0));
    return ok;
}

static bool compile_filters(struct es_program *program, const struct gvds_relation *relation,
                            struct gvds_exprs filters, struct gvds_arena *arena)
{
    if (!gvds_condition_reduce(relation, filters, es_judge, &program->condition, arena))
        return false;
    es_condition_unify(relation->table, &program->condition);
    program->is_by_id = es_table_traits(relation->table).is_direct &&
                        gvds_condition_has_keys(&program->condition, ES_ID_COLUMN);
    return true;
}

static bool is_delete_by_id(const struct gvds_write *write)
{
    struct gvds_arena arena = {0};
    struct es_program program = {0};
    bool is_by_id = compile_filters(&program, write->target, write->filters, &arena) &&
                    program.is_by_id && es_condition_tests_only_ids(&program.condition);
    gvds_arena_free(&arena);
    return is_by_id;
}

/* An UPDATE is never pushed: the server's partial update rewrites every number as a double. */
void es_offer(struct gvds_site *site, const struct gvds_request *request, struct gvds_reply *reply)
{
    (void)site;
    const struct gvds_relation *relation = gvds_document_offer(request, es_judge, reply);
    if (!relation || relation->kind != GVDS_RELATION_TABLE)
        return;
    if (request->kind == GVDS_REQUEST_DELETE && is_delete_by_id(&request->write))
        reply->outputs = GVDS_PUSH_EXACT;
    if (request->kind != GVDS_REQUEST_SELECT)
        return;
    if (gvds_query_is_count(request->query))
        reply->groups = reply->outputs = GVDS_PUSH_EXACT;
    else if (!request->query->is_grouped)
        reply->limit = GVDS_PUSH_EXACT;
}

static bool reads_all(const struct gvds_table *table, struct gvds_indexes outputs)
{
    size_t listed = 0, read = 0;
    const unsigned hidden = GVDS_COLUMN_UNLISTED | GVDS_COLUMN_INTERNAL;
    GVDS_EACH(column, table->columns)
        listed += !(column->flags & hidden);
    GVDS_EACH(output, outputs) {
        if (*output == ES_DOC_COLUMN || *output == ES_RECORD_COLUMN)
            return false; /* they hold every field */
        read += !(table->columns.items[*output].flags & hidden);
    }
    return read >= listed;
}

static bool compile_outputs(struct es_program *program, const struct gvds_query *query,
                            struct gvds_arena *arena)
{
    program->is_count = query->is_grouped;
    for (size_t i = 0; !program->is_count && i < query->outputs.count; i++) {
        const struct gvds_expr *output = query->outputs.items[i];
        enum es_role role = es_column_traits(gvds_column_of(output)).role;
        program->needs_source |= role != ES_ID;
        program->needs_record |= role == ES_RECORD;
        if (!GVDS_APPEND(arena, program->outputs, output->index))
            return false;
    }
    return true;
}

static const char *explain(const struct es_program *program, struct gvds_arena *arena)
{
    struct gvds_buffer text = {0};
    if (program->request->kind == GVDS_REQUEST_DELETE) {
        gvds_buffer_format(&text, "POST /%s/_bulk: delete by id", program->index);
    } else if (program->is_by_id && !program->is_count) {
        gvds_buffer_format(&text, "GET /%s/_doc/<id>, or _mget", program->index);
    } else {
        gvds_buffer_format(&text, "POST /%s/_search: %s", program->index,
                           program->is_count ? "count " : "");
        es_query_explain(&text, program->table, &program->condition);
    }
    const char *kept = gvds_buffer_string(&text) ? gvds_arena_string(arena, text.bytes) : NULL;
    gvds_buffer_free(&text);
    return kept;
}

static bool compile_statement(struct es_program *program, struct gvds_arena *arena,
                              struct gvds_diag *diag)
{
    const struct gvds_request *request = program->request;
    bool is_select = request->kind == GVDS_REQUEST_SELECT;
    const struct gvds_relation *relation = is_select ? request->query->from : request->write.target;
    program->table = relation->table;
    if (is_select && !compile_outputs(program, request->query, arena))
        return false;
    if (relation->kind == GVDS_RELATION_NATIVE)
        return compile_native(program, relation->native_text, arena, diag);
    program->index = relation->table->name;
    program->is_star =
        is_select && !program->is_count && reads_all(program->table, program->outputs);
    program->needs_source |= program->is_star;
    if (!compile_filters(program, relation,
                         is_select ? request->query->filters : request->write.filters, arena))
        return false;
    program->base.text = explain(program, arena);
    return program->base.text;
}

struct gvds_program *es_compile(struct gvds_site *site, const struct gvds_request *request,
                                struct gvds_arena *arena, struct gvds_diag *diag)
{
    (void)site;
    struct es_program *program = GVDS_NEW(arena, struct es_program);
    if (!program)
        return NULL;
    program->request = request;
    bool ok = gvds_request_is_definition(request->kind)
                  ? es_compile_definition(program, arena, diag)
                  : compile_statement(program, arena, diag);
    return ok ? &program->base : NULL;
}

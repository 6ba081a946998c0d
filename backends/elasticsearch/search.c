/*
 * Running a program. A scan first asks for one plain page, which leaves nothing open on the
 * server. If there is more, it starts again with a scroll, so that all rows are of one snapshot.
 */
#include <inttypes.h>

#include "backends/elasticsearch/elasticsearch.h"
#include "backends/elasticsearch/query.h"
#include "base/expr/scan.h"
#include "base/os/clock.h"

#define SCROLL_LIFE "10m"

enum {
    FIRST_PAGE = 1000,
    PAGE_BYTES = 2 << 20, /* what the pages of a scroll aim at */
    MAX_IDS_TO_GET = 10000,
    CLEAN_UP_MS = 500,
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool is_native(const struct es_program *program)
{
    return !gvds_is_null(&program->body);
}

static int64_t page_limit(const struct es_program *program)
{
    return is_native(program) ? ES_LARGEST_PAGE : es_table_traits(program->table).page_limit;
}

/* How many hits the statement can use. */
static int64_t hits_wanted(const struct es_run *run)
{
    return run->to_give > INT64_MAX - run->to_skip ? INT64_MAX : run->to_skip + run->to_give;
}

static bool send_request(struct gvds_link *link, enum es_phase phase, enum es_effect effect,
                         struct gvds_call *call)
{
    link->run.phase = phase;
    link->run.awaits_reply = true;
    return es_http_send(&link->http, link->http.body.size ? "POST" : "GET", effect, call);
}

/* A proxy may rewrite a path that has other characters, encoded or not. */
static bool is_plain_id(const struct gvds_value *id)
{
    for (size_t i = 0; i < id->size; i++) {
        char c = id->bytes[i];
        if (!gvds_ascii_is_letter(c) && !gvds_ascii_is_digit(c) && c != '-' && c != '_')
            return false;
    }
    return true;
}

static bool ask_by_id(struct gvds_link *link, struct gvds_values ids, struct gvds_call *call)
{
    struct es_http *http = &link->http;
    const struct es_program *program = link->run.program;
    if (ids.count == 1 && is_plain_id(ids.items)) {
        es_http_begin(http, program->index, "/_doc/");
        gvds_buffer_add(&http->url, ids.items->bytes, ids.items->size);
    } else {
        es_http_begin(http, program->index, "/_mget");
        gvds_buffer_add_string(&http->body, "{\"ids\":[");
        GVDS_EACH(id, ids) {
            es_write_comma(&http->body);
            es_write_string(&http->body, *id);
        }
        gvds_buffer_add_string(&http->body, "]}");
    }
    if (!program->needs_source)
        gvds_buffer_add_string(&http->url, "?_source=false");
    return send_request(link, ES_GETTING, ES_READS, call);
}

static bool ask_to_search(struct gvds_link *link, enum es_phase phase, int64_t size,
                          struct gvds_call *call)
{
    struct es_http *http = &link->http;
    const struct es_run *run = &link->run;
    es_http_begin(http, run->program->index, "/_search?allow_partial_search_results=false");
    http->may_cut = phase == ES_SEARCHING && !run->program->is_verbatim;
    if (phase == ES_SCROLLING)
        gvds_buffer_add_string(&http->url, "&scroll=" SCROLL_LIFE);
    gvds_buffer_add_char(&http->body, '{');
    if (phase == ES_SCROLLING || run->program->is_count)
        gvds_buffer_format(&http->body, "\"size\":%" PRId64 ",\"track_total_hits\":true", size);
    else if (!run->program->is_verbatim)
        gvds_buffer_format(&http->body, "\"size\":%" PRId64 ",\"track_total_hits\":%" PRId64, size,
                           size + 1);
    if (run->search.size)
        es_write_comma(&http->body);
    gvds_buffer_add(&http->body, run->search.bytes, run->search.size);
    gvds_buffer_add_char(&http->body, '}');
    return send_request(link, phase, ES_READS, call);
}

static void write_scroll_id(struct gvds_link *link)
{
    es_http_begin(&link->http, NULL, "/_search/scroll");
    gvds_buffer_add_string(&link->http.body, "{\"scroll_id\":");
    gvds_buffer_add(&link->http.body, link->scroll_id.bytes, link->scroll_id.size);
}

static bool ask_to_scroll(struct gvds_link *link, struct gvds_call *call)
{
    write_scroll_id(link);
    gvds_buffer_add_string(&link->http.body, ",\"scroll\":\"" SCROLL_LIFE "\"}");
    return send_request(link, ES_SCROLLING, ES_ADVANCES, call);
}

/* Never only some fields: to filter _source, the server rewrites its numbers as doubles. */
static bool write_search(struct gvds_link *link, const struct gvds_condition *bound)
{
    const struct es_program *program = link->run.program;
    struct gvds_buffer members = {0};
    gvds_buffer_format(&members,
                       "%s%s%s\"query\":", program->is_count ? "" : "\"sort\":[\"_doc\"],",
                       program->needs_source ? "" : "\"_source\":false,",
                       program->needs_record ? "\"seq_no_primary_term\":true," : "");
    bool ok = es_query_write(&members, program->table, bound, &link->arena);
    return es_buffer_finish(&members, GVDS_JSON, &link->run.search, &link->arena) && ok;
}

static bool find_ids(const struct gvds_condition *bound, struct gvds_values *ids,
                     struct gvds_arena *arena)
{
    if (!gvds_condition_keys(bound, ES_ID_COLUMN, ids, arena))
        return false;
    size_t kept = 0;
    GVDS_EACH(id, *ids)
        if (es_id_is_possible(id))
            ids->items[kept++] = *id;
    ids->count = kept;
    return true;
}

static bool start_select(struct gvds_link *link, const struct gvds_value *params,
                         struct gvds_call *call)
{
    struct es_run *run = &link->run;
    const struct es_program *program = run->program;
    run->to_skip = gvds_row_bound(program->request->query->offset, params, 0);
    run->to_give = gvds_row_bound(program->request->query->limit, params, INT64_MAX);
    run->search = program->body;
    es_stamp(link);
    if (!es_rows_prepare(link))
        return false;
    if (!is_native(program)) {
        struct gvds_condition bound;
        struct gvds_values ids;
        if (!gvds_condition_bind(&program->condition, params, &bound, &link->arena))
            return false;
        if (program->is_by_id && !program->is_count) {
            if (!find_ids(&bound, &ids, &link->arena))
                return false;
            if (ids.count <= MAX_IDS_TO_GET)
                return !ids.count || ask_by_id(link, ids, call);
        }
        if (!write_search(link, &bound))
            return false;
    }
    int64_t size = least(hits_wanted(run), least(FIRST_PAGE, page_limit(program)));
    return ask_to_search(link, ES_SEARCHING, program->is_count ? 0 : size, call);
}

static bool run_delete(struct gvds_link *link, const struct gvds_value *params,
                       struct gvds_call *call)
{
    struct gvds_condition bound;
    struct gvds_values ids;
    return gvds_condition_bind(&link->run.program->condition, params, &bound, &link->arena) &&
           find_ids(&bound, &ids, &link->arena) && es_delete_ids(link, ids, call);
}

static bool fail_run(struct gvds_link *link, struct gvds_call *call)
{
    struct es_run *run = &link->run;
    run->outcome->is_stale |= !gvds_request_is_definition(run->program->request->kind) &&
                              gvds_diag_is(&call->diag, GVDS_STATE_NO_SUCH_TABLE);
    run->outcome->is_unsent = link->http.is_lost && !link->http.sends && !link->scroll_id.size &&
                              !run->outcome->changed_rows &&
                              gvds_diag_is(&call->diag, GVDS_STATE_LINK_LOST);
    es_cancel(link);
    return false;
}

bool es_start(struct gvds_link *link, const struct gvds_program *base,
              const struct gvds_batch *params, struct gvds_outcome *outcome, struct gvds_call *call)
{
    const struct es_program *program = (const struct es_program *)base;
    const struct gvds_value *values = params ? params->values : NULL;
    enum gvds_request_kind kind = program->request->kind;
    link->run = (struct es_run){.program = program, .outcome = outcome, .unread = -1};
    gvds_arena_reset(&link->arena);
    bool ok = kind == GVDS_REQUEST_SELECT   ? start_select(link, values, call)
              : kind == GVDS_REQUEST_DELETE ? run_delete(link, values, call)
                                            : es_run_definition(link, call);
    return ok || fail_run(link, call);
}

static bool take_documents(struct gvds_link *link, struct gvds_call *call)
{
    struct es_http *http = &link->http;
    link->run.phase = ES_FINISHED;
    if (http->status == 404 && es_has(http->reply, "found", "false"))
        return true;
    if (!es_http_check(http, call))
        return false;
    link->run.hit = http->body.size ? es_first(es_get(http->reply, "docs")) : http->reply;
    if (!link->run.hit)
        return es_fail(&call->diag, http->status, NULL);
    for (const struct es_node *document = link->run.hit; document; document = document->next)
        if (!es_get(document, "found"))
            return es_fail(&call->diag, http->status, es_get(document, "error"));
    return true;
}

static bool check_whole(const struct es_http *http, struct gvds_diag *diag)
{
    const struct es_node *shards = es_get(http->reply, "_shards");
    const struct es_node *cause = es_get(es_first(es_get(shards, "failures")), "reason");
    struct gvds_value reason = es_text(cause, "reason");
    int64_t total = es_integer(shards, "total", 0),
            successful = es_integer(shards, "successful", 0);
    if (es_has(http->reply, "timed_out", "true"))
        return gvds_fail(diag, GVDS_STATE_TIMEOUT, "the search timed out on the server");
    if (successful < total || es_integer(shards, "failed", 0))
        return gvds_fail(diag, GVDS_STATE_GENERAL,
                         "only %" PRId64 " of %" PRId64 " shards answered the search%s%.*s",
                         successful, total, reason.size ? ": " : "", ES_SHOW(reason));
    return es_get(http->reply, "hits") || es_fail(diag, http->status, NULL);
}

/* Even a reply that has failed may have opened a scroll. */
static bool keep_scroll_id(struct gvds_link *link)
{
    const struct es_node *id = es_get(link->http.reply, "_scroll_id");
    if (id) {
        gvds_buffer_clear(&link->scroll_id);
        gvds_buffer_add(&link->scroll_id, id->written.bytes, id->written.size);
    }
    return !link->scroll_id.failed;
}

static bool add_count(int64_t count, struct gvds_batch *rows)
{
    struct gvds_value *row = gvds_batch_add(rows);
    for (size_t i = 0; row && i < rows->width; i++)
        row[i] = gvds_integer(GVDS_INT64, count);
    return row;
}

static bool take_scrolled(struct es_run *run, int64_t count, int64_t total, struct gvds_diag *diag)
{
    run->unread = (run->unread < 0 ? total : run->unread) - count;
    if (run->unread <= 0)
        run->phase = ES_FINISHED;
    return count || run->unread <= 0 ||
           gvds_fail(diag, GVDS_STATE_GENERAL, "the scroll ended %" PRId64 " documents short",
                     run->unread);
}

/* The first reply, which may have been cut, shows how large the hits are. */
static bool start_scroll(struct gvds_link *link, struct gvds_call *call)
{
    static const char mark[] = "\"_index\":";
    const struct gvds_buffer *first = &link->http.received;
    const char *at = first->bytes, *end = at + first->size;
    int64_t count = 0;
    for (; (at = memmem(at, (size_t)(end - at), mark, strlen(mark))); at++)
        count++;
    int64_t size = PAGE_BYTES * count / (int64_t)first->size + 1;
    link->run.hit = NULL;
    return ask_to_search(link, ES_SCROLLING, least(size, page_limit(link->run.program)), call);
}

static bool take_hits(struct gvds_link *link, struct gvds_batch *rows, struct gvds_call *call)
{
    struct es_http *http = &link->http;
    struct es_run *run = &link->run;
    if (http->may_cut && !http->status)
        return start_scroll(link, call);
    if (!keep_scroll_id(link) || !es_http_check(http, call) || !check_whole(http, &call->diag))
        return false;
    const struct es_node *hits = es_get(http->reply, "hits");
    int64_t count = 0, total = es_integer(es_get(hits, "total"), "value", -1);
    if (total < 0 && !run->program->is_verbatim)
        return es_fail(&call->diag, http->status, NULL);
    run->hit = es_first(es_get(hits, "hits"));
    for (const struct es_node *hit = run->hit; hit; hit = hit->next)
        count++;
    if (run->phase == ES_SCROLLING)
        return take_scrolled(run, count, total, &call->diag);
    run->phase = ES_FINISHED;
    run->extra = es_get(http->reply, "aggregations");
    if (run->program->is_count)
        return add_count(total, rows);
    return run->program->is_verbatim || count >= least(total, hits_wanted(run)) ||
           start_scroll(link, call);
}

static bool give_hit(struct gvds_link *link, struct gvds_batch *rows, struct gvds_call *call)
{
    struct es_run *run = &link->run;
    const struct es_node *hit = run->hit;
    run->hit = hit->next;
    if (run->program->is_by_id && es_has(hit, "found", "false"))
        return true;
    if (run->to_skip) {
        run->to_skip--;
        return true;
    }
    run->to_give--;
    return es_rows_add(link, hit, rows, call);
}

static bool is_done(const struct es_run *run)
{
    return !run->awaits_reply &&
           (!run->to_give || (run->phase == ES_FINISHED && !run->hit && !run->extra));
}

static bool step(struct gvds_link *link, struct gvds_batch *rows, struct gvds_call *call)
{
    struct es_run *run = &link->run;
    if (run->awaits_reply) {
        run->awaits_reply = false;
        return es_http_receive(&link->http, call) &&
               (run->phase == ES_GETTING ? take_documents(link, call)
                                         : take_hits(link, rows, call));
    }
    if (run->hit)
        return give_hit(link, rows, call);
    if (!run->extra)
        return ask_to_scroll(link, call);
    struct es_node source = *run->extra, hit = {.type = ES_OBJECT, .first = &source};
    source.key = gvds_string("_source");
    source.next = NULL;
    run->extra = NULL;
    return es_rows_add(link, &hit, rows, call);
}

bool es_next(struct gvds_link *link, struct gvds_batch *rows, bool *done, struct gvds_call *call)
{
    while (!is_done(&link->run) && !gvds_batch_is_full(rows))
        if (!step(link, rows, call))
            return fail_run(link, call);
    *done = is_done(&link->run);
    if (*done)
        es_cancel(link);
    return true;
}

/* The server stops a search whose connection closes, and in time drops a scroll that we cannot. */
void es_cancel(struct gvds_link *link)
{
    es_http_abandon(&link->http);
    if (!link->scroll_id.size)
        return;
    struct gvds_call brief = {.deadline_ms = gvds_clock_ms() + CLEAN_UP_MS};
    write_scroll_id(link);
    gvds_buffer_add_char(&link->http.body, '}');
    es_http_call(&link->http, "DELETE", ES_READS, &brief);
    gvds_diag_clear(&brief.diag);
    gvds_buffer_clear(&link->scroll_id);
}

/*
 * The change token of a table: how far each copy of each shard has been written and refreshed.
 *
 * Requests cannot be pipelined, so a search is stamped with the token that the link last checked.
 * That is sound because no part of a token ever comes back to an earlier value.
 */
#include <xxhash.h>

#include "backends/elasticsearch/elasticsearch.h"

/* Reopening an index restarts its count of refreshes, but makes a new commit. */
#define SHARDS_PATH                                                                                \
    "/_stats/refresh?level=shards&filter_path=_shards.failed,indices.*.uuid,"                      \
    "indices.*.shards.*.routing,indices.*.shards.*.commit.id,"                                     \
    "indices.*.shards.*.seq_no.max_seq_no,indices.*.shards.*.refresh.external_total"
#define VERSIONS_QUERY                                                                             \
    "?filter_path=metadata.indices.*.aliases_version,metadata.indices.*.mapping_version"

/* Equals no token, so the first hit is checked, and its second filling has a real one. */
static const struct gvds_change_token unchecked = {{1, 0}};

static struct es_checked *find_checked(struct gvds_link *link, uint64_t table)
{
    for (size_t i = 0; i < GVDS_COUNT(link->checked); i++)
        if (link->checked[i].table == table)
            return &link->checked[i];
    return NULL;
}

static uint64_t table_of(const struct es_program *program)
{
    return XXH3_64bits(program->index, strlen(program->index));
}

/* A GET sees a write a moment after it is numbered, and before any refresh. */
static bool can_vouch(const struct es_program *program)
{
    return !program->is_by_id || program->is_count;
}

void es_stamp(struct gvds_link *link)
{
    const struct es_run *run = &link->run;
    if (!run->outcome->wants_token || !can_vouch(run->program))
        return;
    const struct es_checked *checked = find_checked(link, table_of(run->program));
    run->outcome->token = checked ? checked->token : unchecked;
}

/* Adds the node's hash. Members and copies come in any order, so theirs are summed. */
static void add_node(struct gvds_change_token *sum, const struct es_node *node, int depth)
{
    const int deepest = 8;
    struct gvds_change_token children = {0};
    for (const struct es_node *child = node->first; child && depth < deepest; child = child->next)
        add_node(&children, child, depth + 1);
    uint64_t key = XXH3_64bits(node->key.bytes, node->key.size);
    XXH128_hash_t hash = node->type < ES_ARRAY
                             ? XXH3_128bits_withSeed(node->text.bytes, node->text.size, key)
                             : XXH3_128bits_withSeed(&children, sizeof children, key);
    sum->words[0] += hash.low64;
    sum->words[1] += hash.high64;
}

/* A refusal is no error: the search itself will say if anything is wrong. */
static bool add_reply(struct es_http *http, const char *member, struct gvds_change_token *token,
                      struct gvds_call *call)
{
    if (!es_http_send(http, "GET", ES_READS, call) || !es_http_receive(http, call))
        return false;
    const struct es_node *node = es_get(http->reply, member);
    if (http->status == 200 && es_first(node) &&
        !es_integer(es_get(http->reply, "_shards"), "failed", 0))
        add_node(token, node, 0);
    else
        *token = (struct gvds_change_token){0};
    return true;
}

bool es_check(struct gvds_link *link, const struct gvds_program *base,
              struct gvds_change_token *token, struct gvds_call *call)
{
    const struct es_program *program = (const struct es_program *)base;
    struct es_http *http = &link->http;
    *token = (struct gvds_change_token){0};
    if (!can_vouch(program))
        return true;
    es_http_begin(http, program->index, SHARDS_PATH);
    if (!add_reply(http, "indices", token, call))
        return false;
    /* An alias can change what it shows with no trace in the shards. */
    if (token->words[0] && !es_get(es_get(http->reply, "indices"), program->index)) {
        es_http_begin(http, NULL, "/_cluster/state/metadata/");
        es_url_add_encoded(&http->url, program->index);
        gvds_buffer_add_string(&http->url, VERSIONS_QUERY);
        if (!add_reply(http, "metadata", token, call))
            return false;
    }
    struct es_checked *checked = find_checked(link, table_of(program));
    if (!checked)
        checked = &link->checked[link->checked_count++ % GVDS_COUNT(link->checked)];
    /* A login that may not ask is not made to ask again. */
    bool is_final = token->words[0] || http->status == 403;
    *checked = (struct es_checked){table_of(program), is_final ? *token : unchecked};
    return true;
}

/* Only some logins may learn the cluster's name, and all must agree. */
void es_facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    (void)link;
    *facts = (struct gvds_server_facts){.identity = "elasticsearch"};
}

static bool mentions(const struct es_node *node, const char *word)
{
    return node && memmem(node->written.bytes, node->written.size, word, strlen(word));
}

static bool has_pipeline(const struct es_node *settings, const char *key)
{
    return es_get(settings, key) && !es_has(settings, key, "_none");
}

unsigned es_cache_flags(const struct gvds_table *table, const struct es_node *index)
{
    const struct es_node *settings = es_get(index, "settings");
    const struct es_node *filter = es_get(es_get(es_get(index, "aliases"), table->name), "filter");
    if (table->name[0] == '.' || mentions(filter, "\"now") || mentions(filter, "\"script") ||
        mentions(filter, "\"index\"") || mentions(filter, "\"indexed_shape\"") ||
        mentions(filter, "\"wrapper\""))
        return 0;
    unsigned flags = GVDS_TABLE_STEADY;
    /* A shard that idles early waits for a search to refresh it; copied segments need no refresh.
     */
    if (!es_get(settings, "index.search.idle.after") &&
        !es_has(settings, "index.replication.type", "SEGMENT"))
        flags |= GVDS_TABLE_TOKENED;
    /* A pipeline may change any field, and send the document to another index. */
    bool has_pipelines = has_pipeline(settings, "index.default_pipeline") ||
                         has_pipeline(settings, "index.final_pipeline");
    if (!table->is_view)
        flags |= GVDS_TABLE_SELF_CONTAINED |
                 (has_pipelines ? 0 : GVDS_TABLE_WRITES_STAY | GVDS_TABLE_UPDATES_STAY);
    return flags;
}

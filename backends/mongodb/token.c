#include "backends/mongodb/token.h"

#include <stdio.h>
#include <xxhash.h>

/* `hello`, under the name that every version knows. */
bson_t *gvds_mongo_greeting(void)
{
    return BCON_NEW("isMaster", BCON_INT32(1));
}

static void read_time(const bson_t *document, const char *key, struct gvds_mongo_history *history)
{
    bson_iter_t iter;
    if (bson_iter_init_find(&iter, document, key) && BSON_ITER_HOLDS_TIMESTAMP(&iter))
        bson_iter_timestamp(&iter, &history->seconds, &history->ordinal);
}

/*
 * A server tells an ordinary login nothing of itself that outlasts a restart but the name of its
 * set. Servers that are taken for one only invalidate each other's entries needlessly.
 */
static void learn_facts(const bson_t *reply, bool has_token, struct gvds_server_facts *facts)
{
    const char *set = gvds_bson_text(reply, "setName");
    snprintf(facts->identity, sizeof facts->identity, "mongodb %s", set ? set : "");
    snprintf(facts->why_no_token, sizeof facts->why_no_token, "%s",
             has_token ? "" : "the server is not the primary of a replica set");
}

void gvds_mongo_hear_greeting(struct gvds_link *link, const bson_t *reply)
{
    struct gvds_mongo_history *history = &link->history;
    bson_t last_write, topology;
    bson_iter_t process;
    *history = (struct gvds_mongo_history){0};
    if (gvds_bson_integer(reply, "ismaster") &&
        gvds_bson_part(reply, "lastWrite.opTime", &last_write)) {
        read_time(&last_write, "ts", history);
        history->term = gvds_bson_integer(&last_write, "t");
    }
    gvds_bson_part(reply, "topologyVersion", &topology);
    if (bson_iter_init_find(&process, &topology, "processId") && BSON_ITER_HOLDS_OID(&process))
        history->process = XXH3_64bits(bson_iter_oid(&process), sizeof(bson_oid_t));
    learn_facts(reply, history->seconds, &link->facts);
}

void gvds_mongo_hear_time(struct gvds_link *link, const bson_t *reply)
{
    if (link->history.seconds)
        read_time(reply, "operationTime", &link->history);
}

static struct gvds_change_token token_of(const struct gvds_mongo_history *history)
{
    XXH128_hash_t hash =
        history->seconds ? XXH3_128bits(history, sizeof *history) : (XXH128_hash_t){0};
    return (struct gvds_change_token){{hash.low64, hash.high64}};
}

void gvds_mongo_stamp(struct gvds_link *link, bson_t *command)
{
    const struct gvds_mongo_history *history = &link->history;
    if (!link->outcome->wants_token || !history->seconds)
        return;
    struct gvds_change_token *token = &link->outcome->token;
    if (!token->words[0] && !token->words[1]) /* of several reads, the first counts */
        *token = token_of(history);
    BCON_APPEND(command, "readConcern", "{", "afterClusterTime",
                BCON_TIMESTAMP((int32_t)history->seconds, (int32_t)history->ordinal), "}");
}

void gvds_mongo_facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    *facts = link->facts;
}

bool gvds_mongo_check(struct gvds_link *link, const struct gvds_program *program,
                      struct gvds_change_token *token, struct gvds_call *call)
{
    (void)program;
    if (!gvds_mongo_run(link, "admin", gvds_mongo_greeting(), call))
        return false;
    gvds_mongo_hear_greeting(link, &link->cursor.reply);
    *token = token_of(&link->history);
    return true;
}

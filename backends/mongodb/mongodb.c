/* MongoDB, through libmongoc. docs/sources/mongodb.md gives the rules that these files keep. */
#include "backends/mongodb/catalog.h"
#include "backends/mongodb/program.h"
#include "backends/mongodb/token.h"

static enum gvds_link_state state(struct gvds_link *link)
{
    return link->is_lost ? GVDS_LINK_LOST : GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    if (!gvds_mongo_run(link, "admin", BCON_NEW("buildInfo", BCON_INT32(1)), call))
        return NULL;
    const char *number = gvds_bson_text(&link->cursor.reply, "version");
    return gvds_arena_format(arena, "MongoDB %s", number ? number : "");
}

static bool start(struct gvds_link *link, const struct gvds_program *program,
                  const struct gvds_batch *params, struct gvds_outcome *outcome,
                  struct gvds_call *call)
{
    gvds_mongo_release(link);
    gvds_arena_reset(&link->arena);
    link->unexpected = (struct gvds_fields){0};
    link->program = (const struct gvds_mongo_program *)program;
    link->outcome = outcome;
    bool ok = link->program->start(link, params ? params->values : NULL, call);
    if (!ok)
        gvds_mongo_release(link);
    return ok;
}

GVDS_BACKEND_EXPORT const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities = GVDS_CAN_LOOK_UP_KEYS,
    .default_port = MONGOC_DEFAULT_PORT,
    .open = gvds_mongo_open,
    .close = gvds_mongo_close,
    .connect = gvds_mongo_connect,
    .disconnect = gvds_mongo_disconnect,
    .state = state,
    .version = version,
    .list = gvds_mongo_list,
    .describe = gvds_mongo_describe,
    .probe = gvds_mongo_probe,
    .offer = gvds_mongo_offer,
    .compile = gvds_mongo_compile,
    .start = start,
    .next = gvds_mongo_next,
    .cancel = gvds_mongo_release,
    .records = &gvds_mongo_records,
    .facts = gvds_mongo_facts,
    .check = gvds_mongo_check,
};

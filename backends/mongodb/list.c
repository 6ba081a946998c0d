/* The collections that a login can see. */
#include "backends/mongodb/catalog.h"

bool gvds_mongo_is_system(const char *database, const char *collection)
{
    return strcmp(database, "admin") == 0 || strcmp(database, "local") == 0 ||
           strcmp(database, "config") == 0 || strncmp(collection, "system.", 7) == 0;
}

bool gvds_mongo_list_database(struct gvds_link *link, const char *database,
                              struct gvds_entries *entries, struct gvds_arena *arena,
                              struct gvds_call *call)
{
    const char *usual = link->site->database;
    bool is_default = usual && strcmp(usual, database) == 0;
    bson_t info, *command = BCON_NEW("listCollections", BCON_INT32(1), "nameOnly", BCON_BOOL(true),
                                     "authorizedCollections", BCON_BOOL(true));
    bool ok = gvds_mongo_run(link, database, command, call);
    while (gvds_mongo_each(link, &info, &ok, call)) {
        const char *name = gvds_bson_text(&info, "name"), *type = gvds_bson_text(&info, "type");
        if (!name)
            continue;
        struct gvds_entry entry = {
            .schema = database,
            .name = gvds_arena_string(arena, name),
            .is_view = type && strcmp(type, "view") == 0,
            .is_system = gvds_mongo_is_system(is_default ? "" : database, name),
            .search_rank = is_default,
        };
        ok = entry.name && GVDS_APPEND(arena, *entries, entry);
    }
    return ok;
}

static bool list_databases(struct gvds_link *link, struct gvds_fields *names,
                           struct gvds_arena *arena, struct gvds_call *call)
{
    const char *usual = link->site->database;
    if (usual && !gvds_fields_note(names, usual, strlen(usual), 0, arena))
        return false;
    bson_t databases, info,
        *command = BCON_NEW("listDatabases", BCON_INT32(1), "nameOnly", BCON_BOOL(true),
                            "authorizedDatabases", BCON_BOOL(true));
    if (!gvds_mongo_run(link, "admin", command, call))
        return usual && gvds_mongo_forgive(&call->diag, GVDS_MONGO_UNAUTHORIZED);
    bson_iter_t iter;
    gvds_bson_part(&link->cursor.reply, "databases", &databases);
    GVDS_BSON_EACH(iter, &databases) {
        gvds_bson_view(bson_iter_value(&iter), &info);
        const char *name = gvds_bson_text(&info, "name");
        if (name && !gvds_fields_note(names, name, strlen(name), 0, arena))
            return false;
    }
    return true;
}

bool gvds_mongo_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                     struct gvds_call *call)
{
    struct gvds_fields databases = {0};
    if (!list_databases(link, &databases, arena, call))
        return false;
    GVDS_EACH(database, databases.list) {
        bool is_default = link->site->database && database == databases.list.items;
        if (!gvds_mongo_list_database(link, database->name, entries, arena, call) &&
            (is_default || !gvds_mongo_forgive(&call->diag, GVDS_MONGO_UNAUTHORIZED)))
            return false;
    }
    return true;
}

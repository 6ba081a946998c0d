/* The file's identity, and the change token, which means something only to one open connection. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "backends/sqlite/link.h"

/* SQLite resolves symbolic links, even on the way to a file that does not exist yet. */
void gvds_sqlite_facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    char *path = link->site->memory ? NULL : sqlite3_malloc(system->mxPathname + 1);
    *facts = (struct gvds_server_facts){0};
    if (path &&
        (system->xFullPathname(system, link->site->settings->path, system->mxPathname + 1, path) &
         0xff) == SQLITE_OK)
        snprintf(facts->identity, sizeof facts->identity, "sqlite %016" PRIx64,
                 XXH3_64bits(path, strlen(path)));
    sqlite3_free(path);
}

/* The pragma looks for others' commits. The file control counts this connection's own too. */
bool gvds_sqlite_read_token(struct gvds_link *link, struct gvds_change_token *token)
{
    unsigned version = 0;
    *token = (struct gvds_change_token){0};
    if (!gvds_sqlite_execute(link, "PRAGMA data_version"))
        return false;
    if (sqlite3_file_control(link->db, "main", SQLITE_FCNTL_DATA_VERSION, &version) == SQLITE_OK)
        *token = (struct gvds_change_token){{link->opening, version}};
    return true;
}

bool gvds_sqlite_check(struct gvds_link *link, const struct gvds_program *program,
                       struct gvds_change_token *token, struct gvds_call *call)
{
    (void)program;
    return gvds_sqlite_leave(link,
                             gvds_sqlite_enter(link, call) && gvds_sqlite_read_token(link, token));
}

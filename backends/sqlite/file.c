/* The database file behind a link: opening it, waiting for its locks, and stopping in time. */
#include "base/os/file.h"
#include "backends/sqlite/link.h"
#include "base/os/clock.h"
#include "base/os/random.h"

enum {
    STEPS_BETWEEN_CHECKS = 10000,
    LONGEST_BUSY_SLEEP_MS = 10,
};

static int must_stop(void *context)
{
    const struct gvds_link *link = context;
    return link->call && gvds_call_is_over(link->call);
}

static int waits_longer(void *context, int attempts)
{
    struct gvds_link *link = context;
    if (!attempts)
        link->busy_since_ms = gvds_clock_ms();
    link->has_waited_too_long =
        must_stop(link) || gvds_clock_ms() - link->busy_since_ms >= link->site->busy_timeout_ms;
    if (!link->has_waited_too_long)
        gvds_sleep_ms(attempts < LONGEST_BUSY_SLEEP_MS ? attempts + 1 : LONGEST_BUSY_SLEEP_MS);
    return !link->has_waited_too_long;
}

void gvds_sqlite_close(struct gvds_link *link)
{
    for (size_t i = 0; i < link->prepared.count; i++)
        sqlite3_finalize(link->prepared.entries[i].statement);
    link->prepared.count = 0;
    sqlite3_close_v2(link->db);
    link->db = NULL;
}

static bool has_folder(struct gvds_link *link)
{
    const char *folder = gvds_path_folder(&link->scratch, link->site->settings->path);
    return folder &&
           (gvds_path_exists(folder) || gvds_fail(&link->call->diag, GVDS_STATE_CANNOT_CONNECT,
                                                  "the folder %s does not exist", folder));
}

bool gvds_sqlite_open(struct gvds_link *link, bool creates)
{
    const struct gvds_site *site = link->site;
    const char *path = site->memory ? site->memory_uri : site->settings->path;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (creates ? SQLITE_OPEN_CREATE : 0) |
                (site->memory ? SQLITE_OPEN_URI : 0);
    bool is_missing = !site->memory && !gvds_path_exists(path);
    if ((is_missing && !has_folder(link)) ||
        !gvds_random_bytes(&link->opening, sizeof link->opening, &link->call->diag))
        return false;
    gvds_sqlite_close(link);
    link->lacks_file = is_missing && !creates;
    if (sqlite3_open_v2(link->lacks_file ? ":memory:" : path, &link->db, flags, NULL) ==
            SQLITE_OK &&
        gvds_sqlite_register(link)) {
        sqlite3_extended_result_codes(link->db, true);
        sqlite3_db_config(link->db, SQLITE_DBCONFIG_ENABLE_FKEY, true, NULL);
        sqlite3_progress_handler(link->db, STEPS_BETWEEN_CHECKS, must_stop, link);
        /* Reads the header, so that a file of another kind is refused at once. */
        int code = sqlite3_exec(link->db, "PRAGMA schema_version", NULL, NULL, NULL) & 0xff;
        sqlite3_busy_handler(link->db, waits_longer, link);
        if (code == SQLITE_OK || code == SQLITE_BUSY)
            return true;
    }
    gvds_fail(&link->call->diag, GVDS_STATE_CANNOT_CONNECT, "cannot open %s: %s",
              site->settings->path, sqlite3_errmsg(link->db));
    gvds_sqlite_close(link);
    return false;
}

static bool has_moved(struct gvds_link *link)
{
    int moved = 0;
    if (link->lacks_file)
        return gvds_path_exists(link->site->settings->path);
    sqlite3_file_control(link->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

bool gvds_sqlite_enter(struct gvds_link *link, struct gvds_call *call)
{
    link->call = call;
    link->has_waited_too_long = false;
    if (link->db && (link->transaction == GVDS_SQLITE_OPEN || !has_moved(link)))
        return true;
    return gvds_sqlite_open(link, false);
}

bool gvds_sqlite_leave(struct gvds_link *link, bool succeeded)
{
    link->call = NULL;
    return succeeded;
}

bool gvds_sqlite_execute(struct gvds_link *link, const char *text)
{
    return sqlite3_exec(link->db, text, NULL, NULL, NULL) == SQLITE_OK || gvds_sqlite_fail(link);
}

sqlite3_stmt *gvds_sqlite_prepare(struct gvds_link *link, const char *text)
{
    sqlite3_stmt *statement;
    const char *rest;
    if (sqlite3_prepare_v2(link->db, text, -1, &statement, &rest) != SQLITE_OK) {
        gvds_sqlite_fail(link);
        return NULL;
    }
    if (statement && !rest[strspn(rest, "; \t\r\n")])
        return statement;
    sqlite3_finalize(statement);
    gvds_fail(&link->call->diag, GVDS_STATE_SYNTAX, "native text must be exactly one statement");
    return NULL;
}

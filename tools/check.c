/* `gvds check`: a row for each source, then what to do about those that failed. */
#include "tools/command.h"
#include "tools/report.h"

enum {
    NAME,
    KIND,
    ADDRESS,
    STATUS,
    LATENCY,
    VERSION,
    TABLES,
    CACHE,
    COLUMN_COUNT
};

static struct gvds_result_column columns[COLUMN_COUNT] = {
    [NAME] = {.name = "source", .type.kind = GVDS_TEXT},
    [KIND] = {.name = "kind", .type.kind = GVDS_TEXT},
    [ADDRESS] = {.name = "address", .type.kind = GVDS_TEXT},
    [STATUS] = {.name = "status", .type.kind = GVDS_TEXT},
    [LATENCY] = {.name = "latency_ms", .type.kind = GVDS_DECIMAL},
    [VERSION] = {.name = "version", .type.kind = GVDS_TEXT},
    [TABLES] = {.name = "tables", .type.kind = GVDS_INT64},
    [CACHE] = {.name = "cache", .type.kind = GVDS_TEXT},
};

/* The first whose SQLSTATE, or class, matches. */
static const struct problem {
    const char *state, *status, *remedy;
} problems[] = {
    {GVDS_STATE_LOGIN, "login refused",
     "check the user in its URL, and its password or the variable that password_env names"},
    {GVDS_STATE_TIMEOUT, "no answer",
     "check its address and any firewall on the way, or raise connect_timeout_ms"},
    {"08", "unreachable",
     "check that the server runs, and the address, database and TLS options in its URL"},
    {"42", "access denied", "grant its user the right to list and read tables"},
    {NULL, "failed", "correct what the error names, in the configuration or on the server"},
};

static const struct problem *find_problem(const struct gvds_diag *diag)
{
    const struct problem *problem = problems;
    while (problem->state && !gvds_diag_is(diag, problem->state))
        problem++;
    return problem;
}

static bool probe(struct gvds_session *session, size_t source, struct gvds_value *row,
                  struct gvds_arena *arena, struct gvds_call *call)
{
    const char *version = NULL;
    double latency_ms;
    if (!gvds_source_ping(session, source, &version, &latency_ms, arena, call))
        return false;
    row[LATENCY] = gvds_decimal((int64_t)(latency_ms * 1000), 3);
    row[VERSION] = gvds_string(version);

    struct gvds_entries entries = {0};
    if (!gvds_source_list(session, source, &entries, arena, call))
        return false;
    row[TABLES] = gvds_integer(GVDS_INT64, 0);
    GVDS_EACH(entry, entries)
        row[TABLES].integer += !entry->is_system;
    const char *advice = gvds_source_cache_advice(session, source, arena);
    row[CACHE] = gvds_string(advice);
    return advice;
}

/* Adds a row for each source, and leaves its errors in its own call. */
static bool probe_all(struct gvds_session *session, struct gvds_batch *rows,
                      struct gvds_call *calls)
{
    for (size_t i = 0; i < gvds_source_count(session); i++) {
        struct gvds_source_info info = gvds_source_info(session, i);
        if (info.is_system)
            continue;
        struct gvds_value row[COLUMN_COUNT] = {[NAME] = gvds_string(info.name),
                                               [KIND] = gvds_string(info.scheme),
                                               [ADDRESS] = gvds_string(info.address)};
        bool is_well =
            gvds_diag_settle(&calls[i].diag, probe(session, i, row, &rows->arena, &calls[i]));
        row[STATUS] = gvds_string(is_well ? "ok" : find_problem(&calls[i].diag)->status);
        if (!gvds_batch_add_copy(rows, row))
            return false;
    }
    return true;
}

static bool advise(const char *source, struct gvds_diag *diag)
{
    const struct problem *problem = diag->errors ? find_problem(diag) : NULL;
    gvds_report_diag(diag, "", !problem);
    return !problem || gvds_report("To fix %s: %s.", source, problem->remedy);
}

bool gvds_command_check(struct gvds_arguments *arguments)
{
    struct gvds_session *session = gvds_command_connect(arguments);
    if (!session)
        return false;
    size_t count = gvds_source_count(session);
    struct gvds_call *calls = GVDS_NEW_ARRAY(&arguments->arena, struct gvds_call, count);
    struct gvds_batch rows = {.width = COLUMN_COUNT};
    bool is_well = calls && probe_all(session, &rows, calls)
                       ? gvds_print_batch(arguments->format, columns, &rows)
                       : gvds_report("error: out of memory");
    for (size_t i = 0; calls && i < count; i++)
        is_well &= advise(gvds_source_info(session, i).name, &calls[i].diag);
    gvds_batch_free(&rows);
    gvds_session_close(session);
    return is_well;
}

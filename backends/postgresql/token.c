#include "backends/postgresql/token.h"

#include <xxhash.h>

#define ON_STANDBY                                                                                 \
    "CASE WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_last_wal_replay_lsn()::text"

static struct gvds_wire_field text_field = {.type.kind = GVDS_TEXT};

/*
 * A transaction that the snapshot shows as finished, but that still holds its lock, may not yet
 * have told other sessions of the definitions that it changed. Locks name only the low 32 bits.
 */
const struct gvds_wire_program gvds_pg_stamp = {
    .sql.base = {"SELECT " ON_STANDBY " WHEN NOT EXISTS (SELECT FROM pg_catalog.pg_locks,"
                 "  LATERAL (SELECT (xmax - transactionid::text::bigint) & 4294967295) b (behind)"
                 "  WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND granted"
                 "   AND behind BETWEEN 1 AND 2147483647"
                 "   AND pg_catalog.txid_visible_in_snapshot(xmax - behind, snapshot))"
                 " THEN snapshot::text END FROM pg_catalog.txid_current_snapshot() AS snapshot,"
                 "  pg_catalog.txid_snapshot_xmax(snapshot) AS xmax",
                 UINT64_MAX},
    .fields = {&text_field, 1, 1},
};

static const struct gvds_wire_program check = {
    .sql.base = {"SELECT " ON_STANDBY " ELSE pg_catalog.txid_current_snapshot()::text END",
                 UINT64_MAX - 1},
    .fields = {&text_field, 1, 1},
};

struct gvds_change_token gvds_pg_token(const struct gvds_link *link, const char *text, size_t size)
{
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(text, size, XXH3_64bits(link->server_run, strlen(link->server_run)));
    return (struct gvds_change_token){{hash.low64, hash.high64}};
}

bool gvds_pg_check(struct gvds_link *link, const struct gvds_program *program,
                   struct gvds_change_token *token, struct gvds_call *call)
{
    (void)program;
    struct gvds_value unused = GVDS_NULL;
    struct gvds_batch params = {.count = 1, .values = &unused}, rows = {.width = 1};
    struct gvds_outcome outcome = {0};
    bool done;
    bool ok = gvds_pg_start(link, &check.sql.base, &params, &outcome, call) &&
              gvds_pg_next(link, &rows, &done, call);
    *token = (struct gvds_change_token){0};
    if (ok && rows.count && !gvds_is_null(rows.values))
        *token = gvds_pg_token(link, rows.values->bytes, rows.values->size);
    gvds_batch_free(&rows);
    return ok;
}

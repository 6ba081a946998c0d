/* PostgreSQL's method table. */
#include <stdlib.h>

#include "backends/postgresql/token.h"

struct gvds_sql_target gvds_wire_target_of(const struct gvds_site *site)
{
    return (struct gvds_sql_target){&gvds_sql_postgresql, site->settings->source_collation};
}

static void close_site(struct gvds_site *site)
{
    free(site);
}

static enum gvds_link_state state(struct gvds_link *link)
{
    if (link->stream.is_lost)
        return GVDS_LINK_LOST;
    return link->status == GVDS_PG_FAILED ? GVDS_LINK_ABORTED : GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    const char *query = "SELECT substring(pg_catalog.version() FROM '^[^ ]+ [^ ,]+')", *answer;
    return gvds_wire_one_row(link, query, 1, &answer, arena, call) ? answer : NULL;
}

static void facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    *facts = link->facts;
}

static const char *const login_variables[] = {
    "PGDATABASE",   "PGHOSTADDR",           "PGOPTIONS", "PGPASSWORD",
    "PGSERVICE",    "PGSERVICEFILE",        "PGSSLCERT", "PGSSLKEY",
    "PGSYSCONFDIR", "PGTARGETSESSIONATTRS", "PGUSER",    NULL,
};

const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities = GVDS_CAN_ROLL_BACK_DDL | GVDS_CAN_LOOK_UP_KEYS | GVDS_CAN_HAVE_FOREIGN_KEYS,
    .default_port = 5432,
    .open = gvds_pg_open,
    .close = close_site,
    .connect = gvds_pg_connect,
    .disconnect = gvds_pg_disconnect,
    .state = state,
    .version = version,
    .list = gvds_pg_list,
    .describe = gvds_pg_describe,
    .probe = gvds_pg_probe,
    .offer = gvds_wire_offer,
    .compile = gvds_wire_compile,
    .start = gvds_pg_start,
    .next = gvds_pg_next,
    .cancel = gvds_pg_cancel,
    .transactions = &gvds_pg_transactions,
    .facts = facts,
    .login_variables = login_variables,
    .check = gvds_pg_check,
};

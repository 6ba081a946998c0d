/* The method table of MySQL and MariaDB. */
#include <stdio.h>

#include "backends/mysql/transaction.h"

static enum gvds_link_state state(struct gvds_link *link)
{
    if (link->stream.is_lost)
        return GVDS_LINK_LOST;
    return link->is_aborted ? GVDS_LINK_ABORTED : GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    const char *number;
    if (!gvds_wire_one_row(link, "SELECT SUBSTRING_INDEX(VERSION(), '-', 1)", 1, &number, arena,
                           call))
        return NULL;
    return gvds_arena_format(arena, "%s %s", link->is_mariadb ? "MariaDB" : "MySQL", number);
}

static void facts(struct gvds_link *link, struct gvds_server_facts *facts)
{
    *facts = (struct gvds_server_facts){
        .why_no_token = "MySQL and MariaDB have nothing that shows every write: the binary log "
                        "misses those made with sql_log_bin = 0",
        .traits = link->is_mariadb,
    };
    snprintf(facts->identity, sizeof facts->identity, "mysql %s", link->server_identity);
}

static void adopt(struct gvds_site *site, const struct gvds_server_facts *facts)
{
    site->is_mariadb = facts->traits;
}

const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities =
        GVDS_CAN_REPEAT_INDEX_NAMES | GVDS_CAN_LOOK_UP_KEYS | GVDS_CAN_HAVE_FOREIGN_KEYS,
    .default_port = 3306,
    .open = gvds_mysql_open,
    .close = gvds_mysql_close,
    .connect = gvds_mysql_connect,
    .disconnect = gvds_mysql_disconnect,
    .state = state,
    .version = version,
    .list = gvds_mysql_list,
    .describe = gvds_mysql_describe,
    .probe = gvds_mysql_probe,
    .offer = gvds_wire_offer,
    .compile = gvds_wire_compile,
    .start = gvds_mysql_start,
    .next = gvds_mysql_next,
    .cancel = gvds_mysql_cancel,
    .transactions = &gvds_mysql_transactions,
    .facts = facts,
    .adopt = adopt,
};

struct gvds_sql_target gvds_wire_target_of(const struct gvds_site *site)
{
    return (struct gvds_sql_target){gvds_mysql_dialect(site->is_mariadb),
                                    site->settings->source_collation};
}

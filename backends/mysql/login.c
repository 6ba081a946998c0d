/* Making, interrupting and ending a connection. */
#include <errmsg.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/mysql/statement.h"
#include "backends/mysql/transaction.h"
#include "backends/wire/address.h"
#include "base/os/errand.h"

/* The way to a connection's TLS. It needs mysql.h, and these two, before it. */
#define HAVE_TLS
typedef unsigned char uchar;
#include <ma_pvio.h>

enum {
    /* Bounds a login that its caller has left behind. */
    LOGIN_SECONDS = 60,
    COMMAND_BYTES = 512,
    CLIENT_DEPRECATES_EOF = 1 << 24,
};

static const char *const known_options[] = {"socket"};

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static void start_library_as_guest(void)
{
    gvds_transfer_keep_sigpipe(start_library);
}

struct gvds_site *gvds_mysql_open(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    static gvds_once once = GVDS_ONCE_INIT;
    if (!gvds_wire_check_options(settings, known_options, GVDS_COUNT(known_options), diag))
        return NULL;
    if (settings->other_hosts) {
        gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "a MySQL URL takes one host");
        return NULL;
    }
    gvds_run_once(&once, start_library_as_guest);
    struct gvds_site *site = calloc(1, sizeof *site);
    if (site) {
        site->settings = settings;
        gvds_mutex_init(&site->mutex);
    }
    return site;
}

void gvds_mysql_close(struct gvds_site *site)
{
    gvds_mutex_free(&site->mutex);
    gvds_arena_free(&site->arena);
    free(site);
}

/* Connector/C keeps a copy. */
static bool set(MYSQL *connection, enum mysql_option option, const void *value)
{
    return !value || mysql_optionsv(connection, option, value) == 0;
}

static bool set_tls(MYSQL *connection, const struct gvds_tls *tls, bool is_local)
{
    /* Not `dialog`, which prompts at the terminal; nor a password in the clear, without TLS. */
#define SAFE_LOGINS "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519"
    my_bool is_tried = tls->required || (!tls->disabled && !is_local), is_verified = tls->required;
    return set(connection, MARIADB_OPT_RESTRICTED_AUTH,
               tls->required ? SAFE_LOGINS ",mysql_clear_password" : SAFE_LOGINS) &&
           set(connection, MYSQL_OPT_SSL_ENFORCE, &is_tried) &&
           set(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &is_verified) &&
           set(connection, MYSQL_OPT_SSL_CA, tls->ca_file) &&
           set(connection, MYSQL_OPT_SSL_CERT, tls->cert_file) &&
           set(connection, MYSQL_OPT_SSL_KEY, tls->key_file) &&
           /* Or OpenSSL would ask for one at the terminal. */
           set(connection, MARIADB_OPT_TLS_PASSPHRASE, "none");
}

static bool set_all(MYSQL *connection, const struct gvds_settings *settings)
{
    const char *socket = settings->host[0] == '/' ? settings->host : NULL;
    GVDS_EACH(option, settings->options)
        socket = option->value;
    bool is_socket = socket || !settings->host[0];
    unsigned protocol = is_socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    return set(connection, MYSQL_OPT_PROTOCOL, &protocol) &&
           set(connection, MARIADB_OPT_HOST, is_socket ? "localhost" : settings->host) &&
           set(connection, MARIADB_OPT_PORT, &(unsigned){(unsigned)settings->port}) &&
           set(connection, MARIADB_OPT_UNIXSOCKET, socket) &&
           set(connection, MARIADB_OPT_USER, settings->user) &&
           set(connection, MARIADB_OPT_PASSWORD, settings->password ? settings->password : "") &&
           set(connection, MARIADB_OPT_SCHEMA, settings->path[0] ? settings->path : NULL) &&
           set(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4") &&
           set(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){false}) &&
           set(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){LOGIN_SECONDS}) &&
           set_tls(connection, &settings->tls, is_socket || gvds_wire_is_local(settings->host));
}

static void log_in(void *connection, struct gvds_call *call)
{
    (void)call;
    mysql_real_connect(connection, NULL, NULL, NULL, NULL, 0, NULL, CLIENT_FOUND_ROWS);
}

static void hang_up(void *connection)
{
    mysql_close(connection);
}

static bool fail_login(MYSQL *connection, const struct gvds_settings *settings,
                       struct gvds_diag *diag)
{
    unsigned number = mysql_errno(connection);
    /* The library's words for this name no port, and end in an errno that is not the cause. */
    if (number == CR_CONNECTION_ERROR && *settings->host && !settings->options.count)
        return gvds_fail_native(diag, GVDS_STATE_CANNOT_CONNECT, (int)number,
                                "cannot connect to %s, port %d; is the server running there?",
                                settings->host, settings->port);
    bool is_refused = strcmp(mysql_sqlstate(connection), GVDS_STATE_LOGIN) == 0 ||
                      number == ER_DBACCESS_DENIED_ERROR || number == ER_HOST_NOT_PRIVILEGED ||
                      number == CR_PLUGIN_NOT_ALLOWED;
    return gvds_fail_native(diag, is_refused ? GVDS_STATE_LOGIN : GVDS_STATE_CANNOT_CONNECT,
                            (int)number, "%s", mysql_error(connection));
}

static bool take_over(struct gvds_link *link, struct gvds_diag *diag)
{
    MYSQL *connection = link->connection;
    unsigned long extended = 0;
    const char *tls_library = "";
    mariadb_get_infov(connection, MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES, &extended);
    mariadb_get_infov(connection, MARIADB_TLS_LIBRARY, &tls_library);
    uint64_t agreed = (uint64_t)extended << 32 & MARIADB_CLIENT_SUPPORTED_FLAGS;
    link->is_mariadb = mariadb_connection(connection);
    link->has_bulk_protocol = agreed & MARIADB_CLIENT_STMT_BULK_OPERATIONS;
    link->has_extended_fields = agreed & MARIADB_CLIENT_EXTENDED_METADATA;
    link->may_skip_fields = agreed & MARIADB_CLIENT_CACHE_METADATA;
    const MARIADB_TLS *tls = connection->net.pvio->ctls;
    if (link->site->settings->tls.required && !tls)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "the server does not offer TLS");
    if ((tls && !strstr(tls_library, "OpenSSL")) || connection->client_flag & CLIENT_DEPRECATES_EOF)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "MariaDB Connector/C 3, built on OpenSSL, is needed");
    return gvds_channel_adopt(&link->stream.channel, mysql_get_socket(connection),
                              tls ? tls->ssl : NULL);
}

/* Pins what the SQL writer and the decoder count on, and learns about the server. */
static bool set_up_session(struct gvds_link *link, struct gvds_call *call)
{
    char settings[COMMAND_BYTES];
    snprintf(settings, sizeof settings,
             "SET NAMES utf8mb4 COLLATE %s, time_zone = '+00:00', sql_mode = '%s',"
             " max_sort_length = %d, group_concat_max_len = 1073741824, autocommit = 1,"
             " sql_select_limit = 18446744073709551615, sql_auto_is_null = 0,"
             " completion_type = 0, net_write_timeout = 86400"
             /* MariaDB would reuse a subquery's answer for text that only its collation equates. */
             " /*M! , optimizer_switch = 'subquery_cache=off' */",
             link->is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin", GVDS_SQL_MYSQL_MODE,
             GVDS_SQL_SORT_BYTES);
    gvds_mysql_put_ahead(link, settings);
    link->told.isolation = GVDS_REPEATABLE_READ; /* so that the first request sets it */
    link->most_packet_bytes = COMMAND_BYTES;
    const char *facts[2];
    if (!gvds_wire_one_row(link,
                           "SELECT @@max_allowed_packet,"
                           " CONCAT_WS(' ', @@hostname, @@port, @@server_id, @@datadir)",
                           GVDS_COUNT(facts), facts, &link->arena, call))
        return false;
    link->most_packet_bytes = (size_t)gvds_wire_number(facts[0]);
    link->server_identity = facts[1];
    link->site->is_mariadb = link->is_mariadb;
    return true;
}

static struct gvds_link *make_link(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->site = site;
    link->connection = mysql_init(NULL);
    bool ok = link->connection && set_all(link->connection, site->settings);
    if (ok && !gvds_errand_run(log_in, hang_up, link->connection, call)) {
        link->connection = NULL;
        ok = false;
    }
    if (ok && !link->connection->net.pvio)
        ok = fail_login(link->connection, site->settings, &call->diag);
    if (ok && take_over(link, &call->diag) && set_up_session(link, call))
        return link;
    gvds_mysql_disconnect(link);
    return NULL;
}

static void interrupt(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_link *other = make_link(link->site, call);
    if (!other)
        return;
    char command[COMMAND_BYTES];
    snprintf(command, sizeof command, "KILL QUERY %lu", mysql_thread_id(link->connection));
    /* Behind a load balancer, the number may be that of a stranger on another server. */
    if (strcmp(other->server_identity, link->server_identity) == 0)
        gvds_mysql_command(other, command, call);
    if (other->stream.is_lost) /* it may yet arrive, and stop another request */
        gvds_stream_lose(&link->stream, "the server did not answer in time");
    gvds_mysql_disconnect(other);
}

struct gvds_link *gvds_mysql_connect(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = make_link(site, call);
    if (link) {
        link->stream.interrupt = interrupt;
        link->stream.link = link;
    }
    return link;
}

void gvds_mysql_disconnect(struct gvds_link *link)
{
    for (size_t i = 0; i < link->prepared.count; i++)
        gvds_mysql_release(link, link->prepared.entries[i].statement);
    mysql_close(link->connection);
    gvds_stream_free(&link->stream);
    gvds_arena_free(&link->arena);
    free(link);
}

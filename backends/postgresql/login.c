/* Making, interrupting and ending a connection, which libpq does. */
#include <openssl/x509.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/postgresql/link.h"
#include "backends/wire/address.h"
#include "base/os/errand.h"

/*
 * Pins what the SQL writer and the decoder count on, whatever the server's or the login's defaults,
 * and learns about the server. A crash resets its statistics, but not its time of starting.
 */
static const char session_query[] =
    "SELECT count(pg_catalog.set_config(name, setting, false)),"
    " pg_catalog.concat_ws(' ', extract(epoch FROM pg_catalog.pg_postmaster_start_time()),"
    "  extract(epoch FROM pg_catalog.pg_stat_get_bgwriter_stat_reset_time())),"
    " (pg_catalog.has_table_privilege('pg_catalog.pg_locks', 'SELECT') AND"
    "  pg_catalog.has_function_privilege('pg_catalog.pg_lock_status()', 'EXECUTE'))::int,"
    /* Every login must name the server alike, so one with more rights does not use them. */
    " pg_catalog.has_function_privilege('public', 'pg_catalog.pg_control_system()', 'EXECUTE')::int"
    " FROM (VALUES ('TimeZone', 'UTC'), ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'),"
    " ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('standard_conforming_strings', 'on'),"
    " ('transform_null_equals', 'off'), ('array_nulls', 'on'), ('client_min_messages', 'error'),"
    " ('default_transaction_isolation', 'read committed')) AS pinned (name, setting)";

/* Those of libpq's that a URL may give. */
static const char *const known_options[] = {
    "application_name",
    "channel_binding",
    "host",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "options",
    "passfile",
    "port",
    "target_session_attrs",
    "tcp_user_timeout",
};

struct gvds_site *gvds_pg_open(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    if (!gvds_wire_check_options(settings, known_options, GVDS_COUNT(known_options), diag))
        return NULL;
    struct gvds_site *site = malloc(sizeof *site);
    if (site)
        site->settings = settings;
    return site;
}

/* Owns all that it uses, since the caller may leave it behind. */
struct login {
    struct gvds_arena arena;
    struct gvds_strings keys, values;
    bool is_short_of_memory;
    PGconn *connection;
};

/* A key that is set again takes its last value. */
static void set(struct login *login, const char *key, const char *value)
{
    if (!value)
        return;
    key = gvds_arena_string(&login->arena, key);
    value = gvds_arena_string(&login->arena, value);
    login->is_short_of_memory |= !key || !value || !GVDS_APPEND(&login->arena, login->keys, key) ||
                                 !GVDS_APPEND(&login->arena, login->values, value);
}

/* libpq takes "a:1,[::1]:2" as two lists. */
static void set_addresses(struct login *login, const struct gvds_settings *settings)
{
    struct gvds_buffer hosts = {0}, ports = {0};
    gvds_buffer_add_string(&hosts, settings->host);
    gvds_buffer_format(&ports, "%d", settings->port);
    for (const char *at = settings->other_hosts; at && *at; at += *at == ',') {
        bool is_bracketed = *at == '[';
        at += is_bracketed;
        int size = (int)strcspn(at, is_bracketed ? "]," : ":,");
        gvds_buffer_format(&hosts, ",%.*s", size, at);
        at += size + (int)strspn(at + size, "]:");
        size = (int)strcspn(at, ",");
        gvds_buffer_format(&ports, ",%.*s", size, at);
        at += size;
    }
    set(login, "host", gvds_buffer_string(&hosts));
    set(login, "port", gvds_buffer_string(&ports));
    login->is_short_of_memory |= hosts.failed || ports.failed;
    gvds_buffer_free(&hosts);
    gvds_buffer_free(&ports);
}

static void set_tls(struct login *login, const struct gvds_settings *settings)
{
    const struct gvds_tls *tls = &settings->tls;
    if (tls->required) {
        const char *authorities = getenv(X509_get_default_cert_file_env());
        set(login, "sslmode", "verify-full");
        set(login, "sslrootcert", authorities ? authorities : X509_get_default_cert_file());
    } else if (tls->disabled) {
        set(login, "sslmode", "disable");
    } else {
        bool is_local = gvds_wire_is_local(settings->host) && !settings->other_hosts;
        set(login, "sslmode", is_local ? "allow" : "prefer");
    }
    set(login, "sslrootcert", tls->ca_file);
    set(login, "sslcert", tls->cert_file);
    set(login, "sslkey", tls->key_file);
    set(login, "sslpassword", "none"); /* or OpenSSL would ask for one at the terminal */
    set(login, "gssencmode", "disable");
}

static bool set_all(struct login *login, const struct gvds_settings *settings)
{
    set_addresses(login, settings);
    set_tls(login, settings);
    set(login, "dbname", settings->path);
    set(login, "user", settings->user);
    set(login, "password", settings->password);
    set(login, "client_encoding", "UTF8");
    set(login, "fallback_application_name", "GvdsSQL");
    /* No file, unless one is named: libpq prints its complaints about ~/.pgpass. */
    set(login, "passfile", "/dev/null/none");
    GVDS_EACH(option, settings->options)
        set(login, option->name, option->value);
    return !login->is_short_of_memory && GVDS_APPEND(&login->arena, login->keys, NULL) &&
           GVDS_APPEND(&login->arena, login->values, NULL);
}

static void ignore_notice(void *context, const PGresult *notice)
{
    (void)context, (void)notice;
}

static void log_in(void *data, struct gvds_call *call)
{
    struct login *login = data;
    PGconn *connection = PQconnectStartParams(login->keys.items, login->values.items, false);
    login->connection = connection;
    if (PQstatus(connection) == CONNECTION_BAD)
        return;
    PQsetNoticeReceiver(connection, ignore_notice, NULL);
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE); /* the only way to a login's SQLSTATE */
    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    while ((status == PGRES_POLLING_WRITING || status == PGRES_POLLING_READING) &&
           gvds_call_wait(call, PQsocket(connection),
                          status == PGRES_POLLING_READING ? GVDS_READABLE : GVDS_WRITABLE))
        status = PQconnectPoll(connection);
}

static void free_login(void *data)
{
    struct login *login = data;
    PQfinish(login->connection);
    gvds_arena_free(&login->arena);
    free(login);
}

/* libpq reports each attempt on a line of its own, with advice and source locations after it. */
static void fail_login(const PGconn *connection, struct gvds_diag *diag)
{
    const char *report = PQerrorMessage(connection);
    bool is_refused = PQconnectionNeedsPassword(connection) || strstr(report, ":  28P01: ") ||
                      strstr(report, ":  28000: ");
    struct gvds_buffer message = {0};
    for (const char *line = report; *line; line += *line == '\n') {
        size_t size = strcspn(line, "\n");
        bool is_news = !message.size || !memmem(message.bytes, message.size, line, size);
        if (is_news && *line != '\t' && strncmp(line, "LOCATION:", strlen("LOCATION:")) != 0)
            gvds_buffer_format(&message, "%s%.*s", message.size ? "; " : "", (int)size, line);
        line += size;
    }
    if (gvds_buffer_string(&message))
        gvds_fail(diag, is_refused ? GVDS_STATE_LOGIN : GVDS_STATE_CANNOT_CONNECT, "%s",
                  message.bytes);
    gvds_buffer_free(&message);
}

static PGconn *make_connection(const struct gvds_settings *settings, struct gvds_call *call)
{
    struct login *login = calloc(1, sizeof *login);
    if (!login)
        return NULL;
    PGconn *connection = NULL;
    if (set_all(login, settings) && !gvds_errand_run(log_in, free_login, login, call))
        return NULL;
    if (PQstatus(login->connection) == CONNECTION_OK) {
        connection = login->connection;
        login->connection = NULL;
    } else if (login->connection) {
        fail_login(login->connection, &call->diag);
    }
    free_login(login);
    return connection;
}

static void send_cancel(void *cancel, struct gvds_call *call)
{
    (void)call;
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
}

static void free_cancel(void *cancel)
{
    PQfreeCancel(cancel);
}

static void interrupt(struct gvds_link *link, struct gvds_call *call)
{
    PGcancel *cancel = PQgetCancel(link->connection);
    if (cancel && gvds_errand_run(send_cancel, free_cancel, cancel, call))
        PQfreeCancel(cancel);
    else if (cancel) /* it may yet arrive, and stop another request */
        gvds_stream_lose(&link->stream, "the server did not answer in time");
}

static bool set_up_session(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_arena arena = {0};
    const char *row[4];
    bool ok = gvds_wire_one_row(link, session_query, GVDS_COUNT(row), row, &arena, call);
    if (ok) {
        snprintf(link->server_run, sizeof link->server_run, "%s", row[1]);
        if (!gvds_wire_number(row[2]))
            snprintf(link->facts.why_no_token, sizeof link->facts.why_no_token,
                     "the login may not read pg_locks");
        link->sees_system_identifier = gvds_wire_number(row[3]);
    }
    gvds_arena_free(&arena);
    return ok;
}

struct gvds_link *gvds_pg_connect(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->site = site;
    link->status = GVDS_PG_IDLE;
    link->connection = make_connection(site->settings, call);
    bool ok = link->connection &&
              gvds_channel_adopt(&link->stream.channel, PQsocket(link->connection),
                                 PQsslStruct(link->connection, "OpenSSL")) &&
              set_up_session(link, call);
    if (!ok) {
        gvds_pg_disconnect(link);
        return NULL;
    }
    link->stream.interrupt = interrupt;
    link->stream.link = link;
    return link;
}

void gvds_pg_disconnect(struct gvds_link *link)
{
    PQfinish(link->connection);
    for (size_t i = 0; i < link->prepared.count; i++)
        free(link->prepared.entries[i].statement);
    gvds_stream_free(&link->stream);
    free(link);
}

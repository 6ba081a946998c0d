/* From settings to a logged-in connection with one server: the primary, if there is a choice. */
#include "backends/mongodb/token.h"
#include "base/buffer.h"
#include "base/name.h"
#include "base/os/clock.h"

enum {
    FAREWELL_MS = 200,
};

static const char *const url_options[] = {
    "appName",    "authMechanism", "authSource",  "compressors", "directConnection", "journal",
    "replicaSet", "retryReads",    "retryWrites", "w",           "wtimeoutMS",
};

static void start_library(void)
{
    mongoc_log_set_handler(NULL, NULL);
    mongoc_init();
}

static void add_encoded(struct gvds_buffer *url, const char *text)
{
    for (; *text; text++)
        gvds_buffer_format(url, "%%%02X", (unsigned char)*text);
}

static bool add_option(struct gvds_buffer *url, const struct gvds_url_option *option,
                       struct gvds_diag *diag)
{
    const char *nearest = gvds_name_nearest(option->name, url_options, GVDS_COUNT(url_options));
    if (!gvds_name_equal(option->name, nearest))
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "unknown option \"%s\" in the URL; did you mean \"%s\"?", option->name,
                         nearest);
    gvds_buffer_format(url, "%s=", nearest);
    add_encoded(url, option->value ? option->value : "");
    gvds_buffer_add_char(url, '&');
    return true;
}

/* Leaves out the password, since the library quotes the URL in its errors. */
static bool write_url(struct gvds_buffer *url, const struct gvds_settings *settings,
                      struct gvds_diag *diag)
{
    gvds_buffer_add_string(url, "mongodb://");
    if (settings->user) {
        add_encoded(url, settings->user);
        gvds_buffer_add_string(url, settings->password ? ":-@" : "@");
    }
    const char *host = *settings->host ? settings->host : "localhost";
    if (*host == '/')
        add_encoded(url, host);
    else
        gvds_buffer_format(url, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, settings->port);
    if (settings->other_hosts)
        gvds_buffer_format(url, ",%s", settings->other_hosts);
    gvds_buffer_add_char(url, '/');
    add_encoded(url, settings->path);
    gvds_buffer_add_char(url, '?');
    GVDS_EACH(option, settings->options)
        if (!add_option(url, option, diag))
            return false;
    gvds_buffer_add_string(url, "serverSelectionTryOnce=true");
    return gvds_buffer_string(url);
}

static mongoc_uri_t *make_uri(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    struct gvds_buffer url = {0};
    bson_error_t error;
    bool is_written = write_url(&url, settings, diag);
    mongoc_uri_t *uri = is_written ? mongoc_uri_new_with_error(url.bytes, &error) : NULL;
    gvds_buffer_free(&url);
    if (!uri) {
        if (is_written)
            gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "bad URL: %s", error.message);
        return NULL;
    }
    /* The calls keep the time, and the library must neither repeat nor add a round trip. */
    mongoc_uri_set_option_as_bool(uri, MONGOC_URI_RETRYREADS, false);
    mongoc_uri_set_option_as_bool(uri, MONGOC_URI_RETRYWRITES, false);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, INT32_MAX);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETCHECKINTERVALMS, INT32_MAX);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_HEARTBEATFREQUENCYMS, INT32_MAX);
    if (!mongoc_uri_get_appname(uri))
        mongoc_uri_set_appname(uri, "GvdsSQL");
    return uri;
}

static const char *find_objection(const struct gvds_settings *settings, mongoc_uri_t *uri)
{
    const struct gvds_tls *tls = &settings->tls;
    if (strstr(settings->scheme, "+srv"))
        return "mongodb+srv is not supported: list the hosts in the URL";
    if (tls->key_file && (!tls->cert_file || strcmp(tls->key_file, tls->cert_file) != 0))
        return "the client's certificate and its key must be in one file";
    if (!mongoc_write_concern_is_acknowledged(mongoc_uri_get_write_concern(uri)))
        return "w=0 would hide failed writes";
    if (settings->user && settings->password && !mongoc_uri_set_password(uri, settings->password))
        return "the password is not UTF-8";
    return NULL;
}

struct gvds_site *gvds_mongo_open(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    static gvds_once once = GVDS_ONCE_INIT;
    gvds_run_once(&once, start_library);
    mongoc_uri_t *uri = make_uri(settings, diag);
    if (!uri)
        return NULL;
    const char *objection = find_objection(settings, uri);
    if (objection)
        gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "%s", objection);
    struct gvds_site *site = objection ? NULL : calloc(1, sizeof *site);
    if (!site) {
        mongoc_uri_destroy(uri);
        return NULL;
    }
    site->settings = settings;
    site->database = *settings->path ? settings->path : NULL;
    site->uri = uri;
    gvds_misfits_init(&site->misfits);
    return site;
}

void gvds_mongo_close(struct gvds_site *site)
{
    gvds_misfits_free(&site->misfits);
    mongoc_uri_destroy(site->uri);
    free(site);
}

static mongoc_client_t *make_client(struct gvds_link *link, bson_error_t *error)
{
    const struct gvds_tls *tls = &link->site->settings->tls;
    mongoc_uri_t *uri = mongoc_uri_copy(link->site->uri);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, (int32_t)link->dial_ms);
    mongoc_client_t *client = mongoc_client_new_from_uri_with_error(uri, error);
    mongoc_uri_destroy(uri);
    if (!client)
        return NULL;
    mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    if (tls->required)
        mongoc_client_set_ssl_opts(
            client, &(mongoc_ssl_opt_t){.ca_file = tls->ca_file, .pem_file = tls->cert_file});
    mongoc_client_set_stream_initiator(client, gvds_mongo_dial, link);
    return client;
}

static bool log_in(struct gvds_link *link, bson_error_t *error)
{
    link->client = make_client(link, error);
    mongoc_server_description_t *server =
        link->client ? mongoc_client_select_server(link->client, true, NULL, error) : NULL;
    if (!server)
        return false;
    link->routing = BCON_NEW("serverId", BCON_INT32((int32_t)mongoc_server_description_id(server)));
    mongoc_server_description_destroy(server);

    mongoc_session_opt_t *options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(options, false);
    link->session = mongoc_client_start_session(link->client, options, error);
    mongoc_session_opts_destroy(options);
    if (!link->session || !mongoc_client_session_append(link->session, link->routing, error))
        return false;

    /* The library logs in with the first command. */
    bson_t reply, *greeting = gvds_mongo_greeting();
    bool ok = mongoc_client_command_with_opts(link->client, "admin", greeting, NULL, link->routing,
                                              &reply, error);
    gvds_mongo_hear_greeting(link, &reply);
    bson_destroy(greeting);
    bson_destroy(&reply);
    return ok;
}

struct gvds_link *gvds_mongo_connect(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = BSON_ALIGNED_ALLOC0(struct gvds_link);
    link->site = site;
    bson_init(&link->cursor.reply);
    /* The library hears every member out, so a silent one must leave time for the rest. */
    const struct gvds_settings *settings = site->settings;
    bool has_members = settings->other_hosts || mongoc_uri_get_replica_set(site->uri);
    int64_t left_ms = BSON_MAX(call->deadline_ms - gvds_clock_ms(), 0);
    link->dial_ms = BSON_MIN(left_ms / (has_members ? 4 : 1) + GVDS_WAIT_SLICE_MS, INT32_MAX);

    bson_error_t error = {0};
    link->call = call;
    link->is_established = log_in(link, &error);
    link->call = NULL;
    if (link->is_established)
        return link;
    bool is_refused =
        error.domain == MONGOC_ERROR_CLIENT && error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE;
    const char *cause = strchr(error.message, '['); /* the hosts' errors follow a long preamble */
    if (gvds_call_check(call))
        gvds_fail(&call->diag, is_refused ? GVDS_STATE_LOGIN : GVDS_STATE_CANNOT_CONNECT, "%s%s",
                  cause && !is_refused ? "no server is usable: " : "",
                  cause && !is_refused ? cause : error.message);
    link->is_lost = true;
    gvds_mongo_disconnect(link);
    return NULL;
}

void gvds_mongo_disconnect(struct gvds_link *link)
{
    gvds_mongo_release(link);
    /* The client ends its session on the server as it goes. */
    struct gvds_call farewell = {.deadline_ms = gvds_clock_ms() + FAREWELL_MS};
    link->call = link->is_lost ? NULL : &farewell;
    link->is_sent = false;
    mongoc_client_session_destroy(link->session);
    mongoc_client_destroy(link->client);
    bson_destroy(link->routing);
    gvds_arena_free(&link->arena);
    bson_free(link);
}

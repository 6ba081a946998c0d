/* The method table, sites and links. */
#include "backends/elasticsearch/elasticsearch.h"

#include <stdlib.h>

static bool is_base64(const char *text)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_=";
    return text && text[0] && !text[strspn(text, digits)];
}

static bool read_settings(const struct gvds_settings *settings, const char **api_key,
                          struct gvds_diag *diag)
{
    if (settings->other_hosts || settings->host[0] == '/')
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "the URL must name one host");
    GVDS_EACH(option, settings->options) {
        if (strcmp(option->name, "api_key") != 0)
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "the URL has an unknown option, \"%s\"; the only one is api_key",
                             option->name);
        *api_key = option->value && option->value[0] ? option->value : settings->password;
        if (!is_base64(*api_key))
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "api_key must be the key in base64, or be empty with the key as the "
                             "source's password");
    }
    return true;
}

static struct gvds_site *open_site(const struct gvds_settings *settings, struct gvds_diag *diag)
{
    const char *api_key = NULL;
    struct gvds_site *site =
        read_settings(settings, &api_key, diag) ? calloc(1, sizeof *site) : NULL;
    if (!site)
        return NULL;
    site->settings = settings;
    site->api_key = api_key;
    gvds_misfits_init(&site->misfits);
    return site;
}

static void close_site(struct gvds_site *site)
{
    gvds_misfits_free(&site->misfits);
    free(site);
}

static void disconnect(struct gvds_link *link)
{
    es_http_close(&link->http);
    gvds_arena_free(&link->arena);
    gvds_buffer_free(&link->scroll_id);
    free(link);
}

/* A login that may not monitor the cluster gets 403, and is good all the same. */
static bool greet(struct es_http *http, struct gvds_call *call)
{
    size_t first_error = call->diag.errors;
    es_http_begin(http, NULL, "/");
    if (!es_http_send(http, "GET", ES_READS, call) || !es_http_receive(http, call)) {
        if (!http->is_lost || gvds_call_is_over(call))
            return false;
        gvds_diag_withdraw(&call->diag, first_error);
        return gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT, "%s",
                         http->reason[0] ? http->reason : "the server did not answer");
    }
    if (http->status == 401)
        return es_http_check(http, call);
    if (http->status == 403 || (http->status == 200 && es_get(http->reply, "version")))
        return true;
    return gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT,
                     "the address answers with HTTP status %ld, but not as Elasticsearch does%s",
                     http->status, http->status / 100 == 3 ? "; redirects are not followed" : "");
}

static struct gvds_link *connect_link(struct gvds_site *site, struct gvds_call *call)
{
    struct gvds_link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->site = site;
    if (es_http_open(&link->http, site->settings, site->api_key) && greet(&link->http, call))
        return link;
    disconnect(link);
    return NULL;
}

static enum gvds_link_state link_state(struct gvds_link *link)
{
    return link->http.is_lost ? GVDS_LINK_LOST : GVDS_LINK_READY;
}

static const char *version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    if (!greet(&link->http, call))
        return NULL;
    const struct es_node *about = es_get(link->http.reply, "version");
    struct gvds_value number = es_text(about, "number");
    return gvds_arena_format(arena, "%s%s%.*s",
                             es_has(about, "distribution", "opensearch") ? "OpenSearch"
                                                                         : "Elasticsearch",
                             number.size ? " " : "", ES_SHOW(number));
}

GVDS_BACKEND_EXPORT const struct gvds_backend gvds_backend = {
    .abi = GVDS_BACKEND_ABI,
    .capabilities = GVDS_CAN_LOOK_UP_KEYS,
    .default_port = 9200,
    .open = open_site,
    .close = close_site,
    .connect = connect_link,
    .disconnect = disconnect,
    .state = link_state,
    .version = version,
    .list = es_list,
    .describe = es_describe,
    .probe = es_probe,
    .offer = es_offer,
    .compile = es_compile,
    .start = es_start,
    .next = es_next,
    .cancel = es_cancel,
    .records = &es_record_methods,
    .facts = es_facts,
    .check = es_check,
};

#include "backends/elasticsearch/http.h"

#include "base/expr/forms.h"
#include "base/limits.h"
#include "base/os/clock.h"
#include "base/os/thread.h"

enum {
    CUT_BYTES = 16 << 20,
    KEPT_BYTES = 8 << 20, /* by each buffer, between requests */
};

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t on_bytes(char *bytes, size_t one, size_t size, void *context)
{
    struct es_http *http = context;
    if (http->received.size + size > (http->may_cut ? CUT_BYTES : GVDS_MAX_VALUE_BYTES))
        return 0;
    gvds_buffer_add(&http->received, bytes, size * one);
    return http->received.failed ? 0 : size;
}

/* When a reused connection dies without a reply, libcurl sends the request again by itself. */
static int before_send(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    struct es_http *http = context;
    return http->sends++ && http->effect != ES_READS ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static bool add_header(struct es_http *http, const char *line)
{
    struct curl_slist *longer = line ? curl_slist_append(http->headers, line) : NULL;
    if (longer)
        http->headers = longer;
    return longer;
}

static bool set_text(CURL *easy, CURLoption option, const char *text)
{
    return !text || curl_easy_setopt(easy, option, text) == CURLE_OK;
}

static bool set_login(struct es_http *http, const struct gvds_settings *settings,
                      const char *api_key)
{
    if (api_key)
        return add_header(http,
                          gvds_arena_format(&http->arena, "Authorization: ApiKey %s", api_key));
    return set_text(http->easy, CURLOPT_USERNAME, settings->user) &&
           set_text(http->easy, CURLOPT_PASSWORD, settings->password);
}

static bool set_tls(CURL *easy, const struct gvds_tls *tls)
{
    if (tls->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); /* the named authorities, and no others */
    return set_text(easy, CURLOPT_CAINFO, tls->ca_file) &&
           set_text(easy, CURLOPT_SSLCERT, tls->cert_file) &&
           set_text(easy, CURLOPT_SSLKEY, tls->key_file) &&
           set_text(easy, CURLOPT_KEYPASSWD, ""); /* or OpenSSL would ask on the terminal */
}

static bool set_transfer(struct es_http *http)
{
    CURL *easy = http->easy;
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a cancel does not wait for the resolver */
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, http->reason);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, http);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, http->headers);
    return set_text(easy, CURLOPT_PROXY, "");
}

static void add_encoded(struct gvds_buffer *url, const char *text, size_t size, const char *kept)
{
    for (size_t i = 0; i < size; i++) {
        char c = text[i], escape[3] = {'%'};
        if (gvds_ascii_is_letter(c) || gvds_ascii_is_digit(c) || strchr(kept, c)) {
            gvds_buffer_add_char(url, c);
        } else {
            gvds_put_hex(escape + 1, &c, 1);
            gvds_buffer_add(url, escape, sizeof escape);
        }
    }
}

void es_url_add_encoded(struct gvds_buffer *url, const char *text)
{
    add_encoded(url, text, strlen(text), "-_.");
}

static bool set_root(struct es_http *http, const struct gvds_settings *settings)
{
    const char *host = settings->host[0] ? settings->host : "localhost";
    const char *prefix = settings->path ? settings->path : "";
    size_t size = strlen(prefix);
    while (size && prefix[size - 1] == '/')
        size--;
    bool is_ipv6 = strchr(host, ':');
    gvds_buffer_format(&http->url, "http%s://%s", settings->tls.required ? "s" : "",
                       is_ipv6 ? "[" : "");
    add_encoded(&http->url, host, strlen(host), "-_.:");
    gvds_buffer_format(&http->url, "%s:%d%s", is_ipv6 ? "]" : "", settings->port, size ? "/" : "");
    add_encoded(&http->url, prefix, size, "-_.~:/");
    http->root_size = http->url.size;
    return !http->url.failed;
}

bool es_http_open(struct es_http *http, const struct gvds_settings *settings, const char *api_key)
{
    static gvds_once once = GVDS_ONCE_INIT;
    gvds_run_once(&once, start_curl);
    http->multi = curl_multi_init();
    http->easy = curl_easy_init();
    return http->multi && http->easy && set_root(http, settings) &&
           add_header(http, "Content-Type: application/json") && add_header(http, "Expect:") &&
           set_login(http, settings, api_key) && set_tls(http->easy, &settings->tls) &&
           set_transfer(http);
}

void es_http_abandon(struct es_http *http)
{
    if (http->is_running)
        curl_multi_remove_handle(http->multi, http->easy);
    http->is_running = false;
}

void es_http_close(struct es_http *http)
{
    es_http_abandon(http);
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    curl_slist_free_all(http->headers);
    gvds_buffer_free(&http->url);
    gvds_buffer_free(&http->body);
    gvds_buffer_free(&http->received);
    gvds_arena_free(&http->arena);
}

static void empty(struct gvds_buffer *buffer)
{
    if (buffer->capacity > KEPT_BYTES)
        gvds_buffer_free(buffer);
    gvds_buffer_clear(buffer);
}

void es_http_begin(struct es_http *http, const char *index, const char *rest)
{
    empty(&http->body);
    http->may_cut = false;
    http->sends = 0;
    http->url.size = http->root_size;
    http->url.failed = false;
    if (index) {
        gvds_buffer_add_char(&http->url, '/');
        es_url_add_encoded(&http->url, index);
    }
    gvds_buffer_add_string(&http->url, rest);
}

static bool launch(struct es_http *http, struct gvds_call *call)
{
    empty(&http->received);
    gvds_arena_reset(&http->arena);
    http->reply = NULL;
    http->status = 0;
    http->sends = 0;
    http->reason[0] = '\0';
    if (!gvds_call_check(call) || curl_multi_add_handle(http->multi, http->easy) != CURLM_OK)
        return false;
    http->is_running = true;
    return curl_multi_perform(http->multi, &http->transfers) == CURLM_OK;
}

bool es_http_send(struct es_http *http, const char *method, enum es_effect effect,
                  struct gvds_call *call)
{
    const char *url = gvds_buffer_string(&http->url);
    if (!url || http->body.failed || !set_text(http->easy, CURLOPT_URL, url) ||
        !set_text(http->easy, CURLOPT_CUSTOMREQUEST, method))
        return false;
    if (http->body.size) {
        curl_easy_setopt(http->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)http->body.size);
        curl_easy_setopt(http->easy, CURLOPT_POSTFIELDS, http->body.bytes);
    } else {
        curl_easy_setopt(http->easy, CURLOPT_HTTPGET, 1L);
    }
    http->effect = effect;
    if (launch(http, call))
        return true;
    es_http_abandon(http);
    return false;
}

static bool fail_unknown(struct gvds_diag *diag, const char *cause)
{
    return gvds_fail(diag, GVDS_STATE_OUTCOME_UNKNOWN,
                     "the write may or may not have been made: %s", cause);
}

static bool fail_transfer(struct es_http *http, CURLcode code, struct gvds_call *call)
{
    const char *cause = http->sends > 1   ? "the connection was lost"
                        : http->reason[0] ? http->reason
                                          : curl_easy_strerror(code);
    http->is_lost = true;
    if (http->sends && http->effect == ES_WRITES)
        return fail_unknown(&call->diag,
                            gvds_call_is_over(call) ? "it was cancelled or timed out" : cause);
    if (code == CURLE_WRITE_ERROR)
        return !http->received.failed &&
               gvds_fail(&call->diag, GVDS_STATE_PAST_LIMIT, "the reply is larger than %d bytes",
                         GVDS_MAX_VALUE_BYTES);
    return gvds_call_check(call) && gvds_fail(&call->diag, GVDS_STATE_LINK_LOST, "%s", cause);
}

static bool await(struct es_http *http, struct gvds_call *call)
{
    CURLMcode code = CURLM_OK;
    while (http->transfers && code == CURLM_OK && !gvds_call_is_over(call)) {
        code = curl_multi_poll(http->multi, NULL, 0, GVDS_WAIT_SLICE_MS, NULL);
        if (code == CURLM_OK)
            code = curl_multi_perform(http->multi, &http->transfers);
    }
    int queued;
    const CURLMsg *message = curl_multi_info_read(http->multi, &queued);
    CURLcode result = message ? message->data.result : CURLE_RECV_ERROR;
    es_http_abandon(http);
    if (result == CURLE_WRITE_ERROR && http->may_cut)
        return !http->received.failed;
    if (result != CURLE_OK)
        return fail_transfer(http, result, call);
    curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &http->status);
    http->reply = es_parse(http->received.bytes, http->received.size, &http->arena);
    return true;
}

/* A full disk is 429 too, but waiting does not help. */
bool es_is_busy(long status, const struct es_node *error)
{
    return status == 429 && !es_has(error, "type", "cluster_block_exception");
}

bool es_back_off(int attempt, struct gvds_call *call)
{
    for (int slice = 0; slice < 1 << attempt && !gvds_call_is_over(call); slice++)
        gvds_sleep_ms(GVDS_WAIT_SLICE_MS);
    return gvds_call_check(call);
}

bool es_http_receive(struct es_http *http, struct gvds_call *call)
{
    for (int attempt = 0; await(http, call); attempt++) {
        if (attempt == ES_BUSY_RETRIES || !es_is_busy(http->status, es_get(http->reply, "error")))
            return true;
        if (!es_back_off(attempt, call) || !launch(http, call))
            break;
    }
    es_http_abandon(http);
    return false;
}

static const char *state_of(long status, const struct es_node *error)
{
    static const struct {
        const char *type, *state;
    } states[] = {
        {"index_not_found_exception", GVDS_STATE_NO_SUCH_TABLE},
        {"resource_already_exists_exception", GVDS_STATE_TABLE_EXISTS},
        {"invalid_index_name_exception", GVDS_STATE_SYNTAX},
        {"security_exception", GVDS_STATE_SYNTAX},
        {"parsing_exception", GVDS_STATE_SYNTAX},
        {"x_content_parse_exception", GVDS_STATE_SYNTAX},
        {"mapper_parsing_exception", GVDS_STATE_BAD_DATA},
        {"document_parsing_exception", GVDS_STATE_BAD_DATA},
        {"strict_dynamic_mapping_exception", GVDS_STATE_BAD_DATA},
        {"cluster_block_exception", GVDS_STATE_READ_ONLY},
    };
    if (status == 401)
        return GVDS_STATE_LOGIN;
    for (size_t i = 0; i < GVDS_COUNT(states) && status < 500; i++)
        if (es_has(error, "type", states[i].type))
            return states[i].state;
    return status == 403 ? GVDS_STATE_SYNTAX : GVDS_STATE_GENERAL;
}

bool es_fail(struct gvds_diag *diag, long status, const struct es_node *error)
{
    const char *state = state_of(status, error);
    if (status == 401)
        return gvds_fail_native(diag, state, 401, "the server refused the login");
    if (!es_get(error, "type"))
        return gvds_fail_native(diag, state, (int)status,
                                "the server answered with HTTP status %ld and no %s", status,
                                status / 100 == 2 ? "usable JSON" : "explanation");
    const struct es_node *cause = es_first(es_get(error, "root_cause"));
    if (es_get(error, "caused_by"))
        cause = es_get(error, "caused_by");
    struct gvds_value type = es_text(error, "type"), reason = es_text(error, "reason");
    struct gvds_value detail = es_text(cause, "reason");
    if (es_same(detail, reason))
        detail = GVDS_NULL;
    return gvds_fail_native(diag, state, (int)status, "%.*s%s%.*s (%.*s)", ES_SHOW(reason),
                            detail.size ? ": " : "", ES_SHOW(detail), ES_SHOW(type));
}

bool es_http_check(struct es_http *http, struct gvds_call *call)
{
    if (http->status / 100 == 2 && http->reply)
        return true;
    if (http->effect == ES_WRITES && (http->status >= 500 || http->status / 100 == 2))
        fail_unknown(&call->diag, "the server, or a proxy before it, failed");
    return es_fail(&call->diag, http->status, es_get(http->reply, "error"));
}

bool es_http_call(struct es_http *http, const char *method, enum es_effect effect,
                  struct gvds_call *call)
{
    return es_http_send(http, method, effect, call) && es_http_receive(http, call) &&
           es_http_check(http, call);
}

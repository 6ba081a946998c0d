/* One request at a time over one connection, with JSON replies. */
#pragma once

#include <curl/curl.h>

#include "backends/elasticsearch/json.h"
#include "base/call.h"
#include "base/settings.h"

enum es_effect {
    ES_READS,    /* may be sent twice */
    ES_ADVANCES, /* moves a scroll on: sent twice, it would skip a page */
    ES_WRITES,
};

struct es_http {
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    struct gvds_buffer url, body, received;
    size_t root_size; /* of the part of `url` that never changes */
    enum es_effect effect;
    /* Set by a caller that can do without a large reply, which then has status 0. */
    bool may_cut;
    int sends;     /* how often the request has gone out */
    int transfers; /* 0 once libcurl has finished */
    bool is_running, is_lost;
    char reason[CURL_ERROR_SIZE];
    /* The reply, until the next request. `reply` is NULL if it is no JSON object. */
    long status;
    struct es_node *reply;
    struct gvds_arena arena;
};

/* No I/O. `http` starts as zeros and must not move. */
bool es_http_open(struct es_http *http, const struct gvds_settings *settings, const char *api_key);
void es_http_close(struct es_http *http);

/*
 * Begins a request for `/<index><rest>`. The index, which may be NULL, is encoded. The caller may
 * then add to `url`, and fill `body`.
 */
void es_http_begin(struct es_http *http, const char *index, const char *rest);
void es_url_add_encoded(struct gvds_buffer *url, const char *text);
/* Sends without waiting. */
bool es_http_send(struct es_http *http, const char *method, enum es_effect effect,
                  struct gvds_call *call);
/* Waits for a reply of any status, sending again after a pause while the server says 429. */
bool es_http_receive(struct es_http *http, struct gvds_call *call);
/* Fails unless the reply is a success. */
bool es_http_check(struct es_http *http, struct gvds_call *call);
/* Sends, receives and checks. */
bool es_http_call(struct es_http *http, const char *method, enum es_effect effect,
                  struct gvds_call *call);
/* Gives up a request that is running. */
void es_http_abandon(struct es_http *http);

/* Fails with the server's own words, from the `error` member of a reply or of one of its items. */
bool es_fail(struct gvds_diag *diag, long status, const struct es_node *error);

enum {
    ES_BUSY_RETRIES = 8
};
/* Whether the server asks us to come back later. */
bool es_is_busy(long status, const struct es_node *error);
/* Pauses before retry number `attempt`, from 0. Fails if the call is over. */
bool es_back_off(int attempt, struct gvds_call *call);

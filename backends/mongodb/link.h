/* Sites, links, and running one command. */
#pragma once

#include <mongoc/mongoc.h>

#include "backends/document/fields.h"
#include "backends/mongodb/bson.h"

/* The numbers of the server's errors that change what we do. */
enum gvds_mongo_error {
    GVDS_MONGO_UNAUTHORIZED = 13,
    GVDS_MONGO_NO_NAMESPACE = 26,
    GVDS_MONGO_CONVERSION_FAILED = 241,
    GVDS_MONGO_DUPLICATE_KEY = 11000,
    GVDS_MONGO_ROOT_NOT_OBJECT = 40228,
};

enum {
    GVDS_MONGO_MAX_DOCUMENT_BYTES = 16 << 20, /* a command may have a few kilobytes more */
};

struct gvds_site {
    const struct gvds_settings *settings;
    const char *database; /* the default, or NULL */
    mongoc_uri_t *uri;
    struct gvds_misfits misfits;
};

/* The reply to the last command, and its cursor if it has one. */
struct gvds_mongo_cursor {
    bson_t reply;
    bson_iter_t batch; /* at the next document, if `has_next` */
    bool has_next;
    int64_t id; /* 0 once the server has no more */
};

/* How far a primary's log had come. It is hashed whole, so it has no padding. */
struct gvds_mongo_history {
    uint32_t seconds, ordinal; /* zeros if the server is no primary */
    int64_t term;
    uint64_t process;
};

struct gvds_link {
    struct gvds_mongo_cursor cursor; /* first, since libbson aligns it widely */
    struct gvds_site *site;
    mongoc_client_t *client;
    mongoc_client_session_t *session;
    bson_t *routing; /* ties each command to the session and to one server */

    struct gvds_call *call; /* that the streams wait for; with none, they fail */
    int64_t dial_ms;        /* how long one host may take to answer, while connecting */
    bool is_established;    /* so no other socket may be opened in silence */
    bool is_sent;           /* some of the last command may have reached the server */
    bool is_lost;

    struct gvds_server_facts facts;
    struct gvds_mongo_history history;

    /* The request that is running. */
    const struct gvds_mongo_program *program;
    struct gvds_outcome *outcome;
    bool may_be_dropped;           /* it has no filter, and has yet to find a document */
    struct gvds_fields unexpected; /* the fields of documents that the table does not describe */
    struct gvds_arena arena;
};

struct gvds_site *gvds_mongo_open(const struct gvds_settings *settings, struct gvds_diag *diag);
void gvds_mongo_close(struct gvds_site *site);
struct gvds_link *gvds_mongo_connect(struct gvds_site *site, struct gvds_call *call);
void gvds_mongo_disconnect(struct gvds_link *link);

/* A mongoc_stream_initiator_t whose streams end every wait when the link's call is over. */
mongoc_stream_t *gvds_mongo_dial(const mongoc_uri_t *uri, const mongoc_host_list_t *host,
                                 void *link_address, bson_error_t *error);

/* Each destroys `command`, and leaves the reply in the link's cursor until the next command. */
bool gvds_mongo_run(struct gvds_link *link, const char *database, bson_t *command,
                    struct gvds_call *call);
/* Adds the write concern, and fails with 40003 if the outcome is unknown. Ignores writeErrors. */
bool gvds_mongo_write(struct gvds_link *link, const char *database, bson_t *command,
                      struct gvds_call *call);
/* Posts an error of the server's, given as a document with `code` and `errmsg`. */
bool gvds_mongo_fail(const bson_t *error, struct gvds_diag *diag);
/* Withdraws the newest error if it is the server's and has this number. */
bool gvds_mongo_forgive(struct gvds_diag *diag, enum gvds_mongo_error code);

/* Asks the server for batches until one has a document or there are no more. */
bool gvds_mongo_fill(struct gvds_link *link, struct gvds_call *call);
/* Takes a document of the current batch, if there is one. It lasts until the next command. */
bool gvds_mongo_take(struct gvds_link *link, bson_t *document);
/* Both together. Gives false at the end, and after a failure, when it clears `ok` too. */
bool gvds_mongo_each(struct gvds_link *link, bson_t *document, bool *ok, struct gvds_call *call);
/* Ends the request: drops the reply, and the server's cursor if it is open. */
void gvds_mongo_release(struct gvds_link *link);

/* What the files of the Redis backend share. Database N is the table dbN, over its string keys. */
#pragma once

#include "backends/document/fields.h"
#include "backends/document/offer.h"
#include "backends/redis/seen.h"
#include "backends/redis/wire.h"

/* The columns of every table. A table's `traits` are the number of its database. */
enum {
    REDIS_KEY,
    REDIS_VALUE,
    REDIS_RECORD,
};

struct gvds_site {
    const struct gvds_settings *settings;
    uint32_t database; /* the URL's, in which native commands run */
    struct gvds_misfits misfits;
};

enum redis_method {
    REDIS_LOOK_UP,
    REDIS_SCAN,
    REDIS_WRITE,
    REDIS_NATIVE,
};

struct redis_program {
    struct gvds_program base;
    enum redis_method method;
    const struct gvds_table *table;
    struct gvds_condition condition; /* tests only the key */
    struct gvds_indexes outputs;
    bool needs_values;
    const struct gvds_expr *new_value; /* of an UPDATE; NULL for a DELETE */
    struct gvds_values words;          /* of a native command */
};

/* The request that a link is running. */
struct redis_run {
    const struct redis_program *program;
    struct gvds_outcome *outcome;
    struct gvds_condition condition; /* bound */
    struct gvds_values keys;         /* those whose rows come next */
    size_t next_key;
    bool expects_select, expects_lives, expects_values, expects_page; /* replies, in this order */
    int64_t asked_ms; /* when the keys' times to live were asked for */
    bool was_answered;
    struct gvds_value pattern; /* of a scan, or NULL */
};

struct gvds_link {
    struct gvds_site *site;
    struct redis_wire wire;
    int64_t database; /* the selected one, or -1 if that is in doubt */
    struct redis_run run;
    struct gvds_arena arena;      /* for the run */
    struct gvds_arena page_arena; /* for one page of a scan */
    struct redis_seen seen;
};

/* link.c */
bool redis_log_in(struct gvds_link *link, struct gvds_call *call);
/* Logs in again if the server closed the link while it was idle. */
bool redis_revive(struct gvds_link *link, struct gvds_call *call);
bool redis_count_databases(struct gvds_link *link, uint32_t *count, struct gvds_call *call);
const char *redis_version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call);

/* program.c */
void redis_offer(struct gvds_site *site, const struct gvds_request *request,
                 struct gvds_reply *reply);
struct gvds_program *redis_compile(struct gvds_site *site, const struct gvds_request *request,
                                   struct gvds_arena *arena, struct gvds_diag *diag);

/* read.c */
bool redis_start(struct gvds_link *link, const struct gvds_program *program,
                 const struct gvds_batch *params, struct gvds_outcome *outcome,
                 struct gvds_call *call);
bool redis_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                struct gvds_call *call);
void redis_cancel(struct gvds_link *link);

/* record.c */
struct redis_record {
    struct gvds_value key, value;
    struct gvds_value origin; /* the key that it was read from, or NULL if it is new */
};
struct redis_record redis_record_open(const struct gvds_value *record);
/* One column of a record, which it borrows from. A misfit is noted, and fails with 22018. */
bool redis_record_column(struct gvds_site *site, const struct gvds_table *table,
                         const struct redis_record *record, size_t column, struct gvds_value *value,
                         struct gvds_arena *arena, struct gvds_diag *diag);
bool redis_fail_null(const struct gvds_table *table, size_t column, struct gvds_diag *diag);
extern const struct gvds_record_methods redis_record_methods;

/* write.c */
/* Runs the link's UPDATE or DELETE of `run.keys` to its end. */
bool redis_write_keys(struct gvds_link *link, const struct gvds_value *params,
                      struct gvds_call *call);
bool redis_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
                 struct gvds_call *call);

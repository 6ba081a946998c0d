/* What the files of the backend for Elasticsearch and OpenSearch share. */
#pragma once

#include "backends/document/offer.h"
#include "backends/elasticsearch/field.h"
#include "backends/elasticsearch/http.h"

struct gvds_site {
    const struct gvds_settings *settings;
    const char *api_key; /* or NULL */
    struct gvds_misfits misfits;
};

struct es_program {
    struct gvds_program base;
    const struct gvds_request *request;
    const struct gvds_table *table;
    const char *index;               /* as the URL names it */
    struct gvds_condition condition; /* of a SELECT or DELETE */
    struct gvds_indexes outputs;
    bool is_count, needs_source, needs_record;
    bool is_star;           /* reads every listed column, and so should miss no field */
    bool is_by_id;          /* ids alone find the documents, with no search */
    struct gvds_value body; /* the members of a native search, or the mappings of a new index */
    bool is_verbatim;       /* a native search that sets its own size */
};

enum es_phase {
    ES_FINISHED,
    ES_GETTING,
    ES_SEARCHING, /* in the hope that one page holds it all */
    ES_SCROLLING,
};

/* The request that a link is running. */
struct es_run {
    const struct es_program *program;
    struct gvds_outcome *outcome;
    enum es_phase phase;
    bool awaits_reply;
    struct gvds_value search;    /* the members of its body, but for those that page it */
    const struct es_node *hit;   /* the next of this page */
    const struct es_node *extra; /* the aggregations of a native search, which come last */
    int64_t to_skip, to_give;    /* OFFSET and LIMIT */
    int64_t unread;              /* hits that the scroll has yet to send, or -1 before it says */
    struct es_finder finder;
    size_t *places;              /* in `finder`, of each output that is a field */
    struct gvds_fields ids;      /* those given so far, where two documents could share one */
    struct gvds_fields left_out; /* of SELECT *, so far */
};

/* The last token that a link had for a table. */
struct es_checked {
    uint64_t table; /* the hash of its name */
    struct gvds_change_token token;
};

struct gvds_link {
    struct gvds_site *site;
    struct es_http http;
    struct es_run run;
    struct gvds_arena arena;      /* for the run */
    struct gvds_buffer scroll_id; /* empty if no scroll is open */
    struct es_checked checked[64];
    size_t checked_count; /* of all that there have been: the oldest gives way */
};

/* mapping.c */
/* The table over every index of `indexes`, a reply to GET /<names>, that goes by `entry`'s name. */
bool es_table_make(const struct gvds_entry *entry, const struct es_node *indexes,
                   struct gvds_table **table, struct gvds_arena *arena);
/* Widens the columns that are known to have misfits. */
bool es_table_widen(struct gvds_site *site, struct gvds_table *table, struct gvds_arena *arena);

/* catalog.c */
bool es_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
             struct gvds_call *call);
bool es_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                 struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call);
/* Remembers every misfit in this hit and those after it, in any column. */
bool es_note_misfits(struct gvds_site *site, const struct gvds_table *table,
                     const struct es_node *hit);

/* program.c */
bool es_probe(struct gvds_link *link, const char *native_text, const struct gvds_query *query,
              struct gvds_columns *columns, struct gvds_arena *arena, struct gvds_call *call);
void es_offer(struct gvds_site *site, const struct gvds_request *request, struct gvds_reply *reply);
struct gvds_program *es_compile(struct gvds_site *site, const struct gvds_request *request,
                                struct gvds_arena *arena, struct gvds_diag *diag);

/* define.c */
bool es_compile_definition(struct es_program *program, struct gvds_arena *arena,
                           struct gvds_diag *diag);
bool es_run_definition(struct gvds_link *link, struct gvds_call *call);

/* search.c */
bool es_start(struct gvds_link *link, const struct gvds_program *program,
              const struct gvds_batch *params, struct gvds_outcome *outcome,
              struct gvds_call *call);
bool es_next(struct gvds_link *link, struct gvds_batch *rows, bool *done, struct gvds_call *call);
void es_cancel(struct gvds_link *link);

/* token.c */
/* Sets the running request's token, if it wants one. No I/O. */
void es_stamp(struct gvds_link *link);
bool es_check(struct gvds_link *link, const struct gvds_program *program,
              struct gvds_change_token *token, struct gvds_call *call);
void es_facts(struct gvds_link *link, struct gvds_server_facts *facts);
/* The gvds_table_flags that one of the table's indexes allows. */
unsigned es_cache_flags(const struct gvds_table *table, const struct es_node *index);

/* rows.c */
bool es_rows_prepare(struct gvds_link *link);
bool es_rows_add(struct gvds_link *link, const struct es_node *hit, struct gvds_batch *rows,
                 struct gvds_call *call);

/* record.c */
struct es_record {
    struct gvds_value id, source;
    struct gvds_value index, routing; /* empty in a new record */
    int64_t seq_no, primary_term;
};
struct es_record es_record_open(const struct gvds_value *record);
bool es_record_seal(const struct es_record *record, struct gvds_value *sealed,
                    struct gvds_arena *arena);
extern const struct gvds_record_methods es_record_methods;

/* store.c */
bool es_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
              struct gvds_call *call);
/* Runs the link's DELETE of these ids to its end. */
bool es_delete_ids(struct gvds_link *link, struct gvds_values ids, struct gvds_call *call);

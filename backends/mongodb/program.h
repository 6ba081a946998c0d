/* Requests, as they are planned and run. */
#pragma once

#include "backends/document/offer.h"
#include "backends/mongodb/filter.h"

struct gvds_mongo_program {
    struct gvds_program base;
    /* Sends the command. What it leaves in the link's cursor is the result. */
    bool (*start)(struct gvds_link *link, const struct gvds_value *params, struct gvds_call *call);
    const struct gvds_request *request;
    struct gvds_condition condition;
    struct gvds_mongo_shape shape;
    bool is_count, is_native;
    bson_value_t command; /* of a native text */
    const char *database; /* of a native text or a definition */
};

/* program.c */
void gvds_mongo_offer(struct gvds_site *site, const struct gvds_request *request,
                      struct gvds_reply *reply);
struct gvds_program *gvds_mongo_compile(struct gvds_site *site, const struct gvds_request *request,
                                        struct gvds_arena *arena, struct gvds_diag *diag);
bool gvds_mongo_probe(struct gvds_link *link, const char *native_text,
                      const struct gvds_query *query, struct gvds_columns *columns,
                      struct gvds_arena *arena, struct gvds_call *call);

/* select.c */
/* Leaves the running program's bound condition in the empty `filter`, or declines the request. */
bool gvds_mongo_make_filter(struct gvds_link *link, const struct gvds_condition *bound,
                            bson_t *filter, struct gvds_diag *diag);
bool gvds_mongo_start_select(struct gvds_link *link, const struct gvds_value *params,
                             struct gvds_call *call);
bool gvds_mongo_start_native(struct gvds_link *link, const struct gvds_value *params,
                             struct gvds_call *call);
bool gvds_mongo_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                     struct gvds_call *call);

/* write.c: UPDATE and DELETE by filter. */
bool gvds_mongo_start_write(struct gvds_link *link, const struct gvds_value *params,
                            struct gvds_call *call);

/* define.c */
bool gvds_mongo_check_definition(const struct gvds_request *request, struct gvds_diag *diag);
bool gvds_mongo_start_definition(struct gvds_link *link, const struct gvds_value *params,
                                 struct gvds_call *call);

/* record.c and store.c */
extern const struct gvds_record_methods gvds_mongo_records;
bool gvds_mongo_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
                      struct gvds_call *call);

/* A statement for a server, and the result that its plan counts on. */
#pragma once

#include "backends/sql/sql.h"

/* One column of the server's result. */
struct gvds_wire_field {
    struct gvds_type type;
    /* The stored column that it shows unchanged, if any. */
    const struct gvds_table *table;
    const struct gvds_column *column;
};

/* One with no `sql.request` is the backend's own query: all it gives is text. */
struct gvds_wire_program {
    struct gvds_sql_program sql;
    struct GVDS_LIST(struct gvds_wire_field) fields; /* none if only the number of rows counts */
};

/* Defined by the module that this library is linked into. */
extern GVDS_BACKEND_EXPORT const struct gvds_backend gvds_backend;
struct gvds_sql_target gvds_wire_target_of(const struct gvds_site *site);

/* A backend's `offer` and `compile`. */
void gvds_wire_offer(struct gvds_site *site, const struct gvds_request *request,
                     struct gvds_reply *reply);
struct gvds_program *gvds_wire_compile(struct gvds_site *site, const struct gvds_request *request,
                                       struct gvds_arena *arena, struct gvds_diag *diag);

static inline bool gvds_wire_is_read(const struct gvds_wire_program *program)
{
    return !program->sql.request || program->sql.request->kind == GVDS_REQUEST_SELECT;
}

static inline bool gvds_wire_is_definition(const struct gvds_wire_program *program)
{
    return program->sql.request && gvds_request_is_definition(program->sql.request->kind);
}

/* The table that an INSERT, UPDATE or DELETE changes. Otherwise NULL. */
static inline const struct gvds_table *
gvds_wire_written_table(const struct gvds_wire_program *program)
{
    bool is_write = !gvds_wire_is_read(program) && !gvds_wire_is_definition(program);
    return is_write ? program->sql.request->write.target->table : NULL;
}

/* Where to decode the fields of one more row. Follow with gvds_wire_end_row. */
static inline struct gvds_value *gvds_wire_begin_row(const struct gvds_wire_program *program,
                                                     struct gvds_batch *rows)
{
    if (program->sql.is_native)
        return GVDS_NEW_ARRAY(&rows->arena, struct gvds_value, program->fields.count);
    return gvds_batch_add(rows);
}

static inline bool gvds_wire_end_row(const struct gvds_wire_program *program,
                                     const struct gvds_value *fields, struct gvds_batch *rows)
{
    if (!program->sql.is_native)
        return true;
    struct gvds_value *row = gvds_batch_add(rows);
    for (size_t i = 0; row && i < rows->width; i++)
        row[i] = fields[program->sql.picks.items[i]];
    return row;
}

/* Fails, as stale, for a field that is not what the plan was made for; NULL for their number. */
bool gvds_wire_fail_changed(const struct gvds_wire_field *field, struct gvds_outcome *outcome,
                            struct gvds_diag *diag);
/* Fails a probe of native text that is no query. */
bool gvds_wire_fail_no_columns(struct gvds_diag *diag);
/* Fails a step of a transaction that the server has given up. */
bool gvds_wire_fail_aborted(struct gvds_diag *diag);
/* The checks that `start` makes before it sends anything. */
bool gvds_wire_may_start(const struct gvds_wire_program *program, const struct gvds_batch *params,
                         struct gvds_outcome *outcome, struct gvds_call *call);

#include "backends/wire/program.h"

#include "base/expr/cast.h"

static bool add_native_fields(struct gvds_wire_program *program, struct gvds_arena *arena)
{
    const struct gvds_table *table = program->sql.request->query->from->table;
    GVDS_EACH(column, table->columns)
        if (!GVDS_APPEND(arena, program->fields, (struct gvds_wire_field){.type = column->type}))
            return false;
    return true;
}

static bool add_output_fields(struct gvds_wire_program *program, struct gvds_arena *arena)
{
    for (size_t i = 0; i < program->sql.outputs.count; i++) {
        const struct gvds_expr *output = program->sql.request->query->outputs.items[i];
        struct gvds_wire_field field = {.type = program->sql.outputs.items[i]};
        if (output->op == GVDS_OP_COLUMN && output->relation->kind == GVDS_RELATION_TABLE) {
            field.table = output->relation->table;
            field.column = gvds_column_of(output);
        }
        if (!GVDS_APPEND(arena, program->fields, field))
            return false;
    }
    return true;
}

void gvds_wire_offer(struct gvds_site *site, const struct gvds_request *request,
                     struct gvds_reply *reply)
{
    gvds_sql_offer(gvds_wire_target_of(site), request, reply);
}

struct gvds_program *gvds_wire_compile(struct gvds_site *site, const struct gvds_request *request,
                                       struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_wire_program *program = GVDS_NEW(arena, struct gvds_wire_program);
    if (!program || !gvds_sql_write(gvds_wire_target_of(site), request, &program->sql, arena, diag))
        return NULL;
    bool ok = request->kind != GVDS_REQUEST_SELECT ||
              (program->sql.is_native ? add_native_fields : add_output_fields)(program, arena);
    return ok ? &program->sql.base : NULL;
}

bool gvds_wire_fail_changed(const struct gvds_wire_field *field, struct gvds_outcome *outcome,
                            struct gvds_diag *diag)
{
    outcome->is_stale = true;
    if (!field)
        return gvds_fail(diag, GVDS_STATE_GENERAL, "the number of columns has changed");
    if (field->column)
        return gvds_fail(diag, GVDS_STATE_GENERAL, "the type of column %s of %s has changed",
                         field->column->name, field->table->name);
    return gvds_fail(diag, GVDS_STATE_GENERAL, "a column of the result is no longer of type %s",
                     gvds_kind_name(field->type.kind));
}

bool gvds_wire_fail_no_columns(struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_SYNTAX, "native text must be a query that returns columns");
}

bool gvds_wire_fail_aborted(struct gvds_diag *diag)
{
    return gvds_fail(diag, GVDS_STATE_ROLLED_BACK, "the server rolled the transaction back");
}

bool gvds_wire_may_start(const struct gvds_wire_program *program, const struct gvds_batch *params,
                         struct gvds_outcome *outcome, struct gvds_call *call)
{
    outcome->is_declined =
        program->sql.request && !gvds_sql_accepts(&program->sql, params, &call->diag);
    return !outcome->is_declined && gvds_call_check(call);
}

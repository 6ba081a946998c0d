/*
 * UPDATE and DELETE by filter, in one command.
 *
 * No reader sees the documents, so a first statement stands guard: it matches nothing, but fails
 * if the filter lets a misfit through. The write is then declined, and the core reads the rows.
 */
#include "backends/mongodb/program.h"

struct guard {
    bson_t doubts; /* an array of expressions, each true of a document that must not be written */
    struct gvds_bson_counter counter;
};

static void doubt_types(struct guard *guard, const char *name, uint32_t types)
{
    char *path = bson_strdup_printf("$%s", name);
    bson_t arguments = BSON_INITIALIZER;
    BCON_APPEND(&arguments, "0", "{", "$type", BCON_UTF8(path), "}");
    gvds_mongo_append_types(&arguments, "1", types, false);
    BCON_APPEND(&guard->doubts, gvds_bson_next_key(&guard->counter), "{", "$in",
                BCON_ARRAY(&arguments), "}");
    bson_destroy(&arguments);
    bson_free(path);
}

/* $set cannot step through anything but an object, not even a null. */
static void doubt_parents(struct guard *guard, const char *name)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        char *path = bson_strdup_printf("$%.*s", (int)(dot - name), name);
        BCON_APPEND(&guard->doubts, gvds_bson_next_key(&guard->counter), "{", "$not", "{", "$in",
                    "[", "{", "$type", BCON_UTF8(path), "}", "[", "object", "missing", "]", "]",
                    "}", "}");
        bson_free(path);
    }
}

static bool only_looks_up(const struct gvds_condition *condition, size_t column)
{
    GVDS_EACH(part, condition->parts)
        if (!only_looks_up(part, column))
            return false;
    return condition->test <= GVDS_TEST_GIVEN || condition->column != column ||
           condition->test == GVDS_TEST_IN;
}

static void find_doubts(const struct gvds_mongo_program *program, struct guard *guard)
{
    const struct gvds_column *columns = program->shape.table->columns.items;
    GVDS_EACH(index, program->shape.tested) {
        const struct gvds_column *column = &columns[*index];
        if (!(column->traits & GVDS_MONGO_DECLARED) &&
            !(gvds_mongo_is_key(column) && only_looks_up(&program->condition, *index)))
            doubt_types(guard, column->name, gvds_mongo_usual_types(column) | column->traits);
    }
    GVDS_EACH(index, program->request->write.columns)
        doubt_parents(guard, columns[*index].name);
}

static bool encode_assignments(struct gvds_link *link, const struct gvds_value *params, bson_t *out,
                               struct gvds_diag *diag)
{
    const struct gvds_write *write = &link->program->request->write;
    bool ok = true;
    for (size_t i = 0; ok && i < write->columns.count; i++) {
        const struct gvds_column *column =
            &write->target->table->columns.items[write->columns.items[i]];
        bson_value_t stored;
        ok = gvds_mongo_encode(gvds_expr_given(write->values.items[i], params), column, &stored,
                               &link->arena, diag) &&
             BSON_APPEND_VALUE(out, column->name, &stored);
    }
    ok = ok && (out->len < GVDS_MONGO_MAX_DOCUMENT_BYTES / 8 ||
                gvds_fail(diag, GVDS_STATE_PAST_LIMIT, "the values are too large for one command"));
    /* A value that is refused is an error only if some row would take it. */
    link->outcome->is_declined = !ok && diag->errors;
    return ok;
}

static void append_statement(bson_t *statements, const bson_t *filter, const bson_t *assignments)
{
    const char *key = bson_empty(statements) ? "0" : "1";
    if (bson_empty(assignments))
        BCON_APPEND(statements, key, "{", "q", BCON_DOCUMENT(filter), "limit", BCON_INT32(0), "}");
    else
        BCON_APPEND(statements, key, "{", "q", BCON_DOCUMENT(filter), "u", "{", "$set",
                    BCON_DOCUMENT(assignments), "}", "multi", BCON_BOOL(true), "}");
}

static bson_t *make_command(const struct gvds_mongo_program *program, const bson_t *filter,
                            const bson_t *assignments)
{
    struct guard guard = {0};
    bson_t statements = BSON_INITIALIZER;
    bson_init(&guard.doubts);
    find_doubts(program, &guard);
    if (guard.counter.count) {
        /* clang-format off */
        bson_t *trap = BCON_NEW(
            "$and", "[", BCON_DOCUMENT(filter), "]",
            "$expr", "{", "$toInt", "{", "$cond", "[",
                "{", "$or", BCON_ARRAY(&guard.doubts), "}", "misfit", "0",
            "]", "}", "}");
        /* clang-format on */
        append_statement(&statements, trap, assignments);
        bson_destroy(trap);
    }
    append_statement(&statements, filter, assignments);
    bool is_delete = bson_empty(assignments);
    bson_t *command =
        BCON_NEW(is_delete ? "delete" : "update", BCON_UTF8(program->shape.table->name),
                 is_delete ? "deletes" : "updates", BCON_ARRAY(&statements));
    bson_destroy(&statements);
    bson_destroy(&guard.doubts);
    return command;
}

static bool read_result(struct gvds_link *link, struct gvds_diag *diag)
{
    bson_t error;
    link->outcome->changed_rows = gvds_bson_integer(&link->cursor.reply, "n");
    if (!gvds_bson_part(&link->cursor.reply, "writeErrors.0", &error))
        return true;
    link->outcome->is_declined = gvds_bson_integer(&error, "code") == GVDS_MONGO_CONVERSION_FAILED;
    if (link->outcome->is_declined)
        return gvds_fail(diag, GVDS_STATE_BAD_CAST, "a document does not fit the table's columns");
    return gvds_mongo_fail(&error, diag);
}

bool gvds_mongo_start_write(struct gvds_link *link, const struct gvds_value *params,
                            struct gvds_call *call)
{
    const struct gvds_mongo_program *program = link->program;
    struct gvds_condition bound;
    if (!gvds_condition_bind(&program->condition, params, &bound, &link->arena))
        return false;
    if (gvds_condition_is_never(&bound))
        return true;
    bson_t filter = BSON_INITIALIZER, assignments = BSON_INITIALIZER;
    bool ok = gvds_mongo_make_filter(link, &bound, &filter, &call->diag) &&
              encode_assignments(link, params, &assignments, &call->diag) &&
              gvds_mongo_write(link, program->shape.table->schema,
                               make_command(program, &filter, &assignments), call) &&
              read_result(link, &call->diag);
    bson_destroy(&filter);
    bson_destroy(&assignments);
    return ok;
}

/* Compiling and running requests, and the transactions round them. */
#include "backends/sqlite/link.h"

static bool prepare_call(struct gvds_sqlite_call *call, struct gvds_arena *arena)
{
    const struct gvds_expr *expr = call->expr;
    if (expr->op == GVDS_OP_PARAM || expr->op == GVDS_OP_COLUMN || expr->op >= GVDS_OP_REMOTE)
        return true;
    struct gvds_expr *copy = gvds_arena_copy(arena, expr, sizeof *expr);
    if (!copy)
        return false;
    copy->args = (struct gvds_exprs){0};
    for (size_t i = 0; i < expr->args.count; i++) {
        struct gvds_expr *slot = gvds_expr_slot(arena, expr->args.items[i]->type, i);
        if (!slot || !GVDS_APPEND(arena, copy->args, slot))
            return false;
    }
    call->over_slots = copy;
    return true;
}

/* SQLite has no CREATE OR REPLACE. */
static const char *write_drop_view(struct gvds_site *site, const struct gvds_request *creation,
                                   struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_request drop = {.kind = GVDS_REQUEST_DROP_VIEW, .definition = creation->definition};
    struct gvds_sql_program program = {0};
    return gvds_sql_write(gvds_sqlite_target(site), &drop, &program, arena, diag)
               ? program.base.text
               : NULL;
}

struct gvds_program *gvds_sqlite_compile(struct gvds_site *site, const struct gvds_request *request,
                                         struct gvds_arena *arena, struct gvds_diag *diag)
{
    const char *schema = request->definition.schema;
    if (gvds_request_is_definition(request->kind) && schema &&
        sqlite3_stricmp(schema, "main") != 0) {
        gvds_fail(diag, GVDS_STATE_NO_SUCH_SCHEMA, "there is no schema \"%s\", only \"main\"",
                  schema);
        return NULL;
    }
    struct gvds_sqlite_program *program = GVDS_NEW(arena, struct gvds_sqlite_program);
    if (!program || !gvds_sql_write(gvds_sqlite_target(site), request, &program->sql, arena, diag))
        return NULL;
    if (request->kind == GVDS_REQUEST_CREATE_VIEW && request->definition.if_needed) {
        program->before = write_drop_view(site, request, arena, diag);
        if (!program->before)
            return NULL;
    }
    program->calls = GVDS_NEW_ARRAY(arena, struct gvds_sqlite_call, program->sql.calls.count);
    if (!program->calls)
        return NULL;
    for (size_t i = 0; i < program->sql.calls.count; i++) {
        program->calls[i].expr = program->sql.calls.items[i];
        if (!prepare_call(&program->calls[i], arena))
            return NULL;
    }
    return &program->sql.base;
}

/* Runs to its end even if the call is over. */
static void undo(struct gvds_link *link, const char *text)
{
    struct gvds_call *call = link->call;
    link->call = NULL;
    if (link->db && !sqlite3_get_autocommit(link->db))
        sqlite3_exec(link->db, text, NULL, NULL, NULL);
    link->call = call;
}

static bool open_transaction(struct gvds_link *link, bool writes)
{
    if (link->transaction != GVDS_SQLITE_PENDING)
        return true;
    /* A transaction that has only read would keep its snapshot, and hold up writers. */
    if (!writes && (link->isolation == GVDS_READ_COMMITTED || link->lacks_file))
        return true;
    /* A write takes its lock at once: a reader that wants it later cannot wait for it. */
    if ((link->lacks_file && !gvds_sqlite_open(link, true)) ||
        !gvds_sqlite_execute(link, writes ? "BEGIN IMMEDIATE" : "BEGIN"))
        return false;
    link->transaction = GVDS_SQLITE_OPEN;
    return true;
}

static bool find_statement(struct gvds_link *link)
{
    const struct gvds_program *program = &link->program->sql.base;
    link->statement = gvds_sql_prepared_find(&link->prepared, program->id);
    if (link->statement)
        return true;
    link->statement = gvds_sqlite_prepare(link, program->text);
    if (link->statement)
        sqlite3_finalize(gvds_sql_prepared_add(&link->prepared, program->id, link->statement));
    return link->statement;
}

static bool bind_row(struct gvds_link *link, const struct gvds_batch *params, size_t row,
                     sqlite3_destructor_type lifetime)
{
    const struct gvds_sql_program *program = &link->program->sql;
    sqlite3_stmt *statement = link->statement;
    for (size_t i = 0; i < program->params.count; i++) {
        const struct gvds_value *value =
            &gvds_batch_row(params, row)[program->params.items[i].index];
        struct gvds_sqlite_cell cell;
        if (!gvds_sqlite_to_exact(value, &cell, &link->scratch))
            return false;
        /* Our functions reuse the scratch arena while the statement runs. */
        sqlite3_destructor_type copies =
            gvds_has_bytes(value) && cell.bytes == value->bytes ? lifetime : SQLITE_TRANSIENT;
        int number = (int)i + 1, code;
        if (cell.storage == SQLITE_INTEGER)
            code = sqlite3_bind_int64(statement, number, cell.integer);
        else if (cell.storage == SQLITE_FLOAT)
            code = sqlite3_bind_double(statement, number, cell.real);
        else if (cell.storage == SQLITE_TEXT)
            code =
                sqlite3_bind_text64(statement, number, cell.bytes, cell.size, copies, SQLITE_UTF8);
        else if (cell.storage == SQLITE_BLOB)
            code = sqlite3_bind_blob64(statement, number, cell.bytes, cell.size, copies);
        else
            code = sqlite3_bind_null(statement, number);
        if (code != SQLITE_OK)
            return gvds_sqlite_fail(link);
    }
    gvds_arena_reset(&link->scratch);
    return true;
}

static void release_statement(struct gvds_link *link)
{
    if (link->statement) {
        sqlite3_reset(link->statement);
        sqlite3_clear_bindings(link->statement);
    }
    link->statement = NULL;
}

static bool end_request(struct gvds_link *link, bool succeeded)
{
    const struct gvds_expr *misfit = link->misfit;
    release_statement(link);
    link->misfit = NULL;
    link->program = NULL;
    gvds_diag_clear(&link->diag);
    if (misfit && link->call)
        succeeded = gvds_sqlite_fail_misfit(link, misfit);
    link->outcome = NULL;
    return gvds_sqlite_leave(link, succeeded);
}

static bool write_rows(struct gvds_link *link, const struct gvds_batch *params, size_t count)
{
    const struct gvds_sqlite_program *program = link->program;
    bool counts = !gvds_request_is_definition(program->sql.request->kind);
    if ((program->before && !gvds_sqlite_execute(link, program->before)) || !find_statement(link))
        return false;
    for (size_t row = 0; row < count; row++) {
        if (!bind_row(link, params, row, SQLITE_STATIC))
            return false;
        if (sqlite3_step(link->statement) != SQLITE_DONE)
            return gvds_sqlite_fail(link);
        link->outcome->changed_rows += counts ? sqlite3_changes64(link->db) : 0;
        sqlite3_reset(link->statement);
    }
    return true;
}

static bool run_write(struct gvds_link *link, const struct gvds_batch *params)
{
    const struct gvds_request *request = link->program->sql.request;
    bool is_definition = gvds_request_is_definition(request->kind);
    size_t count = is_definition ? 1 : params->count;
    if ((link->lacks_file && !gvds_sqlite_open(link, true)) || !open_transaction(link, true))
        return false;
    bool is_nested = link->transaction == GVDS_SQLITE_OPEN;
    bool needs_guard = count > 1 || link->program->before;
    if (needs_guard &&
        !gvds_sqlite_execute(link, is_nested ? "SAVEPOINT gvds_rows" : "BEGIN IMMEDIATE"))
        return false;
    bool succeeded = write_rows(link, params, count);
    release_statement(link);
    if (needs_guard && succeeded)
        succeeded = gvds_sqlite_execute(link, is_nested ? "RELEASE gvds_rows" : "COMMIT");
    if (needs_guard && !succeeded)
        undo(link, is_nested ? "ROLLBACK TO gvds_rows; RELEASE gvds_rows" : "ROLLBACK");
    if (!succeeded)
        link->outcome->changed_rows = 0;
    else if (request->kind >= GVDS_REQUEST_DROP_TABLE || link->program->before)
        gvds_sqlite_forget(link->site, request->definition.name);
    return succeeded;
}

static bool start_select(struct gvds_link *link, const struct gvds_batch *params)
{
    if (link->outcome->wants_token && !gvds_sqlite_read_token(link, &link->outcome->token))
        return false;
    if (!find_statement(link))
        return false;
    bool writes = !sqlite3_stmt_readonly(link->statement); /* native text may */
    if (writes && link->lacks_file) {
        link->statement = NULL;
        if (!gvds_sqlite_open(link, true) || !find_statement(link))
            return false;
    }
    bool locks = link->program->sql.request->query->lock && !link->lacks_file;
    return open_transaction(link, writes || locks) && bind_row(link, params, 0, SQLITE_TRANSIENT);
}

bool gvds_sqlite_start(struct gvds_link *link, const struct gvds_program *program,
                       const struct gvds_batch *params, struct gvds_outcome *outcome,
                       struct gvds_call *call)
{
    link->program = (const struct gvds_sqlite_program *)program;
    link->outcome = outcome;
    outcome->is_declined = !gvds_sql_accepts(&link->program->sql, params, &call->diag);
    if (outcome->is_declined || !gvds_sqlite_enter(link, call))
        return end_request(link, false);
    if (link->program->sql.request->kind != GVDS_REQUEST_SELECT)
        return end_request(link, run_write(link, params));
    return start_select(link, params) ? gvds_sqlite_leave(link, true) : end_request(link, false);
}

static bool read_output(struct gvds_link *link, size_t index, struct gvds_value *value,
                        struct gvds_arena *arena)
{
    const struct gvds_sql_program *program = &link->program->sql;
    const struct gvds_expr *output = program->request->query->outputs.items[index];
    int position = (int)(program->is_native ? program->picks.items[index] : index);
    struct gvds_sqlite_cell cell =
        gvds_sqlite_cell_of(sqlite3_column_value(link->statement, position));
    if (!program->shows_stored || !gvds_sql_is_stored(output)) {
        if (!gvds_sqlite_from_exact(cell, output->type.kind, value, arena, &link->call->diag))
            return false;
    } else if (!gvds_sqlite_read(cell, output->type, gvds_column_of(output)->traits, value,
                                 arena)) {
        link->misfit = output;
        return false;
    }
    return gvds_value_keep(value, arena);
}

/* `SELECT *` in native text follows its table. */
static bool check_native_width(struct gvds_link *link)
{
    const struct gvds_table *described = link->program->sql.request->query->from->table;
    if ((size_t)sqlite3_column_count(link->statement) == described->columns.count)
        return true;
    link->outcome->is_stale = true;
    return gvds_fail(&link->call->diag, GVDS_STATE_GENERAL, "the number of columns has changed");
}

static bool read_row(struct gvds_link *link, struct gvds_batch *rows)
{
    if (link->program->sql.is_native && !check_native_width(link))
        return false;
    struct gvds_value *row = gvds_batch_add(rows);
    if (!row)
        return false;
    for (size_t i = 0; i < link->program->sql.outputs.count; i++) {
        if (!read_output(link, i, &row[i], &rows->arena)) {
            rows->count--;
            return false;
        }
    }
    return true;
}

bool gvds_sqlite_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                      struct gvds_call *call)
{
    link->call = call;
    *done = !link->statement;
    while (!*done && !gvds_batch_is_full(rows)) {
        int code = sqlite3_step(link->statement);
        *done = code == SQLITE_DONE;
        if (!*done && !(code == SQLITE_ROW ? read_row(link, rows) : gvds_sqlite_fail(link)))
            return end_request(link, false);
    }
    return *done ? end_request(link, true) : gvds_sqlite_leave(link, true);
}

void gvds_sqlite_cancel(struct gvds_link *link)
{
    end_request(link, true);
}

static void begin(struct gvds_link *link, enum gvds_isolation isolation)
{
    link->transaction = GVDS_SQLITE_PENDING;
    link->isolation = isolation;
}

static bool finish_transaction(struct gvds_link *link, bool commits)
{
    bool succeeded = true;
    if (commits && link->transaction == GVDS_SQLITE_OPEN)
        succeeded = sqlite3_get_autocommit(link->db)
                        ? gvds_fail(&link->call->diag, GVDS_STATE_ROLLED_BACK,
                                    "an earlier error rolled the transaction back")
                        : gvds_sqlite_execute(link, "COMMIT");
    undo(link, "ROLLBACK");
    link->transaction = GVDS_SQLITE_AUTOCOMMIT;
    return succeeded;
}

static bool step(struct gvds_link *link, enum gvds_transaction_step which, struct gvds_call *call)
{
    link->call = call;
    link->has_waited_too_long = false;
    bool succeeded = true;
    if (which == GVDS_STEP_COMMIT || which == GVDS_STEP_ROLLBACK)
        succeeded = finish_transaction(link, which == GVDS_STEP_COMMIT);
    else if (which == GVDS_STEP_MARK)
        succeeded = gvds_sqlite_enter(link, call) && open_transaction(link, true) &&
                    gvds_sqlite_execute(link, "SAVEPOINT gvds_mark");
    else if (which == GVDS_STEP_UNDO_TO_MARK)
        undo(link, "ROLLBACK TO gvds_mark; RELEASE gvds_mark");
    else
        succeeded = gvds_sqlite_execute(link, "RELEASE gvds_mark");
    return gvds_sqlite_leave(link, succeeded);
}

const struct gvds_transaction_methods gvds_sqlite_transactions = {.begin = begin, .step = step};

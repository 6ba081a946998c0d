/* The functions and collations of backends/sql/sqlite.h, which lend SQLite our own evaluator. */
#include "backends/sql/sqlite.h"
#include "backends/sqlite/link.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/function.h"

enum {
    MAX_ARGUMENTS = 127, /* SQLite's limit */
    /* A database's own views and triggers may not call them. */
    FLAGS = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY,
};

struct accumulation {
    const struct gvds_expr *call;
    struct gvds_arena arena;
    void *state;
};

/* The cause is in the link, unless memory ran out. */
static void fail(sqlite3_context *context)
{
    const struct gvds_link *link = sqlite3_user_data(context);
    if (link->diag.errors || link->misfit)
        sqlite3_result_error(context, "a function failed", -1);
    else
        sqlite3_result_error_nomem(context);
}

static void give_cell(sqlite3_context *context, struct gvds_sqlite_cell cell)
{
    if (cell.storage == SQLITE_INTEGER)
        sqlite3_result_int64(context, cell.integer);
    else if (cell.storage == SQLITE_FLOAT)
        sqlite3_result_double(context, cell.real);
    else if (cell.storage == SQLITE_TEXT)
        sqlite3_result_text64(context, cell.bytes, cell.size, SQLITE_TRANSIENT, SQLITE_UTF8);
    else if (cell.storage == SQLITE_BLOB)
        sqlite3_result_blob64(context, cell.bytes, cell.size, SQLITE_TRANSIENT);
    else
        sqlite3_result_null(context);
}

static void give(sqlite3_context *context, bool succeeded, const struct gvds_value *value)
{
    struct gvds_link *link = sqlite3_user_data(context);
    struct gvds_sqlite_cell cell;
    if (succeeded && gvds_sqlite_to_exact(value, &cell, &link->scratch))
        give_cell(context, cell);
    else
        fail(context);
}

/* Native text and calls by name can reach these functions too, with any arguments. */
static const struct gvds_sqlite_call *refuse(struct gvds_link *link)
{
    gvds_fail(&link->diag, GVDS_STATE_SYNTAX, "functions named gvds_... are for the driver alone");
    return NULL;
}

static const struct gvds_sqlite_call *find_call(struct gvds_link *link, int count,
                                                sqlite3_value **arguments)
{
    gvds_arena_reset(&link->scratch);
    uint64_t number = count >= 2 ? (uint64_t)sqlite3_value_int64(arguments[0]) : UINT64_MAX;
    if (!link->program || number >= link->program->sql.calls.count)
        return refuse(link);
    return &link->program->calls[number];
}

static bool read_exact(struct gvds_link *link, sqlite3_value *argument, enum gvds_kind kind,
                       struct gvds_value *value)
{
    return gvds_sqlite_from_exact(gvds_sqlite_cell_of(argument), kind, value, &link->scratch,
                                  &link->diag);
}

static bool read_column(struct gvds_link *link, sqlite3_value *argument,
                        const struct gvds_expr *expr, struct gvds_value *value)
{
    const struct gvds_column *column = gvds_column_of(expr);
    if (gvds_sqlite_read(gvds_sqlite_cell_of(argument), column->type, column->traits, value,
                         &link->scratch))
        return true;
    link->misfit = expr;
    return false;
}

static bool read_result(struct gvds_link *link, sqlite3_value *argument,
                        const struct gvds_expr *remote, struct gvds_value *value)
{
    return gvds_sqlite_read(gvds_sqlite_cell_of(argument), remote->type, GVDS_SQL_LOOSE, value,
                            &link->scratch) ||
           gvds_fail(&link->diag, GVDS_STATE_BAD_CAST,
                     "%s gave a value that is not of type %s, as its first ones were", remote->name,
                     gvds_kind_name(remote->type.kind));
}

static void run_read(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct gvds_link *link = sqlite3_user_data(context);
    const struct gvds_sqlite_call *call = find_call(link, count, arguments);
    struct gvds_value value;
    if (call && gvds_sql_is_stored(call->expr))
        give(context, read_column(link, arguments[1], call->expr, &value), &value);
    else if (call && call->expr->op == GVDS_OP_REMOTE)
        give(context, read_result(link, arguments[1], call->expr, &value), &value);
    else
        give(context, refuse(link), NULL);
}

static void run_store(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct gvds_link *link = sqlite3_user_data(context);
    const struct gvds_sqlite_call *call = find_call(link, count, arguments);
    struct gvds_value value;
    struct gvds_sqlite_cell cell;
    if (!call) {
        fail(context);
        return;
    }
    struct gvds_column argument = {.name = "argument", .type = call->expr->type};
    const struct gvds_column *column =
        gvds_sql_is_stored(call->expr) ? gvds_column_of(call->expr) : &argument;
    if (read_exact(link, arguments[1], column->type.kind, &value) &&
        gvds_sqlite_store(&value, column, &cell, &link->scratch, &link->diag))
        give_cell(context, cell);
    else
        fail(context);
}

static void give_bound(sqlite3_context *context, int count, sqlite3_value **arguments,
                       bool is_floor)
{
    struct gvds_link *link = sqlite3_user_data(context);
    const struct gvds_sqlite_call *call = find_call(link, count, arguments);
    struct gvds_value values[2] = {0};
    struct gvds_sqlite_cell bound;
    if (call && read_exact(link, arguments[1], call->expr->type.kind, &values[0]) &&
        (count < 3 || read_exact(link, arguments[2], GVDS_TEXT, &values[1])) &&
        gvds_sqlite_bound(values, is_floor, &bound, &link->scratch))
        give_cell(context, bound);
    else
        fail(context);
}

static void run_floor(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    give_bound(context, count, arguments, true);
}

static void run_ceiling(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    give_bound(context, count, arguments, false);
}

/* Finds the call, and puts its operands in `row`. */
static const struct gvds_sqlite_call *read_operands(struct gvds_link *link, int count,
                                                    sqlite3_value **arguments, bool is_aggregate,
                                                    struct gvds_value *row)
{
    const struct gvds_sqlite_call *call = find_call(link, count, arguments);
    if (!call)
        return NULL;
    const struct gvds_exprs *operands = &call->expr->args;
    if (!call->over_slots || operands->count + 2 != (size_t)count || count > MAX_ARGUMENTS ||
        is_aggregate != (call->expr->op == GVDS_OP_AGGREGATE))
        return refuse(link);
    for (size_t i = 0; i < operands->count; i++) {
        const struct gvds_expr *operand = operands->items[i];
        if (operand->op == GVDS_OP_CONST)
            row[i] = operand->value;
        else if (gvds_sql_is_stored(operand)
                     ? !read_column(link, arguments[i + 2], operand, &row[i])
                     : !read_exact(link, arguments[i + 2], operand->type.kind, &row[i]))
            return NULL;
    }
    return call;
}

static void run_eval(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct gvds_link *link = sqlite3_user_data(context);
    struct gvds_value row[MAX_ARGUMENTS], result;
    const struct gvds_sqlite_call *call = read_operands(link, count, arguments, false, row);
    struct gvds_eval eval = {.row = row, .arena = &link->scratch, .diag = &link->diag};
    give(context, call && gvds_eval(&eval, call->over_slots, &result), &result);
}

static void add_to_aggregate(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct gvds_link *link = sqlite3_user_data(context);
    struct gvds_value row[MAX_ARGUMENTS];
    const struct gvds_sqlite_call *call = read_operands(link, count, arguments, true, row);
    struct accumulation *so_far = sqlite3_aggregate_context(context, sizeof *so_far);
    if (call && so_far && !so_far->state) {
        so_far->call = call->expr;
        so_far->state = gvds_arena_alloc(&so_far->arena, gvds_aggregate_size(call->expr));
    }
    if (!call || !so_far || !so_far->state || so_far->call != call->expr) {
        fail(context);
        return;
    }
    struct gvds_eval eval = {.arena = &so_far->arena, .diag = &link->diag};
    if (!gvds_aggregate_add(&eval, call->expr, so_far->state, row))
        fail(context);
}

/* Over no rows all of these give NULL: SQLite does its own counting. */
static void finish_aggregate(sqlite3_context *context)
{
    struct gvds_link *link = sqlite3_user_data(context);
    struct accumulation *so_far = sqlite3_aggregate_context(context, 0);
    if (!so_far || !so_far->state)
        return;
    struct gvds_eval eval = {.arena = &so_far->arena, .diag = &link->diag};
    struct gvds_value result;
    give(context, gvds_aggregate_finish(&eval, so_far->call, so_far->state, &result), &result);
    gvds_arena_free(&so_far->arena);
}

static void add_only_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    struct gvds_link *link = sqlite3_user_data(context);
    sqlite3_value **kept = sqlite3_aggregate_context(context, sizeof *kept);
    if (kept && !*kept) {
        *kept = sqlite3_value_dup(arguments[0]);
        if (*kept)
            return;
    } else if (kept) {
        gvds_fail(&link->diag, GVDS_STATE_CARDINALITY,
                  "more than one row returned by a subquery used as an expression");
    }
    fail(context);
}

static void finish_only_row(sqlite3_context *context)
{
    sqlite3_value **kept = sqlite3_aggregate_context(context, 0);
    if (kept && *kept) {
        sqlite3_result_value(context, *kept);
        sqlite3_value_free(*kept);
    }
}

static const struct collation {
    const char *name;
    enum gvds_kind kind;
} collations[] = {
    {GVDS_SQLITE_TEXT_ORDER, GVDS_TEXT},         {GVDS_SQLITE_CHAR_ORDER, GVDS_CHAR},
    {GVDS_SQLITE_NUMERIC_ORDER, GVDS_DECIMAL},   {GVDS_SQLITE_JSON_ORDER, GVDS_JSON},
    {GVDS_SQLITE_INTERVAL_ORDER, GVDS_INTERVAL},
};

/* A sort may call this from anywhere, so it keeps nothing in the link. */
static int compare(void *context, int a_size, const void *a_bytes, int b_size, const void *b_bytes)
{
    enum gvds_kind kind = ((const struct collation *)context)->kind;
    struct gvds_value a = gvds_bytes(GVDS_TEXT, a_bytes, (size_t)a_size), parsed_a;
    struct gvds_value b = gvds_bytes(GVDS_TEXT, b_bytes, (size_t)b_size), parsed_b;
    if (gvds_kind_is_text(kind)) {
        a.kind = b.kind = kind;
        return gvds_value_compare(&a, &b);
    }
    struct gvds_arena arena = {0};
    struct gvds_diag unheard = {0};
    bool parsed = gvds_value_parse(kind, a.bytes, a.size, &parsed_a, &arena, &unheard) &&
                  gvds_value_parse(kind, b.bytes, b.size, &parsed_b, &arena, &unheard);
    int order = parsed ? gvds_value_compare(&parsed_a, &parsed_b) : gvds_value_compare(&a, &b);
    gvds_arena_free(&arena);
    gvds_diag_clear(&unheard);
    return order;
}

bool gvds_sqlite_register(struct gvds_link *link)
{
    static const struct {
        const char *name;
        int arguments;
        void (*run)(sqlite3_context *, int, sqlite3_value **);
        void (*add)(sqlite3_context *, int, sqlite3_value **);
        void (*finish)(sqlite3_context *);
    } functions[] = {
        {GVDS_SQLITE_READ, 2, .run = run_read},
        {GVDS_SQLITE_STORE, 2, .run = run_store},
        {GVDS_SQLITE_EVAL, -1, .run = run_eval},
        {GVDS_SQLITE_FLOOR, -1, .run = run_floor},
        {GVDS_SQLITE_CEILING, -1, .run = run_ceiling},
        {GVDS_SQLITE_AGGREGATE, -1, .add = add_to_aggregate, .finish = finish_aggregate},
        {GVDS_SQLITE_ONLY, 1, .add = add_only_row, .finish = finish_only_row},
    };
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < GVDS_COUNT(functions); i++)
        code =
            sqlite3_create_function(link->db, functions[i].name, functions[i].arguments, FLAGS,
                                    link, functions[i].run, functions[i].add, functions[i].finish);
    for (size_t i = 0; code == SQLITE_OK && i < GVDS_COUNT(collations); i++)
        code = sqlite3_create_collation(link->db, collations[i].name, SQLITE_UTF8,
                                        (void *)&collations[i], compare);
    return code == SQLITE_OK;
}

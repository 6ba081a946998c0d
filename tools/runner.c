#include "tools/runner.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/expr/scan.h"
#include "tools/report.h"

static struct gvds_call call; /* static, for the signal handler */
static struct sigaction outer_action;

static void cancel(int signal_number)
{
    (void)signal_number;
    call.cancelled = true;
}

static void begin_call(void)
{
    call.cancelled = false;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel, .sa_flags = SA_RESTART},
              &outer_action);
}

static bool end_call(size_t line, bool succeeded)
{
    char context[32] = "";
    if (line)
        snprintf(context, sizeof context, "line %zu: ", line);
    sigaction(SIGINT, &outer_action, NULL);
    return gvds_report_diag(&call.diag, context, succeeded);
}

static bool print_rows(struct gvds_printer *printer, struct gvds_statement *statement,
                       struct gvds_result_columns columns)
{
    const struct gvds_batch *batch = gvds_statement_fetch(statement, &call);
    if (!batch || !gvds_printer_begin(printer, columns, &call.diag))
        return false;
    while (batch->count)
        if (!gvds_printer_rows(printer, batch, &call.diag) || !gvds_call_check(&call) ||
            !(batch = gvds_statement_fetch(statement, &call)))
            return false;
    return gvds_printer_end(printer, &call.diag);
}

static bool execute(struct gvds_printer *printer, struct gvds_statement *statement)
{
    if (!gvds_statement_execute(statement, NULL, &call))
        return false;
    const struct gvds_description *description = gvds_statement_describe(statement, &call);
    if (!description)
        return false;
    if (description->columns.count)
        return print_rows(printer, statement, description->columns);
    if (printer->format != &gvds_table_format) /* the others hold only data */
        return true;
    int64_t changed = gvds_statement_changed_rows(statement);
    if (changed < 0)
        puts("OK");
    else
        printf("%" PRId64 " row%s changed\n", changed, changed == 1 ? "" : "s");
    fflush(stdout);
    return true;
}

static bool run_statement(struct gvds_runner *runner, const char *text, size_t size)
{
    begin_call();
    struct gvds_statement *statement = gvds_statement_prepare(runner->session, text, size, &call);
    bool succeeded = statement && execute(&runner->printer, statement);
    if (statement)
        gvds_statement_free(statement);
    if (succeeded && call.cancelled) /* too late for this statement, but not for the next */
        succeeded = gvds_fail(&call.diag, GVDS_STATE_CANCELLED,
                              "interrupted after the statement had completed");
    return end_call(runner->line, succeeded);
}

static void count_lines(struct gvds_runner *runner, const char *text, size_t size)
{
    for (size_t i = 0; runner->line && i < size; i++)
        runner->line += text[i] == '\n';
}

bool gvds_runner_run(struct gvds_runner *runner, bool is_end)
{
    struct gvds_buffer *pending = &runner->pending;
    const char *at = gvds_buffer_string(pending);
    if (!at) {
        gvds_buffer_clear(pending);
        return gvds_report("error: out of memory");
    }
    const char *end = at + pending->size;
    for (;;) {
        for (; at < end && gvds_ascii_is_space(*at); at++)
            count_lines(runner, at, 1);
        bool is_complete;
        size_t size = gvds_statement_split(at, (size_t)(end - at), &is_complete);
        if (!size || !(is_complete || is_end))
            break;
        if (!run_statement(runner, at, size)) {
            gvds_buffer_clear(pending);
            return false;
        }
        count_lines(runner, at, size);
        at += size;
    }
    pending->size = (size_t)(end - at);
    memmove(pending->bytes, at, pending->size);
    return true;
}

static bool add_tables(struct gvds_session *session, size_t source, struct gvds_batch *rows)
{
    struct gvds_entries entries = {0};
    if (!gvds_source_list(session, source, &entries, &rows->arena, &call))
        return !call.cancelled && call.diag.errors;
    GVDS_EACH(entry, entries) {
        struct gvds_value row[] = {gvds_string(gvds_source_info(session, source).name),
                                   gvds_string(entry->schema), gvds_string(entry->name),
                                   gvds_string(entry->is_view ? "view" : "table")};
        if (!entry->is_system && !gvds_batch_add_copy(rows, row))
            return false;
    }
    return true;
}

bool gvds_runner_list_tables(struct gvds_runner *runner)
{
    struct gvds_result_column columns[] = {
        {.name = "source"}, {.name = "schema"}, {.name = "table"}, {.name = "type"}};
    struct gvds_result_columns heading = {.items = columns, .count = GVDS_COUNT(columns)};
    struct gvds_batch rows = {.width = heading.count};
    bool succeeded = true;
    begin_call();
    for (size_t i = 0; succeeded && i < gvds_source_count(runner->session); i++)
        succeeded = add_tables(runner->session, i, &rows);
    succeeded = succeeded && gvds_printer_begin(&runner->printer, heading, &call.diag) &&
                gvds_printer_rows(&runner->printer, &rows, &call.diag) &&
                gvds_printer_end(&runner->printer, &call.diag);
    gvds_batch_free(&rows);
    return end_call(0, succeeded);
}

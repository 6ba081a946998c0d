/* `gvds sql`: takes statements from the argument, from a script, or from the shell. */
#include <errno.h>
#include <unistd.h>

#include "base/limits.h"
#include "tools/command.h"
#include "tools/report.h"
#include "tools/runner.h"

enum {
    READ_BYTES = 1 << 16,
    PATIENCE_MS = 20,
};

/*
 * An unfinished statement is scanned again from its start, so this reads until the text has
 * doubled, unless the writer pauses: it may be waiting for a result.
 */
static bool read_more(struct gvds_buffer *pending, bool *is_end)
{
    size_t wanted = 2 * pending->size;
    do {
        char *end = gvds_buffer_reserve(pending, READ_BYTES);
        ssize_t size = end ? read(STDIN_FILENO, end, READ_BYTES) : -1;
        if (size < 0)
            return gvds_report("error: cannot read the script: %s", strerror(errno));
        pending->size += (size_t)size;
        *is_end = size == 0;
    } while (!*is_end && pending->size < wanted &&
             gvds_socket_poll(STDIN_FILENO, GVDS_READABLE, PATIENCE_MS));
    return true;
}

static void drop_byte_order_mark(struct gvds_buffer *text)
{
    static const char mark[3] = "\xef\xbb\xbf";
    if (text->size >= sizeof mark && memcmp(text->bytes, mark, sizeof mark) == 0)
        memset(text->bytes, ' ', sizeof mark);
}

static bool run_script(struct gvds_runner *runner)
{
    runner->line = 1;
    for (bool is_first = true, is_end = false; !is_end; is_first = false) {
        if (runner->pending.size > GVDS_MAX_STATEMENT_BYTES)
            return gvds_report("line %zu: error: the statement is longer than %d bytes [%s]",
                               runner->line, GVDS_MAX_STATEMENT_BYTES, GVDS_STATE_PAST_LIMIT);
        if (!read_more(&runner->pending, &is_end))
            return false;
        if (is_first)
            drop_byte_order_mark(&runner->pending);
        if (!gvds_runner_run(runner, is_end))
            return false;
    }
    return true;
}

bool gvds_command_sql(struct gvds_arguments *arguments)
{
    struct gvds_runner runner = {.session = gvds_command_connect(arguments),
                                 .printer.format = arguments->format};
    if (!runner.session)
        return false;
    bool succeeded;
    if (arguments->operand) {
        gvds_buffer_add_string(&runner.pending, arguments->operand);
        succeeded = gvds_runner_run(&runner, true);
    } else {
        succeeded = isatty(STDIN_FILENO) ? gvds_shell_run(&runner) : run_script(&runner);
    }
    if (gvds_session_state(runner.session).has_writes)
        succeeded = gvds_report("error: the transaction had no COMMIT, and was rolled back");
    succeeded = gvds_printer_close(&runner.printer, succeeded);
    gvds_buffer_free(&runner.pending);
    gvds_session_close(runner.session);
    return succeeded;
}

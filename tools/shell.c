/* The interactive shell: line editing, history, and the few commands that are not SQL. */
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#include "base/expr/scan.h"
#include "tools/report.h"
#include "tools/runner.h"

enum {
    HISTORY_ENTRIES = 1000
};

static const char help[] = "End a statement with a semicolon. Ctrl-C cancels it.\n"
                           "  \\tables       list the tables of every source\n"
                           "  \\format NAME  print results as table, csv, json or xml\n"
                           "  \\help         show this text\n"
                           "  \\quit         leave, as do \\q, quit, exit and Ctrl-D\n";

struct shell {
    struct gvds_runner *runner;
    EditLine *editor;
    History *history;
    struct gvds_buffer history_path;
    struct gvds_buffer entry; /* the lines of the statement being typed */
    bool has_quit;
};

static bool is_within_statement(const struct gvds_buffer *pending)
{
    bool is_complete;
    return pending->size && gvds_statement_split(pending->bytes, pending->size, &is_complete);
}

static const char *prompt(EditLine *editor)
{
    struct shell *shell;
    el_get(editor, EL_CLIENTDATA, &shell);
    if (is_within_statement(&shell->runner->pending))
        return "  ...> ";
    struct gvds_session_state state = gvds_session_state(shell->runner->session);
    return state.is_aborted ? "gvds!> " : state.has_writes ? "gvds*> " : "gvds> ";
}

static void remember_entry(struct shell *shell)
{
    struct gvds_buffer *entry = &shell->entry;
    while (entry->size && gvds_ascii_is_space(entry->bytes[entry->size - 1]))
        entry->size--;
    HistEvent event;
    if (entry->size && gvds_buffer_string(entry)) {
        history(shell->history, &event, H_ENTER, entry->bytes);
        if (shell->history_path.size) /* libedit makes the file private */
            history(shell->history, &event, H_SAVE, shell->history_path.bytes);
    }
    gvds_buffer_clear(entry);
}

static bool is_any_of(const char *word, const char *const *names)
{
    while (*names && !gvds_name_equal(word, *names))
        names++;
    return *names;
}

/* Returns false if the line is SQL. */
static bool run_command(struct shell *shell, const char *line)
{
    char word[32], operand[32] = "";
    if (sscanf(line, " %31[^; \t\r\n] %31[^; \t\r\n]", word, operand) < 1)
        return false;
    struct gvds_printer *printer = &shell->runner->printer;
    if (is_any_of(word, (const char *[]){"\\quit", "\\q", "quit", "exit", NULL})) {
        shell->has_quit = true;
    } else if (is_any_of(word, (const char *[]){"\\help", "\\?", "help", NULL})) {
        fputs(help, stdout);
    } else if (gvds_name_equal(word, "\\tables")) {
        gvds_printer_close(printer, gvds_runner_list_tables(shell->runner));
    } else if (gvds_name_equal(word, "\\format")) {
        const struct gvds_format *format = gvds_format_find(operand);
        printer->format = format ? format : printer->format;
    } else if (word[0] == '\\') {
        gvds_report("error: unknown command %s: see \\help", word);
    } else {
        return false;
    }
    return true;
}

static void take_line(struct shell *shell, const char *line)
{
    struct gvds_runner *runner = shell->runner;
    gvds_buffer_add_string(&shell->entry, line);
    if (is_within_statement(&runner->pending) || !run_command(shell, line)) {
        gvds_buffer_add_string(&runner->pending, line);
        gvds_printer_close(&runner->printer, gvds_runner_run(runner, false));
    }
    if (!is_within_statement(&runner->pending)) {
        gvds_buffer_clear(&runner->pending);
        remember_entry(shell);
    }
}

/* Its only effect is to interrupt the editor's read. */
static void interrupt(int signal_number)
{
    (void)signal_number;
}

static void read_lines(struct shell *shell)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
    puts("GvdsSQL " GVDS_VERSION ". Type \\help for help.");
    while (!shell->has_quit) {
        int size;
        const char *line = el_gets(shell->editor, &size);
        if (line) {
            take_line(shell, line);
            continue;
        }
        shell->has_quit = size == 0 || errno != EINTR;
        gvds_buffer_clear(&shell->runner->pending);
        remember_entry(shell);
        putchar('\n');
    }
}

static void set_up(struct shell *shell)
{
    HistEvent event;
    history(shell->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(shell->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home)
        gvds_buffer_format(&shell->history_path, "%s/.gvds_history", home);
    if (shell->history_path.size)
        history(shell->history, &event, H_LOAD, shell->history_path.bytes);

    el_set(shell->editor, EL_CLIENTDATA, shell);
    el_set(shell->editor, EL_PROMPT, prompt);
    el_set(shell->editor, EL_EDITOR, "emacs");
    el_set(shell->editor, EL_SIGNAL, 1);
    el_set(shell->editor, EL_HIST, history, shell->history);
    el_set(shell->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(shell->editor, EL_BIND, "^I", "ed-insert", NULL); /* pasted tabs are text */
    el_source(shell->editor, NULL);
}

bool gvds_shell_run(struct gvds_runner *runner)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* libedit decodes by the locale, and our text is UTF-8 */
    struct shell shell = {.runner = runner,
                          .editor = el_init("gvds", stdin, stdout, stderr),
                          .history = history_init()};
    bool has_started = shell.editor && shell.history;
    if (has_started) {
        set_up(&shell);
        read_lines(&shell);
    }
    if (shell.editor)
        el_end(shell.editor);
    if (shell.history)
        history_end(shell.history);
    gvds_buffer_free(&shell.history_path);
    gvds_buffer_free(&shell.entry);
    return has_started || gvds_report("error: out of memory");
}

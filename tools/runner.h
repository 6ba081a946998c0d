/* Runs SQL text as it arrives, a statement at a time, and prints the results. */
#pragma once

#include "tools/printer.h"

struct gvds_runner {
    struct gvds_session *session;
    struct gvds_printer printer;
    struct gvds_buffer pending; /* the caller adds text here */
    size_t line;                /* where `pending` starts in a script, from 1; 0 outside one */
};

/*
 * Runs and removes each pending statement that has its semicolon or, at the end of the input, every
 * one. Ctrl-C cancels a statement. The first failure is reported, and drops the rest of the text.
 */
bool gvds_runner_run(struct gvds_runner *runner, bool is_end);
/* Prints the tables of every source, then the errors of those that cannot list them. */
bool gvds_runner_list_tables(struct gvds_runner *runner);

/* The interactive shell. It returns when the user leaves. */
bool gvds_shell_run(struct gvds_runner *runner);

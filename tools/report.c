#include "tools/report.h"

#include <stdio.h>

#include "tools/escape.h"

bool gvds_report(const char *format, ...)
{
    struct gvds_buffer raw = {0}, safe = {0};
    va_list args;
    va_start(args, format);
    gvds_buffer_vformat(&raw, format, args);
    va_end(args);
    if (!raw.failed)
        gvds_escape_terminal(&safe, raw.bytes, raw.size);
    const char *line = raw.failed ? NULL : gvds_buffer_string(&safe);
    fflush(stdout);
    fprintf(stderr, "%s\n", line ? line : "error: out of memory");
    gvds_buffer_free(&raw);
    gvds_buffer_free(&safe);
    return false;
}

bool gvds_report_diag(struct gvds_diag *diag, const char *context, bool succeeded)
{
    gvds_diag_settle(diag, succeeded);
    for (size_t i = 0; i < diag->count; i++)
        gvds_report("%s%s: %s [%s]", context, i < diag->errors ? "error" : "warning",
                    diag->records[i].message, diag->records[i].state);
    gvds_diag_clear(diag);
    return succeeded;
}

/* Messages on standard error. Whatever they quote is made harmless to a terminal. */
#pragma once

#include "base/diag.h"

/* Prints one line. Returns false, so that a caller can `return gvds_report(...)`. */
bool gvds_report(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints and clears the records of a call, each after `context`. Returns `succeeded`. */
bool gvds_report_diag(struct gvds_diag *diag, const char *context, bool succeeded);

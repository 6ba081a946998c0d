/*
 * Errors and warnings, as values.
 *
 * A function that can fail returns false or NULL, and posts a record where the cause is known.
 * Running out of memory is the one failure that posts nothing: gvds_diag_settle, at the edge of
 * the library, reports any failure that has no record as HY001.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/sqlstate.h"

struct gvds_record {
    char state[6];
    int native; /* the source's own error number, or 0 */
    char *message;
};

/* All zeros is an empty list. Errors come before warnings (class 01), each in posting order. */
struct gvds_diag {
    struct gvds_record *records;
    size_t count;
    size_t errors;
};

/* Both return false, so that a caller can `return gvds_fail(...)`. */
bool gvds_fail(struct gvds_diag *diag, const char *state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool gvds_fail_native(struct gvds_diag *diag, const char *state, int native, const char *format,
                      ...) __attribute__((format(printf, 4, 5)));
void gvds_warn(struct gvds_diag *diag, const char *state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts context, such as the name of a source, before the messages of errors `first` and later. */
void gvds_diag_prefix(struct gvds_diag *diag, size_t first, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Whether the newest error has this SQLSTATE, or this class if `state` has two characters. */
bool gvds_diag_is(const struct gvds_diag *diag, const char *state);
/* Withdraws errors `first` and later, once the caller has recovered from them. */
void gvds_diag_withdraw(struct gvds_diag *diag, size_t first);
/* Moves errors `first` and later to the end of another list. */
void gvds_diag_move(struct gvds_diag *to, struct gvds_diag *from, size_t first);
/* Returns `succeeded`, after making sure that a failure has a record. */
bool gvds_diag_settle(struct gvds_diag *diag, bool succeeded);
/* Frees every record. */
void gvds_diag_clear(struct gvds_diag *diag);

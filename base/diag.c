#include "base/diag.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

/* Reporting that memory ran out must need none. Nothing writes to this record. */
static struct gvds_record no_memory = {GVDS_STATE_NO_MEMORY, 0, (char *)"out of memory"};

__attribute__((format(printf, 4, 0))) static void post(struct gvds_diag *diag, const char *state,
                                                       int native, const char *format, va_list args)
{
    if (diag->records == &no_memory)
        return;
    struct gvds_buffer message = {0};
    gvds_buffer_vformat(&message, format, args);
    struct gvds_record *records = gvds_buffer_string(&message)
                                      ? realloc(diag->records, (diag->count + 1) * sizeof *records)
                                      : NULL;
    if (!records) {
        gvds_buffer_free(&message);
        return;
    }
    size_t at = strncmp(state, "01", 2) == 0 ? diag->count : diag->errors++;
    memmove(records + at + 1, records + at, (diag->count++ - at) * sizeof *records);
    records[at] = (struct gvds_record){.native = native, .message = message.bytes};
    snprintf(records[at].state, sizeof records[at].state, "%s", state);
    diag->records = records;
}

bool gvds_fail(struct gvds_diag *diag, const char *state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(diag, state, 0, format, args);
    va_end(args);
    return false;
}

bool gvds_fail_native(struct gvds_diag *diag, const char *state, int native, const char *format,
                      ...)
{
    va_list args;
    va_start(args, format);
    post(diag, state, native, format, args);
    va_end(args);
    return false;
}

void gvds_warn(struct gvds_diag *diag, const char *state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    post(diag, state, 0, format, args);
    va_end(args);
}

void gvds_diag_prefix(struct gvds_diag *diag, size_t first, const char *format, ...)
{
    for (size_t i = first; i < diag->errors && diag->records != &no_memory; i++) {
        struct gvds_buffer message = {0};
        va_list args;
        va_start(args, format);
        gvds_buffer_vformat(&message, format, args);
        va_end(args);
        gvds_buffer_add_string(&message, diag->records[i].message);
        if (!gvds_buffer_string(&message)) {
            gvds_buffer_free(&message);
            return;
        }
        free(diag->records[i].message);
        diag->records[i].message = message.bytes;
    }
}

bool gvds_diag_is(const struct gvds_diag *diag, const char *state)
{
    return diag->errors &&
           strncmp(diag->records[diag->errors - 1].state, state, strlen(state)) == 0;
}

void gvds_diag_withdraw(struct gvds_diag *diag, size_t first)
{
    if (first >= diag->errors)
        return;
    if (diag->records == &no_memory) {
        gvds_diag_clear(diag);
        return;
    }
    for (size_t i = first; i < diag->errors; i++)
        free(diag->records[i].message);
    memmove(diag->records + first, diag->records + diag->errors,
            (diag->count - diag->errors) * sizeof *diag->records);
    diag->count -= diag->errors - first;
    diag->errors = first;
}

void gvds_diag_move(struct gvds_diag *to, struct gvds_diag *from, size_t first)
{
    for (size_t i = first; i < from->errors; i++) {
        const struct gvds_record *record = &from->records[i];
        gvds_fail_native(to, record->state, record->native, "%s", record->message);
    }
    gvds_diag_withdraw(from, first);
}

bool gvds_diag_settle(struct gvds_diag *diag, bool succeeded)
{
    if (!succeeded && !diag->errors) {
        gvds_diag_clear(diag);
        *diag = (struct gvds_diag){&no_memory, 1, 1};
    }
    return succeeded;
}

void gvds_diag_clear(struct gvds_diag *diag)
{
    if (diag->records && diag->records != &no_memory) {
        for (size_t i = 0; i < diag->count; i++)
            free(diag->records[i].message);
        free(diag->records);
    }
    *diag = (struct gvds_diag){0};
}

/* Metadata as bytes, for other processes of the same build to read. */
#pragma once

#include "base/buffer.h"
#include "base/table.h"

/* Changes whenever the bytes below, or what a backend means by `traits`, do. */
#define GVDS_TABLE_BYTES_VERSION GVDS_VERSION "/1"

/*
 * One description serves both ways: with `out` set the functions write what they are given, and
 * otherwise they fill it from `at`, borrowing its strings. Failure is sticky.
 */
struct gvds_transfer {
    struct gvds_buffer *out;
    const char *at, *end;
    struct gvds_arena *arena;
    bool has_failed;
};

void gvds_transfer_bytes(struct gvds_transfer *transfer, void *bytes, size_t size);
void gvds_transfer_entries(struct gvds_transfer *transfer, struct gvds_entries *entries);
void gvds_transfer_table(struct gvds_transfer *transfer, struct gvds_table *table);

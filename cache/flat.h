/* Footprints as plain words with no pointers, which can lie in the segment. */
#pragma once

#include "cache/footprint.h"

/*
 * Returns how many words it wrote. What does not fit in `capacity` is widened until it does, at
 * worst to one footprint with server 0, which meets everything.
 */
size_t gvds_flat_write(uint64_t *words, size_t capacity, struct gvds_footprints footprints);

struct gvds_flat_reader {
    const uint64_t *at, *end;
    struct gvds_footprint footprint; /* borrows from the words and from `columns` */
    struct gvds_column_ranges columns[GVDS_MAX_REGION_COLUMNS];
};

static inline void gvds_flat_start(struct gvds_flat_reader *reader, const uint64_t *words,
                                   size_t count)
{
    reader->at = words;
    reader->end = count ? words + count : words;
}

/* Sets `footprint` to the next one, if there is one. */
bool gvds_flat_next(struct gvds_flat_reader *reader);
/* Whether any of these meets any of `others`. Either side may be the writes. */
bool gvds_flat_meets(const uint64_t *words, size_t count, struct gvds_footprints others);

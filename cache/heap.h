/*
 * The segment's memory, as buddy blocks. All of it needs the lock. Wherever a process dies, the
 * blocks' heads still lead from the heap's start to its end; the rest can be rebuilt from them.
 */
#pragma once

#include "cache/segment.h"

/* What the heap can grow to, for now. */
uint64_t gvds_heap_capacity(const struct gvds_cache *cache);
/* The order of the smallest block with this many bytes, its head included. */
unsigned gvds_heap_order(size_t bytes);
/* A plain block of order `most`, or else the largest down to `least`, or NULL. */
struct gvds_block *gvds_heap_take(struct gvds_cache *cache, unsigned least, unsigned most);
/* Frees the block and those that follow it by `next`. */
void gvds_heap_free(struct gvds_cache *cache, struct gvds_block *block);
/* Once the contents are zeroed: frees all but the entries for which `keep` returns true. */
void gvds_heap_rebuild(struct gvds_cache *cache, bool (*keep)(struct gvds_cached *, void *),
                       void *context);

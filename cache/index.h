/* Finds the entries that a write meets, without looking at the others. All of it needs the lock. */
#pragma once

#include "cache/segment.h"

/* How many twigs an entry with these flat reads needs. */
size_t gvds_index_twig_count(const uint64_t *words, size_t word_count);
/* False if there is no room, and then nothing is added. */
bool gvds_index_add(struct gvds_cache *cache, struct gvds_cached *entry);
/* Walks to where such an entry would be added, and changes nothing. */
void gvds_index_visit(struct gvds_cache *cache, const uint64_t *words, size_t word_count);
void gvds_index_remove(struct gvds_cache *cache, struct gvds_cached *entry);
/* The first of the entries that the write meets. They are chained by `next_doomed`, and must go. */
gvds_ref gvds_index_doom(struct gvds_cache *cache, const struct gvds_footprint *write);

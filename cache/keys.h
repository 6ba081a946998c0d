/* Entries by key. Changes need the lock; finding does not. */
#pragma once

#include "cache/pins.h"

/* The entry may have expired. Without the lock it may also be freed at any moment. */
struct gvds_cached *gvds_keys_find(const struct gvds_cache *cache, struct gvds_digest key);
/* Finds the entry and pins it, so that it stays whole. */
struct gvds_cached *gvds_keys_pin(struct gvds_cache *cache, struct gvds_digest key,
                                  struct gvds_cache_pin **pin);
void gvds_keys_add(struct gvds_cache *cache, struct gvds_cached *entry);
/* Whoever is still to read the entry has pinned it by the time that these return. */
void gvds_keys_remove(struct gvds_cache *cache, struct gvds_cached *entry);
void gvds_keys_clear(struct gvds_cache *cache);

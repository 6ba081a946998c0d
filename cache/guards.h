/*
 * Fills and intents in progress, which keep out a result that was read while a write was made.
 * An intent spoils the fills that began before it, and turns away those that begin during it.
 */
#pragma once

#include "cache/segment.h"

/* How long a write may yet commit, once its writer has died or lost its link. */
enum {
    GVDS_DOUBT_MS = 10000
};

/* These need the lock. */

/* A free guard, filled in with these footprints and owned by this process, or NULL. */
struct gvds_guard *gvds_guard_take(struct gvds_cache *cache, struct gvds_guards *guards,
                                   struct gvds_footprints footprints);
/* Whether no write that meets these reads is under way, and nothing stale is left from any. */
bool gvds_guards_admit(struct gvds_cache *cache, struct gvds_footprints reads);
void gvds_guards_spoil(struct gvds_segment *segment, struct gvds_footprints writes);

/* These do not. */

static inline void gvds_guard_release(struct gvds_guard *guard)
{
    atomic_store_explicit(&guard->owner, 0, memory_order_release);
}

/* A write that cannot have the lock or a guard hides the whole cache, until a wipe after its end.
 */
void gvds_blind_write_begin(struct gvds_cache *cache);
void gvds_blind_write_end(struct gvds_cache *cache, bool in_doubt);

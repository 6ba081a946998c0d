/* The processes that use the segment: who they are, whether they live, and which has the lock. */
#pragma once

#include "base/os/thread.h"
#include "cache/segment.h"

/* Gives this process a seat, unless it has tried already. 0 if there is none to be had. */
gvds_member gvds_member_join(struct gvds_cache *cache);
void gvds_member_leave(struct gvds_cache *cache);

static inline bool gvds_member_has_joined(const struct gvds_cache *cache)
{
    return cache->generation == gvds_process_generation() + 1;
}

/* A forked child is a new member. Without a seat it is 0, and can neither read nor store. */
static inline gvds_member gvds_member_self(struct gvds_cache *cache)
{
    return gvds_member_has_joined(cache) ? cache->member : gvds_member_join(cache);
}

static inline struct gvds_seat *gvds_member_seat(const struct gvds_cache *cache, gvds_member member)
{
    return &cache->segment->seats[member % GVDS_SEATS];
}

/* Makes a system call, unless it is this process. */
bool gvds_member_is_alive(struct gvds_cache *cache, gvds_member member);

enum gvds_lock_outcome {
    GVDS_LOCK_REFUSED, /* its holder makes no progress, or this process has no seat */
    GVDS_LOCK_TAKEN,
    GVDS_LOCK_INHERITED, /* from a holder that died, perhaps half-way through a change */
};
enum gvds_lock_outcome gvds_member_lock(struct gvds_cache *cache);
void gvds_member_unlock(struct gvds_cache *cache);

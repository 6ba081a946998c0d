/* Between the store and its link to other hosts. Private to cache/. */
#pragma once

#include "base/os/shared.h"
#include "cache/cache.h"

/* What the store does for the link. */

enum {
    GVDS_PEER_AREA_BYTES = 64 << 10,
    GVDS_PEER_FIRST_SEAT = 1 << 20,
};
/* Shared memory for the link's own state: zeros in a new segment, aligned for any type. */
void *gvds_cache_peer_area(struct gvds_cache *cache);
/* The segment, whose seats from GVDS_PEER_FIRST_SEAT on are the link's. */
const struct gvds_shared *gvds_cache_peer_memory(const struct gvds_cache *cache);
/* Applies another host's writes, as an intent that begins and ends at once and is not passed on. */
void gvds_cache_invalidate(struct gvds_cache *cache, struct gvds_footprints writes);

/* What the link does for the store. */

struct gvds_peers;

/* Joins the election of the host's listener. `settings->key_file` is set. */
struct gvds_peers *gvds_peers_open(struct gvds_cache *cache,
                                   const struct gvds_peer_settings *settings,
                                   struct gvds_diag *diag);
void gvds_peers_close(struct gvds_peers *peers);
/* Before a write can become visible, so that a writer that dies leaves a gap that peers notice. */
uint64_t gvds_peers_announce(struct gvds_peers *peers);
/* After it has. Never blocks. */
void gvds_peers_publish(struct gvds_peers *peers, uint64_t announcement,
                        struct gvds_footprints writes);
/* A write that was published may yet become visible: peers see gaps for as long as it may. */
void gvds_peers_doubt(struct gvds_peers *peers);
/*
 * Since when no message can have been missed; INT64_MAX while one may be. A stamp that is older
 * counts as unverified. Called for every hit, so it takes no lock and makes no system call.
 */
int64_t gvds_peers_trusted_since_ms(struct gvds_peers *peers);
/* Sets the figures from `peers` on. */
void gvds_peers_stats(struct gvds_peers *peers, struct gvds_cache_stats *stats);

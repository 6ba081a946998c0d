/*
 * Results and metadata, shared by every process of one OS user. It knows no SQL and no backend.
 *
 * Any thread may call any function. Only gvds_cache_open reports errors: whatever else cannot be
 * done, for want of room or otherwise, leaves less in the cache and never anything stale.
 * Times are on gvds_clock_ms.
 */
#pragma once

#include "base/batch.h"
#include "base/call.h"
#include "cache/footprint.h"

struct gvds_cache;

struct gvds_digest {
    uint64_t words[2];
};

/* How invalidations reach other hosts. Nothing is sent unless `key_file` is set. */
struct gvds_peer_settings {
    const char *key_file;
    const char *group, *interface; /* for multicast; `group` is NULL if it is not used */
    int64_t port, ttl;
    const char *relay_url; /* a Redis server, or NULL */
    int64_t heartbeat_ms;
};

struct gvds_cache_settings {
    const char *name;  /* of a separate segment of this user's; NULL for the usual one */
    int64_t size_mb;   /* of a new segment; one that exists keeps its size */
    int64_t period_ms; /* of the access bits, likewise */
    struct gvds_peer_settings peers;
};

/* Maps the segment, making it if need be. Opens of one name share a mapping, also across fork. */
struct gvds_cache *gvds_cache_open(const struct gvds_cache_settings *settings,
                                   struct gvds_diag *diag);
/* Its hits, fills and intents have ended. */
void gvds_cache_close(struct gvds_cache *cache);

/* A hash under the segment's own random key, so that it may cover a password. */
struct gvds_digest gvds_cache_digest(const struct gvds_cache *cache, const void *bytes,
                                     size_t size);

/* Reading */

/* How fresh an entry is with respect to one source. */
struct gvds_stamp {
    struct gvds_digest token; /* of the source and its change token; zeros if it had none */
    /*
     * The entry had every write that ended before this time: the start of its fill or a later
     * renewal. 0 if a message from another host may have been missed since then.
     */
    int64_t known_ms;
};

enum {
    GVDS_MAX_STAMPS = 16
};

/* An entry that is being read. It stays whole even if it is dropped meanwhile, and blocks nobody.
 */
struct gvds_hit {
    struct gvds_stamp stamps[GVDS_MAX_STAMPS];
    size_t stamp_count;
    uint64_t private_state[8];
};

/* Finds an entry that has not expired. Counts nothing, and is not an access yet. */
bool gvds_cache_find(struct gvds_cache *cache, struct gvds_digest key, struct gvds_hit *hit);
/* The caller will serve it: counts a hit, and sets the entry's access bit. */
void gvds_hit_accept(struct gvds_cache *cache, struct gvds_hit *hit);
/*
 * Replaces the contents of `rows`, leaving none at the end. Their bytes may lie in the segment, and
 * stay valid until the next call on the hit. False only if memory runs out, the entry is damaged,
 * or the hit was found before a fork that made this process.
 */
bool gvds_hit_next(struct gvds_cache *cache, struct gvds_hit *hit, struct gvds_batch *rows);
/* `is_outdated` also drops the entry, as an invalidation. */
void gvds_hit_release(struct gvds_cache *cache, struct gvds_hit *hit, bool is_outdated);
/* The source still had this token at `asked_ms`: renews every entry that is stamped with it. */
void gvds_cache_renew(struct gvds_cache *cache, struct gvds_digest token, int64_t asked_ms);

/* Filling */

struct gvds_fill;

/*
 * Call before the source is asked. Claims the key, so that identical misses fetch once: if another
 * fill has the claim, waits until that is given up or the call is over, and returns NULL with
 * `has_waited` set, so that the caller looks again. It does the same at once if the key is stored.
 * If `has_waited` is set already, or the claim's holder is dead or has had it for some seconds,
 * does not wait. Otherwise counts a miss. NULL also if the result cannot be stored. Copies `reads`.
 */
struct gvds_fill *gvds_fill_begin(struct gvds_cache *cache, struct gvds_digest key,
                                  struct gvds_footprints reads, size_t width, bool *has_waited,
                                  struct gvds_call *call);
/* Optional, for the wait for the source: brings what storing will touch into the processor's cache.
 */
void gvds_fill_warm_up(struct gvds_fill *fill);
/* Gives up the claim and goes on filling: a client that fetches slowly must hold nobody up. */
void gvds_fill_unclaim(struct gvds_fill *fill);
/* False once the result cannot be stored, such as when it is too large. The fill must still end. */
bool gvds_fill_add(struct gvds_fill *fill, const struct gvds_batch *rows);
/*
 * Stores the entry in place of any with its key, unless a write that meets its reads was intended
 * at any time since the fill began. `expires_ms` is 0 for never. Frees the fill.
 */
void gvds_fill_store(struct gvds_fill *fill, const struct gvds_stamp *stamps, size_t stamp_count,
                     int64_t expires_ms);
void gvds_fill_abandon(struct gvds_fill *fill);

/* Writing */

/* Belongs to the writer, and is all zeros between writes. */
struct gvds_intent {
    uint64_t private_state[4];
};

/*
 * Call before a write can become visible. Drops every entry that the writes meet, and keeps such
 * results out until the intent ends. If its process dies, the intent ends as if in doubt.
 * `writes` must stay valid until then.
 */
void gvds_intent_begin(struct gvds_cache *cache, struct gvds_intent *intent,
                       struct gvds_footprints writes);
/* Also tells other hosts. A write that is `in_doubt` may yet commit, so it is guarded a while more.
 */
void gvds_intent_end(struct gvds_cache *cache, struct gvds_intent *intent, bool in_doubt);

/* Drops the results that read a table, or a server if `table` is 0, or everything if both are. */
size_t gvds_cache_clear(struct gvds_cache *cache, uint64_t server, uint64_t table);

/* Metadata: bytes under a key, evicted like results and left out of their figures. */

/* A copy in `arena`, if there is one that has not expired, with its size and expiry. */
const char *gvds_cache_get_note(struct gvds_cache *cache, struct gvds_digest key, size_t *size,
                                int64_t *expires_ms, struct gvds_arena *arena);
/* Not stored unless `epoch` is still current. A new epoch hides every older note. */
void gvds_cache_put_note(struct gvds_cache *cache, struct gvds_digest key, const char *bytes,
                         size_t size, int64_t expires_ms, uint64_t epoch);
/*
 * One read of shared memory. It moves when any process of this host calls gvds_cache_new_epoch, on
 * a full clear, and when a write to a whole server (table 0) comes from another host.
 */
uint64_t gvds_cache_epoch(const struct gvds_cache *cache);
void gvds_cache_new_epoch(struct gvds_cache *cache);

/* Figures, for the whole host */

enum {
    GVDS_CACHE_QUEUES = 3
};

struct gvds_cache_stats {
    int64_t hits, misses, stores, invalidations, evictions; /* invalidations count entries */
    int64_t entries, bytes, capacity_bytes;
    int64_t queue_bytes[GVDS_CACHE_QUEUES];
    int64_t peers, messages_sent, messages_received, messages_rejected, gaps;
};
struct gvds_cache_stats gvds_cache_stats(struct gvds_cache *cache);

/* Writes a new key for `key_file`, readable by its owner alone. Never overwrites. */
bool gvds_cache_keygen(const char *path, struct gvds_diag *diag);

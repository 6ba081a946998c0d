#include "cache/segment.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/os/random.h"
#include "base/os/thread.h"
#include "cache/members.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
    MAX_NAME_CHARS = 64,
    MAX_SIZE_MB = 31 << 10, /* as far as a gvds_ref reaches, with the buckets */
    HEAP_BYTES_PER_BUCKET = 1024,
    PAGE_BYTES = 4096,
};

static const uint64_t magic =
    (uint64_t)0x67766473 << 32 | GVDS_LAYOUT_VERSION << 24 | sizeof(struct gvds_segment);

static struct gvds_cache *open_caches; /* under the process lock */

static size_t bucket_count(uint64_t heap_bytes)
{
    return (size_t)1 << (63 - __builtin_clzll(heap_bytes / HEAP_BYTES_PER_BUCKET));
}

static size_t heap_offset(uint64_t heap_bytes)
{
    size_t size = sizeof(struct gvds_segment) + bucket_count(heap_bytes) * sizeof(uint64_t);
    return (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static uint64_t checksum_of(const struct gvds_geometry *geometry)
{
    return XXH3_64bits(geometry, offsetof(struct gvds_geometry, checksum));
}

static bool prepare(char *bytes, const void *context, struct gvds_diag *diag)
{
    struct gvds_segment *segment = (struct gvds_segment *)bytes;
    segment->geometry = *(const struct gvds_geometry *)context;
    if (!gvds_random_bytes(segment->geometry.key, sizeof segment->geometry.key, diag))
        return false;
    segment->geometry.checksum = checksum_of(&segment->geometry);
    return true;
}

static bool is_sound(const struct gvds_shared *shared)
{
    const struct gvds_segment *segment = (const struct gvds_segment *)shared->bytes;
    const struct gvds_geometry *geometry = &segment->geometry;
    return shared->size >= sizeof *segment && gvds_shared_reserve(shared, 0, 1) &&
           geometry->magic == magic && geometry->checksum == checksum_of(geometry) &&
           shared->size == heap_offset(geometry->heap_bytes) + geometry->heap_bytes &&
           segment->reserved_bytes <= geometry->heap_bytes;
}

/* Other programs need shared memory too, and a container may have little. */
static uint64_t heap_bytes_for(int64_t size_mb)
{
    uint64_t wanted = (uint64_t)(size_mb < MAX_SIZE_MB ? size_mb : MAX_SIZE_MB) << 20;
    uint64_t fair = (gvds_shared_system_bytes() / 2 / GVDS_HEAP_STEP + 1) * GVDS_HEAP_STEP;
    return wanted < fair ? wanted : fair;
}

static bool map(struct gvds_cache *cache, const char *name,
                const struct gvds_cache_settings *settings, struct gvds_diag *diag)
{
    struct gvds_geometry geometry = {.magic = magic,
                                     .heap_bytes = heap_bytes_for(settings->size_mb),
                                     .period_ms = settings->period_ms};
    size_t offset = heap_offset(geometry.heap_bytes);
    struct gvds_shared_plan plan = {offset + geometry.heap_bytes, offset, prepare, &geometry};
    char file_name[MAX_NAME_CHARS + sizeof ".v255"];
    snprintf(file_name, sizeof file_name, "%s.v%d", name, GVDS_LAYOUT_VERSION);
    if (!gvds_shared_open(&cache->shared, file_name, &plan, diag))
        return false;
    cache->segment = (struct gvds_segment *)cache->shared.bytes;
    if (!is_sound(&cache->shared))
        return gvds_fail(diag, GVDS_STATE_GENERAL,
                         "%s is damaged, or is not a cache of this version; remove it",
                         cache->shared.path);
    cache->heap = cache->shared.bytes + heap_offset(cache->segment->geometry.heap_bytes);
    cache->bucket_mask = bucket_count(cache->segment->geometry.heap_bytes) - 1;
    return gvds_member_join(cache) ||
           gvds_fail(diag, GVDS_STATE_GENERAL, "cannot join the processes that use %s (at most %d)",
                     cache->shared.path, GVDS_SEATS - 1);
}

static void destroy(struct gvds_cache *cache)
{
    if (cache->peers)
        gvds_peers_close(cache->peers);
    gvds_member_leave(cache);
    if (cache->segment)
        gvds_shared_close(&cache->shared);
    free(cache->identity);
    free(cache);
}

/* Opens that reach other hosts in different ways each need a link of their own. */
static char *identify(const char *name, const struct gvds_peer_settings *peers)
{
    struct gvds_buffer text = {0};
    const char *parts[] = {peers->key_file, peers->group, peers->interface, peers->relay_url};
    gvds_buffer_add_string(&text, name);
    for (size_t i = 0; peers->key_file && i < GVDS_COUNT(parts); i++)
        gvds_buffer_format(&text, "\n%s", parts[i] ? parts[i] : "");
    if (peers->key_file)
        gvds_buffer_format(&text, "\n%lld %lld %lld", (long long)peers->port, (long long)peers->ttl,
                           (long long)peers->heartbeat_ms);
    if (!gvds_buffer_string(&text))
        gvds_buffer_free(&text);
    return text.bytes;
}

static struct gvds_cache *reopen(const char *identity)
{
    gvds_process_lock();
    struct gvds_cache *cache = open_caches;
    while (cache &&
           (strcmp(cache->identity, identity) != 0 || !gvds_shared_is_current(&cache->shared)))
        cache = cache->next;
    if (cache)
        cache->open_count++;
    gvds_process_unlock();
    return cache;
}

static bool check_settings(const char *name, const struct gvds_cache_settings *settings,
                           struct gvds_diag *diag)
{
    size_t size = strspn(name, NAME_CHARACTERS);
    if (!size || size > MAX_NAME_CHARS || name[size])
        return gvds_fail(diag, GVDS_STATE_GENERAL,
                         "the cache's name must be 1 to %d letters, digits, hyphens or underscores",
                         MAX_NAME_CHARS);
    return (settings->size_mb > 0 && settings->period_ms > 0) ||
           gvds_fail(diag, GVDS_STATE_GENERAL, "the cache's size and period must be positive");
}

struct gvds_cache *gvds_cache_open(const struct gvds_cache_settings *settings,
                                   struct gvds_diag *diag)
{
    const char *name = settings->name ? settings->name : "default";
    char *identity = check_settings(name, settings, diag) ? identify(name, &settings->peers) : NULL;
    if (!identity)
        return NULL;
    struct gvds_cache *known = reopen(identity), *cache = known ? NULL : calloc(1, sizeof *cache);
    if (!cache) {
        free(identity);
        return known;
    }
    cache->identity = identity;
    bool ok = map(cache, name, settings, diag);
    if (ok && settings->peers.key_file) {
        cache->peers = gvds_peers_open(cache, &settings->peers, diag);
        ok = cache->peers;
    }
    if (!ok) {
        destroy(cache);
        return NULL;
    }
    gvds_process_lock();
    cache->open_count = 1;
    cache->next = open_caches;
    open_caches = cache;
    gvds_process_unlock();
    return cache;
}

void gvds_cache_close(struct gvds_cache *cache)
{
    gvds_process_lock();
    bool is_last = --cache->open_count == 0;
    struct gvds_cache **link = &open_caches;
    while (*link != cache)
        link = &(*link)->next;
    if (is_last)
        *link = cache->next;
    gvds_process_unlock();
    if (is_last)
        destroy(cache);
}

struct gvds_digest gvds_cache_digest(const struct gvds_cache *cache, const void *bytes, size_t size)
{
    struct gvds_digest digest;
    crypto_shorthash_siphashx24((unsigned char *)digest.words, bytes, size,
                                cache->segment->geometry.key);
    return digest;
}

void *gvds_cache_peer_area(struct gvds_cache *cache)
{
    return cache->segment->peer_area;
}

const struct gvds_shared *gvds_cache_peer_memory(const struct gvds_cache *cache)
{
    return &cache->shared;
}

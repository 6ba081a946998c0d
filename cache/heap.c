#include "cache/heap.h"

#include "base/os/clock.h"
#include "cache/payload.h"

enum {
    CRAMPED_MS = 10000
};

struct free_block {
    struct gvds_block block;
    struct gvds_ring ring;
};

uint64_t gvds_heap_capacity(const struct gvds_cache *cache)
{
    const struct gvds_segment *segment = cache->segment;
    bool is_cramped = segment->cramped_until_ms && gvds_clock_ms() < segment->cramped_until_ms;
    return is_cramped ? segment->reserved_bytes : segment->geometry.heap_bytes;
}

unsigned gvds_heap_order(size_t bytes)
{
    return bytes <= 1U << GVDS_MIN_ORDER ? GVDS_MIN_ORDER
                                         : 64U - (unsigned)__builtin_clzll(bytes - 1);
}

static void list(struct gvds_segment *segment, struct gvds_block *block, unsigned order)
{
    *block = (struct gvds_block){.order = (uint8_t)order, .use = GVDS_BLOCK_FREE};
    gvds_ring_append(segment, &segment->contents.free_blocks[order],
                     &((struct free_block *)block)->ring);
}

static void unlist(struct gvds_segment *segment, struct gvds_block *block)
{
    gvds_ring_remove(segment, &segment->contents.free_blocks[block->order],
                     &((struct free_block *)block)->ring);
}

static bool grow(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    char *step = cache->heap + segment->reserved_bytes;
    if (segment->reserved_bytes >= gvds_heap_capacity(cache))
        return false;
    if (!gvds_shared_reserve(&cache->shared, (size_t)(step - (char *)segment), GVDS_HEAP_STEP)) {
        segment->cramped_until_ms = gvds_clock_ms() + CRAMPED_MS;
        return false;
    }
    list(segment, (struct gvds_block *)step, GVDS_MAX_ORDER);
    segment->reserved_bytes += GVDS_HEAP_STEP;
    return true;
}

static struct gvds_block *take(struct gvds_segment *segment, unsigned listed, unsigned order)
{
    char *ring = gvds_at(segment, segment->contents.free_blocks[listed]);
    struct gvds_block *block = (struct gvds_block *)(ring - offsetof(struct free_block, ring));
    unlist(segment, block);
    while (listed-- > order)
        list(segment, (struct gvds_block *)((char *)block + ((size_t)1 << listed)), listed);
    gvds_keep_order();
    *block = (struct gvds_block){.order = (uint8_t)order, .use = GVDS_BLOCK_PLAIN};
    gvds_keep_order();
    segment->contents.used_bytes += gvds_block_bytes(block);
    return block;
}

struct gvds_block *gvds_heap_take(struct gvds_cache *cache, unsigned least, unsigned most)
{
    struct gvds_segment *segment = cache->segment;
    for (unsigned order = most; order <= GVDS_MAX_ORDER; order++)
        if (segment->contents.free_blocks[order])
            return take(segment, order, most);
    if (grow(cache))
        return take(segment, GVDS_MAX_ORDER, most);
    for (unsigned order = most; order-- > least;)
        if (segment->contents.free_blocks[order])
            return take(segment, order, order);
    return NULL;
}

static void release(struct gvds_cache *cache, struct gvds_block *block)
{
    size_t offset = (size_t)((char *)block - cache->heap);
    unsigned order = block->order;
    block->use = GVDS_BLOCK_PLAIN;
    gvds_keep_order();
    for (; order < GVDS_MAX_ORDER; order++) {
        struct gvds_block *buddy =
            (struct gvds_block *)(cache->heap + (offset ^ (size_t)1 << order));
        if (buddy->use != GVDS_BLOCK_FREE || buddy->order != order)
            break;
        unlist(cache->segment, buddy);
        offset &= ~((size_t)1 << order);
    }
    list(cache->segment, (struct gvds_block *)(cache->heap + offset), order);
    gvds_keep_order();
}

static struct gvds_block *next_of(struct gvds_segment *segment, const struct gvds_block *block)
{
    return block->next ? gvds_at(segment, block->next) : NULL;
}

void gvds_heap_free(struct gvds_cache *cache, struct gvds_block *block)
{
    for (struct gvds_block *next; block; block = next) {
        next = next_of(cache->segment, block);
        cache->segment->contents.used_bytes -= gvds_block_bytes(block);
        release(cache, block);
    }
}

void gvds_heap_rebuild(struct gvds_cache *cache, bool (*keep)(struct gvds_cached *, void *),
                       void *context)
{
    struct gvds_segment *segment = cache->segment;
    const char *end = cache->heap + segment->reserved_bytes;
    uint16_t mark = segment->wipe_mark = (uint16_t)(segment->wipe_mark % UINT16_MAX + 1);
    for (char *at = cache->heap; at < end; at += gvds_block_bytes((struct gvds_block *)at)) {
        struct gvds_block *block = (struct gvds_block *)at;
        if (!gvds_block_is_sound(cache, block)) /* or damage would outlast every wipe */
            *block = (struct gvds_block){.order = GVDS_MIN_ORDER};
        if (block->use == GVDS_BLOCK_ENTRY && keep((struct gvds_cached *)block, context))
            for (; block; block = next_of(segment, block))
                block->mark = mark;
        else
            block->use = GVDS_BLOCK_PLAIN;
    }
    gvds_keep_order();
    for (char *at = cache->heap; at < end;) {
        struct gvds_block *block = (struct gvds_block *)at;
        at += gvds_block_bytes(block);
        if (block->mark == mark)
            segment->contents.used_bytes += gvds_block_bytes(block);
        else
            release(cache, block);
    }
}

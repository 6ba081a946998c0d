/* The bytes of a pinned entry, as one run across its blocks. */
#pragma once

#include "cache/segment.h"

struct gvds_payload {
    char *at, *end; /* of the present block */
    uint64_t left;  /* in all */
    gvds_ref next;
};

static inline struct gvds_payload gvds_payload_of(struct gvds_cached *entry)
{
    return (struct gvds_payload){(char *)entry + gvds_cached_head_bytes(entry),
                                 (char *)entry + gvds_block_bytes(&entry->block),
                                 entry->payload_bytes, entry->block.next};
}

/* The block at `ref`, or NULL if none can be there. */
static inline struct gvds_block *gvds_block_at(const struct gvds_cache *cache, gvds_ref ref)
{
    size_t offset = (size_t)ref * GVDS_REF_BYTES - (size_t)(cache->heap - (char *)cache->segment);
    if (offset >= cache->segment->reserved_bytes || offset % (1 << GVDS_MIN_ORDER))
        return NULL;
    return (struct gvds_block *)(cache->heap + offset);
}

/* Whether the block stays within one step of the heap. */
static inline bool gvds_block_is_sound(const struct gvds_cache *cache,
                                       const struct gvds_block *block)
{
    return block->order >= GVDS_MIN_ORDER && block->order <= GVDS_MAX_ORDER &&
           !((size_t)((const char *)block - cache->heap) & (gvds_block_bytes(block) - 1));
}

void gvds_payload_write(const struct gvds_cache *cache, struct gvds_cached *entry,
                        const char *from);
/* False if the entry is damaged. */
bool gvds_payload_read(const struct gvds_cache *cache, struct gvds_payload *payload, void *to,
                       size_t size);
/* The next bytes, in place if one block has them all and otherwise copied to `arena`, or NULL. */
const char *gvds_payload_view(const struct gvds_cache *cache, struct gvds_payload *payload,
                              size_t size, struct gvds_arena *arena);

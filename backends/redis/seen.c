#include "backends/redis/seen.h"

#include <stdlib.h>

/* The slot that holds the hash, or the empty one where it belongs. */
static XXH128_hash_t *find_slot(const struct redis_seen *seen, XXH128_hash_t hash)
{
    for (size_t at = hash.low64;; at++) {
        XXH128_hash_t *slot = &seen->slots[at & (seen->capacity - 1)];
        if (!slot->high64 || (slot->high64 == hash.high64 && slot->low64 == hash.low64))
            return slot;
    }
}

static bool grow(struct redis_seen *seen)
{
    struct redis_seen larger = {.count = seen->count,
                                .capacity = seen->capacity ? seen->capacity * 2 : 256};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < seen->capacity; i++)
        if (seen->slots[i].high64)
            *find_slot(&larger, seen->slots[i]) = seen->slots[i];
    free(seen->slots);
    *seen = larger;
    return true;
}

bool redis_seen_add(struct redis_seen *seen, const struct gvds_value *key, bool *is_new)
{
    if (seen->count >= seen->capacity / 8 * 7 && !grow(seen))
        return false;
    XXH128_hash_t hash = XXH3_128bits(key->bytes, key->size);
    hash.high64 |= 1; /* zero marks an empty slot */
    XXH128_hash_t *slot = find_slot(seen, hash);
    *is_new = !slot->high64;
    *slot = hash;
    seen->count += *is_new;
    return true;
}

void redis_seen_free(struct redis_seen *seen)
{
    free(seen->slots);
    *seen = (struct redis_seen){0};
}

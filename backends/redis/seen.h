/* The keys that a scan has given: SCAN repeats some when the server shrinks its hash table. */
#pragma once

#include <xxhash.h>

#include "base/value.h"

/* All zeros is empty. Holds 128-bit hashes, so its size does not depend on that of the keys. */
struct redis_seen {
    XXH128_hash_t *slots;
    size_t count, capacity;
};

bool redis_seen_add(struct redis_seen *seen, const struct gvds_value *key, bool *is_new);
void redis_seen_free(struct redis_seen *seen);

#include "cache/payload.h"

/* Passes up to `*size` bytes that lie together, and says how many. */
static char *next_run(const struct gvds_cache *cache, struct gvds_payload *payload, size_t *size)
{
    if (payload->at == payload->end) {
        struct gvds_block *block = gvds_block_at(cache, payload->next);
        if (!block || !gvds_block_is_sound(cache, block))
            return NULL;
        *payload =
            (struct gvds_payload){(char *)(block + 1), (char *)block + gvds_block_bytes(block),
                                  payload->left, block->next};
    }
    char *run = payload->at;
    if (*size > (size_t)(payload->end - run))
        *size = (size_t)(payload->end - run);
    payload->at += *size;
    payload->left -= *size;
    return run;
}

void gvds_payload_write(const struct gvds_cache *cache, struct gvds_cached *entry, const char *from)
{
    for (struct gvds_payload payload = gvds_payload_of(entry); payload.left;) {
        size_t size = payload.left;
        char *run = next_run(cache, &payload, &size);
        if (!run)
            return;
        memcpy(run, from, size);
        from += size;
    }
}

bool gvds_payload_read(const struct gvds_cache *cache, struct gvds_payload *payload, void *to,
                       size_t size)
{
    if (size > payload->left)
        return false;
    for (size_t done = 0; done < size;) {
        size_t run_size = size - done;
        const char *run = next_run(cache, payload, &run_size);
        if (!run)
            return false;
        memcpy((char *)to + done, run, run_size);
        done += run_size;
    }
    return true;
}

const char *gvds_payload_view(const struct gvds_cache *cache, struct gvds_payload *payload,
                              size_t size, struct gvds_arena *arena)
{
    if (size > payload->left)
        return NULL;
    struct gvds_payload after = *payload;
    size_t run_size = size;
    const char *run = next_run(cache, &after, &run_size);
    if (run && run_size == size) {
        *payload = after;
        return run;
    }
    char *copy = gvds_arena_bytes(arena, size);
    return copy && gvds_payload_read(cache, payload, copy, size) ? copy : NULL;
}

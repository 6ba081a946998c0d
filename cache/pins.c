#include "cache/pins.h"

#include <stdlib.h>

#include "cache/members.h"

static _Thread_local uint32_t last_used;

static bool replace(struct gvds_cache_pin *pin, uint64_t old, uint64_t new)
{
    return pin->word == old && atomic_compare_exchange_strong(&pin->word, &old, new);
}

/* Takes the first pin whose word, under `mask`, is `wanted`. */
static struct gvds_cache_pin *take_first(struct gvds_segment *segment, uint64_t mask,
                                         uint64_t wanted, uint64_t new)
{
    for (uint32_t i = 0; i < segment->pin_count; i++) {
        uint64_t word = segment->pins[i].word;
        if ((word & mask) == wanted && replace(&segment->pins[i], word, new)) {
            last_used = i;
            return &segment->pins[i];
        }
    }
    return NULL;
}

static struct gvds_cache_pin *take_another(struct gvds_cache *cache, uint64_t idle, gvds_ref entry)
{
    struct gvds_segment *segment = cache->segment;
    struct gvds_cache_pin *pin = take_first(segment, UINT64_MAX, idle, idle | entry);
    if (pin)
        return pin;
    if (segment->pin_count < GVDS_PINS)
        gvds_pins_free_dead(cache);
    for (;;) {
        uint32_t count = segment->pin_count;
        pin = take_first(segment, UINT64_MAX, 0, idle | entry);
        if (pin || count == GVDS_PINS)
            break;
        atomic_compare_exchange_strong(&segment->pin_count, &count, count + 1);
    }
    if (!pin)
        pin = take_first(segment, UINT32_MAX, 0, idle | entry);
    if (!pin)
        gvds_pins_free_dead(cache);
    return pin;
}

struct gvds_cache_pin *gvds_pin_take(struct gvds_cache *cache, gvds_ref entry)
{
    uint64_t idle = (uint64_t)gvds_member_self(cache) << 32;
    struct gvds_cache_pin *pin = &cache->segment->pins[last_used];
    if (!idle)
        return NULL;
    return replace(pin, idle, idle | entry) ? pin : take_another(cache, idle, entry);
}

void gvds_pins_free_dead(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    gvds_member living = 0;
    for (uint32_t i = 0; i < segment->pin_count; i++) {
        uint64_t word = segment->pins[i].word;
        gvds_member owner = (gvds_member)(word >> 32);
        if (!owner || owner == living)
            continue;
        if (gvds_member_is_alive(cache, owner))
            living = owner;
        else
            replace(&segment->pins[i], word, 0);
    }
}

static int compare_refs(const void *a, const void *b)
{
    gvds_ref left = *(const gvds_ref *)a, right = *(const gvds_ref *)b;
    return (left > right) - (left < right);
}

size_t gvds_pins_survey(struct gvds_segment *segment)
{
    size_t count = 0;
    for (uint32_t i = 0; i < segment->pin_count; i++) {
        gvds_ref entry = (gvds_ref)segment->pins[i].word;
        if (entry)
            segment->pinned[count++] = entry;
    }
    qsort(segment->pinned, count, sizeof(gvds_ref), compare_refs);
    return count;
}

bool gvds_pins_hold(const struct gvds_segment *segment, size_t count, const void *entry)
{
    gvds_ref ref = gvds_ref_of(segment, entry);
    return bsearch(&ref, segment->pinned, count, sizeof ref, compare_refs);
}

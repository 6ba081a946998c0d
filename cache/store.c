#include "cache/store.h"

#include "base/os/clock.h"
#include "cache/heap.h"
#include "cache/index.h"
#include "cache/keys.h"
#include "cache/members.h"
#include "cache/payload.h"

enum {
    SMALL_BYTES = 1024,    /* an entry up to this size takes one block */
    QUICK_BYTES = 16384,   /* a payload up to this size is copied under the lock */
    RECLAIM_COUNT = 32,    /* of retired entries that are worth a survey of the pins */
    RECLAIM_BYTES = 16384, /* likewise */
    PIN_CHECK_MS = 100,
    MOST_EXTRA_EVICTIONS = 256, /* for one block, when free memory is in pieces or pinned */
};

static void retire(struct gvds_segment *segment, struct gvds_cached *entry)
{
    entry->is_listed = false;
    gvds_ring_append(segment, &segment->contents.retired, &entry->item.ring);
    segment->contents.retired_bytes += entry->item.bytes;
    segment->contents.retired_count++;
}

static void unretire(struct gvds_segment *segment, struct gvds_cached *entry)
{
    gvds_ring_remove(segment, &segment->contents.retired, &entry->item.ring);
    segment->contents.retired_bytes -= entry->item.bytes;
    segment->contents.retired_count--;
}

static void free_unpinned(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    size_t pin_count = gvds_pins_survey(segment);
    gvds_ref next = segment->contents.retired;
    for (uint64_t left = segment->contents.retired_count; left--;) {
        struct gvds_cached *entry =
            GVDS_CONTAINER(gvds_at(segment, next), struct gvds_cached, item);
        next = entry->item.ring.next;
        if (!gvds_pins_hold(segment, pin_count, entry)) {
            unretire(segment, entry);
            gvds_heap_free(cache, &entry->block);
        }
    }
}

static void reclaim(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    free_unpinned(cache);
    if (segment->contents.retired && gvds_clock_ms() >= segment->next_pin_check_ms) {
        segment->next_pin_check_ms = gvds_clock_ms() + PIN_CHECK_MS;
        gvds_pins_free_dead(cache);
        free_unpinned(cache);
    }
}

void gvds_store_drop(struct gvds_cache *cache, struct gvds_cached *entry)
{
    struct gvds_segment *segment = cache->segment;
    gvds_keys_remove(cache, entry);
    gvds_index_remove(cache, entry);
    gvds_queues_remove(&segment->contents.queues, &entry->item);
    segment->contents.result_count -= !entry->is_note;
    retire(segment, entry);
}

size_t gvds_store_invalidate(struct gvds_cache *cache, const struct gvds_footprint *write)
{
    size_t count = 0;
    for (gvds_ref ref = gvds_index_doom(cache, write); ref; count++) {
        struct gvds_cached *entry = gvds_at(cache->segment, ref);
        ref = entry->next_doomed;
        gvds_store_drop(cache, entry);
    }
    cache->segment->invalidations += (int64_t)count;
    return count;
}

struct survey {
    struct gvds_segment *segment;
    size_t pin_count;
};

static bool keep_if_pinned(struct gvds_cached *entry, void *context)
{
    const struct survey *survey = context;
    if (!gvds_pins_hold(survey->segment, survey->pin_count, entry))
        return false;
    retire(survey->segment, entry);
    return true;
}

void gvds_store_wipe(struct gvds_cache *cache)
{
    struct gvds_segment *segment = cache->segment;
    for (size_t i = 0; i < segment->fills.count; i++)
        segment->fills.items[i].is_spoiled = true;
    gvds_keys_clear(cache);
    memset(&segment->contents, 0, sizeof segment->contents);
    gvds_heap_rebuild(cache, keep_if_pinned, &(struct survey){segment, gvds_pins_survey(segment)});
}

bool gvds_store_lock(struct gvds_cache *cache)
{
    enum gvds_lock_outcome outcome = gvds_member_lock(cache);
    if (outcome == GVDS_LOCK_INHERITED)
        gvds_store_wipe(cache);
    return outcome != GVDS_LOCK_REFUSED;
}

void gvds_store_unlock(struct gvds_cache *cache)
{
    gvds_member_unlock(cache);
}

uint32_t gvds_store_period(const struct gvds_segment *segment)
{
    return (uint32_t)(gvds_clock_ms() / segment->geometry.period_ms);
}

static bool is_servable(const struct gvds_cache *cache, const struct gvds_cached *entry)
{
    return gvds_block_is_sound(cache, &entry->block) && entry->stamp_count <= GVDS_MAX_STAMPS &&
           gvds_cached_head_bytes(entry) <= gvds_block_bytes(&entry->block) &&
           (!entry->expires_ms || gvds_clock_ms() < entry->expires_ms);
}

struct gvds_cached *gvds_store_find(struct gvds_cache *cache, struct gvds_digest key, bool is_note,
                                    struct gvds_cache_pin **pin)
{
    /* Before the look-up: an era that settles after it would vouch for what its wipe dropped. */
    if (cache->segment->era != cache->segment->settled_era)
        return NULL;
    struct gvds_cached *entry = gvds_keys_pin(cache, key, pin);
    if (!entry || (entry->is_note == is_note && is_servable(cache, entry)))
        return entry;
    gvds_pin_release(*pin);
    return NULL;
}

/* The rest is slack, in which blocks of every size can be found. */
static uint64_t high_water_bytes(const struct gvds_cache *cache)
{
    return gvds_heap_capacity(cache) / 16 * 15;
}

size_t gvds_store_max_payload(const struct gvds_cache *cache)
{
    return cache->segment->geometry.heap_bytes / 2;
}

static bool evict_one(struct gvds_cache *cache)
{
    struct gvds_queue_item *item = gvds_queues_victim(&cache->segment->contents.queues);
    if (!item)
        return false;
    struct gvds_cached *entry = GVDS_CONTAINER(item, struct gvds_cached, item);
    cache->segment->evictions += !entry->is_note;
    gvds_store_drop(cache, entry);
    return true;
}

/* False if the entry would take more than its share, which is less while memory is short. */
static bool make_room(struct gvds_cache *cache, uint64_t bytes)
{
    struct gvds_contents *contents = &cache->segment->contents;
    uint64_t high_water = high_water_bytes(cache);
    if (bytes > high_water / 8 * 5)
        return false;
    gvds_queues_advance(&contents->queues, gvds_store_period(cache->segment));
    while (contents->used_bytes - contents->retired_bytes + bytes > high_water && evict_one(cache))
        continue;
    if (contents->retired_count >= RECLAIM_COUNT || contents->retired_bytes >= RECLAIM_BYTES)
        reclaim(cache);
    return true;
}

static struct gvds_block *take_block(struct gvds_cache *cache, unsigned least, unsigned most)
{
    struct gvds_block *block = gvds_heap_take(cache, least, most);
    for (int round = 0; !block && round < MOST_EXTRA_EVICTIONS; round++) {
        if (round && !evict_one(cache))
            break;
        reclaim(cache);
        block = gvds_heap_take(cache, least, most);
    }
    return block;
}

/* Of the next block for a payload: one that takes all the rest, unless that wastes much. */
static unsigned order_for_rest(size_t bytes)
{
    if (bytes + sizeof(struct gvds_block) >= GVDS_HEAP_STEP)
        return GVDS_MAX_ORDER;
    unsigned order = gvds_heap_order(bytes + sizeof(struct gvds_block));
    size_t size = (size_t)1 << order;
    return size <= SMALL_BYTES || size - bytes <= size / 8 ? order : order - 1;
}

static bool add_blocks(struct gvds_cache *cache, struct gvds_cached *entry)
{
    size_t room = gvds_block_bytes(&entry->block) - gvds_cached_head_bytes(entry);
    entry->item.bytes = gvds_block_bytes(&entry->block);
    for (struct gvds_block *last = &entry->block; room < entry->payload_bytes;) {
        struct gvds_block *block =
            take_block(cache, GVDS_MIN_ORDER, order_for_rest(entry->payload_bytes - room));
        if (!block)
            return false;
        last->next = gvds_ref_of(cache->segment, block);
        last = block;
        room += gvds_block_bytes(block) - sizeof *block;
        entry->item.bytes += gvds_block_bytes(block);
    }
    return true;
}

/* An entry that lacks only its payload. */
static struct gvds_cached *make_entry(struct gvds_cache *cache, const struct gvds_draft *draft)
{
    size_t head_bytes = gvds_cached_head_bytes(&draft->head);
    size_t bytes = head_bytes + draft->head.payload_bytes;
    unsigned order = gvds_heap_order(bytes <= SMALL_BYTES ? bytes : head_bytes);
    struct gvds_cached *entry =
        make_room(cache, bytes) ? (struct gvds_cached *)take_block(cache, order, order) : NULL;
    if (!entry)
        return NULL;
    memcpy(&entry->block + 1, &draft->head.block + 1, sizeof *entry - sizeof entry->block);
    entry->item.is_uncounted = entry->is_note;
    if (entry->stamp_count)
        memcpy(gvds_cached_stamps(entry), draft->stamps,
               entry->stamp_count * sizeof *draft->stamps);
    if (entry->word_count)
        memcpy(gvds_cached_words(entry), draft->words, entry->word_count * sizeof *draft->words);
    if (!add_blocks(cache, entry)) {
        gvds_heap_free(cache, &entry->block);
        return NULL;
    }
    gvds_keep_order();
    entry->block.use = GVDS_BLOCK_ENTRY;
    retire(cache->segment, entry);
    return entry;
}

static void list(struct gvds_cache *cache, struct gvds_cached *entry)
{
    struct gvds_segment *segment = cache->segment;
    if (!gvds_index_add(cache, entry))
        return;
    unretire(segment, entry);
    struct gvds_cached *old = gvds_keys_find(cache, entry->key);
    if (old)
        gvds_store_drop(cache, old);
    entry->is_listed = true;
    gvds_queues_add(&segment->contents.queues, &entry->item, high_water_bytes(cache));
    gvds_keys_add(cache, entry);
    segment->contents.result_count += !entry->is_note;
    segment->stores += !entry->is_note;
}

/* Called with the lock, and returns whether it has it again. */
static bool finish_slowly(struct gvds_cache *cache, struct gvds_cached *entry,
                          const struct gvds_draft *draft)
{
    struct gvds_cache_pin *pin = gvds_pin_take(cache, gvds_ref_of(cache->segment, entry));
    if (!pin)
        return true;
    gvds_store_unlock(cache);
    gvds_payload_write(cache, entry, draft->payload);
    bool is_locked = gvds_store_lock(cache);
    if (is_locked && draft->is_still_good(cache, draft->context))
        list(cache, entry);
    gvds_pin_release(pin);
    return is_locked;
}

void gvds_store_put(struct gvds_cache *cache, struct gvds_draft *draft)
{
    draft->head.twig_count = (uint16_t)gvds_index_twig_count(draft->words, draft->head.word_count);
    if (draft->head.payload_bytes > gvds_store_max_payload(cache) || !gvds_store_lock(cache))
        return;
    struct gvds_cached *entry =
        draft->is_still_good(cache, draft->context) ? make_entry(cache, draft) : NULL;
    if (entry && entry->payload_bytes <= QUICK_BYTES) {
        gvds_payload_write(cache, entry, draft->payload);
        list(cache, entry);
    } else if (entry && !finish_slowly(cache, entry, draft)) {
        return;
    }
    gvds_store_unlock(cache);
}

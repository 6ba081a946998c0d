#include "base/list.h"

#include <string.h>

static char *items_at(const void *items_address)
{
    char *items;
    memcpy(&items, items_address, sizeof items);
    return items;
}

static bool move_items(struct gvds_arena *arena, void *items_address, size_t count,
                       size_t *capacity, size_t wanted, size_t item_size)
{
    void *items = gvds_arena_array(arena, wanted, item_size);
    if (!items)
        return false;
    if (count)
        memcpy(items, items_at(items_address), count * item_size);
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}

bool gvds_list_grow(struct gvds_arena *arena, void *items_address, size_t count, size_t *capacity,
                    size_t item_size)
{
    return move_items(arena, items_address, count, capacity, count < 2 ? 4 : count * 2, item_size);
}

bool gvds_list_extend(struct gvds_arena *arena, void *items_address, size_t *count,
                      size_t *capacity, const void *more, size_t more_count, size_t item_size)
{
    if (!more_count)
        return true;
    if (*count + more_count > *capacity &&
        !move_items(arena, items_address, *count, capacity, *count * 2 + more_count, item_size))
        return false;
    memcpy(items_at(items_address) + *count * item_size, more, more_count * item_size);
    *count += more_count;
    return true;
}

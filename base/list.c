#include "base/list.h"

#include <string.h>

bool gvds_list_grow(struct gvds_arena *arena, void *items_address, size_t count, size_t *capacity,
                    size_t item_size)
{
    size_t wanted = count < 2 ? 4 : count * 2;
    void *old, *items = gvds_arena_array(arena, wanted, item_size);
    if (!items)
        return false;
    memcpy(&old, items_address, sizeof old);
    if (count)
        memcpy(items, old, count * item_size);
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}

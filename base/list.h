/* Typed lists that grow inside an arena. All zeros is an empty list. */
#pragma once

#include "base/arena.h"

#define GVDS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define GVDS_LIST(type)                                                                            \
    {                                                                                              \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* False when memory runs out. Items may move. `list` is evaluated more than once. */
#define GVDS_APPEND(arena, list, ...)                                                              \
    (((list).count < (list).capacity || gvds_list_grow(arena, &(list).items, (list).count,         \
                                                       &(list).capacity, sizeof *(list).items)) && \
     ((list).items[(list).count] = (__VA_ARGS__), ++(list).count))

/* Appends every item of `more`, a list of the same type. */
#define GVDS_EXTEND(arena, list, more)                                                             \
    gvds_list_extend(arena, &(list).items, &(list).count, &(list).capacity, (more).items,          \
                     (more).count, sizeof *(list).items)

/* Points `item` at each item in turn. */
#define GVDS_EACH(item, list)                                                                      \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)

struct gvds_indexes GVDS_LIST(size_t);
struct gvds_strings GVDS_LIST(const char *);

bool gvds_list_grow(struct gvds_arena *arena, void *items_address, size_t count, size_t *capacity,
                    size_t item_size);
bool gvds_list_extend(struct gvds_arena *arena, void *items_address, size_t *count,
                      size_t *capacity, const void *more, size_t more_count, size_t item_size);

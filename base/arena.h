/* Memory that is freed all at once, with its owner: a plan, a statement, a batch. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty arena. Every allocator returns NULL when memory runs out. */
struct gvds_arena {
    struct gvds_arena_block *blocks;
    char *next, *end;
    size_t held_bytes; /* taken from the system */
};

/* Zeroed, and aligned for any type. */
void *gvds_arena_alloc(struct gvds_arena *arena, size_t size);
void *gvds_arena_array(struct gvds_arena *arena, size_t count, size_t item_size);
/* An aligned copy. */
void *gvds_arena_copy(struct gvds_arena *arena, const void *from, size_t size);
/* A copy with a terminating NUL. */
char *gvds_arena_text(struct gvds_arena *arena, const char *from, size_t size);
char *gvds_arena_string(struct gvds_arena *arena, const char *string);
char *gvds_arena_format(struct gvds_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Forgets the contents but keeps some memory, so that refilling allocates little. */
void gvds_arena_reset(struct gvds_arena *arena);
void gvds_arena_free(struct gvds_arena *arena);

/* Whether a reset would free anything. */
static inline bool gvds_arena_is_used(const struct gvds_arena *arena)
{
    return arena->held_bytes != (size_t)(arena->end - arena->next);
}

char *gvds_arena_grow(struct gvds_arena *arena, size_t size);

/* Neither zeroed nor aligned: for the bytes of values. */
static inline char *gvds_arena_bytes(struct gvds_arena *arena, size_t size)
{
    if (size >= (size_t)(arena->end - arena->next))
        return gvds_arena_grow(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    return bytes;
}

#define GVDS_NEW(arena, type) ((type *)gvds_arena_alloc(arena, sizeof(type)))
#define GVDS_NEW_ARRAY(arena, type, count) ((type *)gvds_arena_array(arena, count, sizeof(type)))

#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK_BYTES = 2048,
    LARGEST_BLOCK_BYTES = 1 << 20,
    ALIGNMENT = alignof(max_align_t),
};

struct gvds_arena_block {
    struct gvds_arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

char *gvds_arena_grow(struct gvds_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t usual = arena->held_bytes + FIRST_BLOCK_BYTES;
    if (usual > LARGEST_BLOCK_BYTES)
        usual = LARGEST_BLOCK_BYTES;
    size_t capacity = size > usual ? size : usual;
    struct gvds_arena_block *block = malloc(sizeof *block + capacity);
    if (!block)
        return NULL;
    block->older = arena->blocks;
    block->size = capacity;
    arena->blocks = block;
    arena->held_bytes += capacity;
    /* Go on in whichever block has more room left, so that large values waste little. */
    if (capacity - size >= (size_t)(arena->end - arena->next)) {
        arena->next = block->bytes + size;
        arena->end = block->bytes + capacity;
    }
    return block->bytes;
}

static void *take_aligned(struct gvds_arena *arena, size_t size)
{
    size_t padding = -(uintptr_t)arena->next % ALIGNMENT;
    size_t room = (size_t)(arena->end - arena->next);
    if (size >= room || padding >= room - size)
        return gvds_arena_grow(arena, size);
    arena->next += padding;
    return gvds_arena_bytes(arena, size);
}

void *gvds_arena_alloc(struct gvds_arena *arena, size_t size)
{
    void *memory = take_aligned(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *gvds_arena_array(struct gvds_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    return __builtin_mul_overflow(count, item_size, &size) ? NULL : gvds_arena_alloc(arena, size);
}

void *gvds_arena_copy(struct gvds_arena *arena, const void *from, size_t size)
{
    void *copy = take_aligned(arena, size);
    return copy && size ? memcpy(copy, from, size) : copy;
}

char *gvds_arena_text(struct gvds_arena *arena, const char *from, size_t size)
{
    char *copy = gvds_arena_bytes(arena, size + 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, from, size);
    copy[size] = '\0';
    return copy;
}

char *gvds_arena_string(struct gvds_arena *arena, const char *string)
{
    return gvds_arena_text(arena, string, strlen(string));
}

char *gvds_arena_format(struct gvds_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = size < 0 ? NULL : gvds_arena_bytes(arena, (size_t)size + 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return text;
}

void gvds_arena_reset(struct gvds_arena *arena)
{
    struct gvds_arena_block *kept = arena->blocks;
    if (!gvds_arena_is_used(arena))
        return;
    if (kept->size > LARGEST_BLOCK_BYTES) {
        gvds_arena_free(arena);
        return;
    }
    if (kept->older) {
        arena->blocks = kept->older;
        gvds_arena_free(arena);
        kept->older = NULL;
    }
    *arena = (struct gvds_arena){kept, kept->bytes, kept->bytes + kept->size, kept->size};
}

void gvds_arena_free(struct gvds_arena *arena)
{
    for (struct gvds_arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct gvds_arena){0};
}

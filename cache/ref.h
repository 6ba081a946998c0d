/* Each process maps the segment at its own address, so what lies in it holds offsets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* An offset in units of GVDS_REF_BYTES. 0 is nothing. */
typedef uint32_t gvds_ref;

enum {
    GVDS_REF_BYTES = 8
};

static inline void *gvds_at(const void *base, gvds_ref ref)
{
    return (char *)base + (size_t)ref * GVDS_REF_BYTES;
}

static inline gvds_ref gvds_ref_of(const void *base, const void *place)
{
    return (gvds_ref)(((const char *)place - (const char *)base) / GVDS_REF_BYTES);
}

/* Spreads every bit of a number over the whole result, one to one. */
static inline uint64_t gvds_scramble(uint64_t number)
{
    number = (number ^ number >> 32) * 0x9e3779b97f4a7c15U;
    number = (number ^ number >> 29) * 0xbf58476d1ce4e5b9U;
    return number ^ number >> 32;
}

/* A ring of places that begin with one of these is known by its first. */
struct gvds_ring {
    gvds_ref next, previous;
};

static inline void gvds_ring_append(void *base, gvds_ref *first, struct gvds_ring *item)
{
    gvds_ref ref = gvds_ref_of(base, item);
    if (!*first) {
        *first = item->next = item->previous = ref;
        return;
    }
    struct gvds_ring *head = gvds_at(base, *first), *tail = gvds_at(base, head->previous);
    *item = (struct gvds_ring){*first, head->previous};
    tail->next = head->previous = ref;
}

static inline void gvds_ring_remove(void *base, gvds_ref *first, struct gvds_ring *item)
{
    gvds_ref ref = gvds_ref_of(base, item);
    ((struct gvds_ring *)gvds_at(base, item->previous))->next = item->next;
    ((struct gvds_ring *)gvds_at(base, item->next))->previous = item->previous;
    if (*first == ref)
        *first = item->next == ref ? 0 : item->next;
}

#define GVDS_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* A growing run of bytes on the heap. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* All zeros is an empty buffer. Failure is sticky, so a writer checks `failed` once, at the end. */
struct gvds_buffer {
    char *bytes;
    size_t size, capacity;
    bool failed; /* memory ran out */
};

char *gvds_buffer_grow(struct gvds_buffer *buffer, size_t size);

/* Room for `size` more bytes, or NULL. The caller writes there, then adds to `size`. */
static inline char *gvds_buffer_reserve(struct gvds_buffer *buffer, size_t size)
{
    bool has_room = size < buffer->capacity - buffer->size && !buffer->failed;
    return has_room ? buffer->bytes + buffer->size : gvds_buffer_grow(buffer, size);
}

static inline void gvds_buffer_add(struct gvds_buffer *buffer, const void *bytes, size_t size)
{
    char *end = gvds_buffer_reserve(buffer, size);
    if (end && size) {
        memcpy(end, bytes, size);
        buffer->size += size;
    }
}

void gvds_buffer_add_char(struct gvds_buffer *buffer, char character);
void gvds_buffer_add_string(struct gvds_buffer *buffer, const char *string);
/* Not for floating point, which printf spells by the host's locale. */
void gvds_buffer_format(struct gvds_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void gvds_buffer_vformat(struct gvds_buffer *buffer, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
/* The contents with a terminating NUL, or NULL after a failure. Valid until the next change. */
const char *gvds_buffer_string(struct gvds_buffer *buffer);
void gvds_buffer_clear(struct gvds_buffer *buffer);
void gvds_buffer_free(struct gvds_buffer *buffer);

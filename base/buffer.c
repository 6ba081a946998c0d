#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *gvds_buffer_grow(struct gvds_buffer *buffer, size_t size)
{
    size_t capacity = buffer->size + (size > buffer->size ? size : buffer->size) + 64;
    char *bytes = size < SIZE_MAX / 4 && !buffer->failed ? realloc(buffer->bytes, capacity) : NULL;
    buffer->failed = !bytes;
    if (!bytes)
        return NULL;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return bytes + buffer->size;
}

void gvds_buffer_add_char(struct gvds_buffer *buffer, char character)
{
    gvds_buffer_add(buffer, &character, 1);
}

void gvds_buffer_add_string(struct gvds_buffer *buffer, const char *string)
{
    gvds_buffer_add(buffer, string, strlen(string));
}

void gvds_buffer_vformat(struct gvds_buffer *buffer, const char *format, va_list args)
{
    va_list measured;
    va_copy(measured, args);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    buffer->failed |= size < 0;
    char *end = gvds_buffer_reserve(buffer, (size_t)size + 1);
    if (end)
        buffer->size += (size_t)vsnprintf(end, (size_t)size + 1, format, args);
}

void gvds_buffer_format(struct gvds_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gvds_buffer_vformat(buffer, format, args);
    va_end(args);
}

const char *gvds_buffer_string(struct gvds_buffer *buffer)
{
    char *end = gvds_buffer_reserve(buffer, 1);
    if (!end)
        return NULL;
    *end = '\0';
    return buffer->bytes;
}

void gvds_buffer_clear(struct gvds_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

void gvds_buffer_free(struct gvds_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct gvds_buffer){0};
}

/* Strings and numbers that cross the API. Narrow text is UTF-8, and wide text is UTF-16. */
#pragma once

#include "base/value.h"
#include "driver/handle.h"

/* Stores through a pointer that the application may have left out. */
#define GVDS_PUT(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

/* A string argument. */
struct gvds_input {
    const void *text;
    SQLLEN length; /* in units of `text`, or SQL_NTS */
    bool is_wide;
};

/* A buffer for an answer, and the place for the answer's whole length. Either may be NULL. */
struct gvds_output {
    void *buffer;
    SQLLEN capacity;
    void *length;
    size_t length_size;
    bool is_wide;
    bool counts_bytes; /* rather than units */
};

/* Gives valid UTF-8 in the handle's scratch, with a NUL after it; NULL text for a null pointer. */
bool gvds_input_read(struct gvds_handle *handle, struct gvds_input input, const char **text,
                     size_t *size);

/* Returns whether all of the string fitted. */
bool gvds_output_copy(struct gvds_output output, const char *string);
/* The same, but warns of truncation, and fails on a negative capacity. */
bool gvds_output_string(struct gvds_handle *handle, struct gvds_output output, const char *string);
/* An integer of 2, 4 or 8 bytes. Returns true. */
bool gvds_output_number(struct gvds_output output, int64_t number, size_t size);

/* The low `size` bytes of an integer, at any alignment. */
static inline void gvds_integer_store(void *to, int64_t number, size_t size)
{
    if (size == 8)
        memcpy(to, &number, 8);
    else if (size == 4)
        memcpy(to, &(int32_t){(int32_t)number}, 4);
    else if (size == 2)
        memcpy(to, &(int16_t){(int16_t)number}, 2);
    else
        memcpy(to, &(int8_t){(int8_t)number}, 1);
}

static inline int64_t gvds_integer_load(const void *from, size_t size)
{
    if (size == 8)
        return *(int64_t *)memcpy(&(int64_t){0}, from, 8);
    if (size == 4)
        return *(int32_t *)memcpy(&(int32_t){0}, from, 4);
    if (size == 2)
        return *(int16_t *)memcpy(&(int16_t){0}, from, 2);
    return *(const int8_t *)from;
}

/*
 * Each copies as many whole characters as fit in `capacity` bytes, with a NUL after them, and
 * returns the bytes that all of the text takes, without its NUL.
 */
size_t gvds_copy_narrow(void *to, size_t capacity, const char *text, size_t size);
size_t gvds_copy_wide(void *to, size_t capacity, const char *text, size_t size);

/* The units before the first NUL. */
size_t gvds_wide_length(const void *text);
/* Needs room for three bytes a unit. Returns the size, or SIZE_MAX for a lone surrogate. */
size_t gvds_wide_to_utf8(char *to, const void *text, size_t units);

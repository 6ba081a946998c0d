/* Reading and writing ASCII whatever the host's locale, for the text forms of values. */
#pragma once

#include "base/value.h"

struct gvds_scanner {
    const char *at, *end;
};

static inline bool gvds_ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool gvds_ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char gvds_ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static inline char gvds_ascii_upper(char c)
{
    return c >= 'a' && c <= 'z' ? (char)(c - ('a' - 'A')) : c;
}

static inline bool gvds_ascii_is_letter(char c)
{
    return gvds_ascii_lower(c) >= 'a' && gvds_ascii_lower(c) <= 'z';
}

/* The value of a hexadecimal digit, or -1. */
static inline int gvds_ascii_hex(char c)
{
    c = gvds_ascii_lower(c);
    return gvds_ascii_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool gvds_utf8_continues(char c)
{
    return (c & 0xC0) == 0x80;
}

/* The size of a valid character, from its first byte. */
static inline size_t gvds_utf8_size(char first)
{
    unsigned char byte = (unsigned char)first;
    return byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/* The size of a character(n) value without its padding. */
static inline uint32_t gvds_unpadded_size(const struct gvds_value *value)
{
    uint32_t size = value->size;
    while (size && value->bytes[size - 1] == ' ')
        size--;
    return size;
}

static inline struct gvds_scanner gvds_scanner_of(const struct gvds_value *text)
{
    const char *bytes = text->size ? text->bytes : "";
    return (struct gvds_scanner){bytes, bytes + text->size};
}

static inline size_t gvds_scanner_left(const struct gvds_scanner *in)
{
    return (size_t)(in->end - in->at);
}

/* NUL at the end. */
static inline char gvds_scanner_peek(const struct gvds_scanner *in)
{
    return in->at < in->end ? *in->at : '\0';
}

static inline bool gvds_scanner_take(struct gvds_scanner *in, char c)
{
    bool found = in->at < in->end && *in->at == c;
    in->at += found;
    return found;
}

/* Takes a sign if there is one, and returns whether it was a minus. */
static inline bool gvds_scanner_sign(struct gvds_scanner *in)
{
    return !gvds_scanner_take(in, '+') && gvds_scanner_take(in, '-');
}

/* Takes the run of characters that pass the test. */
static inline struct gvds_scanner gvds_scanner_run(struct gvds_scanner *in, bool (*test)(char))
{
    const char *start = in->at;
    while (in->at < in->end && test(*in->at))
        in->at++;
    return (struct gvds_scanner){start, in->at};
}

static inline void gvds_scanner_trim(struct gvds_scanner *in)
{
    gvds_scanner_run(in, gvds_ascii_is_space);
    while (in->at < in->end && gvds_ascii_is_space(in->end[-1]))
        in->end--;
}

/* Takes digits and returns how many. A number past 64 bits reads as UINT64_MAX. */
static inline size_t gvds_scanner_digits(struct gvds_scanner *in, uint64_t *number)
{
    const char *at = in->at;
    uint64_t sum = 0;
    for (; at < in->end && gvds_ascii_is_digit(*at); at++)
        sum = sum > (UINT64_MAX - 9) / 10 ? UINT64_MAX : sum * 10 + (uint64_t)(*at - '0');
    size_t count = (size_t)(at - in->at);
    in->at = at;
    *number = sum;
    return count;
}

/* Whether all that is left is the start of `word`, in any case. */
static inline bool gvds_scanner_abbreviates(struct gvds_scanner in, const char *word)
{
    for (; in.at < in.end; in.at++, word++)
        if (!*word || gvds_ascii_lower(*in.at) != gvds_ascii_lower(*word))
            return false;
    return true;
}

/* Whether all that is left is `word`, in any case. */
static inline bool gvds_scanner_is(struct gvds_scanner in, const char *word)
{
    return gvds_scanner_left(&in) == strlen(word) && gvds_scanner_abbreviates(in, word);
}

/* Writes the characters without their NUL, and returns the end. */
static inline char *gvds_put_string(char *out, const char *string)
{
    while (*string)
        *out++ = *string++;
    return out;
}

static inline char *gvds_put_repeated(char *out, char c, size_t count)
{
    return (char *)memset(out, c, count) + count;
}

static inline char *gvds_put_bytes(char *out, const char *bytes, size_t size)
{
    return size ? (char *)memcpy(out, bytes, size) + size : out;
}

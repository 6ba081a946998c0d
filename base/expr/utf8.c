#include "base/expr/cast.h"
#include "base/expr/scan.h"

static const uint64_t HIGH_BITS = 0x8080808080808080;

static uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The size of the character that starts with a byte above 127, or 0 if it is malformed. */
static size_t sequence_size(const unsigned char *bytes, size_t left)
{
    unsigned first = bytes[0];
    size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    if (first < 0xC2 || first > 0xF4 || size > left)
        return 0;
    /* The second byte rules out overlong forms, surrogates and anything past U+10FFFF. */
    unsigned least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    unsigned most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < least || bytes[1] > most)
        return 0;
    for (size_t i = 2; i < size; i++)
        if (!gvds_utf8_continues((char)bytes[i]))
            return 0;
    return size;
}

bool gvds_utf8_is_valid(const char *bytes, size_t size)
{
    for (size_t at = 0, step; at < size; at += step) {
        const unsigned char *next = (const unsigned char *)bytes + at;
        /* The last word overlaps the one before it. */
        if (size >= 8 && !(word_at(bytes + (size - at < 8 ? size - 8 : at)) & HIGH_BITS))
            step = 8;
        else
            step = *next < 0x80 ? 1 : sequence_size(next, size - at);
        if (!step)
            return false;
    }
    return true;
}

size_t gvds_utf8_count(const char *bytes, size_t size)
{
    size_t count = size, at = 0;
    for (; at + 8 <= size; at += 8) {
        uint64_t word = word_at(bytes + at);
        uint64_t continuing = (word & ~(word << 1) & HIGH_BITS) >> 7;
        count -= continuing * 0x0101010101010101 >> 56;
    }
    for (; at < size; at++)
        count -= gvds_utf8_continues(bytes[at]);
    return count;
}

size_t gvds_utf8_prefix(const char *bytes, size_t size, size_t characters)
{
    if (characters >= size)
        return size;
    size_t at = 0;
    for (; at < size; at++)
        if (!gvds_utf8_continues(bytes[at]) && !characters--)
            break;
    return at;
}

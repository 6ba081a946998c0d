#include "base/name.h"

#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

enum {
    COMPARED_BYTES = 64
};

static int32_t next_folded(const char **text)
{
    int32_t code = (unsigned char)**text;
    if (code < 0x80) {
        ++*text;
        return code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code;
    }
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*text, -1, &code);
    if (size < 0)
        return -(unsigned char)*(*text)++;
    *text += size;
    return utf8proc_tolower(code);
}

int gvds_name_compare(const char *a, const char *b)
{
    for (;;) {
        int32_t left = next_folded(&a), right = next_folded(&b);
        if (left != right || !left)
            return left - right;
    }
}

bool gvds_name_equal(const char *a, const char *b)
{
    return gvds_name_compare(a, b) == 0;
}

enum gvds_match gvds_name_match(struct gvds_name name, const char *actual)
{
    if (strcmp(name.text, actual) == 0)
        return GVDS_MATCH_EXACT;
    return !name.quoted && gvds_name_equal(name.text, actual) ? GVDS_MATCH_FOLDED : GVDS_MATCH_NONE;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t width = strnlen(b, COMPARED_BYTES), row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < COMPARED_BYTES; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t replaced = diagonal + ((a[i] | ' ') != (b[j] | ' '));
            size_t shifted = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[width];
}

bool gvds_name_resembles(const char *name, const char *other)
{
    return edit_distance(name, other) <= (strlen(name) + 1) / 2 || strstr(other, name) == other;
}

const char *gvds_name_nearest(const char *name, const char *const *candidates, size_t count)
{
    size_t nearest = 0, fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t edits = edit_distance(name, candidates[i]);
        if (edits > 2 && strstr(candidates[i], name) == candidates[i])
            edits = 2; /* cut short, as "size" for "size_mb" */
        if (edits < fewest) {
            fewest = edits;
            nearest = i;
        }
    }
    return candidates[nearest];
}

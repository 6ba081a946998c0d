/*
 * A group holds its columns one after another. A column is a series of tags (kind and scale), a
 * series of numbers (the value, or the size of its bytes), and then those bytes. A series is its
 * least member, and each member's distance from that in as few bytes as the largest needs, so that
 * the tags of a column without NULLs take no room at all.
 */
#include "cache/rows.h"

#include <endian.h>

struct group_head {
    gvds_group_size size;
    uint32_t row_count;
};

enum {
    WORD = sizeof(uint64_t), /* members are moved as whole words, so a group ends in a spare one */
    SERIES_HEAD = 1 + WORD,
    KIND_MASK = 31,
    WIDE_SHIFT = 5,
    SCALE_SHIFT = 6,
};
_Static_assert(GVDS_KIND_COUNT <= KIND_MASK + 1, "a tag has room for every kind");

struct bounds {
    int64_t least, most;
};

struct column {
    const struct gvds_value *values;
    size_t count, stride;
};

static int64_t tag_of(const struct gvds_value *value)
{
    return value->kind | value->is_wide << WIDE_SHIFT | (uint16_t)value->scale << SCALE_SHIFT;
}

static int64_t number_of(const struct gvds_value *value)
{
    return gvds_has_bytes(value) ? value->size : value->integer;
}

static void include(struct bounds *bounds, int64_t number)
{
    bounds->least = number < bounds->least ? number : bounds->least;
    bounds->most = number > bounds->most ? number : bounds->most;
}

static size_t width_of(struct bounds bounds)
{
    if (bounds.most <= bounds.least)
        return 0;
    return WORD - (size_t)__builtin_clzll((uint64_t)bounds.most - (uint64_t)bounds.least) / 8;
}

static void put_word(char *at, uint64_t word)
{
    word = htole64(word);
    memcpy(at, &word, WORD);
}

static inline char *put_series(char *at, struct column column, struct bounds bounds,
                               int64_t (*member_of)(const struct gvds_value *))
{
    size_t width = width_of(bounds);
    *at = (char)width;
    put_word(at + 1, (uint64_t)bounds.least);
    at += SERIES_HEAD;
    for (size_t i = 0; width && i < column.count; i++, at += width)
        put_word(at,
                 (uint64_t)member_of(&column.values[i * column.stride]) - (uint64_t)bounds.least);
    return at;
}

static bool pack_column(struct gvds_buffer *out, struct column column, size_t max_bytes)
{
    struct bounds tags = {INT64_MAX, INT64_MIN}, numbers = tags;
    size_t byte_count = 0;
    for (size_t i = 0; i < column.count; i++) {
        const struct gvds_value *value = &column.values[i * column.stride];
        include(&tags, tag_of(value));
        if (!gvds_is_null(value))
            include(&numbers, number_of(value));
        byte_count += gvds_has_bytes(value) ? value->size : 0;
    }
    size_t size =
        2 * SERIES_HEAD + column.count * (width_of(tags) + width_of(numbers)) + byte_count;
    char *at = out->size + size <= max_bytes ? gvds_buffer_reserve(out, size + WORD) : NULL;
    if (!at)
        return false;
    at = put_series(put_series(at, column, tags, tag_of), column, numbers, number_of);
    for (size_t i = 0; byte_count && i < column.count; i++) {
        const struct gvds_value *value = &column.values[i * column.stride];
        if (gvds_has_bytes(value) && value->size)
            at = (char *)memcpy(at, value->bytes, value->size) + value->size;
    }
    out->size += size;
    return true;
}

static size_t most_rows(size_t width)
{
    return GVDS_BATCH_VALUES / (width | 1) + 1;
}

static bool pack_group(struct gvds_buffer *out, const struct gvds_batch *rows, size_t first,
                       size_t count, size_t max_bytes)
{
    size_t start = out->size;
    struct group_head head = {.row_count = (uint32_t)count};
    gvds_buffer_add(out, &head, sizeof head);
    for (size_t i = 0; i < rows->width; i++)
        if (!pack_column(out, (struct column){gvds_batch_row(rows, first) + i, count, rows->width},
                         max_bytes))
            return false;
    gvds_buffer_add(out, &(uint64_t){0}, WORD);
    if (out->failed || out->size > max_bytes || out->size - start > UINT32_MAX)
        return false;
    head.size = (gvds_group_size)(out->size - start);
    memcpy(out->bytes + start, &head, sizeof head);
    return true;
}

bool gvds_rows_pack(struct gvds_buffer *out, const struct gvds_batch *rows, size_t max_bytes)
{
    size_t most = most_rows(rows->width);
    for (size_t first = 0; first < rows->count; first += most)
        if (!pack_group(out, rows, first, rows->count - first < most ? rows->count - first : most,
                        max_bytes))
            return false;
    return true;
}

struct source {
    const char *at, *end; /* the spare word follows `end` */
};

struct series {
    const char *at;
    size_t width;
    uint64_t least, mask;
};

static uint64_t get_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, WORD);
    return le64toh(word);
}

static inline bool get_series(struct source *source, size_t count, struct series *series)
{
    size_t left = (size_t)(source->end - source->at), width = (unsigned char)*source->at;
    if (width > WORD || left < SERIES_HEAD + count * width)
        return false;
    *series = (struct series){source->at + SERIES_HEAD, width, get_word(source->at + 1),
                              width ? UINT64_MAX >> (WORD - width) * 8 : 0};
    source->at = series->at + count * width;
    return true;
}

static inline uint64_t next_member(struct series *series)
{
    uint64_t member = series->least + (get_word(series->at) & series->mask);
    series->at += series->width;
    return member;
}

static inline struct gvds_value value_for(uint64_t tag)
{
    return (struct gvds_value){.kind = tag & KIND_MASK,
                               .is_wide = tag >> WIDE_SHIFT & 1,
                               .scale = (int16_t)(tag >> SCALE_SHIFT)};
}

static bool unpack_column(struct source *from, struct gvds_value *value, size_t count,
                          size_t stride)
{
    struct source source = *from;
    struct series tags, numbers;
    if (!get_series(&source, count, &tags) || !get_series(&source, count, &numbers))
        return false;
    struct gvds_value model = value_for(tags.least);
    if (!tags.width && !gvds_is_null(&model) && !gvds_has_bytes(&model)) {
        /* As plain words, or the compiler puts the second together again for each row. */
        uint64_t words[2];
        memcpy(words, &model, sizeof words);
        for (size_t i = 0; i < count; i++) {
            words[0] = next_member(&numbers);
            memcpy(&value[i * stride], words, sizeof words);
        }
        *from = source;
        return model.kind < GVDS_KIND_COUNT;
    }
    for (size_t i = 0; i < count; i++) {
        struct gvds_value *to = &value[i * stride];
        uint64_t number = next_member(&numbers);
        *to = tags.width ? value_for(next_member(&tags)) : model;
        if (!gvds_has_bytes(to)) {
            to->integer = gvds_is_null(to) ? 0 : (int64_t)number;
            continue;
        }
        if (number > (size_t)(source.end - source.at) || to->kind >= GVDS_KIND_COUNT)
            return false;
        to->bytes = source.at;
        to->size = (uint32_t)number;
        source.at += number;
    }
    *from = source;
    return true;
}

bool gvds_rows_unpack(const char *group, size_t size, struct gvds_batch *rows)
{
    struct group_head head;
    if (size < sizeof head + WORD)
        return false;
    memcpy(&head, group, sizeof head);
    if (!head.row_count || head.row_count > most_rows(rows->width))
        return false;
    rows->count = head.row_count - 1;
    struct source source = {group + sizeof head, group + size - WORD};
    bool ok = gvds_batch_add(rows); /* makes room for all the rows before it too */
    for (size_t i = 0; ok && i < rows->width; i++)
        ok = unpack_column(&source, rows->values + i, rows->count, rows->width);
    if (ok && source.at == source.end)
        return true;
    rows->count = 0;
    return false;
}

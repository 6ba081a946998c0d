#include "cache/flat.h"

/* A footprint is a head, its column ids, and an axis with its ranges for each column of its region.
 */
struct head {
    uint64_t server, table;
    uint32_t column_count;
    uint16_t axis_count;
    bool has_all_columns;
};

struct axis {
    uint64_t column;
    uint32_t family, range_count;
};

enum detail {
    EXACT,
    SPANS, /* each column's ranges become one */
    COLUMNS,
    TABLES,
    SERVERS,
};

struct writer {
    uint64_t *at, *end;
};

static bool put(struct writer *writer, const void *bytes, size_t size)
{
    if (size / sizeof *writer->at > (size_t)(writer->end - writer->at))
        return false;
    if (size)
        memcpy(writer->at, bytes, size);
    writer->at += size / sizeof *writer->at;
    return true;
}

static bool put_axis(struct writer *writer, const struct gvds_column_ranges *column,
                     enum detail detail)
{
    struct axis axis = {column->column, column->family, (uint32_t)column->ranges.count};
    const struct gvds_range *ranges = column->ranges.items;
    struct gvds_range span = {0};
    if (detail == SPANS && axis.range_count > 1) {
        span.low = ranges->low;
        GVDS_EACH(range, column->ranges)
            span.high = range->high > span.high ? range->high : span.high;
        ranges = &span;
        axis.range_count = 1;
    }
    return put(writer, &axis, sizeof axis) && put(writer, ranges, axis.range_count * sizeof span);
}

static bool put_footprint(struct writer *writer, const struct gvds_footprint *footprint,
                          enum detail detail)
{
    struct head head = {footprint->server, detail < SERVERS ? footprint->table : 0, 0, 0, true};
    if (head.table && detail < TABLES && !footprint->has_all_columns) {
        head.has_all_columns = false;
        head.column_count = (uint32_t)footprint->columns.count;
    }
    if (head.table && detail < COLUMNS && footprint->region.count <= GVDS_MAX_REGION_COLUMNS)
        head.axis_count = (uint16_t)footprint->region.count;
    bool fits = put(writer, &head, sizeof head) &&
                put(writer, footprint->columns.items, head.column_count * sizeof(uint64_t));
    for (size_t i = 0; fits && i < head.axis_count; i++)
        fits = put_axis(writer, &footprint->region.items[i], detail);
    return fits;
}

/* A write of many rows has many footprints in a row that are alike but for their regions. */
static bool repeats(const struct gvds_footprint *footprint, enum detail detail)
{
    return detail >= TABLES && footprint[-1].server == footprint->server &&
           (detail == SERVERS || footprint[-1].table == footprint->table);
}

size_t gvds_flat_write(uint64_t *words, size_t capacity, struct gvds_footprints footprints)
{
    for (enum detail detail = EXACT; detail <= SERVERS; detail++) {
        struct writer writer = {words, words + capacity};
        bool fits = true;
        for (size_t i = 0; fits && i < footprints.count; i++)
            fits = (i && repeats(&footprints.items[i], detail)) ||
                   put_footprint(&writer, &footprints.items[i], detail);
        if (fits)
            return (size_t)(writer.at - words);
    }
    memcpy(words, &(struct head){.has_all_columns = true}, sizeof(struct head));
    return sizeof(struct head) / sizeof *words;
}

static void *take(struct gvds_flat_reader *reader, size_t size)
{
    const uint64_t *start = reader->at;
    reader->at += size / sizeof *start;
    return (void *)start;
}

bool gvds_flat_next(struct gvds_flat_reader *reader)
{
    struct head head;
    if (reader->at >= reader->end)
        return false;
    memcpy(&head, take(reader, sizeof head), sizeof head);
    reader->footprint = (struct gvds_footprint){
        .server = head.server,
        .table = head.table,
        .has_all_columns = head.has_all_columns,
        .columns = {take(reader, head.column_count * sizeof(uint64_t)), head.column_count, 0},
        .region = {reader->columns, head.axis_count, 0},
    };
    for (size_t i = 0; i < head.axis_count; i++) {
        struct axis axis;
        memcpy(&axis, take(reader, sizeof axis), sizeof axis);
        struct gvds_range *ranges = take(reader, axis.range_count * sizeof *ranges);
        reader->columns[i] =
            (struct gvds_column_ranges){axis.column, axis.family, {ranges, axis.range_count, 0}};
    }
    return true;
}

bool gvds_flat_meets(const uint64_t *words, size_t count, struct gvds_footprints others)
{
    struct gvds_flat_reader reader;
    gvds_flat_start(&reader, words, count);
    while (gvds_flat_next(&reader))
        GVDS_EACH(other, others)
            if (gvds_footprints_meet(other, &reader.footprint))
                return true;
    return false;
}

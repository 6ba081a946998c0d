#include "cache/footprint.h"

static bool share_a_column(const struct gvds_footprint *a, const struct gvds_footprint *b)
{
    for (size_t i = 0, j = 0; i < a->columns.count && j < b->columns.count;) {
        if (a->columns.items[i] == b->columns.items[j])
            return true;
        if (a->columns.items[i] < b->columns.items[j])
            i++;
        else
            j++;
    }
    return false;
}

static bool differ(uint64_t a, uint64_t b)
{
    return a && b && a != b;
}

bool gvds_footprints_meet(const struct gvds_footprint *write, const struct gvds_footprint *read)
{
    if (differ(write->server, read->server) || differ(write->table, read->table))
        return false;
    if (!write->table || !read->table)
        return true;
    return (write->has_all_columns || read->has_all_columns || share_a_column(write, read)) &&
           gvds_regions_may_overlap(write->region, read->region);
}

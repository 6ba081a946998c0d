#include "core/exec/order.h"

#include <stdlib.h>

#include "base/expr/compare.h"

int gvds_row_compare(struct gvds_sort_keys keys, const struct gvds_value *a,
                     const struct gvds_value *b)
{
    for (size_t i = 0; i < keys.count; i++) {
        const struct gvds_sort_key *key = &keys.items[i];
        const struct gvds_value *left = &a[key->expr->index], *right = &b[key->expr->index];
        int order = gvds_value_compare(left, right);
        bool is_reversed =
            gvds_is_null(left) || gvds_is_null(right) ? key->nulls_first : key->descending;
        if (order)
            return (order < 0) != is_reversed ? -1 : 1;
    }
    return 0;
}

static void merge(struct gvds_sort_keys keys, const struct gvds_value **from, size_t middle,
                  size_t count, const struct gvds_value **to)
{
    size_t left = 0, right = middle;
    for (size_t i = 0; i < count; i++) {
        bool takes_left = right == count ||
                          (left < middle && gvds_row_compare(keys, from[left], from[right]) <= 0);
        to[i] = from[takes_left ? left++ : right++];
    }
}

/* Sorts `to`, using `spare`, which starts with the same contents. */
static void merge_sort(struct gvds_sort_keys keys, const struct gvds_value **to,
                       const struct gvds_value **spare, size_t count)
{
    if (count < 2)
        return;
    size_t middle = count / 2;
    merge_sort(keys, spare, to, middle);
    merge_sort(keys, spare + middle, to + middle, count - middle);
    merge(keys, spare, middle, count, to);
}

const struct gvds_value **gvds_rows_in_order(struct gvds_sort_keys keys,
                                             const struct gvds_batch *rows)
{
    const struct gvds_value **order = calloc(2 * rows->count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (size_t i = 0; i < rows->count; i++)
        order[i] = order[rows->count + i] = gvds_batch_row(rows, i);
    merge_sort(keys, order, order + rows->count, rows->count);
    return order;
}

#include "core/exec/spill.h"

#include <stdlib.h>

enum {
    BITS_PER_DEPTH = 4,
    MAX_DEPTH = 3,
};

const struct gvds_batch *gvds_spill_read(struct gvds_spill *spill, struct gvds_operator *op,
                                         size_t input)
{
    if (!spill->current.depth)
        return gvds_operator_next(op->inputs[input]);
    struct gvds_spool *rows = spill->current.rows[input];
    spill->batch.count = 0;
    return gvds_call_check(op->run->call) &&
                   (!rows || gvds_spool_next(rows, &spill->positions[input], &spill->batch,
                                             gvds_operator_diag(op)))
               ? &spill->batch
               : NULL;
}

bool gvds_spill_can_deal(const struct gvds_spill *spill)
{
    return spill->current.depth < MAX_DEPTH;
}

/* By the high bits, since hash tables use the low ones. */
bool gvds_spill_deal(struct gvds_spill *spill, struct gvds_operator *op, size_t input,
                     const struct gvds_value *row, uint64_t hash)
{
    unsigned depth = spill->current.depth + 1;
    struct gvds_partition **way =
        &spill->dealt[(hash >> (64 - BITS_PER_DEPTH * depth)) % GVDS_SPILL_WAYS];
    if (!*way && !(*way = calloc(1, sizeof **way)))
        return false;
    (*way)->depth = depth;
    struct gvds_spool **rows = &(*way)->rows[input];
    if (!*rows)
        *rows = gvds_spool_new(op->inputs[input]->node->columns.count);
    return *rows && gvds_spool_add_row(*rows, row, gvds_operator_diag(op));
}

bool gvds_spill_advance(struct gvds_spill *spill)
{
    for (size_t way = 0; way < GVDS_SPILL_WAYS; way++)
        if (spill->dealt[way]) {
            spill->dealt[way]->next = spill->waiting;
            spill->waiting = spill->dealt[way];
            spill->dealt[way] = NULL;
        }
    for (size_t input = 0; input < GVDS_SPILL_INPUTS; input++) {
        gvds_spool_free(spill->current.rows[input]);
        spill->current.rows[input] = NULL;
        spill->positions[input] = 0;
    }
    struct gvds_partition *next = spill->waiting;
    if (!next)
        return false;
    spill->current = *next;
    spill->waiting = next->next;
    free(next);
    return true;
}

void gvds_spill_free(struct gvds_spill *spill)
{
    while (gvds_spill_advance(spill))
        continue;
    gvds_batch_free(&spill->batch);
    spill->current.depth = 0;
}

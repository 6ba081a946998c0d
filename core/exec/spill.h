/*
 * Work that did not fit in memory. Rows are dealt by their hash into partitions, each of which is
 * later worked through like a small input of its own, and may be dealt again by other bits.
 */
#pragma once

#include "base/spool.h"
#include "core/exec/operator.h"

enum {
    GVDS_SPILL_WAYS = 16,
    GVDS_SPILL_INPUTS = 2,
};

struct gvds_partition {
    struct gvds_spool *rows[GVDS_SPILL_INPUTS]; /* of each input; NULL if it has none */
    unsigned depth;                             /* 0 for the operator's own inputs */
    struct gvds_partition *next;
};

/* All zeros reads the operator's inputs. */
struct gvds_spill {
    struct gvds_partition current;
    size_t positions[GVDS_SPILL_INPUTS];
    struct gvds_batch batch;
    struct gvds_partition *dealt[GVDS_SPILL_WAYS]; /* from the current one */
    struct gvds_partition *waiting;
};

/* As gvds_operator_next, for one input of the current partition. */
const struct gvds_batch *gvds_spill_read(struct gvds_spill *spill, struct gvds_operator *op,
                                         size_t input);
/* False once dealing cannot help, because so many rows have the same hash. */
bool gvds_spill_can_deal(const struct gvds_spill *spill);
bool gvds_spill_deal(struct gvds_spill *spill, struct gvds_operator *op, size_t input,
                     const struct gvds_value *row, uint64_t hash);
/* Moves on to the next partition. False if there is none. */
bool gvds_spill_advance(struct gvds_spill *spill);
void gvds_spill_free(struct gvds_spill *spill);

/* Memory that the processes of one user share, and how they see each other live and wait. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/diag.h"

enum {
    GVDS_SHARED_PATH_BYTES = 128
};

struct gvds_shared {
    char *bytes; /* touch only what has been reserved */
    size_t size;
    char path[GVDS_SHARED_PATH_BYTES]; /* in a folder that only this user can enter */
    int file;
    uint64_t device, inode;
};

/* What a new region is to be. No other process sees it before `prepare` has succeeded. */
struct gvds_shared_plan {
    size_t size, reserved_bytes;
    bool (*prepare)(char *bytes, const void *context, struct gvds_diag *diag);
    const void *context;
};

/* The size of the system's store for all such memory, or SIZE_MAX if it has no known bound. */
size_t gvds_shared_system_bytes(void);
/* Maps the region with this file name, or makes it. Refuses one that another user could reach. */
bool gvds_shared_open(struct gvds_shared *shared, const char *name,
                      const struct gvds_shared_plan *plan, struct gvds_diag *diag);
void gvds_shared_close(struct gvds_shared *shared);
/* False once the region was removed, so that its name leads elsewhere. */
bool gvds_shared_is_current(const struct gvds_shared *shared);
/* Backs a range with memory, so that touching it cannot raise a signal. */
bool gvds_shared_reserve(const struct gvds_shared *shared, size_t offset, size_t size);

/*
 * A numbered seat is held until it is left or its process ends. A forked child does not hold its
 * parent's, and must not leave it. Takes the first free one from `first` to below `end`, or gives
 * NULL. The caller holds gvds_process_lock, which keeps a fork out.
 */
void *gvds_shared_take_seat(const struct gvds_shared *shared, unsigned first, unsigned end,
                            unsigned *number);
void gvds_shared_leave_seat(void *seat);
/* True also when in doubt. */
bool gvds_shared_seat_is_taken(const struct gvds_shared *shared, unsigned number);
bool gvds_shared_any_seat_is_taken(const struct gvds_shared *shared, unsigned first, unsigned end);

/* Sleeps while `word` is `expected`, at most until a wake or the timeout. */
void gvds_shared_wait(_Atomic uint32_t *word, uint32_t expected, int timeout_ms);
void gvds_shared_wake(_Atomic uint32_t *word, int most_waiters);

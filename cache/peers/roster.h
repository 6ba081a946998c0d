/*
 * What this host knows of the others: who is there, and whether any of their messages is missing.
 * It lies in shared memory, so that it outlives a listener. Only the listener changes it.
 */
#pragma once

#include <stdatomic.h>

#include "cache/peers/message.h"

enum {
    GVDS_MAX_PEERS = 256,
    GVDS_REORDER_WINDOW = 1024, /* messages */
    GVDS_SILENT_BEATS = 3,      /* after which a host may be cut off */
    GVDS_FORGOTTEN_BEATS = 30,  /* after which it is taken to have left */
};

struct gvds_peer {
    uint64_t host;
    uint64_t settled; /* every message up to this one has come, or was counted as a gap */
    uint64_t highest;
    uint64_t seen[GVDS_REORDER_WINDOW / 64]; /* a ring of bits for those after `settled` */
    int64_t heartbeat_ms;                    /* the slower of its own and ours */
    int64_t heard_ms;                        /* when a message that was surely new last came */
    int64_t waiting_since_ms;                /* for the message after `settled` */
    bool is_present;                         /* it has neither said goodbye nor been forgotten */
    bool is_confirmed;                       /* the present listener has heard it */
};

/* All zeros trusts nothing. */
struct gvds_roster {
    _Atomic int64_t trusted_since_ms, trusted_until_ms;
    _Atomic int64_t present, gaps;
    uint64_t term;         /* drawn at random by each listener */
    int64_t term_start_us; /* on the wall clock */
    int64_t heartbeat_ms;
    int64_t awake_until_ms; /* a review that comes later ends a time with no listener */
    size_t count;
    struct gvds_peer peers[GVDS_MAX_PEERS];
};

struct gvds_moment {
    int64_t ms, wall_us;
};

enum gvds_verdict {
    GVDS_VERDICT_NEW,
    GVDS_VERDICT_ARRIVAL,   /* new, and from a host that may not know this one yet */
    GVDS_VERDICT_DUPLICATE, /* it has come before, or was given up for lost */
    GVDS_VERDICT_UNPROVEN,  /* it may be a recording */
};

/* A listener starts work. What was sent before is lost. */
void gvds_roster_begin(struct gvds_roster *roster, uint64_t term, int64_t heartbeat_ms,
                       struct gvds_moment now);
/* A word whose echo proves that a heartbeat was made after `now_ms`, whatever its clock says. */
uint64_t gvds_roster_challenge(const struct gvds_roster *roster, int64_t now_ms);
/* Changes nothing unless the message is new. */
enum gvds_verdict gvds_roster_admit(struct gvds_roster *roster, const struct gvds_message *message,
                                    struct gvds_moment now);
/*
 * Gives up on what is overdue, and renews or withdraws trust. Call it once messages are applied.
 * Returns whether this ends a time with no listener.
 */
bool gvds_roster_review(struct gvds_roster *roster, bool can_hear, int64_t now_ms);
/* As gvds_peers_trusted_since_ms. Any process may ask. */
int64_t gvds_roster_trusted_since_ms(const struct gvds_roster *roster, int64_t now_ms);

/*
 * One process's part in the link. Every station sends its own writes. The one in the listener's
 * seat also sends the host's heartbeats, and receives for it.
 */
#pragma once

#include "base/os/bell.h"
#include "base/os/multicast.h"
#include "base/os/thread.h"
#include "cache/peers.h"
#include "cache/peers/relay.h"
#include "cache/peers/roster.h"

enum {
    GVDS_MAX_STATIONS = 4096,
    GVDS_LISTENER_SEAT = GVDS_PEER_FIRST_SEAT + GVDS_MAX_STATIONS, /* after theirs */
    GVDS_ANNOUNCED_MASK = (1 << 20) - 1,
};

/* In the segment, where it starts as zeros. */
struct gvds_host {
    struct gvds_roster roster;
    _Atomic uint64_t id, last_number;
    _Atomic int64_t doubt_until_ms;
    _Atomic int64_t sent, received, rejected;
    _Atomic uint64_t listener_route;
    /* By station: under the mask its writes under way, and above it a count of its tenants. */
    _Atomic uint32_t announced[GVDS_MAX_STATIONS];
};
_Static_assert(sizeof(struct gvds_host) <= GVDS_PEER_AREA_BYTES, "the store sets this much aside");

/* What stays the same across a fork. */
struct gvds_peer_setup {
    struct gvds_cache *cache;
    struct gvds_host *host;
    const struct gvds_shared *memory;
    uint64_t route; /* a hash of the key, group and relay */
    struct gvds_peer_key key;
    int64_t heartbeat_ms;
    bool has_group, has_relay;
    struct gvds_group group;
    struct gvds_settings relay;
};

struct gvds_challenge {
    uint64_t host, number, word;
};

struct gvds_station {
    const struct gvds_peer_setup *setup;
    uint64_t id; /* drawn at random; never 0 */
    _Atomic uint32_t *announced;
    gvds_socket sender, receiver;
    struct gvds_relay_options relay_options;
    struct gvds_relay *relay;
    gvds_bell bell;
    gvds_thread thread;
    bool has_sender, has_receiver, has_bell, has_thread;

    gvds_mutex mutex;    /* for the rest, and for changing the roster */
    void *seat;          /* NULL once it has left */
    void *listener_seat; /* or NULL */
    bool can_hear;
    int64_t next_beat_ms;
    struct gvds_challenge challenges[GVDS_BODY_WORDS - 1]; /* heard since the last heartbeat */
    size_t challenge_count;
    struct gvds_arena scratch;
};

/* station.c */

struct gvds_station *gvds_station_join(const struct gvds_peer_setup *setup, struct gvds_diag *diag);
/* Stops listening, and says goodbye for the host if nobody else is left. It can still send. */
void gvds_station_leave(struct gvds_station *station);
void gvds_station_free(struct gvds_station *station);
/* Numbers and sends a message whose kind and body are set. */
void gvds_station_send(struct gvds_station *station, struct gvds_message *message);
/* Notes writes whose station has gone. Returns whether any write is in doubt. */
bool gvds_station_has_doubts(struct gvds_station *station);
void gvds_host_doubt(struct gvds_host *host);

/* listener.c */

/* Becomes the listener if the seat is free. False if it was, but listening failed. */
bool gvds_listener_stand(struct gvds_station *station, struct gvds_diag *diag);
/* For these, `context` is the station. The first is its thread, which ends once it has left. */
void *gvds_listener_run(void *context);
void gvds_listener_on_packet(void *context, const uint8_t *packet, size_t size);
void gvds_listener_on_hearing(void *context, bool can_hear);

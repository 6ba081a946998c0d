#include "cache/peers/station.h"

#include <stdlib.h>

#include "base/os/clock.h"
#include "base/os/network.h"
#include "base/os/random.h"
#include "cache/guards.h"

static uint64_t host_id(const struct gvds_station *station)
{
    struct gvds_host *host = station->setup->host;
    uint64_t id = host->id;
    if (id)
        return id;
    uint64_t drawn = (station->id + (uint64_t)gvds_clock_us()) | 1;
    return atomic_compare_exchange_strong(&host->id, &id, drawn) ? drawn : id;
}

static void transmit(struct gvds_station *station, struct gvds_message *message)
{
    const struct gvds_peer_setup *setup = station->setup;
    uint8_t packet[GVDS_PACKET_BYTES];
    message->host = host_id(station);
    message->sent_us = (uint64_t)gvds_wall_clock_us();
    message->heartbeat_ms = (uint64_t)setup->heartbeat_ms;
    size_t size = gvds_message_seal(message, &setup->key, packet);
    if (size && setup->has_group)
        gvds_group_send(&setup->group, station->sender, packet, size);
    if (size && station->relay)
        gvds_relay_send(station->relay, packet, size);
}

void gvds_station_send(struct gvds_station *station, struct gvds_message *message)
{
    message->number = ++station->setup->host->last_number;
    transmit(station, message);
}

void gvds_host_doubt(struct gvds_host *host)
{
    host->doubt_until_ms = gvds_clock_ms() + GVDS_DOUBT_MS;
}

bool gvds_station_has_doubts(struct gvds_station *station)
{
    const struct gvds_peer_setup *setup = station->setup;
    struct gvds_host *host = setup->host;
    for (unsigned i = 0; i < GVDS_MAX_STATIONS; i++) {
        uint32_t word = host->announced[i];
        if (word & GVDS_ANNOUNCED_MASK &&
            !gvds_shared_seat_is_taken(setup->memory, GVDS_PEER_FIRST_SEAT + i) &&
            atomic_compare_exchange_strong(&host->announced[i], &word, word & ~GVDS_ANNOUNCED_MASK))
            gvds_host_doubt(host);
    }
    return gvds_clock_ms() < host->doubt_until_ms + setup->heartbeat_ms;
}

static bool take_seat(struct gvds_station *station, struct gvds_diag *diag)
{
    const struct gvds_peer_setup *setup = station->setup;
    unsigned number;
    gvds_process_lock();
    station->seat =
        gvds_shared_take_seat(setup->memory, GVDS_PEER_FIRST_SEAT, GVDS_LISTENER_SEAT, &number);
    gvds_process_unlock();
    if (!station->seat)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "cannot join the processes of this host (at most %d)", GVDS_MAX_STATIONS);
    station->announced = &setup->host->announced[number - GVDS_PEER_FIRST_SEAT];
    uint32_t left_behind = *station->announced;
    if (left_behind & GVDS_ANNOUNCED_MASK)
        gvds_host_doubt(setup->host);
    *station->announced = (left_behind | GVDS_ANNOUNCED_MASK) + 1;
    return true;
}

static bool open_transports(struct gvds_station *station, struct gvds_diag *diag)
{
    const struct gvds_peer_setup *setup = station->setup;
    station->relay_options = (struct gvds_relay_options){
        .server = &setup->relay,
        .channel = setup->key.channel,
        .heartbeat_ms = setup->heartbeat_ms,
        .on_packet = gvds_listener_on_packet,
        .on_hearing = gvds_listener_on_hearing,
        .context = station,
    };
    return (!setup->has_group || (station->has_sender = gvds_group_open(&setup->group, false,
                                                                        &station->sender, diag))) &&
           (!setup->has_relay || (station->relay = gvds_relay_open(&station->relay_options, diag)));
}

struct gvds_station *gvds_station_join(const struct gvds_peer_setup *setup, struct gvds_diag *diag)
{
    struct gvds_station *station = calloc(1, sizeof *station);
    if (!station)
        return NULL;
    station->setup = setup;
    gvds_mutex_init(&station->mutex);
    bool ok = gvds_random_bytes(&station->id, sizeof station->id, diag);
    station->id |= UINT64_C(1) << 63;
    if (ok && (station->has_bell = gvds_bell_open(&station->bell, diag)) &&
        open_transports(station, diag) &&

        take_seat(station, diag) && gvds_listener_stand(station, diag) &&
        (station->has_thread = gvds_thread_start(&station->thread, gvds_listener_run, station)))
        return station;
    gvds_station_free(station);
    return NULL;
}

static bool is_host_empty(const struct gvds_station *station)
{
    return !gvds_shared_any_seat_is_taken(station->setup->memory, GVDS_PEER_FIRST_SEAT,
                                          GVDS_LISTENER_SEAT);
}

/* Numbered before the last look round, so that whoever joins later sends higher numbers. */
static void say_goodbye(struct gvds_station *station)
{
    struct gvds_message message = {.number = ++station->setup->host->last_number};
    bool is_over = is_host_empty(station) && !gvds_station_has_doubts(station);
    message.kind = is_over ? GVDS_MESSAGE_GOODBYE : GVDS_MESSAGE_HEARTBEAT;
    transmit(station, &message);
}

void gvds_station_leave(struct gvds_station *station)
{
    struct gvds_host *host = station->setup->host;
    gvds_mutex_lock(&station->mutex);
    if (station->listener_seat) {
        gvds_roster_review(&host->roster, false, gvds_clock_ms());
        gvds_shared_leave_seat(station->listener_seat);
    }
    if (station->seat) {
        gvds_shared_leave_seat(station->seat);
        if (station->has_thread && is_host_empty(station))
            say_goodbye(station);
    }
    station->seat = station->listener_seat = NULL;
    gvds_mutex_unlock(&station->mutex);
}

void gvds_station_free(struct gvds_station *station)
{
    gvds_station_leave(station);
    if (station->has_thread) {
        gvds_bell_ring(station->bell);
        gvds_thread_join(station->thread);
    }
    if (station->relay)
        gvds_relay_close(station->relay);
    if (station->has_sender)
        gvds_network_close(station->sender);
    if (station->has_receiver)
        gvds_network_close(station->receiver);
    if (station->has_bell)
        gvds_bell_close(station->bell);
    gvds_arena_free(&station->scratch);
    gvds_mutex_free(&station->mutex);
    free(station);
}

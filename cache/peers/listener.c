/* Standing for the listener's seat, and the work of whoever has it. */
#include "base/os/clock.h"
#include "cache/peers/station.h"

enum {
    LOOKS_PER_BEAT = 2,     /* at the listener's seat, or at what is overdue */
    PACKETS_PER_ROUND = 64, /* so that a flood holds up no heartbeat */
};

static struct gvds_moment now(void)
{
    return (struct gvds_moment){gvds_clock_ms(), gvds_wall_clock_us()};
}

static void beat(struct gvds_station *station, int64_t now_ms)
{
    struct gvds_host *host = station->setup->host;
    struct gvds_message message = {.kind = GVDS_MESSAGE_HEARTBEAT};
    message.body[message.count++] = gvds_roster_challenge(&host->roster, now_ms);
    while (station->challenge_count)
        message.body[message.count++] = station->challenges[--station->challenge_count].word;
    /* A number that is never sent is a gap at every peer. */
    if (gvds_station_has_doubts(station))
        host->last_number++;
    gvds_station_send(station, &message);
    station->next_beat_ms = now_ms + station->setup->heartbeat_ms;
}

static void review(struct gvds_station *station)
{
    struct gvds_roster *roster = &station->setup->host->roster;
    struct gvds_moment moment = now();
    if (roster->term != station->id) {
        gvds_roster_begin(roster, station->id, station->setup->heartbeat_ms, moment);
        station->setup->host->listener_route = station->setup->route;
    }
    if (gvds_roster_review(roster, station->can_hear, moment.ms) ||
        moment.ms >= station->next_beat_ms)
        beat(station, moment.ms);
}

static void note_challenge(struct gvds_station *station, const struct gvds_message *message)
{
    size_t i = 0;
    while (i < station->challenge_count && station->challenges[i].host != message->host)
        i++;
    if (i == GVDS_COUNT(station->challenges) ||
        (i < station->challenge_count && station->challenges[i].number > message->number))
        return;
    station->challenges[i] =
        (struct gvds_challenge){message->host, message->number, *message->body};
    station->challenge_count += i == station->challenge_count;
}

/* Returns false for a packet that counts as rejected. */
static bool apply(struct gvds_station *station, const uint8_t *packet, size_t size)
{
    const struct gvds_peer_setup *setup = station->setup;
    struct gvds_message message;
    struct gvds_footprints writes = {0};
    gvds_arena_reset(&station->scratch);
    if (!gvds_message_unseal(&message, &setup->key, packet, size))
        return false;
    if (message.host == setup->host->id)
        return true;
    if (message.kind == GVDS_MESSAGE_WRITES &&
        !gvds_message_writes(&message, &writes, &station->scratch))
        return false;
    enum gvds_verdict verdict = gvds_roster_admit(&setup->host->roster, &message, now());
    if (verdict == GVDS_VERDICT_DUPLICATE)
        return setup->has_group && setup->has_relay; /* then everything comes twice */
    if (message.kind == GVDS_MESSAGE_HEARTBEAT && message.count)
        note_challenge(station, &message);
    if (verdict == GVDS_VERDICT_UNPROVEN)
        return false;
    if (verdict == GVDS_VERDICT_ARRIVAL)
        station->next_beat_ms = 0;
    if (writes.count) {
        gvds_cache_invalidate(setup->cache, writes);
        setup->host->received++;
    }
    return true;
}

void gvds_listener_on_packet(void *context, const uint8_t *packet, size_t size)
{
    struct gvds_station *station = context;
    gvds_mutex_lock(&station->mutex);
    if (station->listener_seat) {
        if (!apply(station, packet, size))
            station->setup->host->rejected++;
        review(station);
    }
    gvds_mutex_unlock(&station->mutex);
}

void gvds_listener_on_hearing(void *context, bool can_hear)
{
    struct gvds_station *station = context;
    gvds_mutex_lock(&station->mutex);
    station->can_hear = can_hear;
    if (station->listener_seat)
        review(station);
    gvds_mutex_unlock(&station->mutex);
}

static bool take_office(struct gvds_station *station, void *seat, struct gvds_diag *diag)
{
    const struct gvds_peer_setup *setup = station->setup;
    if (setup->has_group &&
        !(station->has_receiver = gvds_group_open(&setup->group, true, &station->receiver, diag)))
        return false;
    station->listener_seat = seat;
    station->can_hear = !station->relay;
    review(station);
    if (station->relay)
        gvds_relay_listen(station->relay);
    return true;
}

bool gvds_listener_stand(struct gvds_station *station, struct gvds_diag *diag)
{
    const struct gvds_shared *memory = station->setup->memory;
    unsigned number;
    if (gvds_shared_seat_is_taken(memory, GVDS_LISTENER_SEAT))
        return true;
    gvds_process_lock();
    void *seat = gvds_shared_take_seat(memory, GVDS_LISTENER_SEAT, GVDS_LISTENER_SEAT + 1, &number);
    gvds_process_unlock();
    if (!seat)
        return true;
    gvds_mutex_lock(&station->mutex);
    bool ok = !station->seat || take_office(station, seat, diag);
    if (!station->listener_seat)
        gvds_shared_leave_seat(seat);
    gvds_mutex_unlock(&station->mutex);
    return ok;
}

static void receive_datagrams(struct gvds_station *station)
{
    uint8_t packet[GVDS_PACKET_BYTES + 1];
    for (int i = 0; i < PACKETS_PER_ROUND; i++) {
        size_t size = sizeof packet;
        if (!gvds_group_receive(station->receiver, packet, &size))
            return;
        gvds_listener_on_packet(station, packet, size);
    }
}

void *gvds_listener_run(void *context)
{
    struct gvds_station *station = context;
    for (;;) {
        struct gvds_diag ignored = {0};
        gvds_listener_stand(station, &ignored);
        gvds_diag_clear(&ignored);
        if (station->has_receiver)
            receive_datagrams(station);

        int64_t wait_ms = station->setup->heartbeat_ms / LOOKS_PER_BEAT;
        gvds_mutex_lock(&station->mutex);
        bool has_left = !station->seat;
        if (station->listener_seat) {
            review(station);
            int64_t left_ms = station->next_beat_ms - gvds_clock_ms();
            wait_ms = left_ms < wait_ms ? left_ms : wait_ms;
        }
        gvds_mutex_unlock(&station->mutex);
        if (has_left)
            return NULL;
        struct gvds_watch watch = {station->receiver, station->has_receiver ? GVDS_READABLE : 0};
        gvds_bell_wait(station->bell, &watch, 1, (int)wait_ms);
    }
}

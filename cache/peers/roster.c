#include "cache/peers/roster.h"

enum {
    LISTENER_BEATS = 2,        /* that a listener's word holds for */
    LEAST_TOLERANCE_MS = 2000, /* for a message's journey and the difference between clocks */
};

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t tolerance_ms(int64_t heartbeat_ms)
{
    return larger(GVDS_SILENT_BEATS * heartbeat_ms, LEAST_TOLERANCE_MS);
}

static int64_t silent_from_ms(const struct gvds_peer *peer)
{
    return peer->heard_ms + GVDS_SILENT_BEATS * peer->heartbeat_ms;
}

/* A fill that began in this same millisecond may have begun before the lost write. */
static void note_gap(struct gvds_roster *roster, int64_t now_ms)
{
    roster->trusted_since_ms = now_ms + 1;
    roster->gaps++;
}

/* Sound after a gap, since a write is visible before its message is numbered. */
static void write_off(struct gvds_peer *peer, uint64_t number)
{
    memset(peer->seen, 0, sizeof peer->seen);
    peer->settled = peer->highest = number;
}

void gvds_roster_begin(struct gvds_roster *roster, uint64_t term, int64_t heartbeat_ms,
                       struct gvds_moment now)
{
    roster->trusted_until_ms = roster->awake_until_ms = 0;
    roster->term = term;
    roster->term_start_us = now.wall_us;
    roster->heartbeat_ms = heartbeat_ms;
    for (size_t i = 0; i < roster->count; i++) {
        write_off(&roster->peers[i], roster->peers[i].highest);
        roster->peers[i].is_confirmed = false;
    }
}

uint64_t gvds_roster_challenge(const struct gvds_roster *roster, int64_t now_ms)
{
    return roster->term + (uint64_t)now_ms;
}

/* Whether the message was made lately and in this term, by its time or by a challenge's echo. */
static bool is_recent(const struct gvds_roster *roster, const struct gvds_message *message,
                      int64_t heartbeat_ms, struct gvds_moment now)
{
    int64_t allowed_ms = tolerance_ms(heartbeat_ms), sent_us = (int64_t)message->sent_us;
    if (sent_us >= larger(roster->term_start_us, now.wall_us - allowed_ms * 1000) &&
        sent_us <= now.wall_us + allowed_ms * 1000)
        return true;
    for (size_t i = 1; message->kind == GVDS_MESSAGE_HEARTBEAT && i < message->count; i++)
        if (gvds_roster_challenge(roster, now.ms) - message->body[i] <= (uint64_t)allowed_ms)
            return true;
    return false;
}

static struct gvds_peer *find(struct gvds_roster *roster, uint64_t host)
{
    for (size_t i = 0; i < roster->count; i++)
        if (roster->peers[i].host == host)
            return &roster->peers[i];
    return NULL;
}

/* A host that has left keeps its place until none of its messages could pass for recent. */
static struct gvds_peer *enrol(struct gvds_roster *roster, uint64_t host, int64_t now_ms)
{
    size_t place = 0, count = roster->count;
    for (; place < count; place++) {
        const struct gvds_peer *peer = &roster->peers[place];
        if (!peer->is_present && now_ms - peer->heard_ms > 2 * tolerance_ms(peer->heartbeat_ms))
            break;
    }
    if (place == GVDS_MAX_PEERS)
        return NULL;
    roster->peers[place] = (struct gvds_peer){.host = host};
    roster->count = count + (place == count);
    return &roster->peers[place];
}

static bool was_seen(const struct gvds_peer *peer, uint64_t number)
{
    return number <= peer->settled ||
           (number <= peer->highest &&
            peer->seen[number % GVDS_REORDER_WINDOW / 64] >> number % 64 & 1);
}

static void flip(struct gvds_peer *peer, uint64_t number)
{
    peer->seen[number % GVDS_REORDER_WINDOW / 64] ^= UINT64_C(1) << number % 64;
}

static void mark_seen(struct gvds_peer *peer, uint64_t number, int64_t now_ms)
{
    if (peer->settled == peer->highest || number == peer->settled + 1)
        peer->waiting_since_ms = now_ms;
    if (number > peer->highest)
        peer->highest = number;
    flip(peer, number);
    while (peer->settled < peer->highest && was_seen(peer, peer->settled + 1))
        flip(peer, ++peer->settled);
}

enum gvds_verdict gvds_roster_admit(struct gvds_roster *roster, const struct gvds_message *message,
                                    struct gvds_moment now)
{
    struct gvds_peer *peer = find(roster, message->host);
    uint64_t number = message->number;
    if (peer && was_seen(peer, number))
        return GVDS_VERDICT_DUPLICATE;
    int64_t heartbeat_ms = larger(roster->heartbeat_ms, (int64_t)message->heartbeat_ms);
    bool recent = is_recent(roster, message, heartbeat_ms, now);
    bool in_touch = peer && peer->is_present && peer->is_confirmed && now.ms < silent_from_ms(peer);
    if (!recent && !in_touch)
        return GVDS_VERDICT_UNPROVEN;
    if (!peer && !(peer = enrol(roster, message->host, now.ms))) {
        note_gap(roster, now.ms);
        return GVDS_VERDICT_UNPROVEN;
    }
    if (number - peer->settled > GVDS_REORDER_WINDOW || (!in_touch && number > peer->highest + 1)) {
        note_gap(roster, now.ms);
        write_off(peer, number - 1);
    }
    if (number > peer->highest)
        peer->is_present = message->kind != GVDS_MESSAGE_GOODBYE;
    mark_seen(peer, number, now.ms);
    if (recent) {
        peer->heartbeat_ms = heartbeat_ms;
        peer->heard_ms = now.ms;
        peer->is_confirmed = true;
    }
    return in_touch ? GVDS_VERDICT_NEW : GVDS_VERDICT_ARRIVAL;
}

/* Returns the time until which the peer gives no cause for doubt. */
static int64_t review_peer(struct gvds_roster *roster, struct gvds_peer *peer, int64_t now_ms)
{
    if (peer->settled < peer->highest) {
        if (now_ms - peer->waiting_since_ms < peer->heartbeat_ms)
            return 0;
        note_gap(roster, now_ms);
        write_off(peer, peer->highest);
    }
    if (peer->is_present && now_ms - peer->heard_ms >= GVDS_FORGOTTEN_BEATS * peer->heartbeat_ms) {
        note_gap(roster, now_ms);
        peer->is_present = false;
    }
    return peer->is_present ? silent_from_ms(peer) : INT64_MAX;
}

bool gvds_roster_review(struct gvds_roster *roster, bool can_hear, int64_t now_ms)
{
    int64_t until_ms = now_ms + LISTENER_BEATS * roster->heartbeat_ms, present = 0;
    bool has_woken = can_hear && now_ms >= roster->awake_until_ms;
    if (has_woken)
        note_gap(roster, now_ms);
    roster->awake_until_ms = can_hear ? until_ms : 0;
    for (size_t i = 0; i < roster->count; i++) {
        int64_t peer_ms = review_peer(roster, &roster->peers[i], now_ms);
        until_ms = peer_ms < until_ms ? peer_ms : until_ms;
        present += roster->peers[i].is_present;
    }
    roster->present = present;
    roster->trusted_until_ms = can_hear ? until_ms : 0;
    return has_woken;
}

int64_t gvds_roster_trusted_since_ms(const struct gvds_roster *roster, int64_t now_ms)
{
    return now_ms < roster->trusted_until_ms ? roster->trusted_since_ms : INT64_MAX;
}

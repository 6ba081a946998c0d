/* The link as the store sees it, and what a fork or an exit does to it. */
#include <sodium.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/os/clock.h"
#include "cache/peers/station.h"

struct gvds_peers {
    struct gvds_peer_setup setup;
    struct gvds_arena arena;
    struct gvds_station *station; /* NULL if a forked child could not join */
    atomic_uint joining, joined;  /* the process generation that `station` is, or will be, of */
    struct gvds_peers *next;
};

static struct gvds_peers *open_links; /* under the process lock */

/* A forked child joins anew, and leaves its parent's station as it lies. */
static struct gvds_station *station_of(struct gvds_peers *peers)
{
    unsigned generation = gvds_process_generation();
    while (peers->joined != generation) {
        if (atomic_exchange(&peers->joining, generation) == generation) {
            gvds_sleep_ms(1);
            continue;
        }
        struct gvds_diag ignored = {0};
        struct gvds_station *station = gvds_station_join(&peers->setup, &ignored);
        gvds_diag_clear(&ignored);
        peers->station = station;
        peers->joined = generation;
    }
    return peers->station;
}

static struct gvds_station *own_station(const struct gvds_peers *peers)
{
    return peers->joined == gvds_process_generation() ? peers->station : NULL;
}

/* Programs often exit without disconnecting, and other hosts would take that for a partition. */
__attribute__((destructor)) static void leave_at_exit(void)
{
    gvds_process_lock();
    for (struct gvds_peers *peers = open_links; peers; peers = peers->next)
        if (own_station(peers))
            gvds_station_leave(peers->station);
    gvds_process_unlock();
}

/* A listener with another route does not hear the hosts that this process means. */
static uint64_t route_of(const struct gvds_peer_setup *setup)
{
    const char *relay = setup->has_relay ? setup->relay.host : "";
    uint64_t hash = XXH3_64bits_withSeed(relay, strlen(relay), (uint64_t)setup->relay.port);
    hash = XXH3_64bits_withSeed(setup->key.channel, sizeof setup->key.channel, hash);
    return XXH3_64bits_withSeed(&setup->group.address, sizeof setup->group.address, hash);
}

static bool set_up(struct gvds_peers *peers, const struct gvds_peer_settings *settings,
                   struct gvds_diag *diag)
{
    struct gvds_peer_setup *setup = &peers->setup;
    setup->host = gvds_cache_peer_area(setup->cache);
    setup->memory = gvds_cache_peer_memory(setup->cache);
    setup->heartbeat_ms = settings->heartbeat_ms;
    setup->has_group = settings->group;
    setup->has_relay = settings->relay_url;
    bool ok =
        gvds_peer_key_load(&setup->key, settings->key_file, diag) &&
        (!setup->has_group || gvds_group_find(&setup->group, settings->group, (int)settings->port,
                                              settings->interface, (int)settings->ttl, diag)) &&
        (!setup->has_relay ||
         gvds_relay_read_url(settings->relay_url, &setup->relay, &peers->arena, diag));
    setup->route = route_of(setup);
    return ok;
}

static void free_peers(struct gvds_peers *peers)
{
    sodium_memzero(&peers->setup.key, sizeof peers->setup.key);
    gvds_arena_free(&peers->arena);
    free(peers);
}

struct gvds_peers *gvds_peers_open(struct gvds_cache *cache,
                                   const struct gvds_peer_settings *settings,
                                   struct gvds_diag *diag)
{
    struct gvds_peers *peers = calloc(1, sizeof *peers);
    size_t first_error = diag->errors;
    if (!peers)
        return NULL;
    peers->setup.cache = cache;
    peers->joining = peers->joined = gvds_process_generation();
    if (!set_up(peers, settings, diag) ||
        !(peers->station = gvds_station_join(&peers->setup, diag))) {
        gvds_diag_prefix(diag, first_error, "cache.multicast: ");
        free_peers(peers);
        return NULL;
    }
    gvds_process_lock();
    peers->next = open_links;
    open_links = peers;
    gvds_process_unlock();
    return peers;
}

void gvds_peers_close(struct gvds_peers *peers)
{
    gvds_process_lock();
    struct gvds_peers **link = &open_links;
    while (*link != peers)
        link = &(*link)->next;
    *link = peers->next;
    gvds_process_unlock();
    if (own_station(peers))
        gvds_station_free(peers->station);
    free_peers(peers);
}

uint64_t gvds_peers_announce(struct gvds_peers *peers)
{
    struct gvds_station *station = station_of(peers);
    if (!station)
        return 0;
    ++*station->announced;
    return station->id;
}

static void send_writes(struct gvds_station *station, struct gvds_message *message)
{
    gvds_station_send(station, message);
    station->setup->host->sent++;
    message->count = 0;
}

void gvds_peers_publish(struct gvds_peers *peers, uint64_t announcement,
                        struct gvds_footprints writes)
{
    struct gvds_station *station = station_of(peers);
    struct gvds_message message = {.kind = GVDS_MESSAGE_WRITES};
    if (!station) {
        peers->setup.host->last_number++;
        return;
    }
    GVDS_EACH(write, writes) {
        while (!gvds_message_add_write(&message, write))
            send_writes(station, &message);
    }
    if (message.count)
        send_writes(station, &message);
    if (announcement == station->id)
        --*station->announced;
}

void gvds_peers_doubt(struct gvds_peers *peers)
{
    gvds_host_doubt(peers->setup.host);
}

int64_t gvds_peers_trusted_since_ms(struct gvds_peers *peers)
{
    station_of(peers); /* a child may outlive the listener that forked it */
    if (peers->setup.host->listener_route != peers->setup.route)
        return INT64_MAX;
    return gvds_roster_trusted_since_ms(&peers->setup.host->roster, gvds_clock_ms());
}

void gvds_peers_stats(struct gvds_peers *peers, struct gvds_cache_stats *stats)
{
    const struct gvds_host *host = peers->setup.host;
    stats->peers = host->roster.present;
    stats->messages_sent = host->sent;
    stats->messages_received = host->received;
    stats->messages_rejected = host->rejected;
    stats->gaps = host->roster.gaps;
}

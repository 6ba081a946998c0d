/* Packets through a channel of a Redis server. A thread of its own keeps the connections up. */
#pragma once

#include "base/diag.h"
#include "base/settings.h"

struct gvds_relay;

struct gvds_relay_options {
    const struct gvds_settings *server;
    const char *channel;
    int64_t heartbeat_ms;
    /* The relay's thread calls these. */
    void (*on_packet)(void *context, const uint8_t *packet, size_t size);
    void (*on_hearing)(void *context, bool can_hear);
    void *context;
};

bool gvds_relay_read_url(const char *url, struct gvds_settings *server, struct gvds_arena *arena,
                         struct gvds_diag *diag);
/* Fails if the server refuses us, but only warns if it cannot be reached. Borrows the options. */
struct gvds_relay *gvds_relay_open(const struct gvds_relay_options *options,
                                   struct gvds_diag *diag);
void gvds_relay_close(struct gvds_relay *relay);
/* Subscribes, from now on. */
void gvds_relay_listen(struct gvds_relay *relay);
/* Never waits. The packet is with the system on return, unless the server is down or behind. */
void gvds_relay_send(struct gvds_relay *relay, const uint8_t *packet, size_t size);

/* Datagrams to and from a multicast group, over IPv4 or IPv6. Nothing here waits. */
#pragma once

#include <netinet/in.h>

#include "base/diag.h"
#include "base/os/socket.h"

struct gvds_group {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    unsigned interface; /* 0 leaves the choice to the routing table */
    int ttl;
};

/* `address` is numeric. `interface` is a name such as eth0, or NULL. */
bool gvds_group_find(struct gvds_group *group, const char *address, int port, const char *interface,
                     int ttl, struct gvds_diag *diag);
/* A socket that sends, or one that receives. gvds_network_close closes it. */
bool gvds_group_open(const struct gvds_group *group, bool is_receiver, gvds_socket *opened,
                     struct gvds_diag *diag);
/* The datagram may be lost. Receivers on this host get it too. */
void gvds_group_send(const struct gvds_group *group, gvds_socket socket, const void *bytes,
                     size_t size);
/* False if nothing is waiting. A datagram longer than `*size` is cut. */
bool gvds_group_receive(gvds_socket socket, void *bytes, size_t *size);

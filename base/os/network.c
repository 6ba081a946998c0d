#include "base/os/network.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os/errand.h"
#include "base/os/transfer.h"

struct lookup {
    int status;
    struct addrinfo *addresses;
    char port[12];
    char host[];
};

static void free_lookup(void *data)
{
    struct lookup *lookup = data;
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup);
}

static void run_lookup(void *data, struct gvds_call *call)
{
    (void)call;
    struct lookup *lookup = data;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
}

static struct addrinfo *resolve(const char *host, int port, struct gvds_call *call)
{
    size_t host_bytes = strlen(host) + 1;
    struct lookup *lookup = calloc(1, sizeof *lookup + host_bytes);
    if (!lookup)
        return NULL;
    snprintf(lookup->port, sizeof lookup->port, "%d", port);
    memcpy(lookup->host, host, host_bytes);
    if (!gvds_errand_run(run_lookup, free_lookup, lookup, call))
        return NULL;
    struct addrinfo *addresses = lookup->addresses;
    if (!addresses)
        gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT, "cannot find host %s: %s", host,
                  gai_strerror(lookup->status));
    free(lookup);
    return addresses;
}

static int tune(int socket, int family)
{
    int on = 1;
    bool ok =
        gvds_transfer_adopt(socket) &&
        setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) == 0 &&
        (family == AF_UNIX || setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0);
    return ok ? 0 : errno;
}

/* Returns 0, or the error's number. ECANCELED has posted its record. */
static int dial(const struct sockaddr *address, socklen_t size, gvds_socket *connected,
                struct gvds_call *call)
{
    int opened = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened < 0)
        return errno;
    int error = connect(opened, address, size) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
        socklen_t error_size = sizeof error;
        if (!gvds_call_wait(call, opened, GVDS_WRITABLE))
            error = ECANCELED;
        else if (getsockopt(opened, SOL_SOCKET, SO_ERROR, &error, &error_size) != 0)
            error = errno;
    }
    if (!error)
        error = tune(opened, address->sa_family);
    if (error)
        close(opened);
    else
        *connected = opened;
    return error;
}

static int dial_path(const char *path, gvds_socket *connected, struct gvds_call *call)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path));
    return dial((struct sockaddr *)&address, sizeof address, connected, call);
}

bool gvds_network_connect(const char *host, int port, gvds_socket *connected,
                          struct gvds_call *call)
{
    int error = EADDRNOTAVAIL;
    if (host[0] == '/') {
        error = dial_path(host, connected, call);
    } else {
        struct addrinfo *addresses = resolve(host, port, call);
        if (!addresses)
            return false;
        for (struct addrinfo *at = addresses; at && error && error != ECANCELED; at = at->ai_next)
            error = dial(at->ai_addr, at->ai_addrlen, connected, call);
        freeaddrinfo(addresses);
    }
    if (!error || error == ECANCELED)
        return !error;
    char reason[128];
    return gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT, "cannot connect to %s, port %d: %s",
                     host, port, strerror_r(error, reason, sizeof reason));
}

void gvds_network_close(gvds_socket socket)
{
    close(socket);
}

size_t gvds_network_send(gvds_socket socket, const char *bytes, size_t size,
                         const struct gvds_call *call)
{
    ptrdiff_t sent = 0;
    while (!gvds_call_is_over(call) && !(sent = gvds_transfer_send(socket, bytes, size)))
        gvds_socket_poll(socket, GVDS_WRITABLE, GVDS_WAIT_SLICE_MS);
    return sent > 0 ? (size_t)sent : 0;
}

size_t gvds_network_receive(gvds_socket socket, char *bytes, size_t size,
                            const struct gvds_call *call)
{
    ptrdiff_t received = 0;
    while (!received && !gvds_call_is_over(call))
        received = gvds_transfer_receive(socket, bytes, size, true);
    return received > 0 ? (size_t)received : 0;
}

#include "base/os/network.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/thread.h"

/* getaddrinfo cannot be interrupted, so it runs in a thread that the caller may leave behind. */
struct lookup {
    atomic_int holders;
    int status;
    struct addrinfo *addresses;
    char port[12];
    char host[];
};

static void release_lookup(struct lookup *lookup)
{
    if (atomic_fetch_sub(&lookup->holders, 1) > 1)
        return;
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup);
}

static void *run_lookup(void *argument)
{
    struct lookup *lookup = argument;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->host, lookup->port, &hints, &lookup->addresses);
    release_lookup(lookup);
    return NULL;
}

static struct addrinfo *resolve(const char *host, int port, struct gvds_call *call)
{
    size_t host_bytes = strlen(host) + 1;
    struct lookup *lookup = calloc(1, sizeof *lookup + host_bytes);
    if (!lookup)
        return NULL;
    lookup->holders = 2;
    snprintf(lookup->port, sizeof lookup->port, "%d", port);
    memcpy(lookup->host, host, host_bytes);
    gvds_thread thread;
    if (!gvds_thread_start(&thread, run_lookup, lookup)) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    while (lookup->holders > 1 && gvds_call_check(call))
        gvds_sleep_ms(1);
    struct addrinfo *addresses = NULL;
    if (lookup->holders == 1) {
        addresses = lookup->addresses;
        lookup->addresses = NULL;
        if (!addresses)
            gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT, "cannot find host %s: %s", host,
                      gai_strerror(lookup->status));
    }
    release_lookup(lookup);
    return addresses;
}

/* Transfers block for one slice at most, which saves a poll on every round trip. */
static int tune(int socket, int family)
{
    struct timeval slice = {.tv_usec = GVDS_WAIT_SLICE_MS * 1000};
    int on = 1;
    bool ok =
        fcntl(socket, F_SETFL, 0) == 0 &&
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice) == 0 &&
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof slice) == 0 &&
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

static bool should_retry(ssize_t moved)
{
    return moved < 0 && (errno == EAGAIN || errno == EINTR);
}

size_t gvds_network_send(gvds_socket socket, const char *bytes, size_t size,
                         const struct gvds_call *call)
{
    while (!gvds_call_is_over(call)) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (!should_retry(sent))
            return sent > 0 ? (size_t)sent : 0;
    }
    return 0;
}

size_t gvds_network_receive(gvds_socket socket, char *bytes, size_t size,
                            const struct gvds_call *call)
{
    while (!gvds_call_is_over(call)) {
        ssize_t received = recv(socket, bytes, size, 0);
        if (!should_retry(received))
            return received > 0 ? (size_t)received : 0;
    }
    return 0;
}

/*
 * A wide-area link in front of a loopback port. All connections share it, so each direction is one
 * queue, with a delay and a speed. A receiver that stops reading holds up the whole link. Prints
 * the port that it listens on, and ends when standard input closes.
 */
#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/client.h"

enum {
    MAX_SOCKETS = 1024,
    PACKET_BYTES = 16 << 10,
};

/* Senders are not read while this much waits to get on the link. */
static const double max_backlog_s = 0.01;

struct packet {
    STAILQ_ENTRY(packet) next;
    int to;
    double due_s;
    size_t size; /* 0 ends the stream */
    char bytes[];
};

static struct direction {
    STAILQ_HEAD(, packet) packets;
    double free_s; /* when the last packet will have left the sender */
} directions[2];

/* By file descriptor. */
static struct end {
    struct direction *sends_by; /* NULL if there is nothing more to read */
    int other;
    bool is_shut; /* it has been given the end of its stream */
} ends[MAX_SOCKETS];

static int last_socket;
static double delay_s, bytes_per_s;

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int start_listening(void)
{
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) ||
        listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        die("the relay cannot listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void add_connection(int listener, int server_port)
{
    struct sockaddr_in address = loopback(server_port);
    int pair[2] = {accept(listener, NULL, NULL), socket(AF_INET, SOCK_STREAM, 0)};
    for (int i = 0; i < 2; i++) {
        if (pair[i] < 0 || pair[i] >= MAX_SOCKETS)
            die("the relay has too many connections");
        setsockopt(pair[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        ends[pair[i]] = (struct end){.sends_by = &directions[i], .other = pair[!i]};
        last_socket = pair[i] > last_socket ? pair[i] : last_socket;
    }
    if (connect(pair[1], (struct sockaddr *)&address, sizeof address))
        die("the relay cannot reach its server");
}

static void take_packet(int from)
{
    char bytes[PACKET_BYTES];
    ssize_t received = recv(from, bytes, sizeof bytes, 0);
    size_t size = received > 0 ? (size_t)received : 0;
    struct packet *packet = malloc(sizeof *packet + size);
    if (!packet)
        die("out of memory");
    struct direction *direction = ends[from].sends_by;
    direction->free_s = fmax(direction->free_s, now_s()) + (double)size / bytes_per_s;
    *packet =
        (struct packet){.to = ends[from].other, .due_s = direction->free_s + delay_s, .size = size};
    memcpy(packet->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&direction->packets, packet, next);
    if (!size)
        ends[from].sends_by = NULL;
}

static void end_stream(int to)
{
    shutdown(to, SHUT_WR);
    ends[to].is_shut = true;
    if (ends[ends[to].other].is_shut) {
        close(to);
        close(ends[to].other);
    }
}

/* Returns how long the direction can be left alone. */
static double deliver(struct direction *direction)
{
    for (struct packet *packet; (packet = STAILQ_FIRST(&direction->packets)); free(packet)) {
        double wait_s = packet->due_s - now_s();
        if (wait_s > 0)
            return fmin(wait_s, max_backlog_s / 2);
        STAILQ_REMOVE_HEAD(&direction->packets, next);
        if (packet->size)
            send(packet->to, packet->bytes, packet->size, MSG_NOSIGNAL);
        else
            end_stream(packet->to);
    }
    return 0.5;
}

static void serve(int listener, int server_port)
{
    struct pollfd waits[MAX_SOCKETS] = {{STDIN_FILENO, POLLIN, 0}, {listener, POLLIN, 0}};
    while (!waits[0].revents) {
        double wait_s = fmin(deliver(&directions[0]), deliver(&directions[1]));
        double full_s = now_s() + max_backlog_s;
        nfds_t count = 2;
        for (int i = 0; i <= last_socket; i++)
            if (ends[i].sends_by && ends[i].sends_by->free_s < full_s)
                waits[count++] = (struct pollfd){i, POLLIN, 0};
        if (ppoll(waits, count, &(struct timespec){0, (long)(wait_s * 1e9)}, NULL) < 0)
            die("the relay cannot wait");
        for (nfds_t i = 2; i < count; i++)
            if (waits[i].revents)
                take_packet(waits[i].fd);
        if (waits[1].revents)
            add_connection(listener, server_port);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        die("Usage: delay_relay SERVER_PORT ROUND_TRIP_MS MB_PER_S");
    delay_s = strtod(argv[2], NULL) / 2 / 1000;
    bytes_per_s = strtod(argv[3], NULL) * 1e6;
    prctl(PR_SET_TIMERSLACK, 1);
    STAILQ_INIT(&directions[0].packets);
    STAILQ_INIT(&directions[1].packets);
    serve(start_listening(), (int)strtol(argv[1], NULL, 10));
    return EXIT_SUCCESS;
}

/* hiredis only formats and parses here: its own sockets would block, and raise SIGPIPE. */
#include "cache/peers/relay.h"

#include <hiredis.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/os/bell.h"
#include "base/os/clock.h"
#include "base/os/network.h"
#include "base/os/thread.h"
#include "base/os/transfer.h"
#include "base/url.h"

enum {
    REDIS_PORT = 6379,
    ANSWER_MS = 2000,
    DRAIN_MS = 250,
    READ_BYTES = 16 << 10,
    MAX_BACKLOG_BYTES = 1 << 20, /* either way */
};

/* All zeros is a closed line. */
struct line {
    redisReader *reader;
    gvds_socket socket;
    struct gvds_buffer unsent;
    size_t unparsed_bytes;
    int64_t heard_ms;
};

struct gvds_relay {
    const struct gvds_relay_options *options;
    gvds_mutex mutex; /* for `publisher`, which writers use too */
    struct line publisher, subscriber;
    atomic_bool is_listening;
    struct gvds_call life; /* cancelled to stop the thread */
    gvds_bell bell;
    gvds_thread thread;
};

bool gvds_relay_read_url(const char *url, struct gvds_settings *server, struct gvds_arena *arena,
                         struct gvds_diag *diag)
{
    *server = (struct gvds_settings){.port = REDIS_PORT};
    const char *scheme = gvds_url_scheme(url, arena, diag);
    if (!scheme || !gvds_url_read_address(url, NULL, server, arena, diag))
        return false;
    if (server->tls.required || strcmp(scheme, "rediss") == 0)
        return gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                         "the relay cannot use TLS: use redis:// or a tunnel (its messages are "
                         "encrypted either way, but its password is not)");
    if (strcmp(scheme, "redis") != 0 || !*server->host || server->other_hosts ||
        server->options.count)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "the relay must be written as redis://user:password@host:port");
    return true;
}

static void close_line(struct line *line)
{
    if (line->reader) {
        redisReaderFree(line->reader);
        gvds_network_close(line->socket);
    }
    gvds_buffer_free(&line->unsent);
    *line = (struct line){0};
}

static void queue(struct line *line, const char *format, ...)
{
    char *command;
    va_list args;
    va_start(args, format);
    int size = redisvFormatCommand(&command, format, args);
    va_end(args);
    if (size < 0)
        return;
    gvds_buffer_add(&line->unsent, command, (size_t)size);
    redisFreeCommand(command);
}

static bool flush(struct line *line)
{
    struct gvds_buffer *unsent = &line->unsent;
    ptrdiff_t sent =
        unsent->size ? gvds_transfer_send(line->socket, unsent->bytes, unsent->size) : 0;
    if (sent > 0) {
        unsent->size -= (size_t)sent;
        memmove(unsent->bytes, unsent->bytes + sent, unsent->size);
    }
    return sent >= 0 && !unsent->failed;
}

/* Never waits. False if the line is broken; otherwise `reply` is NULL or the caller's to free. */
static bool next_reply(struct line *line, redisReply **reply)
{
    for (char bytes[READ_BYTES];;) {
        void *parsed = NULL;
        bool ok = redisReaderGetReply(line->reader, &parsed) == REDIS_OK;
        *reply = parsed;
        if (parsed) {
            line->unparsed_bytes = 0;
            line->heard_ms = gvds_clock_ms();
        }
        if (!ok || parsed)
            return ok;
        ptrdiff_t size = gvds_transfer_receive(line->socket, bytes, sizeof bytes, false);
        if (size <= 0)
            return size == 0;
        if ((line->unparsed_bytes += (size_t)size) > MAX_BACKLOG_BYTES ||
            redisReaderFeed(line->reader, bytes, (size_t)size) != REDIS_OK)
            return false;
    }
}

/* Only the first word of a refusal is shown, since the rest may quote the password. */
static bool await_consent(struct line *line, const char *request, struct gvds_call *call)
{
    redisReply *reply = NULL;
    while (flush(line) && next_reply(line, &reply) && !reply &&
           gvds_call_wait(call, line->socket, GVDS_READABLE))
        ;
    if (!reply)
        return false;
    bool ok = reply->type != REDIS_REPLY_ERROR;
    if (!ok && strncmp(reply->str, "LOADING", strlen("LOADING")) != 0 &&
        strncmp(reply->str, "BUSY", strlen("BUSY")) != 0 && !strstr(reply->str, "max number"))
        gvds_fail(&call->diag, GVDS_STATE_LOGIN, "the relay refuses %s (%.*s)", request,
                  (int)strcspn(reply->str, " "), reply->str);
    freeReplyObject(reply);
    return ok;
}

/* Publishing nothing shows that we may publish. */
static bool open_line(struct gvds_relay *relay, struct line *line, bool is_subscriber,
                      struct gvds_call *call)
{
    const struct gvds_settings *server = relay->options->server;
    if (!gvds_network_connect(server->host, server->port, &line->socket, call))
        return false;
    if (!(line->reader = redisReaderCreate())) {
        gvds_network_close(line->socket);
        return false;
    }
    if (server->user)
        queue(line, "AUTH %s %s", server->user, server->password ? server->password : "");
    else if (server->password)
        queue(line, "AUTH %s", server->password);
    bool has_login = server->user || server->password;
    queue(line, is_subscriber ? "SUBSCRIBE %s" : "PUBLISH %s %s", relay->options->channel, "");
    if ((!has_login || await_consent(line, "the login", call)) &&
        await_consent(line, "the use of its channel", call))
        return true;
    close_line(line);
    return false;
}

static void hear(struct gvds_relay *relay, const redisReply *reply)
{
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 3)
        return;
    const redisReply *packet = reply->element[2];
    if (packet->type == REDIS_REPLY_STRING && packet->len)
        relay->options->on_packet(relay->options->context, (uint8_t *)packet->str, packet->len);
}

/* Moves what can be moved. Closes the line if it is broken, refused or dumb. */
static void serve(struct gvds_relay *relay, struct line *line, bool should_ping)
{
    if (!line->reader)
        return;
    if (should_ping)
        queue(line, "PING");
    redisReply *reply;
    bool ok = flush(line);
    while (ok && !relay->life.cancelled && (ok = next_reply(line, &reply)) && reply) {
        ok = reply->type != REDIS_REPLY_ERROR;
        if (line == &relay->subscriber)
            hear(relay, reply);
        freeReplyObject(reply);
    }
    if (ok && gvds_clock_ms() - line->heard_ms < relay->options->heartbeat_ms + ANSWER_MS)
        return;
    close_line(line);
    if (line == &relay->subscriber)
        relay->options->on_hearing(relay->options->context, false);
}

static bool reopen(struct gvds_relay *relay, struct line *line)
{
    struct gvds_call call = {.deadline_ms = gvds_clock_ms() + ANSWER_MS, .parent = &relay->life};
    struct line opened = {0};
    bool ok = open_line(relay, &opened, line == &relay->subscriber, &call);
    gvds_diag_clear(&call.diag);
    gvds_mutex_lock(&relay->mutex);
    *line = opened;
    gvds_mutex_unlock(&relay->mutex);
    return ok;
}

static struct gvds_watch watch(const struct line *line)
{
    unsigned events = GVDS_READABLE | (line->unsent.size ? GVDS_WRITABLE : 0);
    return (struct gvds_watch){line->socket, line->reader ? events : 0};
}

static void *run(void *data)
{
    struct gvds_relay *relay = data;
    bool was_listening = false;
    for (int64_t due_ms = 0; !relay->life.cancelled;) {
        bool is_listening = relay->is_listening;
        bool is_due = gvds_clock_ms() >= due_ms || is_listening != was_listening;
        was_listening = is_listening;
        if (is_due) {
            if (!relay->publisher.reader)
                reopen(relay, &relay->publisher);
            if (is_listening && !relay->subscriber.reader && reopen(relay, &relay->subscriber))
                relay->options->on_hearing(relay->options->context, true);
            due_ms = gvds_clock_ms() + relay->options->heartbeat_ms;
        }
        serve(relay, &relay->subscriber, is_due);
        gvds_mutex_lock(&relay->mutex);
        serve(relay, &relay->publisher, is_due);
        struct gvds_watch watches[] = {watch(&relay->publisher), watch(&relay->subscriber)};
        gvds_mutex_unlock(&relay->mutex);
        gvds_bell_wait(relay->bell, watches, GVDS_COUNT(watches), (int)(due_ms - gvds_clock_ms()));
    }
    return NULL;
}

static bool connect_first(struct gvds_relay *relay, struct gvds_diag *diag)
{
    const struct gvds_settings *server = relay->options->server;
    struct gvds_call call = {.deadline_ms = gvds_clock_ms() + ANSWER_MS};
    bool is_open = open_line(relay, &relay->publisher, false, &call);
    bool is_refused = gvds_diag_is(&call.diag, GVDS_STATE_LOGIN);
    if (is_refused)
        gvds_diag_move(diag, &call.diag, 0);
    else if (!is_open)
        gvds_warn(diag, GVDS_STATE_WARNING,
                  "the cache's relay at %s, port %d, does not answer: until it does, every hit is "
                  "verified and other hosts hear of no writes through it",
                  server->host, server->port);
    gvds_diag_clear(&call.diag);
    return !is_refused;
}

static void free_relay(struct gvds_relay *relay)
{
    close_line(&relay->publisher);
    close_line(&relay->subscriber);
    gvds_bell_close(relay->bell);
    gvds_mutex_free(&relay->mutex);
    free(relay);
}

struct gvds_relay *gvds_relay_open(const struct gvds_relay_options *options, struct gvds_diag *diag)
{
    struct gvds_relay *relay = calloc(1, sizeof *relay);
    if (!relay || !gvds_bell_open(&relay->bell, diag)) {
        free(relay);
        return NULL;
    }
    relay->options = options;
    gvds_mutex_init(&relay->mutex);
    if (connect_first(relay, diag) && gvds_thread_start(&relay->thread, run, relay))
        return relay;
    free_relay(relay);
    return NULL;
}

void gvds_relay_close(struct gvds_relay *relay)
{
    struct line *line = &relay->publisher;
    relay->life.cancelled = true;
    gvds_bell_ring(relay->bell);
    gvds_thread_join(relay->thread);
    struct gvds_call drain = {.deadline_ms = gvds_clock_ms() + DRAIN_MS};
    while (flush(line) && line->unsent.size && gvds_call_wait(&drain, line->socket, GVDS_WRITABLE))
        ;
    gvds_diag_clear(&drain.diag);
    free_relay(relay);
}

void gvds_relay_listen(struct gvds_relay *relay)
{
    relay->is_listening = true;
    gvds_bell_ring(relay->bell);
}

void gvds_relay_send(struct gvds_relay *relay, const uint8_t *packet, size_t size)
{
    struct line *line = &relay->publisher;
    gvds_mutex_lock(&relay->mutex);
    if (line->reader && line->unsent.size < MAX_BACKLOG_BYTES) {
        queue(line, "PUBLISH %s %b", relay->options->channel, packet, size);
        if (!flush(line) || line->unsent.size)
            gvds_bell_ring(relay->bell);
    }
    gvds_mutex_unlock(&relay->mutex);
}

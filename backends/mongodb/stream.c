/* The sockets under libmongoc. Its own cannot be interrupted. */
#include <errno.h>

#include "backends/mongodb/link.h"
#include "base/buffer.h"
#include "base/os/clock.h"
#include "base/os/network.h"

enum {
    STREAM_TYPE = 0x67766473, /* any number that the library does not use */
    READ_AHEAD_BYTES = 16384,
};

struct stream {
    mongoc_stream_t methods;
    struct gvds_link *link;
    gvds_socket socket;
    bool would_block;
    struct gvds_buffer outgoing;
    size_t ahead_at, ahead_end;
    char ahead[READ_AHEAD_BYTES];
};

static void destroy(mongoc_stream_t *methods)
{
    struct stream *stream = (struct stream *)methods;
    gvds_network_close(stream->socket);
    gvds_buffer_free(&stream->outgoing);
    free(stream);
}

static int do_nothing(mongoc_stream_t *methods)
{
    (void)methods;
    return 0;
}

static ssize_t fail(struct stream *stream, int reason)
{
    stream->would_block = reason == EAGAIN;
    errno = reason;
    return -1;
}

static bool should_retry(mongoc_stream_t *methods)
{
    return ((struct stream *)methods)->would_block;
}

/* Between commands, the only thing that a server sends is the end of the connection. */
static bool is_closed(mongoc_stream_t *methods)
{
    struct stream *stream = (struct stream *)methods;
    return stream->link->is_established && !stream->link->is_sent &&
           gvds_socket_poll(stream->socket, GVDS_READABLE, 0);
}

static ssize_t send_parts(mongoc_stream_t *methods, mongoc_iovec_t *parts, size_t count,
                          int32_t timeout_ms)
{
    (void)timeout_ms;
    struct stream *stream = (struct stream *)methods;
    struct gvds_link *link = stream->link;
    struct gvds_buffer *out = &stream->outgoing;
    gvds_buffer_clear(out);
    for (size_t i = 0; i < count; i++)
        gvds_buffer_add(out, parts[i].iov_base, parts[i].iov_len);
    bool ok = link->call && !out->failed && !is_closed(methods);
    size_t size = out->size;
    for (size_t done = 0; ok && done < size;) {
        size_t sent = gvds_network_send(stream->socket, out->bytes + done, size - done, link->call);
        ok = sent;
        link->is_sent |= ok;
        done += sent;
    }
    if (out->capacity > GVDS_BATCH_BYTES)
        gvds_buffer_free(out);
    return ok ? (ssize_t)size : fail(stream, ECONNRESET);
}

static size_t receive(struct stream *stream, char *bytes, size_t size)
{
    if (stream->ahead_at == stream->ahead_end) {
        const struct gvds_call *call = stream->link->call;
        if (!call || size >= READ_AHEAD_BYTES)
            return call ? gvds_network_receive(stream->socket, bytes, size, call) : 0;
        stream->ahead_at = 0;
        stream->ahead_end =
            gvds_network_receive(stream->socket, stream->ahead, READ_AHEAD_BYTES, call);
    }
    size = BSON_MIN(size, stream->ahead_end - stream->ahead_at);
    memcpy(bytes, stream->ahead + stream->ahead_at, size);
    stream->ahead_at += size;
    return size;
}

static unsigned ready_events(struct stream *stream, unsigned events, int timeout_ms)
{
    if ((events & GVDS_READABLE) && stream->ahead_at < stream->ahead_end)
        return GVDS_READABLE;
    return gvds_socket_poll(stream->socket, events, timeout_ms);
}

/* The library reads into one part. It gives no time while it greets several hosts at once. */
static ssize_t receive_parts(mongoc_stream_t *methods, mongoc_iovec_t *parts, size_t count,
                             size_t least, int32_t timeout_ms)
{
    struct stream *stream = (struct stream *)methods;
    if (count != 1)
        return fail(stream, EINVAL);
    if (!timeout_ms && !ready_events(stream, GVDS_READABLE, 0))
        return fail(stream, EAGAIN);
    size_t done = 0;
    do {
        size_t received = receive(stream, (char *)parts->iov_base + done, parts->iov_len - done);
        if (!received)
            return fail(stream, ECONNRESET);
        done += received;
    } while (done < least);
    return (ssize_t)done;
}

/* Waits one slice at most: the library calls again. */
static ssize_t poll_streams(mongoc_stream_poll_t *polls, size_t count, int32_t timeout_ms)
{
    ssize_t active = 0;
    int wait_ms = count == 1 ? GVDS_WAIT_SLICE_MS : 1;
    for (size_t i = 0; i < count; i++) {
        struct stream *stream = (struct stream *)polls[i].stream;
        const struct gvds_call *call = stream->link->call;
        unsigned events = polls[i].events & POLLIN ? GVDS_READABLE : GVDS_WRITABLE;
        if (!call || gvds_call_is_over(call))
            polls[i].revents = POLLHUP;
        else if (ready_events(stream, events, timeout_ms && !active ? wait_ms : 0))
            polls[i].revents = polls[i].events;
        else
            polls[i].revents = 0;
        active += polls[i].revents != 0;
    }
    return active;
}

/* The handshake is finished here: the library's own would spin, and miss a bad certificate. */
static mongoc_stream_t *secure(mongoc_stream_t *plain, const struct gvds_tls *tls, const char *host,
                               bson_error_t *error)
{
    mongoc_ssl_opt_t options = {.ca_file = tls->ca_file, .pem_file = tls->cert_file};
    mongoc_stream_t *secured = mongoc_stream_tls_new_with_hostname(plain, host, &options, true);
    int events = 0;
    bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_SOCKET, "%s",
                   secured ? "the TLS handshake failed"
                           : "cannot load the TLS authority or client certificate file");
    if (secured && mongoc_stream_tls_handshake(secured, host, INT32_MAX, &events, error))
        return secured;
    mongoc_stream_destroy(secured ? secured : plain);
    return NULL;
}

static mongoc_stream_t *open_stream(struct gvds_link *link, const mongoc_host_list_t *host,
                                    bson_error_t *error)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream || !gvds_network_connect(host->host, host->port, &stream->socket, link->call)) {
        free(stream);
        return NULL;
    }
    stream->link = link;
    stream->methods = (mongoc_stream_t){
        .type = STREAM_TYPE,
        .destroy = destroy,
        .close = do_nothing,
        .flush = do_nothing,
        .writev = send_parts,
        .readv = receive_parts,
        .check_closed = is_closed,
        .poll = poll_streams,
        .should_retry = should_retry,
    };
    const struct gvds_tls *tls = &link->site->settings->tls;
    return tls->required ? secure(&stream->methods, tls, host->host, error) : &stream->methods;
}

mongoc_stream_t *gvds_mongo_dial(const mongoc_uri_t *uri, const mongoc_host_list_t *host,
                                 void *link_address, bson_error_t *error)
{
    (void)uri;
    struct gvds_link *link = link_address;
    struct gvds_call *call = link->call;
    bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_CONNECT, "not connected");
    if (!call || link->is_established)
        return NULL;
    size_t errors = call->diag.errors;
    int64_t deadline_ms = call->deadline_ms;
    call->deadline_ms = BSON_MIN(deadline_ms, gvds_clock_ms() + link->dial_ms);
    mongoc_stream_t *stream = open_stream(link, host, error);
    call->deadline_ms = deadline_ms;
    /* The failure goes to the library, since another host may yet answer. */
    if (stream)
        *error = (bson_error_t){0};
    else if (call->diag.errors > errors)
        bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_CONNECT, "%s",
                       call->diag.records[errors].message);
    gvds_diag_withdraw(&call->diag, errors);
    return stream;
}

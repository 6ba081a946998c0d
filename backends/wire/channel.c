#include "backends/wire/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/os/thread.h"

/* OpenSSL's own way to a socket raises SIGPIPE, so it is given ours. */
static BIO_METHOD *transfer_method;

static int report(BIO *bio, ptrdiff_t moved, int direction)
{
    BIO_clear_retry_flags(bio);
    if (!moved)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return moved > 0 ? (int)moved : -1;
}

static int send_encrypted(BIO *bio, const char *bytes, int size)
{
    const struct gvds_channel *channel = BIO_get_data(bio);
    return report(bio, gvds_transfer_send(channel->socket, bytes, (size_t)size), BIO_FLAGS_WRITE);
}

static int receive_encrypted(BIO *bio, char *bytes, int size)
{
    const struct gvds_channel *channel = BIO_get_data(bio);
    ptrdiff_t moved =
        gvds_transfer_receive(channel->socket, bytes, (size_t)size, channel->may_wait);
    return report(bio, moved, BIO_FLAGS_READ);
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_transfer_method(void)
{
    transfer_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "gvds transfer");
    if (!transfer_method)
        return;
    BIO_meth_set_write(transfer_method, send_encrypted);
    BIO_meth_set_read(transfer_method, receive_encrypted);
    BIO_meth_set_ctrl(transfer_method, control);
}

bool gvds_channel_adopt(struct gvds_channel *channel, gvds_socket socket, SSL *tls)
{
    static gvds_once once = GVDS_ONCE_INIT;
    *channel = (struct gvds_channel){.socket = socket, .tls = tls};
    if (tls) {
        gvds_run_once(&once, make_transfer_method);
        BIO *bio = transfer_method ? BIO_new(transfer_method) : NULL;
        if (!bio)
            return false;
        BIO_set_data(bio, channel);
        BIO_set_init(bio, 1);
        SSL_set_bio(tls, bio, bio);
        SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
        SSL_set_read_ahead(tls, 1);
    }
    return gvds_transfer_adopt(socket);
}

/* Asks the connection, not the thread's queue of errors, in which the host may have left some. */
static ptrdiff_t explain_stall(const SSL *tls)
{
    if ((SSL_want_read(tls) || SSL_want_write(tls)) && BIO_should_retry(SSL_get_rbio(tls)))
        return 0;
    ERR_clear_error();
    return GVDS_TRANSFER_ENDED;
}

ptrdiff_t gvds_channel_send(struct gvds_channel *channel, const char *bytes, size_t size)
{
    if (!channel->tls)
        return gvds_transfer_send(channel->socket, bytes, size);
    size_t moved;
    return SSL_write_ex(channel->tls, bytes, size, &moved) ? (ptrdiff_t)moved
                                                           : explain_stall(channel->tls);
}

ptrdiff_t gvds_channel_receive(struct gvds_channel *channel, char *bytes, size_t size,
                               bool may_wait)
{
    if (!channel->tls)
        return gvds_transfer_receive(channel->socket, bytes, size, may_wait);
    size_t moved;
    channel->may_wait = may_wait;
    return SSL_read_ex(channel->tls, bytes, size, &moved) ? (ptrdiff_t)moved
                                                          : explain_stall(channel->tls);
}

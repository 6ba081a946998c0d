#include "backends/redis/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/os/network.h"
#include "base/os/thread.h"

/* OpenSSL's own socket BIO would raise SIGPIPE, and could not be cancelled. */
static BIO_METHOD *transport;

static int transport_write(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    struct redis_stream *stream = BIO_get_data(bio);
    *written = gvds_network_send(stream->socket, bytes, size, stream->call);
    return *written > 0;
}

static int transport_read(BIO *bio, char *bytes, size_t size, size_t *received)
{
    struct redis_stream *stream = BIO_get_data(bio);
    *received = gvds_network_receive(stream->socket, bytes, size, stream->call);
    return *received > 0;
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_transport(void)
{
    transport = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "gvds");
    if (!transport)
        return;
    BIO_meth_set_write_ex(transport, transport_write);
    BIO_meth_set_read_ex(transport, transport_read);
    BIO_meth_set_ctrl(transport, transport_control);
}

/* Also empties the thread's queue of errors, which the host may be using too. */
static const char *take_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return reason ? reason : "the connection was closed";
}

static bool loaded(int status, const char *what, struct gvds_diag *diag)
{
    return status == 1 ||
           gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot load %s: %s", what, take_reason());
}

/* Made for each stream, so that renewed certificates are picked up. */
static SSL_CTX *new_context(const struct gvds_tls *tls, struct gvds_diag *diag)
{
    static gvds_once once = GVDS_ONCE_INIT;
    gvds_run_once(&once, make_transport);
    SSL_CTX *context = transport ? SSL_CTX_new(TLS_client_method()) : NULL;
    if (!context)
        return NULL;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_read_ahead(context, 1);
    /* Without a passphrase to try, OpenSSL would ask for one on the host's terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    const char *key_file = tls->key_file ? tls->key_file : tls->cert_file;
    bool ok = tls->ca_file
                  ? loaded(SSL_CTX_load_verify_file(context, tls->ca_file), tls->ca_file, diag)
                  : loaded(SSL_CTX_set_default_verify_paths(context),
                           "the system's certificate authorities", diag);
    if (ok && tls->cert_file)
        ok = loaded(SSL_CTX_use_certificate_chain_file(context, tls->cert_file), tls->cert_file,
                    diag) &&
             loaded(SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM), key_file,
                    diag);
    if (ok)
        return context;
    SSL_CTX_free(context);
    return NULL;
}

static bool expect_host(SSL *tls, const char *host)
{
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) ||
           (SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host));
}

static bool shake_hands(struct redis_stream *stream, const char *host, const struct gvds_tls *tls,
                        struct gvds_call *call)
{
    SSL_CTX *context = new_context(tls, &call->diag);
    stream->tls = context ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    BIO *bio = stream->tls ? BIO_new(transport) : NULL;
    if (!bio)
        return false;
    BIO_set_data(bio, stream);
    BIO_set_init(bio, 1);
    SSL_set_bio(stream->tls, bio, bio);
    stream->call = call;
    if (expect_host(stream->tls, host) && SSL_connect(stream->tls) == 1)
        return true;
    const char *reason = take_reason();
    long verdict = SSL_get_verify_result(stream->tls);
    if (verdict != X509_V_OK)
        return gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT,
                         "the TLS certificate of %s is not trusted: %s", host,
                         X509_verify_cert_error_string(verdict));
    return gvds_call_check(call) && gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT,
                                              "the TLS handshake with %s failed: %s", host, reason);
}

bool redis_stream_open(struct redis_stream *stream, const struct gvds_settings *settings,
                       struct gvds_call *call)
{
    const char *host = settings->host[0] ? settings->host : "localhost";
    stream->is_open = gvds_network_connect(host, settings->port, &stream->socket, call);
    if (stream->is_open && settings->tls.required &&
        !shake_hands(stream, host, &settings->tls, call))
        redis_stream_close(stream);
    return stream->is_open;
}

void redis_stream_close(struct redis_stream *stream)
{
    SSL_free(stream->tls);
    if (stream->is_open)
        gvds_network_close(stream->socket);
    *stream = (struct redis_stream){0};
}

bool redis_stream_was_closed(const struct redis_stream *stream)
{
    return !stream->is_open || gvds_socket_poll(stream->socket, GVDS_READABLE, 0);
}

bool redis_stream_send(struct redis_stream *stream, const char *bytes, size_t size,
                       const struct gvds_call *call)
{
    stream->call = call;
    for (size_t sent = 0; size; bytes += sent, size -= sent) {
        if (!stream->tls) {
            sent = gvds_network_send(stream->socket, bytes, size, call);
        } else if (!SSL_write_ex(stream->tls, bytes, size, &sent)) {
            ERR_clear_error();
            return false;
        }
        if (!sent)
            return false;
    }
    return true;
}

size_t redis_stream_receive(struct redis_stream *stream, char *bytes, size_t size,
                            const struct gvds_call *call)
{
    if (!stream->tls)
        return gvds_network_receive(stream->socket, bytes, size, call);
    stream->call = call;
    size_t received;
    if (SSL_read_ex(stream->tls, bytes, size, &received))
        return received;
    ERR_clear_error();
    return 0;
}

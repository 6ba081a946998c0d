#include "cache/peers/key.h"

#include <sodium.h>

#include "base/os/random.h"
#include "base/os/secret.h"
#include "cache/cache.h"

#define CHANNEL_PREFIX "gvds:"

enum {
    DIGITS = 2 * crypto_kdf_KEYBYTES,
    CIPHER_SUBKEY = 1,
    CHANNEL_SUBKEY = 2,
};

bool gvds_cache_keygen(const char *path, struct gvds_diag *diag)
{
    uint8_t secret[crypto_kdf_KEYBYTES];
    char text[DIGITS + 1];
    if (!gvds_random_bytes(secret, sizeof secret, diag))
        return false;
    sodium_bin2hex(text, sizeof text, secret, sizeof secret);
    text[DIGITS] = '\n';
    bool ok = gvds_secret_create("key file", path, text, sizeof text, diag);
    sodium_memzero(secret, sizeof secret);
    sodium_memzero(text, sizeof text);
    return ok;
}

static void derive(struct gvds_peer_key *key, const uint8_t *secret)
{
    static const char context[] = "gvdspeer";
    uint8_t name[crypto_kdf_BYTES_MIN];
    size_t prefix = strlen(CHANNEL_PREFIX);
    crypto_kdf_derive_from_key(key->cipher, sizeof key->cipher, CIPHER_SUBKEY, context, secret);
    crypto_kdf_derive_from_key(name, sizeof name, CHANNEL_SUBKEY, context, secret);
    memcpy(key->channel, CHANNEL_PREFIX, prefix);
    sodium_bin2hex(key->channel + prefix, sizeof key->channel - prefix, name, sizeof name);
}

bool gvds_peer_key_load(struct gvds_peer_key *key, const char *path, struct gvds_diag *diag)
{
    uint8_t secret[crypto_kdf_KEYBYTES];
    char text[2 * DIGITS];
    size_t size = sizeof text, decoded = 0;
    if (sodium_init() < 0)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "libsodium cannot start");
    if (!gvds_secret_read("key file", path, text, &size, diag))
        return false;
    bool ok = size < sizeof text &&
              sodium_hex2bin(secret, sizeof secret, text, size, " \r\n", &decoded, NULL) == 0 &&
              decoded == sizeof secret;
    if (ok)
        derive(key, secret);
    sodium_memzero(secret, sizeof secret);
    sodium_memzero(text, sizeof text);
    return ok || gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                           "the key file %s must hold %d hexadecimal digits: make one with "
                           "gvds cache keygen",
                           path, DIGITS);
}

#include "base/url.h"

#include <stddef.h>
#include <stdlib.h>

#include "base/expr/scan.h"
#include "base/name.h"
#include "base/os/file.h"

struct reader {
    const char *folder;
    struct gvds_settings *settings;
    struct gvds_arena *arena;
    struct gvds_diag *diag;
};

static const char *const tls_switches[] = {"tls", "ssl", "sslmode", "ssl-mode", "ssl_mode"};
static const char *const tls_on[] = {
    "true",   "on",        "1",         "yes",         "require",        "required",
    "verify", "verify-ca", "verify_ca", "verify-full", "verify_identity"};
static const char *const tls_off[] = {"false", "off", "0", "no", "disable", "disabled"};
static const char *const tls_optional[] = {"prefer", "preferred", "allow"};
static const char *const ca_options[] = {"tls_ca", "tlsCAFile", "sslrootcert", "ssl-ca", "ssl_ca"};
static const char *const cert_options[] = {"tls_cert", "tlsCertificateKeyFile", "sslcert",
                                           "ssl-cert", "ssl_cert"};
static const char *const key_options[] = {"tls_key", "sslkey", "ssl-key", "ssl_key"};

#define IS_ONE_OF(word, words) is_one_of(word, words, GVDS_COUNT(words))

static bool is_one_of(const char *word, const char *const *words, size_t count)
{
    while (count--)
        if (gvds_name_equal(word, words[count]))
            return true;
    return false;
}

static bool fail(struct gvds_diag *diag, const char *problem)
{
    return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "the URL %s", problem);
}

const char *gvds_url_scheme(const char *url, struct gvds_arena *arena, struct gvds_diag *diag)
{
    size_t size = strspn(url, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+_");
    if (!size || url[size] != ':') {
        fail(diag, "must start with a scheme, as in postgresql://host/database or sqlite:file.db");
        return NULL;
    }
    char *scheme = gvds_arena_text(arena, url, size);
    for (size_t i = 0; scheme && i < size; i++)
        scheme[i] = gvds_ascii_lower(scheme[i]);
    return scheme;
}

/* A `%` that starts no escape stands for itself, as people paste passwords unescaped. */
static bool decode(struct reader *reader, const char *from, const char *end, const char **decoded)
{
    char *to = gvds_arena_bytes(reader->arena, (size_t)(end - from) + 1);
    if (!to)
        return false;
    for (*decoded = to; from < end; from++, to++) {
        *to = *from;
        if (*from == '%' && end - from > 2 && gvds_ascii_hex(from[1]) >= 0 &&
            gvds_ascii_hex(from[2]) >= 0) {
            *to = (char)(gvds_ascii_hex(from[1]) * 16 + gvds_ascii_hex(from[2]));
            from += 2;
        }
        if (!*to)
            return fail(reader->diag, "holds %00");
    }
    *to = '\0';
    return true;
}

static const char *find(const char *from, const char *end, char wanted)
{
    const char *found = memchr(from, wanted, (size_t)(end - from));
    return found ? found : end;
}

static bool take_tls_switch(struct reader *reader, struct gvds_url_option option)
{
    struct gvds_tls *tls = &reader->settings->tls;
    if (IS_ONE_OF(option.value, tls_on))
        tls->required = true;
    else if (IS_ONE_OF(option.value, tls_off))
        tls->disabled = true;
    else if (!IS_ONE_OF(option.value, tls_optional))
        return gvds_fail(reader->diag, GVDS_STATE_CANNOT_CONNECT,
                         "the URL option %s must be true or false", option.name);
    return true;
}

static bool take_tls_file(struct reader *reader, const char *path, const char **file)
{
    reader->settings->tls.required = true;
    *file = gvds_path_resolve(reader->arena, reader->folder, path);
    return *file;
}

static bool take_option(struct reader *reader, struct gvds_url_option option)
{
    struct gvds_settings *settings = reader->settings;
    if (IS_ONE_OF(option.name, ca_options))
        return take_tls_file(reader, option.value, &settings->tls.ca_file);
    if (IS_ONE_OF(option.name, cert_options))
        return take_tls_file(reader, option.value, &settings->tls.cert_file);
    if (IS_ONE_OF(option.name, key_options))
        return take_tls_file(reader, option.value, &settings->tls.key_file);
    if (IS_ONE_OF(option.name, tls_switches))
        return take_tls_switch(reader, option);
    if (gvds_name_equal(option.name, "user"))
        settings->user = option.value;
    else if (gvds_name_equal(option.name, "password"))
        settings->password = option.value;
    else
        return GVDS_APPEND(reader->arena, settings->options, option);
    return true;
}

/* `from` points at the `?`, or at the end. */
static bool read_options(struct reader *reader, const char *from, const char *end)
{
    for (const char *stop; from < end; from = stop) {
        stop = find(++from, end, '&');
        const char *equals = find(from, stop, '=');
        struct gvds_url_option option;
        if (from < stop && !(decode(reader, from, equals, &option.name) &&
                             decode(reader, equals + (equals < stop), stop, &option.value) &&
                             take_option(reader, option)))
            return false;
    }
    return true;
}

bool gvds_url_read_file(const char *url, const char *folder, struct gvds_settings *settings,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct reader reader = {folder, settings, arena, diag};
    const char *end = url + strlen(url), *from = find(url, end, ':') + 1, *path;
    if (strncmp(from, "//", 2) == 0)
        from += 2;
    const char *options = find(from, end, '?');
    if (from == options)
        return fail(diag, "names no file");
    if (!decode(&reader, from, options, &path))
        return false;
    settings->host = "";
    settings->path =
        strcmp(path, GVDS_MEMORY_PATH) == 0 ? path : gvds_path_resolve(arena, folder, path);
    return settings->path && read_options(&reader, options, end);
}

/* The `@` that ends the login, or NULL. A password may hold an unescaped `@`, `/` or `?`. */
static const char *find_login_end(const char *from, const char *end)
{
    const char *first = find(from, end, '@');
    bool is_in_option = find(find(from, first, '?'), first, '=') < first;
    if (first == end || is_in_option)
        return NULL;
    const char *last = first, *options = find(first, end, '?');
    for (const char *at = first; at < options; at = find(at + 1, options, '@'))
        last = at;
    return last;
}

static bool read_login(struct reader *reader, const char *from, const char *end)
{
    const char *colon = find(from, end, ':');
    return (from == colon || decode(reader, from, colon, &reader->settings->user)) &&
           (end - colon < 2 || decode(reader, colon + 1, end, &reader->settings->password));
}

static bool read_host(struct reader *reader, const char *from, const char *end)
{
    struct gvds_settings *settings = reader->settings;
    const char *comma = find(from, end, ',');
    if (comma < end && !decode(reader, comma + 1, end, &settings->other_hosts))
        return false;
    bool is_bracketed = *from == '[';
    const char *host_end = find(from, comma, is_bracketed ? ']' : ':');
    if (is_bracketed && host_end == comma)
        return fail(reader->diag, "has a [ with no ]");
    const char *colon = host_end + is_bracketed;
    if (colon < comma) {
        size_t digits = strspn(colon + 1, "0123456789");
        long port = *colon == ':' && colon + 1 + digits == comma ? strtol(colon + 1, NULL, 10) : 0;
        if (port < 1 || port > UINT16_MAX)
            return fail(reader->diag, "has a port that is not a number from 1 to 65535");
        settings->port = (int)port;
    }
    return decode(reader, from + is_bracketed, host_end, &settings->host);
}

bool gvds_url_read_address(const char *url, const char *folder, struct gvds_settings *settings,
                           struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct reader reader = {folder, settings, arena, diag};
    const char *end = url + strlen(url), *from = find(url, end, ':');
    if (strncmp(from, "://", 3) != 0)
        return fail(diag, "needs // after its scheme");
    from += 3;
    const char *login_end = find_login_end(from, end);
    if (login_end && !read_login(&reader, from, login_end))
        return false;
    from = login_end ? login_end + 1 : from;
    const char *options = find(from, end, '?'), *slash = find(from, options, '/');
    if (!read_host(&reader, from, slash) ||
        !decode(&reader, slash + (slash < options), options, &settings->path) ||
        !read_options(&reader, options, end))
        return false;
    return !(settings->tls.required && settings->tls.disabled) ||
           fail(diag, "both asks for TLS and turns it off");
}

#include "core/catalog/endpoint.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/os/thread.h"
#include "base/url.h"
#include "core/catalog/backends.h"

static struct gvds_endpoint *shared_endpoints;

static bool override(const char **setting, const char *value, struct gvds_arena *arena)
{
    return !value || (*setting = gvds_arena_string(arena, value));
}

static bool read_login(struct gvds_endpoint *endpoint, const struct gvds_source_config *config,
                       struct gvds_diag *diag)
{
    struct gvds_settings *settings = &endpoint->settings;
    struct gvds_arena *arena = &endpoint->arena;
    const char *password = config->password_env ? getenv(config->password_env) : config->password;
    if (config->password_env && !password)
        return gvds_fail(diag, GVDS_STATE_LOGIN,
                         "the environment variable %s, named by password_env, is not set",
                         config->password_env);
    if (!override(&settings->user, config->user, arena) ||
        !override(&settings->password, password, arena))
        return false;
    if (settings->password || endpoint->backend->capabilities & GVDS_CAN_OPEN_FILES)
        return true;
    /* A password typed for one user must not be sent as another's. */
    if (settings->user && config->dsn_user && strcmp(settings->user, config->dsn_user) != 0)
        return true;
    return override(&settings->user, config->dsn_user, arena) &&
           override(&settings->password, config->dsn_password, arena);
}

static bool read_settings(struct gvds_endpoint *endpoint, const struct gvds_source_config *config,
                          struct gvds_diag *diag)
{
    struct gvds_settings *settings = &endpoint->settings;
    struct gvds_arena *arena = &endpoint->arena;
    settings->name = gvds_arena_string(arena, config->name);
    settings->scheme = gvds_url_scheme(config->url, arena, diag);
    if (!settings->name || !settings->scheme)
        return false;
    endpoint->backend = gvds_backend_load(settings->scheme, diag);
    if (!endpoint->backend)
        return false;
    settings->port = endpoint->backend->default_port;
    settings->tls.required = gvds_scheme_is_secure(settings->scheme);
    settings->source_collation = config->collation && gvds_name_equal(config->collation, "source");
    settings->sample_size = config->sample_size;
    if (endpoint->backend->capabilities & GVDS_CAN_OPEN_FILES) {
        if (gvds_url_read_file(config->url, config->folder, settings, arena, diag))
            endpoint->address = settings->path;
    } else if (gvds_url_read_address(config->url, config->folder, settings, arena, diag)) {
        endpoint->address =
            gvds_arena_format(arena, strchr(settings->host, ':') ? "[%s]:%d" : "%s:%d",
                              settings->host, settings->port);
    }
    return endpoint->address && read_login(endpoint, config, diag);
}

static bool make_key(struct gvds_endpoint *endpoint, const struct gvds_source_config *config)
{
    const struct gvds_settings *settings = &endpoint->settings;
    if (strcmp(settings->path, GVDS_MEMORY_PATH) == 0)
        return true;
    const char *parts[] = {
        config->url,    config->cache_name,    settings->user,          settings->password,
        settings->path, settings->tls.ca_file, settings->tls.cert_file, settings->tls.key_file};
    struct gvds_buffer key = {0};
    gvds_buffer_format(&key, "%d %" PRId64, settings->source_collation, settings->sample_size);
    for (size_t i = 0; i < GVDS_COUNT(parts); i++)
        gvds_buffer_format(&key, " %zu:%s", parts[i] ? strlen(parts[i]) : 0,
                           parts[i] ? parts[i] : "");
    for (const char *const *name = endpoint->backend->login_variables; name && *name; name++) {
        const char *value = getenv(*name);
        if (value)
            gvds_buffer_format(&key, " %s=%zu:%s", *name, strlen(value), value);
    }
    endpoint->key = key.failed ? NULL : gvds_arena_text(&endpoint->arena, key.bytes, key.size);
    gvds_buffer_free(&key);
    return endpoint->key;
}

static void destroy(struct gvds_endpoint *endpoint)
{
    for (struct gvds_link *link; (link = gvds_endpoint_take_link(endpoint));)
        endpoint->backend->disconnect(link);
    if (endpoint->site)
        endpoint->backend->close(endpoint->site);
    gvds_metadata_free(&endpoint->metadata);
    gvds_arena_free(&endpoint->arena);
    free(endpoint);
}

/* Returns the endpoint that already has this one's key, or else this one. */
static struct gvds_endpoint *share(struct gvds_endpoint *endpoint)
{
    gvds_process_lock();
    struct gvds_endpoint *shared = endpoint->key ? shared_endpoints : endpoint;
    while (endpoint->key && shared && strcmp(shared->key, endpoint->key) != 0)
        shared = shared->next;
    if (!shared) {
        endpoint->next = shared_endpoints;
        shared = shared_endpoints = endpoint;
    }
    shared->users++;
    gvds_process_unlock();
    return shared;
}

struct gvds_endpoint *gvds_endpoint_open(const struct gvds_source_config *config,
                                         struct gvds_diag *diag)
{
    struct gvds_endpoint *endpoint = calloc(1, sizeof *endpoint), *shared = NULL;
    if (!endpoint)
        return NULL;
    if (read_settings(endpoint, config, diag) && make_key(endpoint, config))
        endpoint->site = endpoint->backend->open(&endpoint->settings, diag);
    if (endpoint->site)
        shared = share(endpoint);
    if (shared != endpoint)
        destroy(endpoint);
    return shared;
}

struct gvds_endpoint *gvds_endpoint_wrap(const struct gvds_backend *backend, struct gvds_site *site)
{
    struct gvds_endpoint *endpoint = malloc(sizeof *endpoint);
    if (endpoint)
        *endpoint =
            (struct gvds_endpoint){.backend = backend, .address = "", .site = site, .users = 1};
    return endpoint;
}

void gvds_endpoint_close(struct gvds_endpoint *endpoint)
{
    gvds_process_lock();
    bool is_last = --endpoint->users == 0;
    if (is_last && endpoint->key) {
        struct gvds_endpoint **place = &shared_endpoints;
        while (*place != endpoint)
            place = &(*place)->next;
        *place = endpoint->next;
    }
    gvds_process_unlock();
    if (is_last)
        destroy(endpoint);
}

/* Closing a link that a fork inherited would close it for the parent too, so it is dropped. */
static void lock_pool(struct gvds_endpoint *endpoint)
{
    gvds_process_lock();
    if (endpoint->generation != gvds_process_generation())
        endpoint->idle_count = 0;
    endpoint->generation = gvds_process_generation();
}

struct gvds_link *gvds_endpoint_take_link(struct gvds_endpoint *endpoint)
{
    lock_pool(endpoint);
    struct gvds_link *link = endpoint->idle_count ? endpoint->idle[--endpoint->idle_count] : NULL;
    gvds_process_unlock();
    return link;
}

void gvds_endpoint_return_link(struct gvds_endpoint *endpoint, struct gvds_link *link)
{
    lock_pool(endpoint);
    bool is_kept = endpoint->idle_count < GVDS_MAX_IDLE_LINKS;
    if (is_kept)
        endpoint->idle[endpoint->idle_count++] = link;
    gvds_process_unlock();
    if (!is_kept)
        endpoint->backend->disconnect(link);
}

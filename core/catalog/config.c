#include "core/catalog/config.h"

#include <stdlib.h>

#include "base/os/file.h"
#include "core/catalog/config_file.h"

static bool is_given(const char *option)
{
    return option && *option;
}

static bool copy_option(const char *option, const char **copy, struct gvds_arena *arena)
{
    return !is_given(option) || (*copy = gvds_arena_string(arena, option));
}

struct gvds_source_config gvds_config_new_source(const char *folder)
{
    return (struct gvds_source_config){
        .folder = folder, .sample_size = 1000, .max_staleness_ms = -1};
}

static struct gvds_source_config *find_source(struct gvds_config *config, const char *name)
{
    GVDS_EACH(source, config->sources)
        if (gvds_name_equal(source->name, name))
            return source;
    return NULL;
}

/* A source of the DSN replaces all of its namesake in the file, so that no login follows it. */
static bool add_dsn_source(struct gvds_config *config, const struct gvds_named_url *given,
                           struct gvds_arena *arena)
{
    struct gvds_source_config source = gvds_config_new_source(gvds_path_resolve(arena, NULL, "."));
    source.name = gvds_arena_string(arena, given->name);
    source.url = gvds_arena_string(arena, given->url);
    if (!source.folder || !source.name || !source.url)
        return false;
    source.folder = gvds_path_folder(arena, source.folder);
    struct gvds_source_config *namesake = find_source(config, source.name);
    if (namesake)
        *namesake = source;
    return source.folder && (namesake || GVDS_APPEND(arena, config->sources, source));
}

static bool check_names(const struct gvds_config *config, struct gvds_diag *diag)
{
    GVDS_EACH(source, config->sources)
        if (!*source->name || gvds_name_equal(source->name, GVDS_STATUS_SOURCE))
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "a source cannot be named \"%s\"",
                             source->name);
    return true;
}

static bool choose_default(struct gvds_config *config, const struct gvds_options *options,
                           struct gvds_arena *arena, struct gvds_diag *diag)
{
    if (!copy_option(options->default_source, &config->default_source, arena))
        return false;
    if (!is_given(config->default_source))
        config->default_source = config->sources.count == 1 ? config->sources.items->name : NULL;
    if (!config->default_source)
        return true;
    struct gvds_source_config *source = find_source(config, config->default_source);
    if (!source)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "the default source \"%s\" is not one of the sources",
                         config->default_source);
    config->default_source = source->name;
    return copy_option(options->user, &source->dsn_user, arena) &&
           copy_option(options->password, &source->dsn_password, arena);
}

static bool settle_cache(struct gvds_config *config, const struct gvds_options *options,
                         struct gvds_arena *arena)
{
    if (!config->cache.name && !copy_option(getenv("GVDS_CACHE_NAME"), &config->cache.name, arena))
        return false;
    GVDS_EACH(source, config->sources) {
        source->cache_name = config->cache.name;
        if (source->max_staleness_ms < 0)
            source->max_staleness_ms = options->has_max_staleness ? options->max_staleness_ms : 0;
        else if (options->has_max_staleness && options->max_staleness_ms < source->max_staleness_ms)
            source->max_staleness_ms = options->max_staleness_ms;
    }
    return true;
}

bool gvds_config_load(struct gvds_config *config, const struct gvds_options *options,
                      struct gvds_arena *arena, struct gvds_diag *diag)
{
    *config = (struct gvds_config){
        .connect_timeout_ms = 10000,
        .metadata_lease_ms = 60000,
        .memory_limit_mb = 512,
        .pending_writes_mb = 256,
        .long_text_chars = 65535,
        .cache = {.size_mb = 256,
                  .period_ms = 10000,
                  .peers = {.port = 7168, .ttl = 1, .heartbeat_ms = 1000}},
        .reads_cache = !options->no_cache,
    };
    if (is_given(options->config) && !gvds_config_read_file(config, options->config, arena, diag))
        return false;
    GVDS_EACH(given, options->sources)
        if (is_given(given->url) && !add_dsn_source(config, given, arena))
            return false;
    if (!config->sources.count && !is_given(options->config))
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "no source is configured: give Config=FILE or Source.NAME=URL");
    if (!config->sources.count)
        gvds_warn(diag, GVDS_STATE_WARNING, "%s lists no sources", options->config);
    if (options->connect_timeout_ms)
        config->connect_timeout_ms = options->connect_timeout_ms;
    return check_names(config, diag) && choose_default(config, options, arena, diag) &&
           settle_cache(config, options, arena);
}

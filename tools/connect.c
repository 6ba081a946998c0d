/* From the command's arguments to a session. */
#include <stdlib.h>

#include "base/os/file.h"
#include "odbcinst/keys.h"
#include "tools/command.h"
#include "tools/report.h"

const char *gvds_default_config(struct gvds_arena *arena)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (folder && *folder)
        return gvds_arena_format(arena, "%s/gvds/gvds.conf", folder);
    return home && *home ? gvds_arena_format(arena, "%s/.config/gvds/gvds.conf", home) : NULL;
}

static bool add_key(struct gvds_dsn *keys, enum gvds_dsn_key_id id, const char *value)
{
    return !value || gvds_dsn_add(keys, gvds_dsn_keys[id].name, value);
}

static bool add_arguments(struct gvds_dsn *keys, const struct gvds_arguments *arguments)
{
    GVDS_EACH(source, arguments->sources) {
        const char *key = gvds_arena_format(&keys->arena, "Source.%s", source->name);
        if (!key || !gvds_dsn_add(keys, key, source->url))
            return false;
    }
    return add_key(keys, GVDS_DSN_CONFIG, arguments->config) &&
           add_key(keys, GVDS_DSN_DEFAULT_SOURCE, arguments->default_source) &&
           add_key(keys, GVDS_DSN_READ_ONLY, arguments->read_only ? "on" : NULL);
}

static bool add_dsn(struct gvds_dsn *keys, const char *name, struct gvds_diag *diag)
{
    return gvds_dsn_load(keys, name, diag) &&
           (gvds_dsn_find(keys, "Driver") ||
            gvds_fail(diag, "IM002", "there is no DSN named %s: `odbcinst -q -s` lists them",
                      name));
}

static bool add_default_config(struct gvds_dsn *keys, struct gvds_diag *diag)
{
    const char *path = gvds_default_config(&keys->arena);
    if (path && gvds_path_exists(path))
        return add_key(keys, GVDS_DSN_CONFIG, path);
    return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                     "there is no configuration: run `gvds init`, or give --config, --dsn or "
                     "--source");
}

/* The arguments come first, since the first of two keys counts. */
static bool gather_keys(struct gvds_dsn *keys, const struct gvds_arguments *arguments,
                        struct gvds_diag *diag)
{
    if (!add_arguments(keys, arguments))
        return false;
    if (arguments->dsn)
        return add_dsn(keys, arguments->dsn, diag) && gvds_dsn_check(keys, diag);
    return arguments->config || arguments->sources.count || add_default_config(keys, diag);
}

struct gvds_session *gvds_command_connect(const struct gvds_arguments *arguments)
{
    struct gvds_dsn keys = {0};
    struct gvds_call call = {0};
    struct gvds_options options;
    struct gvds_session *session =
        gather_keys(&keys, arguments, &call.diag) && gvds_dsn_options(&keys, &options)
            ? gvds_session_open(&options, &call)
            : NULL;
    gvds_report_diag(&call.diag, "", session);
    gvds_arena_free(&keys.arena);
    return session;
}

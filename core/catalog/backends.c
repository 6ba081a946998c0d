#include "core/catalog/backends.h"

#include "base/os/file.h"
#include "base/os/module.h"

/* Other spellings of a module's name. What follows a `+` only chooses the transport. */
static const struct alias {
    const char *scheme, *module;
    bool is_secure;
} aliases[] = {
    {"postgres", "postgresql", false},      {"mariadb", "mysql", false},
    {"sqlite3", "sqlite", false},           {"rediss", "redis", true},
    {"opensearch", "elasticsearch", false},
};

static const struct alias *find_alias(const char *scheme)
{
    size_t size = strcspn(scheme, "+");
    for (size_t i = 0; i < GVDS_COUNT(aliases); i++)
        if (strlen(aliases[i].scheme) == size && memcmp(aliases[i].scheme, scheme, size) == 0)
            return &aliases[i];
    return NULL;
}

bool gvds_scheme_is_secure(const char *scheme)
{
    const struct alias *alias = find_alias(scheme);
    const char *transport = strchr(scheme, '+');
    return (alias && alias->is_secure) || (transport && strcmp(transport, "+https") == 0);
}

static const char *module_path(const char *scheme, struct gvds_arena *arena)
{
    const struct alias *alias = find_alias(scheme);
    const char *name = alias ? alias->module : scheme, *home = gvds_module_home(arena);
    return home ? gvds_arena_format(arena, "%s/backends/%.*s.so", home, (int)strcspn(name, "+"),
                                    name)
                : NULL;
}

bool gvds_scheme_check(const char *scheme, struct gvds_diag *diag)
{
    struct gvds_arena arena = {0};
    const char *path = module_path(scheme, &arena);
    bool ok = path && (gvds_path_exists(path) ||
                       gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                                 "no backend serves the scheme \"%s\"; those built in are "
                                 "postgresql, mysql, sqlite, mongodb, redis and elasticsearch",
                                 scheme));
    gvds_arena_free(&arena);
    return ok;
}

const struct gvds_backend *gvds_backend_load(const char *scheme, struct gvds_diag *diag)
{
    struct gvds_arena arena = {0};
    const char *path = module_path(scheme, &arena), *why = NULL;
    const struct gvds_backend *backend =
        path ? gvds_module_symbol(path, "gvds_backend", &why) : NULL;
    if (why)
        gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot load the backend: %s", why);
    if (backend && backend->abi != GVDS_BACKEND_ABI) {
        gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                  "%s was built for backend interface %u, and this is %u; rebuild it", path,
                  backend->abi, GVDS_BACKEND_ABI);
        backend = NULL;
    }
    gvds_arena_free(&arena);
    return backend;
}

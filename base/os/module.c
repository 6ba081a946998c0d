#include "base/os/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

#include "base/os/file.h"

static char own_path[PATH_MAX];

/* At load time, because the path may be relative and the host may change folder later. */
__attribute__((constructor)) static void find_own_path(void)
{
    Dl_info info;
    if (!dladdr(own_path, &info) || !realpath(info.dli_fname, own_path))
        own_path[0] = '\0';
}

const char *gvds_module_home(struct gvds_arena *arena)
{
    return own_path[0] ? gvds_path_folder(arena, own_path) : NULL;
}

const void *gvds_module_symbol(const char *path, const char *symbol, const char **why)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const void *address = library ? dlsym(library, symbol) : NULL;
    *why = address ? NULL : dlerror();
    return address;
}

/* Loading shared libraries, which then stay for the life of the process. */
#pragma once

#include "base/arena.h"

/* The absolute folder that libgvds was loaded from, or NULL. */
const char *gvds_module_home(struct gvds_arena *arena);
/* The address of `symbol` in the library at `path`, or NULL with the loader's words in `why`. */
const void *gvds_module_symbol(const char *path, const char *symbol, const char **why);

/* The `gvds` command: its arguments, and its subcommands. Each reports its own failures. */
#pragma once

#include "tools/printer.h"

struct gvds_arguments {
    const char *config, *dsn, *default_source; /* or NULL */
    struct GVDS_LIST(struct gvds_named_url) sources;
    bool read_only;
    const struct gvds_format *format;
    const char *operand; /* or NULL */
    struct gvds_arena arena;
};

bool gvds_command_init(struct gvds_arguments *arguments);
bool gvds_command_check(struct gvds_arguments *arguments);
bool gvds_command_sql(struct gvds_arguments *arguments);
bool gvds_command_cache_stats(struct gvds_arguments *arguments);
bool gvds_command_cache_clear(struct gvds_arguments *arguments);
bool gvds_command_cache_keygen(struct gvds_arguments *arguments);

/* The file that `gvds init` writes, and the others read when given no source. NULL on failure. */
const char *gvds_default_config(struct gvds_arena *arena);
/* Makes the private folders above `path`. A failure shows when the file is opened. */
void gvds_make_parents(struct gvds_arena *arena, const char *path);
/* Opens what the arguments name. They add to the keys of a DSN, and win over them. */
struct gvds_session *gvds_command_connect(const struct gvds_arguments *arguments);

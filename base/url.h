/* The URL of a source. No message repeats one, since it may hold a password. */
#pragma once

#include "base/diag.h"
#include "base/settings.h"

/* The scheme, in lower case. */
const char *gvds_url_scheme(const char *url, struct gvds_arena *arena, struct gvds_diag *diag);
/* Reads `scheme:path`. A relative path starts at `folder`. */
bool gvds_url_read_file(const char *url, const char *folder, struct gvds_settings *settings,
                        struct gvds_arena *arena, struct gvds_diag *diag);
/* Reads `scheme://user:password@host:port/path?options`, leaving what it lacks as it was. */
bool gvds_url_read_address(const char *url, const char *folder, struct gvds_settings *settings,
                           struct gvds_arena *arena, struct gvds_diag *diag);

/* The path of a database that lives in one connection's memory. */
#define GVDS_MEMORY_PATH ":memory:"

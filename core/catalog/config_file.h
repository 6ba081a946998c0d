/* The configuration file, in libconfig's syntax. */
#pragma once

#include "core/catalog/config.h"

/* Sets what the file gives. An error names the file and the line. */
bool gvds_config_read_file(struct gvds_config *config, const char *path, struct gvds_arena *arena,
                           struct gvds_diag *diag);

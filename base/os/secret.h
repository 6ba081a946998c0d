/* Small files that only their owner may read. */
#pragma once

#include "base/diag.h"

/* Never overwrites. `what` names the file in messages, as in "key file". */
bool gvds_secret_create(const char *what, const char *path, const char *bytes, size_t size,
                        struct gvds_diag *diag);
/* Reads up to `*size` bytes and sets it. Refuses a file that other users can read or write. */
bool gvds_secret_read(const char *what, const char *path, char *bytes, size_t *size,
                      struct gvds_diag *diag);

/* From the scheme of a URL to the module that serves it. */
#pragma once

#include "base/backend.h"

/* Checks that a module exists for the scheme, without loading it. */
bool gvds_scheme_check(const char *scheme, struct gvds_diag *diag);
/* Whether the scheme itself asks for TLS, as rediss and +https do. */
bool gvds_scheme_is_secure(const char *scheme);
const struct gvds_backend *gvds_backend_load(const char *scheme, struct gvds_diag *diag);

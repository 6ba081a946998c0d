/* What both backends ask of a source's URL. */
#pragma once

#include "base/diag.h"
#include "base/settings.h"

/* Refuses any option but the `count` that are `known`. */
bool gvds_wire_check_options(const struct gvds_settings *settings, const char *const *known,
                             size_t count, struct gvds_diag *diag);
/* Whether traffic to this host or socket path stays on the machine, and so needs no TLS. */
bool gvds_wire_is_local(const char *host);

/* The system's source of random bytes, which a fork does not repeat. */
#pragma once

#include "base/diag.h"

/* At most 256 bytes. */
bool gvds_random_bytes(void *bytes, size_t size, struct gvds_diag *diag);

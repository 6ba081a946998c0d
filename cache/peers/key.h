/* The secret that the hosts share. */
#pragma once

#include <stdint.h>

#include "base/diag.h"

struct gvds_peer_key {
    uint8_t cipher[32];
    char channel[40]; /* of the relay, so that hosts with other keys can use the same server */
};

bool gvds_peer_key_load(struct gvds_peer_key *key, const char *path, struct gvds_diag *diag);

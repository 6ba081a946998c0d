/* How to reach one source: its URL, taken apart and decoded, and its entry in the configuration. */
#pragma once

#include <stdint.h>

#include "base/list.h"

struct gvds_url_option {
    const char *name, *value;
};

/*
 * The core reads the usual spellings (tls=, ssl=, sslmode=, tlsCAFile=, rediss:, +https) into
 * this, and leaves them out of `options`. When `required`, the backend must verify the server's
 * certificate and name against `ca_file`, or else the system's authorities.
 */
struct gvds_tls {
    bool required, disabled;
    const char *ca_file, *cert_file, *key_file; /* absolute, or NULL */
};

struct gvds_settings {
    const char *name;
    const char *scheme;          /* in lower case, as written: "mariadb", "elasticsearch+http" */
    const char *user, *password; /* or NULL */
    const char *host;            /* "" if none; no brackets; may be a socket's path */
    int port;                    /* the backend's default if the URL has none */
    const char *other_hosts;     /* what follows the first comma of a list, or NULL */
    /* With a host, what follows its slash, perhaps "". With GVDS_CAN_OPEN_FILES, absolute. */
    const char *path;
    /* After the `?`. A backend refuses those that it does not know. */
    struct GVDS_LIST(struct gvds_url_option) options;
    struct gvds_tls tls;
    bool source_collation; /* text compares and sorts as the source does it */
    int64_t sample_size;   /* documents read to find a collection's fields */
};

#include "backends/wire/address.h"

#include <string.h>

#include "base/name.h"

bool gvds_wire_check_options(const struct gvds_settings *settings, const char *const *known,
                             size_t count, struct gvds_diag *diag)
{
    GVDS_EACH(option, settings->options) {
        const char *nearest = gvds_name_nearest(option->name, known, count);
        if (strcmp(nearest, option->name) != 0)
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "unknown option %s in the URL; the nearest is %s", option->name,
                             nearest);
    }
    return true;
}

bool gvds_wire_is_local(const char *host)
{
    bool is_numeric = !host[strspn(host, "0123456789.")];
    return !host[0] || host[0] == '/' || strcmp(host, "localhost") == 0 ||
           strcmp(host, "::1") == 0 || (is_numeric && strncmp(host, "127.", 4) == 0);
}

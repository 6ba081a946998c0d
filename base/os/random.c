#include "base/os/random.h"

#include <unistd.h>

bool gvds_random_bytes(void *bytes, size_t size, struct gvds_diag *diag)
{
    return getentropy(bytes, size) == 0 ||
           gvds_fail(diag, GVDS_STATE_GENERAL, "the system gave no random bytes");
}

#include "base/os/clock.h"

#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t gvds_clock_us(void)
{
    return read_us(CLOCK_BOOTTIME); /* a lease must also run out while the machine sleeps */
}

int64_t gvds_clock_ms(void)
{
    return gvds_clock_us() / 1000;
}

int64_t gvds_wall_clock_us(void)
{
    return read_us(CLOCK_REALTIME);
}

void gvds_sleep_ms(int duration_ms)
{
    nanosleep(&(struct timespec){duration_ms / 1000, duration_ms % 1000 * 1000000L}, NULL);
}

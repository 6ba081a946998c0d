#pragma once

#include <stdint.h>

/* Monotonic clocks, shared by every process of the host. */
int64_t gvds_clock_us(void);
int64_t gvds_clock_ms(void);
/* Microseconds since 1970 in UTC. */
int64_t gvds_wall_clock_us(void);
void gvds_sleep_ms(int duration_ms);

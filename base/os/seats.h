/*
 * Numbered seats that processes take, and lose when they end. A forked child has none of its
 * parent's. A process opens each file once, since closing it gives up every seat in it.
 */
#pragma once

#include "base/diag.h"

typedef int gvds_seats;

bool gvds_seats_open(gvds_seats *seats, const char *path, struct gvds_diag *diag);
void gvds_seats_close(gvds_seats seats);
/* Never waits. Succeeds also if this process has the seat already. */
bool gvds_seat_take(gvds_seats seats, size_t seat);
void gvds_seat_leave(gvds_seats seats, size_t seat);
/* Whether any other process has a seat. */
bool gvds_seats_are_shared(gvds_seats seats);

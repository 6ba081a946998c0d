/* Reading a handle's diagnostics, which leaves them as they are. */
#pragma once

#include "driver/text.h"

SQLRETURN gvds_diagnostics_get_record(SQLSMALLINT type, struct gvds_handle *handle,
                                      SQLSMALLINT number, void *state, SQLINTEGER *native,
                                      struct gvds_output message);
SQLRETURN gvds_diagnostics_get_field(SQLSMALLINT type, struct gvds_handle *handle,
                                     SQLSMALLINT number, SQLSMALLINT id, struct gvds_output value);

/* Dates and timestamps in the formats of a mapping. */
#pragma once

#include "backends/elasticsearch/traits.h"
#include "base/buffer.h"
#include "base/expr/scan.h"

/* Sets the value, whose kind is set already. Fails if that would lose anything. */
bool es_date_read(struct gvds_scanner in, enum es_date_format format, struct gvds_value *value);
/* Fails outside the years 1 to 9999. */
bool es_date_write(struct gvds_buffer *out, const struct gvds_value *value,
                   enum es_date_format format);

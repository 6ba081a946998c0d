/* MySQL's types, as a result and as the catalog describe them. */
#pragma once

#include "backends/mysql/link.h"

struct gvds_mysql_shape {
    enum enum_field_types wire;
    unsigned charset;
    uint32_t length; /* in bytes, as it would be shown */
    int32_t decimals;
    bool is_unsigned;
};

/* The type that holds every value of such a result column. */
struct gvds_type gvds_mysql_result_type(struct gvds_mysql_shape shape);
/* A probed column, without its name. */
struct gvds_column gvds_mysql_result_column(const struct gvds_mysql_field *field);

/*
 * Sets the type and traits of a column from its `native_type`, such as "decimal(9,2) unsigned".
 * Its comment may name a kind that the server lacks. `is_widened` is from gvds_mysql_widen.
 */
void gvds_mysql_type_column(struct gvds_column *column, const char *comment, bool is_widened);

/* Values to and from an application's C types, by appendix D of the ODBC reference. */
#pragma once

#include "driver/descriptor.h"

/* How one conversion went. Nothing is posted, since a rowset may go wrong a million times. */
enum gvds_verdict {
    GVDS_CONVERTED,
    GVDS_CUT_SHORT,
    GVDS_CUT_FRACTION,
    /* The rest are errors. */
    GVDS_NO_CONVERSION,
    GVDS_NO_INDICATOR,
    GVDS_WOULD_LOSE_DIGITS,
    GVDS_DOES_NOT_FIT,
    GVDS_BAD_DATETIME,
    GVDS_DATETIME_DOES_NOT_FIT,
    GVDS_INTERVAL_DOES_NOT_FIT,
    GVDS_BAD_TEXT,
    GVDS_BAD_ENCODING,
    GVDS_BAD_LENGTH,
    GVDS_NO_BUFFER,
    GVDS_NO_DEFAULT,
    GVDS_VALUE_TOO_LARGE,
    GVDS_CONVERSION_NO_MEMORY,
};

static inline bool gvds_verdict_is_error(enum gvds_verdict verdict)
{
    return verdict >= GVDS_NO_CONVERSION;
}

/* Posts the verdict on a column or a parameter, as `noun` says. Returns false for an error. */
bool gvds_verdict_post(struct gvds_handle *handle, enum gvds_verdict verdict, const char *noun,
                       SQLLEN row, size_t number);

/* One element of an application's buffer. */
struct gvds_shape {
    SQLSMALLINT code; /* never SQL_C_DEFAULT */
    struct gvds_c_type type;
    SQLSMALLINT precision, scale;
    SQLINTEGER leading_digits;
    bool has_scale;
    size_t capacity;          /* in bytes */
    struct gvds_arena *arena; /* for what a conversion makes on its way */
};
/* `sql_code` settles what SQL_C_DEFAULT means. */
struct gvds_shape gvds_shape_of(const struct gvds_binding *binding, SQLSMALLINT sql_code,
                                const struct gvds_dbc *dbc, struct gvds_arena *arena);

/* to_c.c */

/* Takes a value that is not NULL. Sets `length` only if the type's size varies. */
typedef enum gvds_verdict gvds_writer(const struct gvds_shape *shape,
                                      const struct gvds_value *value, void *data, SQLLEN *length);
gvds_writer *gvds_writer_for(enum gvds_kind kind, const struct gvds_shape *shape);

/* That of a bigint or a double to its own C type, which a loop may prefer to do in line. */
gvds_writer gvds_write_same_8_bytes;

/* from_c.c */

/* `size` counts only if the type's size varies. The value may borrow from `data`. */
enum gvds_verdict gvds_convert_from_c(const struct gvds_shape *shape, const void *data, size_t size,
                                      SQLSMALLINT sql_code, enum gvds_kind kind,
                                      struct gvds_value *value);

/* convert.c: what both directions share. Each of these converts `value` in place. */

enum gvds_verdict gvds_convert_cast(struct gvds_value *value, enum gvds_kind kind,
                                    struct gvds_arena *arena);
/* Text, a truth value or a number, to a decimal with `scale` digits after the point. */
enum gvds_verdict gvds_convert_to_scale(struct gvds_value *value, int scale,
                                        struct gvds_arena *arena);
/* Text (perhaps an escape clause), a date, a time or a timestamp, to any of the last three. */
enum gvds_verdict gvds_convert_moment(struct gvds_value *value, enum gvds_kind kind,
                                      struct gvds_arena *arena);

/* interval.c */

/* Text, an exact number or an interval, to an interval, read as the ODBC type `code` would. */
enum gvds_verdict gvds_convert_to_interval(struct gvds_value *value, SQLSMALLINT code,
                                           struct gvds_arena *arena);
/* An interval to a count of the one field that `code` has. */
enum gvds_verdict gvds_convert_interval_to_number(struct gvds_value *value, SQLSMALLINT code);
gvds_writer gvds_write_interval;
enum gvds_verdict gvds_read_interval_struct(const struct gvds_shape *shape, const void *data,
                                            struct gvds_value *value);

/* Descriptors: the one record of what is bound, whichever call bound it. */
#pragma once

#include "driver/text.h"
#include "driver/types.h"

/* A column or a parameter. Each member is the SQL_DESC_ field of its name. */
struct gvds_binding {
    SQLSMALLINT type, concise_type, interval_code;
    SQLSMALLINT precision, scale, parameter_type;
    SQLINTEGER interval_precision, radix;
    SQLULEN length;
    SQLLEN octet_length;
    char *data;
    SQLLEN *indicator, *octet_length_ptr;
    const char *name;
    bool has_scale; /* the application set one */
};

enum gvds_desc_role {
    GVDS_DESC_APPLICATION = 1, /* of rows or of parameters: an explicit one may serve as both */
    GVDS_DESC_IPD = 2,
    GVDS_DESC_IRD = 4, /* keeps no records: they are worked out from the result when asked for */
};

struct gvds_desc {
    struct gvds_handle handle;
    enum gvds_desc_role role;
    struct gvds_stmt *owner; /* NULL if the application allocated it */
    SQLULEN array_size;
    SQLUSMALLINT *statuses;
    SQLLEN *bind_offset;
    SQLINTEGER bind_type;
    SQLULEN *processed;
    struct GVDS_LIST(struct gvds_binding) records; /* from column or parameter 1 */
    struct gvds_arena arena;
};

void gvds_desc_init(struct gvds_desc *desc, enum gvds_desc_role role, struct gvds_stmt *owner);
void gvds_desc_release(struct gvds_desc *desc);
struct gvds_desc *gvds_desc_new(struct gvds_dbc *dbc);
void gvds_desc_free(struct gvds_desc *desc);

/* A record with only its defaults. */
struct gvds_binding gvds_desc_blank(const struct gvds_desc *desc);
bool gvds_desc_resize(struct gvds_desc *desc, size_t count);
/* Record `number`, which is about to be changed, or NULL. */
struct gvds_binding *gvds_desc_change(struct gvds_desc *desc, size_t number);
/* Sets the concise type, and resets the fields that ODBC ties to it. */
void gvds_binding_set_type(struct gvds_binding *binding, SQLSMALLINT code);

/* Where the buffers of each row or set are, given where those of the first are. */
struct gvds_strides {
    size_t data, length;
};
static inline struct gvds_strides gvds_desc_strides(const struct gvds_desc *desc,
                                                    size_t element_bytes)
{
    size_t row_bytes = (size_t)desc->bind_type;
    return row_bytes ? (struct gvds_strides){row_bytes, row_bytes}
                     : (struct gvds_strides){element_bytes, sizeof(SQLLEN)};
}

/* With a bind offset, `base` may be a small number that is no address by itself. */
static inline void *gvds_address_at(const void *base, size_t offset)
{
    return (void *)((uintptr_t)base + offset); // NOLINT(performance-no-int-to-ptr)
}

bool gvds_stmt_bind_column(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT c_type,
                           SQLPOINTER data, SQLLEN capacity, SQLLEN *indicator);
bool gvds_stmt_bind_parameter(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLSMALLINT direction,
                              SQLSMALLINT c_type, SQLSMALLINT sql_type, SQLULEN size,
                              SQLSMALLINT digits, SQLPOINTER data, SQLLEN capacity,
                              SQLLEN *indicator);

/* fields.c */

/* A field of the header, which `id` must be. */
SQLULEN gvds_desc_header(const struct gvds_desc *desc, SQLSMALLINT id);
/* A number or a pointer comes in place of `value.text`. */
bool gvds_desc_set_field(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT id,
                         struct gvds_input value);
bool gvds_desc_get_field(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT id,
                         struct gvds_output value);
bool gvds_desc_set_record(struct gvds_desc *desc, SQLSMALLINT number, SQLSMALLINT type,
                          SQLSMALLINT subtype, SQLLEN octet_length, SQLSMALLINT precision,
                          SQLSMALLINT scale, SQLPOINTER data, SQLLEN *length, SQLLEN *indicator);
bool gvds_desc_get_record(struct gvds_desc *desc, SQLSMALLINT number, struct gvds_output name,
                          SQLSMALLINT *type, SQLSMALLINT *subtype, SQLLEN *octet_length,
                          SQLSMALLINT *precision, SQLSMALLINT *scale, SQLSMALLINT *nullable);
bool gvds_desc_copy(struct gvds_desc *target, struct gvds_desc *source);
bool gvds_stmt_column_attribute(struct gvds_stmt *stmt, SQLUSMALLINT number, SQLUSMALLINT id,
                                struct gvds_output text, SQLLEN *numeric);

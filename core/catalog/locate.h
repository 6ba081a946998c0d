/* From a short name to one table. docs/architecture.md gives the rules and their reasons. */
#pragma once

#include "core/catalog/catalog.h"

struct gvds_located {
    struct gvds_source *source;
    struct gvds_known_table *known; /* the caller releases it */
};

/* `used` has columns that the table must have, to choose between candidates. */
bool gvds_locate(struct gvds_catalog *catalog, const struct gvds_table_name *name,
                 struct gvds_names used, struct gvds_located *located, struct gvds_call *call);

/*
 * Where DDL on the name goes: the named source or else the default, and the schema as that source
 * spells it, or NULL for its default. If `must_exist`, also looks for the table there, now, and
 * leaves `known` NULL if there is none.
 */
bool gvds_locate_place(struct gvds_catalog *catalog, const struct gvds_table_name *name,
                       bool must_exist, const char **schema, struct gvds_located *located,
                       struct gvds_arena *arena, struct gvds_call *call);

/* Posts 42S02. */
bool gvds_fail_no_table(struct gvds_diag *diag, const struct gvds_table_name *name);
/* The table that has this index, or NULL. A NULL schema is the source's default. */
bool gvds_locate_index(struct gvds_source *source, const char *schema, const char *name,
                       const struct gvds_table **indexed, struct gvds_arena *arena,
                       struct gvds_call *call);

/* Lists of named things, searched as SQL matches names, in logarithmic time when they are long. */
#pragma once

#include "base/expr/expr.h"
#include "base/name.h"

/* A column that a statement can name: of a table, of a join, or of a query's result. */
struct gvds_field {
    const char *name;
    struct gvds_expr *expr; /* for a table's column, NULL until it is first read */
    bool is_quoted;         /* an alias that was written in quotes */
    bool is_unlisted;       /* `*` leaves it out */
    bool is_internal;       /* nothing can name it */
    bool is_merged;         /* USING has replaced it, so only a qualified name finds it */
};

/* All zeros is an empty list. */
struct gvds_fields {
    struct gvds_field *items;
    size_t count, capacity;
    struct gvds_field **sorted; /* by name; kept only while `count` is `sorted_count` */
    size_t sorted_count;
    unsigned searches;
};

/* All zeros but `name` starts a search, which may go on through several lists. */
struct gvds_field_search {
    struct gvds_name name;
    bool skips_merged;
    enum gvds_match match;
    struct gvds_field *field; /* the best match so far */
    bool is_ambiguous;        /* a different field matches as well */
};

/* Whether the list has a better match than the search had. */
bool gvds_fields_search(struct gvds_fields *fields, struct gvds_field_search *search,
                        struct gvds_arena *arena);
/* A name that two of the fields share, or NULL. Only quoted names may differ by case alone. */
const char *gvds_fields_repeat(struct gvds_fields *fields, struct gvds_arena *arena);

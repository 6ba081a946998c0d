/* What a mapping says of a table and its columns, packed into their `traits`. */
#pragma once

#include "base/table.h"

enum es_role {
    ES_FIELD,
    ES_ID,
    ES_DOC,
    ES_RECORD,
    ES_INDEX, /* these two only in native() */
    ES_SCORE,
};

/* What the index holds for a value, and so what it can be asked. */
enum es_terms {
    ES_TERMS_NONE,       /* nothing that we can rely on */
    ES_TERMS_OPAQUE,     /* only that there is a value, as for analysed text */
    ES_TERMS_NORMALIZED, /* equal values have equal terms, in some other order */
    ES_TERMS_KEYWORD,
    ES_TERMS_BOOLEAN,
    ES_TERMS_INTEGER, /* a fraction is cut off */
    ES_TERMS_DOUBLE,  /* these round */
    ES_TERMS_FLOAT,
    ES_TERMS_HALF_FLOAT,
    ES_TERMS_SCALED,
    ES_TERMS_MILLISECONDS,
    ES_TERMS_NANOSECONDS,
};

enum es_date_format {
    ES_DATE_ISO, /* or else milliseconds */
    ES_DATE_MILLISECONDS,
    ES_DATE_SECONDS,
};

enum {
    ES_NO_BOUND = 0xFFFF,
    ES_LARGEST_PAGE = 5000,
    ES_MAX_ID_BYTES = 512,
};

/* Every table starts with these columns. */
enum {
    ES_ID_COLUMN,
    ES_RECORD_COLUMN,
    ES_DOC_COLUMN,
};

/* A column's `collation` is the name of a keyword subfield to search in its place, or NULL. */
union es_column_traits {
    uint32_t bits;
    struct {
        unsigned role : 3;
        unsigned terms : 4;
        unsigned date_format : 2;
        unsigned is_partial : 1;     /* some values may be missing from the index */
        unsigned indexes_null : 1;   /* null_value */
        unsigned is_primary_key : 1; /* _id is derived from it */
        unsigned is_declared : 1;    /* by CREATE TABLE */
        unsigned bound : 16;         /* ignore_above; or the scaling factor, rounded down */
    };
};

union es_table_traits {
    uint32_t bits;
    struct {
        unsigned page_limit : 13;    /* the most hits that one search may ask for */
        unsigned terms_exponent : 5; /* a terms query may have 2 to this power */
        unsigned is_direct : 1;      /* one index of one shard: an id alone finds its document */
        unsigned is_lax : 1;         /* documents may hold values that were never indexed */
        unsigned has_phantoms : 1;   /* the index may hold values that _source lacks */
        unsigned has_cut_source : 1; /* _source is disabled or filtered */
    };
};

static inline union es_column_traits es_column_traits(const struct gvds_column *column)
{
    return (union es_column_traits){column->traits};
}

static inline union es_table_traits es_table_traits(const struct gvds_table *table)
{
    return (union es_table_traits){table->traits};
}

/* A column that is no field. */
static inline struct gvds_column es_own_column(const char *name, enum gvds_kind kind,
                                               enum es_role role, unsigned flags)
{
    union es_column_traits traits = {.role = role};
    return (struct gvds_column){
        .name = name, .type.kind = kind, .flags = flags, .traits = traits.bits};
}

/* The record column's `native_type` names the table's misfits, and changes with its indexes. */
static inline const char *es_misfits_name(const struct gvds_table *table)
{
    return table->columns.items[ES_RECORD_COLUMN].native_type;
}

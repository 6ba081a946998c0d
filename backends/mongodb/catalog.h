/* Listing and describing collections. */
#pragma once

#include "backends/mongodb/path.h"

bool gvds_mongo_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                     struct gvds_call *call);
/* Appends the collections and views of one database. */
bool gvds_mongo_list_database(struct gvds_link *link, const char *database,
                              struct gvds_entries *entries, struct gvds_arena *arena,
                              struct gvds_call *call);
bool gvds_mongo_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                         struct gvds_table **tables, struct gvds_arena *arena,
                         struct gvds_call *call);
/* As gvds_record_methods has it. */
bool gvds_mongo_discover(const struct gvds_table *table, const struct gvds_value *record,
                         struct gvds_columns *found, struct gvds_arena *arena);
/* Whether the server keeps the collection for itself, and may change it with no logged write. */
bool gvds_mongo_is_system(const char *database, const char *collection);

/* Each sets the table's flags from its line of listCollections. A view's reads more such lines. */
void gvds_mongo_judge_collection(struct gvds_table *table, const bson_t *info);
bool gvds_mongo_judge_view(struct gvds_link *link, struct gvds_table *view, const bson_t *info,
                           struct gvds_call *call);

/*
 * CREATE TABLE keeps its declaration in a $jsonSchema validator, where each property's title is
 * its SQL type, and its primary key in a unique index of this name.
 */
#define GVDS_MONGO_PRIMARY_INDEX "PRIMARY"
bool gvds_mongo_write_schema(const struct gvds_table *table, bson_t *schema);
/* Notes the fields that any schema names, and appends the columns that one of ours declares. */
bool gvds_mongo_read_schema(const bson_t *schema, struct gvds_fields *fields,
                            struct gvds_columns *declared, struct gvds_arena *arena);

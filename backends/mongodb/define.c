/* CREATE and DROP. The server lets most of them repeat in silence, so each looks first. */
#include "backends/mongodb/catalog.h"
#include "backends/mongodb/program.h"

struct job {
    struct gvds_link *link;
    struct gvds_call *call;
    const struct gvds_request *request;
    const struct gvds_definition *definition;
    const char *database;
    struct gvds_entries entries; /* of the database */
};

static bool refuse(struct gvds_diag *diag, const char *what)
{
    return gvds_fail(diag, GVDS_STATE_UNSUPPORTED, "MongoDB cannot enforce %s", what);
}

static bool check_name(const char *name, bool may_nest, struct gvds_diag *diag)
{
    return (gvds_mongo_is_plain_name(name) && strcmp(name, "_doc") != 0 &&
            (may_nest || !strchr(name, '.'))) ||
           gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                     "MongoDB cannot take the column name \"%s\" here", name);
}

static bool check_unique(const struct gvds_column *column, struct gvds_diag *diag)
{
    return (column->type.kind != GVDS_JSON && column->type.kind != GVDS_INTERVAL) ||
           refuse(diag, "uniqueness of JSON or intervals");
}

static bool check_table(const struct gvds_definition *definition, struct gvds_diag *diag)
{
    const struct gvds_table *table = definition->subject->table;
    if (definition->checks.count || table->foreign_keys.count)
        return refuse(diag, definition->checks.count ? "a CHECK constraint" : "a foreign key");
    GVDS_EACH(value, definition->defaults)
        if (*value && !((*value)->op == GVDS_OP_CONST && gvds_is_null(&(*value)->value)))
            return refuse(diag, "a DEFAULT");
    GVDS_EACH(column, table->columns) {
        if (column->flags & (GVDS_COLUMN_AUTO | GVDS_COLUMN_READ_ONLY))
            return refuse(diag, "a generated column");
        if (!check_name(column->name, false, diag))
            return false;
    }
    GVDS_EACH(index, table->indexes)
        GVDS_EACH(column, index->columns)
            if (!check_unique(&table->columns.items[*column], diag))
                return false;
    return true;
}

static bool check_view(const struct gvds_request *request, struct gvds_diag *diag)
{
    const struct gvds_query *query = request->query;
    bool is_plain = query->from && query->from->kind == GVDS_RELATION_TABLE &&
                    gvds_query_is_projection(query) && !query->order.count && !query->limit &&
                    !query->offset;
    GVDS_EACH(filter, query->filters)
        is_plain = is_plain &&
                   gvds_filter_judge(query->from, *filter, gvds_mongo_judge) == GVDS_PUSH_EXACT;
    GVDS_EACH(output, query->outputs)
        is_plain = is_plain &&
                   !(gvds_column_of(*output)->traits & (GVDS_MONGO_UNREACHABLE | GVDS_MONGO_WHOLE));
    if (!is_plain)
        return gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                         "a MongoDB view can only pick fields of one collection, and compare "
                         "them with constants");
    GVDS_EACH(column, request->definition.subject->table->columns)
        if (!check_name(column->name, true, diag))
            return false;
    return true;
}

static const struct gvds_column *indexed_column(const struct gvds_definition *definition,
                                                const struct gvds_index_key *key)
{
    static const struct gvds_column unsampled = {.type.kind = GVDS_TEXT};
    const struct gvds_table *table = definition->subject->table;
    size_t index;
    return gvds_table_find_column(table, key->column, &index) ? &table->columns.items[index]
                                                              : &unsampled;
}

bool gvds_mongo_check_definition(const struct gvds_request *request, struct gvds_diag *diag)
{
    const struct gvds_definition *definition = &request->definition;
    if (request->kind == GVDS_REQUEST_CREATE_TABLE)
        return check_table(definition, diag);
    if (request->kind == GVDS_REQUEST_CREATE_VIEW)
        return check_view(request, diag);
    GVDS_EACH(key, definition->keys)
        if (!check_name(key->column, true, diag) ||
            (definition->unique && !check_unique(indexed_column(definition, key), diag)))
            return false;
    return true;
}

static bool change(struct job *job, bson_t *command)
{
    return gvds_mongo_write(job->link, job->database, command, job->call);
}

static const struct gvds_entry *find_entry(const struct job *job)
{
    GVDS_EACH(entry, job->entries)
        if (strcmp(entry->name, job->definition->name) == 0)
            return entry;
    return NULL;
}

static bool fail_exists(const struct job *job)
{
    return gvds_fail(&job->call->diag, GVDS_STATE_TABLE_EXISTS, "%s.%s already exists",
                     job->database, job->definition->name);
}

/* One index of createIndexes. A unique one leaves out NULLs, which the server takes as equal. */
struct index_spec {
    bson_t keys, present;
    struct gvds_buffer name;
};

static void begin_index(struct index_spec *spec)
{
    bson_init(&spec->keys);
    bson_init(&spec->present);
    spec->name = (struct gvds_buffer){0};
}

static void add_index_key(struct index_spec *spec, const char *name, unsigned flags,
                          bool descending)
{
    gvds_buffer_format(&spec->name, "%s_", name);
    BSON_APPEND_INT32(&spec->keys, name, descending ? -1 : 1);
    if (flags & GVDS_COLUMN_NOT_NULL)
        return;
    bson_t test;
    BSON_APPEND_DOCUMENT_BEGIN(&spec->present, name, &test);
    gvds_mongo_append_types(&test, "$type", GVDS_MONGO_ARRAY, false);
    bson_append_document_end(&spec->present, &test);
}

static bool create_index(struct job *job, const char *collection, struct index_spec *spec,
                         const char *name, bool unique)
{
    gvds_buffer_add_string(&spec->name, unique ? "key" : "idx");
    bool ok = gvds_buffer_string(&spec->name);
    if (ok) {
        bson_t *index = BCON_NEW("key", BCON_DOCUMENT(&spec->keys), "name",
                                 BCON_UTF8(name ? name : spec->name.bytes));
        if (unique)
            BSON_APPEND_BOOL(index, "unique", true);
        if (unique && !bson_empty(&spec->present))
            BSON_APPEND_DOCUMENT(index, "partialFilterExpression", &spec->present);
        ok = change(job, BCON_NEW("createIndexes", BCON_UTF8(collection), "indexes", "[",
                                  BCON_DOCUMENT(index), "]"));
        bson_destroy(index);
    }
    bson_destroy(&spec->keys);
    bson_destroy(&spec->present);
    gvds_buffer_free(&spec->name);
    return ok;
}

static bool create_constraint(struct job *job, const struct gvds_index *index)
{
    const struct gvds_column *columns = job->definition->subject->table->columns.items;
    if (index->columns.count == 1 && gvds_mongo_is_key(&columns[index->columns.items[0]]))
        return true;
    struct index_spec spec;
    begin_index(&spec);
    GVDS_EACH(column, index->columns)
        add_index_key(&spec, columns[*column].name, columns[*column].flags, false);
    return create_index(job, job->definition->name, &spec,
                        index->primary ? GVDS_MONGO_PRIMARY_INDEX : index->name, true);
}

static bool create_table(struct job *job)
{
    const char *name = job->definition->name;
    const struct gvds_table *table = job->definition->subject->table;
    if (find_entry(job))
        return job->definition->if_needed || fail_exists(job);
    bson_t schema = BSON_INITIALIZER;
    bool ok = gvds_mongo_write_schema(table, &schema) &&
              change(job, BCON_NEW("create", BCON_UTF8(name), "validator", "{", "$jsonSchema",
                                   BCON_DOCUMENT(&schema), "}"));
    bson_destroy(&schema);
    if (!ok)
        return false;
    GVDS_EACH(index, table->indexes)
        ok = ok && create_constraint(job, index);
    if (!ok && !job->link->is_lost)
        change(job, BCON_NEW("drop", BCON_UTF8(name)));
    return ok;
}

static bool write_pipeline(struct job *job, bson_t *pipeline)
{
    const struct gvds_query *query = job->request->query;
    struct gvds_arena *arena = &job->link->arena;
    struct gvds_mongo_filter writer = {query->from->table, arena, &job->call->diag, true};
    struct gvds_condition condition, bound;
    bson_t filter = BSON_INITIALIZER, fields = BSON_INITIALIZER;
    bool ok =
        gvds_condition_reduce(query->from, query->filters, gvds_mongo_judge, &condition, arena) &&
        gvds_condition_bind(&condition, NULL, &bound, arena) &&
        gvds_mongo_write_filter(&writer, &bound, &filter);
    for (size_t i = 0; ok && i < query->outputs.count; i++) {
        const char *path =
            gvds_arena_format(arena, "$%s", gvds_column_of(query->outputs.items[i])->name);
        ok = path &&
             bson_append_utf8(&fields, job->definition->subject->table->columns.items[i].name, -1,
                              path, -1);
    }
    if (!bson_has_field(&fields, "_id"))
        BSON_APPEND_BOOL(&fields, "_id", false);
    BCON_APPEND(pipeline, "0", "{", "$match", BCON_DOCUMENT(&filter), "}", "1", "{", "$project",
                BCON_DOCUMENT(&fields), "}");
    bson_destroy(&filter);
    bson_destroy(&fields);
    return ok;
}

static bool create_view(struct job *job)
{
    const struct gvds_table *table = job->request->query->from->table;
    const struct gvds_entry *old = find_entry(job);
    if (old && !(old->is_view && job->definition->if_needed))
        return fail_exists(job);
    if (strcmp(table->schema, job->database) != 0)
        return gvds_fail(&job->call->diag, GVDS_STATE_UNSUPPORTED,
                         "a MongoDB view must be in the database of its collection");
    bson_t pipeline = BSON_INITIALIZER;
    bool ok =
        write_pipeline(job, &pipeline) &&
        change(job, BCON_NEW(old ? "collMod" : "create", BCON_UTF8(job->definition->name), "viewOn",
                             BCON_UTF8(table->name), "pipeline", BCON_ARRAY(&pipeline)));
    bson_destroy(&pipeline);
    return ok;
}

static bool drop_collection(struct job *job)
{
    const char *name = job->definition->name;
    const struct gvds_entry *entry = find_entry(job);
    bool is_view = job->request->kind == GVDS_REQUEST_DROP_VIEW;
    if (!entry)
        return job->definition->if_needed || gvds_fail(&job->call->diag, GVDS_STATE_NO_SUCH_TABLE,
                                                       "%s.%s does not exist", job->database, name);
    if (entry->is_view != is_view)
        return gvds_fail(&job->call->diag, GVDS_STATE_SYNTAX, "%s.%s is not a %s", job->database,
                         name, is_view ? "view" : "table");
    return change(job, BCON_NEW("drop", BCON_UTF8(name)));
}

static bool has_index(struct job *job, const char *collection, bool *has)
{
    bson_t info;
    bool ok = gvds_mongo_run(job->link, job->database,
                             BCON_NEW("listIndexes", BCON_UTF8(collection)), job->call);
    *has = false;
    while (gvds_mongo_each(job->link, &info, &ok, job->call)) {
        const char *name = gvds_bson_text(&info, "name");
        *has |= name && job->definition->name && strcmp(name, job->definition->name) == 0;
    }
    return ok;
}

static bool create_named_index(struct job *job)
{
    const struct gvds_definition *definition = job->definition;
    const char *collection = definition->subject->table->name;
    bool exists;
    if (!has_index(job, collection, &exists))
        return false;
    if (exists)
        return definition->if_needed || gvds_fail(&job->call->diag, GVDS_STATE_INDEX_EXISTS,
                                                  "index %s already exists", definition->name);
    struct index_spec spec;
    begin_index(&spec);
    GVDS_EACH(key, definition->keys)
        add_index_key(&spec, key->column, indexed_column(definition, key)->flags, key->descending);
    return create_index(job, collection, &spec, definition->name, definition->unique);
}

static bool drop_index(struct job *job)
{
    const struct gvds_definition *definition = job->definition;
    const char *owner = NULL;
    GVDS_EACH(entry, job->entries) {
        bool has;
        if (entry->is_view ||
            (definition->subject ? strcmp(entry->name, definition->subject->table->name) != 0
                                 : entry->is_system))
            continue;
        if (!has_index(job, entry->name, &has))
            return false;
        if (has && owner)
            return gvds_fail(&job->call->diag, GVDS_STATE_SYNTAX,
                             "both %s and %s have an index %s: add ON and the table", owner,
                             entry->name, definition->name);
        owner = has ? entry->name : owner;
    }
    if (!owner)
        return definition->if_needed || gvds_fail(&job->call->diag, GVDS_STATE_NO_SUCH_INDEX,
                                                  "index %s does not exist", definition->name);
    return change(job, BCON_NEW("dropIndexes", BCON_UTF8(owner), "index", "[",
                                BCON_UTF8(definition->name), "]"));
}

bool gvds_mongo_start_definition(struct gvds_link *link, const struct gvds_value *params,
                                 struct gvds_call *call)
{
    static bool (*const actions[])(struct job *) = {
        [GVDS_REQUEST_CREATE_TABLE] = create_table,
        [GVDS_REQUEST_CREATE_INDEX] = create_named_index,
        [GVDS_REQUEST_CREATE_VIEW] = create_view,
        [GVDS_REQUEST_DROP_TABLE] = drop_collection,
        [GVDS_REQUEST_DROP_INDEX] = drop_index,
        [GVDS_REQUEST_DROP_VIEW] = drop_collection,
    };
    (void)params;
    const struct gvds_request *request = link->program->request;
    struct job job = {link, call, request, &request->definition, link->program->database, {0}};
    return gvds_mongo_list_database(link, job.database, &job.entries, &link->arena, call) &&
           actions[request->kind](&job);
}

/* A collection as a table: its declared and sampled fields, and its indexes. */
#include "backends/mongodb/catalog.h"

enum {
    BULKY_BYTES = 1024,
};

struct survey {
    struct gvds_link *link;
    struct gvds_call *call;
    struct gvds_arena *arena;
    struct gvds_table *table;
    const char *memory_name;
    struct gvds_fields fields;
    struct gvds_columns declared;
    int64_t sampled;
};

static bool note_field(struct survey *survey, const char *name)
{
    return gvds_fields_note(&survey->fields, name, strlen(name), 0, survey->arena);
}

/* The fields of a view that ends by naming them, so that it has them even while it is empty. */
static bool note_view_fields(struct survey *survey, const bson_t *info)
{
    bson_t pipeline, stage, names = BSON_INITIALIZER;
    bson_iter_t iter;
    gvds_bson_part(info, "options.pipeline", &pipeline);
    GVDS_BSON_EACH(iter, &pipeline) {
        gvds_bson_view(bson_iter_value(&iter), &stage);
        gvds_bson_part(&stage, "$project", &names);
    }
    GVDS_BSON_EACH(iter, &names)
        if (BSON_ITER_HOLDS_UTF8(&iter) && !note_field(survey, bson_iter_key(&iter)))
            return false;
    return true;
}

static bool read_info(struct survey *survey, const bson_t *info)
{
    struct gvds_table *table = survey->table;
    const char *locale = gvds_bson_text(info, "options.collation.locale");
    if (locale && strcmp(locale, "simple") != 0)
        table->traits = GVDS_MONGO_HAS_COLLATION |
                        (survey->link->site->settings->source_collation ? 0 : GVDS_MONGO_COLLATED);
    /* With its UUID, or a view's definition, so that nothing is remembered past a DROP. */
    bson_t part;
    struct gvds_buffer name = {0};
    gvds_bson_part(info, table->is_view ? "options" : "info", &part);
    bson_value_t identity = gvds_bson_value(&part);
    gvds_buffer_format(&name, "%s.%s ", table->schema, table->name);
    gvds_mongo_write_json(&name, &identity);
    survey->memory_name =
        name.failed ? NULL : gvds_arena_text(survey->arena, name.bytes, name.size);
    gvds_buffer_free(&name);
    gvds_bson_part(info, "options.validator.$jsonSchema", &part);
    bool leads_with_key = !table->is_view && !bson_has_field(&part, "properties._id");
    return survey->memory_name && (!leads_with_key || note_field(survey, "_id")) &&
           gvds_mongo_read_schema(&part, &survey->fields, &survey->declared, survey->arena) &&
           note_view_fields(survey, info);
}

/* A login that may read a collection but not its options is taken to have a collation. */
static bool find_info(struct survey *survey, bool *exists)
{
    struct gvds_table *table = survey->table;
    bson_t info, *command = BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name",
                                     BCON_UTF8(table->name), "}");
    bool ok = gvds_mongo_run(survey->link, table->schema, command, survey->call);
    *exists = !ok && gvds_mongo_forgive(&survey->call->diag, GVDS_MONGO_UNAUTHORIZED);
    if (*exists) {
        table->traits = GVDS_MONGO_HAS_COLLATION | GVDS_MONGO_COLLATED;
        survey->memory_name = gvds_arena_format(survey->arena, "%s.%s", table->schema, table->name);
        return survey->memory_name;
    }
    *exists = gvds_mongo_each(survey->link, &info, &ok, survey->call);
    if (!*exists)
        return ok;
    const char *type = gvds_bson_text(&info, "type");
    table->is_view = type && strcmp(type, "view") == 0;
    if (!read_info(survey, &info))
        return false;
    if (table->is_view)
        return gvds_mongo_judge_view(survey->link, table, &info, survey->call);
    gvds_mongo_judge_collection(table, &info);
    return true;
}

static bool observe_all(struct survey *survey, bson_t *command)
{
    bson_t document;
    bool ok = gvds_mongo_run(survey->link, survey->table->schema, command, survey->call);
    while (gvds_mongo_each(survey->link, &document, &ok, survey->call)) {
        survey->sampled++;
        if (document.len > BULKY_BYTES)
            survey->table->traits |= GVDS_MONGO_BULKY;
        ok = gvds_mongo_observe(&survey->fields, &document, survey->arena);
    }
    return ok;
}

static bool observe_end(struct survey *survey, int direction, int64_t count)
{
    bson_t *command = BCON_NEW("find", BCON_UTF8(survey->table->name), "limit", BCON_INT64(count),
                               "batchSize", BCON_INT64(count + 1));
    if (direction < 0)
        BCON_APPEND(command, "sort", "{", "$natural", BCON_INT32(direction), "}");
    return observe_all(survey, command);
}

static bool observe_random(struct survey *survey, int64_t count)
{
    return observe_all(survey, BCON_NEW("aggregate", BCON_UTF8(survey->table->name), "pipeline",
                                        "[", "{", "$sample", "{", "size", BCON_INT64(count), "}",
                                        "}", "]", "allowDiskUse", BCON_BOOL(true), "cursor", "{",
                                        "batchSize", BCON_INT64(count + 1), "}"));
}

static bool count_rows(struct survey *survey)
{
    struct gvds_table *table = survey->table;
    if (!gvds_mongo_run(survey->link, table->schema, BCON_NEW("count", BCON_UTF8(table->name)),
                        survey->call))
        return false;
    table->rows = (double)gvds_bson_integer(&survey->link->cursor.reply, "n");
    return true;
}

/*
 * Reads a small collection whole. Of a large one, reads the oldest quarter of the sample, the
 * newest quarter and a random half. What the site remembers goes before the parts that vary, so
 * that the columns keep their order.
 */
static bool sample(struct survey *survey)
{
    struct gvds_misfits *memory = &survey->link->site->misfits;
    int64_t size = BSON_MIN(BSON_MAX(survey->link->site->settings->sample_size, 1), INT32_MAX);
    bool is_spread = survey->table->rows > (double)size;
    int64_t quarter = (size + 3) / 4;
    if (!observe_end(survey, 1, is_spread ? quarter : size))
        return false;
    bool is_complete = !is_spread && survey->sampled < size;
    if (is_complete && survey->sampled && !survey->declared.count)
        gvds_misfits_forget(memory, survey->memory_name);
    return gvds_misfits_recall(memory, survey->memory_name, &survey->fields, survey->arena) &&
           (!is_spread ||
            (observe_end(survey, -1, quarter) && observe_random(survey, 2 * quarter)));
}

/* Marks the fields that hold the named one, and returns what was seen in them. */
static uint32_t mark_parents(struct survey *survey, const char *name, bool *has_children)
{
    uint32_t seen = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
            continue;
        }
        const struct gvds_field *parent =
            *at == '.' ? gvds_fields_find(&survey->fields, name, (size_t)(at - name)) : NULL;
        if (parent) {
            seen |= parent->seen;
            has_children[parent - survey->fields.list.items] = true;
        }
    }
    return seen;
}

static struct gvds_column infer_column(const struct gvds_field *field)
{
    struct gvds_column column = {.name = field->name,
                                 .type.kind = gvds_mongo_kind(field->seen),
                                 .traits =
                                     (field->seen & ~GVDS_MONGO_MISFIT) | GVDS_MONGO_SEEN_NULL};
    if (!gvds_mongo_is_plain_name(field->name))
        column.traits |= GVDS_MONGO_UNREACHABLE;
    return column;
}

static void complete_key(struct gvds_column *key, uint32_t seen, bool is_declared_table)
{
    if (!(seen & GVDS_MONGO_SEEN_NULL))
        key->flags |= GVDS_COLUMN_NOT_NULL;
    if (key->traits & GVDS_MONGO_DECLARED)
        return;
    key->traits &= ~GVDS_MONGO_SEEN_NULL;
    if (!seen)
        key->traits |= GVDS_MONGO_OBJECT_ID;
    if (key->type.kind == GVDS_TEXT)
        key->flags |= GVDS_COLUMN_AUTO;
    if (is_declared_table)
        key->flags |= GVDS_COLUMN_UNLISTED;
}

/* A declaration holds until a stored value breaks it. */
static void apply_declarations(struct survey *survey)
{
    GVDS_EACH(declared, survey->declared) {
        struct gvds_field *field =
            gvds_fields_find(&survey->fields, declared->name, strlen(declared->name));
        struct gvds_column *column =
            &survey->table->columns.items[field - survey->fields.list.items];
        uint32_t allowed = gvds_mongo_usual_types(declared) | GVDS_MONGO_SEEN_NULL;
        if (!(field->seen & (GVDS_MONGO_MISFIT | (GVDS_MONGO_SEEN_TYPES & ~allowed))))
            *column = *declared;
    }
}

/* Any value of these kinds reads back as it was written, or is refused. */
static bool is_verbatim(enum gvds_kind kind)
{
    return kind != GVDS_JSON && kind != GVDS_CHAR && kind != GVDS_INTERVAL;
}

/* One column for each field, in the same order. */
static bool has_value(const struct gvds_field *field)
{
    return field->seen & GVDS_MONGO_SEEN_TYPES & ~GVDS_MONGO_SEEN_NULL;
}

bool gvds_mongo_discover(const struct gvds_table *table, const struct gvds_value *record,
                         struct gvds_columns *found, struct gvds_arena *arena)
{
    (void)table;
    struct gvds_fields fields = {0};
    bson_t document;
    bool ok = bson_init_static(&document, (const uint8_t *)record->bytes, record->size) &&
              gvds_mongo_observe(&fields, &document, arena);
    GVDS_EACH(field, fields.list)
        if (has_value(field) && (field->seen & GVDS_MONGO_SEEN_TYPES) != GVDS_MONGO_OBJECT)
            ok = ok && GVDS_APPEND(arena, *found, infer_column(field));
    return ok;
}

static bool add_field_columns(struct survey *survey)
{
    struct gvds_table *table = survey->table;
    const struct gvds_field *fields = survey->fields.list.items;
    size_t count = survey->fields.list.count;
    bool *has_children = GVDS_NEW_ARRAY(survey->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        if (!has_children || !GVDS_APPEND(survey->arena, table->columns, infer_column(&fields[i])))
            return false;
    apply_declarations(survey);
    for (size_t i = 0; i < count; i++) {
        struct gvds_column *column = &table->columns.items[i];
        if (mark_parents(survey, column->name, has_children) & GVDS_MONGO_ARRAY)
            column->traits |= GVDS_MONGO_UNREACHABLE;
        if (is_verbatim(column->type.kind))
            column->flags |= GVDS_COLUMN_VERBATIM;
        if (!has_value(&fields[i]) && !(column->traits & GVDS_MONGO_DECLARED) &&
            !gvds_mongo_is_key(column))
            column->flags = (column->flags & ~(unsigned)GVDS_COLUMN_VERBATIM) | GVDS_COLUMN_UNTYPED;
        if (!table->is_view && gvds_mongo_is_key(column))
            complete_key(column, fields[i].seen, survey->declared.count);
        else if (survey->declared.count && !(column->traits & GVDS_MONGO_DECLARED) &&
                 strchr(column->name, '.'))
            column->flags |= GVDS_COLUMN_UNLISTED;
    }
    /* An object is listed through its fields. */
    for (size_t i = 0; i < count; i++)
        if (has_children[i] && !survey->declared.count &&
            (fields[i].seen & GVDS_MONGO_SEEN_TYPES & ~GVDS_MONGO_SEEN_NULL) == GVDS_MONGO_OBJECT)
            table->columns.items[i].flags |= GVDS_COLUMN_UNLISTED;
    return true;
}

static bool add_whole_columns(struct survey *survey)
{
    struct gvds_table *table = survey->table;
    struct gvds_column whole = {.name = "_doc",
                                .type.kind = GVDS_JSON,
                                .flags = table->columns.count ? GVDS_COLUMN_UNLISTED : 0,
                                .native_type = survey->memory_name,
                                .traits = GVDS_MONGO_WHOLE};
    struct gvds_column record = {.name = "\\record",
                                 .type.kind = GVDS_BINARY,
                                 .flags = GVDS_COLUMN_UNLISTED | GVDS_COLUMN_INTERNAL,
                                 .traits = GVDS_MONGO_WHOLE};
    size_t key;
    if (!GVDS_APPEND(survey->arena, table->columns, whole))
        return false;
    return table->is_view || !gvds_table_find_column(table, "_id", &key) ||
           (GVDS_APPEND(survey->arena, table->identity, key) &&
            GVDS_APPEND(survey->arena, table->identity, table->columns.count) &&
            GVDS_APPEND(survey->arena, table->columns, record));
}

/* Leaves out an index on a field that is no column, or one that is not simply ordered. */
static bool add_index(struct survey *survey, const bson_t *info)
{
    const char *name = gvds_bson_text(info, "name");
    if (!name || strcmp(name, "_id_") == 0)
        return true;
    struct gvds_index index = {.name = gvds_arena_string(survey->arena, name)};
    /* Uniqueness among some documents counts only in our own indexes, which leave out NULLs. */
    index.unique = gvds_bson_integer(info, "unique") &&
                   (survey->declared.count || !bson_has_field(info, "partialFilterExpression"));
    index.primary =
        index.unique && survey->declared.count && strcmp(name, GVDS_MONGO_PRIMARY_INDEX) == 0;
    bson_t keys;
    bson_iter_t iter;
    gvds_bson_part(info, "key", &keys);
    GVDS_BSON_EACH(iter, &keys) {
        size_t column;
        if (BSON_ITER_HOLDS_UTF8(&iter) ||
            !gvds_table_find_column(survey->table, bson_iter_key(&iter), &column))
            return true;
        if (!GVDS_APPEND(survey->arena, index.columns, column))
            return false;
    }
    return index.name && GVDS_APPEND(survey->arena, survey->table->indexes, index);
}

static bool add_indexes(struct survey *survey)
{
    struct gvds_table *table = survey->table;
    bson_t info;
    bool ok = gvds_mongo_run(survey->link, table->schema,
                             BCON_NEW("listIndexes", BCON_UTF8(table->name)), survey->call) ||
              gvds_mongo_forgive(&survey->call->diag, GVDS_MONGO_UNAUTHORIZED) ||
              gvds_mongo_forgive(&survey->call->diag, GVDS_MONGO_NO_NAMESPACE);
    while (gvds_mongo_each(survey->link, &info, &ok, survey->call))
        ok = add_index(survey, &info);
    struct gvds_index by_key = {
        .name = "_id_", .unique = true, .primary = !gvds_table_primary_key(table)};
    return ok && GVDS_APPEND(survey->arena, by_key.columns, table->identity.items[0]) &&
           GVDS_APPEND(survey->arena, table->indexes, by_key);
}

static bool describe_one(struct survey *survey)
{
    struct gvds_table *table = survey->table;
    bool is_collection = !table->is_view;
    table->is_open = is_collection && !survey->declared.count;
    if (is_collection && !note_field(survey, "_id"))
        return false;
    /* A collection that the login may not read must not keep the others from being listed. */
    if (((is_collection && !count_rows(survey)) || !sample(survey)) &&
        !gvds_mongo_forgive(&survey->call->diag, GVDS_MONGO_UNAUTHORIZED))
        return false;
    return add_field_columns(survey) && add_whole_columns(survey) &&
           (!is_collection || add_indexes(survey)) &&
           gvds_mongo_remember(survey->link->site, table, &survey->fields);
}

bool gvds_mongo_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                         struct gvds_table **tables, struct gvds_arena *arena,
                         struct gvds_call *call)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct gvds_table table = {.schema = entries[i].schema,
                                   .name = entries[i].name,
                                   .is_view = entries[i].is_view,
                                   .rows = -1};
        struct survey survey = {.link = link, .call = call, .arena = &link->arena, .table = &table};
        bool exists;
        ok = find_info(&survey, &exists);
        if (ok && exists) {
            tables[i] = describe_one(&survey) ? gvds_table_copy(&table, arena) : NULL;
            ok = tables[i];
        }
        gvds_arena_reset(&link->arena);
    }
    return ok;
}

/* Running a SELECT. */
#include "backends/mongodb/program.h"
#include "backends/mongodb/token.h"

enum {
    FIRST_BATCH_ROWS = 20000, /* the server's own 101 would cost most results a second trip */
};

bool gvds_mongo_make_filter(struct gvds_link *link, const struct gvds_condition *bound,
                            bson_t *filter, struct gvds_diag *diag)
{
    struct gvds_mongo_filter writer = {link->program->shape.table, &link->arena, diag, false};
    /* A write sends its filter twice. */
    bool ok = gvds_mongo_write_filter(&writer, bound, filter) &&
              (filter->len < GVDS_MONGO_MAX_DOCUMENT_BYTES / 3 ||
               gvds_fail(diag, GVDS_STATE_PAST_LIMIT, "the filter is too large for MongoDB"));
    link->outcome->is_declined = !ok && diag->errors;
    return ok;
}

static void append_sort(bson_t *out, const char *key, struct gvds_sort_keys order)
{
    bson_t keys;
    BSON_APPEND_DOCUMENT_BEGIN(out, key, &keys);
    GVDS_EACH(sort_key, order)
        BSON_APPEND_INT32(&keys, gvds_column_of(sort_key->expr)->name,
                          sort_key->descending ? -1 : 1);
    bson_append_document_end(out, &keys);
}

static bson_t *make_find(const struct gvds_mongo_program *program, const bson_t *filter,
                         int64_t offset, int64_t limit)
{
    const struct gvds_query *query = program->request->query;
    bson_t *command = bson_sized_new(filter->len + 256);
    BSON_APPEND_UTF8(command, "find", program->shape.table->name);
    BSON_APPEND_DOCUMENT(command, "filter", filter);
    gvds_mongo_append_projection(command, "projection", &program->shape);
    BSON_APPEND_INT32(command, "batchSize", FIRST_BATCH_ROWS);
    if (query->order.count) {
        append_sort(command, "sort", query->order);
        BSON_APPEND_BOOL(command, "allowDiskUse", true);
    }
    if (offset)
        BSON_APPEND_INT64(command, "skip", offset);
    if (limit < INT64_MAX)
        BSON_APPEND_INT64(command, "limit", limit);
    return command;
}

/*
 * A text column shows a value of any type, but the server sorts each type apart, so a limit could
 * hide a row that belongs before it. Finds the filter for such rows, if there can be any.
 */
static bool find_strays(const struct gvds_query *query, bson_t *strays)
{
    struct gvds_bson_counter counter = {0};
    GVDS_EACH(key, query->order) {
        const struct gvds_column *column = gvds_column_of(key->expr);
        if (column->type.kind != GVDS_TEXT || (column->traits & GVDS_MONGO_DECLARED))
            continue;
        bson_t types = BSON_INITIALIZER;
        gvds_mongo_append_types(&types, "$type", column->traits | GVDS_MONGO_ARRAY, false);
        BCON_APPEND(strays, gvds_bson_next_key(&counter), "{", column->name, BCON_DOCUMENT(&types),
                    "}");
        bson_destroy(&types);
    }
    return counter.count;
}

/* One stray row, which the reader will report, and then the rows that were asked for. */
static bson_t *make_checked_find(const struct gvds_mongo_program *program, const bson_t *filter,
                                 const bson_t *strays, int64_t offset, int64_t limit)
{
    const char *collection = program->shape.table->name;
    bson_t sort = BSON_INITIALIZER, projection = BSON_INITIALIZER;
    append_sort(&sort, "$sort", program->request->query->order);
    gvds_mongo_append_projection(&projection, "$project", &program->shape);
    if (bson_empty(&projection))
        BCON_APPEND(&projection, "$match", "{", "}");
    /* clang-format off */
    bson_t *command = BCON_NEW(
        "aggregate", BCON_UTF8(collection),
        "pipeline", "[",
            "{", "$match", "{", "$or", BCON_ARRAY(strays), "}", "}",
            "{", "$match", BCON_DOCUMENT(filter), "}",
            "{", "$limit", BCON_INT32(1), "}",
            "{", "$unionWith", "{", "coll", BCON_UTF8(collection), "pipeline", "[",
                "{", "$match", BCON_DOCUMENT(filter), "}",
                BCON_DOCUMENT(&sort),
                "{", "$skip", BCON_INT64(offset), "}",
                "{", "$limit", BCON_INT64(limit), "}",
            "]", "}", "}",
            BCON_DOCUMENT(&projection),
        "]",
        "allowDiskUse", BCON_BOOL(true),
        "cursor", "{", "batchSize", BCON_INT32(FIRST_BATCH_ROWS), "}");
    /* clang-format on */
    bson_destroy(&sort);
    bson_destroy(&projection);
    return command;
}

/* Counts each mix of types in the tested columns apart, with a document for the reader to judge. */
static bson_t *make_count(const struct gvds_mongo_program *program, const bson_t *filter)
{
    const struct gvds_mongo_shape *shape = &program->shape;
    bson_t types = BSON_INITIALIZER, group = BSON_INITIALIZER, projection = BSON_INITIALIZER;
    struct gvds_bson_counter counter = {0};
    GVDS_EACH(column, shape->tested) {
        char *path = bson_strdup_printf("$%s", shape->table->columns.items[*column].name);
        BCON_APPEND(&types, gvds_bson_next_key(&counter), "{", "$type", BCON_UTF8(path), "}");
        bson_free(path);
    }
    BCON_APPEND(&group, "_id", BCON_DOCUMENT(&types), "n", "{", "$sum", BCON_INT32(1), "}");
    if (counter.count) {
        gvds_mongo_append_projection(&projection, "$project", shape);
        BCON_APPEND(&group, "example", "{", "$first", "$$ROOT", "}");
    }
    if (bson_empty(&projection))
        BCON_APPEND(&projection, "$match", "{", "}");
    bson_t *command = BCON_NEW("aggregate", BCON_UTF8(shape->table->name), "pipeline", "[", "{",
                               "$match", BCON_DOCUMENT(filter), "}", BCON_DOCUMENT(&projection),
                               "{", "$group", BCON_DOCUMENT(&group), "}", "]", "cursor", "{", "}");
    bson_destroy(&types);
    bson_destroy(&group);
    bson_destroy(&projection);
    return command;
}

static bool send_read(struct gvds_link *link, bson_t *command, struct gvds_call *call)
{
    gvds_mongo_stamp(link, command);
    return gvds_mongo_run(link, link->program->shape.table->schema, command, call);
}

/* Only a bare equality skips the server's planner, so each form of a key is asked for in turn. */
static bool look_up(struct gvds_link *link, const bson_value_t *forms, size_t count,
                    struct gvds_call *call)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count && !link->cursor.has_next; i++) {
        bson_t filter = BSON_INITIALIZER;
        BSON_APPEND_VALUE(&filter, "_id", &forms[i]);
        ok = send_read(link, make_find(link->program, &filter, 0, INT64_MAX), call);
        bson_destroy(&filter);
    }
    return ok;
}

static bson_t *make_select(const struct gvds_mongo_program *program, const bson_t *filter,
                           int64_t offset, int64_t limit)
{
    const struct gvds_query *query = program->request->query;
    if (program->is_count)
        return make_count(program, filter);
    bson_t strays = BSON_INITIALIZER;
    bson_t *command = (query->limit || query->offset) && find_strays(query, &strays)
                          ? make_checked_find(program, filter, &strays, offset, limit)
                          : make_find(program, filter, offset, limit);
    bson_destroy(&strays);
    return command;
}

bool gvds_mongo_start_select(struct gvds_link *link, const struct gvds_value *params,
                             struct gvds_call *call)
{
    const struct gvds_mongo_program *program = link->program;
    const struct gvds_query *query = program->request->query;
    int64_t offset = gvds_row_bound(query->offset, params, 0);
    int64_t limit = gvds_row_bound(query->limit, params, INT64_MAX);
    struct gvds_condition bound;
    link->may_be_dropped = limit && !offset && !query->filters.count;
    if (!gvds_condition_bind(&program->condition, params, &bound, &link->arena))
        return false;
    if (gvds_condition_is_never(&bound) || !limit)
        return true;
    bson_value_t forms[2];
    size_t count = gvds_mongo_id_forms(program->shape.table, &bound, forms);
    if (count && !program->is_count && !offset)
        return look_up(link, forms, count, call);
    bson_t filter = BSON_INITIALIZER;
    bool ok = gvds_mongo_make_filter(link, &bound, &filter, &call->diag) &&
              send_read(link, make_select(program, &filter, offset, limit), call);
    bson_destroy(&filter);
    return ok;
}

bool gvds_mongo_start_native(struct gvds_link *link, const struct gvds_value *params,
                             struct gvds_call *call)
{
    (void)params;
    bson_t command, error;
    gvds_bson_view(&link->program->command, &command);
    if (!gvds_mongo_run(link, link->program->database, bson_copy(&command), call))
        return false;
    return !gvds_bson_part(&link->cursor.reply, "writeErrors.0", &error) ||
           gvds_mongo_fail(&error, &call->diag);
}

/* Whether one of the outputs is the field, or holds it. */
static bool is_shown(const struct gvds_mongo_shape *shape, const struct gvds_field *field)
{
    GVDS_EACH(output, shape->outputs) {
        const char *name = shape->table->columns.items[*output].name;
        size_t size = strlen(name);
        if (size <= field->size && memcmp(name, field->name, size) == 0 &&
            (size == field->size || field->name[size] == '.'))
            return true;
    }
    return false;
}

/* Acts on the unexpected fields from `first` on, which this batch was the first to meet. */
static bool report_unexpected(struct gvds_link *link, size_t first, struct gvds_diag *diag)
{
    const struct gvds_mongo_shape *shape = &link->program->shape;
    struct gvds_buffer names = {0};
    size_t count = 0;
    for (size_t i = first; shape->is_star && i < link->unexpected.list.count; i++) {
        const struct gvds_field *field = &link->unexpected.list.items[i];
        size_t column;
        bool is_empty = !(field->seen & ~(GVDS_MONGO_OBJECT | GVDS_MONGO_SEEN_NULL));
        if (gvds_table_find_column(shape->table, field->name, &column)
                ? is_empty || strcmp(field->name, "_id") == 0
                : field->seen == GVDS_MONGO_OBJECT)
            continue;
        if (!is_shown(shape, field) && count++ < GVDS_NAMED_FIELDS)
            gvds_buffer_format(&names, "%s\"%s\"", count > 1 ? ", " : "", field->name);
    }
    if (count && gvds_buffer_string(&names))
        gvds_warn(diag, GVDS_STATE_WARNING, "%s has fields that are not among these columns: %s%s",
                  shape->table->name, names.bytes, count > GVDS_NAMED_FIELDS ? " and more" : "");
    gvds_buffer_free(&names);
    link->outcome->is_stale |= shape->table->columns.count < GVDS_MONGO_MAX_FIELDS && count;
    return gvds_mongo_remember(link->site, shape->table, &link->unexpected);
}

static bool add_row(struct gvds_link *link, struct gvds_mongo_reading *reading,
                    const bson_t *document, struct gvds_batch *rows, bool *is_unexpected)
{
    struct gvds_value *row = gvds_batch_add(rows);
    if (!row || !gvds_mongo_read_row(reading, document, row)) {
        rows->count -= row != NULL;
        return false;
    }
    if (!reading->is_unexpected)
        return true;
    reading->is_unexpected = false;
    *is_unexpected = true;
    return gvds_mongo_observe(&link->unexpected, document, &link->arena);
}

static bool add_rows(struct gvds_link *link, struct gvds_mongo_reading *reading,
                     struct gvds_batch *rows, struct gvds_call *call)
{
    size_t known = link->unexpected.list.count;
    bool is_unexpected = false, ok = gvds_mongo_fill(link, call);
    if (ok && link->program->is_native && !bson_has_field(&link->cursor.reply, "cursor"))
        return add_row(link, reading, &link->cursor.reply, rows, &is_unexpected);
    bson_t document;
    while (ok && !gvds_batch_is_full(rows) && gvds_mongo_take(link, &document))
        ok = add_row(link, reading, &document, rows, &is_unexpected);
    return ok && (!is_unexpected || report_unexpected(link, known, &call->diag));
}

static bool add_count(struct gvds_link *link, struct gvds_mongo_reading *reading,
                      struct gvds_batch *rows, struct gvds_call *call)
{
    int64_t count = 0;
    bson_t group, example;
    while (link->cursor.has_next || link->cursor.id) {
        if (!gvds_mongo_fill(link, call))
            return false;
        while (gvds_mongo_take(link, &group)) {
            count += gvds_bson_integer(&group, "n");
            if (gvds_bson_part(&group, "example", &example) &&
                !gvds_mongo_read_row(reading, &example, NULL))
                return false;
        }
    }
    struct gvds_value *row = gvds_batch_add(rows);
    for (size_t i = 0; row && i < rows->width; i++)
        row[i] = gvds_integer(GVDS_INT64, count);
    return row;
}

/*
 * The server reads a dropped collection as an empty one. Asking costs a round trip, so it is done
 * only when a query with no filter finds nothing.
 */
static bool check_exists(struct gvds_link *link, const struct gvds_batch *rows,
                         struct gvds_call *call)
{
    const struct gvds_mongo_program *program = link->program;
    const struct gvds_table *table = program->shape.table;
    if (!link->may_be_dropped || program->is_native)
        return true;
    link->may_be_dropped = false;
    if (program->is_count && rows->width ? rows->values[0].integer > 0 : rows->count > 0)
        return true;
    bson_t *command = BCON_NEW("listCollections", BCON_INT32(1), "nameOnly", BCON_BOOL(true),
                               "authorizedCollections", BCON_BOOL(true), "filter", "{", "name",
                               BCON_UTF8(table->name), "}");
    bson_t info;
    if (!gvds_mongo_run(link, table->schema, command, call))
        return false;
    if (gvds_mongo_take(link, &info))
        return true;
    link->outcome->is_stale = true;
    return gvds_fail(&call->diag, GVDS_STATE_NO_SUCH_TABLE, "collection \"%s\" does not exist",
                     table->name);
}

bool gvds_mongo_next(struct gvds_link *link, struct gvds_batch *rows, bool *done,
                     struct gvds_call *call)
{
    const struct gvds_mongo_program *program = link->program;
    bool ok = true;
    if (program->request->kind == GVDS_REQUEST_SELECT) {
        struct gvds_mongo_reading reading = {.site = link->site,
                                             .shape = &program->shape,
                                             .arena = &rows->arena,
                                             .diag = &call->diag};
        ok = (program->is_count ? add_count : add_rows)(link, &reading, rows, call) &&
             check_exists(link, rows, call);
        link->outcome->is_stale |= reading.is_stale;
    }
    *done = !link->cursor.has_next && !link->cursor.id;
    if (*done || !ok)
        gvds_mongo_release(link);
    return ok;
}

#include "backends/mongodb/row.h"

#include "base/expr/cast.h"

#define ANY_TYPE UINT32_MAX

/*
 * A scalar where an object is expected leaves its children NULL, as the server's filters do. An
 * array does not, since they look inside it, so a parent must be known to hold arrays.
 */
static bool add_parents(struct gvds_mongo_shape *shape, const char *name, struct gvds_arena *arena)
{
    for (const char *at = name; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '.') {
            const char *path = gvds_arena_text(arena, name, (size_t)(at - name));
            struct gvds_mongo_node *node =
                path ? gvds_mongo_node_add(&shape->root, path, arena) : NULL;
            size_t index;
            if (!node)
                return false;
            if (!node->column && gvds_table_find_column(shape->table, path, &index)) {
                node->column = &shape->table->columns.items[index];
                node->expected = ANY_TYPE;
            }
        }
    }
    return true;
}

static struct gvds_mongo_node *add_column(struct gvds_mongo_shape *shape, size_t index,
                                          struct gvds_arena *arena)
{
    const struct gvds_column *column = &shape->table->columns.items[index];
    struct gvds_mongo_node *node = gvds_mongo_node_add(&shape->root, column->name, arena);
    if (!node || !add_parents(shape, column->name, arena))
        return NULL;
    shape->is_whole |= !gvds_mongo_is_plain_name(column->name);
    if (!node->column) {
        node->column = column;
        node->expected = column->traits | gvds_mongo_usual_types(column) | GVDS_MONGO_SEEN_NULL;
    }
    return node;
}

/* With every column in the tree, a field that has no node is one that the table lacks. */
static bool expect_all(struct gvds_mongo_shape *shape, struct gvds_arena *arena)
{
    shape->is_star = shape->is_whole = true;
    for (size_t i = 0; i < shape->table->columns.count; i++) {
        const struct gvds_column *column = &shape->table->columns.items[i];
        if (column->traits & GVDS_MONGO_WHOLE)
            continue;
        struct gvds_mongo_node *node = add_column(shape, i, arena);
        if (!node)
            return false;
        if (!node->output && !(column->traits & GVDS_MONGO_DECLARED))
            node->expected = column->traits | GVDS_MONGO_SEEN_NULL;
    }
    return true;
}

bool gvds_mongo_shape_init(struct gvds_mongo_shape *shape, const struct gvds_table *table,
                           struct gvds_indexes outputs, struct gvds_arena *arena)
{
    *shape = (struct gvds_mongo_shape){.table = table, .outputs = outputs};
    size_t unread = 0;
    bool reads_whole = false;
    GVDS_EACH(column, table->columns)
        unread += !(column->flags & GVDS_COLUMN_UNLISTED);
    for (size_t i = 0; i < outputs.count; i++) {
        const struct gvds_column *column = &table->columns.items[outputs.items[i]];
        bool is_whole = column->traits & GVDS_MONGO_WHOLE;
        struct gvds_mongo_node *node = is_whole ? NULL : add_column(shape, outputs.items[i], arena);
        reads_whole |= is_whole;
        if (node && !node->output) {
            node->output = i + 1;
            unread -= !(column->flags & GVDS_COLUMN_UNLISTED);
        } else if ((!node && !is_whole) || !GVDS_APPEND(arena, shape->late, i)) {
            return false;
        }
    }
    shape->is_whole |= reads_whole;
    return unread || reads_whole || !outputs.count || expect_all(shape, arena);
}

bool gvds_mongo_shape_test(struct gvds_mongo_shape *shape, size_t column, uint32_t types,
                           struct gvds_arena *arena)
{
    struct gvds_mongo_node *node = add_column(shape, column, arena);
    if (!node || (!node->is_tested && !GVDS_APPEND(arena, shape->tested, column)))
        return false;
    node->expected = (node->is_tested ? node->expected : ANY_TYPE) & (types | GVDS_MONGO_SEEN_NULL);
    node->is_tested = true;
    return true;
}

static void project(bson_t *out, const struct gvds_mongo_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        const struct gvds_mongo_node *child = node->children.items[i];
        const char *key = node->names.list.items[i].name;
        if (child->output || child->is_tested) {
            BSON_APPEND_BOOL(out, key, true);
            continue;
        }
        bson_t inner;
        BSON_APPEND_DOCUMENT_BEGIN(out, key, &inner);
        project(&inner, child);
        bson_append_document_end(out, &inner);
    }
}

void gvds_mongo_append_projection(bson_t *out, const char *key,
                                  const struct gvds_mongo_shape *shape)
{
    if (shape->is_whole)
        return;
    bson_t fields;
    BSON_APPEND_DOCUMENT_BEGIN(out, key, &fields);
    project(&fields, &shape->root);
    if (!shape->root.children.count)
        BSON_APPEND_BOOL(&fields, "_id", true);
    bson_append_document_end(out, &fields);
}

static const char *describe_type(uint32_t seen)
{
    for (const struct gvds_mongo_type *type = gvds_mongo_types; type->name; type++)
        if ((type->seen & seen) && type->seen != GVDS_MONGO_EXOTIC)
            return type->name;
    return "special";
}

/* The document's key as text, for a message. */
static bool show_key(struct gvds_mongo_reading *reading, const bson_t *document,
                     struct gvds_value *key)
{
    bson_iter_t iter;
    *key = GVDS_NULL;
    if (!bson_iter_init_find(&iter, document, "_id"))
        return true;
    const bson_value_t *id = bson_iter_value(&iter);
    struct gvds_column shown = {.type.kind =
                                    BSON_ITER_HOLDS_DOCUMENT(&iter) ? GVDS_JSON : GVDS_TEXT};
    return gvds_mongo_decode(id, &shown, key, reading->arena, reading->diag) != GVDS_MONGO_FAILED;
}

static bool fail_misfit(struct gvds_mongo_reading *reading, const bson_t *document,
                        const struct gvds_column *column, uint32_t seen)
{
    const struct gvds_table *table = reading->shape->table;
    const char *found =
        gvds_arena_format(reading->arena, "a value of BSON type %s", describe_type(seen));
    struct gvds_value key;
    reading->is_stale = true;
    return found && show_key(reading, document, &key) &&
           gvds_misfits_note(&reading->site->misfits, gvds_mongo_memory_name(table), column->name,
                             seen | GVDS_MONGO_MISFIT) &&
           gvds_misfit_fail(reading->diag, table, (size_t)(column - table->columns.items), &key,
                            found);
}

/* Says where the newest error arose. */
static bool locate_error(struct gvds_mongo_reading *reading, const bson_t *document,
                         const struct gvds_column *column)
{
    struct gvds_value key;
    size_t errors = reading->diag->errors;
    if (errors && show_key(reading, document, &key) && key.size)
        gvds_diag_prefix(reading->diag, errors - 1,
                         "column \"%s\" of the row with key %.*s: ", column->name,
                         (int)gvds_utf8_prefix(key.bytes, key.size, 200), key.bytes);
    return false;
}

static bool read_field(struct gvds_mongo_reading *reading, const bson_t *document,
                       const struct gvds_mongo_node *node, const bson_value_t *stored,
                       struct gvds_value *row)
{
    uint32_t seen = gvds_mongo_classify(stored);
    if (!(seen & node->expected & GVDS_MONGO_SEEN_TYPES)) {
        if (node->is_tested)
            return fail_misfit(reading, document, node->column, seen);
        reading->is_unexpected = reading->is_stale = true;
    }
    if (seen == GVDS_MONGO_ARRAY && node->children.count && !node->output &&
        !(node->column->traits & GVDS_MONGO_ARRAY))
        return fail_misfit(reading, document, node->column, seen);
    if (!node->output)
        return true;
    enum gvds_mongo_fit fit = gvds_mongo_decode(stored, node->column, &row[node->output - 1],
                                                reading->arena, reading->diag);
    if (fit == GVDS_MONGO_DOES_NOT_FIT)
        return fail_misfit(reading, document, node->column, seen);
    return fit == GVDS_MONGO_FITS || locate_error(reading, document, node->column);
}

static bool read_object(struct gvds_mongo_reading *reading, const bson_t *document,
                        const struct gvds_mongo_node *parent, bson_iter_t *iter,
                        bool should_be_known, struct gvds_value *row)
{
    size_t next = 0;
    while (bson_iter_next(iter)) {
        const struct gvds_mongo_node *node = gvds_mongo_node_child(parent, iter, &next);
        if (!node) {
            reading->is_unexpected |= should_be_known;
            continue;
        }
        bson_iter_t inner;
        if (node->column && !read_field(reading, document, node, bson_iter_value(iter), row))
            return false;
        if (node->children.count && BSON_ITER_HOLDS_DOCUMENT(iter) &&
            bson_iter_recurse(iter, &inner) &&
            !read_object(reading, document, node, &inner, should_be_known && !node->output, row))
            return false;
    }
    return !iter->err_off ||
           gvds_fail(reading->diag, GVDS_STATE_BAD_DATA, "the server sent a corrupt document");
}

static bool read_late(struct gvds_mongo_reading *reading, const bson_t *document, size_t output,
                      struct gvds_value *row)
{
    const struct gvds_mongo_shape *shape = reading->shape;
    size_t first = 0;
    while (shape->outputs.items[first] != shape->outputs.items[output])
        first++;
    const struct gvds_column *column = &shape->table->columns.items[shape->outputs.items[output]];
    if (first < output) {
        row[output] = row[first];
        return true;
    }
    if (column->type.kind == GVDS_BINARY) {
        row[output] = gvds_bytes(GVDS_BINARY, (const char *)bson_get_data(document), document->len);
        return gvds_value_keep(&row[output], reading->arena);
    }
    bson_value_t whole = gvds_bson_value(document);
    return gvds_mongo_to_json(&whole, &row[output], reading->arena, reading->diag) ||
           locate_error(reading, document, column);
}

bool gvds_mongo_read_row(struct gvds_mongo_reading *reading, const bson_t *document,
                         struct gvds_value *row)
{
    const struct gvds_mongo_shape *shape = reading->shape;
    bson_iter_t iter;
    for (size_t i = 0; i < shape->outputs.count; i++)
        row[i] = GVDS_NULL;
    if (shape->root.children.count && bson_iter_init(&iter, document) &&
        !read_object(reading, document, &shape->root, &iter, shape->is_star, row))
        return false;
    GVDS_EACH(output, shape->late)
        if (!read_late(reading, document, *output, row))
            return false;
    return true;
}

/* Editing and reading records without I/O. A record is the document's BSON. */
#include "backends/mongodb/catalog.h"
#include "backends/mongodb/program.h"
#include "base/expr/compare.h"

struct editor {
    const struct gvds_table *table;
    struct gvds_mongo_node root;
    bson_value_t id; /* of type EOD until it is known */
    struct gvds_arena scratch;
    struct gvds_diag *diag;
};

static const bson_value_t absent;

static bool is_null(const bson_value_t *value)
{
    return gvds_mongo_classify(value) == GVDS_MONGO_SEEN_NULL;
}

static bool assigns_only_nulls(const struct gvds_mongo_node *node)
{
    GVDS_EACH(child, node->children)
        if (((*child)->assigned && !is_null((*child)->assigned)) || !assigns_only_nulls(*child))
            return false;
    return true;
}

static bool merge(struct editor *editor, const struct gvds_mongo_node *node,
                  const bson_value_t *old, bson_t *out);

static bool append_field(struct editor *editor, struct gvds_mongo_node *node, const char *key,
                         const bson_value_t *old, bson_t *out)
{
    const bson_value_t *base = node->assigned ? node->assigned : old;
    node->is_written = true;
    if (base->value_type != BSON_TYPE_DOCUMENT && base != &absent && assigns_only_nulls(node))
        return BSON_APPEND_VALUE(out, key, base); /* the columns inside it are NULL already */
    if (base->value_type != BSON_TYPE_DOCUMENT && !is_null(base))
        return gvds_fail(editor->diag, GVDS_STATE_BAD_DATA,
                         "cannot assign inside \"%s\", which is not an object", key);
    bson_t inner;
    BSON_APPEND_DOCUMENT_BEGIN(out, key, &inner);
    bool ok = merge(editor, node, base, &inner);
    return bson_append_document_end(out, &inner) && ok;
}

/* Copies the fields of `old` in their order, with the node's assignments. New ones go last. */
static bool merge(struct editor *editor, const struct gvds_mongo_node *node,
                  const bson_value_t *old, bson_t *out)
{
    bson_t fields;
    bson_iter_t iter;
    size_t next = 0;
    gvds_bson_view(old, &fields);
    GVDS_BSON_EACH(iter, &fields) {
        const char *key = bson_iter_key(&iter);
        if (node == &editor->root && strcmp(key, "_id") == 0)
            continue;
        struct gvds_mongo_node *child = gvds_mongo_node_child(node, &iter, &next);
        if (child ? !append_field(editor, child, key, bson_iter_value(&iter), out)
                  : !bson_append_iter(out, NULL, 0, &iter))
            return false;
    }
    for (size_t i = 0; i < node->children.count; i++)
        if (!node->children.items[i]->is_written &&
            !append_field(editor, node->children.items[i], node->names.list.items[i].name, &absent,
                          out))
            return false;
    return true;
}

static bool assign(struct editor *editor, const struct gvds_column *column,
                   const struct gvds_value *value)
{
    if (gvds_mongo_is_key(column))
        return (gvds_is_null(value) && (column->flags & GVDS_COLUMN_AUTO)) ||
               gvds_mongo_encode(value, column, &editor->id, &editor->scratch, editor->diag);
    if (strncmp(column->name, "_id.", 4) == 0 || strlen(column->name) == 0)
        return gvds_fail(editor->diag, GVDS_STATE_SYNTAX, "column \"%s\" cannot be assigned",
                         column->name);
    bool is_whole = column->traits & GVDS_MONGO_WHOLE;
    struct gvds_mongo_node *node =
        is_whole ? &editor->root
                 : gvds_mongo_node_add(&editor->root, column->name, &editor->scratch);
    bson_value_t *stored = GVDS_NEW(&editor->scratch, bson_value_t);
    if (!node || !stored ||
        !gvds_mongo_encode(value, column, stored, &editor->scratch, editor->diag))
        return false;
    node->assigned = stored;
    return !is_whole || stored->value_type == BSON_TYPE_DOCUMENT ||
           gvds_fail(editor->diag, GVDS_STATE_BAD_DATA, "_doc must be a JSON object");
}

static bson_value_t find_id(const bson_value_t *document)
{
    bson_t fields;
    bson_iter_t iter;
    return document && gvds_bson_view(document, &fields) &&
                   bson_iter_init_find(&iter, &fields, "_id")
               ? *bson_iter_value(&iter)
               : absent;
}

static bool show_key(struct editor *editor, const bson_value_t *id, struct gvds_value *key,
                     struct gvds_arena *arena)
{
    const struct gvds_table *table = editor->table;
    enum gvds_mongo_fit fit = gvds_mongo_decode(id, &table->columns.items[table->identity.items[0]],
                                                key, arena, editor->diag);
    if (fit == GVDS_MONGO_DOES_NOT_FIT)
        return gvds_fail(editor->diag, GVDS_STATE_BAD_CAST,
                         "the document's _id is not of the type that the others in %s have",
                         table->name);
    return fit == GVDS_MONGO_FITS;
}

/* The _id is the one assigned, or that of the assigned document, or the old one, or a new one. */
static bool settle_key(struct editor *editor, const bson_value_t *old, struct gvds_value *key,
                       struct gvds_arena *arena)
{
    const struct gvds_table *table = editor->table;
    bson_value_t old_id = find_id(old), *id = &editor->id;
    if (!id->value_type)
        *id = find_id(editor->root.assigned);
    if (!id->value_type)
        *id = old_id;
    if (!id->value_type) {
        if (!(table->columns.items[table->identity.items[0]].flags & GVDS_COLUMN_AUTO))
            return gvds_fail(editor->diag, GVDS_STATE_CONSTRAINT,
                             "_id needs a value, since the keys of %s are not ObjectIds",
                             table->name);
        id->value_type = BSON_TYPE_OID;
        bson_oid_init(&id->value.v_oid, NULL);
    }
    struct gvds_value old_key;
    if (!show_key(editor, id, key, arena) || !show_key(editor, &old_id, &old_key, &editor->scratch))
        return false;
    if (old_id.value_type && gvds_value_equal(key, &old_key))
        *id = old_id; /* the server allows no change, even of its type */
    return true;
}

/* The server would refuse it too, but only at the commit, and without naming the column. */
static bool check_required(const struct editor *editor, const bson_t *document)
{
    bson_iter_t iter;
    GVDS_EACH(column, editor->table->columns)
        if ((column->flags & GVDS_COLUMN_NOT_NULL) && (column->traits & GVDS_MONGO_DECLARED) &&
            (!bson_iter_init_find(&iter, document, column->name) || BSON_ITER_HOLDS_NULL(&iter)))
            return gvds_fail(editor->diag, GVDS_STATE_CONSTRAINT, "column \"%s\" cannot be NULL",
                             column->name);
    return document->len <= GVDS_MONGO_MAX_DOCUMENT_BYTES ||
           gvds_fail(editor->diag, GVDS_STATE_PAST_LIMIT, "a document can hold at most 16 MB");
}

static bool edit(const struct gvds_table *table, struct gvds_indexes columns,
                 const struct gvds_value *values, struct gvds_value *record, struct gvds_value *key,
                 struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct editor editor = {.table = table, .diag = diag};
    bson_value_t old = absent;
    if (!gvds_is_null(record))
        old = (bson_value_t){BSON_TYPE_DOCUMENT, .value.v_doc = {.data = (uint8_t *)record->bytes,
                                                                 .data_len = record->size}};
    bool ok = true;
    for (size_t i = 0; ok && i < columns.count; i++)
        ok = assign(&editor, &table->columns.items[columns.items[i]], &values[i]);
    bson_t document = BSON_INITIALIZER;
    ok = ok && settle_key(&editor, &old, key, arena) &&
         BSON_APPEND_VALUE(&document, "_id", &editor.id) &&
         merge(&editor, &editor.root, editor.root.assigned ? editor.root.assigned : &old,
               &document) &&
         check_required(&editor, &document);
    if (ok) {
        *record = gvds_bytes(GVDS_BINARY, (const char *)bson_get_data(&document), document.len);
        ok = gvds_value_keep(record, arena);
    }
    bson_destroy(&document);
    gvds_arena_free(&editor.scratch);
    return ok;
}

static bool read_column(struct gvds_site *site, const struct gvds_table *table,
                        const struct gvds_value *record, size_t column, struct gvds_value *value,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_arena scratch = {0};
    struct gvds_mongo_shape shape;
    struct gvds_mongo_reading reading = {
        .site = site, .shape = &shape, .arena = arena, .diag = diag};
    bson_t document;
    bool ok =
        bson_init_static(&document, (const uint8_t *)record->bytes, record->size) &&
        gvds_mongo_shape_init(&shape, table, (struct gvds_indexes){&column, 1, 1}, &scratch) &&
        gvds_mongo_read_row(&reading, &document, value);
    gvds_arena_free(&scratch);
    return ok;
}

const struct gvds_record_methods gvds_mongo_records = {
    .edit = edit,
    .read = read_column,
    .discover = gvds_mongo_discover,
    .store = gvds_mongo_store,
};

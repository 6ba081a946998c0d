/* Editing and reading documents without I/O. What is not assigned keeps its very characters. */
#include <openssl/rand.h>

#include "backends/elasticsearch/elasticsearch.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"

enum {
    PARTS = 4,
    RANDOM_ID_BYTES = 16,
};

/* A record is this, then the bytes of its parts. */
struct header {
    int64_t seq_no, primary_term;
    uint32_t sizes[PARTS];
};

struct editor {
    const struct gvds_table *table;
    struct es_node *source;
    struct gvds_value assigned_id; /* or NULL */
    struct gvds_arena *scratch;
    struct gvds_diag *diag;
};

struct es_record es_record_open(const struct gvds_value *record)
{
    struct header header;
    memcpy(&header, record->bytes, sizeof header);
    struct es_record opened = {.seq_no = header.seq_no, .primary_term = header.primary_term};
    struct gvds_value *parts[PARTS] = {&opened.id, &opened.index, &opened.routing, &opened.source};
    const char *at = record->bytes + sizeof header;
    for (size_t i = 0; i < PARTS; at += header.sizes[i++])
        *parts[i] = gvds_bytes(GVDS_TEXT, at, header.sizes[i]);
    opened.source.kind = GVDS_JSON;
    return opened;
}

bool es_record_seal(const struct es_record *record, struct gvds_value *sealed,
                    struct gvds_arena *arena)
{
    const struct gvds_value *parts[PARTS] = {&record->id, &record->index, &record->routing,
                                             &record->source};
    struct header header = {record->seq_no, record->primary_term, {0}};
    size_t size = sizeof header;
    for (size_t i = 0; i < PARTS; i++)
        size += header.sizes[i] = parts[i]->size;
    char *bytes = gvds_arena_bytes(arena, size);
    if (!bytes)
        return false;
    *sealed = gvds_bytes(GVDS_BINARY, bytes, size);
    bytes = mempcpy(bytes, &header, sizeof header);
    for (size_t i = 0; i < PARTS; i++)
        bytes = gvds_put_bytes(bytes, parts[i]->bytes, parts[i]->size);
    return true;
}

static void mark_changed(struct es_node *container)
{
    for (; container; container = container->parent)
        container->written = GVDS_NULL;
}

static void remove_member(struct es_node *member)
{
    struct es_node *object = member->parent, *before = NULL;
    for (struct es_node *at = object->first; at != member; at = at->next)
        before = at;
    *(before ? &before->next : &object->first) = member->next;
    if (object->last == member)
        object->last = before;
    mark_changed(object);
}

/* What is left of a dotted path below this member, or NULL if it leads elsewhere. */
static const char *path_below(const struct es_node *member, const char *path, size_t size)
{
    size_t key_size = member->key.size;
    return key_size < size && path[key_size] == '.' &&
                   memcmp(path, member->key.bytes, key_size) == 0
               ? path + key_size + 1
               : NULL;
}

struct assignment {
    const char *column;
    struct gvds_value json;
    bool is_made;
    /* The deepest object on the way, and what is left of the path there. */
    struct es_node *object;
    const char *rest;
};

static bool replace(struct editor *editor, struct es_node *object, const char *path,
                    struct assignment *assignment)
{
    if (path >= assignment->rest) {
        assignment->object = object;
        assignment->rest = path;
    }
    struct gvds_value name = gvds_string(path);
    ES_EACH(member, object)
    {
        const char *below = path_below(member, path, name.size);
        bool is_named = es_same(member->key, name);
        if (below ? member->type == ES_NULL : is_named && assignment->is_made) {
            remove_member(member);
        } else if (below && member->type != ES_OBJECT) {
            return gvds_fail(editor->diag, GVDS_STATE_BAD_DATA,
                             "column \"%s\" cannot be assigned, as \"%.*s\" is not one object; "
                             "assign _doc instead",
                             assignment->column, ES_SHOW(member->key));
        } else if (below) {
            if (!replace(editor, member, below, assignment))
                return false;
        } else if (is_named) {
            member->written = assignment->json;
            assignment->is_made = true;
            mark_changed(object);
        }
    }
    return true;
}

static bool append(struct editor *editor, const struct assignment *assignment)
{
    struct es_node *node = assignment->object;
    mark_changed(node);
    for (const char *path = assignment->rest; node;) {
        size_t size = strcspn(path, ".");
        node = es_node_add(node, ES_OBJECT, gvds_bytes(GVDS_TEXT, path, size), editor->scratch);
        if (node && !path[size]) {
            node->written = assignment->json;
            return true;
        }
        path += size + 1;
    }
    return false;
}

/* NULL adds no member, since a missing one reads the same. */
static bool assign_field(struct editor *editor, const struct gvds_column *column,
                         const struct gvds_value *value)
{
    struct assignment assignment = {.column = column->name, .rest = column->name};
    struct gvds_buffer json = {0};
    bool fits = es_field_write(&json, column, value, editor->diag);
    return es_buffer_finish(&json, GVDS_JSON, &assignment.json, editor->scratch) && fits &&
           replace(editor, editor->source, column->name, &assignment) &&
           (assignment.is_made || gvds_is_null(value) || append(editor, &assignment));
}

static bool assign_id(struct editor *editor, struct gvds_value id)
{
    if (!gvds_is_null(&editor->assigned_id) && !es_same(editor->assigned_id, id))
        return gvds_fail(editor->diag, GVDS_STATE_CONSTRAINT,
                         "a row of %s is given two ids, %.*s and %.*s", editor->table->name,
                         ES_SHOW(editor->assigned_id), ES_SHOW(id));
    if (!id.size || id.size > ES_MAX_ID_BYTES)
        return gvds_fail(editor->diag, GVDS_STATE_CONSTRAINT,
                         "the key of a row of %s must have from 1 to %d bytes", editor->table->name,
                         ES_MAX_ID_BYTES);
    editor->assigned_id = gvds_bytes(GVDS_TEXT, id.bytes, id.size);
    return true;
}

/* The server refuses `_id` inside a document, so that member is taken as the id. */
static bool open_source(struct editor *editor, struct gvds_value json)
{
    editor->source = es_parse(json.bytes, json.size, editor->scratch);
    if (!editor->source)
        return gvds_fail(editor->diag, GVDS_STATE_BAD_DATA, "_doc must be a JSON object");
    struct es_node *id = es_get(editor->source, "_id");
    if (!id)
        return true;
    remove_member(id);
    return id->type == ES_NULL || assign_id(editor, id->text);
}

static bool check_declared_column(struct editor *editor, const struct gvds_column *column,
                                  const struct es_found *found)
{
    struct gvds_value value;
    uint32_t misfit;
    if (!es_field_read(column, found, &value, &misfit, editor->scratch))
        return false;
    if (misfit)
        return gvds_fail(editor->diag, GVDS_STATE_BAD_CAST,
                         "the value does not fit column \"%s\" of %s", column->name,
                         editor->table->name);
    if (gvds_is_null(&value) && column->flags & GVDS_COLUMN_NOT_NULL)
        return gvds_fail(editor->diag, GVDS_STATE_CONSTRAINT, "column \"%s\" of %s cannot be NULL",
                         column->name, editor->table->name);
    return !es_column_traits(column).is_primary_key ||
           (gvds_cast(&value, gvds_type_of(GVDS_TEXT), GVDS_EXPLICIT, editor->scratch,
                      editor->diag) &&
            assign_id(editor, value));
}

/* Enforces what CREATE TABLE declared, on the finished document. */
static bool check_declared(struct editor *editor, struct gvds_value json, bool checks_types)
{
    struct es_finder finder = {0};
    struct GVDS_LIST(const struct gvds_column *) checked = {0};
    GVDS_EACH(column, editor->table->columns) {
        size_t place;
        if (es_column_traits(column).is_declared &&
            (checks_types || column->flags & GVDS_COLUMN_NOT_NULL) &&
            !(es_finder_add(&finder, column->name, &place, editor->scratch) &&
              GVDS_APPEND(editor->scratch, checked, column)))
            return false;
    }
    if (!checked.count)
        return true;
    const struct es_node *source = es_parse(json.bytes, json.size, editor->scratch);
    bool ok = source && es_finder_ready(&finder, editor->scratch) &&
              es_find(&finder, source, editor->scratch);
    for (size_t i = 0; ok && i < checked.count; i++)
        ok = check_declared_column(editor, checked.items[i], &finder.found[i]);
    return ok;
}

static bool settle_id(struct editor *editor, struct es_record *record)
{
    if (!gvds_is_null(&editor->assigned_id))
        record->id = editor->assigned_id;
    if (record->id.size)
        return true;
    char random[RANDOM_ID_BYTES], *id = gvds_arena_bytes(editor->scratch, 2 * sizeof random);
    if (!id || RAND_bytes((unsigned char *)random, sizeof random) != 1)
        return id &&
               gvds_fail(editor->diag, GVDS_STATE_GENERAL, "there are no random bytes for an id");
    record->id = gvds_bytes(GVDS_TEXT, id, (size_t)(gvds_put_hex(id, random, sizeof random) - id));
    return true;
}

static bool assign_all(struct editor *editor, struct gvds_indexes columns,
                       const struct gvds_value *values, struct es_record *record)
{
    bool is_new = !record->id.size, replaces_source = false;
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.items[i] == ES_DOC_COLUMN && !(is_new && gvds_is_null(&values[i]))) {
            record->source = values[i];
            replaces_source = true;
        }
    }
    if (record->index.size && es_table_traits(editor->table).has_cut_source)
        return gvds_fail(editor->diag, GVDS_STATE_UNSUPPORTED,
                         "an UPDATE would lose what %s leaves out of _source", editor->table->name);
    bool ok = open_source(editor, record->source);
    for (size_t i = 0; ok && i < columns.count; i++) {
        const struct gvds_column *column = &editor->table->columns.items[columns.items[i]];
        enum es_role role = es_column_traits(column).role;
        if (role == ES_FIELD)
            ok = assign_field(editor, column, &values[i]);
        else if (role == ES_ID && !(is_new && gvds_is_null(&values[i])))
            ok = assign_id(editor, values[i]);
    }
    if (!ok)
        return false;
    struct gvds_buffer json = {0};
    es_write_node(&json, editor->source);
    return es_buffer_finish(&json, GVDS_JSON, &record->source, editor->scratch) &&
           check_declared(editor, record->source, replaces_source) && settle_id(editor, record);
}

static bool edit(const struct gvds_table *table, struct gvds_indexes columns,
                 const struct gvds_value *values, struct gvds_value *record, struct gvds_value *key,
                 struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_arena scratch = {0};
    struct editor editor = {.table = table, .scratch = &scratch, .diag = diag};
    struct es_record edited = {.source = gvds_string("{}")};
    if (!gvds_is_null(record))
        edited = es_record_open(record);
    bool ok =
        assign_all(&editor, columns, values, &edited) && es_record_seal(&edited, record, arena);
    if (ok)
        *key = es_record_open(record).id;
    gvds_arena_free(&scratch);
    return ok;
}

static bool read_field(struct gvds_site *site, const struct gvds_table *table,
                       const struct es_record *record, size_t column, struct gvds_value *value,
                       struct gvds_arena *scratch, struct gvds_diag *diag)
{
    const struct gvds_column *described = &table->columns.items[column];
    const struct es_node *source = es_parse(record->source.bytes, record->source.size, scratch);
    struct es_finder finder = {0};
    size_t place;
    uint32_t misfit;
    if (!source || !es_finder_add(&finder, described->name, &place, scratch) ||
        !es_finder_ready(&finder, scratch) || !es_find(&finder, source, scratch) ||
        !es_field_read(described, finder.found, value, &misfit, scratch))
        return false;
    return !misfit ||
           (gvds_misfits_note(&site->misfits, es_misfits_name(table), described->name, misfit) &&
            es_field_fail(table, column, &record->id, finder.found, diag));
}

static bool read_column(struct gvds_site *site, const struct gvds_table *table,
                        const struct gvds_value *record, size_t column, struct gvds_value *value,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct es_record opened = es_record_open(record);
    enum es_role role = es_column_traits(&table->columns.items[column]).role;
    if (role != ES_FIELD) {
        *value = role == ES_ID ? opened.id : role == ES_DOC ? opened.source : *record;
        return true;
    }
    struct gvds_arena scratch = {0};
    bool ok = read_field(site, table, &opened, column, value, &scratch, diag) &&
              gvds_value_keep(value, arena);
    gvds_arena_free(&scratch);
    return ok;
}

static bool discover(const struct gvds_table *table, const struct gvds_value *record,
                     struct gvds_columns *found, struct gvds_arena *arena)
{
    struct gvds_value json = es_record_open(record).source;
    struct es_finder finder = {0};
    struct gvds_fields others = {0};
    size_t place;
    bool ok = true;
    GVDS_EACH(column, table->columns)
        if (!(column->flags & GVDS_COLUMN_PENDING))
            ok = ok && es_finder_add(&finder, column->name, &place, arena);
    ok = ok && es_find_others(&finder, es_parse(json.bytes, json.size, arena), &others, arena);
    GVDS_EACH(field, others.list)
        ok = ok && GVDS_APPEND(
                       arena, *found,
                       (struct gvds_column){field->name, .type.kind = gvds_seen_kind(field->seen)});
    return ok;
}

const struct gvds_record_methods es_record_methods = {
    .edit = edit,
    .read = read_column,
    .discover = discover,
    .store = es_store,
};

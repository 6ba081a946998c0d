#include "backends/mongodb/path.h"

#include "base/expr/cast.h"
#include "base/limits.h"

static struct gvds_mongo_node *add_child(struct gvds_mongo_node *parent, const char *key,
                                         size_t size, struct gvds_arena *arena)
{
    const struct gvds_field *field = gvds_fields_note(&parent->names, key, size, 0, arena);
    if (!field)
        return NULL;
    size_t position = (size_t)(field - parent->names.list.items);
    if (position < parent->children.count)
        return parent->children.items[position];
    struct gvds_mongo_node *child = GVDS_NEW(arena, struct gvds_mongo_node);
    return child && GVDS_APPEND(arena, parent->children, child) ? child : NULL;
}

struct gvds_mongo_node *gvds_mongo_node_add(struct gvds_mongo_node *root, const char *name,
                                            struct gvds_arena *arena)
{
    char *key = gvds_arena_bytes(arena, strlen(name));
    struct gvds_mongo_node *node = key ? root : NULL;
    for (const char *at = name; node; at++) {
        size_t size = 0;
        for (; *at && *at != '.'; at++) {
            at += *at == '\\' && at[1];
            key[size++] = *at;
        }
        node = add_child(node, key, size, arena);
        if (!*at)
            break;
    }
    return node;
}

struct gvds_mongo_node *gvds_mongo_node_child(const struct gvds_mongo_node *parent,
                                              const bson_iter_t *iter, size_t *next)
{
    const char *key = bson_iter_key_unsafe(iter);
    size_t size = bson_iter_key_len(iter);
    const struct gvds_field *names = parent->names.list.items;
    const struct gvds_field *field = *next < parent->children.count ? &names[*next] : NULL;
    if (!field || field->size != size || memcmp(field->name, key, size) != 0)
        field = gvds_fields_find(&parent->names, key, size);
    if (!field)
        return NULL;
    *next = (size_t)(field - names) + 1;
    return parent->children.items[*next - 1];
}

bool gvds_mongo_is_plain_name(const char *name)
{
    size_t size = strlen(name);
    return size && !strchr(".$", name[0]) && name[size - 1] != '.' && !strchr(name, '\\') &&
           !strstr(name, ".$") && !strstr(name, "..");
}

struct observer {
    struct gvds_fields *fields;
    struct gvds_arena *arena;
    char name[GVDS_MAX_NAME_BYTES];
};

/* Appends to a name of `size` bytes. Returns the new size, or 0 if no column can have the key. */
static size_t extend_name(char *name, size_t size, const char *key)
{
    size_t key_size = strlen(key);
    if (!key_size || size + 2 * key_size + 2 > GVDS_MAX_NAME_BYTES ||
        !gvds_utf8_is_valid(key, key_size))
        return 0;
    if (size || strcmp(key, "_doc") == 0) {
        name[size] = size ? '.' : '\\';
        size++;
    }
    for (; *key; key++) {
        if (*key == '.' || *key == '\\')
            name[size++] = '\\';
        name[size++] = *key;
    }
    return size;
}

static bool observe(struct observer *observer, const bson_t *document, size_t prefix_size,
                    int depth)
{
    struct gvds_fields *fields = observer->fields;
    bson_iter_t iter;
    GVDS_BSON_EACH(iter, document) {
        const char *key = bson_iter_key(&iter);
        size_t size = extend_name(observer->name, prefix_size, key);
        if (!size || (fields->list.count >= GVDS_MONGO_MAX_FIELDS &&
                      !gvds_fields_find(fields, observer->name, size)))
            continue;
        const bson_value_t *value = bson_iter_value(&iter);
        uint32_t seen = gvds_mongo_classify(value);
        bool is_leaf = seen != GVDS_MONGO_OBJECT || depth == GVDS_MONGO_MAX_DEPTH ||
                       (!prefix_size && strcmp(key, "_id") == 0);
        bson_t inner;
        if (!gvds_fields_note(fields, observer->name, size, seen, observer->arena) ||
            (!is_leaf && gvds_bson_view(value, &inner) &&
             !observe(observer, &inner, size, depth + 1)))
            return false;
    }
    return true;
}

bool gvds_mongo_observe(struct gvds_fields *fields, const bson_t *document,
                        struct gvds_arena *arena)
{
    struct observer observer;
    observer.fields = fields;
    observer.arena = arena;
    return observe(&observer, document, 0, 1);
}

const char *gvds_mongo_memory_name(const struct gvds_table *table)
{
    GVDS_EACH(column, table->columns)
        if (column->traits & GVDS_MONGO_WHOLE)
            return column->native_type;
    return table->name;
}

bool gvds_mongo_remember(struct gvds_site *site, const struct gvds_table *table,
                         const struct gvds_fields *fields)
{
    const char *name = gvds_mongo_memory_name(table);
    GVDS_EACH(field, fields->list)
        if (!gvds_misfits_note(&site->misfits, name, field->name, field->seen))
            return false;
    return true;
}

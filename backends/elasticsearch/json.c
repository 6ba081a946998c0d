#include "backends/elasticsearch/json.h"

#include <yajl/yajl_parse.h>

#include "base/expr/forms.h"

struct builder {
    yajl_handle parser;
    const char *bytes;
    size_t size;
    size_t read; /* where the last token ended */
    struct gvds_value key;
    struct es_node *root, *open;
    struct gvds_arena *arena;
};

struct es_node *es_node_add(struct es_node *parent, enum es_type type, struct gvds_value key,
                            struct gvds_arena *arena)
{
    struct es_node *node = GVDS_NEW(arena, struct es_node);
    if (!node)
        return NULL;
    node->type = type;
    node->key = key;
    node->parent = parent;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = node;
        parent->last = node;
    }
    return node;
}

/* yajl tells only where a token ends. It starts after the punctuation that follows the last. */
static struct gvds_value take_token(struct builder *builder)
{
    const char *start = builder->bytes + builder->read;
    builder->read = yajl_get_bytes_consumed(builder->parser);
    const char *end = builder->bytes + builder->read;
    while (start < end && (*start == ',' || *start == ':' || gvds_ascii_is_space(*start)))
        start++;
    return gvds_bytes(GVDS_JSON, start, (size_t)(end - start));
}

static struct es_node *add_token(struct builder *builder, enum es_type type)
{
    if (!builder->open && type != ES_OBJECT)
        return NULL;
    struct es_node *node = es_node_add(builder->open, type, builder->key, builder->arena);
    if (node)
        node->text = node->written = take_token(builder);
    return node;
}

/* A string with escapes comes in a buffer that yajl reuses. */
static bool keep_text(struct builder *builder, const unsigned char *bytes, size_t size,
                      struct gvds_value *text)
{
    *text = gvds_bytes(GVDS_TEXT, (const char *)bytes, size);
    return (uintptr_t)bytes - (uintptr_t)builder->bytes < builder->size ||
           gvds_value_keep(text, builder->arena);
}

static int on_null(void *builder)
{
    return add_token(builder, ES_NULL) != NULL;
}

static int on_boolean(void *builder, int truth)
{
    (void)truth;
    return add_token(builder, ES_BOOLEAN) != NULL;
}

static int on_number(void *builder, const char *digits, size_t size)
{
    (void)digits, (void)size;
    return add_token(builder, ES_NUMBER) != NULL;
}

static int on_string(void *builder, const unsigned char *bytes, size_t size)
{
    struct es_node *node = add_token(builder, ES_STRING);
    return node && keep_text(builder, bytes, size, &node->text);
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct builder *builder = context;
    builder->read = yajl_get_bytes_consumed(builder->parser);
    return keep_text(builder, bytes, size, &builder->key);
}

static int open_container(struct builder *builder, enum es_type type)
{
    builder->open = add_token(builder, type);
    if (!builder->root)
        builder->root = builder->open;
    return builder->open != NULL;
}

static int on_object(void *builder)
{
    return open_container(builder, ES_OBJECT);
}

static int on_array(void *builder)
{
    return open_container(builder, ES_ARRAY);
}

static int on_close(void *context)
{
    struct builder *builder = context;
    struct es_node *node = builder->open;
    builder->read = yajl_get_bytes_consumed(builder->parser);
    node->written.size = (uint32_t)(builder->bytes + builder->read - node->written.bytes);
    node->text = GVDS_NULL;
    builder->open = node->parent;
    return true;
}

struct es_node *es_parse(const char *bytes, size_t size, struct gvds_arena *arena)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    struct builder builder = {.bytes = bytes, .size = size, .arena = arena};
    builder.parser = size ? yajl_alloc(&callbacks, NULL, &builder) : NULL;
    if (!builder.parser)
        return NULL;
    yajl_config(builder.parser, yajl_dont_validate_strings, 1);
    bool ok = yajl_parse(builder.parser, (const unsigned char *)bytes, size) == yajl_status_ok;
    yajl_free(builder.parser);
    return ok && !builder.open ? builder.root : NULL;
}

struct es_node *es_get(const struct es_node *object, const char *key)
{
    struct gvds_value wanted = gvds_string(key);
    if (object && object->type == ES_OBJECT)
        ES_EACH(member, object)
    if (es_same(member->key, wanted))
        return member;
    return NULL;
}

struct gvds_value es_text(const struct es_node *object, const char *key)
{
    const struct es_node *member = es_get(object, key);
    return member && member->type != ES_NULL ? member->text : GVDS_NULL;
}

bool es_has(const struct es_node *object, const char *key, const char *text)
{
    return es_is(es_text(object, key), text);
}

int64_t es_integer(const struct es_node *object, const char *key, int64_t otherwise)
{
    struct gvds_value text = es_text(object, key);
    int64_t integer;
    return gvds_read_integer(gvds_scanner_of(&text), GVDS_INT64, &integer) == GVDS_READ_OK
               ? integer
               : otherwise;
}

void es_write_string(struct gvds_buffer *out, struct gvds_value text)
{
    struct gvds_scanner in = gvds_scanner_of(&text);
    gvds_buffer_add_char(out, '"');
    for (const char *at = in.at; at < in.end; at++) {
        bool is_control = (unsigned char)*at < ' ';
        if (!is_control && *at != '"' && *at != '\\')
            continue;
        gvds_buffer_add(out, in.at, (size_t)(at - in.at));
        gvds_buffer_add_string(out, is_control ? "\\u00" : "\\");
        char hex[2];
        gvds_put_hex(hex, at, 1);
        gvds_buffer_add(out, is_control ? hex : at, is_control ? 2 : 1);
        in.at = at + 1;
    }
    gvds_buffer_add(out, in.at, gvds_scanner_left(&in));
    gvds_buffer_add_char(out, '"');
}

/* A bulk request ends each document with a line break, which in JSON can only be space. */
static void write_on_one_line(struct gvds_buffer *out, struct gvds_value json)
{
    size_t start = out->size;
    gvds_buffer_add(out, json.bytes, json.size);
    if (out->failed)
        return;
    char *end = out->bytes + out->size;
    for (char *at = out->bytes + start; (at = memchr(at, '\n', (size_t)(end - at)));)
        *at = ' ';
}

void es_write_node(struct gvds_buffer *out, const struct es_node *node)
{
    if (!gvds_is_null(&node->written)) {
        write_on_one_line(out, node->written);
        return;
    }
    gvds_buffer_add_char(out, node->type == ES_OBJECT ? '{' : '[');
    ES_EACH(child, node)
    {
        es_write_comma(out);
        if (node->type == ES_OBJECT) {
            es_write_string(out, child->key);
            gvds_buffer_add_char(out, ':');
        }
        es_write_node(out, child);
    }
    gvds_buffer_add_char(out, node->type == ES_OBJECT ? '}' : ']');
}

void es_write_comma(struct gvds_buffer *out)
{
    if (out->size && out->bytes[out->size - 1] != '{' && out->bytes[out->size - 1] != '[')
        gvds_buffer_add_char(out, ',');
}

bool es_buffer_finish(struct gvds_buffer *buffer, enum gvds_kind kind, struct gvds_value *value,
                      struct gvds_arena *arena)
{
    *value = gvds_bytes(kind, buffer->bytes, buffer->size);
    bool ok = !buffer->failed && buffer->size <= INT32_MAX && gvds_value_keep(value, arena);
    gvds_buffer_free(buffer);
    return ok;
}

#include "base/expr/json.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/limits.h"

struct parser {
    yajl_handle handle;
    struct gvds_scanner in;
    const char *token_end;    /* of the last token seen */
    bool at_end;              /* yajl has been told that no text follows */
    struct gvds_arena *arena; /* NULL to build no tree */
    struct gvds_json *root, *open;
    struct gvds_value key;
    int depth;
    enum gvds_reading failure;
};

static bool is_between_tokens(char c)
{
    return gvds_ascii_is_space(c) || c == ',' || c == ':';
}

/* The text of the token that yajl is reporting. */
static struct gvds_value take_token(struct parser *parser)
{
    struct gvds_scanner token = {parser->token_end, parser->in.end};
    if (!parser->at_end)
        token.end = parser->in.at + yajl_get_bytes_consumed(parser->handle);
    parser->token_end = token.end;
    gvds_scanner_run(&token, is_between_tokens);
    return gvds_bytes(GVDS_JSON, token.at, gvds_scanner_left(&token));
}

static int fail(struct parser *parser, enum gvds_reading failure)
{
    parser->failure = failure;
    return false;
}

static int add_node(struct parser *parser, enum gvds_json_type type, struct gvds_value scalar)
{
    struct gvds_value written = take_token(parser);
    if (!parser->arena)
        return true;
    struct gvds_json *node = GVDS_NEW(parser->arena, struct gvds_json), *parent = parser->open;
    if (!node || !gvds_value_keep(&scalar, parser->arena) ||
        (parent && !GVDS_APPEND(parser->arena, parent->children, node)))
        return fail(parser, GVDS_READ_NO_MEMORY);
    *node =
        (struct gvds_json){.type = type, .written = written, .scalar = scalar, .parent = parent};
    if (!parent)
        parser->root = node;
    else if (parent->type == GVDS_JSON_OBJECT)
        node->key = parser->key;
    if (type < GVDS_JSON_ARRAY)
        return true;
    parser->open = node;
    return ++parser->depth <= GVDS_MAX_JSON_NESTING || fail(parser, GVDS_READ_OUT_OF_RANGE);
}

static int on_null(void *parser)
{
    return add_node(parser, GVDS_JSON_NULL, GVDS_NULL);
}

static int on_boolean(void *parser, int truth)
{
    return add_node(parser, GVDS_JSON_BOOLEAN, gvds_bool(truth));
}

static int on_number(void *context, const char *text, size_t size)
{
    struct parser *parser = context;
    struct gvds_value number = GVDS_NULL;
    enum gvds_reading reading = GVDS_READ_OK;
    if (parser->arena)
        reading =
            gvds_read_decimal((struct gvds_scanner){text, text + size}, &number, parser->arena);
    return reading ? fail(parser, reading) : add_node(parser, GVDS_JSON_NUMBER, number);
}

static int on_string(void *parser, const unsigned char *text, size_t size)
{
    return add_node(parser, GVDS_JSON_STRING, gvds_bytes(GVDS_TEXT, (const char *)text, size));
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct parser *parser = context;
    take_token(parser);
    parser->key = gvds_bytes(GVDS_TEXT, (const char *)text, size);
    return !parser->arena || gvds_value_keep(&parser->key, parser->arena) ||
           fail(parser, GVDS_READ_NO_MEMORY);
}

static int on_object(void *parser)
{
    return add_node(parser, GVDS_JSON_OBJECT, GVDS_NULL);
}

static int on_array(void *parser)
{
    return add_node(parser, GVDS_JSON_ARRAY, GVDS_NULL);
}

static int compare_keys(const struct gvds_value *a, const struct gvds_value *b)
{
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : gvds_value_compare(a, b);
}

static int by_key_then_place(const void *a, const void *b)
{
    const struct gvds_json *left = *(struct gvds_json *const *)a;
    const struct gvds_json *right = *(struct gvds_json *const *)b;
    int order = compare_keys(&left->key, &right->key);
    return order ? order : left->written.bytes < right->written.bytes ? -1 : 1;
}

/* Of members with one key, the last stays. */
static void sort_members(struct gvds_json *object)
{
    struct gvds_json **members = object->children.items;
    size_t count = object->children.count, kept = 0;
    qsort(members, count, sizeof *members, by_key_then_place);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_keys(&members[i]->key, &members[i + 1]->key))
            members[kept++] = members[i];
    object->children.count = kept;
}

static int on_close(void *context)
{
    struct parser *parser = context;
    take_token(parser);
    struct gvds_json *node = parser->open;
    if (!node)
        return true;
    node->written.size = (uint32_t)(parser->token_end - node->written.bytes);
    if (node->type == GVDS_JSON_OBJECT && node->children.count > 1)
        sort_members(node);
    parser->open = node->parent;
    parser->depth--;
    return true;
}

static enum gvds_reading parse(struct parser *parser)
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
    parser->handle = yajl_alloc(&callbacks, NULL, parser);
    if (!parser->handle)
        return GVDS_READ_NO_MEMORY;
    yajl_config(parser->handle, yajl_dont_validate_strings, 1);
    parser->token_end = parser->in.at;
    parser->failure = GVDS_READ_MALFORMED;
    bool ok = yajl_parse(parser->handle, (const unsigned char *)parser->in.at,
                         gvds_scanner_left(&parser->in)) == yajl_status_ok;
    parser->at_end = true;
    ok = ok && yajl_complete_parse(parser->handle) == yajl_status_ok;
    yajl_free(parser->handle);
    /* yajl overlooks an unfinished string after the value. */
    struct gvds_scanner rest = {parser->token_end, parser->in.end};
    gvds_scanner_trim(&rest);
    return ok && rest.at == rest.end ? GVDS_READ_OK : parser->failure;
}

bool gvds_json_is_valid(struct gvds_scanner in)
{
    size_t size = gvds_scanner_left(&in);
    /* yajl takes these two for space. */
    return !memchr(in.at, '\v', size) && !memchr(in.at, '\f', size) &&
           gvds_utf8_is_valid(in.at, size) && parse(&(struct parser){.in = in}) == GVDS_READ_OK;
}

enum gvds_reading gvds_json_read(const struct gvds_value *json, struct gvds_json **root,
                                 struct gvds_arena *arena)
{
    struct parser parser = {.in = gvds_scanner_of(json), .arena = arena};
    enum gvds_reading reading = parse(&parser);
    *root = reading == GVDS_READ_OK ? parser.root : NULL;
    return reading;
}

struct gvds_json *gvds_json_tree(const struct gvds_value *json, struct gvds_arena *arena,
                                 struct gvds_diag *diag)
{
    struct gvds_json *root;
    enum gvds_reading reading = gvds_json_read(json, &root, arena);
    if (reading == GVDS_READ_MALFORMED)
        gvds_fail(diag, GVDS_STATE_BAD_CAST, "invalid input syntax for type json");
    else if (reading == GVDS_READ_OUT_OF_RANGE)
        gvds_fail(diag, GVDS_STATE_PAST_LIMIT,
                  "a JSON value nests more than %d deep, or holds too large a number",
                  GVDS_MAX_JSON_NESTING);
    return root;
}

static int key_to_member(const void *key, const void *member)
{
    return compare_keys(key, &(*(struct gvds_json *const *)member)->key);
}

const struct gvds_json *gvds_json_member(const struct gvds_json *node, const struct gvds_value *key)
{
    if (node->type != GVDS_JSON_OBJECT || !node->children.count)
        return NULL;
    struct gvds_json **member =
        bsearch(key, node->children.items, node->children.count, sizeof *member, key_to_member);
    return member ? *member : NULL;
}

static int compare_nodes(const struct gvds_json *a, const struct gvds_json *b)
{
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->children.count != b->children.count)
        return a->children.count < b->children.count ? -1 : 1;
    int order = gvds_value_compare(&a->scalar, &b->scalar);
    for (size_t i = 0; !order && i < a->children.count; i++) {
        const struct gvds_json *left = a->children.items[i], *right = b->children.items[i];
        order = gvds_value_compare(&left->key, &right->key);
        order = order ? order : compare_nodes(left, right);
    }
    return order;
}

static bool is_empty_array(const struct gvds_json *node)
{
    return node->type == GVDS_JSON_ARRAY && !node->children.count;
}

int gvds_json_compare(const struct gvds_value *a, const struct gvds_value *b)
{
    struct gvds_value left_text = gvds_bytes(GVDS_TEXT, a->bytes, a->size);
    struct gvds_value right_text = gvds_bytes(GVDS_TEXT, b->bytes, b->size);
    int order = gvds_value_compare(&left_text, &right_text);
    if (!order)
        return 0;
    struct gvds_arena arena = {0};
    struct gvds_json *left, *right;
    gvds_json_read(a, &left, &arena);
    gvds_json_read(b, &right, &arena);
    if (left && right) {
        /* At the top, jsonb puts an empty array before all else. */
        order = is_empty_array(right) - is_empty_array(left);
        order = order ? order : compare_nodes(left, right);
    } else if (left || right) {
        order = left ? -1 : 1;
    }
    gvds_arena_free(&arena);
    return order;
}

static uint64_t hash_node(const struct gvds_json *node, uint64_t seed)
{
    seed = gvds_value_hash(&node->scalar, gvds_value_hash(&node->key, seed + node->type));
    GVDS_EACH(child, node->children)
        seed = hash_node(*child, seed);
    return seed;
}

uint64_t gvds_json_hash(const struct gvds_value *value, uint64_t seed)
{
    struct gvds_arena arena = {0};
    struct gvds_json *root;
    gvds_json_read(value, &root, &arena);
    struct gvds_value text = gvds_bytes(GVDS_TEXT, value->bytes, value->size);
    uint64_t hash = root ? hash_node(root, seed) : gvds_value_hash(&text, seed);
    gvds_arena_free(&arena);
    return hash;
}

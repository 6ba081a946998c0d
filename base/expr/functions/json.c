/* Taking JSON apart. Parts keep the spelling that they have in the whole. */
#include "base/expr/json.h"

#include "base/expr/compare.h"
#include "base/expr/functions/library.h"

static const struct gvds_json *tree_of(struct gvds_invocation *call, size_t index)
{
    return gvds_json_tree(&call->args[index], call->eval->arena, call->eval->diag);
}

/* Counts from the end if the index is negative. */
static const struct gvds_json *element(const struct gvds_json *node, int64_t index)
{
    size_t place = (size_t)index + (index < 0 ? node->children.count : 0);
    return node->type == GVDS_JSON_ARRAY && place < node->children.count
               ? node->children.items[place]
               : NULL;
}

/* In a path, text names a member or numbers an element. */
static const struct gvds_json *follow(const struct gvds_json *node, const struct gvds_value *step)
{
    int64_t index;
    if (!node || gvds_is_null(step))
        return NULL;
    if (node->type == GVDS_JSON_ARRAY &&
        gvds_read_integer(gvds_scanner_of(step), GVDS_INT32, &index) == GVDS_READ_OK)
        return element(node, index);
    return gvds_json_member(node, step);
}

/* As JSON, or as text, which unquotes a string and makes null NULL. */
static bool give_node(struct gvds_invocation *call, const struct gvds_json *node)
{
    if (!node || (call->kind == GVDS_TEXT && node->type == GVDS_JSON_NULL))
        return true;
    if (call->kind == GVDS_JSON || node->type != GVDS_JSON_STRING)
        return gvds_give_slice(call, gvds_scanner_of(&node->written));
    /* An escape can name half of a surrogate pair. */
    return gvds_value_parse(GVDS_TEXT, node->scalar.bytes, node->scalar.size, &call->result,
                            call->eval->arena, call->eval->diag);
}

static bool child(struct gvds_invocation *call)
{
    const struct gvds_json *root = tree_of(call, 0);
    const struct gvds_value *step = &call->args[1];
    return root && give_node(call, step->kind == GVDS_TEXT ? gvds_json_member(root, step)
                                                           : element(root, step->integer));
}

static bool descendant(struct gvds_invocation *call)
{
    const struct gvds_json *node = tree_of(call, 0);
    if (!node)
        return false;
    for (size_t i = 1; i < call->count; i++)
        node = follow(node, &call->args[i]);
    return give_node(call, node);
}

/* Takes one element of an array literal, unescaping it into `room`. */
static bool take_step(struct gvds_scanner *path, char *room, struct gvds_value *step)
{
    gvds_scanner_run(path, gvds_ascii_is_space);
    bool is_quoted = gvds_scanner_take(path, '"');
    struct gvds_scanner text = {room, room};
    while (path->at < path->end && !strchr(is_quoted ? "\"" : ",{}\"", *path->at)) {
        path->at += *path->at == '\\' && gvds_scanner_left(path) > 1;
        *room++ = *path->at++;
    }
    text.end = room;
    if (!is_quoted)
        gvds_scanner_trim(&text);
    *step = !is_quoted && gvds_scanner_is(text, "null")
                ? GVDS_NULL
                : gvds_bytes(GVDS_TEXT, text.at, gvds_scanner_left(&text));
    bool ok = is_quoted ? gvds_scanner_take(path, '"') : text.at < text.end;
    gvds_scanner_run(path, gvds_ascii_is_space);
    return ok;
}

static bool at_path(struct gvds_invocation *call)
{
    const struct gvds_json *node = tree_of(call, 0);
    char *room = gvds_arena_bytes(call->eval->arena, call->args[1].size);
    if (!node || !room)
        return false;
    struct gvds_scanner path = gvds_scanner_of(&call->args[1]);
    gvds_scanner_trim(&path);
    bool ok = gvds_scanner_take(&path, '{');
    for (bool more = gvds_scanner_peek(&path) != '}'; ok && more;
         more = gvds_scanner_take(&path, ',')) {
        struct gvds_value step;
        ok = take_step(&path, room, &step);
        node = follow(node, &step);
    }
    if (!ok || !gvds_scanner_is(path, "}"))
        return gvds_fail(call->eval->diag, GVDS_STATE_BAD_CAST,
                         "a JSON path must look like '{a,0,b}'");
    return give_node(call, node);
}

static bool array_length(struct gvds_invocation *call)
{
    const struct gvds_json *root = tree_of(call, 0);
    if (root && root->type != GVDS_JSON_ARRAY)
        return gvds_fail_argument(call, "only a JSON array has a length");
    return root && gvds_give_integer(call, (int64_t)root->children.count);
}

static bool type_name(struct gvds_invocation *call)
{
    static const char *const names[] = {"null", "string", "number", "boolean", "array", "object"};
    const struct gvds_json *root = tree_of(call, 0);
    return root && gvds_give(call, gvds_string(names[root->type]));
}

static bool contains(const struct gvds_json *whole, const struct gvds_json *part);

static bool some_child_contains(const struct gvds_json *array, const struct gvds_json *part)
{
    GVDS_EACH(candidate, array->children)
        if (contains(*candidate, part))
            return true;
    return false;
}

static bool contains(const struct gvds_json *whole, const struct gvds_json *part)
{
    if (whole->type != part->type)
        return !whole->parent && whole->type == GVDS_JSON_ARRAY && part->type < GVDS_JSON_ARRAY &&
               some_child_contains(whole, part);
    GVDS_EACH(wanted, part->children) {
        const struct gvds_json *member = gvds_json_member(whole, &(*wanted)->key);
        if (whole->type == GVDS_JSON_ARRAY ? !some_child_contains(whole, *wanted)
                                           : !member || !contains(member, *wanted))
            return false;
    }
    return gvds_value_equal(&whole->scalar, &part->scalar);
}

/* The variant is the index of the container. */
static bool containment(struct gvds_invocation *call)
{
    const struct gvds_json *whole = tree_of(call, (size_t)call->variant);
    const struct gvds_json *part = whole ? tree_of(call, !call->variant) : NULL;
    return part && gvds_give(call, gvds_bool(contains(whole, part)));
}

static bool has_key(struct gvds_invocation *call)
{
    const struct gvds_json *root = tree_of(call, 0);
    struct gvds_json string = {.type = GVDS_JSON_STRING, .scalar = call->args[1]};
    return root && gvds_give(call, gvds_bool(gvds_json_member(root, &string.scalar) ||
                                             contains(root, &string)));
}

#define BOTH_SPELLINGS(suffix, function, ...)                                                      \
    {SIGNATURE("json_" suffix, __VA_ARGS__), .run = function},                                     \
    {                                                                                              \
        SIGNATURE("jsonb_" suffix, __VA_ARGS__), .run = function                                   \
    }

const struct gvds_function gvds_json_functions[] = {
    {SIGNATURE("->", JSON, JSON, TEXT), .run = child},
    {SIGNATURE("->", JSON, JSON, INT4), .run = child},
    {SIGNATURE("->>", TEXT, JSON, TEXT), .run = child},
    {SIGNATURE("->>", TEXT, JSON, INT4), .run = child},
    {SIGNATURE("#>", JSON, JSON, TEXT), .run = at_path},
    {SIGNATURE("#>>", TEXT, JSON, TEXT), .run = at_path},
    {SIGNATURE("@>", BOOL, JSON, JSON), .run = containment, 0},
    {SIGNATURE("<@", BOOL, JSON, JSON), .run = containment, 1},
    {SIGNATURE("jsonb_exists", BOOL, JSON, TEXT), .run = has_key},
    BOTH_SPELLINGS("extract_path", descendant, JSON, JSON, TEXT, REPEATED),
    BOTH_SPELLINGS("extract_path_text", descendant, TEXT, JSON, TEXT, REPEATED),
    BOTH_SPELLINGS("array_length", array_length, INT4, JSON),
    BOTH_SPELLINGS("typeof", type_name, TEXT, JSON),
    {.signature.name = NULL},
};

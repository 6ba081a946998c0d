/*
 * Relaxed extended JSON. libbson handles only the wrappers, such as {"$oid": ...}: it spells and
 * reads numbers by the host's locale, and rounds them without a word.
 */
#include "base/expr/json.h"

#include <math.h>

#include "backends/mongodb/value.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/limits.h"

static void write_string(struct gvds_buffer *out, const char *bytes, size_t size)
{
    const char *run = bytes, *end = bytes + size;
    gvds_buffer_add_char(out, '"');
    for (const char *at = bytes; at < end; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        gvds_buffer_add(out, run, (size_t)(at - run));
        if (byte >= ' ' || byte == '\n')
            gvds_buffer_format(out, "\\%c", byte == '\n' ? 'n' : byte);
        else
            gvds_buffer_format(out, "\\u%04x", byte);
        run = at + 1;
    }
    gvds_buffer_add(out, run, (size_t)(end - run));
    gvds_buffer_add_char(out, '"');
}

static void write_number(struct gvds_buffer *out, struct gvds_value number)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(&number, scratch, &text);
    if (number.kind == GVDS_FLOAT64 && !isfinite(number.real)) {
        gvds_buffer_format(out, "{\"$numberDouble\":\"%.*s\"}", (int)size, text);
        return;
    }
    gvds_buffer_add(out, text, size);
    if (number.kind == GVDS_FLOAT64 && !memchr(text, '.', size) && !memchr(text, 'e', size))
        gvds_buffer_add_string(out, ".0");
}

static void write_wrapper(struct gvds_buffer *out, const bson_value_t *value)
{
    bson_t holder = BSON_INITIALIZER;
    BSON_APPEND_VALUE(&holder, "", value);
    char *json = bson_as_relaxed_extended_json(&holder, NULL);
    bson_destroy(&holder);
    if (!json) { /* its text is not UTF-8 */
        gvds_buffer_add_char(out, '\xFF');
        return;
    }
    bool is_quoted = false;
    for (const char *at = strchr(json, ':') + 1; at[1]; at++) {
        if (*at == '\\')
            gvds_buffer_add_char(out, *at++);
        else if (*at == '"')
            is_quoted = !is_quoted;
        if (is_quoted || *at != ' ')
            gvds_buffer_add_char(out, *at);
    }
    bson_free(json);
}

static void write_value(struct gvds_buffer *out, const bson_value_t *value, int depth);

static void write_members(struct gvds_buffer *out, const bson_value_t *value, int depth)
{
    bool is_array = value->value_type == BSON_TYPE_ARRAY, is_first = true;
    bson_iter_t iter;
    out->failed |= depth > GVDS_MAX_JSON_NESTING; /* far past what a server stores */
    if (out->failed ||
        !bson_iter_init_from_data(&iter, value->value.v_doc.data, value->value.v_doc.data_len))
        return;
    gvds_buffer_add_char(out, is_array ? '[' : '{');
    for (; bson_iter_next(&iter); is_first = false) {
        if (!is_first)
            gvds_buffer_add_char(out, ',');
        if (!is_array) {
            write_string(out, bson_iter_key(&iter), bson_iter_key_len(&iter));
            gvds_buffer_add_char(out, ':');
        }
        write_value(out, bson_iter_value(&iter), depth + 1);
    }
    gvds_buffer_add_char(out, is_array ? ']' : '}');
}

static void write_value(struct gvds_buffer *out, const bson_value_t *value, int depth)
{
    switch (value->value_type) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        write_members(out, value, depth);
        break;
    case BSON_TYPE_UTF8:
        write_string(out, value->value.v_utf8.str, value->value.v_utf8.len);
        break;
    case BSON_TYPE_INT32:
        write_number(out, gvds_integer(GVDS_INT64, value->value.v_int32));
        break;
    case BSON_TYPE_INT64:
        write_number(out, gvds_integer(GVDS_INT64, value->value.v_int64));
        break;
    case BSON_TYPE_DOUBLE:
        write_number(out, gvds_real(GVDS_FLOAT64, value->value.v_double));
        break;
    case BSON_TYPE_BOOL:
        gvds_buffer_add_string(out, value->value.v_bool ? "true" : "false");
        break;
    case BSON_TYPE_EOD:
    case BSON_TYPE_NULL:
        gvds_buffer_add_string(out, "null");
        break;
    default:
        write_wrapper(out, value);
    }
}

void gvds_mongo_write_json(struct gvds_buffer *out, const bson_value_t *value)
{
    write_value(out, value, 0);
}

bool gvds_mongo_to_json(const bson_value_t *stored, struct gvds_value *json,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct gvds_buffer text = {0};
    gvds_mongo_write_json(&text, stored);
    *json = gvds_bytes(GVDS_JSON, text.bytes, text.size);
    bool ok = !text.failed &&
              (gvds_utf8_is_valid(text.bytes, text.size) ||
               gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "a stored string is not UTF-8")) &&
              gvds_value_keep(json, arena);
    gvds_buffer_free(&text);
    return ok;
}

struct reader {
    struct gvds_arena arena;
    struct gvds_diag *diag;
};

static bool append_number(struct reader *reader, bson_t *out, const char *key,
                          const struct gvds_json *node)
{
    struct gvds_scanner text = gvds_scanner_of(&node->written);
    struct gvds_value shown;
    int64_t integer;
    double real;
    if (gvds_read_integer(text, GVDS_INT64, &integer) == GVDS_READ_OK)
        return integer == (int32_t)integer ? BSON_APPEND_INT32(out, key, (int32_t)integer)
                                           : BSON_APPEND_INT64(out, key, integer);
    char digits[GVDS_SHORT_TEXT_BYTES];
    if (gvds_read_float(text, GVDS_FLOAT64, &real) == GVDS_READ_OK) {
        struct gvds_scanner shortest = {digits, gvds_put_float(digits, real, GVDS_FLOAT64)};
        if (gvds_read_decimal(shortest, &shown, &reader->arena) != GVDS_READ_OK)
            return false;
        if (gvds_value_equal(&shown, &node->scalar))
            return BSON_APPEND_DOUBLE(out, key, real);
    }
    return gvds_fail(
        reader->diag, GVDS_STATE_OUT_OF_RANGE,
        "a double would round the JSON number %.*s; write {\"$numberDecimal\": \"...\"}",
        (int)BSON_MIN(node->written.size, 60), node->written.bytes);
}

static bool has_key(const struct gvds_json *node, const char *key)
{
    struct gvds_value text = gvds_string(key);
    return gvds_json_member(node, &text);
}

static bool is_wrapper(const struct gvds_json *node)
{
    static const char *const wrappers[] = {
        "$oid",           "$date",         "$numberInt", "$numberLong",
        "$numberDecimal", "$numberDouble", "$binary",    "$uuid",
        "$timestamp",     "$minKey",       "$maxKey",    "$regularExpression",
        "$undefined",     "$symbol",       "$code",      "$dbPointer",
    };
    for (size_t i = 0; node->children.count == 1 && i < GVDS_COUNT(wrappers); i++)
        if (has_key(node, wrappers[i]))
            return true;
    return node->children.count == 2 && has_key(node, "$code") && has_key(node, "$scope");
}

static bool append_wrapper(struct reader *reader, bson_t *out, const char *key,
                           const struct gvds_json *node)
{
    struct gvds_value inner = node->children.items[0]->scalar;
    if (has_key(node, "$numberDouble") && inner.kind == GVDS_TEXT)
        return gvds_cast(&inner, gvds_type_of(GVDS_FLOAT64), GVDS_EXPLICIT, &reader->arena,
                         reader->diag) &&
               BSON_APPEND_DOUBLE(out, key, inner.real);
    const char *json = gvds_arena_format(&reader->arena, "{\"v\":%.*s}", (int)node->written.size,
                                         node->written.bytes);
    if (!json)
        return false;
    bson_error_t error;
    bson_iter_t iter;
    bson_t *holder = bson_new_from_json((const uint8_t *)json, -1, &error);
    bool ok = holder && bson_iter_init_find(&iter, holder, "v")
                  ? bson_append_iter(out, key, -1, &iter)
                  : gvds_fail(reader->diag, GVDS_STATE_BAD_DATA, "bad extended JSON: %.*s",
                              (int)BSON_MIN(node->written.size, 100), node->written.bytes);
    bson_destroy(holder);
    return ok;
}

static int compare_places(const void *a, const void *b)
{
    const char *left = (*(struct gvds_json *const *)a)->written.bytes;
    const char *right = (*(struct gvds_json *const *)b)->written.bytes;
    return (left > right) - (left < right);
}

static bool append_node(struct reader *reader, bson_t *out, const char *key,
                        struct gvds_json *node);

static bool append_members(struct reader *reader, bson_t *out, const char *key,
                           struct gvds_json *node)
{
    bool is_array = node->type == GVDS_JSON_ARRAY, ok = true;
    if (!is_array && node->children.count)
        qsort(node->children.items, node->children.count, sizeof node, compare_places);
    bson_t members;
    struct gvds_bson_counter counter = {0};
    (is_array ? bson_append_array_begin : bson_append_document_begin)(out, key, -1, &members);
    for (size_t i = 0; ok && i < node->children.count; i++) {
        struct gvds_json *child = node->children.items[i];
        const char *name = is_array
                               ? gvds_bson_next_key(&counter)
                               : gvds_arena_text(&reader->arena, child->key.bytes, child->key.size);
        ok = name &&
             (is_array || strlen(name) == child->key.size ||
              gvds_fail(reader->diag, GVDS_STATE_BAD_DATA, "a field's name cannot hold \\u0000")) &&
             append_node(reader, &members, name, child);
    }
    return (is_array ? bson_append_array_end : bson_append_document_end)(out, &members) && ok;
}

static bool append_node(struct reader *reader, bson_t *out, const char *key, struct gvds_json *node)
{
    const struct gvds_value *scalar = &node->scalar;
    switch (node->type) {
    case GVDS_JSON_NULL:
        return BSON_APPEND_NULL(out, key);
    case GVDS_JSON_BOOLEAN:
        return BSON_APPEND_BOOL(out, key, scalar->integer);
    case GVDS_JSON_STRING:
        return bson_append_utf8(out, key, -1, scalar->size ? scalar->bytes : "", (int)scalar->size);
    case GVDS_JSON_NUMBER:
        return append_number(reader, out, key, node);
    default:
        return is_wrapper(node) ? append_wrapper(reader, out, key, node)
                                : append_members(reader, out, key, node);
    }
}

bool gvds_mongo_from_json(const struct gvds_value *json, bson_value_t *stored,
                          struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct reader reader = {.diag = diag};
    struct gvds_json *root = gvds_json_tree(json, &reader.arena, diag);
    bson_t holder = BSON_INITIALIZER;
    bson_iter_t iter;
    const uint8_t *kept = root && append_node(&reader, &holder, "", root)
                              ? gvds_arena_copy(arena, bson_get_data(&holder), holder.len)
                              : NULL;
    bool ok = kept && bson_iter_init_from_data(&iter, kept, holder.len) && bson_iter_next(&iter);
    if (ok)
        *stored = *bson_iter_value(&iter);
    bson_destroy(&holder);
    gvds_arena_free(&reader.arena);
    return ok;
}

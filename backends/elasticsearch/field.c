#include "backends/elasticsearch/field.h"

#include <math.h>
#include <openssl/evp.h>

#include "backends/elasticsearch/date.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/expr/forms.h"
#include "base/limits.h"

struct walk {
    const struct es_finder *finder;
    struct gvds_arena *arena;
    char path[GVDS_MAX_NAME_BYTES];
};

bool es_finder_add(struct es_finder *finder, const char *name, size_t *place,
                   struct gvds_arena *arena)
{
    const struct gvds_field *field = gvds_fields_note(&finder->names, name, strlen(name), 0, arena);
    if (!field)
        return false;
    *place = (size_t)(field - finder->names.list.items);
    finder->has_dots |= strchr(name, '.') != NULL;
    return true;
}

bool es_finder_ready(struct es_finder *finder, struct gvds_arena *arena)
{
    finder->found = GVDS_NEW_ARRAY(arena, struct es_found, finder->names.list.count);
    return finder->found;
}

static bool note(struct walk *walk, size_t path_size, const struct es_node *node, bool in_array)
{
    const struct gvds_fields *names = &walk->finder->names;
    const struct gvds_field *field = gvds_fields_find(names, walk->path, path_size);
    if (!field)
        return true;
    struct es_found *found = &walk->finder->found[field - names->list.items];
    if (!in_array && !found->node && !found->several.count) {
        found->node = node;
        return true;
    }
    if (found->node && !GVDS_APPEND(walk->arena, found->several, found->node))
        return false;
    found->node = NULL;
    return GVDS_APPEND(walk->arena, found->several, node);
}

/* False if the name would be too long for a column. */
static bool extend_path(struct walk *walk, size_t *size, struct gvds_value key)
{
    if (*size + key.size >= sizeof walk->path)
        return false;
    gvds_put_bytes(walk->path + *size, key.bytes, key.size);
    *size += key.size;
    return true;
}

/* {"a.b": 1} and {"a": {"b": 1}} are the same field to the server. */
static bool visit(struct walk *walk, const struct es_node *node, size_t prefix_size, bool in_array,
                  int depth)
{
    ES_EACH(child, node)
    {
        size_t size = prefix_size;
        if (node->type == ES_OBJECT) {
            if (!extend_path(walk, &size, child->key))
                continue;
            if (!note(walk, size, child, in_array))
                return false;
            walk->path[size++] = '.';
        }
        if (child->first && walk->finder->has_dots && depth < GVDS_MAX_NESTING &&
            !visit(walk, child, size, in_array || child->type == ES_ARRAY, depth + 1))
            return false;
    }
    return true;
}

bool es_find(const struct es_finder *finder, const struct es_node *source, struct gvds_arena *arena)
{
    if (!finder->names.list.count)
        return true;
    memset(finder->found, 0, finder->names.list.count * sizeof *finder->found);
    struct walk walk;
    walk.finder = finder;
    walk.arena = arena;
    return visit(&walk, source, 0, false, 0);
}

static uint32_t seen_as_written(const struct es_node *node)
{
    int64_t integer;
    if (node->written.bytes[0] == '"')
        return GVDS_SEEN(GVDS_TEXT);
    if (es_is(node->text, "true") || es_is(node->text, "false"))
        return GVDS_SEEN(GVDS_BOOL);
    return gvds_read_integer(gvds_scanner_of(&node->text), GVDS_INT64, &integer) == GVDS_READ_OK
               ? gvds_seen_integer(integer)
               : GVDS_SEEN(GVDS_FLOAT64);
}

static bool visit_others(struct walk *walk, const struct es_node *node, size_t prefix_size,
                         bool in_array, struct gvds_fields *others, int depth)
{
    if (node->type != ES_OBJECT && node->type != ES_ARRAY)
        return node->type == ES_NULL ||
               gvds_fields_note(others, walk->path, prefix_size - 1,
                                in_array ? GVDS_SEEN(GVDS_JSON) : seen_as_written(node),
                                walk->arena);
    ES_EACH(child, node)
    {
        size_t size = prefix_size;
        if (node->type == ES_OBJECT) {
            if (!extend_path(walk, &size, child->key) ||
                gvds_fields_find(&walk->finder->names, walk->path, size))
                continue;
            walk->path[size++] = '.';
        }
        if (depth < GVDS_MAX_NESTING &&
            !visit_others(walk, child, size, in_array || node->type == ES_ARRAY, others, depth + 1))
            return false;
    }
    return true;
}

bool es_find_others(const struct es_finder *finder, const struct es_node *source,
                    struct gvds_fields *others, struct gvds_arena *arena)
{
    struct walk walk;
    walk.finder = finder;
    walk.arena = arena;
    return !source || source->type != ES_OBJECT || visit_others(&walk, source, 0, false, others, 0);
}

static enum gvds_reading read_base64(struct gvds_value text, struct gvds_value *value,
                                     struct gvds_arena *arena)
{
    char *bytes = gvds_arena_bytes(arena, text.size);
    if (!bytes)
        return GVDS_READ_NO_MEMORY;
    int size =
        EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)text.bytes, (int)text.size);
    if (size < 0 || (uint32_t)size / 3 * 4 != text.size)
        return GVDS_READ_MALFORMED;
    for (size_t padding = 1; padding <= 2 && text.size; padding++)
        size -= text.bytes[text.size - padding] == '=';
    *value = gvds_bytes(GVDS_BINARY, bytes, (size_t)size);
    return GVDS_READ_OK;
}

/* The server takes 5.0, 5e0 and "5" for integers too. */
static enum gvds_reading read_integer(struct gvds_scanner in, struct gvds_value *value,
                                      struct gvds_arena *arena)
{
    if (gvds_read_integer(in, value->kind, &value->integer) == GVDS_READ_OK)
        return GVDS_READ_OK;
    struct gvds_value decimal;
    enum gvds_reading reading = gvds_read_decimal(in, &decimal, arena);
    if (reading != GVDS_READ_OK)
        return reading;
    for (; !decimal.is_wide && decimal.scale && decimal.integer % 10 == 0; decimal.scale--)
        decimal.integer /= 10;
    value->integer = decimal.integer;
    return decimal.is_wide || decimal.scale || !gvds_integer_fits(value->kind, value->integer)
               ? GVDS_READ_OUT_OF_RANGE
               : GVDS_READ_OK;
}

/* What a scalar is when nothing is asked of it. The server reads numbers in strings too. */
static uint32_t seen_in(const struct es_node *node)
{
    struct gvds_scanner in = gvds_scanner_of(&node->text);
    int64_t integer;
    double real;
    switch (gvds_read_integer(in, GVDS_INT64, &integer)) {
    case GVDS_READ_OK:
        return gvds_seen_integer(integer);
    case GVDS_READ_OUT_OF_RANGE:
        return GVDS_SEEN(GVDS_DECIMAL);
    default:
        return gvds_read_float(in, GVDS_FLOAT64, &real) == GVDS_READ_OK ? GVDS_SEEN(GVDS_DECIMAL)
                                                                        : GVDS_SEEN(GVDS_TEXT);
    }
}

/* An integer that a double would round stays exact, as a misfit. */
static enum gvds_reading read_float(struct gvds_scanner in, struct gvds_value *value)
{
    int64_t integer;
    enum gvds_reading reading = gvds_read_float(in, value->kind, &value->real);
    if (reading == GVDS_READ_OK && value->kind == GVDS_FLOAT64 && fabs(value->real) >= 0x1p53 &&
        gvds_read_integer(in, GVDS_INT64, &integer) != GVDS_READ_MALFORMED)
        return GVDS_READ_OUT_OF_RANGE;
    return reading;
}

/* The kinds that only CREATE TABLE gives, which are stored as their text. */
static enum gvds_reading read_declared(const struct gvds_column *column, struct gvds_value text,
                                       struct gvds_value *value, struct gvds_arena *arena)
{
    struct gvds_diag diag = {0};
    bool ok = gvds_value_parse(column->type.kind, text.bytes, text.size, value, arena, &diag);
    enum gvds_reading failure = diag.errors ? GVDS_READ_MALFORMED : GVDS_READ_NO_MEMORY;
    gvds_diag_clear(&diag);
    return ok ? GVDS_READ_OK : failure;
}

static enum gvds_reading read_scalar(const struct gvds_column *column, struct gvds_value text,
                                     struct gvds_value *value, struct gvds_arena *arena)
{
    enum gvds_kind kind = column->type.kind;
    struct gvds_scanner in = gvds_scanner_of(&text);
    *value = gvds_integer(kind, 0);
    if (gvds_kind_is_integer(kind))
        return read_integer(in, value, arena);
    if (gvds_kind_is_float(kind))
        return read_float(in, value);
    if (kind == GVDS_DATE || gvds_kind_is_timestamp(kind))
        return es_date_read(in, es_column_traits(column).date_format, value) ? GVDS_READ_OK
                                                                             : GVDS_READ_MALFORMED;
    if (kind == GVDS_BINARY)
        return read_base64(text, value, arena);
    if (kind != GVDS_BOOL)
        return read_declared(column, text, value, arena);
    value->integer = es_is(text, "true");
    return value->integer || !text.size || es_is(text, "false") ? GVDS_READ_OK
                                                                : GVDS_READ_MALFORMED;
}

static bool read_several(const struct es_found *found, struct gvds_value *value,
                         struct gvds_arena *arena)
{
    struct gvds_buffer array = {0};
    gvds_buffer_add_char(&array, '[');
    GVDS_EACH(node, found->several) {
        es_write_comma(&array);
        es_write_node(&array, *node);
    }
    gvds_buffer_add_char(&array, ']');
    return es_buffer_finish(&array, GVDS_JSON, value, arena);
}

/* A value that breaks a declared length or scale is a misfit too, as the cast would change it. */
static bool fits_length(const struct gvds_column *column, struct gvds_value *value,
                        struct gvds_arena *arena)
{
    struct gvds_diag diag = {0};
    struct gvds_value stored = *value;
    bool fits = gvds_cast(value, column->type, GVDS_ASSIGNMENT, arena, &diag) &&
                gvds_value_equal(&stored, value);
    gvds_diag_clear(&diag);
    return fits;
}

bool es_field_read(const struct gvds_column *column, const struct es_found *found,
                   struct gvds_value *value, uint32_t *misfit, struct gvds_arena *arena)
{
    const struct es_node *node = found->node;
    enum gvds_kind kind = column->type.kind;
    *value = GVDS_NULL;
    *misfit = 0;
    if (!found->several.count && (!node || node->type == ES_NULL))
        return true;
    if (kind == GVDS_JSON && node)
        *value = node->written;
    if (kind == GVDS_JSON)
        return node || read_several(found, value, arena);
    if (!node || node->type >= ES_ARRAY) {
        *misfit = GVDS_SEEN(GVDS_JSON);
        return true;
    }
    enum gvds_reading reading = read_scalar(column, node->text, value, arena);
    if (reading == GVDS_READ_OK && (!column->type.length || fits_length(column, value, arena)))
        return true;
    *value = GVDS_NULL;
    if (gvds_kind_is_number(kind) && (kind != GVDS_DECIMAL || reading == GVDS_READ_OK))
        *misfit = seen_in(node);
    else /* JSON can spell what text cannot, such as half a surrogate pair */
        *misfit = GVDS_SEEN(gvds_utf8_is_valid(node->text.bytes, node->text.size) &&
                                    (kind != GVDS_TEXT || reading == GVDS_READ_OK)
                                ? GVDS_TEXT
                                : GVDS_JSON);
    return reading != GVDS_READ_NO_MEMORY;
}

bool es_field_fail(const struct gvds_table *table, size_t column, const struct gvds_value *id,
                   const struct es_found *found, struct gvds_diag *diag)
{
    static const char *const names[] = {
        [ES_NULL] = "null",
        [ES_BOOLEAN] = "a boolean",
        [ES_NUMBER] = "a number that does not fit",
        [ES_STRING] = "a string that does not fit",
        [ES_ARRAY] = "an array",
        [ES_OBJECT] = "an object",
    };
    return gvds_misfit_fail(diag, table, column, id,
                            names[found->node ? found->node->type : ES_ARRAY]);
}

static void write_base64(struct gvds_buffer *out, const struct gvds_value *value)
{
    gvds_buffer_add_char(out, '"');
    char *end = gvds_buffer_reserve(out, (size_t)value->size / 3 * 4 + 5);
    if (end)
        out->size += (size_t)EVP_EncodeBlock((unsigned char *)end,
                                             (const unsigned char *)value->bytes, (int)value->size);
    gvds_buffer_add_char(out, '"');
}

bool es_field_write(struct gvds_buffer *out, const struct gvds_column *column,
                    const struct gvds_value *value, struct gvds_diag *diag)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    struct gvds_value text = gvds_string("null");
    bool fits = true;
    if (value->kind == GVDS_BINARY) {
        write_base64(out, value);
    } else if (value->kind == GVDS_DATE || gvds_kind_is_timestamp(value->kind)) {
        fits = es_date_write(out, value, es_column_traits(column).date_format);
    } else {
        if (value->kind == GVDS_BOOL)
            text = gvds_string(value->integer ? "true" : "false");
        else if (!gvds_is_null(value))
            text.size = (uint32_t)gvds_value_text(value, scratch, &text.bytes);
        if (value->kind <= GVDS_FLOAT64 || value->kind == GVDS_JSON)
            gvds_buffer_add(out, text.bytes, text.size);
        else
            es_write_string(out, text);
        /* NaN and the infinities end with a letter. */
        fits = !gvds_kind_is_number(value->kind) || gvds_ascii_is_digit(text.bytes[text.size - 1]);
    }
    return fits ||
           gvds_fail(diag,
                     gvds_kind_is_number(value->kind) ? GVDS_STATE_OUT_OF_RANGE
                                                      : GVDS_STATE_DATETIME_OVERFLOW,
                     "column \"%s\" can hold only %s", column->name,
                     gvds_kind_is_number(value->kind) ? "finite numbers" : "the years 1 to 9999");
}

/* Declared columns, as a $jsonSchema validator. */
#include "backends/mongodb/catalog.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"

static const char our_title[] = "GvdsSQL table";

static void append_bounds(bson_t *property, struct gvds_type type)
{
    if (type.kind == GVDS_INT16 || type.kind == GVDS_INT32) {
        int32_t most = type.kind == GVDS_INT16 ? INT16_MAX : INT32_MAX;
        BCON_APPEND(property, "minimum", BCON_INT32(-most - 1), "maximum", BCON_INT32(most));
    } else if (gvds_kind_is_text(type.kind) && type.length) {
        BSON_APPEND_INT32(property, "maxLength", type.length);
    }
}

bool gvds_mongo_write_schema(const struct gvds_table *table, bson_t *schema)
{
    bson_t properties, property, required = BSON_INITIALIZER;
    struct gvds_bson_counter counter = {0};
    struct gvds_buffer title = {0};
    BSON_APPEND_UTF8(schema, "title", our_title);
    BSON_APPEND_DOCUMENT_BEGIN(schema, "properties", &properties);
    GVDS_EACH(column, table->columns) {
        bool is_required = (column->flags & GVDS_COLUMN_NOT_NULL) || gvds_mongo_is_key(column);
        uint32_t types = gvds_mongo_usual_types(column) | (is_required ? 0 : GVDS_MONGO_SEEN_NULL);
        size_t start = title.size;
        gvds_type_write(&title, column->type);
        if (title.failed)
            break;
        BSON_APPEND_DOCUMENT_BEGIN(&properties, column->name, &property);
        bson_append_utf8(&property, "title", -1, title.bytes + start, (int)(title.size - start));
        gvds_mongo_append_types(&property, "bsonType", types, true);
        append_bounds(&property, column->type);
        bson_append_document_end(&properties, &property);
        if (is_required)
            bson_append_utf8(&required, gvds_bson_next_key(&counter), -1, column->name, -1);
    }
    bson_append_document_end(schema, &properties);
    if (counter.count)
        BSON_APPEND_ARRAY(schema, "required", &required);
    bson_destroy(&required);
    bool ok = !title.failed;
    gvds_buffer_free(&title);
    return ok;
}

/* Finds the type that gvds_type_write spells so. */
static bool parse_type(const char *title, struct gvds_type *type)
{
    struct gvds_scanner in = {title + strcspn(title, "("), title + strlen(title)};
    uint64_t length = 0, scale = 0;
    bool is_negative = false;
    if (gvds_scanner_take(&in, '('))
        gvds_scanner_digits(&in, &length);
    if (gvds_scanner_take(&in, ',')) {
        is_negative = gvds_scanner_sign(&in);
        gvds_scanner_digits(&in, &scale);
    }
    struct gvds_buffer spelt = {0};
    bool is_found = false;
    bool is_sane = length <= INT32_MAX && scale <= INT16_MAX;
    for (enum gvds_kind kind = GVDS_BOOL; is_sane && !is_found && kind < GVDS_KIND_COUNT; kind++) {
        *type = (struct gvds_type){kind, (int32_t)length, (int32_t)scale * (is_negative ? -1 : 1)};
        gvds_buffer_clear(&spelt);
        gvds_type_write(&spelt, *type);
        is_found = gvds_buffer_string(&spelt) && strcmp(spelt.bytes, title) == 0;
    }
    gvds_buffer_free(&spelt);
    return is_found;
}

static uint32_t parse_type_name(const char *name)
{
    if (name && strcmp(name, "null") == 0)
        return GVDS_MONGO_SEEN_NULL;
    for (const struct gvds_mongo_type *type = gvds_mongo_types; name && type->name; type++)
        if (strcmp(type->name, name) == 0)
            return type->seen;
    return 0;
}

static uint32_t allowed_types(const bson_t *property)
{
    uint32_t types = parse_type_name(gvds_bson_text(property, "bsonType"));
    bson_t names;
    bson_iter_t iter;
    gvds_bson_part(property, "bsonType", &names);
    GVDS_BSON_EACH(iter, &names)
        types |= parse_type_name(bson_iter_utf8(&iter, NULL));
    return types;
}

bool gvds_mongo_read_schema(const bson_t *schema, struct gvds_fields *fields,
                            struct gvds_columns *declared, struct gvds_arena *arena)
{
    const char *schema_title = gvds_bson_text(schema, "title");
    bool is_ours = schema_title && strcmp(schema_title, our_title) == 0;
    bson_t properties, property;
    bson_iter_t iter;
    gvds_bson_part(schema, "properties", &properties);
    GVDS_BSON_EACH(iter, &properties) {
        const char *name = bson_iter_key(&iter);
        if (!gvds_mongo_is_plain_name(name) || strchr(name, '.') || strcmp(name, "_doc") == 0)
            continue;
        gvds_bson_view(bson_iter_value(&iter), &property);
        uint32_t types = allowed_types(&property);
        const char *title = gvds_bson_text(&property, "title");
        struct gvds_column column = {.flags =
                                         types & GVDS_MONGO_SEEN_NULL ? 0 : GVDS_COLUMN_NOT_NULL};
        bool is_declared = is_ours && title && parse_type(title, &column.type);
        /* Only the values can tell binary from a UUID. */
        types &= ~(GVDS_SEEN(GVDS_BINARY) | GVDS_SEEN(GVDS_UUID));
        const struct gvds_field *field =
            gvds_fields_note(fields, name, strlen(name), is_declared ? 0 : types, arena);
        if (!field)
            return false;
        column.name = field->name;
        column.traits = GVDS_MONGO_DECLARED |
                        (column.type.kind == GVDS_INT64 ? GVDS_SEEN(GVDS_INT64)
                                                        : gvds_mongo_usual_types(&column));
        if (is_declared && !GVDS_APPEND(arena, *declared, column))
            return false;
    }
    return true;
}

#include "backends/mongodb/bson.h"

static bool find(const bson_t *document, const char *path, bson_iter_t *found)
{
    bson_iter_t iter;
    return bson_iter_init(&iter, document) && bson_iter_find_descendant(&iter, path, found);
}

const char *gvds_bson_text(const bson_t *document, const char *path)
{
    bson_iter_t found;
    return find(document, path, &found) ? bson_iter_utf8(&found, NULL) : NULL;
}

int64_t gvds_bson_integer(const bson_t *document, const char *path)
{
    bson_iter_t found;
    return find(document, path, &found) ? bson_iter_as_int64(&found) : 0;
}

bool gvds_bson_view(const bson_value_t *value, bson_t *document)
{
    static const uint8_t empty[5] = {5};
    if ((value->value_type == BSON_TYPE_DOCUMENT || value->value_type == BSON_TYPE_ARRAY) &&
        value->value.v_doc.data &&
        bson_init_static(document, value->value.v_doc.data, value->value.v_doc.data_len))
        return true;
    return !bson_init_static(document, empty, sizeof empty);
}

bool gvds_bson_part(const bson_t *document, const char *path, bson_t *part)
{
    static const bson_value_t none;
    bson_iter_t found;
    return gvds_bson_view(find(document, path, &found) ? bson_iter_value(&found) : &none, part);
}

bson_value_t gvds_bson_value(const bson_t *document)
{
    return (bson_value_t){
        .value_type = BSON_TYPE_DOCUMENT,
        .value.v_doc = {.data = (uint8_t *)bson_get_data(document), .data_len = document->len}};
}

const char *gvds_bson_next_key(struct gvds_bson_counter *counter)
{
    const char *key;
    bson_uint32_to_string(counter->count++, &key, counter->digits, sizeof counter->digits);
    return key;
}

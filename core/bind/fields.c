#include "core/bind/fields.h"

#include <stdlib.h>

/* Sorting pays only for a list longer than this, that is searched more often than this. */
enum {
    FEW = 16
};

static int compare_fields(const void *a, const void *b)
{
    const struct gvds_field *left = *(struct gvds_field *const *)a,
                            *right = *(struct gvds_field *const *)b;
    int order = gvds_name_compare(left->name, right->name);
    return order ? order : (left > right) - (left < right);
}

/* False where a plain scan serves, as it also does if memory runs out. */
static bool is_sorted(struct gvds_fields *fields, struct gvds_arena *arena)
{
    if (fields->count <= FEW)
        return false;
    if (fields->sorted_count == fields->count)
        return true;
    if (++fields->searches <= FEW ||
        !(fields->sorted = GVDS_NEW_ARRAY(arena, struct gvds_field *, fields->count)))
        return false;
    for (size_t i = 0; i < fields->count; i++)
        fields->sorted[i] = &fields->items[i];
    qsort(fields->sorted, fields->count, sizeof *fields->sorted, compare_fields);
    fields->sorted_count = fields->count;
    fields->searches = 0;
    return true;
}

static void consider(struct gvds_field *field, struct gvds_field_search *search)
{
    if (field->is_internal || (field->is_merged && search->skips_merged))
        return;
    enum gvds_match match = gvds_name_match(search->name, field->name);
    if (match > search->match) {
        search->match = match;
        search->field = field;
        search->is_ambiguous = false;
    } else if (match && match == search->match) {
        const struct gvds_expr *rival = search->field->expr;
        search->is_ambiguous |= !rival || !field->expr || !gvds_expr_equal(rival, field->expr);
    }
}

bool gvds_fields_search(struct gvds_fields *fields, struct gvds_field_search *search,
                        struct gvds_arena *arena)
{
    enum gvds_match before = search->match;
    if (!is_sorted(fields, arena)) {
        GVDS_EACH(field, *fields)
            consider(field, search);
        return search->match > before;
    }
    size_t low = 0, high = fields->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (gvds_name_compare(fields->sorted[middle]->name, search->name.text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < fields->count && gvds_name_equal(fields->sorted[low]->name, search->name.text);
         low++)
        consider(fields->sorted[low], search);
    return search->match > before;
}

const char *gvds_fields_repeat(struct gvds_fields *fields, struct gvds_arena *arena)
{
    GVDS_EACH(field, *fields) {
        /* Hidden for the moment, so that it does not find itself. */
        struct gvds_field_search search = {.name = {field->name, field->is_quoted}};
        field->is_internal = true;
        gvds_fields_search(fields, &search, arena);
        field->is_internal = false;
        if (search.match == GVDS_MATCH_EXACT || (search.match && !search.field->is_quoted))
            return field->name;
    }
    return NULL;
}

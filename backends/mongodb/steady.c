/* What the cache may assume of a collection or a view. */
#include "backends/mongodb/catalog.h"

enum {
    MOST_REACHED = 32, /* collections and views; a view that reads more is not cached */
    WATCHED = GVDS_TABLE_STEADY | GVDS_TABLE_TOKENED,
    OWN_WRITES = GVDS_TABLE_WRITES_STAY | GVDS_TABLE_UPDATES_STAY,
};

/* The stages whose output follows from their input, and from the collections that they name. */
static const char *const steady_stages[] = {
    "$addFields",   "$bucket",      "$bucketAuto", "$count",           "$densify",
    "$facet",       "$fill",        "$geoNear",    "$graphLookup",     "$group",
    "$limit",       "$lookup",      "$match",      "$project",         "$redact",
    "$replaceRoot", "$replaceWith", "$set",        "$setWindowFields", "$skip",
    "$sort",        "$sortByCount", "$unionWith",  "$unset",           "$unwind",
};
static const char *const restless_operators[] = {
    "$accumulator", "$createObjectId", "$createUUID", "$currentDate",
    "$function",    "$rand",           "$sampleRate", "$where",
};
static const char *const restless_variables[] = {"$$CLUSTER_TIME", "$$NOW", "$$USER_ROLES"};

struct reach {
    struct gvds_fields names; /* of what the view reads, directly or not */
    struct gvds_arena *arena;
    bool is_steady;
};

static bool is_among(const char *word, const char *const *words, size_t count)
{
    while (count && strcmp(word, words[count - 1]) != 0)
        count--;
    return count;
}

static bool is_steady_expression(const bson_t *expression)
{
    bson_iter_t iter;
    bson_t inner;
    GVDS_BSON_EACH(iter, expression) {
        const char *text = BSON_ITER_HOLDS_UTF8(&iter) ? bson_iter_utf8(&iter, NULL) : "";
        for (size_t i = 0; i < GVDS_COUNT(restless_variables); i++)
            if (strncmp(text, restless_variables[i], strlen(restless_variables[i])) == 0)
                return false;
        if (is_among(bson_iter_key(&iter), restless_operators, GVDS_COUNT(restless_operators)) ||
            (gvds_bson_view(bson_iter_value(&iter), &inner) && !is_steady_expression(&inner)))
            return false;
    }
    return true;
}

static void add_name(struct reach *reach, const char *name)
{
    reach->is_steady = reach->is_steady && name &&
                       gvds_fields_note(&reach->names, name, strlen(name), 0, reach->arena);
}

static void follow_pipeline(struct reach *reach, const bson_t *pipeline);

static void follow_stage(struct reach *reach, bson_iter_t *stage)
{
    const char *kind = bson_iter_key(stage);
    bool is_union = strcmp(kind, "$unionWith") == 0;
    bson_t options, pipeline;
    bson_iter_t facet;
    gvds_bson_view(bson_iter_value(stage), &options);
    reach->is_steady &= is_among(kind, steady_stages, GVDS_COUNT(steady_stages));
    if (is_union && BSON_ITER_HOLDS_UTF8(stage)) {
        add_name(reach, bson_iter_utf8(stage, NULL));
    } else if (is_union || strcmp(kind, "$lookup") == 0 || strcmp(kind, "$graphLookup") == 0) {
        add_name(reach, gvds_bson_text(&options, is_union ? "coll" : "from"));
        gvds_bson_part(&options, "pipeline", &pipeline);
        follow_pipeline(reach, &pipeline);
    } else if (strcmp(kind, "$facet") == 0) {
        GVDS_BSON_EACH(facet, &options) {
            gvds_bson_view(bson_iter_value(&facet), &pipeline);
            follow_pipeline(reach, &pipeline);
        }
    }
}

static void follow_pipeline(struct reach *reach, const bson_t *pipeline)
{
    bson_iter_t iter, first;
    bson_t stage;
    GVDS_BSON_EACH(iter, pipeline) {
        gvds_bson_view(bson_iter_value(&iter), &stage);
        if (bson_iter_init(&first, &stage) && bson_iter_next(&first))
            follow_stage(reach, &first);
    }
}

static void follow_view(struct reach *reach, const bson_t *info)
{
    bson_t pipeline;
    gvds_bson_part(info, "options.pipeline", &pipeline);
    reach->is_steady &= is_steady_expression(&pipeline);
    add_name(reach, gvds_bson_text(info, "options.viewOn"));
    follow_pipeline(reach, &pipeline);
}

static bool has_type(const bson_t *info, const char *type)
{
    const char *actual = gvds_bson_text(info, "type");
    return actual && strcmp(actual, type) == 0;
}

/* Reads the definitions of the names from `first` on, which may add more names. */
static bool follow_names(struct gvds_link *link, const struct gvds_table *view, struct reach *reach,
                         size_t first, struct gvds_call *call)
{
    bson_t info, names = BSON_INITIALIZER;
    struct gvds_bson_counter counter = {0};
    for (size_t i = first; i < reach->names.list.count; i++) {
        const char *name = reach->names.list.items[i].name;
        reach->is_steady &= !gvds_mongo_is_system(view->schema, name);
        bson_append_utf8(&names, gvds_bson_next_key(&counter), -1, name, -1);
    }
    bool ok = gvds_mongo_run(link, view->schema,
                             BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name", "{",
                                      "$in", BCON_ARRAY(&names), "}", "}"),
                             call);
    bson_destroy(&names);
    while (gvds_mongo_each(link, &info, &ok, call))
        if (has_type(&info, "view"))
            follow_view(reach, &info);
    return ok;
}

bool gvds_mongo_judge_view(struct gvds_link *link, struct gvds_table *view, const bson_t *info,
                           struct gvds_call *call)
{
    struct reach reach = {.arena = &link->arena, .is_steady = true};
    follow_view(&reach, info);
    for (size_t done = 0; reach.is_steady && done < reach.names.list.count;) {
        size_t first = done;
        done = reach.names.list.count;
        if (done > MOST_REACHED)
            return true;
        if (!follow_names(link, view, &reach, first, call))
            return false;
    }
    view->flags = reach.is_steady ? WATCHED : 0;
    return true;
}

void gvds_mongo_judge_collection(struct gvds_table *table, const bson_t *info)
{
    /* An insert pushes other rows out of a capped collection; a time series shows its buckets. */
    bool is_plain = has_type(info, "collection") && !gvds_bson_integer(info, "options.capped");
    if (!gvds_mongo_is_system(table->schema, table->name))
        table->flags = WATCHED | OWN_WRITES | (is_plain ? GVDS_TABLE_SELF_CONTAINED : 0);
}

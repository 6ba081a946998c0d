/*
 * Applying changes in bulk.
 *
 * A bulk reply counts its successes and lists only its errors. So each statement is made to fail
 * when its document has changed. That leaves documents that are gone, which a query finds.
 */
#include "backends/mongodb/program.h"

enum {
    MOST_STATEMENTS = 10000,
    STATEMENT_BYTES = 256, /* round its documents */
};

/* In the order in which they are made, so that a unique value is freed before it is taken. */
enum action {
    ACTION_DELETE,
    ACTION_UPDATE,
    ACTION_INSERT,
};

/* Changes with one action on one table, few enough for one command. */
struct run {
    struct gvds_link *link;
    struct gvds_call *call;
    const struct gvds_table *table;
    enum action action;
    struct gvds_change **changes;
    size_t count;
};

static enum action action_of(const struct gvds_change *change)
{
    if (gvds_is_null(&change->after))
        return ACTION_DELETE;
    return gvds_is_null(&change->before) ? ACTION_INSERT : ACTION_UPDATE;
}

static int compare_tables(const struct gvds_table *a, const struct gvds_table *b)
{
    int order = a == b ? 0 : strcmp(a->schema, b->schema);
    return order || a == b ? order : strcmp(a->name, b->name);
}

static int compare_changes(const void *a, const void *b)
{
    const struct gvds_change *left = *(struct gvds_change *const *)a;
    const struct gvds_change *right = *(struct gvds_change *const *)b;
    int order = compare_tables(left->table, right->table);
    if (!order)
        order = (int)action_of(left) - (int)action_of(right);
    return order ? order : (left > right) - (left < right);
}

static const bson_t *view(const struct gvds_value *record, bson_t *document)
{
    bson_value_t value = {BSON_TYPE_DOCUMENT, .value.v_doc = {.data = (uint8_t *)record->bytes,
                                                              .data_len = record->size}};
    gvds_bson_view(&value, document);
    return document;
}

/* The bytes of the record's _id. */
static struct gvds_value id_bytes(const bson_t *document)
{
    bson_iter_t iter;
    if (!bson_iter_init_find(&iter, document, "_id"))
        return gvds_string("");
    return gvds_bytes(GVDS_BINARY, (const char *)iter.raw + iter.off, iter.next_off - iter.off);
}

static void append_id(bson_t *out, const char *key, const bson_t *document)
{
    bson_iter_t iter;
    if (bson_iter_init_find(&iter, document, "_id"))
        bson_append_iter(out, key, -1, &iter);
    else
        BSON_APPEND_NULL(out, key);
}

/* An expression that is true while the document is `before`. A hash knows no collation. */
static bson_t *make_check(const struct gvds_table *table, const bson_t *before)
{
    if (!(table->traits & GVDS_MONGO_HAS_COLLATION))
        return BCON_NEW("$eq", "[", "$$ROOT", "{", "$literal", BCON_DOCUMENT(before), "}", "]");
    /* clang-format off */
    return BCON_NEW("$let", "{",
        "vars", "{", "old", "{", "$literal", BCON_DOCUMENT(before), "}", "}",
        "in", "{", "$eq", "[",
            "[", "$$ROOT", "{", "$toHashedIndexKey", "$$ROOT", "}", "]",
            "[", "$$old", "{", "$toHashedIndexKey", "$$old", "}", "]",
        "]", "}",
    "}");
    /* clang-format on */
}

static void append_statement(const struct run *run, const struct gvds_change *change, bson_t *out,
                             const char *key)
{
    bson_t before, after, filter = BSON_INITIALIZER, id;
    view(&change->after, &after);
    if (run->action == ACTION_INSERT) {
        BSON_APPEND_DOCUMENT(out, key, &after);
        return;
    }
    bson_t *check = make_check(run->table, view(&change->before, &before));
    BSON_APPEND_DOCUMENT_BEGIN(&filter, "_id", &id);
    append_id(&id, "$eq", &before);
    bson_append_document_end(&filter, &id);
    if (run->action == ACTION_UPDATE) {
        /* clang-format off */
        BCON_APPEND(out, key, "{", "q", BCON_DOCUMENT(&filter), "u", "[", "{",
            "$replaceWith", "{", "$cond", "[",
                BCON_DOCUMENT(check), "{", "$literal", BCON_DOCUMENT(&after), "}", BCON_INT32(0),
            "]", "}",
        "}", "]", "}");
        /* clang-format on */
    } else {
        BSON_APPEND_DOCUMENT(&filter, "$expr", check);
        BCON_APPEND(out, key, "{", "q", BCON_DOCUMENT(&filter), "limit", BCON_INT32(1), "}");
    }
    bson_destroy(check);
    bson_destroy(&filter);
}

static bson_t *make_command(const struct run *run)
{
    static const char *const words[][2] = {
        [ACTION_DELETE] = {"delete", "deletes"},
        [ACTION_UPDATE] = {"update", "updates"},
        [ACTION_INSERT] = {"insert", "documents"},
    };
    bson_t statements, *command = BCON_NEW(words[run->action][0], BCON_UTF8(run->table->name),
                                           "ordered", BCON_BOOL(false));
    struct gvds_bson_counter counter = {0};
    BSON_APPEND_ARRAY_BEGIN(command, words[run->action][1], &statements);
    for (size_t i = 0; i < run->count; i++)
        append_statement(run, run->changes[i], &statements, gvds_bson_next_key(&counter));
    bson_append_array_end(command, &statements);
    return command;
}

/* Calls a change a conflict if its document exists, or if it does not, and counts those. */
static bool find_conflicts(const struct run *run, bool if_exists, size_t *count)
{
    struct gvds_link *link = run->link;
    struct gvds_bson_counter counter = {0};
    bson_t document, ids = BSON_INITIALIZER;
    for (size_t i = 0; i < run->count; i++)
        append_id(&ids, gvds_bson_next_key(&counter), view(&run->changes[i]->before, &document));
    bson_t *command = BCON_NEW("find", BCON_UTF8(run->table->name), "filter", "{", "_id", "{",
                               "$in", BCON_ARRAY(&ids), "}", "}", "projection", "{", "_id",
                               BCON_BOOL(true), "}", "batchSize", BCON_INT32(MOST_STATEMENTS + 1));
    bson_destroy(&ids);
    struct gvds_fields found = {0};
    bool ok = gvds_mongo_run(link, run->table->schema, command, run->call);
    while (gvds_mongo_each(link, &document, &ok, run->call)) {
        struct gvds_value id = id_bytes(&document);
        ok = gvds_fields_note(&found, id.bytes, id.size, 0, &link->arena);
    }
    *count = 0;
    for (size_t i = 0; ok && i < run->count; i++) {
        struct gvds_change *change = run->changes[i];
        struct gvds_value id = id_bytes(view(&change->before, &document));
        if ((gvds_fields_find(&found, id.bytes, id.size) != NULL) == if_exists) {
            change->result = GVDS_CHANGE_CONFLICT;
            ++*count;
        }
    }
    return ok;
}

/* Leaves in the run only the changes that still have this result. */
static void keep_only(struct run *run, enum gvds_change_result result)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++)
        if (run->changes[i]->result == result)
            run->changes[kept++] = run->changes[i];
    run->count = kept;
}

static void set_results(const struct run *run, enum gvds_change_result result)
{
    for (size_t i = 0; i < run->count; i++)
        run->changes[i]->result = result;
}

static bool is_conflict(const struct run *run, const bson_t *error)
{
    int64_t code = gvds_bson_integer(error, "code");
    bson_t pattern;
    if (run->action != ACTION_INSERT)
        return code == GVDS_MONGO_ROOT_NOT_OBJECT;
    gvds_bson_part(error, "keyPattern", &pattern);
    return code == GVDS_MONGO_DUPLICATE_KEY && bson_count_keys(&pattern) == 1 &&
           bson_has_field(&pattern, "_id");
}

static bool read_errors(const struct run *run)
{
    bson_t errors, error;
    bson_iter_t iter;
    bool ok = true;
    gvds_bson_part(&run->link->cursor.reply, "writeErrors", &errors);
    GVDS_BSON_EACH(iter, &errors) {
        gvds_bson_view(bson_iter_value(&iter), &error);
        size_t index = (size_t)gvds_bson_integer(&error, "index");
        bool conflicts = is_conflict(run, &error);
        if (index < run->count)
            run->changes[index]->result = conflicts ? GVDS_CHANGE_CONFLICT : GVDS_CHANGE_NOT_MADE;
        ok = ok && (conflicts || gvds_mongo_fail(&error, &run->call->diag));
    }
    return ok;
}

/* Finds which statements matched nothing, when only `made` of those without an error did. */
static bool explain_shortfall(struct run *run, size_t made)
{
    size_t conflicts;
    set_results(run, made ? GVDS_CHANGE_UNKNOWN : GVDS_CHANGE_CONFLICT);
    if (!made)
        return true;
    if (!find_conflicts(run, run->action == ACTION_DELETE, &conflicts))
        return false;
    if (run->count - conflicts != made) {
        if (run->action != ACTION_DELETE)
            set_results(run, GVDS_CHANGE_UNKNOWN);
        return gvds_fail(&run->call->diag, GVDS_STATE_OUTCOME_UNKNOWN,
                         "another client wrote the same documents of %s during the write",
                         run->table->name);
    }
    keep_only(run, GVDS_CHANGE_UNKNOWN);
    set_results(run, GVDS_CHANGE_MADE);
    return true;
}

/* The next description must have the fields that were written, though its sample may miss them. */
static bool remember_fields(const struct run *run)
{
    struct gvds_fields fields = {0};
    bson_t document;
    for (size_t i = 0; i < run->count; i++)
        if (!gvds_mongo_observe(&fields, view(&run->changes[i]->after, &document),
                                &run->link->arena))
            return false;
    return gvds_mongo_remember(run->link->site, run->table, &fields);
}

static bool store_run(struct run *run)
{
    struct gvds_link *link = run->link;
    size_t gone;
    gvds_arena_reset(&link->arena);
    /* Afterwards, nothing would tell our deletions from another's. */
    if (run->action == ACTION_DELETE && run->count > 1 && !find_conflicts(run, false, &gone))
        return false;
    keep_only(run, GVDS_CHANGE_NOT_MADE);
    if (!run->count)
        return true;
    if (!remember_fields(run))
        return false;
    if (!gvds_mongo_write(link, run->table->schema, make_command(run), run->call)) {
        if (gvds_diag_is(&run->call->diag, GVDS_STATE_OUTCOME_UNKNOWN))
            set_results(run, GVDS_CHANGE_UNKNOWN);
        return false;
    }
    set_results(run, GVDS_CHANGE_MADE);
    bool ok = read_errors(run);
    size_t made = (size_t)gvds_bson_integer(&link->cursor.reply, "n");
    keep_only(run, GVDS_CHANGE_MADE);
    return (made >= run->count || explain_shortfall(run, made)) && ok;
}

static size_t statement_bytes(const struct gvds_change *change)
{
    return (size_t)change->before.size + change->after.size + STATEMENT_BYTES;
}

static bool store_sorted(struct gvds_link *link, struct gvds_change **changes, size_t count,
                         struct gvds_call *call)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct run run = {
            link, call, changes[first]->table, action_of(changes[first]), changes + first, 0};
        size_t bytes = statement_bytes(changes[end++]);
        while (end < count && end - first < MOST_STATEMENTS &&
               action_of(changes[end]) == run.action &&
               !compare_tables(changes[end]->table, run.table) &&
               (bytes += statement_bytes(changes[end])) < GVDS_MONGO_MAX_DOCUMENT_BYTES / 2)
            end++;
        run.count = end - first;
        if (!store_run(&run))
            return false;
    }
    return true;
}

bool gvds_mongo_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
                      struct gvds_call *call)
{
    for (size_t i = 0; i < count; i++)
        changes[i].result = GVDS_CHANGE_NOT_MADE;
    for (size_t i = 0; i < count; i++)
        if (statement_bytes(&changes[i]) > GVDS_MONGO_MAX_DOCUMENT_BYTES + STATEMENT_BYTES)
            return gvds_fail(&call->diag, GVDS_STATE_PAST_LIMIT,
                             "the old and new versions of a document in %s exceed 16 MB together",
                             changes[i].table->name);
    struct gvds_change **sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &changes[i];
    qsort(sorted, count, sizeof *sorted, compare_changes);
    bool ok = store_sorted(link, sorted, count, call);
    free(sorted);
    gvds_mongo_release(link);
    return ok;
}

/*
 * Bulk writes. The server applies each item alone, so deletes go last, and only if all else was
 * made: a row whose key changes is never lost between its two halves.
 */
#include <inttypes.h>

#include "backends/elasticsearch/elasticsearch.h"

enum {
    BULK_BYTES = 5 << 20,
    BULK_ITEMS = 10000,
};

struct changes GVDS_LIST(struct gvds_change *);

struct storer {
    struct es_http *http;
    struct gvds_call *call;
    struct gvds_arena arena;
    bool has_conflict;
};

static bool is_delete(const struct gvds_change *change)
{
    return gvds_is_null(&change->after);
}

/* The record that says where the document is, or else goes. A DELETE by id has none. */
static struct es_record home_of(const struct gvds_change *change)
{
    if (!gvds_is_null(&change->before))
        return es_record_open(&change->before);
    return is_delete(change) ? (struct es_record){.id = change->key}
                             : es_record_open(&change->after);
}

/* Leaves the object open. */
static void write_address(struct gvds_buffer *out, const struct gvds_change *change,
                          const struct es_record *home)
{
    gvds_buffer_add_string(out, "{\"_index\":");
    es_write_string(out, home->index.size ? home->index : gvds_string(change->table->name));
    gvds_buffer_add_string(out, ",\"_id\":");
    es_write_string(out, home->id);
    if (home->routing.size) {
        gvds_buffer_add_string(out, ",\"routing\":");
        es_write_string(out, home->routing);
    }
}

static void write_item(struct gvds_buffer *out, const struct gvds_change *change)
{
    struct es_record home = home_of(change);
    bool was_read = !gvds_is_null(&change->before);
    gvds_buffer_add_string(out, is_delete(change) ? "{\"delete\":"
                                : was_read        ? "{\"index\":"
                                                  : "{\"create\":");
    write_address(out, change, &home);
    if (was_read)
        gvds_buffer_format(out, ",\"if_seq_no\":%" PRId64 ",\"if_primary_term\":%" PRId64,
                           home.seq_no, home.primary_term);
    if (is_delete(change)) {
        gvds_buffer_add_string(out, "}}\n");
        return;
    }
    /* A document that was read has been through the index's default pipeline once already. */
    struct es_record after = es_record_open(&change->after);
    gvds_buffer_add_string(out, after.index.size ? ",\"pipeline\":\"_none\"}}\n" : "}}\n");
    gvds_buffer_add(out, after.source.bytes, after.source.size);
    gvds_buffer_add_char(out, '\n');
}

static bool fail_item(struct storer *storer, const struct gvds_change *change, long status,
                      const struct es_node *error)
{
    struct gvds_diag *diag = &storer->call->diag;
    size_t first = diag->errors;
    if (change->result == GVDS_CHANGE_UNKNOWN)
        gvds_fail(diag, GVDS_STATE_OUTCOME_UNKNOWN, "the write may or may not have been made");
    if (status)
        es_fail(diag, status, error);
    gvds_diag_prefix(diag, first, "%s, id %.*s: ", change->table->name, ES_SHOW(change->key));
    return false;
}

/* Sets every result, and reports the first failure. `busy` is NULL once retries have run out. */
static bool read_items(struct storer *storer, struct gvds_change **changes, size_t count,
                       struct changes *busy)
{
    const struct es_node *item = es_first(es_get(storer->http->reply, "items"));
    bool ok = true;
    for (size_t i = 0; i < count; i++, item = item ? item->next : NULL) {
        struct gvds_change *change = changes[i];
        const struct es_node *error = es_get(es_first(item), "error");
        long status = (long)es_integer(es_first(item), "status", 0);
        if (status / 100 == 2) {
            change->result = GVDS_CHANGE_MADE;
        } else if (status == 409) {
            change->result = GVDS_CHANGE_CONFLICT;
            storer->has_conflict = true;
        } else if (busy && es_is_busy(status, error)) {
            ok = ok && GVDS_APPEND(&storer->arena, *busy, change);
        } else if (status != 404 || error) {
            change->result = !status || status >= 500 ? GVDS_CHANGE_UNKNOWN : GVDS_CHANGE_NOT_MADE;
            ok = ok && fail_item(storer, change, status, error);
        }
    }
    return ok;
}

static bool send_bulks(struct storer *storer, struct changes changes, struct changes *busy)
{
    struct es_http *http = storer->http;
    for (size_t at = 0, count; at < changes.count && !storer->has_conflict; at += count) {
        es_http_begin(http, NULL, "/_bulk?refresh=true&filter_path=items.*.status,items.*.error");
        for (count = 0;
             at + count < changes.count && count < BULK_ITEMS && http->body.size < BULK_BYTES;
             count++)
            write_item(&http->body, changes.items[at + count]);
        size_t first_error = storer->call->diag.errors;
        if (!es_http_call(http, "POST", ES_WRITES, storer->call)) {
            const struct gvds_diag *diag = &storer->call->diag;
            bool is_unknown = diag->errors > first_error && strcmp(diag->records[first_error].state,
                                                                   GVDS_STATE_OUTCOME_UNKNOWN) == 0;
            for (size_t i = 0; is_unknown && i < count; i++)
                changes.items[at + i]->result = GVDS_CHANGE_UNKNOWN;
            return false;
        }
        if (!read_items(storer, changes.items + at, count, busy))
            return false;
    }
    return true;
}

static bool apply(struct storer *storer, struct changes changes)
{
    for (int attempt = 0; changes.count && !storer->has_conflict; attempt++) {
        struct changes busy = {0};
        if ((attempt && !es_back_off(attempt - 1, storer->call)) ||
            !send_bulks(storer, changes, attempt < ES_BUSY_RETRIES ? &busy : NULL))
            return false;
        changes = busy;
    }
    return true;
}

/* `id` stands for _id only until a field has that name. */
static bool takes_over_id(const struct gvds_change *change)
{
    const struct gvds_table *table = change->table;
    if (is_delete(change) || !table->is_open)
        return false;
    size_t column;
    if (!gvds_table_find_column(table, "id", &column) ||
        es_column_traits(&table->columns.items[column]).role != ES_ID)
        return false;
    struct gvds_value source = es_record_open(&change->after).source;
    struct gvds_arena arena = {0};
    bool has_id = es_get(es_parse(source.bytes, source.size, &arena), "id");
    gvds_arena_free(&arena);
    return has_id;
}

bool es_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
              struct gvds_call *call)
{
    struct storer storer = {.http = &link->http, .call = call};
    struct changes puts = {0}, deletes = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        struct gvds_change *change = &changes[i];
        struct changes *list = is_delete(change) ? &deletes : &puts;
        change->result = GVDS_CHANGE_NOT_MADE;
        change->is_stale = takes_over_id(change);
        ok = ok && GVDS_APPEND(&storer.arena, *list, change);
    }
    ok = ok && apply(&storer, puts) && apply(&storer, deletes);
    gvds_arena_free(&storer.arena);
    return ok;
}

bool es_delete_ids(struct gvds_link *link, struct gvds_values ids, struct gvds_call *call)
{
    struct storer storer = {.http = &link->http, .call = call};
    struct gvds_change *changes = GVDS_NEW_ARRAY(&storer.arena, struct gvds_change, ids.count);
    struct changes deletes = {0};
    bool ok = changes;
    for (size_t i = 0; ok && i < ids.count; i++) {
        changes[i] = (struct gvds_change){.table = link->run.program->table, .key = ids.items[i]};
        ok = GVDS_APPEND(&storer.arena, deletes, &changes[i]);
    }
    ok = ok && apply(&storer, deletes);
    GVDS_EACH(change, deletes)
        link->run.outcome->changed_rows += (*change)->result == GVDS_CHANGE_MADE;
    if (!ok && link->run.outcome->changed_rows)
        gvds_fail(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN,
                  "%" PRId64 " rows were deleted before the failure",
                  link->run.outcome->changed_rows);
    gvds_arena_free(&storer.arena);
    return ok;
}

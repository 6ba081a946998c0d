#include "base/expr/scan.h"
#include "driver/catalog.h"

/* Patterns */

/* A backslash before anything but a wildcard or a backslash stands for itself. */
static bool is_escape(const char *pattern)
{
    return pattern[0] == '\\' && pattern[1] && strchr("%_\\", pattern[1]);
}

static const char *after_character(const char *text)
{
    while (gvds_utf8_continues(*++text))
        continue;
    return text;
}

static bool is_like(const char *pattern, const char *name)
{
    const char *after_percent = NULL, *tried = NULL;
    while (*name) {
        if (*pattern == '%') {
            after_percent = ++pattern;
            tried = name;
        } else if (*pattern == '_') {
            pattern++;
            name = after_character(name);
        } else if (pattern[is_escape(pattern)] == *name) {
            pattern += 1 + is_escape(pattern);
            name++;
        } else if (after_percent) {
            pattern = after_percent;
            name = tried = after_character(tried);
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "%")];
}

/*
 * Clients pass names unescaped where ODBC wants a pattern, and would take the columns of
 * `orderxitems` for those of `order_items`. So a name that is spelled exactly hides the others.
 */
enum gvds_fit gvds_pattern_fit(const struct gvds_pattern *pattern, const char *name)
{
    if (!pattern->text || strcmp(pattern->text, name) == 0)
        return GVDS_FIT_EXACT;
    if (pattern->has_wildcards ? is_like(pattern->text, name) : strcmp(pattern->plain, name) == 0)
        return GVDS_FIT_PATTERN;
    return !pattern->is_quoted && gvds_name_equal(pattern->plain, name) ? GVDS_FIT_FOLDED
                                                                        : GVDS_FIT_NONE;
}

bool gvds_pattern_read(struct gvds_stmt *stmt, struct gvds_input input, bool allows_wildcards,
                       struct gvds_pattern *pattern)
{
    const char *text;
    size_t size;
    *pattern = (struct gvds_pattern){0};
    if (!gvds_input_read(&stmt->handle, input, &text, &size))
        return false;
    allows_wildcards &= !stmt->metadata_id;
    if (!size || (allows_wildcards && strcmp(text, "%") == 0))
        return true;
    char *plain = gvds_arena_alloc(&stmt->handle.scratch, size + 1);
    if (!plain)
        return false;
    pattern->plain = plain;
    const char *end = text + size;
    while (stmt->metadata_id && end > text && end[-1] == ' ')
        end--;
    bool is_quoted = stmt->metadata_id && end - text > 1 && *text == '"' && end[-1] == '"';
    pattern->is_quoted = is_quoted;
    pattern->text = allows_wildcards ? text : plain;
    for (text += is_quoted, end -= is_quoted; text < end; *plain++ = *text++) {
        if (allows_wildcards ? is_escape(text) : is_quoted && *text == '"' && text + 1 < end)
            text++;
        else if (allows_wildcards && (*text == '%' || *text == '_'))
            pattern->has_wildcards = true;
    }
    return true;
}

bool gvds_table_pattern_read(struct gvds_stmt *stmt, const struct gvds_table_input *input,
                             bool allows_wildcards, struct gvds_table_pattern *pattern)
{
    return gvds_pattern_read(stmt, input->catalog, allows_wildcards, &pattern->catalog) &&
           gvds_pattern_read(stmt, input->schema, allows_wildcards, &pattern->schema) &&
           gvds_pattern_read(stmt, input->table, allows_wildcards, &pattern->table);
}

/* Searching */

/* One source that is down must not hide the others, unless it is the one that was asked for. */
static bool excuse_source(struct gvds_stmt *stmt, bool is_named)
{
    struct gvds_diag *diag = &stmt->handle.call.diag;
    if (is_named || !diag->errors || gvds_call_is_over(&stmt->handle.call))
        return false;
    GVDS_WARN(stmt, GVDS_STATE_WARNING, "a source is left out: %s", diag->records[0].message);
    gvds_diag_withdraw(diag, 0);
    return true;
}

static void keep_best(struct gvds_finds *finds, const struct gvds_pattern *pattern, bool by_schema)
{
    enum gvds_fit best = GVDS_FIT_FOLDED;
    size_t kept = 0;
    GVDS_EACH(found, *finds) {
        enum gvds_fit fit =
            gvds_pattern_fit(pattern, by_schema ? found->entry.schema : found->entry.name);
        if (fit > best) {
            best = fit;
            kept = 0;
        }
        if (fit == best)
            finds->items[kept++] = *found;
    }
    finds->count = kept;
}

static bool is_named_by(const struct gvds_pattern *pattern, const char *name)
{
    return pattern->text && gvds_name_equal(pattern->plain, name);
}

bool gvds_search_entries(struct gvds_stmt *stmt, const struct gvds_table_pattern *pattern,
                         bool wants_system, struct gvds_finds *finds)
{
    struct gvds_session *session = stmt->handle.dbc->session;
    struct gvds_arena *scratch = &stmt->handle.scratch;
    enum gvds_fit best = GVDS_FIT_FOLDED;
    for (size_t i = 0; i < gvds_source_count(session); i++) {
        enum gvds_fit fit = gvds_pattern_fit(&pattern->catalog, gvds_source_info(session, i).name);
        best = fit > best ? fit : best;
    }
    for (size_t i = 0; i < gvds_source_count(session); i++) {
        struct gvds_source_info source = gvds_source_info(session, i);
        struct gvds_entries entries = {0};
        if (gvds_pattern_fit(&pattern->catalog, source.name) != best)
            continue;
        bool is_named = is_named_by(&pattern->catalog, source.name);
        if (!gvds_source_list(session, i, &entries, scratch, &stmt->handle.call)) {
            if (!excuse_source(stmt, is_named))
                return false;
            continue;
        }
        GVDS_EACH(entry, entries) {
            entry->is_system |= source.is_system;
            bool is_shown =
                !entry->is_system || wants_system ||
                (source.is_system ? is_named : is_named_by(&pattern->schema, entry->schema));
            if (is_shown &&
                !GVDS_APPEND(scratch, *finds, (struct gvds_found){i, source.name, *entry, NULL}))
                return false;
        }
    }
    keep_best(finds, &pattern->schema, true);
    keep_best(finds, &pattern->table, false);
    return true;
}

/* Adds the table that a statement would mean by this name, if there is exactly one. */
static bool locate(struct gvds_stmt *stmt, const char *schema, const char *table,
                   struct gvds_finds *finds)
{
    struct gvds_session *session = stmt->handle.dbc->session;
    struct gvds_call *call = &stmt->handle.call;
    struct gvds_table_name name = {.schema = {schema, true}, .table = {table, true}};
    struct gvds_found found = {0};
    const struct gvds_table *located =
        gvds_table_locate(session, &name, &found.source, &stmt->handle.scratch, call);
    if (!located) {
        bool goes_on = call->diag.errors && !gvds_call_is_over(call);
        if (goes_on)
            gvds_diag_withdraw(&call->diag, 0);
        return goes_on;
    }
    found.catalog = gvds_source_info(session, found.source).name;
    found.entry = (struct gvds_entry){
        .schema = located->schema, .name = located->name, .is_view = located->is_view};
    return GVDS_APPEND(&stmt->handle.scratch, *finds, found);
}

static bool locate_pattern(struct gvds_stmt *stmt, const struct gvds_table_pattern *pattern,
                           struct gvds_finds *finds)
{
    const char *schema = pattern->schema.plain, *table = pattern->table.plain;
    if (pattern->catalog.text || !table || strchr(table, '%') || (schema && strchr(schema, '%')))
        return true;
    if (!locate(stmt, schema, table, finds))
        return false;
    const char *dot = strchr(table, '.');
    if (finds->count || schema || !dot)
        return true;
    schema = gvds_arena_text(&stmt->handle.scratch, table, (size_t)(dot - table));
    return schema && locate(stmt, schema, dot + 1, finds);
}

/* Describes the tables of one source in one request. */
static bool describe(struct gvds_stmt *stmt, struct gvds_found *finds, size_t count)
{
    struct gvds_arena *scratch = &stmt->handle.scratch;
    struct gvds_entry *entries = GVDS_NEW_ARRAY(scratch, struct gvds_entry, count);
    struct gvds_table **tables = GVDS_NEW_ARRAY(scratch, struct gvds_table *, count);
    if (!entries || !tables)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = finds[i].entry;
    if (!gvds_source_describe(stmt->handle.dbc->session, finds->source, entries, count, tables,
                              scratch, &stmt->handle.call))
        return false;
    for (size_t i = 0; i < count; i++)
        finds[i].table = tables[i];
    return true;
}

bool gvds_search_tables(struct gvds_stmt *stmt, const struct gvds_table_pattern *pattern,
                        struct gvds_finds *finds)
{
    if (!locate_pattern(stmt, pattern, finds) ||
        (!finds->count && !gvds_search_entries(stmt, pattern, false, finds)))
        return false;
    for (size_t first = 0, end = 0; first < finds->count; first = end) {
        while (end < finds->count && finds->items[end].source == finds->items[first].source)
            end++;
        if (!describe(stmt, finds->items + first, end - first) &&
            !excuse_source(stmt, end - first == finds->count))
            return false;
    }
    size_t kept = 0;
    GVDS_EACH(found, *finds)
        if (found->table)
            finds->items[kept++] = *found;
    finds->count = kept;
    return true;
}

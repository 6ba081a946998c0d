#include "core/catalog/locate.h"

#include <limits.h>

#include "base/buffer.h"
#include "core/catalog/survey.h"

struct candidate {
    struct gvds_source *source;
    struct gvds_entry entry;
    enum gvds_match match;
};

struct search {
    struct gvds_catalog *catalog;
    struct gvds_call *call;
    struct gvds_arena arena;
    bool is_refreshing;
    struct GVDS_LIST(struct candidate) candidates;
};

struct sources GVDS_LIST(struct gvds_source *);

static void write_name(struct gvds_buffer *out, const struct gvds_table_name *name)
{
    if (name->source.text)
        gvds_buffer_format(out, "%s.", name->source.text);
    if (name->schema.text)
        gvds_buffer_format(out, "%s.", name->schema.text);
    gvds_buffer_add_string(out, name->table.text);
}

bool gvds_fail_no_table(struct gvds_diag *diag, const struct gvds_table_name *name)
{
    struct gvds_buffer text = {0};
    write_name(&text, name);
    if (gvds_buffer_string(&text))
        gvds_fail(diag, GVDS_STATE_NO_SUCH_TABLE, "table \"%s\" does not exist", text.bytes);
    gvds_buffer_free(&text);
    return false;
}

static enum gvds_match match_entry(const struct gvds_entry *entry, struct gvds_name schema,
                                   struct gvds_name table)
{
    enum gvds_match by_table = gvds_name_match(table, entry->name);
    enum gvds_match by_schema = schema.text        ? gvds_name_match(schema, entry->schema)
                                : entry->is_system ? GVDS_MATCH_NONE
                                                   : GVDS_MATCH_EXACT;
    return by_table < by_schema ? by_table : by_schema;
}

/* Lower is better: first by the source's search path, then by spelling. */
static uint64_t rank_of(const struct gvds_entry *entry, enum gvds_match match)
{
    return (uint64_t)(entry->search_rank ? entry->search_rank : UINT_MAX) * 2 +
           (match != GVDS_MATCH_EXACT);
}

/* Adds the source's best matches, from the listing that is held. */
static bool collect(struct search *search, struct gvds_source *source, struct gvds_name schema,
                    struct gvds_name table)
{
    struct gvds_listing *listing = gvds_catalog_held_listing(source, GVDS_AGE_ANY);
    struct gvds_entries entries = gvds_listing_find(listing, table.text);
    size_t first = search->candidates.count;
    uint64_t best = UINT64_MAX;
    bool ok = true;
    GVDS_EACH(entry, entries) {
        struct candidate candidate = {source, *entry, match_entry(entry, schema, table)};
        uint64_t rank = rank_of(entry, candidate.match);
        if (!candidate.match || rank > best)
            continue;
        if (rank < best)
            search->candidates.count = first;
        best = rank;
        ok = ok && gvds_entry_keep(&candidate.entry, &search->arena) &&
             GVDS_APPEND(&search->arena, search->candidates, candidate);
    }
    gvds_listing_release(listing);
    return ok;
}

static bool collect_from(struct search *search, struct gvds_source *source, struct gvds_name schema,
                         struct gvds_name table)
{
    struct gvds_listing *listing = gvds_catalog_listing(
        source, search->is_refreshing ? GVDS_AGE_FRESH : GVDS_AGE_LEASED, search->call);
    bool is_listed = listing;
    gvds_listing_release(listing);
    return is_listed && collect(search, source, schema, table);
}

/*
 * An expired listing is used as it is, so that a source that is down delays nobody. It can only
 * hide a second candidate, and a name that has two is an error, not another answer.
 */
static bool collect_from_others(struct search *search, const struct gvds_table_name *name)
{
    struct sources others = {0};
    GVDS_EACH(source, search->catalog->sources)
        if (source->config && source != search->catalog->default_source &&
            !GVDS_APPEND(&search->arena, others, source))
            return false;
    struct gvds_diag *diag = &search->call->diag;
    size_t first = diag->errors;
    if (!gvds_survey(others.items, others.count,
                     search->is_refreshing ? GVDS_AGE_FRESH : GVDS_AGE_ANY, search->call)) {
        gvds_diag_prefix(diag, first,
                         "cannot tell which source holds \"%s\" (write source.%s to say so): ",
                         name->table.text, name->table.text);
        return false;
    }
    GVDS_EACH(source, others)
        if (!collect(search, *source, name->schema, name->table))
            return false;
    return true;
}

/* The sources that the first of three parts names. Several may share an address. */
static bool find_named_sources(struct gvds_catalog *catalog, const struct gvds_table_name *name,
                               struct sources *named, struct gvds_arena *arena,
                               struct gvds_diag *diag)
{
    struct gvds_source *source = gvds_catalog_find(catalog, name->source);
    if (source)
        return GVDS_APPEND(arena, *named, source);
    GVDS_EACH(other, catalog->sources) {
        struct gvds_diag ignored = {0};
        bool has_address = other->config && gvds_source_open(other, &ignored) &&
                           gvds_name_equal(other->endpoint->address, name->source.text);
        gvds_diag_clear(&ignored);
        if (has_address && other == catalog->default_source)
            named->count = 0;
        if (has_address && !GVDS_APPEND(arena, *named, other))
            return false;
        if (has_address && other == catalog->default_source)
            break;
    }
    return named->count ||
           gvds_fail(diag, GVDS_STATE_NO_SUCH_TABLE, "no configured source has the %s \"%s\"",
                     name->is_address ? "address" : "name", name->source.text);
}

static bool collect_candidates(struct search *search, const struct gvds_table_name *name)
{
    static const struct gvds_name any_schema;
    struct gvds_catalog *catalog = search->catalog;
    search->candidates.count = 0;
    if (name->source.text) {
        struct sources named = {0};
        bool ok = find_named_sources(catalog, name, &named, &search->arena, &search->call->diag);
        GVDS_EACH(source, named)
            ok = ok && collect_from(search, *source, name->schema, name->table);
        return ok;
    }
    struct gvds_source *named = name->schema.text ? gvds_catalog_find(catalog, name->schema) : NULL;
    if (named && !collect_from(search, named, name->schema, name->table))
        return false;
    if (named && !search->candidates.count && !collect(search, named, any_schema, name->table))
        return false;
    /* The named source may have gained the table: look there again before looking elsewhere. */
    if (search->candidates.count || (named && !search->is_refreshing))
        return true;
    if (catalog->default_source &&
        !collect_from(search, catalog->default_source, name->schema, name->table))
        return false;
    size_t first_error = search->call->diag.errors;
    if (search->candidates.count || collect_from_others(search, name))
        return true;
    /* The named source lacks the table, which tells more than that some other is down. */
    if (!named || !gvds_diag_is(&search->call->diag, "08"))
        return false;
    gvds_diag_withdraw(&search->call->diag, first_error);
    return true;
}

static bool has_columns(const struct gvds_table *table, struct gvds_names used)
{
    GVDS_EACH(name, used) {
        bool is_found = false;
        GVDS_EACH(column, table->columns)
            is_found = is_found || gvds_name_match(*name, column->name);
        if (!is_found)
            return false;
    }
    return true;
}

/* Keeps the candidates that are spelt exactly, and of those the ones that have the columns. */
static bool narrow(struct search *search, struct gvds_names used)
{
    struct candidate *items = search->candidates.items;
    size_t kept = 0;
    GVDS_EACH(candidate, search->candidates)
        if (candidate->match == GVDS_MATCH_EXACT)
            items[kept++] = *candidate;
    search->candidates.count = kept ? kept : search->candidates.count;
    if (search->candidates.count < 2 || !used.count)
        return true;
    kept = 0;
    GVDS_EACH(candidate, search->candidates) {
        struct gvds_known_table *known;
        if (!gvds_catalog_table(candidate->source, &candidate->entry,
                                search->is_refreshing ? GVDS_AGE_FRESH : GVDS_AGE_LEASED, &known,
                                search->call))
            return false;
        if (known && has_columns(known->table, used))
            items[kept++] = *candidate;
        gvds_known_table_release(known);
    }
    search->candidates.count = kept ? kept : search->candidates.count;
    return true;
}

static bool fail_ambiguous(struct search *search, const struct gvds_table_name *name)
{
    struct gvds_buffer text = {0};
    gvds_buffer_add_string(&text, "table \"");
    write_name(&text, name);
    gvds_buffer_add_string(&text, "\" is ambiguous; write one of");
    GVDS_EACH(candidate, search->candidates)
        gvds_buffer_format(&text, "%s %s.%s.%s", candidate == search->candidates.items ? ":" : ",",
                           candidate->source->name, candidate->entry.schema, candidate->entry.name);
    if (gvds_buffer_string(&text))
        gvds_fail(&search->call->diag, GVDS_STATE_SYNTAX, "%s", text.bytes);
    gvds_buffer_free(&text);
    return false;
}

/* Leaves `known` NULL unless there is exactly one candidate, and it still exists. */
static bool choose(struct search *search, struct gvds_located *located)
{
    *located = (struct gvds_located){0};
    if (search->candidates.count != 1)
        return true;
    located->source = search->candidates.items->source;
    return gvds_catalog_table(located->source, &search->candidates.items->entry, GVDS_AGE_LEASED,
                              &located->known, search->call);
}

static bool search_once(struct search *search, const struct gvds_table_name *name,
                        struct gvds_names used, struct gvds_located *located)
{
    return collect_candidates(search, name) && narrow(search, used) && choose(search, located);
}

bool gvds_locate(struct gvds_catalog *catalog, const struct gvds_table_name *name,
                 struct gvds_names used, struct gvds_located *located, struct gvds_call *call)
{
    struct search search = {.catalog = catalog, .call = call};
    gvds_catalog_heed_epoch(catalog);
    bool ok = search_once(&search, name, used, located);
    search.is_refreshing = true;
    ok = ok && (located->known || search_once(&search, name, used, located));
    if (ok && !located->known)
        ok = search.candidates.count > 1 ? fail_ambiguous(&search, name)
                                         : gvds_fail_no_table(&call->diag, name);
    gvds_arena_free(&search.arena);
    return ok;
}

/* Sets the source, and leaves in `schema` what still names a schema. */
static bool find_home(struct search *search, const struct gvds_table_name *name,
                      struct gvds_source **source, struct gvds_name *schema)
{
    struct gvds_diag *diag = &search->call->diag;
    *schema = name->schema;
    if (name->source.text) {
        struct sources named = {0};
        if (!find_named_sources(search->catalog, name, &named, &search->arena, diag))
            return false;
        *source = named.count == 1 ? named.items[0] : NULL;
        return *source ||
               gvds_fail(diag, GVDS_STATE_SYNTAX,
                         "several sources have the address \"%s\"; name one", name->source.text);
    }
    *source = schema->text ? gvds_catalog_find(search->catalog, *schema) : NULL;
    if (*source)
        *schema = (struct gvds_name){0};
    else
        *source = search->catalog->default_source;
    return *source ||
           gvds_fail(diag, GVDS_STATE_NO_SUCH_SOURCE,
                     "there is no default source; write source.%s, or set default_source",
                     name->table.text);
}

/*
 * Spells the schema as the source does. With none named, a source that has no default schema may
 * have one that is named as the source itself is.
 */
static const char *spell_schema(const struct gvds_listing *listing,
                                const struct gvds_source *source, struct gvds_name schema)
{
    const char *spelling = schema.text;
    GVDS_EACH(entry, listing->entries) {
        if (schema.text ? strcmp(schema.text, entry->schema) == 0 : entry->search_rank > 0)
            return schema.text;
        if (gvds_name_match(schema.text ? schema : (struct gvds_name){source->name, false},
                            entry->schema) &&
            (schema.text || !*source->endpoint->settings.path))
            spelling = entry->schema;
    }
    return spelling;
}

static bool find_in_place(struct search *search, struct gvds_source *source, const char *schema,
                          const struct gvds_table_name *name, struct gvds_located *located)
{
    if (!collect(search, source, (struct gvds_name){schema, true}, name->table))
        return false;
    if (!schema && search->candidates.count && !search->candidates.items->entry.search_rank)
        search->candidates.count = 0;
    return search->candidates.count > 1 ? fail_ambiguous(search, name) : choose(search, located);
}

bool gvds_locate_place(struct gvds_catalog *catalog, const struct gvds_table_name *name,
                       bool must_exist, const char **schema, struct gvds_located *located,
                       struct gvds_arena *arena, struct gvds_call *call)
{
    struct search search = {.catalog = catalog, .call = call};
    struct gvds_source *source = NULL;
    struct gvds_name written;
    struct gvds_listing *listing = find_home(&search, name, &source, &written) && source
                                       ? gvds_catalog_listing(source, GVDS_AGE_FRESH, call)
                                       : NULL;
    *schema = listing ? spell_schema(listing, source, written) : NULL;
    *located = (struct gvds_located){0};
    bool ok = listing && (!*schema || (*schema = gvds_arena_string(arena, *schema))) &&
              (!must_exist || find_in_place(&search, source, *schema, name, located));
    located->source = source;
    gvds_listing_release(listing);
    gvds_arena_free(&search.arena);
    return ok;
}

static bool has_index(const struct gvds_table *table, const char *name)
{
    GVDS_EACH(index, table->indexes)
        if (index->name && gvds_name_equal(index->name, name))
            return true;
    return false;
}

bool gvds_locate_index(struct gvds_source *source, const char *schema, const char *name,
                       const struct gvds_table **indexed, struct gvds_arena *arena,
                       struct gvds_call *call)
{
    struct gvds_listing *listing = gvds_catalog_listing(source, GVDS_AGE_LEASED, call);
    struct gvds_entries entries = {0};
    if (!listing)
        return false;
    bool ok = true;
    GVDS_EACH(entry, listing->entries)
        if (!entry->is_view && (schema ? strcmp(entry->schema, schema) == 0 : entry->search_rank))
            ok = ok && GVDS_APPEND(arena, entries, *entry) &&
                 gvds_entry_keep(&entries.items[entries.count - 1], arena);
    gvds_listing_release(listing);
    struct gvds_table **tables = GVDS_NEW_ARRAY(arena, struct gvds_table *, entries.count);
    if (!ok || !tables ||
        !gvds_catalog_describe(source, entries.items, entries.count, tables, arena, call))
        return false;
    *indexed = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        if (!tables[i] || !has_index(tables[i], name))
            continue;
        if (*indexed)
            return gvds_fail(&call->diag, GVDS_STATE_SYNTAX,
                             "both \"%s\" and \"%s\" have an index \"%s\"; add ON and the table",
                             (*indexed)->name, tables[i]->name, name);
        *indexed = tables[i];
    }
    return true;
}

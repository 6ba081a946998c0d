/* From the mappings and settings of indexes to a table. */
#include "backends/elasticsearch/elasticsearch.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"
#include "base/limits.h"

struct maker {
    struct gvds_table *table;
    union es_table_traits traits;
    struct gvds_fields names; /* of the columns, in their order */
    struct gvds_arena *arena;
    /* Of the index in hand. */
    const struct es_node *settings;
    struct gvds_columns columns;
    struct gvds_fields declared; /* `seen` is the column's place in `columns` */
};

/* Any other type, such as nested or geo_point, is JSON. */
static const struct {
    const char *name;
    enum gvds_kind kind;
    enum es_terms terms;
} types[] = {
    {"keyword", GVDS_TEXT, ES_TERMS_KEYWORD},
    {"text", GVDS_TEXT, ES_TERMS_OPAQUE},
    {"long", GVDS_INT64, ES_TERMS_INTEGER},
    {"integer", GVDS_INT32, ES_TERMS_INTEGER},
    {"short", GVDS_INT16, ES_TERMS_INTEGER},
    {"byte", GVDS_INT16, ES_TERMS_INTEGER},
    {"unsigned_long", GVDS_DECIMAL, ES_TERMS_NONE},
    {"double", GVDS_FLOAT64, ES_TERMS_DOUBLE},
    {"float", GVDS_FLOAT64, ES_TERMS_FLOAT},
    {"half_float", GVDS_FLOAT64, ES_TERMS_HALF_FLOAT},
    {"scaled_float", GVDS_FLOAT64, ES_TERMS_SCALED},
    {"boolean", GVDS_BOOL, ES_TERMS_BOOLEAN},
    {"date", GVDS_TIMESTAMPTZ, ES_TERMS_MILLISECONDS},
    {"date_nanos", GVDS_TIMESTAMPTZ, ES_TERMS_NANOSECONDS},
    {"binary", GVDS_BINARY, ES_TERMS_NONE},
    {"ip", GVDS_TEXT, ES_TERMS_NONE},
    {"version", GVDS_TEXT, ES_TERMS_NONE},
    {"wildcard", GVDS_TEXT, ES_TERMS_NONE},
    {"constant_keyword", GVDS_TEXT, ES_TERMS_NONE},
    {"match_only_text", GVDS_TEXT, ES_TERMS_NONE},
    {"search_as_you_type", GVDS_TEXT, ES_TERMS_NONE},
};

/* Dates in any other format are shown as the text that they are. */
static const struct {
    const char *name;
    enum gvds_kind kind;
    enum es_date_format format;
} date_formats[] = {
    {"strict_date_optional_time||epoch_millis", GVDS_TIMESTAMPTZ, ES_DATE_ISO},
    {"strict_date_optional_time_nanos||epoch_millis", GVDS_TIMESTAMPTZ, ES_DATE_ISO},
    {"strict_date_optional_time", GVDS_TIMESTAMPTZ, ES_DATE_ISO},
    {"strict_date_optional_time_nanos", GVDS_TIMESTAMPTZ, ES_DATE_ISO},
    {"strict_date_time", GVDS_TIMESTAMPTZ, ES_DATE_ISO},
    {"epoch_millis", GVDS_TIMESTAMPTZ, ES_DATE_MILLISECONDS},
    {"epoch_second", GVDS_TIMESTAMPTZ, ES_DATE_SECONDS},
    {"strict_date", GVDS_DATE, ES_DATE_ISO},
    {"yyyy-MM-dd", GVDS_DATE, ES_DATE_ISO},
};

static void read_date_format(const struct es_node *field, enum gvds_kind *kind,
                             union es_column_traits *traits)
{
    if (!es_get(field, "format"))
        return;
    for (size_t i = 0; i < GVDS_COUNT(date_formats); i++) {
        if (es_has(field, "format", date_formats[i].name)) {
            *kind = date_formats[i].kind;
            traits->date_format = date_formats[i].format;
            return;
        }
    }
    *kind = GVDS_TEXT;
    traits->terms = ES_TERMS_NONE;
}

static void read_keyword(const struct maker *maker, const struct es_node *field,
                         union es_column_traits *traits)
{
    int64_t bound =
        es_integer(field, "ignore_above",
                   es_integer(maker->settings, "index.mapping.ignore_above", ES_NO_BOUND));
    traits->bound = bound < ES_NO_BOUND ? (unsigned)bound : ES_NO_BOUND;
    traits->terms = es_get(field, "normalizer") ? ES_TERMS_NORMALIZED : ES_TERMS_KEYWORD;
}

/* The factor is written as a double, such as 100.0. */
static void read_scaling(const struct es_node *field, union es_column_traits *traits)
{
    struct gvds_value text = es_text(field, "scaling_factor");
    double factor;
    if (gvds_read_float(gvds_scanner_of(&text), GVDS_FLOAT64, &factor) == GVDS_READ_OK &&
        factor >= 1 && factor < ES_NO_BOUND)
        traits->bound = (unsigned)factor;
    else
        traits->terms = ES_TERMS_OPAQUE;
}

static bool is_indexed(const struct es_node *field)
{
    return !es_has(field, "index", "false") && !es_get(field, "script");
}

/* Analysed text is searched through a keyword subfield, if it has one. */
static bool read_subfields(const struct maker *maker, const struct es_node *field,
                           struct gvds_column *column, union es_column_traits *traits)
{
    ES_EACH(subfield, es_get(field, "fields"))
    {
        if (!es_has(subfield, "type", "keyword") || !is_indexed(subfield) ||
            traits->terms == ES_TERMS_KEYWORD)
            continue;
        read_keyword(maker, subfield, traits);
        traits->indexes_null |= es_get(subfield, "null_value") != NULL;
        column->collation =
            gvds_arena_format(maker->arena, "%s.%.*s", column->name, ES_SHOW(subfield->key));
        if (!column->collation)
            return false;
    }
    return true;
}

static bool read_field(struct maker *maker, const struct es_node *field, struct gvds_column *column)
{
    struct gvds_value type = es_get(field, "type") ? es_text(field, "type") : gvds_string("object");
    union es_column_traits traits = {.bound = ES_NO_BOUND};
    column->type.kind = GVDS_JSON;
    column->native_type = gvds_arena_text(maker->arena, type.bytes, type.size);
    for (size_t i = 0; i < GVDS_COUNT(types); i++) {
        if (es_is(type, types[i].name)) {
            column->type.kind = types[i].kind;
            traits.terms = types[i].terms;
        }
    }
    if (traits.terms == ES_TERMS_KEYWORD)
        read_keyword(maker, field, &traits);
    else if (traits.terms == ES_TERMS_SCALED)
        read_scaling(field, &traits);
    else if (traits.terms >= ES_TERMS_MILLISECONDS)
        read_date_format(field, &column->type.kind, &traits);
    else if (traits.terms == ES_TERMS_OPAQUE && !read_subfields(maker, field, column, &traits))
        return false;
    if (!is_indexed(field))
        traits.terms = ES_TERMS_NONE;
    /* Without norms, text that yields no token leaves no trace. */
    traits.is_partial = es_has(field, "ignore_malformed", "true") ||
                        (es_is(type, "text") && es_has(field, "norms", "false"));
    traits.indexes_null |= es_get(field, "null_value") != NULL;
    column->traits = traits.bits;
    return column->native_type;
}

static bool has_copy_to(const struct es_node *mapping, int depth)
{
    ES_EACH(field, es_get(mapping, "properties"))
    if (es_get(field, "copy_to") || depth > GVDS_MAX_NESTING || has_copy_to(field, depth + 1))
        return true;
    return false;
}

/* A declared column keeps its place and its type, and is searched only if its terms follow it. */
static bool add_field(struct maker *maker, struct gvds_column column)
{
    const struct gvds_field *declared =
        gvds_fields_find(&maker->declared, column.name, strlen(column.name));
    if (!declared)
        return GVDS_APPEND(maker->arena, maker->columns, column);
    struct gvds_column *place = &maker->columns.items[declared->seen];
    union es_column_traits traits = es_column_traits(&column);
    enum gvds_kind kind = place->type.kind, mapped = column.type.kind;
    if (kind != mapped && !(gvds_kind_is_number(kind) && mapped == GVDS_FLOAT64) &&
        !(kind == GVDS_TIMESTAMP && mapped == GVDS_TIMESTAMPTZ))
        traits.terms = ES_TERMS_NONE;
    traits.is_declared = true;
    traits.is_primary_key = es_column_traits(place).is_primary_key;
    place->traits = traits.bits;
    place->native_type = column.native_type;
    place->collation = column.collation;
    return true;
}

/* The length of a name bounds the depth. */
static bool read_properties(struct maker *maker, const struct es_node *object, const char *prefix)
{
    maker->traits.is_lax |=
        es_has(object, "dynamic", "false") || es_has(object, "dynamic", "runtime");
    ES_EACH(field, es_get(object, "properties"))
    {
        struct gvds_column column = {.name = gvds_arena_format(maker->arena, "%s%s%.*s", prefix,
                                                               *prefix ? "." : "",
                                                               ES_SHOW(field->key))};
        if (!column.name)
            return false;
        if (es_has(field, "type", "alias") || strlen(column.name) >= GVDS_MAX_NAME_BYTES)
            continue;
        bool is_object = es_first(es_get(field, "properties")) &&
                         !es_has(field, "type", "nested") && !es_has(field, "enabled", "false");
        if (is_object ? !read_properties(maker, field, column.name)
                      : !read_field(maker, field, &column) || !add_field(maker, column))
            return false;
    }
    return true;
}

static enum gvds_kind declared_kind(const struct es_node *declared)
{
    for (enum gvds_kind kind = GVDS_BOOL; kind < GVDS_KIND_COUNT; kind++)
        if (es_has(declared, "type", gvds_kind_name(kind)))
            return kind;
    return GVDS_JSON;
}

/* What CREATE TABLE left in _meta. */
static bool read_declarations(struct maker *maker, const struct es_node *mappings)
{
    ES_EACH(declared, es_get(es_get(es_get(mappings, "_meta"), "gvds"), "columns"))
    {
        struct gvds_value name = es_text(declared, "name");
        union es_column_traits traits = {.is_primary_key = es_has(declared, "primary_key", "true")};
        struct gvds_column column = {
            .name = gvds_arena_text(maker->arena, name.bytes, name.size),
            .type = {declared_kind(declared), (int32_t)es_integer(declared, "length", 0),
                     (int32_t)es_integer(declared, "scale", 0)},
            .flags = es_has(declared, "not_null", "true") ? GVDS_COLUMN_NOT_NULL : 0,
            .traits = traits.bits,
        };
        if (!column.name ||
            !gvds_fields_note(&maker->declared, column.name, name.size,
                              (uint32_t)maker->columns.count, maker->arena) ||
            !GVDS_APPEND(maker->arena, maker->columns, column))
            return false;
        maker->table->columns.items[ES_ID_COLUMN].flags |= GVDS_COLUMN_UNLISTED;
    }
    return true;
}

static void widen(struct gvds_column *column, uint32_t seen)
{
    union es_column_traits traits = es_column_traits(column);
    column->type = gvds_type_of(gvds_seen_kind(seen | GVDS_SEEN(column->type.kind)));
    column->flags &= ~(unsigned)GVDS_COLUMN_VERBATIM;
    traits.terms = ES_TERMS_NONE;
    column->traits = traits.bits;
}

/* The indexes behind an alias may disagree about a field. */
static bool add_column(struct maker *maker, const struct gvds_column *column)
{
    struct gvds_columns *columns = &maker->table->columns;
    const struct gvds_field *name =
        gvds_fields_note(&maker->names, column->name, strlen(column->name), 0, maker->arena);
    if (!name)
        return false;
    size_t place = (size_t)(name - maker->names.list.items);
    if (place == columns->count)
        return GVDS_APPEND(maker->arena, *columns, *column);
    struct gvds_column *known = &columns->items[place];
    if (es_column_traits(known).role != ES_FIELD)
        return true;
    known->flags &= column->flags;
    if (es_column_traits(known).date_format != es_column_traits(column).date_format)
        widen(known, GVDS_SEEN(GVDS_TEXT));
    else if (known->traits != column->traits ||
             memcmp(&known->type, &column->type, sizeof known->type) != 0 ||
             !es_same(gvds_string(known->collation), gvds_string(column->collation)))
        widen(known, GVDS_SEEN(column->type.kind));
    return true;
}

static void read_settings(struct maker *maker, const struct es_node *mappings)
{
    union es_table_traits *traits = &maker->traits;
    int64_t window = es_integer(maker->settings, "index.max_result_window", ES_LARGEST_PAGE);
    if (window < traits->page_limit)
        traits->page_limit = window > 0 ? (unsigned)window : 1;
    int64_t most_terms = es_integer(maker->settings, "index.max_terms_count", INT32_MAX);
    while (traits->terms_exponent && 1 << traits->terms_exponent > most_terms)
        traits->terms_exponent--;
    const struct es_node *source = es_get(mappings, "_source");
    traits->has_cut_source |= es_has(source, "enabled", "false") ||
                              es_first(es_get(source, "includes")) ||
                              es_first(es_get(source, "excludes"));
    traits->has_phantoms |= traits->has_cut_source || has_copy_to(mappings, 0);
    traits->is_lax |= es_has(maker->settings, "index.mapping.ignore_malformed", "true");
    traits->is_direct = !maker->table->is_view &&
                        es_has(maker->settings, "index.number_of_shards", "1") &&
                        !es_has(es_get(mappings, "_routing"), "required", "true");
}

static bool read_index(struct maker *maker, const struct es_node *index)
{
    const struct es_node *mappings = es_get(index, "mappings");
    maker->settings = es_get(index, "settings");
    maker->columns.count = 0;
    maker->declared = (struct gvds_fields){0};
    read_settings(maker, mappings);
    maker->table->flags &= es_cache_flags(maker->table, index);
    if (!read_declarations(maker, mappings) || !read_properties(maker, mappings, ""))
        return false;
    maker->table->is_open &= !maker->declared.list.count &&
                             (!es_get(mappings, "dynamic") || es_has(mappings, "dynamic", "true"));
    GVDS_EACH(column, maker->columns)
        if (!add_column(maker, column))
            return false;
    return true;
}

static bool begin_table(struct maker *maker, const char *name, const struct es_node *index)
{
    struct gvds_value uuid = es_text(es_get(index, "settings"), "index.uuid");
    struct gvds_column columns[] = {
        [ES_ID_COLUMN] = es_own_column("_id", GVDS_TEXT, ES_ID, GVDS_COLUMN_AUTO),
        [ES_RECORD_COLUMN] = es_own_column("_source", GVDS_BINARY, ES_RECORD, GVDS_COLUMN_INTERNAL),
        [ES_DOC_COLUMN] = es_own_column("_doc", GVDS_JSON, ES_DOC, GVDS_COLUMN_UNLISTED),
    };
    columns[ES_RECORD_COLUMN].native_type =
        gvds_arena_format(maker->arena, "%s/%.*s", name, ES_SHOW(uuid));
    struct gvds_table *table = maker->table = GVDS_NEW(maker->arena, struct gvds_table);
    if (!table || !columns[ES_RECORD_COLUMN].native_type)
        return false;
    table->schema = "main";
    table->name = gvds_arena_string(maker->arena, name);
    table->is_view = !es_is(index->key, name);
    table->is_open = true;
    table->flags = ~0U;
    table->rows = -1;
    bool ok = table->name && GVDS_APPEND(maker->arena, table->identity, ES_ID_COLUMN) &&
              GVDS_APPEND(maker->arena, table->identity, ES_RECORD_COLUMN);
    for (size_t i = 0; ok && i < GVDS_COUNT(columns); i++)
        ok = add_column(maker, &columns[i]);
    return ok;
}

/* Only one index keeps ids apart. */
static bool add_primary_key(struct gvds_table *table, struct gvds_arena *arena)
{
    struct gvds_index primary = {.name = "PRIMARY", .unique = true, .primary = true};
    size_t key = ES_ID_COLUMN;
    for (size_t i = 0; i < table->columns.count; i++)
        if (es_column_traits(&table->columns.items[i]).is_primary_key)
            key = i;
    if (key != ES_ID_COLUMN)
        table->columns.items[ES_ID_COLUMN].flags = GVDS_COLUMN_UNLISTED | GVDS_COLUMN_READ_ONLY;
    return GVDS_APPEND(arena, primary.columns, key) && GVDS_APPEND(arena, table->indexes, primary);
}

/* The kinds that JSON holds as they are. */
static bool is_verbatim(enum gvds_kind kind)
{
    return kind == GVDS_BOOL || kind == GVDS_TEXT || gvds_kind_is_integer(kind);
}

bool es_table_make(const struct gvds_entry *entry, const struct es_node *indexes,
                   struct gvds_table **table, struct gvds_arena *arena)
{
    struct maker maker = {.arena = arena,
                          .traits = {.page_limit = ES_LARGEST_PAGE, .terms_exponent = 16}};
    size_t index_count = 0;
    ES_EACH(index, indexes)
    {
        if (!es_is(index->key, entry->name) && !es_get(es_get(index, "aliases"), entry->name) &&
            !es_has(index, "data_stream", entry->name))
            continue;
        if ((!index_count++ && !begin_table(&maker, entry->name, index)) ||
            !read_index(&maker, index))
            return false;
    }
    *table = maker.table;
    if (!maker.table)
        return true;
    maker.table->traits = maker.traits.bits;
    GVDS_EACH(column, maker.table->columns)
        if (!maker.traits.has_cut_source && is_verbatim(column->type.kind))
            column->flags |= GVDS_COLUMN_VERBATIM;
    struct gvds_column id =
        es_own_column("id", GVDS_TEXT, ES_ID, GVDS_COLUMN_UNLISTED | GVDS_COLUMN_AUTO);
    return (gvds_fields_find(&maker.names, id.name, strlen(id.name)) || add_column(&maker, &id)) &&
           (index_count > 1 || add_primary_key(maker.table, arena));
}

bool es_table_widen(struct gvds_site *site, struct gvds_table *table, struct gvds_arena *arena)
{
    struct gvds_fields misfits = {0};
    if (!gvds_misfits_recall(&site->misfits, es_misfits_name(table), &misfits, arena))
        return false;
    GVDS_EACH(column, table->columns) {
        const struct gvds_field *misfit =
            gvds_fields_find(&misfits, column->name, strlen(column->name));
        if (misfit)
            widen(column, misfit->seen);
    }
    return true;
}

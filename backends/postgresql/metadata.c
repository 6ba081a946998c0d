/* Tables, as pg_catalog has them. */
#include <stdio.h>

#include "backends/postgresql/link.h"
#include "backends/postgresql/types.h"

/* One row has no schema, and names the database. */
static const char list_query[] =
    "SELECT n.nspname, c.relname, (c.relkind IN ('v', 'm'))::int,"
    "  (n.nspname ~ '^(pg_|information_schema$)')::int,"
    "  pg_catalog.array_position(pg_catalog.current_schemas(false), n.nspname)"
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'"
    "  AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')"
    "  AND (pg_catalog.has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE')"
    "   OR pg_catalog.has_table_privilege(c.oid, 'DELETE'))"
    " UNION ALL SELECT '', pg_catalog.concat('postgresql ', %s, ' ', oid)::name, 0, 0, 0"
    " FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()";

bool gvds_pg_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                  struct gvds_call *call)
{
    const char *server = link->sees_system_identifier
                             ? "(pg_catalog.pg_control_system()).system_identifier"
                             : "pg_catalog.pg_postmaster_start_time()";
    if (!gvds_wire_list(link, gvds_arena_format(arena, list_query, server), entries, arena, call))
        return false;
    GVDS_EACH(entry, *entries) {
        if (!entry->schema[0]) {
            snprintf(link->facts.identity, sizeof link->facts.identity, "%s", entry->name);
            *entry = entries->items[--entries->count];
        }
    }
    return true;
}

/* Follows the VALUES of `wanted`. `typed` walks each column's domains down to their base type. */
static const char describe_sources[] =
    "), t AS (SELECT c.*, n.nspname FROM wanted"
    " JOIN pg_catalog.pg_namespace n ON n.nspname = wanted.nspname::name"
    " JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.relname::name"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')"
    "), typed (relid, attnum, type, modifier) AS ("
    " SELECT a.attrelid, a.attnum, a.atttypid, a.atttypmod"
    " FROM t JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid"
    " WHERE a.attnum > 0 AND NOT a.attisdropped"
    " UNION ALL SELECT relid, attnum, y.typbasetype, y.typtypmod"
    " FROM typed JOIN pg_catalog.pg_type y ON y.oid = typed.type WHERE y.typtype = 'd'"
    "), actions (code, action) AS (VALUES ('a', 'NO ACTION'), ('r', 'RESTRICT'), ('c', 'CASCADE'),"
    " ('n', 'SET NULL'), ('d', 'SET DEFAULT'))";

/*
 * `reached` has every relation whose rows a table shows, and `restless` the tables whose rows can
 * change with no write. pg_depend leaves out what is built in, so a view's stored tree is searched.
 * The stable functions that are let through depend only on the session's settings.
 */
static const char describe_reach[] =
    ", reached (root, relid) AS (SELECT oid, oid FROM t UNION SELECT root, next FROM reached,"
    " LATERAL (SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = relid UNION ALL"
    "  SELECT m[1]::oid FROM pg_catalog.pg_rewrite JOIN pg_catalog.pg_class c ON c.oid = ev_class,"
    "   pg_catalog.regexp_matches(ev_action::text, ':relid (\\d+)', 'g') m"
    "  WHERE ev_class = relid AND ev_type = '1' AND relkind = 'v') n (next)"
    "), restless AS (SELECT root FROM reached JOIN pg_catalog.pg_class c ON c.oid = relid"
    " LEFT JOIN pg_catalog.pg_rewrite ON ev_class = relid AND ev_type = '1' AND relkind = 'v'"
    " WHERE relkind NOT IN ('r', 'p', 'v', 'm') OR relpersistence = 't' OR relrowsecurity"
    "  OR relid < 16384 OR ev_action::text ~ ('SQLVALUEFUNCTION|TABLESAMPLE|ROWMARKCLAUSE|' ||"
    "   ':resulttype (1082|1083|1114|1184|1266) :resultcollid 0 :coerceformat')"
    "  OR EXISTS (SELECT FROM pg_catalog.regexp_matches(ev_action::text,"
    "    ':(?:funcid|opfuncid|aggfnoid|winfnoid) (\\d+)', 'g') m"
    "   JOIN pg_catalog.pg_proc p ON p.oid = m[1]::oid"
    "   WHERE (p.oid >= 16384 AND prokind = 'a') OR provolatile <> 'i' AND (p.oid >= 16384"
    "    OR proname !~ ('^(concat|format$|to_char|to_json|jsonb?_(build|agg)|array_to_|' ||"
    "     'extract|textanycat|anytextcat|date(_|$)|timestamp(tz)?(_|$))'))))";

#define STANDS_ALONE                                                                               \
    "relkind = 'r' AND NOT relhassubclass"                                                         \
    " AND NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = t.oid)"

/* A foreign key acts through triggers on the table that it points at. */
#define HAS_SIDE_EFFECTS                                                                           \
    "(relhasrules OR EXISTS (SELECT FROM pg_catalog.pg_trigger"                                    \
    "  JOIN pg_catalog.pg_proc p ON p.oid = tgfoid WHERE tgrelid = t.oid"                          \
    "  AND NOT (tgisinternal AND proname ~ '^(RI_FKey_(check|noaction|restrict)|unique_key)'))"    \
    " OR EXISTS (SELECT FROM pg_catalog.pg_attrdef,"                                               \
    "  pg_catalog.regexp_matches(adbin::text, ':funcid (\\d+)', 'g') m"                            \
    "  JOIN pg_catalog.pg_proc p ON p.oid = m[1]::oid JOIN pg_catalog.pg_language l"               \
    "  ON l.oid = prolang WHERE adrelid = t.oid AND provolatile = 'v'"                             \
    "  AND lanname NOT IN ('internal', 'c')))"

/* Read through to_jsonb, as the older servers lack the column. */
#define DATABASE_SORTS_BY_BYTES                                                                    \
    "(SELECT datcollate IN ('C', 'POSIX')"                                                         \
    "  AND coalesce(pg_catalog.to_jsonb(d) ->> 'datlocprovider', 'c') = 'c'"                       \
    " FROM pg_catalog.pg_database d WHERE datname = pg_catalog.current_database())"

static void write_tables_and_columns(struct gvds_buffer *out)
{
    gvds_buffer_format(
        out,
        " SELECT 1, nspname, relname, ''::name, 0::bigint, (relkind IN ('v', 'm'))::int::text,"
        "  CASE WHEN relkind <> 'v' THEN reltuples::bigint::text END,"
        "  (%d * (relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity)::int"
        "   + %d * (relkind IN ('r', 'p'))::int"
        "   + %d * (relkind = 'r' AND relhassubclass)::int)::text,"
        "  (CASE WHEN t.oid IN (SELECT root FROM restless) THEN 0 ELSE %d + %d * alone::int END"
        "   + %d * (alone AND NOT " HAS_SIDE_EFFECTS ")::int)::text,"
        "  NULL::text, NULL::text, NULL::text, NULL::text"
        " FROM t, LATERAL (SELECT " STANDS_ALONE ") a (alone)",
        GVDS_PG_COPIES, GVDS_PG_HAS_CTID, GVDS_PG_IS_PARENT, GVDS_TABLE_STEADY | GVDS_TABLE_TOKENED,
        GVDS_TABLE_SELF_CONTAINED, GVDS_TABLE_WRITES_STAY | GVDS_TABLE_UPDATES_STAY);
    gvds_buffer_format(
        out,
        " UNION ALL SELECT 2, nspname, relname, '', a.attnum, a.attname::text, e.text,"
        "  (%d * (a.attnotnull AND t.relkind <> 'f')::int + %d * (a.attgenerated <> '')::int"
        "   + %d * (a.attidentity <> '' OR coalesce(e.text, '') LIKE 'nextval(%%')::int)::text,"
        "  y.oid::text, typed.modifier::text, pg_catalog.format_type(a.atttypid, a.atttypmod),"
        "  (%d * (a.attidentity = 'a')::int + %d * (y.typcategory IN ('A', 'C'))::int"
        "   + %d * coalesce(l.collisdeterministic, false)::int"
        "   + CASE WHEN l.oid IS NULL THEN 0"
        "    WHEN pg_catalog.getdatabaseencoding() <> 'UTF8' THEN %d"
        "    WHEN l.collprovider = 'c' AND l.collcollate IN ('C', 'POSIX')"
        "     OR l.collprovider = 'd' AND " DATABASE_SORTS_BY_BYTES " THEN %d ELSE 0 END)::text,"
        "  l.collname::text"
        " FROM typed JOIN t ON t.oid = typed.relid"
        " JOIN pg_catalog.pg_attribute a ON a.attrelid = typed.relid AND a.attnum = typed.attnum"
        " JOIN pg_catalog.pg_type y ON y.oid = typed.type AND y.typtype <> 'd'"
        " LEFT JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation,"
        " LATERAL (SELECT (SELECT pg_catalog.pg_get_expr(adbin, adrelid)"
        "  FROM pg_catalog.pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum)) e (text)",
        GVDS_COLUMN_NOT_NULL, GVDS_COLUMN_READ_ONLY, GVDS_COLUMN_AUTO, GVDS_PG_ALWAYS_IDENTITY,
        GVDS_SQL_AS_JSON, GVDS_SQL_BYTE_EQUAL, GVDS_SQL_OTHER_CHARSET, GVDS_SQL_BYTE_ORDER);
}

#define COLUMN_NAME(table, number)                                                                 \
    "(SELECT attname::text FROM pg_catalog.pg_attribute"                                           \
    " WHERE attrelid = " table " AND attnum = " number ")"

/* A key that points at a partitioned table has a hidden twin for each partition. */
#define FOREIGN_KEYS                                                                               \
    " FROM t JOIN pg_catalog.pg_constraint f ON f.conrelid = t.oid AND f.contype = 'f'"            \
    "  AND (f.conparentid = 0 OR t.relispartition)"

// clang-format off
static const char describe_keys[] =
    " UNION ALL SELECT 3, nspname, t.relname, x.relname, k.place, " COLUMN_NAME("t.oid", "k.own") ","
    "  (i.indisunique AND i.indpred IS NULL)::int::text, i.indisprimary::int::text,"
    "  NULL, NULL, NULL, NULL, NULL"
    " FROM t JOIN pg_catalog.pg_index i ON i.indrelid = t.oid AND i.indisvalid"
    " JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid,"
    " pg_catalog.unnest(i.indkey) WITH ORDINALITY k (own, place) WHERE k.place <= i.indnkeyatts"

    " UNION ALL SELECT 4, t.nspname, t.relname, f.conname, k.place,"
    "  " COLUMN_NAME("t.oid", "k.own") ", " COLUMN_NAME("x.oid", "f.confkey[k.place]") ","
    "  n.nspname::text, x.relname::text, NULL, NULL, NULL, NULL" FOREIGN_KEYS
    " JOIN pg_catalog.pg_class x ON x.oid = f.confrelid"
    " JOIN pg_catalog.pg_namespace n ON n.oid = x.relnamespace,"
    " pg_catalog.unnest(f.conkey) WITH ORDINALITY k (own, place)"

    " UNION ALL SELECT 5, nspname, relname, f.conname, 0,"
    "  (SELECT action FROM actions WHERE code = f.confupdtype::text),"
    "  (SELECT action FROM actions WHERE code = f.confdeltype::text),"
    "  NULL, NULL, NULL, NULL, NULL, NULL" FOREIGN_KEYS
    " ORDER BY 1, 4, 5";
// clang-format on

enum {
    OID,
    MODIFIER,
    TYPE_NAME,
    TRAITS,
    COLLATION,
};

static bool type_column(struct gvds_link *link, const struct gvds_table *table,
                        struct gvds_column *column, const char *const *details,
                        struct gvds_arena *arena)
{
    (void)link, (void)table;
    uint32_t oid = (uint32_t)gvds_wire_number(details[OID]);
    int32_t modifier = (int32_t)gvds_wire_number(details[MODIFIER]);
    column->type = gvds_pg_type(oid, modifier);
    /* The server rounds by any modifier that the type does not carry. */
    if (column->type.kind && column->type.kind != GVDS_JSON &&
        (modifier < 0 || column->type.length))
        column->flags |= GVDS_COLUMN_VERBATIM;
    column->traits = (uint32_t)gvds_wire_number(details[TRAITS]);
    if (oid == GVDS_PG_JSON_OID)
        column->traits |= GVDS_SQL_PLAIN_JSON;
    if (column->traits & GVDS_SQL_AS_JSON) {
        column->type = gvds_type_of(GVDS_JSON);
    } else if (column->type.kind == GVDS_UNKNOWN) {
        column->type = gvds_type_of(GVDS_TEXT);
        column->traits |= GVDS_SQL_AS_TEXT;
    }
    column->native_type = gvds_arena_string(arena, details[TYPE_NAME]);
    if (details[COLLATION])
        column->collation = gvds_arena_string(arena, details[COLLATION]);
    return column->native_type && (column->collation || !details[COLLATION]);
}

static bool add_to_identity(struct gvds_table *table, const char *name, const char *native_type,
                            struct gvds_arena *arena)
{
    struct gvds_column column = {
        .name = name,
        .type = gvds_type_of(GVDS_TEXT),
        .flags = GVDS_COLUMN_INTERNAL | GVDS_COLUMN_READ_ONLY | GVDS_COLUMN_NOT_NULL,
        .native_type = native_type,
        .traits = GVDS_SQL_AS_TEXT,
    };
    return GVDS_APPEND(arena, table->identity, table->columns.count) &&
           GVDS_APPEND(arena, table->columns, column);
}

static bool finish_table(struct gvds_table *table, struct gvds_arena *arena)
{
    if (!(table->traits & GVDS_PG_HAS_CTID) ||
        (table->identity.count && !(table->traits & GVDS_PG_IS_PARENT)))
        return true;
    table->identity = (struct gvds_indexes){0};
    return add_to_identity(table, "tableoid", "oid", arena) &&
           add_to_identity(table, "ctid", "tid", arena);
}

static void write_string(struct gvds_buffer *out, const char *before, const char *string)
{
    struct gvds_value value = gvds_string(string);
    gvds_buffer_add_string(out, before);
    gvds_sql_write_literal(out, &gvds_sql_postgresql, &value);
}

bool gvds_pg_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                      struct gvds_table **tables, struct gvds_arena *arena, struct gvds_call *call)
{
    static const struct gvds_wire_describer describer = {type_column, finish_table};
    struct gvds_buffer text = {0};
    gvds_buffer_add_string(&text, "WITH RECURSIVE wanted (nspname, relname) AS (VALUES ");
    for (size_t i = 0; i < count; i++) {
        write_string(&text, i ? ", (" : "(", entries[i].schema);
        write_string(&text, ", ", entries[i].name);
        gvds_buffer_add_char(&text, ')');
    }
    gvds_buffer_add_string(&text, describe_sources);
    gvds_buffer_add_string(&text, describe_reach);
    write_tables_and_columns(&text);
    gvds_buffer_add_string(&text, describe_keys);
    bool ok = gvds_wire_describe(link, &describer, gvds_buffer_string(&text), entries, count,
                                 tables, arena, call);
    gvds_buffer_free(&text);
    return ok;
}

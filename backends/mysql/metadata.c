/* Tables, as information_schema has them. */
#include "backends/mysql/link.h"
#include "backends/mysql/types.h"

struct gvds_mysql_widened {
    const char *schema, *table, *column;
};

void gvds_mysql_widen(struct gvds_site *site, const struct gvds_wire_field *field)
{
    gvds_mutex_lock(&site->mutex);
    struct gvds_mysql_widened widened = {
        .schema = gvds_arena_string(&site->arena, field->table->schema),
        .table = gvds_arena_string(&site->arena, field->table->name),
        .column = gvds_arena_string(&site->arena, field->column->name),
    };
    /* Without memory, the column fails again. */
    if (widened.schema && widened.table && widened.column)
        (void)GVDS_APPEND(&site->arena, site->widened, widened);
    gvds_mutex_unlock(&site->mutex);
}

static bool is_widened(struct gvds_site *site, const struct gvds_table *table, const char *column)
{
    bool found = false;
    gvds_mutex_lock(&site->mutex);
    GVDS_EACH(widened, site->widened)
        found |= strcmp(widened->column, column) == 0 && strcmp(widened->table, table->name) == 0 &&
                 strcmp(widened->schema, table->schema) == 0;
    gvds_mutex_unlock(&site->mutex);
    return found;
}

bool gvds_mysql_list(struct gvds_link *link, struct gvds_entries *entries, struct gvds_arena *arena,
                     struct gvds_call *call)
{
    static const char query[] =
        "SELECT table_schema, table_name, table_type LIKE '%VIEW',"
        " table_schema IN ('information_schema', 'performance_schema', 'mysql', 'sys'),"
        " CAST(table_schema AS BINARY) = CAST(DATABASE() AS BINARY)"
        " FROM information_schema.tables WHERE table_type NOT IN ('SEQUENCE', 'TEMPORARY')";
    return gvds_wire_list(link, query, entries, arena, call);
}

enum {
    TYPE_NAME,
    COLLATION,
    COMMENT,
    TRAITS,
};

/* In the `traits` of a column. */
enum {
    IS_SET_ON_UPDATE = GVDS_SQL_FIRST_PRIVATE_TRAIT,
    IS_VIRTUAL = GVDS_SQL_FIRST_PRIVATE_TRAIT << 1,
};

static bool type_column(struct gvds_link *link, const struct gvds_table *table,
                        struct gvds_column *column, const char *const *details,
                        struct gvds_arena *arena)
{
    column->native_type = gvds_arena_string(arena, details[TYPE_NAME] ? details[TYPE_NAME] : "");
    if (!column->native_type)
        return false;
    column->traits = (uint32_t)gvds_wire_number(details[TRAITS]);
    gvds_mysql_type_column(column, details[COMMENT] ? details[COMMENT] : "",
                           is_widened(link->site, table, column->name));
    if (link->is_mariadb && column->default_text && strcmp(column->default_text, "NULL") == 0)
        column->default_text = NULL;
    const char *collation = details[COLLATION];
    if (!collation)
        return true;
    if (strcmp(collation, "utf8mb4_0900_bin") == 0 || strcmp(collation, "utf8mb4_nopad_bin") == 0)
        column->traits |= GVDS_SQL_BYTE_EQUAL | GVDS_SQL_BYTE_ORDER;
    if (strncmp(collation, "utf8mb4_", strlen("utf8mb4_")) != 0)
        column->traits |= GVDS_SQL_OTHER_CHARSET;
    column->collation = gvds_arena_string(arena, collation);
    return column->collation;
}

static bool is_in_identity(const struct gvds_table *table, size_t column)
{
    GVDS_EACH(index, table->identity)
        if (*index == column)
            return true;
    return false;
}

static bool is_verbatim(const struct gvds_column *column)
{
    enum gvds_kind kind = column->type.kind;
    if (column->flags & GVDS_COLUMN_AUTO ||
        column->traits & (GVDS_SQL_OPAQUE | GVDS_SQL_AS_TEXT | GVDS_SQL_OTHER_CHARSET))
        return false;
    return kind <= GVDS_DATE || gvds_kind_is_text(kind) || kind == GVDS_UUID ||
           strcmp(column->native_type, "datetime(6)") == 0;
}

static bool acts(enum gvds_key_action action)
{
    return action != GVDS_KEY_RESTRICT && action != GVDS_KEY_NO_ACTION;
}

static void judge_for_cache(struct gvds_table *table)
{
    GVDS_EACH(column, table->columns) {
        if (is_verbatim(column))
            column->flags |= GVDS_COLUMN_VERBATIM;
        if (column->traits & IS_SET_ON_UPDATE)
            table->flags &= ~(unsigned)GVDS_TABLE_UPDATES_STAY;
        if (column->traits & IS_VIRTUAL) /* on MariaDB it may read the clock */
            table->flags &= ~(unsigned)(GVDS_TABLE_STEADY | GVDS_TABLE_SELF_CONTAINED);
    }
    /*
     * A cascade is put down to the table that it changes, since finding the keys that point at a
     * table means opening every other, and the login may not see them all.
     */
    GVDS_EACH(key, table->foreign_keys)
        if (acts(key->on_update) || acts(key->on_delete))
            table->flags &= ~(unsigned)GVDS_TABLE_SELF_CONTAINED;
}

/* Every date with a zero part reads as NULL, so a write finds its row by the date's text. */
static bool identify_dates_by_text(struct gvds_table *table, struct gvds_arena *arena)
{
    struct gvds_indexes identity = {0};
    GVDS_EACH(index, table->identity) {
        struct gvds_column twin = table->columns.items[*index];
        bool is_date = twin.traits & GVDS_SQL_ZERO_DATES;
        twin.type = gvds_type_of(GVDS_TEXT);
        twin.flags = GVDS_COLUMN_INTERNAL | (twin.flags & GVDS_COLUMN_NOT_NULL);
        twin.traits = GVDS_SQL_AS_TEXT;
        if (!GVDS_APPEND(arena, identity, is_date ? table->columns.count : *index) ||
            (is_date && !GVDS_APPEND(arena, table->columns, twin)))
            return false;
    }
    table->identity = identity;
    return true;
}

static bool finish_table(struct gvds_table *table, struct gvds_arena *arena)
{
    judge_for_cache(table);
    /* A zero date reads as NULL. */
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.items[i].traits & GVDS_SQL_ZERO_DATES && !is_in_identity(table, i))
            table->columns.items[i].flags &= ~(unsigned)GVDS_COLUMN_NOT_NULL;
    bool has_no_key = !table->identity.count && !table->is_view;
    for (size_t i = 0; has_no_key && i < table->columns.count; i++)
        if (!GVDS_APPEND(arena, table->identity, i))
            return false;
    return identify_dates_by_text(table, arena);
}

/* The names that are asked for, as two lists of literals. */
struct names {
    const char *schemas, *tables;
};

static void add_name(struct gvds_buffer *list, const struct gvds_link *link, const char *name)
{
    struct gvds_value value = gvds_string(name);
    if (list->size)
        gvds_buffer_add_char(list, ',');
    gvds_sql_write_literal(list, gvds_mysql_dialect(link->is_mariadb), &value);
}

/* Conditions on the two names apart let MariaDB skip other tables without opening them. */
static void write_from(struct gvds_buffer *out, const char *view, const char *schema_column,
                       const struct names *names)
{
    gvds_buffer_format(out, " FROM information_schema.%s t WHERE %s IN (%s) AND table_name IN (%s)",
                       view, schema_column, names->schemas, names->tables);
}

/* The catalog's columns have collations that cannot be mixed. */
#define BYTES(column) " CAST(" column " AS BINARY),"
#define NAMES BYTES("table_schema") BYTES("table_name")

#define IS_PLAIN                                                                                   \
    "table_type = 'BASE TABLE' AND engine IN ('InnoDB', 'MyISAM', 'Aria', 'MEMORY', 'RocksDB')"    \
    " AND table_schema NOT IN ('mysql', 'sys')"

/* Triggers are listed only for a login with the TRIGGER privilege. */
#define GRANTED                                                                                    \
    " WHERE privilege_type = 'TRIGGER' AND REPLACE(CAST(grantee AS BINARY), CHAR(39), '')"         \
    " = CAST(CURRENT_USER() AS BINARY)"
#define SEES_TRIGGERS                                                                              \
    "(EXISTS (SELECT 1 FROM information_schema.user_privileges" GRANTED ")"                        \
    " OR EXISTS (SELECT 1 FROM information_schema.schema_privileges p" GRANTED                     \
    " AND CAST(t.table_schema AS BINARY) LIKE CAST(p.table_schema AS BINARY)))"
#define HAS_TRIGGERS                                                                               \
    "(table_name IN (SELECT event_object_table FROM information_schema.triggers"                   \
    " WHERE event_object_schema IN (%s) AND event_object_table IN (%s)))"

// clang-format off
static void write_query(struct gvds_buffer *out, const struct names *names)
{
    gvds_buffer_format(out,
        "SELECT 1," NAMES BYTES("''") " 0," BYTES("table_type LIKE '%%VIEW'") BYTES("table_rows")
        BYTES("%d * (engine IN (SELECT engine FROM information_schema.engines"
              " WHERE transactions = 'NO'))")
        BYTES("(" IS_PLAIN ") * (%d + %d * (" SEES_TRIGGERS " AND NOT " HAS_TRIGGERS "))")
        " NULL, NULL, NULL, NULL",
        GVDS_MYSQL_CANNOT_ROLL_BACK, GVDS_TABLE_STEADY | GVDS_TABLE_SELF_CONTAINED,
        GVDS_TABLE_WRITES_STAY | GVDS_TABLE_UPDATES_STAY, names->schemas, names->tables);
    write_from(out, "tables", "table_schema", names);

    gvds_buffer_format(out,
        " UNION ALL SELECT 2," NAMES BYTES("''") " ordinal_position," BYTES("column_name")
        BYTES("column_default")
        BYTES("%d * (is_nullable = 'NO') + %d * (extra LIKE '%%auto_increment%%')"
              " + %d * (extra LIKE '%% GENERATED%%') + %d * (extra LIKE '%%INVISIBLE%%')")
        BYTES("column_type") BYTES("collation_name") BYTES("column_comment")
        BYTES("%d * (extra LIKE '%%on update%%') + %d * (extra LIKE '%%VIRTUAL%%')") " NULL",
        GVDS_COLUMN_NOT_NULL, GVDS_COLUMN_AUTO, GVDS_COLUMN_READ_ONLY, GVDS_COLUMN_UNLISTED,
        IS_SET_ON_UPDATE, IS_VIRTUAL);
    write_from(out, "columns", "table_schema", names);

    gvds_buffer_add_string(out,
        " UNION ALL SELECT 3," NAMES BYTES("index_name") " seq_in_index," BYTES("column_name")
        BYTES("non_unique = 0") BYTES("index_name = 'PRIMARY'") " NULL, NULL, NULL, NULL, NULL");
    write_from(out, "statistics", "table_schema", names);

    gvds_buffer_add_string(out,
        " UNION ALL SELECT 4," NAMES BYTES("constraint_name") " ordinal_position,"
        BYTES("column_name") BYTES("referenced_column_name") BYTES("referenced_table_schema")
        BYTES("referenced_table_name") " NULL, NULL, NULL, NULL");
    write_from(out, "key_column_usage", "table_schema", names);

    gvds_buffer_add_string(out,
        " AND referenced_table_name IS NOT NULL"
        " UNION ALL SELECT 5," BYTES("constraint_schema") BYTES("table_name")
        BYTES("constraint_name") " 0," BYTES("update_rule") BYTES("delete_rule")
        " NULL, NULL, NULL, NULL, NULL, NULL");
    write_from(out, "referential_constraints", "constraint_schema", names);
    gvds_buffer_add_string(out, " ORDER BY 1, 4, 5");
}
// clang-format on

bool gvds_mysql_describe(struct gvds_link *link, const struct gvds_entry *entries, size_t count,
                         struct gvds_table **tables, struct gvds_arena *arena,
                         struct gvds_call *call)
{
    static const struct gvds_wire_describer describer = {type_column, finish_table};
    struct gvds_buffer schema_list = {0}, table_list = {0}, text = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || strcmp(entries[i].schema, entries[i - 1].schema) != 0)
            add_name(&schema_list, link, entries[i].schema);
        add_name(&table_list, link, entries[i].name);
    }
    struct names names = {gvds_buffer_string(&schema_list), gvds_buffer_string(&table_list)};
    text.failed = !names.schemas || !names.tables;
    if (!text.failed)
        write_query(&text, &names);
    bool ok = gvds_wire_describe(link, &describer, gvds_buffer_string(&text), entries, count,
                                 tables, arena, call);
    gvds_buffer_free(&schema_list);
    gvds_buffer_free(&table_list);
    gvds_buffer_free(&text);
    return ok;
}

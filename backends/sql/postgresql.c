/* PostgreSQL's dialect. Its meanings are ours, so only collations and odd types need care. */
#include "backends/sql/writer.h"
#include "base/expr/cast.h"

/* An explicit cast cuts long text, where an assignment must fail. */
static bool must_not_cut(const struct gvds_expr *cast)
{
    return cast->type.length && cast->type.kind >= GVDS_TEXT && cast->coercion != GVDS_EXPLICIT;
}

static const struct gvds_sql_rule rules[] = {
    {"+ - * / % ||", NULL, "($1 $f $2)", NULL},
    {"negate", NULL, "(- $1)", NULL},
    {"ilike", NULL, "($o1 ILIKE $2 ESCAPE $3)", NULL},
    {"cast", NULL, NULL, must_not_cut},
    {"cast", NULL, "CAST($1 AS $t)", NULL},
    {"coalesce", NULL, "COALESCE($*)", NULL},

    {"count", NULL, "count($a$b*)", NULL},
    {"min max", NULL, "$f($o1)", NULL},
    {"sum avg bool_and bool_or every string_agg variance var_samp var_pop stddev stddev_samp "
     "stddev_pop",
     NULL, "$f($a$*)", NULL},

    {"nullif greatest least", "j:j*", NULL, NULL},
    {"greatest least upper lower initcap", NULL, "$f($o*)", NULL},
    {"~ ~* !~ !~*", "b:xx", "($o1 $f $2)", NULL},
    {"regexp_replace regexp_like regexp_count regexp_instr regexp_substr", NULL, "$f($o*)", NULL},
    {"substring", "x:xx*", "substring($o*)", NULL},
    {"-> ->>", NULL, "($1 $f $2)", NULL},
    {"@> <@", "b:jj", "($1::jsonb $f $2::jsonb)", NULL},
    {"jsonb_exists", NULL, "($1::jsonb ? $2)", NULL},
    {"& | # << >>", "I:II", "($1 $f $2)", NULL},
    {"extract", NULL, "pg_catalog.extract($*)", NULL},
    {"nullif abs sign ceil floor round trunc sqrt cbrt exp ln log log10 power div degrees radians "
     "sin cos tan cot asin acos atan atan2 length octet_length bit_length substring substr left "
     "right btrim ltrim rtrim lpad rpad replace translate repeat reverse strpos split_part "
     "starts_with overlay ascii chr md5 encode decode to_hex gcd lcm scale "
     "trim_scale date_trunc date_part date_bin make_date make_time make_timestamp isfinite",
     NULL, "$f($*)", NULL},
    {"concat concat_ws", "x:x*", "$f($*)", NULL},

    {"now random gen_random_uuid", NULL, "$f()", NULL},
    {"current_date localtime localtimestamp", NULL, "$f", NULL},
    {0},
};

static void add_type(struct gvds_buffer *out, enum gvds_kind kind)
{
    if (kind != GVDS_UNKNOWN)
        gvds_buffer_format(out, "::%s", kind == GVDS_CHAR ? "bpchar" : gvds_kind_name(kind));
}

static void add_string(struct gvds_buffer *out, const struct gvds_value *value)
{
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(value, scratch, &text);
    if (!size || !memchr(text, '\\', size)) {
        gvds_sql_quote(out, '\'', text, size);
        return;
    }
    gvds_buffer_add_string(out, "E'");
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\\' || text[i] == '\'')
            gvds_buffer_add_char(out, text[i]);
        gvds_buffer_add_char(out, text[i]);
    }
    gvds_buffer_add_char(out, '\'');
}

/* Text is left untyped, and an integer takes whichever type holds it. */
static void write_literal(struct gvds_buffer *out, const struct gvds_value *value)
{
    if (value->kind == GVDS_BOOL) {
        gvds_buffer_add_string(out, value->integer ? "true" : "false");
    } else if (gvds_kind_is_integer(value->kind)) {
        gvds_sql_add_number(out, value);
    } else if (value->kind == GVDS_BINARY) {
        gvds_sql_add_hex(out, "decode('", value, "', 'hex')");
    } else {
        add_string(out, value);
        add_type(out, value->kind == GVDS_TEXT ? GVDS_UNKNOWN : value->kind);
    }
}

static void write_given(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    enum gvds_kind kind = expr->type.kind;
    gvds_sql_put_given(writer, expr, 0);
    if (expr->op == GVDS_OP_PARAM || gvds_is_null(&expr->value) || kind == GVDS_TEXT ||
        kind == GVDS_INT16 || kind == GVDS_INT64)
        add_type(&writer->out, kind);
}

static bool has_default_collation(const struct gvds_expr *column)
{
    const char *collation = gvds_column_of(column)->collation;
    return !collation || strcmp(collation, "default") == 0;
}

/* Two collations other than the default cannot meet, so each gives way to "C". */
static bool is_recollated(const struct gvds_sql_writer *writer, const struct gvds_expr *column)
{
    return gvds_kind_is_text(column->type.kind) && !writer->source_collation &&
           !has_default_collation(column) && strcmp(gvds_column_of(column)->collation, "C") != 0;
}

static void write_column(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    unsigned traits = gvds_sql_traits(expr);
    bool recollates = is_recollated(writer, expr);
    /* A cast would slip under a bare COLLATE, and the group would no longer be recognised. */
    const char *opening = gvds_sql_may_be_bare(writer, expr) ? "(" : "COALESCE(";
    gvds_sql_put(writer, traits & GVDS_SQL_AS_JSON ? "to_jsonb(" : recollates ? opening : "");
    /* The cast would give a host's address a "/32" that PostgreSQL does not show. */
    bool is_inet = traits & GVDS_SQL_AS_TEXT && gvds_column_of(expr)->native_type &&
                   strcmp(gvds_column_of(expr)->native_type, "inet") == 0;
    gvds_sql_put(writer, is_inet ? "abbrev(" : "");
    gvds_sql_put_column(writer, expr);
    gvds_sql_put(writer, is_inet ? ")" : traits & GVDS_SQL_AS_TEXT ? "::text" : "");
    gvds_sql_put(writer, traits & GVDS_SQL_AS_JSON ? ")" : recollates ? " COLLATE \"C\")" : "");
}

/* A literal is left for the function to type, as in to_tsvector('english', body). */
static void put_remote_argument(struct gvds_sql_writer *writer, const struct gvds_expr *arg)
{
    if (arg->op == GVDS_OP_CONST && arg->type.kind == GVDS_TEXT)
        gvds_sql_put_given(writer, arg, 0);
    else
        gvds_sql_put_value(writer, arg);
}

static void write_remote(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    bool recollates = gvds_kind_is_text(expr->type.kind) && !writer->source_collation;
    gvds_sql_put(writer, expr->type.kind == GVDS_JSON ? "to_json(" : "(");
    gvds_sql_put_remote_call(writer, expr, put_remote_argument);
    add_type(&writer->out, expr->type.kind == GVDS_JSON ? GVDS_UNKNOWN : expr->type.kind);
    gvds_sql_put(writer, recollates ? " COLLATE \"C\")" : ")");
}

static bool is_in_other_charset(const struct gvds_expr *expr, void *unused)
{
    (void)unused;
    return gvds_sql_traits(expr) & GVDS_SQL_OTHER_CHARSET;
}

static const char *key(const struct gvds_sql_writer *writer, const struct gvds_expr *expr,
                       enum gvds_sql_use use)
{
    if (expr->type.kind == GVDS_JSON) {
        /* jsonb orders its strings by the database's collation. */
        bool is_jsonb = gvds_sql_is_stored(expr) && !(gvds_sql_traits(expr) & GVDS_SQL_PLAIN_JSON);
        if (use == GVDS_SQL_FOR_ORDER || use == GVDS_SQL_FOR_SORT)
            return NULL;
        return is_jsonb ? "$1" : use == GVDS_SQL_FOR_EQUALITY ? "$1::jsonb" : NULL;
    }
    if (!gvds_kind_is_text(expr->type.kind) || writer->source_collation ||
        (use != GVDS_SQL_FOR_ORDER && use != GVDS_SQL_FOR_SORT))
        return "$1";
    if (gvds_expr_any(expr, is_in_other_charset, NULL))
        return NULL;
    bool is_ordered = gvds_sql_is_stored(expr) &&
                      (gvds_sql_traits(expr) & GVDS_SQL_BYTE_ORDER || is_recollated(writer, expr));
    return is_ordered ? "$1" : "$1 COLLATE \"C\"";
}

/* Whether the bare column's collation would decide a comparison with `other`. */
static bool keeps_collation(const struct gvds_expr *column, const struct gvds_expr *other)
{
    if (!other || gvds_expr_is_given(other))
        return true;
    return gvds_sql_is_stored(other) && !(gvds_sql_traits(other) & GVDS_SQL_AS_TEXT) &&
           (has_default_collation(other) ||
            (!has_default_collation(column) &&
             strcmp(gvds_column_of(column)->collation, gvds_column_of(other)->collation) == 0));
}

static bool is_direct(const struct gvds_sql_writer *writer, enum gvds_op op,
                      const struct gvds_expr *column, const struct gvds_expr *other, bool is_filter)
{
    (void)is_filter;
    unsigned traits = gvds_sql_traits(column);
    if (traits & GVDS_SQL_AS_TEXT || column->type.kind == GVDS_JSON)
        return false;
    if (!gvds_kind_is_text(column->type.kind) || writer->source_collation)
        return true;
    if (op >= GVDS_OP_LT && op <= GVDS_OP_GE)
        return traits & GVDS_SQL_BYTE_ORDER && !(traits & GVDS_SQL_OTHER_CHARSET) &&
               keeps_collation(column, other);
    return traits & GVDS_SQL_BYTE_EQUAL && keeps_collation(column, other);
}

static void put_hinted(struct gvds_sql_writer *writer, const struct gvds_expr *other,
                       const struct gvds_expr *column)
{
    if (gvds_expr_is_given(other))
        gvds_sql_put_comparand(writer, other, column);
    else
        gvds_sql_put_column(writer, other);
    if (gvds_sql_traits(column) & GVDS_SQL_AS_TEXT)
        gvds_buffer_format(&writer->out, "::%s", gvds_column_of(column)->native_type);
}

/* Other types that are shown as text could refuse the text that they are compared with. */
static bool takes_any_text(const struct gvds_column *column)
{
    const char *dot = strrchr(column->native_type, '.');
    const char *name = dot ? dot + 1 : column->native_type;
    return strcmp(name, "citext") == 0 || strcmp(name, "name") == 0;
}

/* Equal bytes are equal under a nondeterministic collation too. */
static void write_hint(struct gvds_sql_writer *writer, enum gvds_op op,
                       const struct gvds_expr *column, struct gvds_exprs others)
{
    if ((op != GVDS_OP_EQ && op != GVDS_OP_IN) || !gvds_kind_is_text(column->type.kind) ||
        (gvds_sql_traits(column) & GVDS_SQL_AS_TEXT
             ? !takes_any_text(gvds_column_of(column))
             : gvds_sql_traits(column) & GVDS_SQL_BYTE_EQUAL))
        return;
    GVDS_EACH(other, others)
        if (!gvds_expr_is_given(*other) &&
            !(gvds_sql_may_be_bare(writer, *other) && keeps_collation(column, *other)))
            return;
    gvds_sql_put_column(writer, column);
    gvds_sql_put_comparands(writer, op, others, column, put_hinted);
    gvds_sql_put(writer, " AND ");
}

static void write_like(struct gvds_sql_writer *writer, const struct gvds_expr *expr)
{
    const struct gvds_expr *text = expr->args.items[0], *pattern = expr->args.items[1];
    const struct gvds_expr *escape = expr->args.items[2];
    if (gvds_sql_may_be_bare(writer, text) && is_direct(writer, expr->op, text, pattern, false))
        gvds_sql_put_column(writer, text);
    else
        gvds_sql_put_value(writer, text);
    gvds_sql_put_wrapped(writer, " LIKE $1", pattern);
    if (escape->op != GVDS_OP_CONST || escape->value.size != 1 || escape->value.bytes[0] != '\\')
        gvds_sql_put_wrapped(writer, " ESCAPE $1", escape);
}

static void write_stored(struct gvds_sql_writer *writer, const struct gvds_expr *value,
                         const struct gvds_expr *column)
{
    const char *type = gvds_column_of(column)->native_type;
    if (gvds_sql_traits(column) & GVDS_SQL_AS_TEXT) {
        gvds_sql_put_wrapped(writer, "CAST($1", value);
        gvds_buffer_format(&writer->out, " AS %s)", type);
    } else if (gvds_sql_traits(column) & GVDS_SQL_AS_JSON) {
        gvds_sql_put_wrapped(writer, "(SELECT v FROM json_to_record(json_build_object('v', $1))",
                             value);
        gvds_buffer_format(&writer->out, " AS converted (v %s))", type);
    } else {
        gvds_sql_put_value(writer, value);
    }
}

static void write_column_type(struct gvds_sql_writer *writer, const struct gvds_table *table,
                              size_t index)
{
    const struct gvds_column *column = &table->columns.items[index];
    struct gvds_expr typed = {.type = column->type};
    gvds_sql_put_wrapped(writer, "$t", &typed);
    if (column->flags & GVDS_COLUMN_AUTO)
        gvds_sql_put(writer, " GENERATED BY DEFAULT AS IDENTITY");
}

const struct gvds_sql_dialect gvds_sql_postgresql = {
    .name = "PostgreSQL",
    .features = GVDS_SQL_HAS_SCHEMAS | GVDS_SQL_HAS_NULLS_ORDER | GVDS_SQL_HAS_NULLS_HIGH |
                GVDS_SQL_HAS_FULL_JOIN | GVDS_SQL_HAS_FILTER | GVDS_SQL_HAS_FULL_QUERIES |
                GVDS_SQL_HAS_DEFAULT_VALUE | GVDS_SQL_HAS_CASCADE | GVDS_SQL_HAS_REPLACE_VIEW |
                GVDS_SQL_HAS_CHECKED_COLUMNS | GVDS_SQL_HAS_STABLE_TARGET |
                GVDS_SQL_COMPARES_ACROSS_KINDS,
    .limits = GVDS_SQL_NO_NUL,
    .max_depth = SIZE_MAX,
    .max_tables = SIZE_MAX,
    .max_outputs = 1664,
    .max_params = 65535,
    .quote = '"',
    .marker = '$',
    .rules = rules,
    .not_distinct = " IS NOT DISTINCT FROM ",
    .locks = {[GVDS_LOCK_SHARE] = " FOR SHARE", [GVDS_LOCK_UPDATE] = " FOR UPDATE"},
    .default_row = " DEFAULT VALUES",
    .write_literal = write_literal,
    .write_given = write_given,
    .write_column = write_column,
    .write_remote = write_remote,
    .write_like = write_like,
    .write_stored = write_stored,
    .key = key,
    .is_direct = is_direct,
    .write_hint = write_hint,
    .write_column_type = write_column_type,
};

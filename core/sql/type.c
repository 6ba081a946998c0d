/* The names of types: PostgreSQL's, and the common ones of ODBC, MySQL and SQL Server. */
#include "core/sql/parser.h"

enum {
    MAX_TEXT_LENGTH = 10485760,
    MAX_DECIMAL_DIGITS = 1000,
    FLOAT32_BITS = 24,
    FLOAT64_BITS = 53,
    SECOND_DIGITS = 6,
    UNSIGNED_BIGINT_DIGITS = 20,
};

enum trait {
    PLAIN,
    SERIAL,
    ONE_LONG,  /* has length 1 unless it is given one */
    UNBOUNDED, /* a length says nothing, as in MySQL's BLOB(100) */
};

/* A phrase comes before those that it starts with. */
static const struct type_name {
    const char *phrase;
    enum gvds_kind kind;
    enum trait trait;
} type_names[] = {
    {"integer", GVDS_INT32, UNBOUNDED},
    {"int", GVDS_INT32, UNBOUNDED},
    {"int4", GVDS_INT32, UNBOUNDED},
    {"mediumint", GVDS_INT32, UNBOUNDED},
    {"smallint", GVDS_INT16, UNBOUNDED},
    {"int2", GVDS_INT16, UNBOUNDED},
    {"tinyint", GVDS_INT16, UNBOUNDED},
    {"bigint", GVDS_INT64, UNBOUNDED},
    {"int8", GVDS_INT64, UNBOUNDED},
    {"smallserial", GVDS_INT16, SERIAL},
    {"serial2", GVDS_INT16, SERIAL},
    {"serial", GVDS_INT32, SERIAL},
    {"serial4", GVDS_INT32, SERIAL},
    {"bigserial", GVDS_INT64, SERIAL},
    {"serial8", GVDS_INT64, SERIAL},
    {"numeric", GVDS_DECIMAL, PLAIN},
    {"decimal", GVDS_DECIMAL, PLAIN},
    {"dec", GVDS_DECIMAL, PLAIN},
    {"real", GVDS_FLOAT32, UNBOUNDED},
    {"float4", GVDS_FLOAT32, UNBOUNDED},
    {"double precision", GVDS_FLOAT64, UNBOUNDED},
    {"double", GVDS_FLOAT64, UNBOUNDED},
    {"float8", GVDS_FLOAT64, UNBOUNDED},
    {"float", GVDS_FLOAT64, PLAIN},
    {"boolean", GVDS_BOOL, PLAIN},
    {"bool", GVDS_BOOL, PLAIN},
    {"bit", GVDS_BOOL, PLAIN},
    {"text", GVDS_TEXT, UNBOUNDED},
    {"varchar", GVDS_TEXT, PLAIN},
    {"character varying", GVDS_TEXT, PLAIN},
    {"char varying", GVDS_TEXT, PLAIN},
    {"national character varying", GVDS_TEXT, PLAIN},
    {"nvarchar", GVDS_TEXT, PLAIN},
    {"wvarchar", GVDS_TEXT, PLAIN},
    {"longvarchar", GVDS_TEXT, UNBOUNDED},
    {"wlongvarchar", GVDS_TEXT, UNBOUNDED},
    {"long varchar", GVDS_TEXT, UNBOUNDED},
    {"tinytext", GVDS_TEXT, UNBOUNDED},
    {"mediumtext", GVDS_TEXT, UNBOUNDED},
    {"longtext", GVDS_TEXT, UNBOUNDED},
    {"ntext", GVDS_TEXT, UNBOUNDED},
    {"clob", GVDS_TEXT, UNBOUNDED},
    {"character", GVDS_CHAR, ONE_LONG},
    {"char", GVDS_CHAR, ONE_LONG},
    {"national character", GVDS_CHAR, ONE_LONG},
    {"nchar", GVDS_CHAR, ONE_LONG},
    {"wchar", GVDS_CHAR, ONE_LONG},
    {"bpchar", GVDS_CHAR, PLAIN},
    {"bytea", GVDS_BINARY, UNBOUNDED},
    {"binary", GVDS_BINARY, UNBOUNDED},
    {"varbinary", GVDS_BINARY, UNBOUNDED},
    {"longvarbinary", GVDS_BINARY, UNBOUNDED},
    {"long varbinary", GVDS_BINARY, UNBOUNDED},
    {"blob", GVDS_BINARY, UNBOUNDED},
    {"tinyblob", GVDS_BINARY, UNBOUNDED},
    {"mediumblob", GVDS_BINARY, UNBOUNDED},
    {"longblob", GVDS_BINARY, UNBOUNDED},
    {"date", GVDS_DATE, UNBOUNDED},
    {"time", GVDS_TIME, PLAIN},
    {"timestamp", GVDS_TIMESTAMP, PLAIN},
    {"datetime", GVDS_TIMESTAMP, PLAIN},
    {"datetime2", GVDS_TIMESTAMP, PLAIN},
    {"timestamptz", GVDS_TIMESTAMPTZ, PLAIN},
    {"datetimeoffset", GVDS_TIMESTAMPTZ, PLAIN},
    {"interval", GVDS_INTERVAL, PLAIN},
    {"uuid", GVDS_UUID, UNBOUNDED},
    {"guid", GVDS_UUID, UNBOUNDED},
    {"uniqueidentifier", GVDS_UUID, UNBOUNDED},
    {"json", GVDS_JSON, UNBOUNDED},
    {"jsonb", GVDS_JSON, UNBOUNDED},
};

static const struct gvds_missing missing_types[] = {
    {"timetz", "type time with time zone"},
    {"bit varying", "type bit varying"},
    {"varbit", "type bit varying"},
    {"money", "type money"},
    {"xml", "type xml"},
    {"inet", "type inet"},
    {"cidr", "type cidr"},
    {"oid", "type oid"},
    {"regclass", "type regclass"},
    {0},
};

/* A type as it was written. */
struct written_type {
    struct gvds_type type;
    enum trait trait;
    bool has_length;
    bool rounds_seconds; /* as timestamp(0) does */
};

static const struct type_name *find_type(const char *word)
{
    for (size_t i = 0; i < GVDS_COUNT(type_names); i++)
        if (strcmp(type_names[i].phrase, word) == 0)
            return &type_names[i];
    return NULL;
}

bool gvds_parser_at_typed_literal(const struct gvds_parser *p)
{
    struct gvds_token after = p->next;
    if (is_word(&after, "(")) {
        do
            gvds_parser_peek(p, &after);
        while (after.kind == GVDS_TOKEN_NUMBER || is_word(&after, ","));
        if (!is_word(&after, ")"))
            return false;
        gvds_parser_peek(p, &after);
    }
    if (after.kind == GVDS_TOKEN_STRING)
        return find_type(p->token.word);
    if (at(p, "timestamp") || at(p, "time"))
        return is_word(&after, "with") || is_word(&after, "without");
    return (at(p, "double") && is_word(&after, "precision")) ||
           (at(p, "character") && is_word(&after, "varying"));
}

static bool parse_size(struct gvds_parser *p, int32_t least, int32_t most, int32_t *size)
{
    if (p->token.kind != GVDS_TOKEN_NUMBER)
        return gvds_parser_expected(p, "a whole number");
    struct gvds_node *number = gvds_parse_number(p, false);
    if (!number)
        return false;
    *size = (int32_t)number->value.integer;
    return (number->type.kind == GVDS_INT32 && *size >= least && *size <= most) ||
           gvds_fail(error_at(p, number->position), GVDS_STATE_BAD_ARGUMENT,
                     "this size must be a whole number from %d to %d", least, most);
}

/* What stands between the parentheses. */
static bool parse_modifiers(struct gvds_parser *p, struct written_type *written)
{
    struct gvds_type *type = &written->type;
    int32_t size = 0;
    written->has_length = true;
    if (take(p, "max"))
        return true;
    if (written->trait == UNBOUNDED)
        return parse_size(p, 0, INT32_MAX, &size);
    if (gvds_kind_is_text(type->kind))
        return parse_size(p, 1, MAX_TEXT_LENGTH, &type->length);
    if (type->kind == GVDS_DECIMAL)
        return parse_size(p, 1, MAX_DECIMAL_DIGITS, &type->length) &&
               (!take(p, ",") || parse_size(p, 0, type->length, &type->scale));
    if (!parse_size(p, 0, FLOAT64_BITS, &size))
        return false;
    if (type->kind == GVDS_BOOL)
        return size == 1 || gvds_parser_unsupported(p, "a bit string");
    if (type->kind != GVDS_FLOAT64)
        written->rounds_seconds = size < SECOND_DIGITS;
    else if (size <= FLOAT32_BITS)
        type->kind = GVDS_FLOAT32;
    return true;
}

static bool parse_suffixes(struct gvds_parser *p, struct gvds_type *type)
{
    static const struct gvds_missing arrays[] = {{"[", "an array"}, {"array", "an array"}, {0}};
    static const struct gvds_missing zoned[] = {{"with time zone", "type time with time zone"},
                                                {0}};
    if (type->kind == GVDS_TIMESTAMP && take(p, "with time zone"))
        type->kind = GVDS_TIMESTAMPTZ;
    else if (type->kind == GVDS_TIMESTAMP || type->kind == GVDS_TIME)
        take(p, "without time zone");
    if (gvds_kind_is_integer(type->kind) && take(p, "unsigned")) {
        type->length = type->kind == GVDS_INT64 ? UNSIGNED_BIGINT_DIGITS : 0;
        type->kind++; /* the next wider kind holds every value */
    }
    return gvds_parser_refuse(p, zoned) && gvds_parser_refuse(p, arrays);
}

static bool parse_type(struct gvds_parser *p, struct written_type *written)
{
    take(p, "pg_catalog .");
    if (!gvds_parser_refuse(p, missing_types))
        return false;
    size_t i = 0;
    while (i < GVDS_COUNT(type_names) && !take(p, type_names[i].phrase))
        i++;
    if (i == GVDS_COUNT(type_names))
        return gvds_parser_expected(p, "the name of a type");
    *written = (struct written_type){.type.kind = type_names[i].kind, .trait = type_names[i].trait};
    if (take(p, "(") && !(parse_modifiers(p, written) && expect(p, ")")))
        return false;
    if (written->trait == ONE_LONG && !written->has_length)
        written->type.length = 1;
    return parse_suffixes(p, &written->type);
}

bool gvds_parse_column_type(struct gvds_parser *p, struct gvds_column_syntax *column)
{
    struct written_type written = {0};
    if (!parse_type(p, &written))
        return false;
    column->type = written.type;
    if (written.trait == SERIAL)
        column->flags |= GVDS_COLUMN_AUTO | GVDS_COLUMN_NOT_NULL;
    return true;
}

struct gvds_node *gvds_node_cast(struct gvds_parser *p, struct gvds_node *operand,
                                 struct gvds_type type)
{
    struct gvds_node *cast =
        operand ? gvds_node_new(p, GVDS_NODE_CAST, operand->position, 1, &operand) : NULL;
    if (cast)
        cast->type = type;
    return cast;
}

static bool parse_value_type(struct gvds_parser *p, struct written_type *written)
{
    return parse_type(p, written) &&
           (!written->rounds_seconds || gvds_parser_unsupported(p, "a cast that rounds seconds")) &&
           (written->trait != SERIAL ||
            gvds_fail(error_here(p), GVDS_STATE_SYNTAX, "only a column can be of a serial type"));
}

struct gvds_node *gvds_parse_cast(struct gvds_parser *p, struct gvds_node *operand)
{
    struct written_type written = {0};
    return parse_value_type(p, &written) ? gvds_node_cast(p, operand, written.type) : NULL;
}

struct gvds_node *gvds_parse_typed_literal(struct gvds_parser *p)
{
    struct written_type written = {0};
    if (!parse_value_type(p, &written))
        return NULL;
    if (!written.has_length)
        written.type.length = 0;
    return gvds_node_cast(p, gvds_parse_string(p), written.type);
}

static const char *after_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : word;
}

struct gvds_node *gvds_parse_odbc_cast(struct gvds_parser *p, struct gvds_node *operand)
{
    const char *word = after_prefix(after_prefix(p->token.word, "sql_"), "type_");
    const struct type_name *name =
        find_type(after_prefix(word, "interval_") == word ? word : "interval");
    if (!name)
        return no_result(gvds_parser_expected(p, "an ODBC type, such as SQL_INTEGER"));
    gvds_parser_advance(p);
    return gvds_node_cast(p, operand,
                          gvds_type_of(name->kind == GVDS_CHAR ? GVDS_TEXT : name->kind));
}

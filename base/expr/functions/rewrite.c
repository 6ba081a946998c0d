/* Synonyms, and ODBC's functions in terms of PostgreSQL's, so that sources can run them too. */
#include "base/expr/functions/library.h"

struct site {
    struct gvds_typing *typing;
    const char *target;
    size_t count;
    struct gvds_expr *const *args;
};

struct gvds_rewrite {
    const char *name;
    struct gvds_expr *(*build)(const struct site *site);
    const char *target;
    size_t least, most; /* arguments */
};

#define ARGUMENTS(...)                                                                             \
    GVDS_COUNT(((struct gvds_expr *[]){__VA_ARGS__})), ((struct gvds_expr *[]){__VA_ARGS__})
#define CALL(site, name, ...) gvds_type_call((site)->typing, name, ARGUMENTS(__VA_ARGS__))
#define OPERATOR(site, op, ...) gvds_type_operator((site)->typing, op, ARGUMENTS(__VA_ARGS__))

static struct gvds_expr *text(const struct site *site, const char *string)
{
    return gvds_expr_const(site->typing->arena, gvds_type_of(GVDS_TEXT), gvds_string(string));
}

static struct gvds_expr *integer(const struct site *site, int number)
{
    return gvds_expr_const(site->typing->arena, gvds_type_of(GVDS_INT32),
                           gvds_integer(GVDS_INT32, number));
}

static struct gvds_expr *cast(const struct site *site, struct gvds_expr *expr, enum gvds_kind kind)
{
    return gvds_type_cast(site->typing, expr, gvds_type_of(kind), GVDS_EXPLICIT);
}

/* ODBC lets text stand for a date or a time. */
static struct gvds_expr *moment(const struct site *site, struct gvds_expr *expr,
                                enum gvds_kind if_text)
{
    bool is_text = expr->type.kind == GVDS_UNKNOWN || gvds_kind_is_text(expr->type.kind);
    return is_text ? cast(site, expr, if_text) : expr;
}

static struct gvds_expr *synonym(const struct site *site)
{
    return gvds_type_call(site->typing, site->target, site->count, site->args);
}

static struct gvds_expr *rounded_clock(const struct site *site)
{
    struct gvds_expr *plain = gvds_type_call(site->typing, site->target, 0, NULL);
    if (!plain || !site->count)
        return plain;
    return cast(site, CALL(site, "now_rounded", site->args[0]), plain->type.kind);
}

/* Drops a seed. */
static struct gvds_expr *without_arguments(const struct site *site)
{
    return gvds_type_call(site->typing, site->target, 0, NULL);
}

static struct gvds_expr *coalesce(const struct site *site)
{
    return gvds_type_operator(site->typing, GVDS_OP_COALESCE, site->count, site->args);
}

static struct gvds_expr *modulo(const struct site *site)
{
    return gvds_type_operator(site->typing, GVDS_OP_MODULO, site->count, site->args);
}

static struct gvds_expr *field_of(const struct site *site, struct gvds_expr *arg)
{
    return CALL(site, "extract", text(site, site->target), arg);
}

static struct gvds_expr *date_field(const struct site *site)
{
    return cast(site, field_of(site, moment(site, site->args[0], GVDS_DATE)), GVDS_INT32);
}

static struct gvds_expr *time_field(const struct site *site)
{
    struct gvds_expr *arg = site->args[0];
    arg = arg->type.kind == GVDS_DATE ? cast(site, arg, GVDS_TIMESTAMP)
                                      : moment(site, arg, GVDS_TIME);
    return cast(site, CALL(site, "floor", field_of(site, arg)), GVDS_INT32);
}

static struct gvds_expr *day_of_week(const struct site *site)
{
    return OPERATOR(site, GVDS_OP_ADD, date_field(site), integer(site, 1));
}

static struct gvds_expr *date_name(const struct site *site)
{
    return CALL(site, "to_char", moment(site, site->args[0], GVDS_DATE), text(site, site->target));
}

static struct gvds_expr *to_date(const struct site *site)
{
    return cast(site, site->args[0], GVDS_DATE);
}

static struct gvds_expr *space(const struct site *site)
{
    return CALL(site, "repeat", text(site, " "), site->args[0]);
}

static struct gvds_expr *insert(const struct site *site)
{
    return CALL(site, "overlay", site->args[0], site->args[3], site->args[1], site->args[2]);
}

static struct gvds_expr *locate(const struct site *site)
{
    if (site->count == 2)
        return CALL(site, "strpos", site->args[1], site->args[0]);
    return CALL(site, "strpos_from", site->args[1], site->args[0], site->args[2]);
}

static struct gvds_expr *unpadded_length(const struct site *site)
{
    return CALL(site, "length", CALL(site, "rtrim", site->args[0]));
}

static struct gvds_expr *concatenate(const struct site *site)
{
    return OPERATOR(site, GVDS_OP_CONCAT, cast(site, site->args[0], GVDS_TEXT),
                    cast(site, site->args[1], GVDS_TEXT));
}

/* ODBC rounds floats to a number of places, which PostgreSQL does only for decimals. */
static struct gvds_expr *to_places(const struct site *site)
{
    enum gvds_kind kind = site->args[0]->type.kind;
    if (site->count == 1)
        return synonym(site);
    struct gvds_expr *rounded =
        CALL(site, site->target, cast(site, site->args[0], GVDS_DECIMAL), site->args[1]);
    return gvds_kind_is_number(kind) ? cast(site, rounded, kind) : rounded;
}

static struct gvds_expr *on_float(const struct site *site)
{
    return CALL(site, site->target, cast(site, site->args[0], GVDS_FLOAT64));
}

static const struct gvds_rewrite rewrites[] = {
    {"@", synonym, "abs", 1, 1},
    {"^", synonym, "power", 2, 2},
    {"^@", synonym, "starts_with", 2, 2},
    {"|/", synonym, "sqrt", 1, 1},
    {"||/", synonym, "cbrt", 1, 1},
    {"ceiling", synonym, "ceil", 1, 1},
    {"char", synonym, "chr", 1, 1},
    {"char_length", synonym, "length", 1, 1},
    {"character_length", synonym, "length", 1, 1},
    {"coalesce", coalesce, NULL, 1, SIZE_MAX},
    {"curdate", synonym, "current_date", 0, 0},
    {"current_time", rounded_clock, "localtime", 0, 1},
    {"current_timestamp", rounded_clock, "now", 0, 1},
    {"curtime", synonym, "localtime", 0, 0},
    {"date", to_date, NULL, 1, 1},
    {"dayname", date_name, "FMDay", 1, 1},
    {"dayofmonth", date_field, "day", 1, 1},
    {"dayofweek", day_of_week, "dow", 1, 1},
    {"dayofyear", date_field, "doy", 1, 1},
    {"hour", time_field, "hour", 1, 1},
    {"ifnull", coalesce, NULL, 2, 2},
    {"insert", insert, NULL, 4, 4},
    {"lcase", synonym, "lower", 1, 1},
    {"localtime", rounded_clock, "localtime", 1, 1},
    {"localtimestamp", rounded_clock, "localtimestamp", 1, 1},
    {"locate", locate, NULL, 2, 3},
    {"minute", time_field, "minute", 1, 1},
    {"mod", modulo, NULL, 2, 2},
    {"month", date_field, "month", 1, 1},
    {"monthname", date_name, "FMMonth", 1, 1},
    {"position", synonym, "strpos", 2, 2},
    {"pow", synonym, "power", 2, 2},
    {"quarter", date_field, "quarter", 1, 1},
    {"rand", without_arguments, "random", 0, 1},
    {"second", time_field, "second", 1, 1},
    {"space", space, NULL, 1, 1},
    {"statement_timestamp", synonym, "now", 0, 0},
    {"transaction_timestamp", synonym, "now", 0, 0},
    {"truncate", to_places, "trunc", 1, 2},
    {"ucase", synonym, "upper", 1, 1},
    {"week", date_field, "week", 1, 1},
    {"year", date_field, "year", 1, 1},
};

/* Names that mean something else outside {fn ...}. */
static const struct gvds_rewrite odbc_rewrites[] = {
    {"concat", concatenate, NULL, 2, 2},
    {"length", unpadded_length, NULL, 1, 1},
    {"log", on_float, "ln", 1, 1},
    {"round", to_places, "round", 1, 2},
};

static const struct gvds_rewrite *find(const struct gvds_rewrite *table, size_t count,
                                       const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

const struct gvds_rewrite *gvds_rewrite_find(const char *name, bool is_odbc)
{
    const struct gvds_rewrite *rewrite =
        is_odbc ? find(odbc_rewrites, GVDS_COUNT(odbc_rewrites), name) : NULL;
    return rewrite ? rewrite : find(rewrites, GVDS_COUNT(rewrites), name);
}

bool gvds_rewrite_takes(const struct gvds_rewrite *rewrite, size_t count)
{
    return count >= rewrite->least && count <= rewrite->most;
}

struct gvds_expr *gvds_rewrite_apply(struct gvds_typing *typing, const struct gvds_rewrite *rewrite,
                                     size_t count, struct gvds_expr *const *args)
{
    return rewrite->build(&(struct site){typing, rewrite->target, count, args});
}

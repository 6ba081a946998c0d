/* Calls of functions and aggregates, and the functions that have a syntax of their own. */
#include "core/sql/parser.h"

struct gvds_node *gvds_node_call(struct gvds_parser *p, const char *name, size_t position,
                                 size_t count, struct gvds_node *const *args)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_CALL, position, count, args);
    if (!node || !name || !(node->call = GVDS_NEW(p->arena, struct gvds_call_syntax)))
        return NULL;
    node->call->name = name;
    return node;
}

static bool add_argument(struct gvds_parser *p, struct gvds_node *node)
{
    return gvds_nodes_add(p, &node->args, gvds_parse_expr(p));
}

static bool add_more_arguments(struct gvds_parser *p, struct gvds_node *node)
{
    return !take(p, ",") || gvds_parse_exprs(p, &node->args);
}

static void swap_arguments(struct gvds_node *node, size_t first)
{
    struct gvds_node *moved = node->args.items[first];
    node->args.items[first] = node->args.items[first + 1];
    node->args.items[first + 1] = moved;
}

/* A unit such as YEAR or SQL_TSI_DAY, passed on as text. */
static bool add_unit(struct gvds_parser *p, struct gvds_node *node)
{
    static const char odbc_prefix[] = "sql_tsi_";
    const char *unit = p->token.word;
    if (p->token.kind != GVDS_TOKEN_WORD)
        return gvds_nodes_add(p, &node->args, gvds_parse_string(p));
    if (strncmp(unit, odbc_prefix, strlen(odbc_prefix)) == 0)
        unit += strlen(odbc_prefix);
    bool ok =
        gvds_nodes_add(p, &node->args, gvds_node_string(p, gvds_arena_string(p->arena, unit)));
    gvds_parser_advance(p);
    return ok;
}

/* Each of these reads what stands between the parentheses, and returns what the call becomes. */

static struct gvds_node *parse_cast(struct gvds_parser *p, struct gvds_node *node)
{
    return add_argument(p, node) && expect(p, "as") ? gvds_parse_cast(p, node->args.items[0])
                                                    : NULL;
}

static struct gvds_node *parse_convert(struct gvds_parser *p, struct gvds_node *node)
{
    return add_argument(p, node) && expect(p, ",") ? gvds_parse_odbc_cast(p, node->args.items[0])
                                                   : NULL;
}

static struct gvds_node *parse_extract(struct gvds_parser *p, struct gvds_node *node)
{
    return add_unit(p, node) && expect(p, "from") && add_argument(p, node) ? node : NULL;
}

static struct gvds_node *parse_unit_first(struct gvds_parser *p, struct gvds_node *node)
{
    return add_unit(p, node) && add_more_arguments(p, node) ? node : NULL;
}

static struct gvds_node *parse_position(struct gvds_parser *p, struct gvds_node *node)
{
    if (!gvds_nodes_add(p, &node->args, gvds_parse_operand(p)) || !expect(p, "in") ||
        !add_argument(p, node))
        return NULL;
    swap_arguments(node, 0);
    node->call->name = "strpos";
    return node;
}

static struct gvds_node *parse_substring(struct gvds_parser *p, struct gvds_node *node)
{
    static const struct gvds_missing missing[] = {{"similar", "SUBSTRING ... SIMILAR"}, {0}};
    if (!add_argument(p, node) || !gvds_parser_refuse(p, missing))
        return NULL;
    if (take(p, "from"))
        return add_argument(p, node) && (!take(p, "for") || add_argument(p, node)) ? node : NULL;
    if (!take(p, "for"))
        return add_more_arguments(p, node) ? node : NULL;
    if (!add_argument(p, node) ||
        !gvds_nodes_add(p, &node->args,
                        take(p, "from")
                            ? gvds_parse_expr(p)
                            : gvds_node_constant(p, GVDS_INT32, gvds_integer(GVDS_INT32, 1))))
        return NULL;
    swap_arguments(node, 1);
    return node;
}

static struct gvds_node *parse_overlay(struct gvds_parser *p, struct gvds_node *node)
{
    if (!add_argument(p, node))
        return NULL;
    if (!take(p, "placing"))
        return add_more_arguments(p, node) ? node : NULL;
    bool ok = add_argument(p, node) && expect(p, "from") && add_argument(p, node);
    return ok && (!take(p, "for") || add_argument(p, node)) ? node : NULL;
}

static struct gvds_node *parse_trim(struct gvds_parser *p, struct gvds_node *node)
{
    const char *name = take(p, "leading") ? "ltrim" : take(p, "trailing") ? "rtrim" : NULL;
    if (!name)
        take(p, "both");
    node->call->name = node->call->label = name ? name : "btrim";
    take(p, "from");
    if (!add_argument(p, node))
        return NULL;
    if (!take(p, "from"))
        return add_more_arguments(p, node) ? node : NULL;
    if (!add_argument(p, node))
        return NULL;
    swap_arguments(node, 0);
    return node;
}

static const struct {
    const char *name;
    struct gvds_node *(*parse)(struct gvds_parser *p, struct gvds_node *node);
} special_calls[] = {
    {"cast", parse_cast},
    {"extract", parse_extract},
    {"position", parse_position},
    {"substring", parse_substring},
    {"overlay", parse_overlay},
    {"trim", parse_trim},
    {"timestampadd", parse_unit_first},
    {"timestampdiff", parse_unit_first},
};

static bool parse_arguments(struct gvds_parser *p, struct gvds_node *node)
{
    static const struct gvds_missing missing[] = {
        {"within group", "WITHIN GROUP"}, {"over", "a window function"}, {0}};
    struct gvds_call_syntax *call = node->call;
    if (!expect(p, "("))
        return false;
    call->is_star = take(p, "*");
    if (!call->is_star && !at(p, ")")) {
        call->distinct = !take(p, "all") && take(p, "distinct");
        if (!gvds_parse_exprs(p, &node->args) ||
            (take(p, "order by") && !gvds_parse_order(p, &call->order)))
            return false;
    }
    if (!expect(p, ")"))
        return false;
    if (take(p, "filter (") &&
        !(expect(p, "where") && (call->filter = gvds_parse_expr(p)) && expect(p, ")")))
        return false;
    return gvds_parser_refuse(p, missing);
}

/* A call with no arguments yet. */
static struct gvds_node *start_call(struct gvds_parser *p, struct gvds_name name, size_t position)
{
    char *folded = gvds_arena_string(p->arena, name.text);
    for (char *c = folded; c && *c && !name.quoted; c++)
        *c = gvds_ascii_lower(*c);
    struct gvds_node *node = gvds_node_call(p, folded, position, 0, NULL);
    if (node)
        node->call->label = folded;
    return node;
}

bool gvds_parser_at_bare_call(const struct gvds_parser *p)
{
    static const char *const names[] = {
        "current_date", "current_time", "current_timestamp", "localtime",      "localtimestamp",
        "current_user", "session_user", "current_catalog",   "current_schema",
    };
    for (size_t i = 0; i < GVDS_COUNT(names); i++)
        if (at(p, names[i]))
            return true;
    return false;
}

struct gvds_node *gvds_parse_call(struct gvds_parser *p, bool is_odbc)
{
    size_t position = p->token.start;
    bool is_bare = !is_word(&p->next, "(") && gvds_parser_at_bare_call(p);
    struct gvds_node *(*parse_special)(struct gvds_parser *, struct gvds_node *) =
        is_odbc && at(p, "convert") ? parse_convert : NULL;
    for (size_t i = 0; i < GVDS_COUNT(special_calls); i++)
        if (at(p, special_calls[i].name))
            parse_special = special_calls[i].parse;
    struct gvds_name name;
    struct gvds_node *node = gvds_parse_label(p, &name) ? start_call(p, name, position) : NULL;
    if (!node)
        return NULL;
    node->call->is_odbc = is_odbc;
    if (is_bare)
        return node;
    if (parse_special)
        return expect(p, "(") && (node = parse_special(p, node)) && expect(p, ")") ? node : NULL;
    node->call->spelling = name.text;
    return parse_arguments(p, node) ? node : NULL;
}

struct gvds_node *gvds_parse_call_of(struct gvds_parser *p, const struct gvds_node *path)
{
    struct gvds_names parts = path->path;
    struct gvds_node *node = start_call(p, parts.items[parts.count - 1], path->position);
    if (!node || !(node->call->spelling = gvds_path_join(parts, 0, p->arena).text))
        return NULL;
    if (parts.count > 2 || (parts.count == 2 && !gvds_name_match(parts.items[0], "pg_catalog")))
        node->call->name = node->call->spelling;
    return parse_arguments(p, node) ? node : NULL;
}

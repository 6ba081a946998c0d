/* The parts of an expression that operators join. */
#include "core/sql/parser.h"

enum {
    MAX_PATH_PARTS = 64
};

struct gvds_node *gvds_parse_path(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_COLUMN, p->token.start, 0, NULL);
    struct gvds_name part = {0};
    if (!node || !(p->token.kind == GVDS_TOKEN_STRING ? gvds_parse_text(p, &part.text)
                                                      : gvds_parse_name(p, &part)))
        return NULL;
    while (GVDS_APPEND(p->arena, node->path, part) &&
           gvds_parser_limit(p, node->path.count, MAX_PATH_PARTS, "parts in a name")) {
        if (!take(p, "."))
            return node;
        if (take(p, "*")) {
            node->kind = GVDS_NODE_STAR;
            return node;
        }
        if (!gvds_parse_label(p, &part))
            break;
    }
    return NULL;
}

static struct gvds_node *parse_reference(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_parse_path(p);
    if (!node || node->kind == GVDS_NODE_STAR)
        return node;
    if (at(p, "("))
        return gvds_parse_call_of(p, node);
    return !p->references || gvds_nodes_add(p, p->references, node) ? node : NULL;
}

struct gvds_node *gvds_parse_parenthesised(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_ROW, p->token.start, 0, NULL);
    if (!node || !expect(p, "("))
        return NULL;
    if (gvds_token_starts_select(p, &p->token)) {
        node->kind = GVDS_NODE_SCALAR;
        node->select = gvds_parse_select(p);
    } else if (!gvds_parse_exprs(p, &node->args)) {
        return NULL;
    } else if (node->args.count == 1 && node->args.items[0]->kind == GVDS_NODE_SCALAR) {
        /* Only now is ((SELECT 1) UNION ...) told from ((SELECT 1) + 2). */
        node = node->args.items[0];
        node->select = gvds_parse_select_from(p, node->select);
    }
    return (node->kind == GVDS_NODE_ROW || node->select) && expect(p, ")") ? node : NULL;
}

static struct gvds_node *parse_group(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_parse_parenthesised(p);
    return node && node->args.count == 1 && node->kind == GVDS_NODE_ROW ? node->args.items[0]
                                                                        : node;
}

static struct gvds_node *parse_exists(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_EXISTS, p->token.start, 0, NULL);
    return node && expect(p, "exists (") && (node->select = gvds_parse_select(p)) && expect(p, ")")
               ? node
               : NULL;
}

static struct gvds_node *parse_row(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_ROW, p->token.start, 0, NULL);
    return node && expect(p, "row (") && gvds_parse_exprs(p, &node->args) && expect(p, ")") ? node
                                                                                            : NULL;
}

static struct gvds_node *parse_case(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_CASE, p->token.start, 0, NULL);
    if (!node || !expect(p, "case"))
        return NULL;
    node->has_operand = !at(p, "when");
    if (node->has_operand && !gvds_nodes_add(p, &node->args, gvds_parse_expr(p)))
        return NULL;
    do {
        if (!expect(p, "when") || !gvds_nodes_add(p, &node->args, gvds_parse_expr(p)) ||
            !expect(p, "then") || !gvds_nodes_add(p, &node->args, gvds_parse_expr(p)))
            return NULL;
    } while (at(p, "when"));
    struct gvds_node *otherwise =
        take(p, "else") ? gvds_parse_expr(p) : gvds_node_constant(p, GVDS_UNKNOWN, GVDS_NULL);
    return gvds_nodes_add(p, &node->args, otherwise) && expect(p, "end") ? node : NULL;
}

/* What stands between the braces of an ODBC escape. */
static struct gvds_node *parse_escaped(struct gvds_parser *p)
{
    static const struct {
        const char *word;
        enum gvds_kind kind;
    } literals[] = {
        {"d", GVDS_DATE}, {"t", GVDS_TIME}, {"ts", GVDS_TIMESTAMP}, {"guid", GVDS_UUID}};
    if (take(p, "fn"))
        return gvds_parse_call(p, true);
    if (take(p, "interval"))
        return gvds_parse_interval(p);
    for (size_t i = 0; i < GVDS_COUNT(literals); i++)
        if (take(p, literals[i].word))
            return gvds_node_cast(p, gvds_parse_string(p), gvds_type_of(literals[i].kind));
    return no_result(gvds_parser_expected(p, "fn, d, t, ts, guid or interval"));
}

static struct gvds_node *parse_param(struct gvds_parser *p)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_PARAM, p->token.start, 0, NULL);
    if (!node || !gvds_parser_limit(p, ++p->syntax->param_count, GVDS_MAX_PARAMS, "parameters"))
        return NULL;
    node->index = p->syntax->param_count - 1;
    gvds_parser_advance(p);
    return node;
}

static struct gvds_node *parse_keyword_value(struct gvds_parser *p)
{
    struct gvds_node *node;
    if (at(p, "null"))
        node = gvds_node_constant(p, GVDS_UNKNOWN, GVDS_NULL);
    else if (at(p, "true") || at(p, "false"))
        node = gvds_node_constant(p, GVDS_BOOL, gvds_bool(at(p, "true")));
    else if (at(p, "default"))
        node = gvds_node_new(p, GVDS_NODE_DEFAULT, p->token.start, 0, NULL);
    else
        return no_result(gvds_parser_expected(p, "an expression"));
    gvds_parser_advance(p);
    return node;
}

static struct gvds_node *parse_worded(struct gvds_parser *p)
{
    static const struct gvds_missing missing[] = {
        {"array [", "an array"},
        {"array (", "an array"},
        {"grouping (", "GROUPING"},
        {"grouping sets", "GROUPING SETS"},
        {"rollup (", "ROLLUP"},
        {"cube (", "CUBE"},
        {0},
    };
    bool is_call = is_word(&p->next, "(");
    if (!gvds_parser_refuse(p, missing))
        return NULL;
    if (!gvds_token_is_name(&p->token) && !(is_call && (at(p, "left") || at(p, "right"))))
        return at(p, "case") ? parse_case(p) : parse_keyword_value(p);
    if (is_call && at(p, "exists"))
        return parse_exists(p);
    if (is_call && at(p, "row"))
        return parse_row(p);
    if (!gvds_parser_at_typed_literal(p))
        return is_call || gvds_parser_at_bare_call(p) ? gvds_parse_call(p, false)
                                                      : parse_reference(p);
    if (take(p, "interval"))
        return gvds_node_cast(p, gvds_parse_interval(p), gvds_type_of(GVDS_INTERVAL));
    return gvds_parse_typed_literal(p);
}

struct gvds_node *gvds_parse_primary(struct gvds_parser *p)
{
    switch (p->token.kind) {
    case GVDS_TOKEN_WORD:
        return parse_worded(p);
    case GVDS_TOKEN_QUOTED:
        return parse_reference(p);
    case GVDS_TOKEN_NUMBER:
        return gvds_parse_number(p, false);
    case GVDS_TOKEN_STRING:
        return is_word(&p->next, ".") ? parse_reference(p) : gvds_parse_string(p);
    case GVDS_TOKEN_PARAM:
        return parse_param(p);
    default:
        break;
    }
    if (at(p, "("))
        return parse_group(p);
    if (at(p, "$") && p->next.kind == GVDS_TOKEN_NUMBER)
        return no_result(gvds_parser_unsupported(p, "a numbered parameter (use ? or :name)"));
    if (!take(p, "{"))
        return no_result(gvds_parser_expected(p, "an expression"));
    struct gvds_node *node = parse_escaped(p);
    return node && expect(p, "}") ? node : NULL;
}

/* Operators, by precedence climbing. */
#include "core/sql/parser.h"

/* PostgreSQL's, from the loosest. */
enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARISON,
    LEVEL_IN, /* BETWEEN and LIKE too */
    LEVEL_OTHER,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_POWER,
    LEVEL_ZONE,
    LEVEL_COLLATE,
    LEVEL_SIGN,
    LEVEL_CAST,
};

/* An operator that has just been read, and what stands to its left. */
struct use {
    const struct infix *infix;
    struct gvds_node *left;
    size_t position;
};

struct infix {
    const char *phrase;
    enum level level;
    struct gvds_node *(*parse)(struct gvds_parser *p, const struct use *use);
    enum gvds_op op;
    bool is_negated;
};

static struct gvds_node *parse_level(struct gvds_parser *p, enum level loosest);

static struct gvds_node *parse_right(struct gvds_parser *p, const struct use *use)
{
    return parse_level(p, use->infix->level + 1);
}

/* A node of the left operand and, up to `count` in all, those that follow. */
static struct gvds_node *apply(struct gvds_parser *p, const struct use *use,
                               enum gvds_node_kind kind, size_t count, struct gvds_node *second,
                               struct gvds_node *third)
{
    struct gvds_node *args[] = {use->left, second, third};
    struct gvds_node *node = gvds_node_new(p, kind, use->position, count, args);
    if (node) {
        node->op = use->infix->op;
        node->is_negated = use->infix->is_negated;
    }
    return node;
}

static struct gvds_node *parse_binary(struct gvds_parser *p, const struct use *use)
{
    return apply(p, use, GVDS_NODE_OPERATOR, 2, parse_right(p, use), NULL);
}

static struct gvds_node *parse_postfix(struct gvds_parser *p, const struct use *use)
{
    return apply(p, use, GVDS_NODE_OPERATOR, 1, NULL, NULL);
}

/* A chain of AND, or of OR, is one node however long it is. */
static struct gvds_node *parse_logical(struct gvds_parser *p, const struct use *use)
{
    struct gvds_node *left = use->left;
    if (left->kind != GVDS_NODE_OPERATOR || left->op != use->infix->op)
        return parse_binary(p, use);
    return gvds_nodes_add(p, &left->args, parse_right(p, use)) ? left : NULL;
}

static struct gvds_node *parse_symbolic(struct gvds_parser *p, const struct use *use)
{
    struct gvds_node *args[] = {use->left, parse_right(p, use)};
    return gvds_node_call(p, use->infix->phrase, use->position, 2, args);
}

static struct gvds_node *quantify(struct gvds_parser *p, const struct use *use, enum gvds_op op,
                                  struct gvds_select *select)
{
    struct gvds_node *node = apply(p, use, GVDS_NODE_ANY, 1, NULL, NULL);
    if (node) {
        node->op = op;
        node->select = select;
    }
    return node;
}

static struct gvds_node *parse_comparison(struct gvds_parser *p, const struct use *use)
{
    static const enum gvds_op opposite[] = {
        [GVDS_OP_EQ] = GVDS_OP_NE, [GVDS_OP_NE] = GVDS_OP_EQ, [GVDS_OP_LT] = GVDS_OP_GE,
        [GVDS_OP_GE] = GVDS_OP_LT, [GVDS_OP_GT] = GVDS_OP_LE, [GVDS_OP_LE] = GVDS_OP_GT,
    };
    bool is_all = take(p, "all");
    if (!is_all && !take(p, "any") && !take(p, "some"))
        return parse_binary(p, use);
    struct gvds_node *right = gvds_parse_parenthesised(p);
    if (!right)
        return NULL;
    if (right->kind != GVDS_NODE_SCALAR)
        return no_result(gvds_parser_unsupported(p, "ANY or ALL over an array"));
    enum gvds_op op = use->infix->op;
    struct gvds_node *node = quantify(p, use, is_all ? opposite[op] : op, right->select);
    if (node)
        node->is_negated = is_all;
    return node;
}

static struct gvds_node *parse_in(struct gvds_parser *p, const struct use *use)
{
    struct gvds_node *list = gvds_parse_parenthesised(p);
    if (!list)
        return NULL;
    if (list->kind == GVDS_NODE_SCALAR)
        return quantify(p, use, GVDS_OP_EQ, list->select);
    struct gvds_node *node = parse_postfix(p, use);
    GVDS_EACH(item, list->args)
        if (!node || !gvds_nodes_add(p, &node->args, *item))
            return NULL;
    return node;
}

static struct gvds_node *parse_between(struct gvds_parser *p, const struct use *use)
{
    bool is_symmetric = !take(p, "asymmetric") && take(p, "symmetric");
    struct gvds_node *low = parse_level(p, LEVEL_COMPARISON);
    if (!low || !expect(p, "and"))
        return NULL;
    struct gvds_node *node = apply(p, use, GVDS_NODE_BETWEEN, 3, low, parse_right(p, use));
    if (node)
        node->is_symmetric = is_symmetric;
    return node;
}

static struct gvds_node *parse_like(struct gvds_parser *p, const struct use *use)
{
    static const struct gvds_missing missing[] = {{"any", "LIKE ANY"}, {"all", "LIKE ALL"}, {0}};
    struct gvds_node *pattern = gvds_parser_refuse(p, missing) ? parse_right(p, use) : NULL;
    if (!pattern)
        return NULL;
    bool is_braced = take(p, "{ escape");
    struct gvds_node *escape =
        is_braced || take(p, "escape") ? parse_right(p, use) : gvds_node_string(p, "\\");
    if (!escape || (is_braced && !expect(p, "}")))
        return NULL;
    return apply(p, use, GVDS_NODE_OPERATOR, 3, pattern, escape);
}

static struct gvds_node *parse_is(struct gvds_parser *p, const struct use *use)
{
    struct gvds_node *node;
    bool is_negated = take(p, "not");
    if (take(p, "null")) {
        node = parse_postfix(p, use);
    } else if (take(p, "distinct from")) {
        is_negated = !is_negated;
        if ((node = parse_binary(p, use)))
            node->op = GVDS_OP_NOT_DISTINCT;
    } else if (at(p, "true") || at(p, "false") || at(p, "unknown")) {
        struct gvds_value truth = at(p, "unknown") ? GVDS_NULL : gvds_bool(at(p, "true"));
        node = apply(p, use, GVDS_NODE_IS_TRUTH, 2, gvds_node_constant(p, GVDS_BOOL, truth), NULL);
        gvds_parser_advance(p);
    } else {
        return no_result(gvds_parser_expected(p, "NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM"));
    }
    if (node)
        node->is_negated = is_negated;
    return node;
}

static struct gvds_node *parse_zone(struct gvds_parser *p, const struct use *use)
{
    struct gvds_node *args[] = {parse_right(p, use), use->left};
    struct gvds_node *node = gvds_node_call(p, "timezone", use->position, 2, args);
    if (node)
        node->call->label = node->call->name;
    return node;
}

static struct gvds_node *parse_collate(struct gvds_parser *p, const struct use *use)
{
    return gvds_parse_collation(p) ? apply(p, use, GVDS_NODE_COLLATE, 1, NULL, NULL) : NULL;
}

bool gvds_parse_collation(struct gvds_parser *p)
{
    static const char *const bytewise[] = {"C", "POSIX", "default", "ucs_basic"};
    struct gvds_name name;
    take(p, "pg_catalog .");
    size_t position = p->token.start;
    if (!gvds_parse_label(p, &name))
        return false;
    for (size_t i = 0; i < GVDS_COUNT(bytewise); i++)
        if (gvds_name_match(name, bytewise[i]))
            return true;
    return gvds_fail(error_at(p, position), GVDS_STATE_UNSUPPORTED,
                     "collation \"%s\" is not supported: text is compared as with \"C\"",
                     name.text);
}

static struct gvds_node *parse_cast(struct gvds_parser *p, const struct use *use)
{
    return gvds_parse_cast(p, use->left);
}

static struct gvds_node *refuse(struct gvds_parser *p, const struct use *use)
{
    return no_result(gvds_fail(error_at(p, use->position), GVDS_STATE_UNSUPPORTED,
                               "the operator \"%s\" is not supported", use->infix->phrase));
}

#define SYMBOLIC(symbol)                                                                           \
    {                                                                                              \
        symbol, LEVEL_OTHER, parse_symbolic, GVDS_OP_FUNCTION, false                               \
    }

static const struct infix infixes[] = {
    {"=", LEVEL_COMPARISON, parse_comparison, GVDS_OP_EQ, false},
    {"and", LEVEL_AND, parse_logical, GVDS_OP_AND, false},
    {"or", LEVEL_OR, parse_logical, GVDS_OP_OR, false},
    {"<>", LEVEL_COMPARISON, parse_comparison, GVDS_OP_NE, false},
    {"!=", LEVEL_COMPARISON, parse_comparison, GVDS_OP_NE, false},
    {"<", LEVEL_COMPARISON, parse_comparison, GVDS_OP_LT, false},
    {"<=", LEVEL_COMPARISON, parse_comparison, GVDS_OP_LE, false},
    {">", LEVEL_COMPARISON, parse_comparison, GVDS_OP_GT, false},
    {">=", LEVEL_COMPARISON, parse_comparison, GVDS_OP_GE, false},
    {"+", LEVEL_SUM, parse_binary, GVDS_OP_ADD, false},
    {"-", LEVEL_SUM, parse_binary, GVDS_OP_SUBTRACT, false},
    {"*", LEVEL_PRODUCT, parse_binary, GVDS_OP_MULTIPLY, false},
    {"/", LEVEL_PRODUCT, parse_binary, GVDS_OP_DIVIDE, false},
    {"%", LEVEL_PRODUCT, parse_binary, GVDS_OP_MODULO, false},
    {"||", LEVEL_OTHER, parse_binary, GVDS_OP_CONCAT, false},
    {"::", LEVEL_CAST, parse_cast, GVDS_OP_CAST, false},
    {"is", LEVEL_IS, parse_is, GVDS_OP_IS_NULL, false},
    {"isnull", LEVEL_IS, parse_postfix, GVDS_OP_IS_NULL, false},
    {"notnull", LEVEL_IS, parse_postfix, GVDS_OP_IS_NULL, true},
    {"in", LEVEL_IN, parse_in, GVDS_OP_IN, false},
    {"not in", LEVEL_IN, parse_in, GVDS_OP_IN, true},
    {"between", LEVEL_IN, parse_between, GVDS_OP_AND, false},
    {"not between", LEVEL_IN, parse_between, GVDS_OP_AND, true},
    {"like", LEVEL_IN, parse_like, GVDS_OP_LIKE, false},
    {"not like", LEVEL_IN, parse_like, GVDS_OP_LIKE, true},
    {"ilike", LEVEL_IN, parse_like, GVDS_OP_ILIKE, false},
    {"not ilike", LEVEL_IN, parse_like, GVDS_OP_ILIKE, true},
    {"~~", LEVEL_OTHER, parse_like, GVDS_OP_LIKE, false},
    {"!~~", LEVEL_OTHER, parse_like, GVDS_OP_LIKE, true},
    {"~~*", LEVEL_OTHER, parse_like, GVDS_OP_ILIKE, false},
    {"!~~*", LEVEL_OTHER, parse_like, GVDS_OP_ILIKE, true},
    {"^", LEVEL_POWER, parse_symbolic, GVDS_OP_FUNCTION, false},
    {"at time zone", LEVEL_ZONE, parse_zone, GVDS_OP_FUNCTION, false},
    {"collate", LEVEL_COLLATE, parse_collate, GVDS_OP_CAST, false},
    SYMBOLIC("->"),
    SYMBOLIC("->>"),
    SYMBOLIC("#>"),
    SYMBOLIC("#>>"),
    SYMBOLIC("@>"),
    SYMBOLIC("<@"),
    SYMBOLIC("~"),
    SYMBOLIC("~*"),
    SYMBOLIC("!~"),
    SYMBOLIC("!~*"),
    SYMBOLIC("^@"),
    SYMBOLIC("&&"),
    SYMBOLIC("&"),
    SYMBOLIC("|"),
    SYMBOLIC("#"),
    SYMBOLIC("<<"),
    SYMBOLIC(">>"),
    {"similar to", LEVEL_IN, refuse, GVDS_OP_FUNCTION, false},
    {"not similar to", LEVEL_IN, refuse, GVDS_OP_FUNCTION, true},
    {"overlaps", LEVEL_IN, refuse, GVDS_OP_FUNCTION, false},
    {"[", LEVEL_CAST, refuse, GVDS_OP_FUNCTION, false},
};

static const struct infix *take_infix(struct gvds_parser *p, enum level loosest)
{
    char first = p->token.word[0];
    if (!first || first == ',' || first == ')')
        return NULL;
    for (const struct infix *infix = infixes; infix < infixes + GVDS_COUNT(infixes); infix++)
        if (infix->level >= loosest && take(p, infix->phrase))
            return infix;
    return NULL;
}

static struct gvds_node *parse_unary(struct gvds_parser *p, enum gvds_node_kind kind,
                                     enum gvds_op op, enum level level)
{
    size_t position = p->token.start;
    gvds_parser_advance(p);
    /* -2147483648 is an integer, though 2147483648 is not. */
    if (op == GVDS_OP_NEGATE && p->token.kind == GVDS_TOKEN_NUMBER && !is_word(&p->next, "::"))
        return gvds_parse_number(p, true);
    struct gvds_node *operand = parse_level(p, level);
    struct gvds_node *node = gvds_node_new(p, kind, position, 1, &operand);
    if (node)
        node->op = op;
    return node;
}

static struct gvds_node *parse_prefixed(struct gvds_parser *p)
{
    static const char *const symbols[] = {"~", "@", "|/", "||/"};
    size_t position = p->token.start;
    if (at(p, "not"))
        return parse_unary(p, GVDS_NODE_OPERATOR, GVDS_OP_NOT, LEVEL_NOT);
    if (at(p, "-"))
        return parse_unary(p, GVDS_NODE_OPERATOR, GVDS_OP_NEGATE, LEVEL_SIGN);
    if (at(p, "+"))
        return parse_unary(p, GVDS_NODE_PLUS, GVDS_OP_ADD, LEVEL_SIGN);
    for (size_t i = 0; p->token.kind == GVDS_TOKEN_SYMBOL && i < GVDS_COUNT(symbols); i++)
        if (take(p, symbols[i])) {
            struct gvds_node *operand = parse_level(p, LEVEL_OTHER + 1);
            return gvds_node_call(p, symbols[i], position, 1, &operand);
        }
    return gvds_parse_primary(p);
}

static struct gvds_node *parse_level(struct gvds_parser *p, enum level loosest)
{
    struct gvds_node *node = gvds_parser_descend(p) ? parse_prefixed(p) : NULL;
    for (bool is_comparison = false; node;) {
        struct use use = {.left = node, .position = p->token.start};
        if (!(use.infix = take_infix(p, loosest)))
            break;
        if (is_comparison && use.infix->level == LEVEL_COMPARISON)
            return no_result(gvds_fail(error_at(p, use.position), GVDS_STATE_SYNTAX,
                                       "syntax error at \"%s\": comparisons do not chain",
                                       use.infix->phrase));
        node = use.infix->parse(p, &use);
        is_comparison = node && node->kind != GVDS_NODE_ANY && use.infix->level == LEVEL_COMPARISON;
    }
    p->depth--;
    return node;
}

struct gvds_node *gvds_parse_expr(struct gvds_parser *p)
{
    return parse_level(p, LEVEL_OR);
}

struct gvds_node *gvds_parse_operand(struct gvds_parser *p)
{
    return parse_level(p, LEVEL_OTHER);
}

bool gvds_parse_exprs(struct gvds_parser *p, struct gvds_nodes *nodes)
{
    size_t before = nodes->count;
    do {
        if (!gvds_nodes_add(p, nodes, gvds_parse_expr(p)) ||
            !gvds_parser_limit(p, nodes->count - before, GVDS_MAX_LIST, "values in a list"))
            return false;
    } while (take(p, ","));
    return true;
}

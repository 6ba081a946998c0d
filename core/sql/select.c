/* Queries: SELECT, VALUES, WITH, the set operations, and the clauses that follow them. */
#include "core/sql/parser.h"

bool gvds_token_starts_select(const struct gvds_parser *p, const struct gvds_token *token)
{
    if (!is_word(token, "values"))
        return is_word(token, "select") || is_word(token, "with");
    struct gvds_token after = *token;
    gvds_parser_peek(p, &after);
    return is_word(&after, "(");
}

static struct gvds_select *new_select(struct gvds_parser *p, enum gvds_select_kind kind)
{
    struct gvds_select *select = GVDS_NEW(p->arena, struct gvds_select);
    if (select) {
        select->kind = kind;
        select->position = p->token.start;
    }
    return select;
}

static bool parse_with_item(struct gvds_parser *p, struct gvds_with_item *item)
{
    static const struct gvds_missing missing[] = {{"insert", "INSERT inside WITH"},
                                                  {"update", "UPDATE inside WITH"},
                                                  {"delete", "DELETE inside WITH"},
                                                  {0}};
    if (!gvds_parse_name(p, &item->alias.name) ||
        (at(p, "(") && !gvds_parse_names(p, &item->alias.columns)) || !expect(p, "as"))
        return false;
    if (!take(p, "materialized"))
        take(p, "not materialized");
    return expect(p, "(") && gvds_parser_refuse(p, missing) &&
           (item->select = gvds_parse_select(p)) && expect(p, ")");
}

bool gvds_parse_with(struct gvds_parser *p, struct gvds_with *with)
{
    static const struct gvds_missing missing[] = {{"with recursive", "WITH RECURSIVE"}, {0}};
    if (!gvds_parser_refuse(p, missing))
        return false;
    if (!take(p, "with"))
        return true;
    do {
        struct gvds_with_item item = {.position = p->token.start};
        if (!parse_with_item(p, &item) || !GVDS_APPEND(p->arena, *with, item) ||
            !gvds_parser_limit(p, with->count, GVDS_MAX_TABLES, "WITH queries"))
            return false;
    } while (take(p, ","));
    return true;
}

bool gvds_parse_order(struct gvds_parser *p, struct gvds_order *order)
{
    static const struct gvds_missing missing[] = {{"using", "ORDER BY ... USING"}, {0}};
    do {
        struct gvds_order_item item = {.node = gvds_parse_expr(p)};
        if (!item.node || !gvds_parser_refuse(p, missing))
            return false;
        item.descending = !take(p, "asc") && take(p, "desc");
        item.nulls_first = take(p, "nulls first") || (!take(p, "nulls last") && item.descending);
        if (!GVDS_APPEND(p->arena, *order, item) ||
            !gvds_parser_limit(p, order->count, GVDS_MAX_COLUMNS, "sort keys"))
            return false;
    } while (take(p, ","));
    return true;
}

struct gvds_select *gvds_parse_values(struct gvds_parser *p)
{
    struct gvds_select *select = new_select(p, GVDS_SELECT_VALUES);
    for (size_t rows = 1; select; rows++) {
        size_t position = p->token.start;
        if (!gvds_parser_limit(p, rows, GVDS_MAX_LIST, "rows after VALUES") || !expect(p, "(") ||
            !gvds_parse_exprs(p, &select->values) || !expect(p, ")"))
            return NULL;
        if (rows == 1)
            select->width = select->values.count;
        if (!gvds_parser_limit(p, select->width, GVDS_MAX_COLUMNS, "columns"))
            return NULL;
        if (select->values.count != rows * select->width)
            return no_result(gvds_fail(error_at(p, position), GVDS_STATE_VALUE_COUNT,
                                       "VALUES lists must all be the same length"));
        if (!take(p, ","))
            break;
    }
    return select;
}

static bool parse_items(struct gvds_parser *p, struct gvds_select *select)
{
    do {
        size_t position = p->token.start;
        struct gvds_select_item item = {
            .node = take(p, "*") ? gvds_node_new(p, GVDS_NODE_STAR, position, 0, NULL)
                                 : gvds_parse_expr(p)};
        if (!item.node ||
            (item.node->kind != GVDS_NODE_STAR && !gvds_parse_alias(p, &item.alias)) ||
            !GVDS_APPEND(p->arena, select->items, item) ||
            !gvds_parser_limit(p, select->items.count, GVDS_MAX_COLUMNS, "columns"))
            return false;
    } while (take(p, ","));
    return true;
}

static bool parse_top(struct gvds_parser *p, struct gvds_select *select)
{
    static const struct gvds_missing missing[] = {
        {"percent", "TOP ... PERCENT"}, {"with ties", "WITH TIES"}, {0}};
    bool has_count = p->next.kind == GVDS_TOKEN_NUMBER || p->next.kind == GVDS_TOKEN_PARAM ||
                     is_word(&p->next, "(");
    if (!has_count || !take(p, "top"))
        return true;
    return (select->limit = gvds_parse_primary(p)) && gvds_parser_refuse(p, missing);
}

static bool parse_groups(struct gvds_parser *p, struct gvds_select *select)
{
    select->is_grouped = true;
    if (!take(p, "all"))
        take(p, "distinct");
    do {
        if (!take(p, "( )") && !gvds_nodes_add(p, &select->groups, gvds_parse_expr(p)))
            return false;
    } while (take(p, ","));
    return gvds_parser_limit(p, select->groups.count, GVDS_MAX_COLUMNS, "grouping keys");
}

/* Where the names of GROUP BY and ORDER BY are noted: nowhere, if they might be those of outputs.
 */
static struct gvds_nodes *late_references(struct gvds_select *select)
{
    GVDS_EACH(item, select->items)
        if (item->alias.text ||
            (item->node->kind != GVDS_NODE_COLUMN && item->node->kind != GVDS_NODE_STAR))
            return NULL;
    return &select->references;
}

static bool parse_clauses(struct gvds_parser *p, struct gvds_select *select)
{
    static const struct gvds_missing missing[] = {{"distinct on", "DISTINCT ON"},
                                                  {"into", "SELECT INTO"},
                                                  {"window", "WINDOW"},
                                                  {"with rollup", "ROLLUP"},
                                                  {0}};
    if (!expect(p, "select") || (at(p, "distinct") && !gvds_parser_refuse(p, missing)))
        return false;
    select->distinct = !take(p, "all") && take(p, "distinct");
    if (!parse_top(p, select) || !parse_items(p, select) ||
        (take(p, "from") && !(select->from = gvds_parse_from(p))) ||
        (take(p, "where") && !(select->where = gvds_parse_expr(p))))
        return false;
    if (take(p, "group")) {
        p->references = late_references(select);
        if (!expect(p, "by") || !parse_groups(p, select))
            return false;
        p->references = &select->references;
    }
    return (!take(p, "having") || (select->having = gvds_parse_expr(p))) &&
           gvds_parser_refuse(p, missing);
}

static struct gvds_select *parse_term(struct gvds_parser *p)
{
    static const struct gvds_missing missing[] = {{"table", "TABLE as a query"}, {0}};
    struct gvds_select *select;
    if (take(p, "("))
        return (select = gvds_parse_select(p)) && expect(p, ")") ? select : NULL;
    if (take(p, "values"))
        return gvds_parse_values(p);
    if (!gvds_parser_refuse(p, missing) || !(select = new_select(p, GVDS_SELECT_PLAIN)))
        return NULL;
    struct gvds_nodes *outer = p->references;
    p->references = &select->references;
    bool ok = parse_clauses(p, select);
    p->references = outer;
    return ok ? select : NULL;
}

/* After the operator's word: the node that its right side joins. A chain of one kind is one node.
 */
static struct gvds_select *extend_set(struct gvds_parser *p, struct gvds_select *left,
                                      enum gvds_set set)
{
    bool all = !take(p, "distinct") && take(p, "all");
    if (left->kind == GVDS_SELECT_SET && left->set == set && left->all == all &&
        !gvds_select_has_clauses(left))
        return left;
    struct gvds_select *select = new_select(p, GVDS_SELECT_SET);
    if (!select || !GVDS_APPEND(p->arena, select->branches, left))
        return NULL;
    select->set = set;
    select->all = all;
    return select;
}

static bool add_branch(struct gvds_parser *p, struct gvds_select *select,
                       struct gvds_select *branch)
{
    return branch && GVDS_APPEND(p->arena, select->branches, branch);
}

/* INTERSECT binds more tightly than UNION and EXCEPT. */
static struct gvds_select *parse_intersections(struct gvds_parser *p, struct gvds_select *select)
{
    while (select && take(p, "intersect"))
        if (!(select = extend_set(p, select, GVDS_SET_INTERSECT)) ||
            !add_branch(p, select, parse_term(p)))
            return NULL;
    return select;
}

static struct gvds_select *parse_sets(struct gvds_parser *p, struct gvds_select *first)
{
    struct gvds_select *select = parse_intersections(p, first);
    while (select && (at(p, "union") || at(p, "except"))) {
        enum gvds_set set = at(p, "union") ? GVDS_SET_UNION : GVDS_SET_EXCEPT;
        gvds_parser_advance(p);
        if (!(select = extend_set(p, select, set)) ||
            !add_branch(p, select, parse_intersections(p, parse_term(p))))
            return NULL;
    }
    return select;
}

static bool repeated(struct gvds_parser *p, const char *clause)
{
    return gvds_fail(error_here(p), GVDS_STATE_SYNTAX, "multiple %s clauses are not allowed",
                     clause);
}

static bool set_count(struct gvds_parser *p, struct gvds_node **count, struct gvds_node *node,
                      const char *clause)
{
    if (!node || (*count && !repeated(p, clause)))
        return false;
    *count = node;
    return true;
}

static bool parse_limit(struct gvds_parser *p, struct gvds_select *select)
{
    struct gvds_node *count =
        take(p, "all") ? gvds_node_constant(p, GVDS_UNKNOWN, GVDS_NULL) : gvds_parse_expr(p);
    if (count && take(p, ",")) {
        if (!set_count(p, &select->offset, count, "OFFSET"))
            return false;
        count = gvds_parse_expr(p);
    }
    return set_count(p, &select->limit, count, "LIMIT");
}

static bool take_rows(struct gvds_parser *p)
{
    return take(p, "rows") || take(p, "row");
}

static bool parse_offset(struct gvds_parser *p, struct gvds_select *select)
{
    return set_count(p, &select->offset, gvds_parse_expr(p), "OFFSET") &&
           (take_rows(p) || !take(p, "size") ||
            set_count(p, &select->limit, gvds_parse_expr(p), "LIMIT"));
}

static bool parse_fetch(struct gvds_parser *p, struct gvds_select *select)
{
    static const struct gvds_missing missing[] = {{"with ties", "WITH TIES"}, {0}};
    if (!take(p, "next") && !expect(p, "first"))
        return false;
    struct gvds_node *count = at(p, "row") || at(p, "rows")
                                  ? gvds_node_constant(p, GVDS_INT32, gvds_integer(GVDS_INT32, 1))
                                  : gvds_parse_operand(p);
    return set_count(p, &select->limit, count, "LIMIT") && (take_rows(p) || expect(p, "rows")) &&
           gvds_parser_refuse(p, missing) && expect(p, "only");
}

static bool parse_limit_escape(struct gvds_parser *p, struct gvds_select *select)
{
    return parse_limit(p, select) && (!take(p, "offset") || parse_offset(p, select)) &&
           expect(p, "}");
}

static bool parse_lock(struct gvds_parser *p, struct gvds_select *select)
{
    static const struct gvds_missing missing[] = {{"of", "locking only some tables"},
                                                  {"nowait", "NOWAIT"},
                                                  {"skip locked", "SKIP LOCKED"},
                                                  {0}};
    if (take(p, "update") || take(p, "no key update"))
        select->lock = GVDS_LOCK_UPDATE;
    else if (take(p, "share") || take(p, "key share"))
        select->lock = select->lock ? select->lock : GVDS_LOCK_SHARE;
    else if (!take(p, "read only"))
        return gvds_parser_expected(p, "UPDATE or SHARE");
    return gvds_parser_refuse(p, missing);
}

static bool parse_order_clause(struct gvds_parser *p, struct gvds_select *select)
{
    struct gvds_nodes *outer = p->references;
    p->references = late_references(select);
    bool ok = expect(p, "by") && (!select->order.count || repeated(p, "ORDER BY")) &&
              gvds_parse_order(p, &select->order);
    p->references = outer;
    return ok;
}

/* As in PostgreSQL, clauses after a query in parentheses join those inside. */
static bool parse_tail(struct gvds_parser *p, struct gvds_select *select)
{
    static const struct {
        const char *phrase;
        bool (*parse)(struct gvds_parser *p, struct gvds_select *select);
    } clauses[] = {
        {"limit", parse_limit}, {"offset", parse_offset},        {"fetch", parse_fetch},
        {"for", parse_lock},    {"{ limit", parse_limit_escape},
    };
    if (take(p, "order") && !parse_order_clause(p, select))
        return false;
    for (;;) {
        size_t i = 0;
        while (i < GVDS_COUNT(clauses) && !take(p, clauses[i].phrase))
            i++;
        if (i == GVDS_COUNT(clauses))
            return true;
        if (!clauses[i].parse(p, select))
            return false;
    }
}

struct gvds_select *gvds_parse_select_from(struct gvds_parser *p, struct gvds_select *first)
{
    struct gvds_select *select = parse_sets(p, first);
    return select && parse_tail(p, select) ? select : NULL;
}

struct gvds_select *gvds_parse_select_after(struct gvds_parser *p, struct gvds_with with)
{
    struct gvds_select *select = gvds_parse_select_from(p, parse_term(p));
    if (!select || !with.count)
        return select;
    if (select->with.count)
        return no_result(repeated(p, "WITH"));
    select->with = with;
    return select;
}

struct gvds_select *gvds_parse_select(struct gvds_parser *p)
{
    struct gvds_with with = {0};
    struct gvds_select *select = gvds_parser_descend(p) && gvds_parse_with(p, &with)
                                     ? gvds_parse_select_after(p, with)
                                     : NULL;
    p->depth--;
    return select;
}

/* The FROM clause. */
#include "core/sql/parser.h"

static struct gvds_from *parse_joined(struct gvds_parser *p);

static struct gvds_from *new_from(struct gvds_parser *p, enum gvds_from_kind kind)
{
    struct gvds_from *from = GVDS_NEW(p->arena, struct gvds_from);
    if (from) {
        from->kind = kind;
        from->position = p->token.start;
    }
    return from;
}

bool gvds_parse_alias(struct gvds_parser *p, struct gvds_name *alias)
{
    if (take(p, "as"))
        return gvds_parse_label(p, alias);
    bool starts_clause = (at(p, "window") || at(p, "tablesample")) && gvds_token_is_name(&p->next);
    return starts_clause || !gvds_token_is_name(&p->token) || gvds_parse_label(p, alias);
}

/* After an opening parenthesis: a query, or a join. */
static struct gvds_from *parse_enclosed(struct gvds_parser *p)
{
    struct gvds_from *from;
    if (gvds_token_starts_select(p, &p->token)) {
        if (!(from = new_from(p, GVDS_FROM_SELECT)))
            return NULL;
        from->select = gvds_parse_select(p);
    } else if (!(from = parse_joined(p))) {
        return NULL;
    } else if (from->kind == GVDS_FROM_SELECT && !from->alias.name.text) {
        from->select = gvds_parse_select_from(p, from->select);
    }
    return (from->kind != GVDS_FROM_SELECT || from->select) && expect(p, ")") ? from : NULL;
}

static struct gvds_from *parse_named(struct gvds_parser *p)
{
    struct gvds_from *from = new_from(p, GVDS_FROM_TABLE);
    if (!from)
        return NULL;
    if (take(p, "native (")) {
        from->kind = GVDS_FROM_NATIVE;
        bool ok = gvds_parse_text(p, &from->native_source) && expect(p, ",") &&
                  gvds_parse_text(p, &from->native_text) && expect(p, ")");
        return ok ? from : NULL;
    }
    if (!gvds_parse_table_name(p, &from->table))
        return NULL;
    if (at(p, "("))
        return no_result(gvds_fail(error_at(p, from->position), GVDS_STATE_UNSUPPORTED,
                                   "a function in FROM, other than native(), is not supported"));
    return from;
}

static struct gvds_from *parse_item(struct gvds_parser *p)
{
    static const struct gvds_missing missing[] = {
        {"lateral", "LATERAL"}, {"tablesample", "TABLESAMPLE"}, {0}};
    struct gvds_from *from;
    if (!gvds_parser_refuse(p, missing))
        return NULL;
    if (take(p, "{ oj"))
        return (from = parse_joined(p)) && expect(p, "}") ? from : NULL;
    from = take(p, "(") ? parse_enclosed(p) : parse_named(p);
    if (!from || !gvds_parse_alias(p, &from->alias.name) ||
        (from->alias.name.text && at(p, "(") && !gvds_parse_names(p, &from->alias.columns)))
        return NULL;
    return gvds_parser_refuse(p, missing) ? from : NULL;
}

static bool at_join(const struct gvds_parser *p)
{
    return at(p, "join") || at(p, "inner") || at(p, "left") || at(p, "right") || at(p, "full") ||
           at(p, "cross") || at(p, "natural");
}

static bool parse_join_kind(struct gvds_parser *p, struct gvds_from *join)
{
    join->is_natural = take(p, "natural");
    join->is_right = take(p, "right");
    if (join->is_right || take(p, "left"))
        join->join = GVDS_JOIN_LEFT;
    else if (take(p, "full"))
        join->join = GVDS_JOIN_FULL;
    take(p, join->join == GVDS_JOIN_INNER ? "inner" : "outer");
    return expect(p, "join");
}

static bool parse_join(struct gvds_parser *p, struct gvds_from *join)
{
    bool is_cross = take(p, "cross");
    if (is_cross ? !expect(p, "join") : !parse_join_kind(p, join))
        return false;
    if (is_cross || join->is_natural)
        return (join->right = parse_item(p));
    /* The right side may be a join whose ON comes first: a JOIN b JOIN c ON x ON y. */
    if (!(join->right = parse_joined(p)))
        return false;
    if (take(p, "using"))
        return gvds_parse_names(p, &join->using);
    return take(p, "on") ? (join->on = gvds_parse_expr(p)) != NULL
                         : gvds_parser_expected(p, "ON or USING");
}

static struct gvds_from *start_join(struct gvds_parser *p, struct gvds_from *left)
{
    struct gvds_from *join = new_from(p, GVDS_FROM_JOIN);
    if (join)
        join->left = left;
    return join;
}

static struct gvds_from *parse_joined(struct gvds_parser *p)
{
    struct gvds_from *from = gvds_parser_descend(p) ? parse_item(p) : NULL;
    while (from && at_join(p))
        if (!(from = start_join(p, from)) || !parse_join(p, from))
            return NULL;
    p->depth--;
    return from;
}

struct gvds_from *gvds_parse_from(struct gvds_parser *p)
{
    struct gvds_from *from = parse_joined(p);
    while (from && take(p, ","))
        if (!(from = start_join(p, from)) || !(from->right = parse_joined(p)))
            return NULL;
    return from;
}

#include "core/bind/binder.h"

/* A walk of the bound statement may visit this many nodes, and this many more for each byte. */
enum {
    FREE_NODES = 1 << 20,
    NODES_PER_BYTE = 16,
};

bool gvds_bind_blame(struct gvds_binder *b, size_t position)
{
    if (!b->has_error_position)
        b->error_position = position;
    b->has_error_position = true;
    return false;
}

bool gvds_bind_limit(struct gvds_binder *b, size_t count, size_t limit, const char *things)
{
    return count <= limit ||
           gvds_fail(b->diag, GVDS_STATE_PAST_LIMIT, "more than %zu %s", limit, things);
}

bool gvds_bind_descend(struct gvds_binder *b)
{
    return gvds_bind_limit(b, ++b->depth, GVDS_MAX_NESTING, "levels of nesting") &&
           gvds_bind_spend(b, 1);
}

bool gvds_bind_spend(struct gvds_binder *b, size_t nodes)
{
    b->nodes += nodes;
    return gvds_bind_limit(b, b->nodes, FREE_NODES + NODES_PER_BYTE * b->syntax->size,
                           "terms, once *, WITH, BETWEEN and CASE are written out");
}

static bool start_params(struct gvds_binder *b, const enum gvds_kind *kinds)
{
    size_t count = b->syntax->param_count;
    if (!(b->params = GVDS_NEW_ARRAY(b->arena, struct gvds_expr *, count)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(b->params[i] = gvds_expr_param(b->arena, gvds_type_of(kinds[i]), i)))
            return false;
    return true;
}

static bool describe_params(struct gvds_binder *b)
{
    for (size_t i = 0; i < b->syntax->param_count; i++)
        if (!gvds_type_settle(&b->typing, b->params[i]) ||
            !GVDS_APPEND(b->arena, b->bound->params, b->params[i]->type))
            return false;
    return true;
}

static bool bind_request(struct gvds_binder *b)
{
    struct gvds_selection selection;
    if (gvds_request_is_definition(b->syntax->kind))
        return gvds_bind_definition(b);
    if (b->syntax->kind != GVDS_REQUEST_SELECT)
        return gvds_bind_write(b);
    if (!gvds_bind_select(b, NULL, b->syntax->select, &selection))
        return false;
    b->bound->request.query = selection.query;
    return gvds_selection_describe(b, &selection, &b->bound->columns);
}

struct gvds_bound *gvds_bind(const struct gvds_syntax *syntax, const enum gvds_kind *param_kinds,
                             struct gvds_resolver *resolver, struct gvds_arena *arena,
                             struct gvds_diag *diag)
{
    struct gvds_bound *bound = GVDS_NEW(arena, struct gvds_bound);
    if (!bound)
        return NULL;
    bound->verb = syntax->verb;
    bound->has_isolation = syntax->has_isolation;
    bound->isolation = syntax->isolation;
    bound->request.kind = syntax->kind;
    if (syntax->is_explained)
        bound->explain = syntax->is_analyzed ? GVDS_EXPLAIN_ANALYZE : GVDS_EXPLAIN_PLAN;
    struct gvds_binder binder = {
        .syntax = syntax,
        .resolver = resolver,
        .arena = arena,
        .diag = diag,
        .typing = {arena, diag},
        .bound = bound,
        .error_position = syntax->target.position,
    };
    size_t first_error = diag->errors;
    if (syntax->verb != GVDS_VERB_REQUEST ||
        (start_params(&binder, param_kinds) && bind_request(&binder) && describe_params(&binder)))
        return bound;
    gvds_syntax_locate(syntax, binder.error_position, diag, first_error);
    return NULL;
}

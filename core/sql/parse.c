/* Whole statements: which kind each is, the writes, and those of transactions. */
#include "base/expr/cast.h"
#include "core/sql/parser.h"

static const struct gvds_missing missing_statements[] = {
    {"alter", "ALTER"},
    {"truncate", "TRUNCATE"},
    {"merge", "MERGE"},
    {"grant", "GRANT"},
    {"revoke", "REVOKE"},
    {"set", "SET"},
    {"reset", "RESET"},
    {"show", "SHOW"},
    {"call", "CALL"},
    {"{ call", "CALL"},
    {"{", "an escape as a statement"},
    {"copy", "COPY"},
    {"do", "DO"},
    {"savepoint", "SAVEPOINT"},
    {"release", "SAVEPOINT"},
    {"lock", "LOCK"},
    {"vacuum", "VACUUM"},
    {"analyze", "ANALYZE"},
    {"comment", "COMMENT"},
    {"prepare", "PREPARE"},
    {"execute", "EXECUTE"},
    {"deallocate", "DEALLOCATE"},
    {"declare", "DECLARE"},
    {"fetch", "FETCH"},
    {"listen", "LISTEN"},
    {"notify", "NOTIFY"},
    {"refresh", "REFRESH"},
    {"reindex", "REINDEX"},
    {"discard", "DISCARD"},
    {"table", "TABLE as a query"},
    {0},
};

static const struct gvds_missing missing_write_clauses[] = {
    {"returning", "RETURNING"},
    {"on conflict", "ON CONFLICT"},
    {"on duplicate", "ON DUPLICATE KEY"},
    {"overriding", "OVERRIDING"},
    {"from", "UPDATE ... FROM"},
    {"using", "DELETE ... USING"},
    {"where current of", "WHERE CURRENT OF"},
    {0},
};

static bool add_assigned_column(struct gvds_parser *p)
{
    struct gvds_nodes *columns = &p->syntax->write.columns;
    if (p->token.kind == GVDS_TOKEN_STRING)
        return gvds_parser_expected(p, "a name");
    struct gvds_node *column = gvds_parse_path(p);
    if (column && column->kind == GVDS_NODE_STAR)
        return gvds_fail(error_at(p, column->position), GVDS_STATE_SYNTAX, "* cannot be assigned");
    return gvds_nodes_add(p, columns, column) &&
           gvds_parser_limit(p, columns->count, GVDS_MAX_COLUMNS, "columns");
}

/* (a, b, c) */
static bool parse_assigned_columns(struct gvds_parser *p)
{
    do {
        gvds_parser_advance(p);
        if (!add_assigned_column(p))
            return false;
    } while (at(p, ","));
    return expect(p, ")");
}

static bool parse_insert(struct gvds_parser *p)
{
    struct gvds_syntax *syntax = p->syntax;
    syntax->kind = GVDS_REQUEST_INSERT;
    take(p, "into");
    if (!gvds_parse_target(p) || (take(p, "as") && !gvds_parse_name(p, &syntax->target.alias.name)))
        return false;
    if (take(p, "default values"))
        return true;
    bool has_columns =
        at(p, "(") && !is_word(&p->next, "(") && !gvds_token_starts_select(p, &p->next);
    if ((has_columns && !parse_assigned_columns(p)) ||
        !gvds_parser_refuse(p, missing_write_clauses))
        return false;
    if (take(p, "value"))
        return (syntax->select = gvds_parse_values(p));
    if (!at(p, "(") && !at(p, "values") && !gvds_token_starts_select(p, &p->token))
        return gvds_parser_expected(p, "VALUES or SELECT");
    return (syntax->select = gvds_parse_select(p));
}

static bool parse_assignment(struct gvds_parser *p)
{
    struct gvds_write_syntax *write = &p->syntax->write;
    if (!at(p, "("))
        return add_assigned_column(p) && expect(p, "=") &&
               gvds_nodes_add(p, &write->values, gvds_parse_expr(p));
    if (!parse_assigned_columns(p) || !expect(p, "="))
        return false;
    take(p, "row");
    if (gvds_token_starts_select(p, &p->next))
        return gvds_parser_unsupported(p, "assigning several columns from one subquery");
    return expect(p, "(") && gvds_parse_exprs(p, &write->values) &&
           (write->values.count == write->columns.count ||
            gvds_fail(error_here(p), GVDS_STATE_VALUE_COUNT,
                      "the number of columns does not match the number of values")) &&
           expect(p, ")");
}

static bool parse_where(struct gvds_parser *p)
{
    return gvds_parser_refuse(p, missing_write_clauses) &&
           (!take(p, "where") || (p->syntax->write.where = gvds_parse_expr(p)));
}

static bool parse_update(struct gvds_parser *p)
{
    p->syntax->kind = GVDS_REQUEST_UPDATE;
    if (!gvds_parse_target(p) ||
        (!at(p, "set") && !gvds_parse_alias(p, &p->syntax->target.alias.name)) || !expect(p, "set"))
        return false;
    do {
        if (!parse_assignment(p))
            return false;
    } while (take(p, ","));
    return parse_where(p);
}

static bool parse_delete(struct gvds_parser *p)
{
    p->syntax->kind = GVDS_REQUEST_DELETE;
    return expect(p, "from") && gvds_parse_target(p) &&
           gvds_parse_alias(p, &p->syntax->target.alias.name) && parse_where(p);
}

static bool parse_request(struct gvds_parser *p)
{
    struct gvds_syntax *syntax = p->syntax;
    if (take(p, "create"))
        return gvds_parse_create(p);
    if (take(p, "drop"))
        return gvds_parse_drop(p);
    if (!gvds_parse_with(p, &syntax->write.with))
        return false;
    if (at(p, "select") || at(p, "values") || at(p, "("))
        return (syntax->select = gvds_parse_select_after(p, syntax->write.with));
    bool (*parse_write)(struct gvds_parser *) = take(p, "insert")   ? parse_insert
                                                : take(p, "update") ? parse_update
                                                : take(p, "delete") ? parse_delete
                                                                    : NULL;
    if (parse_write)
        return parse_write(p) && gvds_parser_refuse(p, missing_write_clauses);
    return gvds_parser_refuse(p, missing_statements) &&
           gvds_parser_expected(p, "a statement, such as SELECT");
}

static bool parse_isolation(struct gvds_parser *p)
{
    static const struct {
        const char *phrase;
        enum gvds_isolation isolation;
    } levels[] = {
        {"read uncommitted", GVDS_READ_COMMITTED},
        {"read committed", GVDS_READ_COMMITTED},
        {"repeatable read", GVDS_REPEATABLE_READ},
        {"serializable", GVDS_SERIALIZABLE},
    };
    p->syntax->has_isolation = true;
    for (size_t i = 0; i < GVDS_COUNT(levels); i++)
        if (take(p, levels[i].phrase)) {
            p->syntax->isolation = levels[i].isolation;
            return true;
        }
    return gvds_parser_expected(p, "READ COMMITTED, REPEATABLE READ or SERIALIZABLE");
}

/* What follows BEGIN, COMMIT and their kin. */
static bool parse_transaction(struct gvds_parser *p)
{
    static const struct gvds_missing missing[] = {{"read only", "READ ONLY for one transaction"},
                                                  {"deferrable", "DEFERRABLE"},
                                                  {"to", "SAVEPOINT"},
                                                  {"and chain", "AND CHAIN"},
                                                  {"prepared", "a prepared transaction"},
                                                  {0}};
    if (!take(p, "work"))
        take(p, "transaction");
    while (p->syntax->verb == GVDS_VERB_BEGIN) {
        if (take(p, "isolation level")) {
            if (!parse_isolation(p))
                return false;
        } else if (!take(p, "read write")) {
            break;
        }
        take(p, ",");
    }
    return gvds_parser_refuse(p, missing);
}

static bool parse_statement(struct gvds_parser *p)
{
    static const struct {
        const char *phrase;
        enum gvds_verb verb;
    } verbs[] = {
        {"begin", GVDS_VERB_BEGIN},       {"start transaction", GVDS_VERB_BEGIN},
        {"commit", GVDS_VERB_COMMIT},     {"end", GVDS_VERB_COMMIT},
        {"rollback", GVDS_VERB_ROLLBACK}, {"abort", GVDS_VERB_ROLLBACK},
    };
    struct gvds_syntax *syntax = p->syntax;
    for (size_t i = 0; i < GVDS_COUNT(verbs); i++)
        if (take(p, verbs[i].phrase)) {
            syntax->verb = verbs[i].verb;
            return parse_transaction(p);
        }
    syntax->is_explained = take(p, "explain");
    if (syntax->is_explained) {
        syntax->is_analyzed = take(p, "analyze") || take(p, "analyse") || take(p, "( analyze )");
        take(p, "verbose");
        if (at(p, "(") && !is_word(&p->next, "(") && !gvds_token_starts_select(p, &p->next))
            return gvds_parser_unsupported(p, "an option of EXPLAIN other than ANALYZE");
    }
    return parse_request(p);
}

static bool skip_semicolons(struct gvds_parser *p)
{
    bool found = false;
    while (take(p, ";"))
        found = true;
    return found;
}

static bool parse_text(struct gvds_parser *p)
{
    gvds_parser_advance(p);
    gvds_parser_advance(p);
    skip_semicolons(p);
    if (!parse_statement(p))
        return false;
    bool is_ended = skip_semicolons(p);
    if (p->token.kind == GVDS_TOKEN_END)
        return true;
    return is_ended && p->token.kind != GVDS_TOKEN_UNCLOSED
               ? gvds_parser_unsupported(p, "more than one statement in a text")
               : gvds_parser_expected(p, "the end of the statement");
}

const struct gvds_syntax *gvds_parse(const char *text, size_t size, struct gvds_arena *arena,
                                     struct gvds_diag *diag)
{
    if (size > GVDS_MAX_STATEMENT_BYTES)
        return no_result(gvds_fail(diag, GVDS_STATE_PAST_LIMIT,
                                   "the statement has more than %d bytes",
                                   GVDS_MAX_STATEMENT_BYTES));
    if (size && memchr(text, '\0', size))
        return no_result(
            gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "the statement holds a NUL character"));
    if (!gvds_utf8_is_valid(text, size))
        return no_result(
            gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "the statement is not valid UTF-8"));
    struct gvds_parser parser = {
        .syntax = GVDS_NEW(arena, struct gvds_syntax), .arena = arena, .diag = diag};
    if (!parser.syntax)
        return NULL;
    parser.syntax->text = text;
    parser.syntax->size = size;
    size_t first_error = diag->errors;
    if (parse_text(&parser))
        return parser.syntax;
    gvds_syntax_locate(parser.syntax, parser.error_position, diag, first_error);
    return NULL;
}

/* The parser's moves over tokens, its errors, and names. */
#include "core/sql/parser.h"

#include <stdlib.h>

enum {
    SHOWN_BYTES = 40
};

/* In order. Each would make some statement ambiguous if it could be a bare name. */
static const char reserved[][10] = {
    "all",  "and",      "any",    "as",    "asc",       "case",    "collate",   "cross", "default",
    "desc", "distinct", "else",   "end",   "except",    "false",   "fetch",     "for",   "from",
    "full", "group",    "having", "ilike", "in",        "inner",   "intersect", "into",  "is",
    "join", "lateral",  "left",   "like",  "limit",     "natural", "not",       "null",  "offset",
    "on",   "or",       "order",  "outer", "returning", "right",   "select",    "some",  "then",
    "true", "union",    "using",  "when",  "where",     "with",
};

void gvds_parser_peek(const struct gvds_parser *p, struct gvds_token *token)
{
    gvds_lex(p->syntax->text, p->syntax->size, token->end, token);
}

void gvds_parser_advance(struct gvds_parser *p)
{
    p->token = p->next;
    gvds_parser_peek(p, &p->next);
}

/* The rest of the phrase if the token is its first word, or else NULL. */
static const char *match_word(const struct gvds_token *token, const char *phrase)
{
    const char *word = token->word;
    for (; *word && *word == *phrase; word++)
        phrase++;
    return *word || (*phrase && *phrase != ' ') ? NULL : phrase;
}

bool gvds_parser_take_phrase(struct gvds_parser *p, const char *phrase)
{
    const char *rest = match_word(&p->token, phrase);
    if (!rest)
        return false;
    struct gvds_token token = p->next;
    while (*rest) {
        if (!(rest = match_word(&token, rest + 1)))
            return false;
        gvds_parser_peek(p, &token);
    }
    p->next = token;
    gvds_parser_advance(p);
    return true;
}

bool gvds_parser_expected(struct gvds_parser *p, const char *what)
{
    const char *found = p->syntax->text + p->token.start;
    size_t size = p->token.end - p->token.start;
    if (p->token.kind == GVDS_TOKEN_END)
        return gvds_fail(error_here(p), GVDS_STATE_SYNTAX,
                         "syntax error at the end of the statement: expected %s", what);
    if (p->token.kind == GVDS_TOKEN_UNCLOSED)
        return gvds_fail(error_here(p), GVDS_STATE_SYNTAX, "syntax error: this %s is never closed",
                         *found == '/' ? "comment" : "quote");
    if (size > SHOWN_BYTES)
        for (size = SHOWN_BYTES; gvds_utf8_continues(found[size]);)
            size--;
    return gvds_fail(error_here(p), GVDS_STATE_SYNTAX, "syntax error at \"%.*s\": expected %s",
                     (int)size, found, what);
}

bool gvds_parser_expected_phrase(struct gvds_parser *p, const char *phrase)
{
    char *shown =
        gvds_arena_format(p->arena, gvds_ascii_is_letter(*phrase) ? "%s" : "\"%s\"", phrase);
    for (char *c = shown; c && *c; c++)
        *c = gvds_ascii_upper(*c);
    return shown && gvds_parser_expected(p, shown);
}

bool gvds_parser_unsupported(struct gvds_parser *p, const char *feature)
{
    return gvds_fail(error_here(p), GVDS_STATE_UNSUPPORTED, "%s is not supported", feature);
}

bool gvds_parser_refuse(struct gvds_parser *p, const struct gvds_missing *missing)
{
    for (size_t position = p->token.start; missing->phrase; missing++)
        if (take(p, missing->phrase)) {
            gvds_parser_unsupported(p, missing->feature);
            p->error_position = position;
            return false;
        }
    return true;
}

bool gvds_parser_limit(struct gvds_parser *p, size_t count, size_t limit, const char *things)
{
    return count <= limit ||
           gvds_fail(error_here(p), GVDS_STATE_PAST_LIMIT, "more than %zu %s", limit, things);
}

bool gvds_parser_descend(struct gvds_parser *p)
{
    return gvds_parser_limit(p, ++p->depth, GVDS_MAX_NESTING, "levels of nesting");
}

static int compare_words(const void *a, const void *b)
{
    int difference = *(const unsigned char *)a - *(const unsigned char *)b;
    return difference ? difference : strcmp(a, b);
}

bool gvds_token_is_name(const struct gvds_token *token)
{
    return token->kind == GVDS_TOKEN_QUOTED ||
           (token->kind == GVDS_TOKEN_WORD &&
            !bsearch(token->word, reserved, GVDS_COUNT(reserved), sizeof *reserved, compare_words));
}

bool gvds_parse_label(struct gvds_parser *p, struct gvds_name *name)
{
    size_t size = p->token.end - p->token.start;
    name->quoted = p->token.kind == GVDS_TOKEN_QUOTED;
    if (!name->quoted && p->token.kind != GVDS_TOKEN_WORD)
        return gvds_parser_expected(p, "a name");
    name->text = name->quoted ? gvds_parser_unquote(p, &size)
                              : gvds_arena_text(p->arena, p->syntax->text + p->token.start, size);
    if (!name->text || !gvds_parser_limit(p, size, GVDS_MAX_NAME_BYTES, "bytes in a name"))
        return false;
    if (!size)
        return gvds_fail(error_here(p), GVDS_STATE_SYNTAX, "a quoted name cannot be empty");
    gvds_parser_advance(p);
    return true;
}

bool gvds_parse_name(struct gvds_parser *p, struct gvds_name *name)
{
    if (p->token.kind == GVDS_TOKEN_WORD && !gvds_token_is_name(&p->token))
        return gvds_parser_expected(p, "a name (this word is reserved, unless it is quoted)");
    return gvds_parse_label(p, name);
}

bool gvds_parse_names(struct gvds_parser *p, struct gvds_names *names)
{
    if (!expect(p, "("))
        return false;
    do {
        struct gvds_name name;
        if (!gvds_parse_name(p, &name) || !GVDS_APPEND(p->arena, *names, name) ||
            !gvds_parser_limit(p, names->count, GVDS_MAX_COLUMNS, "columns"))
            return false;
    } while (take(p, ","));
    return expect(p, ")");
}

bool gvds_parse_table_name(struct gvds_parser *p, struct gvds_table_name *name)
{
    *name = (struct gvds_table_name){0};
    name->is_address = p->token.kind == GVDS_TOKEN_STRING && is_word(&p->next, ".");
    if (name->is_address ? !gvds_parse_text(p, &name->table.text)
                         : !gvds_parse_name(p, &name->table))
        return false;
    while (!name->source.text && take(p, ".")) {
        name->source = name->schema;
        name->schema = name->table;
        if (!gvds_parse_label(p, &name->table))
            return false;
    }
    if (name->is_address && !name->source.text) {
        name->source = name->schema;
        name->schema = (struct gvds_name){0};
    }
    return !at(p, ".") || gvds_fail(error_here(p), GVDS_STATE_SYNTAX,
                                    "a table's name has at most three parts: source.schema.table");
}

struct gvds_node *gvds_node_new(struct gvds_parser *p, enum gvds_node_kind kind, size_t position,
                                size_t count, struct gvds_node *const *args)
{
    for (size_t i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    struct gvds_node *node = gvds_arena_alloc(p->arena, sizeof *node + count * sizeof *args);
    if (!node)
        return NULL;
    node->kind = kind;
    node->position = (uint32_t)position;
    if (count)
        node->args =
            (struct gvds_nodes){memcpy(node + 1, args, count * sizeof *args), count, count};
    return node;
}

bool gvds_nodes_add(struct gvds_parser *p, struct gvds_nodes *nodes, struct gvds_node *node)
{
    return node && GVDS_APPEND(p->arena, *nodes, node);
}

bool gvds_parse_target(struct gvds_parser *p)
{
    p->syntax->target.position = p->token.start;
    return gvds_parse_table_name(p, &p->syntax->target.table);
}

/*
 * What the files of the recursive-descent parser share. A rule starts at `token` and leaves it just
 * past what it has read. After a failure, it returns false or NULL and the parse is over.
 */
#pragma once

#include "base/limits.h"
#include "core/sql/lexer.h"
#include "core/sql/syntax.h"

struct gvds_parser {
    struct gvds_syntax *syntax;
    struct gvds_arena *arena;
    struct gvds_diag *diag;
    struct gvds_token token, next;
    size_t error_position;
    unsigned depth;
    struct gvds_nodes *references; /* of the SELECT that is being read, or NULL */
};

/* Words that start something which PostgreSQL has and we do not. */
struct gvds_missing {
    const char *phrase, *feature;
};

/* parser.c: tokens, errors and names */

void gvds_parser_advance(struct gvds_parser *p);
/* Replaces the token with the one after it. */
void gvds_parser_peek(const struct gvds_parser *p, struct gvds_token *token);
/* A phrase is words and symbols in lower case, with one space between them. */
bool gvds_parser_take_phrase(struct gvds_parser *p, const char *phrase);
/* These post an error at the current token, and return false. */
bool gvds_parser_expected(struct gvds_parser *p, const char *what);
bool gvds_parser_unsupported(struct gvds_parser *p, const char *feature);
/* Fails if one of the phrases stands here. The list ends with {0}. */
bool gvds_parser_refuse(struct gvds_parser *p, const struct gvds_missing *missing);
bool gvds_parser_expected_phrase(struct gvds_parser *p, const char *phrase);
/* Fails if `count` is past `limit`. */
bool gvds_parser_limit(struct gvds_parser *p, size_t count, size_t limit, const char *things);
/* Counts one more level of recursion. The caller lowers `depth` afterwards. */
bool gvds_parser_descend(struct gvds_parser *p);

/* Whether the token is a quoted name, or a word that is not reserved. */
bool gvds_token_is_name(const struct gvds_token *token);
bool gvds_parse_name(struct gvds_parser *p, struct gvds_name *name);
/* As after AS or a dot, where no word is reserved. */
bool gvds_parse_label(struct gvds_parser *p, struct gvds_name *name);
/* (a, b, c) */
bool gvds_parse_names(struct gvds_parser *p, struct gvds_names *names);
bool gvds_parse_table_name(struct gvds_parser *p, struct gvds_table_name *name);
/* The name of what the statement writes or defines. */
bool gvds_parse_target(struct gvds_parser *p);

/* NULL if an argument is NULL. */
struct gvds_node *gvds_node_new(struct gvds_parser *p, enum gvds_node_kind kind, size_t position,
                                size_t count, struct gvds_node *const *args);
/* False if `node` is NULL. */
bool gvds_nodes_add(struct gvds_parser *p, struct gvds_nodes *nodes, struct gvds_node *node);

/* literal.c */

struct gvds_node *gvds_node_constant(struct gvds_parser *p, enum gvds_kind kind,
                                     struct gvds_value value);
/* An untyped string. */
struct gvds_node *gvds_node_string(struct gvds_parser *p, const char *text);
/* What is between the quotes of the current token, with a NUL after it. */
char *gvds_parser_unquote(struct gvds_parser *p, size_t *size);
bool gvds_parse_text(struct gvds_parser *p, const char **text);
struct gvds_node *gvds_parse_string(struct gvds_parser *p);
struct gvds_node *gvds_parse_number(struct gvds_parser *p, bool is_negative);
/* What follows the word INTERVAL. */
struct gvds_node *gvds_parse_interval(struct gvds_parser *p);

/* type.c */

/* Whether a literal such as DATE '2024-03-01' starts here. */
bool gvds_parser_at_typed_literal(const struct gvds_parser *p);
bool gvds_parse_column_type(struct gvds_parser *p, struct gvds_column_syntax *column);
/* NULL if `operand` is. */
struct gvds_node *gvds_node_cast(struct gvds_parser *p, struct gvds_node *operand,
                                 struct gvds_type type);
/* Reads a type, and casts `operand` to it. */
struct gvds_node *gvds_parse_cast(struct gvds_parser *p, struct gvds_node *operand);
/* The same for one of ODBC's names, such as SQL_INTEGER. */
struct gvds_node *gvds_parse_odbc_cast(struct gvds_parser *p, struct gvds_node *operand);
struct gvds_node *gvds_parse_typed_literal(struct gvds_parser *p);

/* operator.c */

struct gvds_node *gvds_parse_expr(struct gvds_parser *p);
/* Stops before IN, LIKE, IS, comparisons and logical operators. */
struct gvds_node *gvds_parse_operand(struct gvds_parser *p);
/* What follows COLLATE. Only those that compare as "C" does are accepted. */
bool gvds_parse_collation(struct gvds_parser *p);
/* a, b, c */
bool gvds_parse_exprs(struct gvds_parser *p, struct gvds_nodes *nodes);

/* primary.c */

struct gvds_node *gvds_parse_primary(struct gvds_parser *p);
/* A name of any number of parts, as a COLUMN or a STAR. */
struct gvds_node *gvds_parse_path(struct gvds_parser *p);
/* A SCALAR for a query in parentheses, or else a ROW of one or more values. */
struct gvds_node *gvds_parse_parenthesised(struct gvds_parser *p);

/* call.c */

/* A call that special syntax or an operator stands for. */
struct gvds_node *gvds_node_call(struct gvds_parser *p, const char *name, size_t position,
                                 size_t count, struct gvds_node *const *args);
/* Whether a function that needs no parentheses, such as CURRENT_DATE, stands here. */
bool gvds_parser_at_bare_call(const struct gvds_parser *p);
/* A call by a name of one word. */
struct gvds_node *gvds_parse_call(struct gvds_parser *p, bool is_odbc);
/* The arguments, and what follows them, of the function that `path` names. */
struct gvds_node *gvds_parse_call_of(struct gvds_parser *p, const struct gvds_node *path);

/* select.c */

/* Whether a query starts at `token`, parentheses aside. */
bool gvds_token_starts_select(const struct gvds_parser *p, const struct gvds_token *token);
struct gvds_select *gvds_parse_select(struct gvds_parser *p);
/* The same, once its WITH has been read. */
struct gvds_select *gvds_parse_select_after(struct gvds_parser *p, struct gvds_with with);
/* Goes on from a query in parentheses, to any UNION, ORDER BY and so on that follow it. */
struct gvds_select *gvds_parse_select_from(struct gvds_parser *p, struct gvds_select *first);
/* What follows the word VALUES. */
struct gvds_select *gvds_parse_values(struct gvds_parser *p);
/* Reads WITH and its queries, if they stand here. */
bool gvds_parse_with(struct gvds_parser *p, struct gvds_with *with);
/* What follows ORDER BY. */
bool gvds_parse_order(struct gvds_parser *p, struct gvds_order *order);

/* from.c */

struct gvds_from *gvds_parse_from(struct gvds_parser *p);
/* Reads an alias, if one stands here. */
bool gvds_parse_alias(struct gvds_parser *p, struct gvds_name *alias);

/* definition.c: what follows CREATE, and DROP */

bool gvds_parse_create(struct gvds_parser *p);
bool gvds_parse_drop(struct gvds_parser *p);

static inline bool is_word(const struct gvds_token *token, const char *word)
{
    return token->word[0] == word[0] && strcmp(token->word, word) == 0;
}

static inline bool at(const struct gvds_parser *p, const char *word)
{
    return is_word(&p->token, word);
}

/* Passes over the phrase, if it stands here. */
static inline bool take(struct gvds_parser *p, const char *phrase)
{
    return p->token.word[0] == phrase[0] && gvds_parser_take_phrase(p, phrase);
}

static inline bool expect(struct gvds_parser *p, const char *phrase)
{
    return take(p, phrase) || gvds_parser_expected_phrase(p, phrase);
}

/* Marks where an error that is about to be posted lies. */
static inline struct gvds_diag *error_at(struct gvds_parser *p, size_t position)
{
    p->error_position = position;
    return p->diag;
}

static inline struct gvds_diag *error_here(struct gvds_parser *p)
{
    return error_at(p, p->token.start);
}

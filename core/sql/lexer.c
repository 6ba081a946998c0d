#include "core/sql/lexer.h"

#include <string.h>

#include "core/sql/parse.h"

/* A symbol comes before those that it starts with. */
static const char long_symbols[][5] = {
    "<=", ">=", "<>",   "!=",  "||/", "||", "::",  "->>", "->", "#>>", "#>", "<<", ">>",
    "@>", "<@", "!~~*", "!~~", "!~*", "!~", "~~*", "~~",  "~*", "|/",  "^@", "&&",
};

struct scanner {
    const char *text;
    size_t size, at;
};

static char peek(const struct scanner *s, size_t ahead)
{
    return s->at + ahead < s->size ? s->text[s->at + ahead] : '\0';
}

static bool starts_word(char c)
{
    return gvds_ascii_is_letter(c) || c == '_' || (c & 0x80);
}

static bool continues_word(char c)
{
    return starts_word(c) || gvds_ascii_is_digit(c) || c == '$';
}

/* Block comments nest. */
static bool skip_comment(struct scanner *s)
{
    for (size_t depth = 0; s->at < s->size; s->at++) {
        bool opens = peek(s, 0) == '/' && peek(s, 1) == '*';
        if (!opens && !(peek(s, 0) == '*' && peek(s, 1) == '/'))
            continue;
        s->at++;
        depth = opens ? depth + 1 : depth - 1;
        if (!depth) {
            s->at++;
            return true;
        }
    }
    return false;
}

/* False if a comment is left open. `start` is where the token, or that comment, begins. */
static bool skip_blanks(struct scanner *s, size_t *start)
{
    for (;;) {
        char c = peek(s, 0);
        *start = s->at;
        if (gvds_ascii_is_space(c)) {
            s->at++;
        } else if (c == '-' && peek(s, 1) == '-') {
            while (s->at < s->size && peek(s, 0) != '\n' && peek(s, 0) != '\r')
                s->at++;
        } else if (c != '/' || peek(s, 1) != '*') {
            return true;
        } else if (!skip_comment(s)) {
            return false;
        }
    }
}

static enum gvds_token_kind scan_quoted(struct scanner *s, bool has_escapes)
{
    char quote = s->text[s->at++];
    while (s->at < s->size) {
        char c = s->text[s->at++];
        if (c == quote && peek(s, 0) != quote)
            return quote == '\'' ? GVDS_TOKEN_STRING : GVDS_TOKEN_QUOTED;
        if (c == quote || (has_escapes && c == '\\'))
            s->at++;
    }
    s->at = s->size;
    return GVDS_TOKEN_UNCLOSED;
}

/* The size of the $tag$ that stands here, or 0. */
static size_t dollar_tag(const struct scanner *s)
{
    size_t size = 1;
    while (starts_word(peek(s, size)) || (size > 1 && gvds_ascii_is_digit(peek(s, size))))
        size++;
    return peek(s, size) == '$' ? size + 1 : 0;
}

static enum gvds_token_kind scan_dollar_quoted(struct scanner *s)
{
    const char *tag = s->text + s->at;
    size_t size = dollar_tag(s);
    for (s->at += size; s->at < s->size; s->at++)
        if (peek(s, 0) == '$' && dollar_tag(s) == size && !memcmp(s->text + s->at, tag, size)) {
            s->at += size;
            return GVDS_TOKEN_STRING;
        }
    return GVDS_TOKEN_UNCLOSED;
}

static void skip_digits(struct scanner *s)
{
    while (gvds_ascii_is_digit(peek(s, 0)))
        s->at++;
}

static enum gvds_token_kind scan_number(struct scanner *s)
{
    skip_digits(s);
    if (peek(s, 0) == '.') {
        s->at++;
        skip_digits(s);
    }
    size_t marks = peek(s, 1) == '+' || peek(s, 1) == '-' ? 2 : 1;
    if (gvds_ascii_lower(peek(s, 0)) == 'e' && gvds_ascii_is_digit(peek(s, marks))) {
        s->at += marks;
        skip_digits(s);
    }
    if (!starts_word(peek(s, 0)))
        return GVDS_TOKEN_NUMBER;
    /* Not a number and an alias: 0x1F must not give 0. No rule takes a symbol with no `word`. */
    while (continues_word(peek(s, 0)))
        s->at++;
    return GVDS_TOKEN_SYMBOL;
}

static enum gvds_token_kind scan_word(struct scanner *s, struct gvds_token *token)
{
    size_t size = 0;
    for (; continues_word(peek(s, 0)); s->at++, size++)
        if (size < sizeof token->word)
            token->word[size] = gvds_ascii_lower(peek(s, 0));
    token->word[size < sizeof token->word ? size : 0] = '\0';
    return GVDS_TOKEN_WORD;
}

static enum gvds_token_kind scan_symbol(struct scanner *s, struct gvds_token *token)
{
    char first = peek(s, 0);
    size_t size = 1;
    for (size_t i = 0; first != ',' && size == 1 && i < GVDS_COUNT(long_symbols); i++) {
        size_t same = 0;
        while (long_symbols[i][same] && long_symbols[i][same] == peek(s, same))
            same++;
        if (!long_symbols[i][same])
            size = same;
    }
    memcpy(token->word, s->text + s->at, size);
    token->word[size] = '\0';
    s->at += size;
    return GVDS_TOKEN_SYMBOL;
}

static enum gvds_token_kind scan(struct scanner *s, struct gvds_token *token)
{
    char c = gvds_ascii_lower(peek(s, 0)), next = peek(s, 1);
    if (s->at == s->size)
        return GVDS_TOKEN_END;
    if (next == '\'' && (c == 'e' || c == 'x' || c == 'n' || c == 'b')) {
        s->at++;
        return scan_quoted(s, c == 'e');
    }
    if (starts_word(c))
        return scan_word(s, token);
    if (gvds_ascii_is_digit(c) || (c == '.' && gvds_ascii_is_digit(next)))
        return scan_number(s);
    if (c == '\'' || c == '"' || c == '`')
        return scan_quoted(s, false);
    if (c == '$' && dollar_tag(s))
        return scan_dollar_quoted(s);
    if (c != '?' && !(c == ':' && starts_word(next)))
        return scan_symbol(s, token);
    for (s->at++; c == ':' && continues_word(peek(s, 0));)
        s->at++;
    return GVDS_TOKEN_PARAM;
}

void gvds_lex(const char *text, size_t size, size_t from, struct gvds_token *token)
{
    struct scanner s = {text, size, from};
    token->word[0] = '\0';
    token->kind = skip_blanks(&s, &token->start) ? scan(&s, token) : GVDS_TOKEN_UNCLOSED;
    token->end = s.at;
}

size_t gvds_sql_split(const char *text, size_t size, bool *is_complete)
{
    struct gvds_token token = {0};
    *is_complete = false;
    for (bool has_begun = false;;) {
        gvds_lex(text, size, token.end, &token);
        if (token.kind == GVDS_TOKEN_END)
            return has_begun ? size : 0;
        if (token.word[0] != ';') {
            has_begun = true;
        } else if (has_begun) {
            *is_complete = true;
            return token.end;
        }
    }
}

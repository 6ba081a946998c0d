/* Splits SQL text into tokens. Allocates nothing, so that looking ahead is cheap. */
#pragma once

#include "base/expr/scan.h"

enum gvds_token_kind {
    GVDS_TOKEN_END,
    GVDS_TOKEN_WORD,
    GVDS_TOKEN_SYMBOL,
    GVDS_TOKEN_QUOTED, /* "name" or `name` */
    GVDS_TOKEN_NUMBER,
    GVDS_TOKEN_STRING, /* with its prefix and quotes, which may be $tags$ */
    GVDS_TOKEN_PARAM,
    GVDS_TOKEN_UNCLOSED, /* a quote or comment that runs to the end */
};

struct gvds_token {
    enum gvds_token_kind kind;
    size_t start, end;
    /* A symbol, or a word in lower case. Empty for anything else, and for a word too long. */
    char word[32];
};

/* Reads the first token at or after `from`. */
void gvds_lex(const char *text, size_t size, size_t from, struct gvds_token *token);

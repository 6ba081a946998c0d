/* LIKE. Only the latest % is ever retried, so the work is at most text times pattern. */
#include "base/expr/operators.h"
#include "base/expr/scan.h"

enum token {
    LITERAL,
    ANY_CHARACTER,
    ANY_RUN,
    END,
    DANGLING_ESCAPE,
};

/* Leaves the pattern at a literal, and after anything else. */
static inline enum token next_token(struct gvds_scanner *pattern, const struct gvds_value *escape)
{
    if (pattern->at == pattern->end)
        return END;
    if (escape->size && *pattern->at == *escape->bytes &&
        gvds_scanner_left(pattern) >= escape->size &&
        memcmp(pattern->at, escape->bytes, escape->size) == 0) {
        pattern->at += escape->size;
        return pattern->at == pattern->end ? DANGLING_ESCAPE : LITERAL;
    }
    if (gvds_scanner_take(pattern, '%'))
        return ANY_RUN;
    return gvds_scanner_take(pattern, '_') ? ANY_CHARACTER : LITERAL;
}

static inline bool same_byte(char a, char b, bool ignore_case)
{
    return a == b || (ignore_case && gvds_ascii_lower(a) == gvds_ascii_lower(b));
}

/* Moves to the next place where the rest of the pattern could start. */
static void skip_to_candidate(struct gvds_scanner *text, struct gvds_scanner pattern,
                              const struct gvds_value *escape, bool ignore_case)
{
    if (next_token(&pattern, escape) == LITERAL)
        while (text->at < text->end && !same_byte(*text->at, *pattern.at, ignore_case))
            text->at++;
}

bool gvds_like(struct gvds_eval *eval, const struct gvds_value *args, bool ignore_case,
               struct gvds_value *out)
{
    const struct gvds_value *escape = &args[2];
    if (escape->size && escape->size != gvds_utf8_size(*escape->bytes))
        return gvds_fail(eval->diag, GVDS_STATE_BAD_ESCAPE,
                         "the escape of LIKE must be empty or one character");
    struct gvds_scanner text = gvds_scanner_of(&args[0]), pattern = gvds_scanner_of(&args[1]);
    const char *retry_text = NULL, *retry_pattern = NULL;
    for (;;) {
        enum token token = next_token(&pattern, escape);
        if (token == ANY_RUN) {
            retry_pattern = pattern.at;
            text.at = pattern.at == pattern.end ? text.end : text.at;
        } else if (text.at == text.end || (token == END && !retry_pattern)) {
            *out = gvds_bool(token == END && text.at == text.end);
            return true;
        } else if (token == DANGLING_ESCAPE) {
            return gvds_fail(eval->diag, GVDS_STATE_BAD_ESCAPE,
                             "a LIKE pattern must not end with its escape character");
        } else if (token == ANY_CHARACTER) {
            text.at += gvds_utf8_size(*text.at);
            continue;
        } else if (token == LITERAL && same_byte(*text.at, *pattern.at, ignore_case)) {
            text.at++;
            pattern.at++;
            continue;
        } else if (retry_pattern) {
            text.at = retry_text + gvds_utf8_size(*retry_text);
            pattern.at = retry_pattern;
        } else {
            *out = gvds_bool(false);
            return true;
        }
        skip_to_candidate(&text, pattern, escape, ignore_case);
        retry_text = text.at;
    }
}

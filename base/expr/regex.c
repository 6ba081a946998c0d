#include "base/expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/os/thread.h"

enum {
    KEPT_PATTERNS = 32,
    WORKSPACE_INTS = 2000,
    MATCH_STEPS = 10000000,
    MATCH_HEAP_KIB = 64 << 10,
};

struct gvds_regex {
    struct gvds_regex *older;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    const char *subject;
    uint32_t options;
    bool may_fall_short; /* PCRE2's first match need not be the longest */
    struct gvds_value pattern;
    char pattern_bytes[];
};

/* Those that nobody has taken, the latest first. Guarded by the process lock. */
static struct gvds_regex *idle;

static void regex_free(struct gvds_regex *regex)
{
    if (!regex)
        return;
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    free(regex);
}

static bool read_flags(const struct gvds_value *flags, uint32_t *options, struct gvds_diag *diag)
{
    static const struct {
        char letter;
        uint32_t set, cleared;
    } meanings[] = {
        {'g', 0, 0},
        {'t', 0, PCRE2_EXTENDED},
        {'x', PCRE2_EXTENDED, 0},
        {'i', PCRE2_CASELESS, 0},
        {'c', 0, PCRE2_CASELESS},
        {'n', PCRE2_MULTILINE, PCRE2_DOTALL},
        {'m', PCRE2_MULTILINE, PCRE2_DOTALL},
        {'s', PCRE2_DOTALL, PCRE2_MULTILINE},
        {'p', 0, PCRE2_DOTALL | PCRE2_MULTILINE},
        {'w', PCRE2_DOTALL | PCRE2_MULTILINE, 0},
    };
    const size_t count = sizeof meanings / sizeof *meanings;
    *options = PCRE2_UTF | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C |
               PCRE2_ALT_CIRCUMFLEX | PCRE2_ALT_BSUX;
    for (uint32_t at = 0; at < flags->size; at++) {
        size_t i = 0;
        while (i < count && meanings[i].letter != flags->bytes[at])
            i++;
        if (i == count)
            return gvds_fail(diag, GVDS_STATE_BAD_ARGUMENT,
                             "\"%.*s\" is no option of a regular expression",
                             (int)gvds_utf8_size(flags->bytes[at]), flags->bytes + at);
        *options = (*options | meanings[i].set) & ~meanings[i].cleared;
    }
    return true;
}

/* PCRE2's spelling of the escapes that mean something else to it, or NULL. */
static const char *respell(char letter)
{
    static const char letters[] = {'m', 'M', 'y', 'Y', 'Z', 'b', 'B', 'v'};
    static const char *const spellings[] = {"\\b(?=\\w)", "\\b(?<=\\w)", "\\b",  "\\B",
                                            "\\z",        "\\x08",       "\\\\", "\\x0b"};
    const char *found = memchr(letters, letter, sizeof letters);
    return found ? spellings[found - letters] : NULL;
}

/* Takes a character, an escape, or a whole bracket expression. */
static struct gvds_scanner take_atom(struct gvds_scanner *in)
{
    const char *start = in->at;
    if (gvds_scanner_take(in, '[')) {
        gvds_scanner_take(in, '^');
        gvds_scanner_take(in, ']');
        for (int depth = 1; depth && in->at < in->end; in->at++) {
            bool has_next = gvds_scanner_left(in) > 1;
            depth += (*in->at == '[' && has_next && in->at[1] == ':') - (*in->at == ']');
            in->at += *in->at == '\\' && has_next;
        }
    } else if (gvds_scanner_left(in) >= 6 && memcmp(start, "\\u", 2) == 0) {
        in->at += 2;
        for (int i = 0; i < 4; i++)
            in->at += gvds_ascii_hex(*in->at) >= 0;
    } else {
        in->at += *start == '\\' && gvds_scanner_left(in) > 1;
        in->at += gvds_utf8_size(*in->at);
    }
    return (struct gvds_scanner){start, in->at};
}

static bool names_non_ascii(struct gvds_scanner atom)
{
    size_t size = gvds_scanner_left(&atom);
    return gvds_utf8_count(atom.at, size) < size || memmem(atom.at, size, "\\u", 2);
}

static void translate(struct gvds_buffer *out, struct gvds_scanner in, uint32_t options)
{
    bool may_fold = options & PCRE2_CASELESS || memmem(in.at, gvds_scanner_left(&in), "(?i", 3);
    while (in.at < in.end) {
        struct gvds_scanner atom = take_atom(&in);
        int size = (int)gvds_scanner_left(&atom);
        const char *spelling = size == 2 && *atom.at == '\\' ? respell(atom.at[1]) : NULL;
        if (spelling)
            gvds_buffer_add_string(out, spelling);
        else if (may_fold && names_non_ascii(atom)) /* in the C collation, only ASCII has case */
            gvds_buffer_format(out, "(?:(?=[[:ascii:]])%.*s|(?-i:(?![[:ascii:]])%.*s))", size,
                               atom.at, size, atom.at);
        else
            gvds_buffer_add(out, atom.at, (size_t)size);
    }
}

static bool fail_with_code(struct gvds_diag *diag, const char *state, const char *what, int code)
{
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return false;
    PCRE2_UCHAR message[128];
    pcre2_get_error_message(code, message, sizeof message);
    return gvds_fail(diag, state, "%s: %s", what, (const char *)message);
}

static pcre2_code *compile(const struct gvds_value *pattern, uint32_t options,
                           struct gvds_diag *diag)
{
    struct gvds_buffer text = {0};
    translate(&text, gvds_scanner_of(pattern), options);
    pcre2_code *code = NULL;
    int error;
    PCRE2_SIZE offset;
    if (gvds_buffer_string(&text) &&
        !(code = pcre2_compile((PCRE2_SPTR)text.bytes, text.size, options, &error, &offset, NULL)))
        fail_with_code(diag, GVDS_STATE_BAD_ARGUMENT, "invalid regular expression", error);
    gvds_buffer_free(&text);
    return code;
}

/* Whether the pattern has choices to make, and is greedy as a whole by PostgreSQL's rules. */
static bool prefers_longest(struct gvds_scanner in)
{
    bool has_choice = false, is_lazy = false;
    int depth = 0;
    for (char last = '\0'; in.at < in.end;) {
        char first = *take_atom(&in).at;
        depth += (first == '(') - (first == ')');
        if (first == '|' && !depth)
            return true;
        is_lazy |= first == '?' && (last == '*' || last == '+' || last == '?' || last == '}');
        has_choice |=
            first == '|' || (last == ')' && (first == '?' || first == '*' || first == '{'));
        last = first;
    }
    return has_choice && !is_lazy;
}

static struct gvds_regex *regex_new(const struct gvds_value *pattern, uint32_t options,
                                    struct gvds_diag *diag)
{
    struct gvds_regex *regex = calloc(1, sizeof *regex + pattern->size);
    if (!regex)
        return NULL;
    regex->options = options;
    regex->may_fall_short = prefers_longest(gvds_scanner_of(pattern));
    regex->pattern = gvds_bytes(GVDS_TEXT, regex->pattern_bytes, pattern->size);
    gvds_put_bytes(regex->pattern_bytes, pattern->bytes, pattern->size);
    if (!(regex->code = compile(pattern, options, diag)) ||
        !(regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL)) ||
        !(regex->limits = pcre2_match_context_create(NULL))) {
        regex_free(regex);
        return NULL;
    }
    pcre2_set_match_limit(regex->limits, MATCH_STEPS);
    pcre2_set_heap_limit(regex->limits, MATCH_HEAP_KIB);
    return regex;
}

struct gvds_regex *gvds_regex_take(const struct gvds_value *pattern, const struct gvds_value *flags,
                                   struct gvds_diag *diag)
{
    uint32_t options;
    if (!read_flags(flags, &options, diag))
        return NULL;
    gvds_process_lock();
    struct gvds_regex **link = &idle;
    while (*link && ((*link)->options != options || !gvds_value_equal(&(*link)->pattern, pattern)))
        link = &(*link)->older;
    struct gvds_regex *regex = *link;
    if (regex)
        *link = regex->older;
    gvds_process_unlock();
    return regex ? regex : regex_new(pattern, options, diag);
}

void gvds_regex_give_back(struct gvds_regex *regex)
{
    gvds_process_lock();
    regex->older = idle;
    idle = regex;
    struct gvds_regex **link = &idle;
    for (int kept = 0; *link && kept < KEPT_PATTERNS; kept++)
        link = &(*link)->older;
    struct gvds_regex *surplus = *link;
    *link = NULL;
    gvds_process_unlock();
    regex_free(surplus);
}

bool gvds_regex_search(struct gvds_regex *regex, struct gvds_scanner text, size_t start,
                       bool *found, struct gvds_diag *diag)
{
    regex->subject = text.at;
    int result = pcre2_match(regex->code, (PCRE2_SPTR)text.at, gvds_scanner_left(&text), start,
                             PCRE2_NO_UTF_CHECK, regex->match, regex->limits);
    *found = result >= 0;
    return *found || result == PCRE2_ERROR_NOMATCH ||
           fail_with_code(diag, GVDS_STATE_PAST_LIMIT, "a regular expression is too costly",
                          result);
}

void gvds_regex_lengthen(struct gvds_regex *regex, struct gvds_scanner text)
{
    if (!regex->may_fall_short)
        return;
    PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match), start = offsets[0];
    PCRE2_SPTR subject = (PCRE2_SPTR)text.at;
    const uint32_t options = PCRE2_NO_UTF_CHECK | PCRE2_ANCHORED;
    int workspace[WORKSPACE_INTS];
    /* The other matcher finds the longest extent, but knows no groups and no back-references. */
    bool found = pcre2_dfa_match(regex->code, subject, gvds_scanner_left(&text), start, options,
                                 regex->match, regex->limits, workspace, WORKSPACE_INTS) >= 0;
    if (!found || pcre2_match(regex->code, subject, offsets[1], start, options | PCRE2_ENDANCHORED,
                              regex->match, regex->limits) < 0)
        pcre2_match(regex->code, subject, gvds_scanner_left(&text), start, options, regex->match,
                    regex->limits);
}

size_t gvds_regex_group_count(const struct gvds_regex *regex)
{
    return pcre2_get_ovector_count(regex->match) - 1;
}

struct gvds_scanner gvds_regex_group(const struct gvds_regex *regex, size_t group)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
    if (group > gvds_regex_group_count(regex) || offsets[2 * group] == PCRE2_UNSET)
        return (struct gvds_scanner){0};
    return (struct gvds_scanner){regex->subject + offsets[2 * group],
                                 regex->subject + offsets[2 * group + 1]};
}

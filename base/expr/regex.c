#include "base/expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/expr/compare.h"
#include "base/os/thread.h"

enum {
    KEPT_PATTERNS = 32,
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
               PCRE2_ALT_CIRCUMFLEX;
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

static void translate(struct gvds_buffer *out, struct gvds_scanner in)
{
    while (in.at < in.end) {
        bool is_escape = *in.at == '\\' && gvds_scanner_left(&in) > 1;
        const char *start = in.at, *spelling = is_escape ? respell(in.at[1]) : NULL;
        in.at += 1 + is_escape;
        if (spelling) {
            gvds_buffer_add_string(out, spelling);
        } else if (is_escape && start[1] == 'u' && gvds_scanner_left(&in) >= 4) {
            gvds_buffer_format(out, "\\x{%.4s}", in.at);
            in.at += 4;
        } else {
            gvds_buffer_add(out, start, (size_t)(in.at - start));
        }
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
    translate(&text, gvds_scanner_of(pattern));
    pcre2_code *code = NULL;
    int error;
    PCRE2_SIZE offset;
    if (gvds_buffer_string(&text) &&
        !(code = pcre2_compile((PCRE2_SPTR)text.bytes, text.size, options, &error, &offset, NULL)))
        fail_with_code(diag, GVDS_STATE_BAD_ARGUMENT, "invalid regular expression", error);
    gvds_buffer_free(&text);
    return code;
}

static struct gvds_regex *regex_new(const struct gvds_value *pattern, uint32_t options,
                                    struct gvds_diag *diag)
{
    struct gvds_regex *regex = calloc(1, sizeof *regex + pattern->size);
    if (!regex)
        return NULL;
    regex->options = options;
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

/* The functions and operators that take a regular expression. */
#include "base/expr/functions/library.h"
#include "base/expr/regex.h"
#include "base/limits.h"

/* The successive matches of the second argument in the first. */
struct matches {
    struct gvds_regex *regex;
    struct gvds_scanner text;
    size_t next; /* the byte to search from */
    struct gvds_diag *diag;
    bool failed;
};

/* The optional arguments, from `first` on: a start, a count of matches, then the flags. */
struct options {
    int64_t start, nth;
    struct gvds_value flags;
};

static struct options read_options(const struct gvds_invocation *call, size_t first)
{
    struct options options = {.start = 1, .nth = 1};
    for (size_t i = first; i < call->count && gvds_is_null(&options.flags); i++) {
        if (call->args[i].kind == GVDS_TEXT)
            options.flags = call->args[i];
        else
            *(i == first ? &options.start : &options.nth) = call->args[i].integer;
    }
    return options;
}

static bool has_flag(const struct options *options, char letter)
{
    return options->flags.size && memchr(options->flags.bytes, letter, options->flags.size);
}

static bool begin(struct gvds_invocation *call, const struct options *options,
                  struct matches *matches)
{
    *matches = (struct matches){.text = gvds_scanner_of(call->args), .diag = call->eval->diag};
    if (options->start < 1 || options->nth < 1)
        return gvds_fail_argument(call, "the start and the number of a match must be positive");
    size_t size = call->args[0].size, skipped = (size_t)options->start - 1;
    matches->next = gvds_utf8_prefix(matches->text.at, size, skipped);
    matches->next += gvds_utf8_count(matches->text.at, matches->next) < skipped;
    return (matches->regex = gvds_regex_take(&call->args[1], &options->flags, matches->diag));
}

static bool advance(struct matches *matches)
{
    bool found = false;
    if (matches->next <= gvds_scanner_left(&matches->text))
        matches->failed =
            !gvds_regex_search(matches->regex, matches->text, matches->next, &found, matches->diag);
    if (!found)
        return false;
    gvds_regex_lengthen(matches->regex, matches->text);
    struct gvds_scanner match = gvds_regex_group(matches->regex, 0);
    matches->next = (size_t)(match.end - matches->text.at);
    if (match.at == match.end)
        matches->next += match.end < matches->text.end ? gvds_utf8_size(*match.end) : 1;
    return true;
}

static bool advance_by(struct matches *matches, int64_t count)
{
    while (count > 0 && advance(matches))
        count--;
    return !count;
}

static bool end(struct matches *matches)
{
    gvds_regex_give_back(matches->regex);
    return !matches->failed;
}

enum {
    NEGATED = 1,
    CASELESS = 2,
};

static bool test(struct gvds_invocation *call)
{
    struct options options = read_options(call, 2);
    if (call->variant & CASELESS)
        options.flags = gvds_string("i");
    struct matches matches;
    if (!begin(call, &options, &matches))
        return false;
    bool found;
    matches.failed = !gvds_regex_search(matches.regex, matches.text, 0, &found, matches.diag);
    return end(&matches) && gvds_give(call, gvds_bool(found != (call->variant & NEGATED)));
}

static bool count_matches(struct gvds_invocation *call)
{
    struct options options = read_options(call, 2);
    struct matches matches;
    if (!begin(call, &options, &matches))
        return false;
    int64_t count = 0;
    while (advance(&matches))
        count++;
    return end(&matches) && gvds_give_integer(call, count);
}

/* The variant is the group that is wanted, unless an argument gives it or the pattern has none. */
static bool matched_part(struct gvds_invocation *call)
{
    struct options options = read_options(call, 2);
    int64_t group = call->count == 6 ? call->args[5].integer : call->variant;
    if (group < 0)
        return gvds_fail_argument(call, "the number of a group must not be negative");
    struct matches matches;
    if (!begin(call, &options, &matches))
        return false;
    if (group == 1 && !gvds_regex_group_count(matches.regex))
        group = 0;
    struct gvds_scanner part = {0};
    if (advance_by(&matches, options.nth))
        part = gvds_regex_group(matches.regex, (size_t)group);
    if (!end(&matches))
        return false;
    if (call->kind == GVDS_TEXT)
        return !part.at || gvds_give_slice(call, part);
    return gvds_give_integer(
        call,
        part.at ? (int64_t)gvds_utf8_count(matches.text.at, (size_t)(part.at - matches.text.at)) + 1
                : 0);
}

/* \1 to \9 stand for groups, and \& for the whole match. */
static void add_replacement(struct gvds_buffer *out, struct gvds_scanner replacement,
                            const struct gvds_regex *regex)
{
    while (replacement.at < replacement.end && out->size <= GVDS_MAX_VALUE_BYTES) {
        char c = *replacement.at++, next = gvds_scanner_peek(&replacement);
        if (c == '\\' && (next == '&' || (next >= '1' && next <= '9'))) {
            struct gvds_scanner part =
                gvds_regex_group(regex, next == '&' ? 0 : (size_t)(next - '0'));
            gvds_buffer_add(out, part.at, gvds_scanner_left(&part));
            replacement.at++;
        } else {
            gvds_buffer_add_char(out, c);
            replacement.at += c == '\\' && next == '\\';
        }
    }
}

static bool replace(struct gvds_invocation *call)
{
    struct options options = read_options(call, 3);
    bool replaces_all = call->count >= 5 ? !options.nth : has_flag(&options, 'g');
    options.nth += !options.nth;
    struct matches matches;
    if (!begin(call, &options, &matches))
        return false;
    struct gvds_buffer out = {0};
    struct gvds_scanner rest = matches.text;
    for (bool found = advance_by(&matches, options.nth); found;
         found = replaces_all && advance(&matches)) {
        struct gvds_scanner match = gvds_regex_group(matches.regex, 0);
        gvds_buffer_add(&out, rest.at, (size_t)(match.at - rest.at));
        add_replacement(&out, gvds_scanner_of(&call->args[2]), matches.regex);
        rest.at = match.end;
    }
    gvds_buffer_add(&out, rest.at, gvds_scanner_left(&rest));
    out.failed |= !end(&matches);
    return gvds_give_buffer(call, &out);
}

/* Padding counts in the text that is tested. */
#define OPERATOR(symbol, variant)                                                                  \
    {SIGNATURE(symbol, BOOL, TEXT, TEXT), .run = test, variant},                                   \
    {                                                                                              \
        SIGNATURE(symbol, BOOL, BPCHAR, TEXT), .run = test, variant                                \
    }

const struct gvds_function gvds_pattern_functions[] = {
    OPERATOR("~", 0),
    OPERATOR("~*", CASELESS),
    OPERATOR("!~", NEGATED),
    OPERATOR("!~*", NEGATED | CASELESS),
    {SIGNATURE("regexp_like", BOOL, TEXT, TEXT, OPTIONAL, TEXT), .run = test},
    {SIGNATURE("regexp_count", INT4, TEXT, TEXT, OPTIONAL, INT4, TEXT), .run = count_matches},
    {SIGNATURE("regexp_instr", INT4, TEXT, TEXT, OPTIONAL, INT4, INT4), .run = matched_part, 0},
    {SIGNATURE("regexp_substr", TEXT, TEXT, TEXT, OPTIONAL, INT4, INT4, TEXT, INT4),
     .run = matched_part, 0},
    {SIGNATURE("substring", TEXT, TEXT, TEXT), .run = matched_part, 1},
    {SIGNATURE("regexp_replace", TEXT, TEXT, TEXT, TEXT, OPTIONAL, TEXT), .run = replace},
    {SIGNATURE("regexp_replace", TEXT, TEXT, TEXT, TEXT, INT4, OPTIONAL, INT4, TEXT),
     .run = replace},
    {.signature.name = NULL},
};

/* Strings, numbers and intervals. */
#include <utf8proc.h>

#include "base/expr/calendar.h"
#include "base/expr/cast.h"
#include "core/sql/parser.h"

struct gvds_node *gvds_node_constant(struct gvds_parser *p, enum gvds_kind kind,
                                     struct gvds_value value)
{
    struct gvds_node *node = gvds_node_new(p, GVDS_NODE_CONSTANT, p->token.start, 0, NULL);
    if (node) {
        node->type.kind = kind;
        node->value = value;
    }
    return node;
}

struct gvds_node *gvds_node_string(struct gvds_parser *p, const char *text)
{
    return text ? gvds_node_constant(p, GVDS_UNKNOWN, gvds_string(text)) : NULL;
}

/* Reads up to `most` digits, and returns how many there were. A closing quote stops it. */
static int read_digits(const char **from, unsigned base, int most, uint32_t *value)
{
    int count = 0;
    for (*value = 0; count < most; count++, ++*from) {
        unsigned digit = (unsigned)gvds_ascii_hex(**from);
        if (digit >= base)
            break;
        *value = *value * base + digit;
    }
    return count;
}

/* From the u or U of an escape. Returns 0 for what is no character. */
static uint32_t read_code_point(const char **from)
{
    int digits = *(*from)++ == 'u' ? 4 : 8;
    uint32_t code, low;
    if (read_digits(from, 16, digits, &code) != digits)
        return 0;
    if (code >> 10 == 0xD800 >> 10 && (*from)[0] == '\\' && (*from)[1] == 'u') {
        *from += 2;
        read_digits(from, 16, 4, &low);
        return low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF) : 0;
    }
    return utf8proc_codepoint_valid((int32_t)code) ? code : 0;
}

/* Decodes what follows a backslash, and returns its size. A bad escape gives a NUL. */
static size_t read_escape(const char **from, char *to)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    uint32_t code;
    if (gvds_ascii_lower(**from) == 'u')
        return (size_t)utf8proc_encode_char((int32_t)read_code_point(from), (uint8_t *)to);
    if (!read_digits(from, 8, 3, &code)) {
        char c = *(*from)++;
        const char *letter = strchr(letters, c);
        if (c != 'x' || !read_digits(from, 16, 2, &code))
            code = (unsigned char)(letter ? meanings[letter - letters] : c);
    }
    *to = (char)code;
    return 1;
}

static char prefix_of(const struct gvds_parser *p)
{
    return gvds_ascii_lower(p->syntax->text[p->token.start]);
}

/* Appends to `to`, which has room for the whole token. */
static size_t unquote_into(const struct gvds_parser *p, char *to)
{
    const char *from = p->syntax->text + p->token.start, *end = p->syntax->text + p->token.end - 1;
    char prefix = prefix_of(p), quote = *end;
    size_t size = 0;
    if (prefix == '$') {
        size_t tag = (size_t)((const char *)memchr(from + 1, '$', (size_t)(end - from)) - from) + 1;
        size = p->token.end - p->token.start - 2 * tag;
        memcpy(to, from + tag, size);
        return size;
    }
    for (from += prefix == quote ? 1 : 2; from < end;) {
        char c = *from++;
        if (c == '\\' && prefix == 'e') {
            size += read_escape(&from, to + size);
        } else {
            to[size++] = c;
            from += c == quote;
        }
    }
    return size;
}

char *gvds_parser_unquote(struct gvds_parser *p, size_t *size)
{
    char *text = gvds_arena_bytes(p->arena, p->token.end - p->token.start);
    if (!text)
        return NULL;
    *size = unquote_into(p, text);
    text[*size] = '\0';
    if (prefix_of(p) == 'e' && (strlen(text) < *size || !gvds_utf8_is_valid(text, *size)))
        return no_result(gvds_fail(error_here(p), GVDS_STATE_BAD_ENCODING,
                                   "an escape in this string gives a NUL or invalid UTF-8"));
    return text;
}

/* Strings with a line break between them are one string. */
static bool is_continued(const struct gvds_parser *p)
{
    const char *gap = p->syntax->text + p->token.end;
    return p->next.kind == GVDS_TOKEN_STRING && p->syntax->text[p->next.start] == '\'' &&
           gap[-1] == '\'' && memchr(gap, '\n', p->next.start - p->token.end);
}

static bool read_continued(struct gvds_parser *p, const char **text)
{
    struct gvds_buffer whole = {0};
    bool ok = prefix_of(p) != 'e' || gvds_parser_unsupported(p, "continuing an E'' string");
    gvds_buffer_add_string(&whole, *text);
    while (ok && is_continued(p)) {
        gvds_parser_advance(p);
        char *room = gvds_buffer_reserve(&whole, p->token.end - p->token.start);
        if (room)
            whole.size += unquote_into(p, room);
    }
    ok = ok && !whole.failed && (*text = gvds_arena_text(p->arena, whole.bytes, whole.size));
    gvds_buffer_free(&whole);
    return ok;
}

bool gvds_parse_text(struct gvds_parser *p, const char **text)
{
    size_t size;
    if (p->token.kind != GVDS_TOKEN_STRING)
        return gvds_parser_expected(p, "a quoted string");
    if (prefix_of(p) == 'b')
        return gvds_parser_unsupported(p, "a bit string");
    if (!(*text = gvds_parser_unquote(p, &size)) || (is_continued(p) && !read_continued(p, text)))
        return false;
    gvds_parser_advance(p);
    return true;
}

static bool decode_hex(struct gvds_parser *p, struct gvds_node *node, const char *digits)
{
    size_t size = 0;
    char *bytes = gvds_arena_bytes(p->arena, strlen(digits) / 2);
    if (!bytes)
        return false;
    for (uint32_t byte; *digits; bytes[size++] = (char)byte)
        if (read_digits(&digits, 16, 2, &byte) != 2)
            return gvds_fail(error_at(p, node->position), GVDS_STATE_SYNTAX,
                             "X'' takes pairs of hexadecimal digits");
    node->type.kind = GVDS_BINARY;
    node->value = gvds_bytes(GVDS_BINARY, bytes, size);
    return true;
}

struct gvds_node *gvds_parse_string(struct gvds_parser *p)
{
    bool is_hex = p->token.kind == GVDS_TOKEN_STRING && prefix_of(p) == 'x';
    struct gvds_node *node = gvds_node_constant(p, GVDS_UNKNOWN, GVDS_NULL);
    const char *text = "";
    if (!node || !gvds_parse_text(p, &text))
        return NULL;
    node->value = gvds_string(text);
    return !is_hex || decode_hex(p, node, text) ? node : NULL;
}

/* False unless there are only digits, and they fit. */
static bool read_integer(const char *digits, size_t size, bool is_negative, int64_t *integer)
{
    *integer = 0;
    for (size_t i = 0; i < size; i++)
        if (!gvds_ascii_is_digit(digits[i]) || __builtin_mul_overflow(*integer, 10, integer) ||
            __builtin_add_overflow(*integer, is_negative ? '0' - digits[i] : digits[i] - '0',
                                   integer))
            return false;
    return true;
}

struct gvds_node *gvds_parse_number(struct gvds_parser *p, bool is_negative)
{
    const char *digits = p->syntax->text + p->token.start;
    size_t size = p->token.end - p->token.start;
    struct gvds_value value;
    int64_t integer;
    if (read_integer(digits, size, is_negative, &integer)) {
        value = gvds_integer(integer == (int32_t)integer ? GVDS_INT32 : GVDS_INT64, integer);
    } else {
        char *text = gvds_arena_bytes(p->arena, size + 1);
        if (!text)
            return NULL;
        text[0] = is_negative ? '-' : '+';
        memcpy(text + 1, digits, size);
        if (!gvds_value_parse(GVDS_DECIMAL, text, size + 1, &value, p->arena, error_here(p)))
            return NULL;
    }
    struct gvds_node *node = gvds_node_constant(p, value.kind, value);
    gvds_parser_advance(p);
    return node;
}

enum field {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    NO_FIELD,
};
static const char *const field_names[] = {"year", "month", "day", "hour", "minute", "second"};

static enum field take_field(struct gvds_parser *p)
{
    enum field field = YEAR;
    while (field < NO_FIELD && !take(p, field_names[field]))
        field++;
    /* ODBC gives precisions, as in DAY(3) or SECOND(2, 6), that the value already meets. */
    if (field != NO_FIELD && at(p, "(") && p->next.kind == GVDS_TOKEN_NUMBER) {
        do
            gvds_parser_advance(p);
        while (p->token.kind == GVDS_TOKEN_NUMBER || at(p, ","));
        take(p, ")");
    }
    return field;
}

/* Rewrites the text so that it means, on its own, what it means with these fields. */
static const char *spell_fields(struct gvds_parser *p, const char *text, enum field first,
                                enum field last)
{
    if (last == NO_FIELD || text[strspn(text, "+-.: 0123456789")])
        return text;
    text += strspn(text, " ");
    const char *colon = strchr(text, ':'), *space = strchr(text, ' ');
    int sign = *text == '-' || *text == '+';
    if (colon)
        return first == MINUTE && last == SECOND && !space && !strchr(colon + 1, ':')
                   ? gvds_arena_format(p->arena, "%.*s0:%s", sign, text, text + sign)
                   : text;
    if (last == HOUR && space && space[strspn(space, " ")])
        return gvds_arena_format(p->arena, "%.*s day%s hour", (int)(space - text), text, space);
    return strchr(text + sign, '-') ? text
                                    : gvds_arena_format(p->arena, "%s %s", text, field_names[last]);
}

/* Drops what is finer than the last field. */
static void cut_to_field(struct gvds_interval *interval, enum field last)
{
    if (last == YEAR)
        interval->months -= interval->months % 12;
    if (last <= MONTH)
        interval->days = 0;
    if (last <= DAY)
        interval->microseconds = 0;
    else if (last <= MINUTE)
        interval->microseconds -=
            interval->microseconds % ((last == HOUR ? 3600 : 60) * GVDS_SECOND_US);
}

struct gvds_node *gvds_parse_interval(struct gvds_parser *p)
{
    size_t position = p->token.start;
    bool is_negative = !take(p, "+") && take(p, "-");
    struct gvds_node *node = gvds_node_constant(p, GVDS_INTERVAL, GVDS_NULL);
    const char *text = "";
    if (!node || !gvds_parse_text(p, &text))
        return NULL;
    enum field first = take_field(p), last = first;
    if (first != NO_FIELD && take(p, "to") && ((last = take_field(p)) == NO_FIELD || last <= first))
        return no_result(gvds_parser_expected(p, "a finer field after TO"));
    text = spell_fields(p, text, first, last);
    if (!text || !gvds_value_parse(GVDS_INTERVAL, text, strlen(text), &node->value, p->arena,
                                   error_at(p, position)))
        return NULL;
    struct gvds_interval interval = gvds_interval_of(&node->value);
    cut_to_field(&interval, last);
    if (!(node->value.bytes = gvds_arena_copy(p->arena, &interval, sizeof interval)))
        return NULL;
    if (is_negative && (node = gvds_node_new(p, GVDS_NODE_OPERATOR, position, 1, &node)))
        node->op = GVDS_OP_NEGATE;
    return node;
}

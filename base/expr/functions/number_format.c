/* to_char of numbers. */
#include "base/expr/functions/library.h"

struct layout {
    int whole, fraction; /* places before and after the point */
    int first_zero;      /* the first place written as 0, counting from the left; or -1 */
    int last_zero;
    bool has_point, is_trimmed; /* FM */
    char sign;                  /* 'S' or 'M' (MI) if the format places it, else NUL */
    bool sign_is_last;
};

/* One of 9 0 . , S M, F for FM, ? for what is not supported, or NUL for literal text. */
static char next_token(struct gvds_scanner *format, struct gvds_scanner *literal)
{
    static const struct {
        const char *text;
        char token;
    } keywords[] = {
        {"9", '9'},  {"0", '0'},  {".", '.'}, {"D", '.'},    {",", ','},  {"G", ','},  {"FM", 'F'},
        {"MI", 'M'}, {"SG", '?'}, {"S", 'S'}, {"EEEE", '?'}, {"PL", '?'}, {"PR", '?'}, {"RN", '?'},
        {"TH", '?'}, {"V", '?'},  {"L", '?'}, {"B", '?'},    {"C", '?'},
    };
    for (size_t i = 0; i < GVDS_COUNT(keywords); i++) {
        size_t size = strlen(keywords[i].text);
        if (size <= gvds_scanner_left(format) &&
            gvds_scanner_is((struct gvds_scanner){format->at, format->at + size},
                            keywords[i].text)) {
            format->at += size;
            return keywords[i].token;
        }
    }
    *literal = gvds_template_literal(format);
    return '\0';
}

static bool read_layout(struct gvds_scanner format, struct layout *layout)
{
    *layout = (struct layout){.first_zero = -1, .last_zero = -1};
    while (format.at < format.end) {
        struct gvds_scanner literal;
        char token = next_token(&format, &literal);
        int place = layout->whole + layout->fraction;
        if (token == '?' || (token == '.' && layout->has_point) || place > GVDS_DECIMAL_MAX_SCALE)
            return false;
        if (token == '0') {
            layout->first_zero = layout->first_zero < 0 ? place : layout->first_zero;
            layout->last_zero = place;
        }
        if (token == '0' || token == '9')
            ++*(layout->has_point ? &layout->fraction : &layout->whole);
        if (token == 'S' || token == 'M') {
            layout->sign = token;
            layout->sign_is_last = place > 0;
        }
        layout->has_point |= token == '.';
        layout->is_trimmed |= token == 'F';
    }
    return true;
}

/* The number, lined up with the places of the layout. */
struct digits {
    struct gvds_numeral numeral;
    bool overflows;
    int first, end; /* the places that are shown */
};

static char digit_for(const struct layout *layout, const struct digits *digits, int place)
{
    int from_point = place - layout->whole;
    if (digits->overflows)
        return '#';
    if (from_point >= 0)
        return digits->numeral.fraction.at[from_point];
    return (size_t)-from_point <= gvds_scanner_left(&digits->numeral.whole)
               ? digits->numeral.whole.end[from_point]
               : '0';
}

static struct digits line_up(const struct layout *layout, struct gvds_scanner text)
{
    struct digits digits = {.end = layout->whole + layout->fraction};
    digits.overflows = !gvds_read_numeral(text, &digits.numeral);
    int count = (int)gvds_scanner_left(&digits.numeral.whole);
    bool is_fraction = count == 1 && *digits.numeral.whole.at == '0';
    digits.overflows |= count > layout->whole;
    if (digits.overflows)
        return digits;
    while (layout->is_trimmed && digits.end > layout->whole && digits.end > layout->last_zero + 1 &&
           digit_for(layout, &digits, digits.end - 1) == '0')
        digits.end--;
    digits.first = layout->whole - count + (is_fraction && digits.end > layout->whole);
    if (layout->first_zero >= 0 && layout->first_zero < digits.first)
        digits.first = layout->first_zero;
    return digits;
}

static void add_unless_trimmed(struct gvds_buffer *out, const struct layout *layout, char c)
{
    if (c != ' ' || !layout->is_trimmed)
        gvds_buffer_add_char(out, c);
}

static void write_number(struct gvds_buffer *out, struct gvds_scanner format,
                         const struct layout *layout, const struct digits *digits)
{
    char sign = digits->numeral.negative ? '-' : layout->sign == 'S' ? '+' : ' ';
    bool sign_is_due = !layout->sign || (layout->sign == 'S' && !layout->sign_is_last);
    for (int place = 0; format.at < format.end;) {
        struct gvds_scanner literal;
        char token = next_token(&format, &literal);
        bool is_place = token == '9' || token == '0';
        if (sign_is_due && (is_place || token == '.') && place >= digits->first) {
            add_unless_trimmed(out, layout, sign);
            sign_is_due = false;
        }
        if (!token)
            gvds_buffer_add(out, literal.at, gvds_scanner_left(&literal));
        else if (is_place)
            add_unless_trimmed(out, layout,
                               place >= digits->first && place < digits->end
                                   ? digit_for(layout, digits, place)
                                   : ' ');
        else if (token == '.' && (layout->fraction || layout->is_trimmed))
            gvds_buffer_add_char(out, '.');
        else if (token == ',')
            add_unless_trimmed(out, layout, place > digits->first ? ',' : ' ');
        else if (token == 'M' || (token == 'S' && layout->sign_is_last))
            add_unless_trimmed(out, layout, sign);
        place += is_place;
    }
}

static bool to_char(struct gvds_invocation *call)
{
    struct gvds_scanner format = gvds_scanner_of(&call->args[1]);
    struct layout layout;
    if (!read_layout(format, &layout))
        return gvds_fail(
            call->eval->diag, GVDS_STATE_UNSUPPORTED,
            "a number's format can use only 9, 0, one point, commas, D, G, S, MI and FM");
    struct gvds_value number = call->args[0];
    if (!gvds_cast(&number, gvds_type_of(GVDS_DECIMAL), GVDS_EXPLICIT, call->eval->arena,
                   call->eval->diag) ||
        !gvds_decimal_round(&number, layout.fraction, GVDS_ROUND_NEAREST, call->eval->arena))
        return false;
    char scratch[GVDS_SHORT_TEXT_BYTES];
    const char *text;
    size_t size = gvds_value_text(&number, scratch, &text);
    struct digits digits = line_up(&layout, (struct gvds_scanner){text, text + size});
    struct gvds_buffer out = {0};
    write_number(&out, format, &layout, &digits);
    return gvds_give_buffer(call, &out);
}

const struct gvds_function gvds_number_format_functions[] = {
    {SIGNATURE("to_char", TEXT, INT4, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, INT8, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, NUMERIC, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, FLOAT4, TEXT), .run = to_char},
    {SIGNATURE("to_char", TEXT, FLOAT8, TEXT), .run = to_char},
    {.signature.name = NULL},
};

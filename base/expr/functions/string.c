/* Measuring, cutting and searching text. Most of it serves bytea too, counting bytes. */
#include <utf8proc.h>

#include "base/expr/functions/library.h"

enum {
    LEFT = 1,
    RIGHT = 2,
};

static int64_t count_units(enum gvds_kind kind, struct gvds_scanner text)
{
    size_t size = gvds_scanner_left(&text);
    return (int64_t)(kind == GVDS_BINARY ? size : gvds_utf8_count(text.at, size));
}

/* Where the text goes on after `count` units. */
static const char *after(enum gvds_kind kind, struct gvds_scanner text, int64_t count)
{
    size_t size = gvds_scanner_left(&text), wanted = count < 0 ? 0 : (size_t)count;
    if (kind == GVDS_BINARY)
        return text.at + (wanted < size ? wanted : size);
    return text.at + gvds_utf8_prefix(text.at, size, wanted);
}

static const char *search(struct gvds_scanner text, const struct gvds_value *part)
{
    return memmem(text.at, gvds_scanner_left(&text), part->size ? part->bytes : "", part->size);
}

static bool length(struct gvds_invocation *call)
{
    return gvds_give_integer(call, count_units(call->args[0].kind, gvds_scanner_of(call->args)));
}

/* The variant is the number of units in a byte. */
static bool stored_length(struct gvds_invocation *call)
{
    return gvds_give_integer(call, (int64_t)call->args[0].size * call->variant);
}

enum letter_case {
    LOWER,
    UPPER,
    INITIALS,
};

static bool change_case(struct gvds_invocation *call)
{
    const struct gvds_value *text = call->args;
    char *out = gvds_give_room(call, text->size);
    bool upper = call->variant != LOWER;
    for (uint32_t i = 0; out && i < text->size; i++) {
        char c = text->bytes[i];
        out[i] = upper ? gvds_ascii_upper(c) : gvds_ascii_lower(c);
        if (call->variant == INITIALS)
            upper = !gvds_ascii_is_letter(c) && !gvds_ascii_is_digit(c);
    }
    return out;
}

static bool substring(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args);
    int64_t skipped = call->args[1].integer - 1;
    if (call->count == 3) {
        if (call->args[2].integer < 0)
            return gvds_fail_argument(call, "a substring cannot have a negative length");
        text.end = after(call->kind, text, skipped + call->args[2].integer);
    }
    text.at = after(call->kind, text, skipped);
    return gvds_give_slice(call, text);
}

/* A negative count says how many characters to leave off the other end. */
static bool one_end(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args);
    int64_t count = call->args[1].integer, cut = call->variant == LEFT ? count : -count;
    if ((count < 0) == (call->variant == LEFT))
        cut += count_units(call->kind, text);
    *(call->variant == LEFT ? &text.end : &text.at) = after(call->kind, text, cut);
    return gvds_give_slice(call, text);
}

static bool overlay(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args), part = gvds_scanner_of(call->args + 1);
    int64_t skipped = call->args[2].integer - 1;
    int64_t replaced = call->count == 4 ? call->args[3].integer : count_units(call->kind, part);
    if (skipped < 0)
        return gvds_fail_argument(call, "the start of an overlay must be positive");
    size_t head = (size_t)(after(call->kind, text, skipped) - text.at);
    struct gvds_scanner tail = {after(call->kind, text, skipped + replaced), text.end};
    char *out = gvds_give_room(call, head + call->args[1].size + gvds_scanner_left(&tail));
    if (!out)
        return false;
    out = gvds_put_bytes(gvds_put_bytes(out, text.at, head), part.at, call->args[1].size);
    return gvds_put_bytes(out, tail.at, gvds_scanner_left(&tail));
}

static bool position(struct gvds_invocation *call)
{
    enum gvds_kind kind = call->args[0].kind;
    struct gvds_scanner text = gvds_scanner_of(call->args), rest = text;
    if (call->count == 3)
        rest.at = after(kind, text, call->args[2].integer - 1);
    text.end = search(rest, &call->args[1]);
    return gvds_give_integer(call, text.end ? count_units(kind, text) + 1 : 0);
}

static bool starts_with(struct gvds_invocation *call)
{
    const struct gvds_value *text = call->args, *start = call->args + 1;
    return gvds_give(
        call, gvds_bool(!start->size || (text->size >= start->size &&
                                         memcmp(text->bytes, start->bytes, start->size) == 0)));
}

static struct gvds_value character_at(const char *at)
{
    return gvds_bytes(GVDS_TEXT, at, gvds_utf8_size(*at));
}

static bool trim(struct gvds_invocation *call)
{
    struct gvds_value set = call->count == 2 ? call->args[1] : gvds_string(" ");
    struct gvds_scanner text = gvds_scanner_of(call->args);
    while (call->variant & LEFT && text.at < text.end) {
        struct gvds_value first = character_at(text.at);
        if (!search(gvds_scanner_of(&set), &first))
            break;
        text.at += first.size;
    }
    while (call->variant & RIGHT && text.at < text.end) {
        const char *start = text.end - 1;
        while (gvds_utf8_continues(*start))
            start--;
        struct gvds_value last = character_at(start);
        if (!search(gvds_scanner_of(&set), &last))
            break;
        text.end = start;
    }
    return gvds_give_slice(call, text);
}

/* Fills `size` bytes with the part over and over, doubling what is there. */
static char *put_cycle(char *out, const struct gvds_value *part, size_t size)
{
    size_t done = part->size < size ? part->size : size;
    gvds_put_bytes(out, part->bytes, done);
    for (; done < size; done *= 2)
        memcpy(out + done, out, done < size - done ? done : size - done);
    return out + size;
}

static bool pad(struct gvds_invocation *call)
{
    struct gvds_value fill = call->count == 3 ? call->args[2] : gvds_string(" ");
    struct gvds_scanner text = gvds_scanner_of(call->args), filler = gvds_scanner_of(&fill);
    text.end = after(GVDS_TEXT, text, call->args[1].integer);
    int64_t missing = call->args[1].integer - count_units(GVDS_TEXT, text);
    int64_t period = count_units(GVDS_TEXT, filler);
    if (missing <= 0 || !period)
        return gvds_give_slice(call, text);
    size_t size = gvds_scanner_left(&text);
    size_t padding = (size_t)(missing / period * fill.size +
                              (after(GVDS_TEXT, filler, missing % period) - filler.at));
    char *out = gvds_give_room(call, size + padding);
    if (!out)
        return false;
    return call->variant == LEFT ? gvds_put_bytes(put_cycle(out, &fill, padding), text.at, size)
                                 : put_cycle(gvds_put_bytes(out, text.at, size), &fill, padding);
}

static bool repeat(struct gvds_invocation *call)
{
    int64_t times = call->args[1].integer;
    size_t size = times > 0 ? (size_t)times * call->args[0].size : 0;
    char *out = gvds_give_room(call, size);
    return out && put_cycle(out, call->args, size);
}

static size_t count_occurrences(struct gvds_scanner text, const struct gvds_value *part)
{
    size_t count = 0;
    for (; part->size && (text.at = search(text, part)); text.at += part->size)
        count++;
    return count;
}

static bool replace(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args);
    const struct gvds_value *from = call->args + 1, *to = call->args + 2;
    size_t count = count_occurrences(text, from);
    if (!count)
        return gvds_give_slice(call, text);
    char *out = gvds_give_room(call, call->args[0].size - count * from->size + count * to->size);
    if (!out)
        return false;
    for (const char *found; (found = search(text, from)); text.at = found + from->size)
        out = gvds_put_bytes(gvds_put_bytes(out, text.at, (size_t)(found - text.at)), to->bytes,
                             to->size);
    return gvds_put_bytes(out, text.at, gvds_scanner_left(&text));
}

static bool split_part(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args);
    const struct gvds_value *separator = call->args + 1;
    int64_t field = call->args[2].integer;
    if (!field)
        return gvds_fail_argument(call, "the field of split_part must not be 0");
    if (field < 0)
        field += (int64_t)count_occurrences(text, separator) + 2;
    for (; field > 0; field--) {
        const char *found = separator->size ? search(text, separator) : NULL;
        if (field == 1)
            return gvds_give_slice(call, (struct gvds_scanner){text.at, found ? found : text.end});
        if (!found)
            break;
        text.at = found + separator->size;
    }
    return gvds_give(call, gvds_string(""));
}

static bool translate(struct gvds_invocation *call)
{
    struct gvds_scanner text = gvds_scanner_of(call->args), to = gvds_scanner_of(call->args + 2);
    struct gvds_buffer out = {0};
    for (; text.at < text.end; text.at += gvds_utf8_size(*text.at)) {
        struct gvds_value character = character_at(text.at);
        struct gvds_scanner before = gvds_scanner_of(call->args + 1);
        if ((before.end = search(before, &character))) {
            const char *replacement = after(GVDS_TEXT, to, count_units(GVDS_TEXT, before));
            character = replacement < to.end ? character_at(replacement) : GVDS_NULL;
        }
        gvds_buffer_add(&out, character.bytes, character.size);
    }
    return gvds_give_buffer(call, &out);
}

static bool reverse(struct gvds_invocation *call)
{
    const struct gvds_value *text = call->args;
    char *out = gvds_give_room(call, text->size);
    for (size_t at = 0, size; out && at < text->size; at += size) {
        size = gvds_utf8_size(text->bytes[at]);
        memcpy(out + text->size - at - size, text->bytes + at, size);
    }
    return out;
}

static bool code_point(struct gvds_invocation *call)
{
    int32_t code = 0;
    if (call->args[0].size)
        utf8proc_iterate((const uint8_t *)call->args[0].bytes, call->args[0].size, &code);
    return gvds_give_integer(call, code);
}

static bool character(struct gvds_invocation *call)
{
    int32_t code = (int32_t)call->args[0].integer;
    if (code <= 0 || !utf8proc_codepoint_valid(code))
        return gvds_fail(call->eval->diag,
                         code < 0 ? GVDS_STATE_BAD_ARGUMENT : GVDS_STATE_PAST_LIMIT,
                         "%d is not a character that text can hold", code);
    char bytes[4];
    return gvds_give_copy(call, bytes, bytes + utf8proc_encode_char(code, (uint8_t *)bytes));
}

/* The variant is 1 if the first argument is a separator. */
static bool concatenate(struct gvds_invocation *call)
{
    if (call->variant && gvds_is_null(call->args))
        return true;
    struct gvds_buffer out = {0};
    bool separates = false;
    for (const struct gvds_value *arg = call->args + call->variant; arg < call->args + call->count;
         arg++) {
        if (gvds_is_null(arg))
            continue;
        if (separates)
            gvds_value_write(&out, call->args);
        if (arg->kind == GVDS_BOOL)
            gvds_buffer_add_char(&out, arg->integer ? 't' : 'f');
        else
            gvds_value_write(&out, arg);
        separates = call->variant;
    }
    return gvds_give_buffer(call, &out);
}

const struct gvds_function gvds_string_functions[] = {
    {SIGNATURE("length", INT4, TEXT), .run = length},
    {SIGNATURE("length", INT4, BYTEA), .run = length},
    {SIGNATURE("octet_length", INT4, TEXT), .run = stored_length, 1},
    {SIGNATURE("octet_length", INT4, BPCHAR), .run = stored_length, 1},
    {SIGNATURE("octet_length", INT4, BYTEA), .run = stored_length, 1},
    {SIGNATURE("bit_length", INT4, TEXT), .run = stored_length, 8},
    {SIGNATURE("bit_length", INT4, BYTEA), .run = stored_length, 8},
    {SIGNATURE("lower", TEXT, TEXT), .run = change_case, LOWER},
    {SIGNATURE("upper", TEXT, TEXT), .run = change_case, UPPER},
    {SIGNATURE("initcap", TEXT, TEXT), .run = change_case, INITIALS},
    {SIGNATURE("substr", TEXT, TEXT, INT4, OPTIONAL, INT4), .run = substring},
    {SIGNATURE("substr", BYTEA, BYTEA, INT4, OPTIONAL, INT4), .run = substring},
    {SIGNATURE("substring", TEXT, TEXT, INT4, OPTIONAL, INT4), .run = substring},
    {SIGNATURE("substring", BYTEA, BYTEA, INT4, OPTIONAL, INT4), .run = substring},
    {SIGNATURE("left", TEXT, TEXT, INT4), .run = one_end, LEFT},
    {SIGNATURE("right", TEXT, TEXT, INT4), .run = one_end, RIGHT},
    {SIGNATURE("overlay", TEXT, TEXT, TEXT, INT4, OPTIONAL, INT4), .run = overlay},
    {SIGNATURE("overlay", BYTEA, BYTEA, BYTEA, INT4, OPTIONAL, INT4), .run = overlay},
    {SIGNATURE("strpos", INT4, TEXT, TEXT), .run = position},
    {SIGNATURE("strpos", INT4, BYTEA, BYTEA), .run = position},
    {SIGNATURE("strpos_from", INT4, TEXT, TEXT, INT4), .run = position},
    {SIGNATURE("starts_with", BOOL, TEXT, TEXT), .run = starts_with},
    {SIGNATURE("btrim", TEXT, TEXT, OPTIONAL, TEXT), .run = trim, LEFT | RIGHT},
    {SIGNATURE("ltrim", TEXT, TEXT, OPTIONAL, TEXT), .run = trim, LEFT},
    {SIGNATURE("rtrim", TEXT, TEXT, OPTIONAL, TEXT), .run = trim, RIGHT},
    {SIGNATURE("lpad", TEXT, TEXT, INT4, OPTIONAL, TEXT), .run = pad, LEFT},
    {SIGNATURE("rpad", TEXT, TEXT, INT4, OPTIONAL, TEXT), .run = pad, RIGHT},
    {SIGNATURE("repeat", TEXT, TEXT, INT4), .run = repeat},
    {SIGNATURE("replace", TEXT, TEXT, TEXT, TEXT), .run = replace},
    {SIGNATURE("split_part", TEXT, TEXT, TEXT, INT4), .run = split_part},
    {SIGNATURE("translate", TEXT, TEXT, TEXT, TEXT), .run = translate},
    {SIGNATURE("reverse", TEXT, TEXT), .run = reverse},
    {SIGNATURE("ascii", INT4, TEXT), .run = code_point},
    {SIGNATURE("chr", TEXT, INT4), .run = character},
    {SIGNATURE("concat", TEXT, ANY, REPEATED), concatenate, 0, .takes_null = true},
    {SIGNATURE("concat_ws", TEXT, TEXT, ANY, REPEATED), concatenate, 1, .takes_null = true},
    {.signature.name = NULL},
};

/* Codes for bytes, numbers and names. */
#include <inttypes.h>

#include "base/expr/functions/library.h"
#include "base/os/random.h"

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool names(const struct gvds_value *name, const char *word)
{
    return gvds_scanner_is(gvds_scanner_of(name), word);
}

static bool fail_format(struct gvds_invocation *call)
{
    return gvds_fail_argument(call, "the encoding must be hex, base64 or escape");
}

static void add_base64(struct gvds_buffer *out, const unsigned char *bytes, size_t size)
{
    enum {
        LINE_BYTES = 57
    };
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        unsigned bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (unsigned)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            gvds_buffer_add_char(out, i <= count ? base64_digits[bits >> (18 - 6 * i) & 63] : '=');
        if ((at + count) % LINE_BYTES == 0)
            gvds_buffer_add_char(out, '\n');
    }
}

static void add_escaped(struct gvds_buffer *out, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!bytes[i] || bytes[i] > 127)
            gvds_buffer_format(out, "\\%03o", bytes[i]);
        else if (bytes[i] == '\\')
            gvds_buffer_add_string(out, "\\\\");
        else
            gvds_buffer_add_char(out, (char)bytes[i]);
    }
}

static bool encode(struct gvds_invocation *call)
{
    const struct gvds_value *data = call->args, *format = data + 1;
    if (names(format, "hex")) {
        char *out = gvds_give_room(call, 2 * (size_t)data->size);
        return out && gvds_put_hex(out, data->bytes, data->size);
    }
    if (!names(format, "base64") && !names(format, "escape"))
        return fail_format(call);
    struct gvds_buffer out = {0};
    (names(format, "base64") ? add_base64 : add_escaped)(&out, (const unsigned char *)data->bytes,
                                                         data->size);
    return gvds_give_buffer(call, &out);
}

static enum gvds_reading read_base64(struct gvds_scanner in, struct gvds_value *value,
                                     struct gvds_arena *arena)
{
    char *bytes = gvds_arena_bytes(arena, gvds_scanner_left(&in)), *out = bytes;
    if (!bytes)
        return GVDS_READ_NO_MEMORY;
    unsigned bits = 0, count = 0, padding = 0;
    for (; in.at < in.end; in.at++) {
        const char *digit = memchr(base64_digits, *in.at, sizeof base64_digits - 1);
        if (gvds_ascii_is_space(*in.at))
            continue;
        if (digit ? padding : *in.at != '=' || count % 4 < 2)
            return GVDS_READ_MALFORMED;
        padding += !digit;
        bits = bits << 6 | (digit ? (unsigned)(digit - base64_digits) : 0);
        if (count++ % 4 && digit)
            *out++ = (char)(bits >> (-count % 4 * 2));
    }
    *value = gvds_bytes(GVDS_BINARY, bytes, (size_t)(out - bytes));
    return count % 4 ? GVDS_READ_MALFORMED : GVDS_READ_OK;
}

static bool decode(struct gvds_invocation *call)
{
    const struct gvds_value *format = &call->args[1];
    enum gvds_reading (*read)(struct gvds_scanner, struct gvds_value *, struct gvds_arena *) =
        names(format, "hex")      ? gvds_read_hex
        : names(format, "base64") ? read_base64
                                  : gvds_read_escaped;
    if (read == gvds_read_escaped && !names(format, "escape"))
        return fail_format(call);
    enum gvds_reading reading = read(gvds_scanner_of(call->args), &call->result, call->eval->arena);
    if (reading == GVDS_READ_MALFORMED)
        return gvds_fail_argument(call, "the text is not valid in its encoding");
    return reading == GVDS_READ_OK;
}

static bool convert(struct gvds_invocation *call)
{
    if (!names(&call->args[1], "utf8") && !names(&call->args[1], "utf-8"))
        return gvds_fail(call->eval->diag, GVDS_STATE_UNSUPPORTED,
                         "the only character set is UTF8");
    return gvds_value_parse(GVDS_TEXT, call->args[0].bytes, call->args[0].size, &call->result,
                            call->eval->arena, call->eval->diag) &&
           gvds_give_slice(call, gvds_scanner_of(call->args));
}

static bool to_hex(struct gvds_invocation *call)
{
    uint64_t bits = (uint64_t)call->args[0].integer;
    struct gvds_buffer out = {0};
    gvds_buffer_format(&out, "%" PRIx64, call->args[0].kind == GVDS_INT32 ? (uint32_t)bits : bits);
    return gvds_give_buffer(call, &out);
}

static bool random_uuid(struct gvds_invocation *call)
{
    char bytes[16], digits[32];
    if (!gvds_random_bytes(bytes, sizeof bytes, call->eval->diag))
        return false;
    bytes[6] = (char)((bytes[6] & 0x0F) | 0x40); /* version 4 */
    bytes[8] = (char)((bytes[8] & 0x3F) | 0x80); /* the variant of RFC 4122 */
    gvds_put_hex(digits, bytes, sizeof bytes);
    return gvds_value_parse(GVDS_UUID, digits, sizeof digits, &call->result, call->eval->arena,
                            call->eval->diag);
}

enum {
    SOUNDEX_CHARS = 4
};

static char sound_of(char c)
{
    return gvds_ascii_is_letter(c) ? "01230120022455012623010202"[gvds_ascii_lower(c) - 'a'] : c;
}

/* As in PostgreSQL's fuzzystrmatch. Text with no letter has an empty code. */
static size_t soundex_of(const struct gvds_value *name, char code[SOUNDEX_CHARS])
{
    size_t size = 0;
    memset(code, '0', SOUNDEX_CHARS);
    for (uint32_t i = 0; i < name->size && size < SOUNDEX_CHARS; i++) {
        char c = name->bytes[i];
        if (!gvds_ascii_is_letter(c))
            continue;
        if (!size)
            code[size++] = gvds_ascii_upper(c);
        else if (sound_of(c) != '0' && sound_of(c) != sound_of(name->bytes[i - 1]))
            code[size++] = sound_of(c);
    }
    return size ? SOUNDEX_CHARS : 0;
}

static bool soundex(struct gvds_invocation *call)
{
    char code[SOUNDEX_CHARS];
    return gvds_give_copy(call, code, code + soundex_of(call->args, code));
}

static bool sound_likeness(struct gvds_invocation *call)
{
    char a[SOUNDEX_CHARS], b[SOUNDEX_CHARS];
    bool comparable = soundex_of(&call->args[0], a) == soundex_of(&call->args[1], b);
    int same = 0;
    for (int i = 0; comparable && i < SOUNDEX_CHARS; i++)
        same += a[i] == b[i];
    return gvds_give_integer(call, same);
}

const struct gvds_function gvds_encoding_functions[] = {
    {SIGNATURE("encode", TEXT, BYTEA, TEXT), .run = encode},
    {SIGNATURE("decode", BYTEA, TEXT, TEXT), .run = decode},
    {SIGNATURE("convert_from", TEXT, BYTEA, TEXT), .run = convert},
    {SIGNATURE("convert_to", BYTEA, TEXT, TEXT), .run = convert},
    {SIGNATURE("to_hex", TEXT, INT4), .run = to_hex},
    {SIGNATURE("to_hex", TEXT, INT8), .run = to_hex},
    {SIGNATURE("gen_random_uuid", UUID, 0), random_uuid, .volatility = GVDS_VOLATILE},
    {SIGNATURE("soundex", TEXT, TEXT), .run = soundex},
    {SIGNATURE("difference", INT4, TEXT, TEXT), .run = sound_likeness},
    {.signature.name = NULL},
};

#include "driver/text.h"

#include "base/expr/cast.h"
#include "base/expr/scan.h"
#include "base/limits.h"

_Static_assert(sizeof(SQLWCHAR) == 2, "wide text is UTF-16");

/* Row-wise bindings may put a buffer at an odd address. */
typedef uint16_t wide_unit __attribute__((aligned(1), may_alias));

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    FIRST_PAIRED = 0x10000,
    RUN = 8, /* characters that the ASCII paths take at once */
};

size_t gvds_copy_narrow(void *to, size_t capacity, const char *text, size_t size)
{
    if (!capacity)
        return size;
    size_t kept = size;
    if (size >= capacity) {
        for (kept = capacity - 1; kept && gvds_utf8_continues(text[kept]);)
            kept--;
        memset((char *)to + kept, 0, capacity - kept);
    }
    if (kept)
        memcpy(to, text, kept);
    ((char *)to)[kept] = '\0';
    return size;
}

static bool is_ascii_run(const char *text)
{
    return !(gvds_integer_load(text, RUN) & 0x8080808080808080);
}

static void widen_run(wide_unit *restrict out, const char *restrict text)
{
    for (size_t i = 0; i < RUN; i++)
        out[i] = (unsigned char)text[i];
}

/* A message may quote bytes that are not UTF-8. Each of those becomes U+FFFD. */
static uint32_t next_character(const char **text, const char *end)
{
    uint32_t code = (unsigned char)*(*text)++;
    if (code < 0x80)
        return code;
    int more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : code >= 0xC0;
    if (!more || end - *text < more)
        return 0xFFFD;
    for (code &= 0x3F >> more; more && gvds_utf8_continues(**text); more--)
        code = code << 6 | (*(*text)++ & 0x3F);
    return more || code > 0x10FFFF ? 0xFFFD : code;
}

size_t gvds_copy_wide(void *to, size_t capacity, const char *text, size_t size)
{
    wide_unit *out = to;
    size_t room = capacity / sizeof *out, units = 0;
    for (const char *end = text + size; text < end;) {
        if (end - text >= RUN && is_ascii_run(text) && (units + RUN < room || units >= room)) {
            if (units < room)
                widen_run(out + units, text);
            text += RUN;
            units += RUN;
            continue;
        }
        uint32_t code = next_character(&text, end);
        size_t needed = code < FIRST_PAIRED ? 1 : 2;
        if (units + needed >= room) {
            for (size_t i = units; i < room; i++)
                out[i] = 0;
        } else if (needed == 1) {
            out[units] = (uint16_t)code;
        } else {
            out[units] = (uint16_t)(HIGH_SURROGATE + ((code - FIRST_PAIRED) >> 10));
            out[units + 1] = (uint16_t)(LOW_SURROGATE + (code & 0x3FF));
        }
        units += needed;
    }
    if (units < room)
        out[units] = 0;
    return units * sizeof *out;
}

size_t gvds_wide_length(const void *text)
{
    size_t units = 0;
    while (((const wide_unit *)text)[units])
        units++;
    return units;
}

static bool narrow_run(char *restrict out, const wide_unit *restrict in)
{
    if ((gvds_integer_load(in, 8) | gvds_integer_load(in + 4, 8)) & 0xFF80FF80FF80FF80)
        return false;
    for (size_t i = 0; i < RUN; i++)
        out[i] = (char)in[i];
    return true;
}

size_t gvds_wide_to_utf8(char *to, const void *text, size_t units)
{
    char *out = to;
    for (const wide_unit *in = text, *end = in + units; in < end;) {
        if (end - in >= RUN && narrow_run(out, in)) {
            in += RUN;
            out += RUN;
            continue;
        }
        uint32_t code = *in++;
        if (code < 0x80) {
            *out++ = (char)code;
            continue;
        }
        if ((code & 0xF800) == HIGH_SURROGATE) {
            if (code >= LOW_SURROGATE || in == end || (*in & 0xFC00) != LOW_SURROGATE)
                return SIZE_MAX;
            code = FIRST_PAIRED + ((code & 0x3FF) << 10 | (*in++ & 0x3FF));
        }
        int more = code < 0x800 ? 1 : code < FIRST_PAIRED ? 2 : 3;
        *out++ = (char)(0xFF80 >> more | code >> 6 * more);
        while (more--)
            *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    }
    return (size_t)(out - to);
}

bool gvds_input_read(struct gvds_handle *handle, struct gvds_input input, const char **text,
                     size_t *size)
{
    struct gvds_diag *diag = &handle->call.diag;
    *text = NULL;
    GVDS_PUT(size, 0);
    if (!input.text)
        return true;
    if (input.length < 0 && input.length != SQL_NTS)
        return gvds_fail(diag, GVDS_STATE_BAD_LENGTH, "the length of a string is negative");
    size_t length = input.length != SQL_NTS ? (size_t)input.length
                    : input.is_wide         ? gvds_wide_length(input.text)
                                            : strlen(input.text);
    if (length > GVDS_MAX_STATEMENT_BYTES)
        return gvds_fail(diag, GVDS_STATE_PAST_LIMIT, "the text is longer than %d bytes",
                         GVDS_MAX_STATEMENT_BYTES);
    char *copy = gvds_arena_bytes(&handle->scratch, (input.is_wide ? 3 * length : length) + 1);
    if (!copy)
        return false;
    if (input.is_wide)
        length = gvds_wide_to_utf8(copy, input.text, length);
    else if (!gvds_utf8_is_valid(memcpy(copy, input.text, length), length))
        length = SIZE_MAX;
    if (length == SIZE_MAX)
        return gvds_fail(diag, GVDS_STATE_BAD_ENCODING, "the text is not valid %s",
                         input.is_wide ? "UTF-16" : "UTF-8");
    /* Some applications count the terminator. */
    while (length && !copy[length - 1])
        length--;
    copy[length] = '\0';
    *text = copy;
    GVDS_PUT(size, length);
    return true;
}

static void put_length(struct gvds_output output, size_t length)
{
    size_t most = output.length_size == sizeof(SQLSMALLINT) ? INT16_MAX : INT32_MAX;
    if (output.length)
        gvds_integer_store(output.length, (int64_t)(length < most ? length : most),
                           output.length_size);
}

bool gvds_output_copy(struct gvds_output output, const char *string)
{
    size_t unit = output.is_wide ? sizeof(SQLWCHAR) : 1, counted = output.counts_bytes ? 1 : unit;
    size_t capacity = output.buffer && output.capacity > 0 ? (size_t)output.capacity * counted : 0;
    size_t bytes = (output.is_wide ? gvds_copy_wide : gvds_copy_narrow)(output.buffer, capacity,
                                                                        string, strlen(string));
    put_length(output, bytes / counted);
    return !output.buffer || bytes + unit <= capacity;
}

bool gvds_output_string(struct gvds_handle *handle, struct gvds_output output, const char *string)
{
    if (output.buffer && output.capacity < 0)
        return gvds_fail(&handle->call.diag, GVDS_STATE_BAD_LENGTH,
                         "the length of the buffer is negative");
    if (!gvds_output_copy(output, string ? string : ""))
        gvds_warn(&handle->call.diag, GVDS_STATE_TRUNCATED, "the string was cut to fit its buffer");
    return true;
}

bool gvds_output_number(struct gvds_output output, int64_t number, size_t size)
{
    if (output.buffer)
        gvds_integer_store(output.buffer, number, size);
    put_length(output, size);
    return true;
}

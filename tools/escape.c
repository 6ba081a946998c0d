#include "tools/escape.h"

#include <string.h>
#include <utf8proc.h>

struct character {
    int32_t code; /* negative for a byte that is not UTF-8 */
    size_t size;
};

/* Skips the printable ASCII characters that are not in `special`, and copies them. */
static const char *copy_plain(struct gvds_buffer *out, const char *at, const char *end,
                              const bool special[128])
{
    const char *start = at;
    while (at < end && *at >= ' ' && *at <= '~' && !special[(unsigned char)*at])
        at++;
    gvds_buffer_add(out, start, (size_t)(at - start));
    return at;
}

static struct character decode(const char *at, const char *end)
{
    int32_t code;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, end - at, &code);
    return size > 0 ? (struct character){code, (size_t)size} : (struct character){-1, 1};
}

/* C0, DEL and C1, and the marks that break a line or reorder what follows them. */
static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static const char *short_escape(int32_t code)
{
    return code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : NULL;
}

static const bool nothing_special[128];

size_t gvds_escape_terminal(struct gvds_buffer *out, const char *text, size_t size)
{
    size_t start = out->size, wide_bytes = 0, wide_cells = 0;
    const char *at = text, *end = text + size;
    while ((at = copy_plain(out, at, end, nothing_special)) < end) {
        struct character next = decode(at, end);
        if (!is_control(next.code)) {
            gvds_buffer_add(out, at, next.size);
            wide_bytes += next.size;
            wide_cells += (size_t)utf8proc_charwidth(next.code);
        } else if (short_escape(next.code)) {
            gvds_buffer_add_string(out, short_escape(next.code));
        } else if (next.size == 1) {
            gvds_buffer_format(out, "\\x%02x", (unsigned char)*at);
        } else {
            gvds_buffer_format(out, "\\u%04x", (unsigned)next.code);
        }
        at += next.size;
    }
    return out->failed ? 0 : out->size - start - wide_bytes + wide_cells;
}

void gvds_escape_csv(struct gvds_buffer *out, const char *text, size_t size)
{
    static const bool needs_quotes[256] = {
        ['"'] = true, [','] = true, ['\n'] = true, ['\r'] = true};
    const char *at = text, *end = text + size;
    while (at < end && !needs_quotes[(unsigned char)*at])
        at++;
    if (size && at == end) {
        gvds_buffer_add(out, text, size);
        return;
    }
    gvds_buffer_add_char(out, '"');
    for (const char *quote; text < end && (quote = memchr(text, '"', (size_t)(end - text)));
         text = quote + 1) {
        gvds_buffer_add(out, text, (size_t)(quote + 1 - text));
        gvds_buffer_add_char(out, '"');
    }
    gvds_buffer_add(out, text, (size_t)(end - text));
    gvds_buffer_add_char(out, '"');
}

static void add_json(struct gvds_buffer *out, const char *at, const char *end, bool is_document)
{
    static const bool special[128] = {['"'] = true, ['\\'] = true};
    while ((at = copy_plain(out, at, end, is_document ? nothing_special : special)) < end) {
        struct character next = decode(at, end);
        if (next.code == '"' || next.code == '\\')
            gvds_buffer_add(out, (char[]){'\\', *at}, 2);
        else if (short_escape(next.code)) /* a document has these only between its tokens */
            gvds_buffer_add_string(out, is_document ? " " : short_escape(next.code));
        else if (is_control(next.code))
            gvds_buffer_format(out, "\\u%04x", next.code < 0 ? 0xfffd : (unsigned)next.code);
        else
            gvds_buffer_add(out, at, next.size);
        at += next.size;
    }
}

void gvds_escape_json(struct gvds_buffer *out, const char *text, size_t size)
{
    gvds_buffer_add_char(out, '"');
    add_json(out, text, text + size, false);
    gvds_buffer_add_char(out, '"');
}

void gvds_escape_json_document(struct gvds_buffer *out, const char *text, size_t size)
{
    add_json(out, text, text + size, true);
}

bool gvds_escape_xml(struct gvds_buffer *out, const char *text, size_t size)
{
    static const bool special[128] = {['&'] = true, ['<'] = true, ['>'] = true, ['"'] = true};
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    bool is_faithful = true;
    const char *at = text, *end = text + size;
    while ((at = copy_plain(out, at, end, special)) < end) {
        struct character next = decode(at, end);
        if ((next.code < ' ' && !short_escape(next.code)) || (next.code | 1) == 0xffff) {
            gvds_buffer_add_string(out, "&#xfffd;");
            is_faithful = false;
        } else if (is_control(next.code)) {
            gvds_buffer_format(out, "&#x%x;", (unsigned)next.code);
        } else if (next.size == 1) {
            gvds_buffer_add_string(out, entities[next.code]);
        } else {
            gvds_buffer_add(out, at, next.size);
        }
        at += next.size;
    }
    return is_faithful;
}

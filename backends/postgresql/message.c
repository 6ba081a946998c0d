#include "backends/postgresql/message.h"

const char *gvds_pg_take_string(struct gvds_pg_message *message)
{
    size_t size = strnlen(message->at, (size_t)(message->end - message->at));
    const char *string = gvds_pg_take(message, size + 1);
    return string ? string : "";
}

static void store_integer(char *bytes, uint64_t bits, size_t size)
{
    for (; size--; bits >>= 8)
        bytes[size] = (char)bits;
}

void gvds_pg_put_integer(struct gvds_buffer *out, int64_t integer, size_t size)
{
    char *bytes = gvds_buffer_reserve(out, size);
    if (bytes) {
        store_integer(bytes, (uint64_t)integer, size);
        out->size += size;
    }
}

void gvds_pg_put_string(struct gvds_buffer *out, const char *string)
{
    gvds_buffer_add(out, string, strlen(string) + 1);
}

size_t gvds_pg_begin(struct gvds_buffer *out, char type)
{
    gvds_buffer_add(out, (char[5]){type}, 5);
    return out->size - 4;
}

void gvds_pg_end(struct gvds_buffer *out, size_t place)
{
    if (!out->failed)
        store_integer(out->bytes + place, out->size - place, 4);
}

void gvds_pg_put_parse(struct gvds_buffer *out, const char *text)
{
    size_t place = gvds_pg_begin(out, 'P');
    gvds_pg_put_string(out, "");
    gvds_pg_put_string(out, text);
    gvds_pg_put_integer(out, 0, 2);
    gvds_pg_end(out, place);
}

static void put_about_statement(struct gvds_buffer *out, char type, const char *statement)
{
    size_t place = gvds_pg_begin(out, type);
    gvds_buffer_add_char(out, 'S');
    gvds_pg_put_string(out, statement);
    gvds_pg_end(out, place);
}

void gvds_pg_put_describe(struct gvds_buffer *out, const char *statement)
{
    put_about_statement(out, 'D', statement);
}

void gvds_pg_put_close(struct gvds_buffer *out, const char *statement)
{
    put_about_statement(out, 'C', statement);
}

/* A message whose body is `size` zeros: unnamed things, empty lists and no limits. */
static void put_blank(struct gvds_buffer *out, char type, size_t size)
{
    char message[16] = {type, [4] = (char)(4 + size)};
    gvds_buffer_add(out, message, 5 + size);
}

void gvds_pg_put_execute(struct gvds_buffer *out)
{
    put_blank(out, 'E', 5);
}

void gvds_pg_put_sync(struct gvds_buffer *out)
{
    put_blank(out, 'S', 0);
}

void gvds_pg_put_command(struct gvds_buffer *out, const char *text)
{
    gvds_pg_put_parse(out, text);
    put_blank(out, 'B', 8);
    gvds_pg_put_execute(out);
}

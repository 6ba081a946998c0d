#include "backends/mysql/statement.h"

#include <stdlib.h>

#include "backends/mysql/reply.h"
#include "backends/mysql/types.h"

bool gvds_mysql_check_size(const struct gvds_link *link, size_t size, struct gvds_diag *diag)
{
    return size < link->most_packet_bytes ||
           gvds_fail(diag, GVDS_STATE_PAST_LIMIT,
                     "the statement takes %zu bytes, and the server's max_allowed_packet is %zu",
                     size, link->most_packet_bytes);
}

bool gvds_mysql_put_prepare(struct gvds_link *link, const char *text, struct gvds_diag *diag)
{
    if (!gvds_mysql_check_size(link, strlen(text) + 1, diag))
        return false;
    gvds_mysql_put_text(&link->stream.out, COM_STMT_PREPARE, text);
    return true;
}

static struct gvds_mysql_field take_field(const struct gvds_link *link,
                                          struct gvds_mysql_packet *packet,
                                          struct gvds_mysql_packet *name)
{
    for (int i = 0; i < 4; i++)
        gvds_mysql_take_run(packet); /* its catalog, schema, alias and table */
    *name = gvds_mysql_take_run(packet);
    bool is_stored = gvds_mysql_left(gvds_mysql_take_run(packet));
    if (link->has_extended_fields)
        gvds_mysql_take_run(packet);
    struct gvds_mysql_packet fixed = gvds_mysql_take_run(packet);
    struct gvds_mysql_shape shape = {.charset = (unsigned)gvds_mysql_take_integer(&fixed, 2)};
    shape.length = (uint32_t)gvds_mysql_take_integer(&fixed, 4);
    shape.wire = (enum enum_field_types)gvds_mysql_take_integer(&fixed, 1);
    shape.is_unsigned = gvds_mysql_take_integer(&fixed, 2) & UNSIGNED_FLAG;
    shape.decimals = (int32_t)gvds_mysql_take_integer(&fixed, 1);
    packet->is_short |= fixed.is_short;
    return (struct gvds_mysql_field){shape.wire, gvds_mysql_result_type(shape), shape.is_unsigned,
                                     is_stored};
}

/* Replies that are half read cannot be skipped. */
static bool fail_for_memory(struct gvds_link *link)
{
    return gvds_stream_lose(&link->stream, "out of memory");
}

static bool read_fields(struct gvds_link *link, struct gvds_mysql_statement *statement,
                        size_t count, struct gvds_columns *columns, struct gvds_arena *arena,
                        struct gvds_call *call)
{
    if (count != statement->field_count) {
        free(statement->fields);
        statement->fields = calloc(count, sizeof *statement->fields);
        statement->field_count = statement->fields ? count : 0;
        if (!statement->fields)
            return fail_for_memory(link);
    }
    struct gvds_mysql_packet packet, name;
    for (size_t i = 0; i < count; i++) {
        if (!gvds_mysql_read(link, &packet, call))
            return false;
        statement->fields[i] = take_field(link, &packet, &name);
        if (packet.is_short)
            return gvds_mysql_reject(link, call);
        if (!columns)
            continue;
        struct gvds_column column = gvds_mysql_result_column(&statement->fields[i]);
        column.name = gvds_arena_text(arena, name.at, gvds_mysql_left(name));
        if (!column.name || !GVDS_APPEND(arena, *columns, column))
            return fail_for_memory(link);
    }
    return gvds_mysql_read(link, &packet, call);
}

bool gvds_mysql_read_fields(struct gvds_link *link, struct gvds_mysql_statement *statement,
                            size_t count, struct gvds_call *call)
{
    return read_fields(link, statement, count, NULL, NULL, call);
}

struct gvds_mysql_statement *gvds_mysql_read_prepared(struct gvds_link *link,
                                                      struct gvds_columns *columns,
                                                      struct gvds_arena *arena,
                                                      struct gvds_call *call)
{
    struct gvds_mysql_packet packet;
    if (!gvds_mysql_read(link, &packet, call))
        return NULL;
    struct gvds_mysql_statement *statement = calloc(1, sizeof *statement);
    if (!statement) {
        fail_for_memory(link);
        return NULL;
    }
    bool ok = gvds_mysql_take_integer(&packet, 1) == GVDS_MYSQL_OK;
    link->last_statement_id = statement->id = (uint32_t)gvds_mysql_take_integer(&packet, 4);
    size_t field_count = gvds_mysql_take_integer(&packet, 2);
    size_t param_count = gvds_mysql_take_integer(&packet, 2);
    ok = (ok && !packet.is_short) || gvds_mysql_reject(link, call);
    for (size_t i = 0; ok && param_count && i <= param_count; i++)
        ok = gvds_mysql_read(link, &packet, call);
    if (ok && (!field_count || read_fields(link, statement, field_count, columns, arena, call)))
        return statement;
    gvds_mysql_release(link, statement);
    return NULL;
}

void gvds_mysql_release(struct gvds_link *link, struct gvds_mysql_statement *statement)
{
    if (!statement)
        return;
    struct gvds_buffer *out = &link->stream.out;
    size_t place = gvds_mysql_begin(out, COM_STMT_CLOSE);
    gvds_mysql_put_integer(out, statement->id, 4);
    gvds_mysql_end(out, place);
    free(statement->fields);
    free(statement);
}

void gvds_mysql_remember(struct gvds_link *link, uint64_t key,
                         struct gvds_mysql_statement *statement)
{
    gvds_mysql_release(link, gvds_sql_prepared_add(&link->prepared, key, statement));
}

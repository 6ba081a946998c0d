/* CREATE TABLE and DROP TABLE. The declared columns are kept in the mapping's _meta. */
#include "backends/elasticsearch/elasticsearch.h"
#include "base/expr/cast.h"
#include "base/expr/scan.h"
#include "base/name.h"

enum {
    DEFAULT_FIELD_LIMIT = 1000
};

/* A term has at most 32,766 bytes, and a character at most four. */
#define KEYWORD "{\"type\":\"keyword\",\"ignore_above\":8191}"

static const struct {
    const char *mapping;
    bool can_be_key; /* equal values have equal text */
} kinds[GVDS_KIND_COUNT] = {
    [GVDS_BOOL] = {"{\"type\":\"boolean\"}", true},
    [GVDS_INT16] = {"{\"type\":\"short\"}", true},
    [GVDS_INT32] = {"{\"type\":\"integer\"}", true},
    [GVDS_INT64] = {"{\"type\":\"long\"}", true},
    [GVDS_DECIMAL] = {"{\"type\":\"double\"}", false},
    [GVDS_FLOAT32] = {"{\"type\":\"float\"}", false},
    [GVDS_FLOAT64] = {"{\"type\":\"double\"}", false},
    [GVDS_DATE] = {"{\"type\":\"date\",\"format\":\"strict_date\"}", true},
    [GVDS_TIME] = {KEYWORD, true},
    [GVDS_TIMESTAMP] = {"{\"type\":\"date\"}", true},
    [GVDS_TIMESTAMPTZ] = {"{\"type\":\"date\"}", true},
    [GVDS_TEXT] = {KEYWORD, true},
    [GVDS_CHAR] = {KEYWORD, true},
    [GVDS_BINARY] = {"{\"type\":\"binary\"}", true},
    [GVDS_UUID] = {KEYWORD, true},
    [GVDS_JSON] = {"{\"type\":\"object\",\"enabled\":false}", false},
    [GVDS_INTERVAL] = {KEYWORD, false},
};

static bool refuse(struct gvds_diag *diag, const char *what)
{
    return gvds_fail(diag, GVDS_STATE_UNSUPPORTED, "Elasticsearch cannot enforce %s", what);
}

static bool check_table(const struct gvds_definition *definition, struct gvds_diag *diag)
{
    const struct gvds_table *table = definition->subject->table;
    if (definition->checks.count || table->foreign_keys.count)
        return refuse(diag, definition->checks.count ? "CHECK" : "a foreign key");
    GVDS_EACH(value, definition->defaults)
        if (*value)
            return refuse(diag, "DEFAULT");
    GVDS_EACH(index, table->indexes) {
        if (!index->primary || index->columns.count != 1)
            return refuse(diag, index->primary ? "a primary key of several columns" : "UNIQUE");
        struct gvds_type type = table->columns.items[index->columns.items[0]].type;
        if (!kinds[type.kind].can_be_key && !(type.kind == GVDS_DECIMAL && type.length))
            return refuse(diag, "a primary key of this type");
    }
    GVDS_EACH(column, table->columns) {
        if (column->flags & (GVDS_COLUMN_AUTO | GVDS_COLUMN_READ_ONLY))
            return refuse(diag, "a generated column");
        if (strcmp(column->name, "_id") == 0 || strcmp(column->name, "_doc") == 0)
            return gvds_fail(diag, GVDS_STATE_COLUMN_EXISTS,
                             "every index has the column %s already", column->name);
    }
    return true;
}

static void write_declaration(struct gvds_buffer *out, const struct gvds_column *column,
                              bool is_key)
{
    es_write_comma(out);
    gvds_buffer_add_string(out, "{\"name\":");
    es_write_string(out, gvds_string(column->name));
    gvds_buffer_format(out, ",\"type\":\"%s\"", gvds_kind_name(column->type.kind));
    if (column->type.length)
        gvds_buffer_format(out, ",\"length\":%d,\"scale\":%d", column->type.length,
                           column->type.scale);
    if (is_key || column->flags & GVDS_COLUMN_NOT_NULL)
        gvds_buffer_add_string(out, ",\"not_null\":true");
    gvds_buffer_add_string(out, is_key ? ",\"primary_key\":true}" : "}");
}

static bool write_index(const struct gvds_table *table, struct gvds_value *body,
                        struct gvds_arena *arena)
{
    const struct gvds_index *primary = gvds_table_primary_key(table);
    struct gvds_buffer out = {0};
    gvds_buffer_add_char(&out, '{');
    if (table->columns.count > DEFAULT_FIELD_LIMIT / 2)
        gvds_buffer_format(&out, "\"settings\":{\"index.mapping.total_fields.limit\":%zu},",
                           table->columns.count * 2);
    gvds_buffer_add_string(&out, "\"mappings\":{\"_meta\":{\"gvds\":{\"columns\":[");
    for (size_t i = 0; i < table->columns.count; i++)
        write_declaration(&out, &table->columns.items[i],
                          primary && primary->columns.items[0] == i);
    gvds_buffer_add_string(&out, "]}},\"properties\":{");
    GVDS_EACH(column, table->columns) {
        es_write_comma(&out);
        es_write_string(&out, gvds_string(column->name));
        gvds_buffer_format(&out, ":%s", kinds[column->type.kind].mapping);
    }
    gvds_buffer_add_string(&out, "}}}");
    return es_buffer_finish(&out, GVDS_JSON, body, arena);
}

/* Refuses all that the server would take for a pattern, a list, date arithmetic or an API. */
static bool names_one_index(const char *name)
{
    return name[0] && !strchr("_-+", name[0]) && !strpbrk(name, "*,<>:/\\?#| \"") &&
           strspn(name, ".") < strlen(name);
}

bool es_compile_definition(struct es_program *program, struct gvds_arena *arena,
                           struct gvds_diag *diag)
{
    const struct gvds_definition *definition = &program->request->definition;
    bool is_create = program->request->kind == GVDS_REQUEST_CREATE_TABLE;
    if (!is_create && program->request->kind != GVDS_REQUEST_DROP_TABLE)
        return gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                         "Elasticsearch can create and drop only tables");
    if (definition->schema && !gvds_name_equal(definition->schema, "main"))
        return gvds_fail(diag, GVDS_STATE_NO_SUCH_SCHEMA, "the only schema is main, not %s",
                         definition->schema);
    if (!names_one_index(definition->name))
        return gvds_fail(diag, GVDS_STATE_SYNTAX, "\"%s\" cannot be the name of an index",
                         definition->name);
    char *name = gvds_arena_string(arena, definition->name);
    if (!name || (is_create && !(check_table(definition, diag) &&
                                 write_index(definition->subject->table, &program->body, arena))))
        return false;
    for (char *at = name; *at; at++) /* the server allows no capitals */
        *at = gvds_ascii_lower(*at);
    program->index = name;
    program->base.text = gvds_arena_format(arena, "%s /%s%s%.*s", is_create ? "PUT" : "DELETE",
                                           name, is_create ? " " : "", ES_SHOW(program->body));
    return program->base.text;
}

bool es_run_definition(struct gvds_link *link, struct gvds_call *call)
{
    const struct es_program *program = link->run.program;
    struct es_http *http = &link->http;
    bool is_create = program->request->kind == GVDS_REQUEST_CREATE_TABLE;
    es_http_begin(http, program->index, "");
    gvds_buffer_add(&http->body, program->body.bytes, program->body.size);
    if (!es_http_send(http, is_create ? "PUT" : "DELETE", ES_WRITES, call) ||
        !es_http_receive(http, call))
        return false;
    const char *needless =
        is_create ? "resource_already_exists_exception" : "index_not_found_exception";
    return (program->request->definition.if_needed &&
            es_has(es_get(http->reply, "error"), "type", needless)) ||
           es_http_check(http, call);
}

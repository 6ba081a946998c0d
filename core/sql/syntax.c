#include "core/sql/syntax.h"

#include "base/expr/scan.h"

size_t gvds_syntax_param_count(const struct gvds_syntax *syntax)
{
    return syntax->param_count;
}

const struct gvds_syntax *gvds_syntax_derive(const struct gvds_syntax *create,
                                             enum gvds_request_kind kind, const char *source,
                                             const struct gvds_table *table,
                                             struct gvds_arena *arena)
{
    struct gvds_syntax syntax = {
        create->text,
        create->size,
        .verb = create->verb,
        .kind = kind,
        .target = {.position = create->target.position,
                   .table = {{source, true}, {table->schema, true}, {table->name, false}, false}},
    };
    if (kind == GVDS_REQUEST_INSERT) {
        syntax.select = create->select;
        syntax.param_count = create->param_count;
        GVDS_EACH(column, table->columns) {
            struct gvds_node *node = GVDS_NEW(arena, struct gvds_node);
            if (!node || !GVDS_APPEND(arena, syntax.write.columns, node) ||
                !GVDS_APPEND(arena, node->path, (struct gvds_name){column->name, true}))
                return NULL;
            node->kind = GVDS_NODE_COLUMN;
        }
    }
    return gvds_arena_copy(arena, &syntax, sizeof syntax);
}

bool gvds_select_has_clauses(const struct gvds_select *select)
{
    return select->with.count || select->order.count || select->limit || select->offset ||
           select->lock;
}

struct gvds_name gvds_path_join(struct gvds_names path, size_t first, struct gvds_arena *arena)
{
    struct gvds_name name = path.items[first];
    for (size_t i = first + 1; i < path.count && name.text; i++) {
        name.text = gvds_arena_format(arena, "%s.%s", name.text, path.items[i].text);
        name.quoted |= path.items[i].quoted;
    }
    return name;
}

void gvds_syntax_locate(const struct gvds_syntax *syntax, size_t position, struct gvds_diag *diag,
                        size_t first)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < position; i++) {
        if (syntax->text[i] == '\n') {
            line++;
            column = 1;
        } else if (!gvds_utf8_continues(syntax->text[i])) {
            column++;
        }
    }
    gvds_diag_prefix(diag, first, "line %zu, column %zu: ", line, column);
}

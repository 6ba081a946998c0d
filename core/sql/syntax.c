#include "core/sql/syntax.h"

#include "base/expr/scan.h"

size_t gvds_syntax_param_count(const struct gvds_syntax *syntax)
{
    return syntax->param_count;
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

/* EXPLAIN: a line for each step, with its inputs indented below it. */
#include <inttypes.h>

#include "core/exec/operator.h"
#include "core/plan/show.h"
#include "core/session/freshness.h"

struct explainer {
    struct gvds_batch *lines;
    struct gvds_buffer line;
    bool is_timed, has_failed;
};

static const struct gvds_exprs no_columns;

static void end_line(struct explainer *explainer)
{
    struct gvds_value text = gvds_bytes(GVDS_TEXT, explainer->line.bytes, explainer->line.size);
    explainer->has_failed |=
        explainer->line.failed || !gvds_batch_add_copy(explainer->lines, &text);
    gvds_buffer_clear(&explainer->line);
}

static void add_list(struct gvds_buffer *out, const char *heading, struct gvds_exprs exprs,
                     const char *separator, struct gvds_exprs columns)
{
    gvds_buffer_add_string(out, exprs.count ? heading : "");
    gvds_show_list(out, exprs, separator, columns);
}

static void describe_join(struct gvds_buffer *out, const struct gvds_node *node)
{
    const struct gvds_exprs *keys = node->keys;
    gvds_buffer_add_string(out, keys[GVDS_BUILD].count ? "Hash join" : "Nested loop join");
    if (node->keeps[GVDS_PROBE] || node->keeps[GVDS_BUILD])
        gvds_buffer_format(out, ", keeping %s",
                           !node->keeps[GVDS_BUILD]  ? "the first"
                           : node->keeps[GVDS_PROBE] ? "both"
                                                     : "the second");
    for (size_t i = 0; i < keys[GVDS_BUILD].count; i++)
        for (size_t side = 0; side < 2; side++) {
            gvds_buffer_add_string(out, side ? " = " : i ? " AND " : ": ");
            gvds_show_expr(out, keys[side].items[i], node->inputs.items[side]->columns);
        }
    add_list(out, " where ", node->exprs, " AND ", node->columns);
}

static void describe_order(struct gvds_buffer *out, const struct gvds_node *node)
{
    gvds_buffer_add_string(out, node->kind == GVDS_NODE_SORT ? "Sort: " : "Limit:");
    GVDS_EACH(key, node->order) {
        gvds_buffer_add_string(out, key > node->order.items ? ", " : "");
        gvds_show_expr(out, key->expr, node->inputs.items[0]->columns);
        gvds_buffer_add_string(out, key->descending ? " DESC" : "");
    }
    if (node->limit) {
        gvds_buffer_add_string(out, node->order.count ? "; top " : " ");
        gvds_show_expr(out, node->limit, no_columns);
    }
    if (node->offset) {
        gvds_buffer_add_string(out, " after ");
        gvds_show_expr(out, node->offset, no_columns);
    }
}

static void describe(struct gvds_buffer *out, const struct gvds_node *node)
{
    struct gvds_exprs input = node->inputs.count ? node->inputs.items[0]->columns : no_columns;
    switch (node->kind) {
    case GVDS_NODE_SCAN:
        gvds_buffer_format(out, "Source %s: %s", node->source->name, node->program->text);
        if (node->look_up) {
            gvds_buffer_add_string(out, "; narrowed to the other side's keys of ");
            gvds_show_expr(out, node->look_up->column, no_columns);
            gvds_buffer_add_string(out, ", if they are few");
        }
        break;
    case GVDS_NODE_OVERLAY:
        gvds_buffer_add_string(out, "Pending writes");
        break;
    case GVDS_NODE_VALUES:
        gvds_buffer_format(out, "Values: %zu row%s", node->row_count,
                           node->row_count == 1 ? "" : "s");
        break;
    case GVDS_NODE_FILTER:
        add_list(out, "Filter: ", node->exprs, " AND ", input);
        break;
    case GVDS_NODE_PROJECT:
        gvds_buffer_add_string(out, "Project");
        add_list(out, ": ", node->exprs, ", ", input);
        break;
    case GVDS_NODE_JOIN:
        describe_join(out, node);
        break;
    case GVDS_NODE_AGGREGATE:
        gvds_buffer_add_string(out, "Aggregate");
        add_list(out, ": ", node->aggregates, ", ", input);
        add_list(out, " by ", node->exprs, ", ", input);
        break;
    case GVDS_NODE_SORT:
    case GVDS_NODE_LIMIT:
        describe_order(out, node);
        break;
    case GVDS_NODE_APPEND:
        gvds_buffer_add_string(out, "Append");
        break;
    case GVDS_NODE_SET:
        gvds_buffer_format(out, "%s%s", node->set == GVDS_SET_EXCEPT ? "Except" : "Intersect",
                           node->all ? " all" : "");
        break;
    }
}

static void explain_operator(struct explainer *explainer, const struct gvds_operator *op, int depth)
{
    gvds_buffer_format(&explainer->line, "%*s", 2 * depth, "");
    describe(&explainer->line, op->node);
    if (explainer->is_timed)
        gvds_buffer_format(&explainer->line,
                           "  (estimated %" PRId64 " rows; %" PRId64 " rows in %" PRId64
                           ".%03d ms)",
                           op->node->rows < 1e18 ? (int64_t)op->node->rows : INT64_MAX, op->rows,
                           op->time_us / 1000, (int)(op->time_us % 1000));
    end_line(explainer);
    for (size_t i = 0; i < op->node->inputs.count; i++)
        explain_operator(explainer, op->inputs[i], depth + 1);
}

static void explain_step(struct explainer *explainer, const struct gvds_run *run, size_t index)
{
    const struct gvds_bound *bound = run->plan->bound;
    const struct gvds_write_step *step = &run->plan->steps.items[index];
    gvds_buffer_format(&explainer->line, "Source %s: ", bound->source->name);
    if (step->program)
        gvds_buffer_add_string(&explainer->line, step->program->text);
    else
        gvds_buffer_format(&explainer->line, "store by key in %s, unless changed meanwhile",
                           bound->request.write.target->table->name);
    end_line(explainer);
    if (step->root)
        explain_operator(explainer, run->step_roots.items[index], 1);
}

bool gvds_explain(const struct gvds_session *session, const struct gvds_run *run,
                  struct gvds_batch *lines)
{
    struct explainer explainer = {lines, .is_timed = run->is_timed};
    if (run->root)
        explain_operator(&explainer, run->root, 0);
    for (size_t i = 0; i < run->plan->steps.count; i++)
        explain_step(&explainer, run, i);
    GVDS_EACH(computed, run->plan->computed) {
        gvds_buffer_format(&explainer.line, "Parameter $%zu: ", computed->param + 1);
        gvds_show_expr(&explainer.line, computed->expr, no_columns);
        end_line(&explainer);
    }
    for (size_t i = 0; i < run->subqueries.count; i++) {
        gvds_buffer_format(&explainer.line, "Subquery #%zu", i + 1);
        end_line(&explainer);
        explain_operator(&explainer, gvds_subquery_root(run->subqueries.items[i]), 1);
    }
    if (run->root) {
        gvds_buffer_add_string(&explainer.line, "Cache: ");
        gvds_cache_explain(&explainer.line, session, run->plan);
        end_line(&explainer);
    }
    gvds_buffer_free(&explainer.line);
    return !explainer.has_failed;
}

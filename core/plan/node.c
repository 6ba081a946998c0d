#include "core/plan/planner.h"

double gvds_estimate_filtered(double rows, struct gvds_exprs conditions)
{
    GVDS_EACH(condition, conditions)
        rows *= (*condition)->op == GVDS_OP_EQ ? 0.02 : 0.3;
    return rows < 1 ? 1 : rows;
}

bool gvds_node_add_input(struct gvds_planner *planner, struct gvds_node *node,
                         struct gvds_node *input)
{
    if (!node || !input)
        return false;
    node->is_correlated |= input->is_correlated;
    return GVDS_APPEND(planner->arena, node->inputs, input);
}

struct gvds_node *gvds_node_over(struct gvds_planner *planner, enum gvds_node_kind kind,
                                 struct gvds_node *input)
{
    struct gvds_node *node = GVDS_NEW(planner->arena, struct gvds_node);
    if (!gvds_node_add_input(planner, node, input))
        return NULL;
    node->kind = kind;
    node->rows = input->rows;
    node->columns = input->columns;
    node->columns.capacity = node->columns.count; /* so that appending leaves the input's alone */
    return node;
}

struct gvds_node *gvds_node_values(struct gvds_planner *planner, struct gvds_exprs columns,
                                   size_t row_count, struct gvds_exprs values)
{
    struct gvds_node *node = GVDS_NEW(planner->arena, struct gvds_node);
    if (!node)
        return NULL;
    *node = (struct gvds_node){GVDS_NODE_VALUES, columns, .rows = (double)row_count,
                               .row_count = row_count};
    return gvds_localize_all(planner, node, (struct gvds_exprs){0}, values, &node->exprs) ? node
                                                                                          : NULL;
}

struct gvds_node *gvds_node_filter(struct gvds_planner *planner, struct gvds_node *input,
                                   struct gvds_exprs conditions)
{
    if (!conditions.count)
        return input;
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_FILTER, input);
    if (!node || !gvds_localize_all(planner, node, input->columns, conditions, &node->exprs))
        return NULL;
    node->rows = gvds_estimate_filtered(input->rows, conditions);
    return node;
}

static struct gvds_node *unless_identity(struct gvds_node *project)
{
    struct gvds_node *input = project->inputs.items[0];
    bool is_identity = project->exprs.count == input->columns.count;
    for (size_t i = 0; is_identity && i < project->exprs.count; i++)
        is_identity =
            project->exprs.items[i]->op == GVDS_OP_SLOT && project->exprs.items[i]->index == i;
    return is_identity ? input : project;
}

struct gvds_node *gvds_node_project(struct gvds_planner *planner, struct gvds_node *input,
                                    struct gvds_exprs outputs)
{
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_PROJECT, input);
    if (!node || !gvds_localize_all(planner, node, input->columns, outputs, &node->exprs))
        return NULL;
    node->columns = outputs;
    return unless_identity(node);
}

static bool add_slot(struct gvds_planner *planner, struct gvds_node *node, size_t place)
{
    struct gvds_expr *column = node->inputs.items[0]->columns.items[place];
    struct gvds_expr *slot = gvds_expr_slot(planner->arena, column->type, place);
    return slot && GVDS_APPEND(planner->arena, node->exprs, slot);
}

struct gvds_node *gvds_node_pick(struct gvds_planner *planner, struct gvds_node *input,
                                 struct gvds_indexes places)
{
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_PROJECT, input);
    if (!node)
        return NULL;
    node->columns = (struct gvds_exprs){0};
    GVDS_EACH(place, places)
        if (!add_slot(planner, node, *place) ||
            !GVDS_APPEND(planner->arena, node->columns, input->columns.items[*place]))
            return NULL;
    return unless_identity(node);
}

struct gvds_node *gvds_node_distinct(struct gvds_planner *planner, struct gvds_node *input)
{
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_AGGREGATE, input);
    for (size_t place = 0; node && place < input->columns.count; place++)
        if (!add_slot(planner, node, place))
            return NULL;
    return node;
}

struct gvds_node *gvds_node_aggregate(struct gvds_planner *planner, struct gvds_node *input,
                                      struct gvds_exprs groups, struct gvds_exprs aggregates)
{
    struct gvds_node *node = gvds_node_over(planner, GVDS_NODE_AGGREGATE, input);
    if (!node || !gvds_localize_all(planner, node, input->columns, groups, &node->exprs) ||
        !gvds_localize_all(planner, node, input->columns, aggregates, &node->aggregates))
        return NULL;
    node->rows = groups.count ? input->rows / 10 + 1 : 1;
    node->columns = (struct gvds_exprs){0};
    return GVDS_EXTEND(planner->arena, node->columns, groups) &&
                   GVDS_EXTEND(planner->arena, node->columns, aggregates)
               ? node
               : NULL;
}

/* INTERSECT and EXCEPT: the second input's rows are counted, and the first's use them up. */
#include "core/exec/operator.h"
#include "core/exec/row_table.h"

struct set {
    struct gvds_operator op;
    bool is_loaded;
    struct gvds_row_table rows;
    struct gvds_arena arena;
    struct GVDS_LIST(int64_t) counts; /* for each of `rows` */
};

static int64_t *count_of(struct set *set, const struct gvds_value *row)
{
    size_t index;
    bool is_new;
    return gvds_row_table_include(&set->rows, row, &index, &is_new) &&
                   (!is_new || GVDS_APPEND(&set->arena, set->counts, 0))
               ? &set->counts.items[index]
               : NULL;
}

static bool load(struct set *set)
{
    const struct gvds_batch *input;
    set->rows.key_width = set->rows.rows.width = set->op.out.width;
    while ((input = gvds_operator_next(set->op.inputs[1])) && input->count)
        for (size_t i = 0; i < input->count; i++) {
            int64_t *count = count_of(set, gvds_batch_row(input, i));
            if (!count)
                return false;
            *count = set->op.node->all ? *count + 1 : 1;
        }
    set->is_loaded = true;
    return input;
}

static bool passes(const struct gvds_node *node, int64_t *count)
{
    bool is_in_both = *count > 0;
    if (node->set == GVDS_SET_INTERSECT || node->all)
        *count -= is_in_both;
    else
        *count = 1; /* so that EXCEPT gives each row once */
    return is_in_both == (node->set == GVDS_SET_INTERSECT);
}

static const struct gvds_batch *next(struct gvds_operator *op)
{
    struct set *set = (struct set *)op;
    if (!set->is_loaded && !load(set))
        return NULL;
    while (!op->out.count) {
        const struct gvds_batch *input = gvds_operator_next(op->inputs[0]);
        if (!input || !input->count)
            return input;
        for (size_t i = 0; i < input->count; i++) {
            const struct gvds_value *row = gvds_batch_row(input, i);
            int64_t *count = count_of(set, row);
            if (!count || (passes(op->node, count) && !gvds_batch_add_borrowed(&op->out, row)))
                return NULL;
        }
    }
    return &op->out;
}

static void reset(struct gvds_operator *op, enum gvds_reset reset)
{
    struct set *set = (struct set *)op;
    (void)reset;
    gvds_row_table_free(&set->rows);
    gvds_arena_free(&set->arena);
    *set = (struct set){.op = *op};
}

const struct gvds_operator_class gvds_set_class = {sizeof(struct set), true, .next = next,
                                                   .reset = reset};

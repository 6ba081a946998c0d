/* What follows FROM: tables, native text, derived tables, set operations and joins. */
#include "backends/sql/writer.h"
#include "base/name.h"

enum {
    MAX_BRANCHES = 400 /* SQLite takes 500 */
};

static const char *skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n(");
        bool is_line = strncmp(text, "--", 2) == 0;
        if (!is_line && strncmp(text, "/*", 2) != 0)
            return text;
        const char *end = strstr(text + 2, is_line ? "\n" : "*/");
        if (!end)
            return text;
        text = end + (is_line ? 1 : 2);
    }
}

bool gvds_sql_is_select(const char *text)
{
    text = skip_blanks(text);
    char word[sizeof "select"] = "";
    size_t size = strcspn(text, " \t\r\n(*");
    if (size >= sizeof word)
        return false;
    memcpy(word, text, size);
    /* WITH is left out: it may hide a write, which only the whole statement may be. */
    return gvds_name_equal(word, "select");
}

/* Whether the columns of native text keep their names inside a derived table. */
static bool has_plain_names(const struct gvds_table *table)
{
    enum {
        MAX_NAME_BYTES = 63,
        MAX_COMPARED = 200,
    };
    if (table->columns.count > MAX_COMPARED)
        return false;
    GVDS_EACH(column, table->columns) {
        size_t size = strlen(column->name);
        if (!size || size > MAX_NAME_BYTES || column->name[size - 1] == ' ')
            return false;
        for (const struct gvds_column *other = table->columns.items; other < column; other++)
            if (gvds_name_equal(other->name, column->name))
                return false;
    }
    return true;
}

static void put_native(struct gvds_sql_writer *writer, const struct gvds_relation *relation)
{
    const char *text = relation->native_text;
    size_t size = strlen(text);
    while (size && strchr("; \t\r\n", text[size - 1]))
        size--;
    if (!gvds_sql_is_select(text) || memchr(text, ';', size) || !has_plain_names(relation->table))
        gvds_sql_refuse(writer, "this native text inside a query");
    gvds_buffer_add(&writer->out, text, size);
    gvds_sql_put(writer, "\n"); /* ends any comment */
}

static void put_values(struct gvds_sql_writer *writer, const struct gvds_relation *relation)
{
    size_t width = relation->table->columns.count;
    if (!relation->values.count || relation->values.count > width * MAX_BRANCHES) {
        gvds_sql_refuse(writer, "VALUES with this many rows");
        return;
    }
    for (size_t first = 0; first < relation->values.count; first += width) {
        struct gvds_query row = {.outputs = {relation->values.items + first, width, 0}};
        gvds_sql_put(writer, first ? " UNION ALL " : "");
        gvds_sql_put_query(writer, &row, GVDS_SQL_IN_FROM);
    }
}

static void put_branch(struct gvds_sql_writer *writer, const struct gvds_query *branch,
                       enum gvds_sql_place place)
{
    bool has_tail = branch->order.count || branch->limit || branch->offset || branch->lock;
    writer->depth += has_tail ? GVDS_SQL_QUERY_DEPTH : 0;
    gvds_sql_put(writer, has_tail ? "SELECT * FROM (" : "");
    gvds_sql_put_query(writer, branch, place);
    gvds_sql_put(writer, has_tail ? ") AS branch" : "");
    writer->depth -= has_tail ? GVDS_SQL_QUERY_DEPTH : 0;
}

static void put_set(struct gvds_sql_writer *writer, const struct gvds_relation *relation)
{
    static const char *const names[] = {[GVDS_SET_UNION] = " UNION ",
                                        [GVDS_SET_INTERSECT] = " INTERSECT ",
                                        [GVDS_SET_EXCEPT] = " EXCEPT "};
    bool only_appends = relation->all && relation->set == GVDS_SET_UNION;
    if (relation->branches.count > MAX_BRANCHES ||
        (relation->all && !only_appends && !gvds_sql_has(writer, GVDS_SQL_HAS_FULL_QUERIES)))
        gvds_sql_refuse(writer, "this set operation");
    GVDS_EACH(branch, relation->branches) {
        if (branch != relation->branches.items) {
            gvds_sql_put(writer, names[relation->set]);
            gvds_sql_put(writer, relation->all ? "ALL " : "");
        }
        put_branch(writer, *branch, only_appends ? GVDS_SQL_IN_FROM : GVDS_SQL_IN_SET);
    }
}

/* The source brings each column of several branches to one type, which must change no value. */
static void check_merged_columns(struct gvds_sql_writer *writer,
                                 const struct gvds_relation *relation)
{
    for (size_t i = 0; i < relation->table->columns.count; i++) {
        struct gvds_expr column = {.op = GVDS_OP_COLUMN,
                                   .type = relation->table->columns.items[i].type,
                                   .relation = relation,
                                   .index = i};
        if (column.type.kind == GVDS_JSON || column.type.kind == GVDS_CHAR ||
            (writer->dialect->can_show && !writer->dialect->can_show(&column)))
            gvds_sql_refuse(writer, "merging columns of this type");
    }
}

/* Whether the condition equates something of one side with something of the other. */
static bool pairs_sides(const struct gvds_expr *condition, const struct gvds_relation *join)
{
    if (condition->op != GVDS_OP_EQ)
        return false;
    const struct gvds_expr *a = condition->args.items[0], *b = condition->args.items[1];
    bool is_a_left = gvds_sql_reads(a, join->left), is_b_left = gvds_sql_reads(b, join->left);
    return is_a_left != is_b_left && gvds_sql_reads(a, join->right) == is_b_left &&
           gvds_sql_reads(b, join->right) == is_a_left;
}

static void check_join(struct gvds_sql_writer *writer, const struct gvds_relation *join)
{
    bool (*can_seek)(const struct gvds_expr *) = writer->dialect->can_seek;
    bool has_pair = false, seeks = !can_seek;
    GVDS_EACH(condition, join->conditions) {
        if (!pairs_sides(*condition, join))
            continue;
        has_pair = true;
        GVDS_EACH(operand, (*condition)->args)
            seeks = seeks || (can_seek(*operand) && (join->join == GVDS_JOIN_INNER ||
                                                     gvds_sql_reads(*operand, join->right)));
    }
    /* PostgreSQL too runs a full join only on an equality. */
    if (join->join == GVDS_JOIN_FULL && !(has_pair && gvds_sql_has(writer, GVDS_SQL_HAS_FULL_JOIN)))
        gvds_sql_refuse(writer, "this FULL JOIN");
    if (has_pair && !seeks)
        gvds_sql_refuse(writer, "a join that would compare every pair of rows");
}

static void put_join(struct gvds_sql_writer *writer, const struct gvds_relation *join)
{
    static const char *const names[] = {[GVDS_JOIN_INNER] = " JOIN ",
                                        [GVDS_JOIN_LEFT] = " LEFT JOIN ",
                                        [GVDS_JOIN_FULL] = " FULL JOIN "};
    bool is_nested = join->right->kind == GVDS_RELATION_JOIN;
    check_join(writer, join);
    gvds_sql_put_from(writer, join->left);
    gvds_sql_put(writer, names[join->join]);
    writer->depth += is_nested ? GVDS_SQL_EXPR_DEPTH : 0;
    gvds_sql_put(writer, is_nested ? "(" : "");
    gvds_sql_put_from(writer, join->right);
    gvds_sql_put(writer, is_nested ? ")" : "");
    writer->depth -= is_nested ? GVDS_SQL_EXPR_DEPTH : 0;
    gvds_sql_put(writer, join->conditions.count ? "" : " ON 1 = 1");
    gvds_sql_put_filters(writer, " ON ", join->conditions);
}

static void put_table(struct gvds_sql_writer *writer, const struct gvds_table *table)
{
    const struct gvds_table *target = writer->target ? writer->target->table : NULL;
    bool is_insert = writer->program->request->kind == GVDS_REQUEST_INSERT;
    if (target && !is_insert && !gvds_sql_has(writer, GVDS_SQL_HAS_STABLE_TARGET) &&
        (table->is_view || target->is_view || strcmp(table->name, target->name) == 0))
        gvds_sql_refuse(writer, "a subquery that may read the table being changed");
    gvds_sql_put_table(writer, table->schema, table->name);
}

void gvds_sql_put_from(struct gvds_sql_writer *writer, const struct gvds_relation *relation)
{
    if (relation->kind == GVDS_RELATION_JOIN) {
        put_join(writer, relation);
        return;
    }
    if (++writer->tables > writer->dialect->max_tables)
        gvds_sql_refuse(writer, "so many tables");
    gvds_sql_put(writer, relation->kind == GVDS_RELATION_TABLE ? "" : "(");
    if (relation->kind == GVDS_RELATION_TABLE)
        put_table(writer, relation->table);
    else if (relation->kind == GVDS_RELATION_NATIVE)
        put_native(writer, relation);
    else if (relation->kind == GVDS_RELATION_DERIVED)
        gvds_sql_put_query(writer, relation->query, GVDS_SQL_IN_FROM);
    else if (relation->kind == GVDS_RELATION_VALUES)
        put_values(writer, relation);
    else
        put_set(writer, relation);
    if (relation->kind == GVDS_RELATION_VALUES || relation->kind == GVDS_RELATION_SET)
        check_merged_columns(writer, relation);
    gvds_sql_put(writer, relation->kind == GVDS_RELATION_TABLE ? " " : ") ");
    gvds_sql_put_alias(writer, relation);
}

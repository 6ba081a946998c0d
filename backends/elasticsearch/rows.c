/* From hits to rows. */
#include "backends/elasticsearch/elasticsearch.h"
#include "base/expr/forms.h"

bool es_rows_prepare(struct gvds_link *link)
{
    struct es_run *run = &link->run;
    struct gvds_indexes outputs = run->program->outputs;
    run->places = GVDS_NEW_ARRAY(&link->arena, size_t, outputs.count);
    for (size_t i = 0; run->places && i < outputs.count; i++) {
        const struct gvds_column *column = &run->program->table->columns.items[outputs.items[i]];
        if (es_column_traits(column).role == ES_FIELD &&
            !es_finder_add(&run->finder, column->name, &run->places[i], &link->arena))
            return false;
    }
    return run->places && es_finder_ready(&run->finder, &link->arena);
}

/* Several indexes or routings may hold the same id, but a write knows a row by its id alone. */
static bool check_distinct(struct gvds_link *link, struct gvds_value id, struct gvds_diag *diag)
{
    struct es_run *run = &link->run;
    if (es_table_traits(run->program->table).is_direct)
        return true;
    if (gvds_fields_find(&run->ids, id.bytes, id.size))
        return gvds_fail(diag, GVDS_STATE_CARDINALITY,
                         "several documents of %s have the id %.*s; write to one index at a time",
                         run->program->index, ES_SHOW(id));
    return gvds_fields_note(&run->ids, id.bytes, id.size, 0, &link->arena);
}

static bool read_record(struct gvds_link *link, const struct es_node *hit, struct gvds_value *value,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    const struct es_node *source = es_get(hit, "_source");
    struct es_record record = {
        .id = es_text(hit, "_id"),
        .source = source ? source->written : gvds_string("{}"),
        .index = es_text(hit, "_index"),
        .routing = es_text(hit, "_routing"),
        .seq_no = es_integer(hit, "_seq_no", -1),
        .primary_term = es_integer(hit, "_primary_term", 0),
    };
    return check_distinct(link, record.id, diag) && es_record_seal(&record, value, arena);
}

static bool read_field(struct gvds_link *link, const struct es_node *hit, size_t output,
                       struct gvds_value *value, struct gvds_arena *arena, struct gvds_diag *diag)
{
    struct es_run *run = &link->run;
    const struct gvds_table *table = run->program->table;
    const struct es_found *found = &run->finder.found[run->places[output]];
    size_t column = run->program->outputs.items[output];
    uint32_t misfit;
    if (!es_field_read(&table->columns.items[column], found, value, &misfit, arena))
        return false;
    if (!misfit)
        return true;
    struct gvds_value id = es_text(hit, "_id");
    run->outcome->is_stale = true;
    return es_note_misfits(link->site, table, hit) &&
           es_field_fail(table, column, &id, found, diag);
}

static struct gvds_value read_score(const struct es_node *hit)
{
    struct gvds_value text = es_text(hit, "_score");
    double score;
    return gvds_read_float(gvds_scanner_of(&text), GVDS_FLOAT64, &score) == GVDS_READ_OK
               ? gvds_real(GVDS_FLOAT64, score)
               : GVDS_NULL;
}

static bool read_output(struct gvds_link *link, const struct es_node *hit,
                        const struct es_node *source, size_t output, struct gvds_value *value,
                        struct gvds_arena *arena, struct gvds_diag *diag)
{
    const struct es_program *program = link->run.program;
    const struct gvds_column *column =
        &program->table->columns.items[program->outputs.items[output]];
    enum es_role role = es_column_traits(column).role;
    if (role == ES_RECORD)
        return read_record(link, hit, value, arena, diag);
    if (role == ES_ID || role == ES_INDEX)
        *value = es_text(hit, role == ES_ID ? "_id" : "_index");
    else if (role == ES_SCORE)
        *value = read_score(hit);
    else if (!source && gvds_is_null(&program->body))
        return gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                         "%s keeps no _source, so only _id can be read", program->index);
    else if (role == ES_DOC)
        *value = source ? source->written : GVDS_NULL;
    else if (!read_field(link, hit, output, value, arena, diag))
        return false;
    return gvds_value_keep(value, arena);
}

static bool report_left_out(struct gvds_link *link, const struct es_node *source,
                            struct gvds_diag *diag)
{
    struct es_run *run = &link->run;
    const struct gvds_table *table = run->program->table;
    struct gvds_fields *names = &run->left_out;
    size_t known = names->list.count;
    if (known < GVDS_NAMED_FIELDS && !es_find_others(&run->finder, source, names, &link->arena))
        return false;
    for (size_t i = known; i < names->list.count && i < GVDS_NAMED_FIELDS; i++) {
        gvds_warn(diag, GVDS_STATE_WARNING,
                  "%s has a field that is not among these columns: \"%s\"", table->name,
                  names->list.items[i].name);
        /* In a lax index it may never be mapped, and asking again would not help. */
        run->outcome->is_stale |= !es_table_traits(table).is_lax;
    }
    return true;
}

bool es_rows_add(struct gvds_link *link, const struct es_node *hit, struct gvds_batch *rows,
                 struct gvds_call *call)
{
    const struct es_node *source = es_get(hit, "_source");
    struct gvds_value *row =
        es_find(&link->run.finder, source, &rows->arena) ? gvds_batch_add(rows) : NULL;
    for (size_t i = 0; row && i < link->run.program->outputs.count; i++) {
        if (!read_output(link, hit, source, i, &row[i], &rows->arena, &call->diag)) {
            rows->count--;
            return false;
        }
    }
    return row && (!link->run.program->is_star || report_left_out(link, source, &call->diag));
}

/* What Redis can be asked, and the programs that ask it. */
#include <hiredis/sds.h>

#include "backends/redis/redis.h"
#include "base/name.h"

static enum gvds_push judge(const struct gvds_table *table, const struct gvds_condition *test)
{
    (void)table;
    return test->column == REDIS_KEY &&
                   (test->test == GVDS_TEST_IN || test->test == GVDS_TEST_PREFIX)
               ? GVDS_PUSH_EXACT
               : GVDS_PUSH_NEVER;
}

static bool names_keys(const struct gvds_relation *relation, struct gvds_exprs filters)
{
    struct gvds_arena arena = {0};
    struct gvds_condition condition;
    bool has_keys = gvds_condition_reduce(relation, filters, judge, &condition, &arena) &&
                    gvds_condition_has_keys(&condition, REDIS_KEY);
    gvds_arena_free(&arena);
    return has_keys;
}

static bool is_simple_write(const struct gvds_request *request)
{
    const struct gvds_write *write = &request->write;
    if (request->kind == GVDS_REQUEST_UPDATE &&
        (write->columns.count != 1 || write->columns.items[0] != REDIS_VALUE ||
         !write->values.items[0] || !gvds_expr_is_given(write->values.items[0])))
        return false;
    return !write->by_identity && names_keys(write->target, write->filters);
}

void redis_offer(struct gvds_site *site, const struct gvds_request *request,
                 struct gvds_reply *reply)
{
    (void)site;
    const struct gvds_relation *relation = gvds_document_offer(request, judge, reply);
    if (relation && request->kind != GVDS_REQUEST_SELECT && is_simple_write(request))
        reply->outputs = GVDS_PUSH_EXACT;
}

static bool keeps_link_as_it_is(const char *command)
{
    static const char *const changing[] = {
        "ASKING",   "AUTH",        "CLIENT",       "DISCARD",    "EXEC",         "HELLO",
        "MONITOR",  "MULTI",       "PSYNC",        "PSUBSCRIBE", "PUNSUBSCRIBE", "QUIT",
        "READONLY", "REPLCONF",    "RESET",        "SELECT",     "SSUBSCRIBE",   "SUBSCRIBE",
        "SYNC",     "UNSUBSCRIBE", "SUNSUBSCRIBE", "WATCH",
    };
    for (size_t i = 0; i < GVDS_COUNT(changing); i++)
        if (gvds_name_equal(command, changing[i]))
            return false;
    return true;
}

/* Words are quoted as they are for redis-cli. */
static bool compile_native(struct redis_program *program, const char *text,
                           struct gvds_arena *arena, struct gvds_diag *diag)
{
    int count = 0;
    sds *words = sdssplitargs(text, &count);
    bool ok = words && count;
    if (!ok)
        gvds_fail(diag, GVDS_STATE_SYNTAX, "the Redis command is empty, or has unbalanced quotes");
    else if (!keeps_link_as_it_is(words[0]))
        ok = gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                       "native() cannot run %s, which would change a shared connection", words[0]);
    for (int i = 0; ok && i < count; i++) {
        size_t size = sdslen(words[i]);
        char *word = gvds_arena_text(arena, words[i], size);
        ok = word && GVDS_APPEND(arena, program->words, gvds_bytes(GVDS_TEXT, word, size));
    }
    sdsfreesplitres(words, count);
    program->method = REDIS_NATIVE;
    program->base.text = text;
    return ok;
}

static bool has_prefix(const struct gvds_condition *condition)
{
    GVDS_EACH(part, condition->parts)
        if (condition->test == GVDS_TEST_AND && part->test == GVDS_TEST_PREFIX)
            return true;
    return condition->test == GVDS_TEST_PREFIX;
}

static const char *explain(const struct redis_program *program, struct gvds_arena *arena)
{
    const char *name = program->table->name;
    if (program->method == REDIS_WRITE)
        return gvds_arena_format(arena, "%s: %s, for each key", name,
                                 program->new_value ? "SET <key> <value> XX KEEPTTL" : "DEL <key>");
    if (program->method == REDIS_LOOK_UP)
        return gvds_arena_format(arena, "%s: MGET <keys>", name);
    return gvds_arena_format(arena, "%s: SCAN%s TYPE string%s", name,
                             has_prefix(&program->condition) ? " MATCH <prefix>*" : "",
                             program->needs_values ? "; MGET <keys>" : "");
}

static bool compile_outputs(struct redis_program *program, const struct gvds_query *query,
                            struct gvds_arena *arena)
{
    GVDS_EACH(output, query->outputs) {
        if (!GVDS_APPEND(arena, program->outputs, (*output)->index))
            return false;
        program->needs_values |= (*output)->index != REDIS_KEY;
    }
    return true;
}

struct gvds_program *redis_compile(struct gvds_site *site, const struct gvds_request *request,
                                   struct gvds_arena *arena, struct gvds_diag *diag)
{
    (void)site;
    if (gvds_request_is_definition(request->kind)) {
        gvds_fail(diag, GVDS_STATE_UNSUPPORTED,
                  "Redis has no CREATE or DROP: its tables are its databases, db0, db1 and so on");
        return NULL;
    }
    bool is_select = request->kind == GVDS_REQUEST_SELECT;
    const struct gvds_relation *relation = is_select ? request->query->from : request->write.target;
    struct redis_program *program = GVDS_NEW(arena, struct redis_program);
    if (!program || (is_select && !compile_outputs(program, request->query, arena)))
        return NULL;
    program->table = relation->table;
    if (relation->kind == GVDS_RELATION_NATIVE)
        return compile_native(program, relation->native_text, arena, diag) ? &program->base : NULL;
    if (!gvds_condition_reduce(relation,
                               is_select ? request->query->filters : request->write.filters, judge,
                               &program->condition, arena))
        return NULL;
    if (!is_select)
        program->method = REDIS_WRITE;
    else if (!gvds_condition_has_keys(&program->condition, REDIS_KEY))
        program->method = REDIS_SCAN;
    if (request->kind == GVDS_REQUEST_UPDATE)
        program->new_value = request->write.values.items[0];
    program->base.text = explain(program, arena);
    return program->base.text ? &program->base : NULL;
}

/* Running a program: look-ups, scans and native commands. */
#include <stdlib.h>

#include "backends/redis/redis.h"
#include "base/expr/cast.h"
#include "base/expr/compare.h"
#include "base/os/clock.h"

enum {
    PAGE_KEYS = 1000
};

static int compare_keys(const void *a, const void *b)
{
    return gvds_value_compare(a, b);
}

static bool holds(const struct gvds_condition *condition, const struct gvds_value *key)
{
    const struct gvds_value *values = condition->values.items;
    if (condition->test == GVDS_TEST_IN)
        return bsearch(key, values, condition->values.count, sizeof *key, compare_keys);
    if (condition->test == GVDS_TEST_PREFIX)
        return key->size >= values->size && memcmp(key->bytes, values->bytes, values->size) == 0;
    bool needs_all = condition->test == GVDS_TEST_AND;
    GVDS_EACH(part, condition->parts)
        if (holds(part, key) != needs_all)
            return !needs_all;
    return needs_all;
}

static bool find_keys(struct gvds_link *link)
{
    struct redis_run *run = &link->run;
    struct gvds_values named;
    if (!gvds_condition_keys(&run->condition, REDIS_KEY, &named, &link->arena))
        return false;
    if (run->condition.test == GVDS_TEST_IN) {
        run->keys = named;
        return true;
    }
    GVDS_EACH(key, named)
        if (holds(&run->condition, key) && !GVDS_APPEND(&link->arena, run->keys, *key))
            return false;
    return true;
}

/* A MATCH pattern for a prefix that every row must have, if there is one. */
static bool find_pattern(struct gvds_link *link)
{
    const struct gvds_condition *test = &link->run.condition;
    GVDS_EACH(part, link->run.condition.parts)
        if (test->test == GVDS_TEST_AND && part->test == GVDS_TEST_PREFIX)
            test = part;
    if (test->test != GVDS_TEST_PREFIX)
        return true;
    const struct gvds_value *prefix = test->values.items;
    char *pattern = gvds_arena_bytes(&link->arena, (size_t)prefix->size * 2 + 1);
    if (!pattern)
        return false;
    size_t size = 0;
    for (size_t i = 0; i < prefix->size; i++) {
        if (strchr("*?[]\\", prefix->bytes[i]))
            pattern[size++] = '\\';
        pattern[size++] = prefix->bytes[i];
    }
    pattern[size++] = '*';
    link->run.pattern = gvds_bytes(GVDS_TEXT, pattern, size);
    return true;
}

static void ask_for_database(struct gvds_link *link, uint32_t database)
{
    link->run.expects_select = link->database != database;
    if (link->run.expects_select)
        redis_select(&link->wire, database);
    link->database = database;
}

/* A cached result must not outlive any of its keys. Once it has, there is no need to ask. */
static void ask_for_lives(struct gvds_link *link)
{
    struct redis_run *run = &link->run;
    if (!run->outcome->is_for_cache)
        return;
    run->asked_ms = gvds_clock_ms();
    run->expects_lives = !run->outcome->expires_ms || run->outcome->expires_ms > run->asked_ms;
    for (size_t i = 0; run->expects_lives && i < run->keys.count; i++) {
        redis_command(&link->wire, "PTTL", 1);
        redis_add_value(&link->wire, &run->keys.items[i]);
    }
}

/* A login that may not ask, or a scanned key that has since gone, ends the result's life at once.
 */
static bool read_lives(struct gvds_link *link, struct gvds_call *call)
{
    const int64_t endless = -1, missing = -2;
    struct redis_run *run = &link->run;
    int64_t *expires_ms = &run->outcome->expires_ms;
    for (size_t i = 0; i < run->keys.count; i++) {
        const struct redis_token *token = redis_read(&link->wire, call);
        if (!token)
            return false;
        int64_t life_ms = token->type == REDIS_REPLY_INTEGER ? token->number : 0;
        if (life_ms == endless || (life_ms == missing && run->expects_values))
            continue;
        /* Both clocks count whole milliseconds. */
        int64_t end_ms = run->asked_ms - 1 + (life_ms > INT32_MAX ? INT32_MAX : life_ms);
        if (!*expires_ms || end_ms < *expires_ms)
            *expires_ms = end_ms;
    }
    run->expects_lives = false;
    return true;
}

static void ask_for_values(struct gvds_link *link)
{
    link->run.expects_values = true;
    redis_command(&link->wire, "MGET", link->run.keys.count);
    GVDS_EACH(key, link->run.keys)
        redis_add_value(&link->wire, key);
}

static void ask_for_page(struct gvds_link *link, const struct gvds_value *cursor)
{
    struct redis_wire *wire = &link->wire;
    bool has_pattern = !gvds_is_null(&link->run.pattern);
    link->run.expects_page = true;
    redis_command(wire, "SCAN", has_pattern ? 7 : 5);
    redis_add_value(wire, cursor);
    redis_add_string(wire, "COUNT");
    redis_add_number(wire, PAGE_KEYS);
    redis_add_string(wire, "TYPE");
    redis_add_string(wire, "string");
    if (has_pattern) {
        redis_add_string(wire, "MATCH");
        redis_add_value(wire, &link->run.pattern);
    }
}

static bool read_select(struct gvds_link *link, struct gvds_call *call)
{
    if (!link->run.expects_select)
        return true;
    link->run.expects_select = false;
    if (redis_expect(&link->wire, REDIS_REPLY_STATUS, call))
        return true;
    link->database = -1;
    return false;
}

/* The command may write, so it waits until it is sure to run in the right database. */
static bool start_native(struct gvds_link *link, struct gvds_call *call)
{
    struct gvds_values words = link->run.program->words;
    ask_for_database(link, link->site->database);
    if (link->run.expects_select && (!redis_flush(&link->wire, call) || !read_select(link, call)))
        return false;
    redis_command(&link->wire, words.items[0].bytes, words.count - 1);
    for (size_t i = 1; i < words.count; i++)
        redis_add_value(&link->wire, &words.items[i]);
    return redis_flush(&link->wire, call);
}

static bool start_reading(struct gvds_link *link, struct gvds_call *call)
{
    struct redis_run *run = &link->run;
    bool is_scan =
        run->program->method == REDIS_SCAN && !gvds_condition_has_keys(&run->condition, REDIS_KEY);
    if (!(is_scan ? find_pattern(link) : find_keys(link)))
        return false;
    if (!is_scan && !run->keys.count)
        return true;
    ask_for_database(link, run->program->table->traits);
    struct gvds_value first_cursor = gvds_string("0");
    if (is_scan) {
        ask_for_page(link, &first_cursor);
    } else {
        ask_for_lives(link);
        ask_for_values(link);
    }
    return redis_flush(&link->wire, call);
}

/* A read that got no answer at all is safe to send again, so reads need not test the link first. */
static bool fail_read(struct gvds_link *link, struct gvds_call *call)
{
    if (link->run.program->method != REDIS_NATIVE && !link->wire.was_answered &&
        !link->run.was_answered && gvds_diag_is(&call->diag, GVDS_STATE_LINK_LOST))
        link->run.outcome->is_unsent = true;
    redis_cancel(link);
    return false;
}

bool redis_start(struct gvds_link *link, const struct gvds_program *base,
                 const struct gvds_batch *params, struct gvds_outcome *outcome,
                 struct gvds_call *call)
{
    const struct redis_program *program = (const struct redis_program *)base;
    const struct gvds_value *values = params ? params->values : NULL;
    link->run = (struct redis_run){.program = program, .outcome = outcome};
    gvds_arena_reset(&link->arena);
    bool may_write = program->method == REDIS_WRITE || program->method == REDIS_NATIVE;
    if (may_write && redis_stream_was_closed(&link->wire.stream)) {
        redis_wire_close(&link->wire);
        outcome->is_unsent = true;
        return gvds_fail(&call->diag, GVDS_STATE_LINK_LOST, "the server closed the connection");
    }
    if (program->method == REDIS_NATIVE)
        return start_native(link, call);
    if (!gvds_condition_bind(&program->condition, values, &link->run.condition, &link->arena))
        return false;
    if (program->method != REDIS_WRITE)
        return start_reading(link, call) || fail_read(link, call);
    bool ok = find_keys(link) && redis_write_keys(link, values, call);
    link->run.keys.count = 0;
    return ok;
}

static bool add_row(struct gvds_link *link, const struct gvds_value *key,
                    const struct gvds_value *value, struct gvds_batch *rows, struct gvds_call *call)
{
    const struct redis_program *program = link->run.program;
    struct redis_record record = {*key, *value, *key};
    struct gvds_value *row = gvds_batch_add(rows);
    if (!row)
        return false;
    for (size_t i = 0; i < program->outputs.count; i++) {
        size_t column = program->outputs.items[i];
        if (!redis_record_column(link->site, program->table, &record, column, &row[i], &rows->arena,
                                 &call->diag)) {
            link->run.outcome->is_stale = gvds_diag_is(&call->diag, GVDS_STATE_BAD_CAST);
            rows->count--;
            return false;
        }
        if (column != REDIS_RECORD && !gvds_value_keep(&row[i], &rows->arena))
            return false;
    }
    return true;
}

/* MGET gives nil alike for a key that is gone and for one of another type. */
static bool read_rows(struct gvds_link *link, struct gvds_batch *rows, struct gvds_call *call)
{
    struct redis_run *run = &link->run;
    if (run->expects_lives && !read_lives(link, call))
        return false;
    if (run->expects_values && !run->next_key) {
        const struct redis_token *array = redis_expect(&link->wire, REDIS_REPLY_ARRAY, call);
        if (!array ||
            (array->number != (int64_t)run->keys.count && !redis_reject(&link->wire, array, call)))
            return false;
    }
    do {
        const struct gvds_value *key = &run->keys.items[run->next_key++], *value = key;
        if (run->expects_values) {
            const struct redis_token *token = redis_read(&link->wire, call);
            if (!token)
                return false;
            value = &token->text;
        }
        if (!gvds_is_null(value) && !add_row(link, key, value, rows, call))
            return false;
    } while (run->next_key < run->keys.count && !gvds_batch_is_full(rows));
    return true;
}

static bool read_page_keys(struct gvds_link *link, struct gvds_call *call)
{
    struct redis_run *run = &link->run;
    if (!redis_expect(&link->wire, REDIS_REPLY_ARRAY, call))
        return false;
    while (link->wire.owed) {
        const struct redis_token *token = redis_expect(&link->wire, REDIS_REPLY_STRING, call);
        if (!token)
            return false;
        struct gvds_value key = token->text;
        key.kind = run->program->table->columns.items[REDIS_KEY].type.kind;
        bool is_new = false;
        if (holds(&run->condition, &key) && !redis_seen_add(&link->seen, &key, &is_new))
            return false;
        if (is_new && !(gvds_value_keep(&key, &link->page_arena) &&
                        GVDS_APPEND(&link->page_arena, run->keys, key)))
            return false;
    }
    return true;
}

/* Reads a page of keys, then asks for their values and for the next page in one round trip. */
static bool turn_page(struct gvds_link *link, struct gvds_call *call)
{
    struct redis_run *run = &link->run;
    const struct redis_token *token = redis_expect(&link->wire, REDIS_REPLY_ARRAY, call)
                                          ? redis_expect(&link->wire, REDIS_REPLY_STRING, call)
                                          : NULL;
    if (!token)
        return false;
    gvds_arena_reset(&link->page_arena);
    run->keys = (struct gvds_values){0};
    run->next_key = 0;
    run->was_answered = true;
    run->expects_values = run->expects_page = false;
    struct gvds_value cursor = token->text;
    if (!gvds_value_keep(&cursor, &link->page_arena) || !read_page_keys(link, call))
        return false;
    if (run->keys.count)
        ask_for_lives(link);
    if (run->keys.count && run->program->needs_values)
        ask_for_values(link);
    if (cursor.size != 1 || cursor.bytes[0] != '0')
        ask_for_page(link, &cursor);
    return !link->wire.owed || redis_flush(&link->wire, call);
}

static bool add_native_row(const struct redis_token *token, struct gvds_batch *rows,
                           struct gvds_call *call)
{
    struct gvds_value value = token->text;
    if (token->type == REDIS_REPLY_INTEGER) {
        value = gvds_integer(GVDS_INT64, token->number);
        if (!gvds_cast(&value, gvds_type_of(GVDS_TEXT), GVDS_EXPLICIT, &rows->arena, &call->diag))
            return false;
    } else if (!gvds_is_null(&value) && !gvds_utf8_is_valid(value.bytes, value.size)) {
        return gvds_fail(&call->diag, GVDS_STATE_BAD_ENCODING, "the reply is not UTF-8");
    }
    struct gvds_value *row = gvds_value_keep(&value, &rows->arena) ? gvds_batch_add(rows) : NULL;
    for (size_t i = 0; row && i < rows->width; i++)
        row[i] = value;
    return row;
}

/* One row for each element of the reply, however it is nested. */
static bool read_native(struct gvds_link *link, struct gvds_batch *rows, struct gvds_call *call)
{
    while (link->wire.owed && !gvds_batch_is_full(rows)) {
        const struct redis_token *token = redis_read(&link->wire, call);
        if (!token)
            return false;
        if (token->type == REDIS_REPLY_ERROR)
            return redis_reject(&link->wire, token, call);
        if (token->type != REDIS_REPLY_ARRAY && !add_native_row(token, rows, call))
            return false;
    }
    return true;
}

bool redis_next(struct gvds_link *link, struct gvds_batch *rows, bool *done, struct gvds_call *call)
{
    struct redis_run *run = &link->run;
    bool ok = run->program->method == REDIS_NATIVE ? read_native(link, rows, call)
                                                   : read_select(link, call);
    while (ok && !gvds_batch_is_full(rows)) {
        if (run->next_key < run->keys.count)
            ok = read_rows(link, rows, call);
        else if (run->expects_page)
            ok = turn_page(link, call);
        else
            break;
    }
    if (!ok)
        return fail_read(link, call);
    run->was_answered = true;
    *done = !link->wire.owed && run->next_key == run->keys.count;
    if (*done)
        redis_seen_free(&link->seen);
    return true;
}

/* Redis cannot interrupt a command. Waiting briefly for what it owes is cheaper than a new link. */
void redis_cancel(struct gvds_link *link)
{
    struct gvds_call brief = {.deadline_ms = gvds_clock_ms() + GVDS_WAIT_SLICE_MS};
    if (link->wire.owed && read_select(link, &brief))
        redis_drain(&link->wire, &brief);
    gvds_diag_clear(&brief.diag);
    redis_seen_free(&link->seen);
}

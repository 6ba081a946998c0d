#include "backends/redis/wire.h"

#include "base/expr/forms.h"
#include "base/limits.h"

enum {
    READ_BYTES = 16 << 10,
    KEPT_BYTES = 1 << 20, /* by each buffer, between commands */
    MAX_DIGITS = 20,
};

/* hiredis takes any pointer but NULL for success, and keeps no tree since we build none. */
static void *add_token(const redisReadTask *task, int type, int64_t number, struct gvds_value text)
{
    struct redis_wire *wire = task->privdata;
    bool ok = gvds_value_keep(&text, &wire->arena) &&
              GVDS_APPEND(&wire->arena, wire->tokens, (struct redis_token){type, number, text});
    return ok ? wire : NULL;
}

static void *on_string(const redisReadTask *task, char *bytes, size_t size)
{
    if (size > GVDS_MAX_VALUE_BYTES)
        return NULL;
    return add_token(task, task->type, 0, gvds_bytes(GVDS_TEXT, bytes, size));
}

static void *on_array(const redisReadTask *task, int count)
{
    return add_token(task, REDIS_REPLY_ARRAY, count, GVDS_NULL);
}

static void *on_integer(const redisReadTask *task, long long integer)
{
    return add_token(task, REDIS_REPLY_INTEGER, integer, GVDS_NULL);
}

static void *on_nil(const redisReadTask *task)
{
    return add_token(task, REDIS_REPLY_NIL, 0, GVDS_NULL);
}

bool redis_wire_open(struct redis_wire *wire, const struct gvds_settings *settings,
                     struct gvds_call *call)
{
    static redisReplyObjectFunctions tokenizer = {on_string, on_array, on_integer, on_nil, NULL};
    wire->reader = redisReaderCreateWithFunctions(&tokenizer);
    if (!wire->reader)
        return false;
    wire->reader->privdata = wire;
    wire->reader->maxbuf = KEPT_BYTES;
    return redis_stream_open(&wire->stream, settings, call);
}

void redis_wire_close(struct redis_wire *wire)
{
    redis_stream_close(&wire->stream);
    if (wire->reader)
        redisReaderFree(wire->reader);
    gvds_buffer_free(&wire->commands);
    gvds_arena_free(&wire->arena);
    *wire = (struct redis_wire){.was_answered = wire->was_answered};
}

static void add_header(struct redis_wire *wire, char type, size_t count)
{
    char line[1 + MAX_DIGITS + 2] = {type};
    char *end = gvds_put_string(gvds_put_digits(line + 1, count, 1), "\r\n");
    gvds_buffer_add(&wire->commands, line, (size_t)(end - line));
}

void redis_command(struct redis_wire *wire, const char *name, size_t argument_count)
{
    add_header(wire, '*', 1 + argument_count);
    redis_add_string(wire, name);
    wire->owed++;
}

void redis_add_bytes(struct redis_wire *wire, const char *bytes, size_t size)
{
    add_header(wire, '$', size);
    gvds_buffer_add(&wire->commands, bytes, size);
    gvds_buffer_add(&wire->commands, "\r\n", 2);
}

void redis_add_value(struct redis_wire *wire, const struct gvds_value *value)
{
    redis_add_bytes(wire, value->bytes, value->size);
}

void redis_add_marked(struct redis_wire *wire, char mark, const struct gvds_value *value)
{
    add_header(wire, '$', (size_t)value->size + 1);
    gvds_buffer_add_char(&wire->commands, mark);
    gvds_buffer_add(&wire->commands, value->bytes, value->size);
    gvds_buffer_add(&wire->commands, "\r\n", 2);
}

void redis_add_string(struct redis_wire *wire, const char *string)
{
    redis_add_bytes(wire, string, strlen(string));
}

void redis_add_number(struct redis_wire *wire, uint64_t number)
{
    char digits[MAX_DIGITS];
    redis_add_bytes(wire, digits, (size_t)(gvds_put_digits(digits, number, 1) - digits));
}

void redis_select(struct redis_wire *wire, uint64_t database)
{
    redis_command(wire, "SELECT", 1);
    redis_add_number(wire, database);
}

static bool lose(struct redis_wire *wire, const char *cause, struct gvds_call *call)
{
    if (wire->is_writing)
        gvds_fail(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN,
                  "the write may or may not have been made: %s",
                  gvds_call_is_over(call) ? "it was cancelled or timed out" : cause);
    else if (gvds_call_check(call))
        gvds_fail(&call->diag, GVDS_STATE_LINK_LOST, "%s", cause);
    redis_wire_close(wire);
    return false;
}

bool redis_flush(struct redis_wire *wire, struct gvds_call *call)
{
    wire->was_answered = false;
    if (wire->commands.failed || !gvds_call_check(call)) {
        redis_wire_close(wire);
        return false;
    }
    if (!redis_stream_send(&wire->stream, wire->commands.bytes, wire->commands.size, call))
        return lose(wire, "the connection was lost", call);
    if (wire->commands.capacity > KEPT_BYTES)
        gvds_buffer_free(&wire->commands);
    gvds_buffer_clear(&wire->commands);
    return true;
}

static bool receive_tokens(struct redis_wire *wire, struct gvds_call *call)
{
    gvds_arena_reset(&wire->arena);
    memset(&wire->tokens, 0, sizeof wire->tokens);
    wire->next_token = 0;
    while (!wire->tokens.count) {
        char bytes[READ_BYTES];
        size_t size = redis_stream_receive(&wire->stream, bytes, sizeof bytes, call);
        if (!size)
            return lose(wire, "the connection was lost", call);
        wire->was_answered = true;
        redisReader *reader = wire->reader;
        void *whole_reply = wire;
        int status = redisReaderFeed(reader, bytes, size);
        while (status == REDIS_OK && whole_reply && reader->pos < reader->len)
            status = redisReaderGetReply(reader, &whole_reply);
        if (status != REDIS_OK)
            return lose(wire, reader->errstr, call);
    }
    return true;
}

const struct redis_token *redis_read(struct redis_wire *wire, struct gvds_call *call)
{
    if (wire->next_token == wire->tokens.count && !receive_tokens(wire, call))
        return NULL;
    const struct redis_token *token = &wire->tokens.items[wire->next_token++];
    wire->owed += token->type == REDIS_REPLY_ARRAY ? (size_t)token->number : 0;
    if (!--wire->owed)
        wire->is_writing = false;
    return token;
}

bool redis_drain(struct redis_wire *wire, struct gvds_call *call)
{
    while (wire->owed)
        if (!redis_read(wire, call))
            return false;
    return true;
}

bool redis_error_has(const struct redis_token *token, const char *words)
{
    return token->type == REDIS_REPLY_ERROR &&
           memmem(token->text.bytes, token->text.size, words, strlen(words));
}

static const char *state_of(const struct redis_token *error)
{
    static const struct {
        const char *words, *state;
    } states[] = {
        {"NOAUTH", GVDS_STATE_LOGIN},           {"WRONGPASS", GVDS_STATE_LOGIN},
        {"NOPERM", GVDS_STATE_SYNTAX},          {"user executing the script", GVDS_STATE_SYNTAX},
        {"unknown command", GVDS_STATE_SYNTAX}, {"wrong number of arguments", GVDS_STATE_SYNTAX},
        {"syntax error", GVDS_STATE_SYNTAX},    {"READONLY", GVDS_STATE_READ_ONLY},
        {"WRONGTYPE", GVDS_STATE_BAD_DATA},
    };
    for (size_t i = 0; i < GVDS_COUNT(states); i++)
        if (redis_error_has(error, states[i].words))
            return states[i].state;
    return GVDS_STATE_GENERAL;
}

bool redis_reject(struct redis_wire *wire, const struct redis_token *token, struct gvds_call *call)
{
    if (token->type != REDIS_REPLY_ERROR)
        return lose(wire, "the server's reply makes no sense", call);
    gvds_fail(&call->diag, state_of(token), "%.*s", (int)token->text.size, token->text.bytes);
    redis_drain(wire, call);
    return false;
}

const struct redis_token *redis_expect(struct redis_wire *wire, int type, struct gvds_call *call)
{
    const struct redis_token *token = redis_read(wire, call);
    if (!token || token->type == type)
        return token;
    redis_reject(wire, token, call);
    return NULL;
}

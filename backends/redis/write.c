/*
 * Writes, each atomic and in one round trip. One key of the selected database takes a plain
 * command. All else takes a script: after a SELECT that failed, a pipelined command would write to
 * the wrong database, and the cost of WATCH grows with the square of the number of keys.
 */
#include "backends/redis/redis.h"

/*
 * ARGV holds the selected database, then six words for each key: its database; what it must be
 * ('absent', 'equal' to the next word, or a 'string' and otherwise skipped); 'SET' or 'DEL'; the
 * value; and the expiry: '' for none, or '=' and the key to take it from. Nothing is written until
 * every check has passed. The reply is the number of writes, then the keys that conflict, from 1.
 */
static const char script[] =
    "local db, reply, writes = ARGV[1], {0}, {}\n"
    "local function use(wanted)\n"
    "  if wanted ~= db then redis.call('SELECT', wanted) db = wanted end\n"
    "end\n"
    "for i, key in ipairs(KEYS) do\n"
    "  local home, must, old, verb, new, expiry = unpack(ARGV, i * 6 - 4, i * 6 + 1)\n"
    "  use(home)\n"
    "  local kind, write = redis.call('TYPE', key).ok, {verb, key, db = home}\n"
    "  if must == 'absent' and kind ~= 'none' or\n"
    "     must == 'equal' and (kind ~= 'string' or redis.call('GET', key) ~= old) then\n"
    "    reply[#reply + 1] = i\n"
    "  elseif must ~= 'string' or kind == 'string' then\n"
    "    if verb == 'SET' then write[3] = new end\n"
    "    if expiry == '=' .. key then write[4] = 'KEEPTTL'\n"
    "    elseif expiry ~= '' then\n"
    "      local at = redis.call('PEXPIRETIME', expiry:sub(2))\n"
    "      if at > 0 then write[4], write[5] = 'PXAT', string.format('%.0f', at) end\n"
    "    end\n"
    "    if not redis.acl_check_cmd(unpack(write)) then\n"
    "      return redis.error_reply('NOPERM this user may not run ' .. verb .. ' on these keys')\n"
    "    end\n"
    "    writes[#writes + 1] = write\n"
    "  end\n"
    "end\n"
    "if #reply > 1 then return reply end\n"
    "for _, write in ipairs(writes) do use(write.db) redis.call(unpack(write)) end\n"
    "return {#writes}\n";

/* The keys follow, then `add_selected`, then `add_step` for each key. */
static void begin_script(struct redis_wire *wire, size_t key_count)
{
    redis_command(wire, "EVAL", 3 + key_count * 7);
    redis_add_bytes(wire, script, sizeof script - 1);
    redis_add_number(wire, key_count);
}

static void add_selected(struct gvds_link *link)
{
    if (link->database < 0)
        redis_add_string(&link->wire, "");
    else
        redis_add_number(&link->wire, (uint64_t)link->database);
}

/* `after` has a NULL value for a delete. */
static void add_step(struct gvds_link *link, const struct gvds_table *table, const char *must,
                     const struct gvds_value *old, const struct redis_record *after)
{
    struct redis_wire *wire = &link->wire;
    bool is_delete = gvds_is_null(&after->value);
    redis_add_number(wire, table->traits);
    redis_add_string(wire, must);
    redis_add_value(wire, old);
    redis_add_string(wire, is_delete ? "DEL" : "SET");
    redis_add_value(wire, &after->value);
    if (is_delete || gvds_is_null(&after->origin))
        redis_add_string(wire, "");
    else
        redis_add_marked(wire, '=', &after->origin);
}

static bool send_write(struct redis_wire *wire, struct gvds_call *call)
{
    wire->is_writing = true;
    return redis_flush(wire, call);
}

static bool run_script(struct redis_wire *wire, int64_t *written, struct gvds_call *call)
{
    const struct redis_token *token =
        send_write(wire, call) && redis_expect(wire, REDIS_REPLY_ARRAY, call)
            ? redis_expect(wire, REDIS_REPLY_INTEGER, call)
            : NULL;
    if (token)
        *written = token->number;
    return token;
}

/* With GET, SET too refuses a key of another type. Both commands give nil for a missing one. */
static bool write_one(struct gvds_link *link, const struct gvds_value *key,
                      const struct gvds_value *value, struct gvds_call *call)
{
    struct redis_wire *wire = &link->wire;
    bool is_delete = gvds_is_null(value);
    redis_command(wire, is_delete ? "GETDEL" : "SET", is_delete ? 1 : 5);
    redis_add_value(wire, key);
    if (!is_delete) {
        redis_add_value(wire, value);
        redis_add_string(wire, "XX");
        redis_add_string(wire, "KEEPTTL");
        redis_add_string(wire, "GET");
    }
    const struct redis_token *token = send_write(wire, call) ? redis_read(wire, call) : NULL;
    if (!token)
        return false;
    link->run.outcome->changed_rows = token->type == REDIS_REPLY_STRING;
    return token->type == REDIS_REPLY_STRING || token->type == REDIS_REPLY_NIL ||
           redis_error_has(token, "WRONGTYPE") || redis_reject(wire, token, call);
}

bool redis_write_keys(struct gvds_link *link, const struct gvds_value *params,
                      struct gvds_call *call)
{
    const struct redis_program *program = link->run.program;
    struct gvds_values keys = link->run.keys;
    struct gvds_value value =
        program->new_value ? *gvds_expr_given(program->new_value, params) : GVDS_NULL;
    if (!keys.count)
        return true;
    if (program->new_value && gvds_is_null(&value)) {
        link->run.outcome->is_declined = true; /* it is an error only if a row matches */
        return redis_fail_null(program->table, REDIS_VALUE, &call->diag);
    }
    if (keys.count == 1 && link->database == program->table->traits)
        return write_one(link, keys.items, &value, call);
    begin_script(&link->wire, keys.count);
    GVDS_EACH(key, keys)
        redis_add_value(&link->wire, key);
    add_selected(link);
    GVDS_EACH(key, keys)
        add_step(link, program->table, "string", &GVDS_NULL,
                 &(struct redis_record){.value = value, .origin = *key});
    return run_script(&link->wire, &link->run.outcome->changed_rows, call);
}

static struct redis_record open_if_any(const struct gvds_value *record)
{
    return gvds_is_null(record) ? (struct redis_record){0} : redis_record_open(record);
}

static bool insert_one(struct redis_wire *wire, struct gvds_change *change,
                       const struct redis_record *record, struct gvds_call *call)
{
    redis_command(wire, "SET", 3);
    redis_add_value(wire, &record->key);
    redis_add_value(wire, &record->value);
    redis_add_string(wire, "NX");
    const struct redis_token *token = send_write(wire, call) ? redis_read(wire, call) : NULL;
    if (!token)
        return false;
    if (token->type != REDIS_REPLY_STATUS && token->type != REDIS_REPLY_NIL)
        return redis_reject(wire, token, call);
    change->result = token->type == REDIS_REPLY_NIL ? GVDS_CHANGE_CONFLICT : GVDS_CHANGE_MADE;
    return true;
}

static void set_results(struct gvds_change *changes, size_t count, enum gvds_change_result result)
{
    for (size_t i = 0; i < count; i++)
        changes[i].result = result;
}

static bool store_by_script(struct gvds_link *link, struct gvds_change *changes, size_t count,
                            struct gvds_call *call)
{
    struct redis_wire *wire = &link->wire;
    begin_script(wire, count);
    for (size_t i = 0; i < count; i++)
        redis_add_value(wire, &changes[i].key);
    add_selected(link);
    for (size_t i = 0; i < count; i++) {
        struct redis_record before = open_if_any(&changes[i].before);
        struct redis_record after = open_if_any(&changes[i].after);
        add_step(link, changes[i].table, gvds_is_null(&before.value) ? "absent" : "equal",
                 &before.value, &after);
    }
    int64_t written;
    if (!run_script(wire, &written, call))
        return false;
    if (written)
        set_results(changes, count, GVDS_CHANGE_MADE);
    while (wire->owed) {
        const struct redis_token *token = redis_expect(wire, REDIS_REPLY_INTEGER, call);
        if (!token)
            return false;
        if (token->number < 1 || (size_t)token->number > count)
            return redis_reject(wire, token, call);
        changes[token->number - 1].result = GVDS_CHANGE_CONFLICT;
    }
    return true;
}

bool redis_store(struct gvds_link *link, struct gvds_change *changes, size_t count,
                 struct gvds_call *call)
{
    set_results(changes, count, GVDS_CHANGE_NOT_MADE);
    if (!count || !redis_revive(link, call))
        return !count;
    struct redis_record first = open_if_any(&changes->after);
    bool is_one_insert = count == 1 && gvds_is_null(&changes->before) &&
                         !gvds_is_null(&first.value) && gvds_is_null(&first.origin) &&
                         link->database == changes->table->traits;
    if (is_one_insert ? insert_one(&link->wire, changes, &first, call)
                      : store_by_script(link, changes, count, call))
        return true;
    if (gvds_diag_is(&call->diag, GVDS_STATE_OUTCOME_UNKNOWN))
        set_results(changes, count, GVDS_CHANGE_UNKNOWN);
    return false;
}

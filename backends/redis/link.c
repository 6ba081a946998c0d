/* Logging in, and asking the server about itself. */
#include "backends/redis/redis.h"

enum {
    PROBES = 32 /* databases tried in one round trip */
};

static bool refuse(struct gvds_link *link, const char *state, const struct redis_token *error,
                   struct gvds_call *call)
{
    gvds_fail(&call->diag, state, "%.*s", (int)error->text.size, error->text.bytes);
    redis_wire_close(&link->wire);
    return false;
}

static bool read_login(struct gvds_link *link, struct gvds_call *call)
{
    const struct redis_token *token = redis_read(&link->wire, call);
    if (!token || token->type != REDIS_REPLY_ERROR)
        return token;
    /* This reply would quote the password. */
    if (redis_error_has(token, "unknown command"))
        return gvds_fail(&call->diag, GVDS_STATE_LOGIN, "the server does not know AUTH");
    return refuse(link, GVDS_STATE_LOGIN, token, call);
}

/* The reply to SELECT 1, which only a cluster and a missing login make fatal. */
static bool read_probe(struct gvds_link *link, struct gvds_call *call)
{
    const struct redis_token *token = redis_read(&link->wire, call);
    if (!token)
        return false;
    if (redis_error_has(token, "NOAUTH"))
        return refuse(link, GVDS_STATE_LOGIN, token, call);
    if (redis_error_has(token, "cluster mode"))
        return gvds_fail(&call->diag, GVDS_STATE_UNSUPPORTED,
                         "Redis Cluster is not supported: one node holds only some of the keys");
    if (token->type != REDIS_REPLY_ERROR)
        link->database = 1;
    return true;
}

static bool read_home(struct gvds_link *link, struct gvds_call *call)
{
    const struct redis_token *token = redis_read(&link->wire, call);
    if (!token)
        return false;
    if (token->type != REDIS_REPLY_ERROR)
        link->database = link->site->database;
    /* A user who may not SELECT is in database 0 already. */
    return link->database == link->site->database ||
           refuse(link, GVDS_STATE_CANNOT_CONNECT, token, call);
}

bool redis_log_in(struct gvds_link *link, struct gvds_call *call)
{
    const struct gvds_settings *settings = link->site->settings;
    struct redis_wire *wire = &link->wire;
    bool has_user = settings->user && settings->user[0];
    bool has_login = has_user || (settings->password && settings->password[0]);
    link->database = 0;
    bool ok = redis_wire_open(wire, settings, call);
    if (has_login) {
        redis_command(wire, "AUTH", 1 + has_user);
        if (has_user)
            redis_add_string(wire, settings->user);
        redis_add_string(wire, settings->password ? settings->password : "");
    }
    redis_select(wire, 1);
    redis_select(wire, link->site->database);
    size_t first_error = call->diag.errors;
    ok = ok && redis_flush(wire, call) && (!has_login || read_login(link, call)) &&
         read_probe(link, call) && read_home(link, call);
    if (ok)
        return true;
    redis_wire_close(wire);
    if (call->diag.errors > first_error && gvds_diag_is(&call->diag, GVDS_STATE_LINK_LOST)) {
        gvds_diag_withdraw(&call->diag, first_error);
        gvds_fail(&call->diag, GVDS_STATE_CANNOT_CONNECT,
                  "the server did not answer the login: check that it is Redis, and whether it "
                  "needs TLS or a client certificate");
    }
    return false;
}

bool redis_revive(struct gvds_link *link, struct gvds_call *call)
{
    if (!redis_stream_was_closed(&link->wire.stream))
        return true;
    redis_wire_close(&link->wire);
    return redis_log_in(link, call);
}

/* CONFIG is often denied, so this searches for the first database that cannot be selected. */
bool redis_count_databases(struct gvds_link *link, uint32_t *count, struct gvds_call *call)
{
    struct redis_wire *wire = &link->wire;
    uint64_t present = 0, absent = UINT32_MAX, step = 1;
    int64_t before = link->database;
    while (present + 1 < absent) {
        uint64_t first = present + step;
        for (uint64_t i = 0; i < PROBES; i++)
            redis_select(wire, first + i * step);
        redis_select(wire, link->site->database);
        link->database = -1;
        if (!redis_flush(wire, call))
            return false;
        for (uint64_t i = 0; i < PROBES; i++) {
            const struct redis_token *token = redis_read(wire, call);
            uint64_t tried = first + i * step;
            if (!token)
                return false;
            if (token->type != REDIS_REPLY_ERROR && tried < absent)
                present = tried;
            else if (tried < absent)
                absent = tried;
        }
        const struct redis_token *home = redis_read(wire, call);
        if (!home)
            return false;
        if (home->type != REDIS_REPLY_ERROR)
            link->database = link->site->database;
        else if (!present)
            link->database = before;
        step = absent == UINT32_MAX ? step * PROBES : (absent - present) / PROBES + 1;
    }
    *count = (uint32_t)absent;
    return true;
}

/* HELLO, unlike INFO, is allowed to every user. */
const char *redis_version(struct gvds_link *link, struct gvds_arena *arena, struct gvds_call *call)
{
    struct redis_wire *wire = &link->wire;
    if (!redis_revive(link, call))
        return NULL;
    redis_command(wire, "HELLO", 1);
    redis_add_number(wire, 2);
    if (!redis_flush(wire, call) || !redis_expect(wire, REDIS_REPLY_ARRAY, call))
        return NULL;
    const char *version = "Redis";
    for (bool is_next = false; wire->owed;) {
        const struct redis_token *token = redis_read(wire, call);
        if (!token)
            return NULL;
        struct gvds_value text = token->text;
        if (is_next && text.size)
            version = gvds_arena_format(arena, "Redis %.*s", (int)text.size, text.bytes);
        is_next = text.size == strlen("version") && memcmp(text.bytes, "version", text.size) == 0;
    }
    return version;
}

/*
 * Pipelined commands and their replies. Replies are read as a flat run of tokens, an array being
 * its count and then its elements, so that a large one streams and a small one allocates nothing.
 */
#pragma once

#include <hiredis/read.h>

#include "backends/redis/stream.h"
#include "base/buffer.h"
#include "base/list.h"
#include "base/value.h"

struct redis_token {
    int type;               /* REDIS_REPLY_* */
    int64_t number;         /* an integer, or the count of an array */
    struct gvds_value text; /* of a string, a status or an error */
};

/* All zeros is a closed wire. An open one must not move. */
struct redis_wire {
    struct redis_stream stream;
    struct gvds_buffer commands; /* not yet sent */
    size_t owed;                 /* tokens still to be read */
    bool was_answered;           /* any bytes came since the last flush */
    bool is_writing;             /* losing the link now leaves a write's outcome unknown */
    redisReader *reader;
    struct GVDS_LIST(struct redis_token) tokens;
    size_t next_token;
    struct gvds_arena arena; /* for `tokens` */
};

bool redis_wire_open(struct redis_wire *wire, const struct gvds_settings *settings,
                     struct gvds_call *call);
void redis_wire_close(struct redis_wire *wire);

/* Queues a command, whose `argument_count` arguments must follow. */
void redis_command(struct redis_wire *wire, const char *name, size_t argument_count);
void redis_add_value(struct redis_wire *wire, const struct gvds_value *value);
/* One argument: the mark, then the value. */
void redis_add_marked(struct redis_wire *wire, char mark, const struct gvds_value *value);
void redis_add_bytes(struct redis_wire *wire, const char *bytes, size_t size);
void redis_add_string(struct redis_wire *wire, const char *string);
void redis_add_number(struct redis_wire *wire, uint64_t number);
void redis_select(struct redis_wire *wire, uint64_t database);

/* When any of these fails, the wire either owes nothing or is closed. */
bool redis_flush(struct redis_wire *wire, struct gvds_call *call);
/* The next token, errors included. It is valid until the next read. */
const struct redis_token *redis_read(struct redis_wire *wire, struct gvds_call *call);
/* The same, but an error or a token of another type fails. */
const struct redis_token *redis_expect(struct redis_wire *wire, int type, struct gvds_call *call);
/* Fails for a token that is an error or is out of place. */
bool redis_reject(struct redis_wire *wire, const struct redis_token *token, struct gvds_call *call);
/* Skips all that is owed. */
bool redis_drain(struct redis_wire *wire, struct gvds_call *call);

/* Whether the token is an error that mentions `words`. */
bool redis_error_has(const struct redis_token *token, const char *words);

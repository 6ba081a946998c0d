/* How functions and aggregates are declared, and what their implementations share. */
#pragma once

#include "base/expr/big.h"
#include "base/expr/cast.h"
#include "base/expr/forms.h"
#include "base/expr/function.h"
#include "base/expr/typing.h"

/* Short names for the tables. */
enum {
    BOOL = GVDS_BOOL,
    INT2 = GVDS_INT16,
    INT4 = GVDS_INT32,
    INT8 = GVDS_INT64,
    NUMERIC = GVDS_DECIMAL,
    FLOAT4 = GVDS_FLOAT32,
    FLOAT8 = GVDS_FLOAT64,
    DATE = GVDS_DATE,
    TIME = GVDS_TIME,
    TIMESTAMP = GVDS_TIMESTAMP,
    TIMESTAMPTZ = GVDS_TIMESTAMPTZ,
    TEXT = GVDS_TEXT,
    BPCHAR = GVDS_CHAR,
    BYTEA = GVDS_BINARY,
    UUID = GVDS_UUID,
    JSON = GVDS_JSON,
    INTERVAL = GVDS_INTERVAL,
    ANY = GVDS_KIND_COUNT, /* taken as it is */
    SAME,                  /* the type that all the arguments are unified to */
    OPTIONAL,              /* a mark: the parameters after it may be left out */
    REPEATED,              /* a mark: the parameter before it may be given again */
};

struct gvds_signature {
    const char *name;
    uint8_t result;
    uint8_t params[9]; /* ends with 0 */
};

#define SIGNATURE(name, result, ...) .signature = {name, result, {__VA_ARGS__}}

/* One call of a scalar function. */
struct gvds_invocation {
    struct gvds_eval *eval;
    const struct gvds_value *args;
    size_t count;
    int variant;         /* from the table */
    enum gvds_kind kind; /* of the result */
    const struct gvds_function *function;
    struct gvds_value result; /* starts as NULL */
};

struct gvds_function {
    struct gvds_signature signature;
    bool (*run)(struct gvds_invocation *call);
    int variant;     /* tells apart the entries that share `run` */
    bool takes_null; /* or else a NULL argument gives NULL without a call */
    enum gvds_volatility volatility;
    double (*of_real)(double); /* for the entries that wrap the C library */
};

struct gvds_aggregate {
    struct gvds_signature signature;
    const struct gvds_accumulator *accumulator;
    int variant;
};

/* Each table ends with an entry that has no name. */
extern const struct gvds_function gvds_conditional_functions[];
extern const struct gvds_function gvds_string_functions[];
extern const struct gvds_function gvds_encoding_functions[];
extern const struct gvds_function gvds_pattern_functions[];
extern const struct gvds_function gvds_number_functions[];
extern const struct gvds_function gvds_decimal_math_functions[];
extern const struct gvds_function gvds_number_format_functions[];
extern const struct gvds_function gvds_datetime_functions[];
extern const struct gvds_function gvds_extract_functions[];
extern const struct gvds_function gvds_datetime_format_functions[];
extern const struct gvds_function gvds_json_functions[];
extern const struct gvds_aggregate gvds_aggregates[];

/*
 * Picks the best of the overloads by PostgreSQL's rules. Offer each in turn, then apply the
 * winner's signature to the arguments.
 */
struct gvds_choice {
    size_t count;
    struct gvds_expr *const *args;
    const struct gvds_signature *best; /* or NULL */
    int64_t score;
};
void gvds_choice_offer(struct gvds_choice *choice, const struct gvds_signature *signature);
struct gvds_expr *gvds_choice_apply(struct gvds_typing *typing, const struct gvds_choice *choice,
                                    enum gvds_op op);
/* Posts that nothing fits the arguments, and returns NULL. */
struct gvds_expr *gvds_choice_fail(struct gvds_typing *typing, const struct gvds_choice *choice,
                                   const char *what, const char *name);
/* ADD to NEGATE. May reorder `args`. */
struct gvds_expr *gvds_type_arithmetic(struct gvds_typing *typing, enum gvds_op op, size_t count,
                                       struct gvds_expr **args);

/* A name that stands for another function or for an expression. NULL if `name` is none. */
const struct gvds_rewrite *gvds_rewrite_find(const char *name, bool is_odbc);
bool gvds_rewrite_takes(const struct gvds_rewrite *rewrite, size_t count);
struct gvds_expr *gvds_rewrite_apply(struct gvds_typing *typing, const struct gvds_rewrite *rewrite,
                                     size_t count, struct gvds_expr *const *args);

static inline bool gvds_give(struct gvds_invocation *call, struct gvds_value result)
{
    call->result = result;
    return true;
}

static inline bool gvds_give_integer(struct gvds_invocation *call, int64_t integer)
{
    return gvds_integer_fits(call->kind, integer)
               ? gvds_give(call, gvds_integer(call->kind, integer))
               : gvds_fail_range(call->eval->diag, call->kind);
}

/* Borrows the bytes. */
static inline bool gvds_give_slice(struct gvds_invocation *call, struct gvds_scanner slice)
{
    return gvds_give(call, gvds_bytes(call->kind, slice.at, gvds_scanner_left(&slice)));
}

/* Makes the result `size` bytes long, for the caller to fill in. */
static inline char *gvds_give_room(struct gvds_invocation *call, size_t size)
{
    return gvds_value_allocate(&call->result, call->kind, size, call->eval->arena,
                               call->eval->diag);
}

static inline bool gvds_give_copy(struct gvds_invocation *call, const char *start, const char *end)
{
    char *out = gvds_give_room(call, (size_t)(end - start));
    return out && gvds_put_bytes(out, start, (size_t)(end - start));
}

/* Frees the buffer. */
static inline bool gvds_give_buffer(struct gvds_invocation *call, struct gvds_buffer *buffer)
{
    const char *bytes = gvds_buffer_string(buffer);
    bool ok = bytes && gvds_give_copy(call, bytes, bytes + buffer->size);
    gvds_buffer_free(buffer);
    return ok;
}

static inline bool gvds_fail_argument(struct gvds_invocation *call, const char *message)
{
    return gvds_fail(call->eval->diag, GVDS_STATE_BAD_ARGUMENT, "%s", message);
}

bool gvds_give_big(struct gvds_invocation *call, struct gvds_big big);
/* These fail outside the domain of the function. */
bool gvds_check_root(struct gvds_invocation *call, double number);
bool gvds_check_logarithm(struct gvds_invocation *call, double number);
bool gvds_check_power(struct gvds_invocation *call, double base, double exponent);
/* For a unit, given as the first argument, that is unknown or that `kind` lacks. */
bool gvds_fail_unit(struct gvds_invocation *call, bool is_known, enum gvds_kind kind);
/* Takes one character, or a quoted run, from a format of to_char. */
struct gvds_scanner gvds_template_literal(struct gvds_scanner *format);

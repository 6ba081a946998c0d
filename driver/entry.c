/* Makes the exported functions, narrow and wide, and SQLGetFunctions, from entry_list.h. */
#include "driver/catalog.h"
#include "driver/diagnostics.h"

/* First pass: the numbers of the functions. */
#define DIRECT(name, api, parameters, call) SQL_API_SQL##api,
#define ON_ENV DIRECT
#define ON_DBC DIRECT
#define ON_STMT DIRECT
#define ON_DESC DIRECT
static const SQLUSMALLINT exported[] = {
#include "driver/entry_list.h"
};
#undef DIRECT
#undef ON_ENV
#undef ON_DBC
#undef ON_STMT
#undef ON_DESC

static bool get_functions(struct gvds_dbc *dbc, SQLUSMALLINT id, SQLUSMALLINT *answer)
{
    enum {
        ODBC2_FUNCTIONS = 100,
        WORD_BITS = 16,
    };
    SQLUSMALLINT all[SQL_API_ODBC3_ALL_FUNCTIONS_SIZE] = {0};
    for (size_t i = 0; i < GVDS_COUNT(exported); i++)
        all[exported[i] / WORD_BITS] |= 1 << exported[i] % WORD_BITS;
    if (!answer)
        return GVDS_REFUSE(dbc, GVDS_STATE_NULL_POINTER, "there is nowhere to put the answer");
    if (id >= GVDS_COUNT(all) * WORD_BITS)
        return GVDS_REFUSE(dbc, "HY095", "there is no function %u", id);
    if (id == SQL_API_ODBC3_ALL_FUNCTIONS)
        memcpy(answer, all, sizeof all);
    else if (id == SQL_API_ALL_FUNCTIONS)
        for (int i = 0; i < ODBC2_FUNCTIONS; i++)
            answer[i] = SQL_FUNC_EXISTS(all, i);
    else
        *answer = SQL_FUNC_EXISTS(all, id);
    return true;
}

#define DIRECT(name, api, parameters, call)                                                        \
    SQLRETURN SQL_API name parameters                                                              \
    {                                                                                              \
        return call;                                                                               \
    }
#define ON_HANDLE(handle_type, object, name, parameters, call)                                     \
    SQLRETURN SQL_API name parameters                                                              \
    {                                                                                              \
        if (!gvds_handle_is(handle, handle_type))                                                  \
            return SQL_INVALID_HANDLE;                                                             \
        struct object *self = handle;                                                              \
        gvds_handle_enter(handle);                                                                 \
        return gvds_handle_leave(handle, call);                                                    \
    }
#define ON_ENV(name, api, ...) ON_HANDLE(SQL_HANDLE_ENV, gvds_env, name, __VA_ARGS__)
#define ON_DBC(name, api, ...) ON_HANDLE(SQL_HANDLE_DBC, gvds_dbc, name, __VA_ARGS__)
#define ON_STMT(name, api, ...) ON_HANDLE(SQL_HANDLE_STMT, gvds_stmt, name, __VA_ARGS__)
#define ON_DESC(name, api, ...) ON_HANDLE(SQL_HANDLE_DESC, gvds_desc, name, __VA_ARGS__)

/* Parameters */
#define UNUSED __attribute__((unused))
#define NAME(name) TEXT *name, SQLSMALLINT name##_length
#define TABLE_NAME(of) NAME(of##_catalog), NAME(of##_schema), NAME(of##_table)
#define IGNORED_NAME(name) TEXT *name UNUSED, SQLSMALLINT name##_length UNUSED
#define IGNORED_TABLE_NAME IGNORED_NAME(catalog), IGNORED_NAME(schema), IGNORED_NAME(table)

/* Arguments */
#define IS_WIDE (sizeof(TEXT) > 1)
#define IN(name) ((struct gvds_input){name, name##_length, IS_WIDE})
#define IN_BYTES(name)                                                                             \
    ((struct gvds_input){name, name##_length / (name##_length < 0 ? 1 : (int)sizeof(TEXT)),        \
                         IS_WIDE})
#define IN_TABLE(of) (&(struct gvds_table_input){IN(of##_catalog), IN(of##_schema), IN(of##_table)})
#define OUTPUT(buffer, capacity, length, counts_bytes)                                             \
    ((struct gvds_output){buffer, capacity, length, sizeof *(length), IS_WIDE, counts_bytes})
#define OUT(...) OUTPUT(__VA_ARGS__, false)
#define OUT_BYTES(...) OUTPUT(__VA_ARGS__, true)

/* Second pass: all the functions, with narrow text. */
#define TEXT SQLCHAR
#define AW(name) name
#include "driver/entry_list.h"
#undef TEXT
#undef AW

/* Third pass: the wide twins. */
#define ONLY_TEXT_FUNCTIONS
#define TEXT SQLWCHAR
#define AW(name) name##W
#include "driver/entry_list.h"

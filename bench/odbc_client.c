/* The one ODBC client that drives every contender. */
#include "bench/odbc_client.h"

#include <sql.h>
#include <sqlext.h>
#include <string.h>

#include "base/list.h"

enum {
    NAME_CHARS = 41,
    ARRAY_ROWS = 1000,
};

struct item {
    int64_t id;
    int32_t quantity;
    double price;
    union {
        char narrow[NAME_CHARS];
        SQLWCHAR wide[NAME_CHARS];
    } name;
    SQL_TIMESTAMP_STRUCT created;
    SQLLEN sizes[5];
};

enum {
    ID,
    QUANTITY,
    PRICE,
    NAME,
    CREATED,
    FIELD_COUNT
};

#define PLACE(member) offsetof(struct item, member), sizeof((struct item *)0)->member

static struct field {
    size_t offset, size;
    SQLSMALLINT c_type, sql_type;
    SQLULEN precision;
} fields[FIELD_COUNT] = {
    [ID] = {PLACE(id), SQL_C_SBIGINT, SQL_BIGINT, 19},
    [QUANTITY] = {PLACE(quantity), SQL_C_SLONG, SQL_INTEGER, 10},
    [PRICE] = {PLACE(price), SQL_C_DOUBLE, SQL_DOUBLE, 15},
    [NAME] = {PLACE(name), SQL_C_CHAR, SQL_VARCHAR, NAME_CHARS - 1},
    [CREATED] = {PLACE(created), SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP, 19},
};

struct client {
    SQLHANDLE environment, connection, statement; /* no environment if the connection is borrowed */
    const struct work *work;
    bool is_manual, is_wide, is_block, uses_get_data, has_text_key;
    SQLULEN fetched;
    struct item out[ARRAY_ROWS];
    /* Parameters are bound by column: MariaDB's driver sends no other arrays in bulk. */
    _Alignas(struct item) char parameters[FIELD_COUNT][ARRAY_ROWS * sizeof(struct item)];
    SQLLEN parameter_sizes[FIELD_COUNT][ARRAY_ROWS];
};

static SQLRETURN check_handle(SQLSMALLINT type, SQLHANDLE handle, SQLRETURN code)
{
    if (SQL_SUCCEEDED(code) || code == SQL_NO_DATA)
        return code;
    SQLCHAR state[6], message[1024] = "an ODBC call failed, with no message";
    SQLGetDiagRec(type, handle, 1, state, &(SQLINTEGER){0}, message, sizeof message, NULL);
    die((char *)message);
}

static SQLRETURN check(struct client *client, SQLRETURN code)
{
    return check_handle(SQL_HANDLE_STMT, client->statement, code);
}

static void check_connection(struct client *client, SQLRETURN code)
{
    check_handle(SQL_HANDLE_DBC, client->connection, code);
}

static void set_attribute(struct client *client, SQLINTEGER attribute, uintptr_t value)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers as pointers */
    check(client, SQLSetStmtAttr(client->statement, attribute, (SQLPOINTER)value, 0));
}

static void bind_parameter(struct client *client, int position, int index)
{
    const struct field *field = &fields[index];
    check(client, SQLBindParameter(client->statement, position, SQL_PARAM_INPUT, field->c_type,
                                   field->sql_type, field->precision, 0, client->parameters[index],
                                   (SQLLEN)field->size, client->parameter_sizes[index]));
}

static void bind_column(struct client *client, int position, int index)
{
    const struct field *field = &fields[index];
    check(client, SQLBindCol(client->statement, position, field->c_type,
                             (char *)client->out + field->offset, (SQLLEN)field->size,
                             &client->out->sizes[index]));
}

static void set_parameter(struct client *client, int index, int row, const void *value)
{
    memcpy(client->parameters[index] + row * fields[index].size, value, fields[index].size);
}

static void set_name(struct client *client, int row, const char *prefix, int64_t id)
{
    char *name = client->parameters[NAME] + row * fields[NAME].size;
    client->parameter_sizes[NAME][row] = snprintf(name, NAME_CHARS, "%s%" PRId64, prefix, id);
}

static void set_item(struct client *client, int row, int64_t id)
{
    SQL_TIMESTAMP_STRUCT created = {2024, 1, 1, id / 3600 % 24, id / 60 % 60, id % 60, 0};
    set_parameter(client, ID, row, &id);
    set_parameter(client, QUANTITY, row, &(int32_t){id % 1000});
    set_parameter(client, PRICE, row, &(double){(double)id / 4});
    set_name(client, row, "item number ", id);
    set_parameter(client, CREATED, row, &created);
}

/* Fields that were not fetched stay zero. */
static int64_t item_checksum(const struct client *client, const struct item *item)
{
    size_t length = (size_t)item->sizes[NAME] / (client->is_wide ? sizeof(SQLWCHAR) : 1);
    if (length >= NAME_CHARS)
        die("a name came back NULL or too long");
    size_t at = length ? length - 1 : 0;
    int last = client->is_wide ? item->name.wide[at] : item->name.narrow[at];
    return item->id + item->quantity + (int64_t)(item->price * 4) + text_checksum(length, last) +
           item->created.hour * 3600 + item->created.minute * 60 + item->created.second;
}

static void get_data(struct client *client)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        check(client, SQLGetData(client->statement, i + 1, fields[i].c_type,
                                 (char *)client->out + fields[i].offset, (SQLLEN)fields[i].size,
                                 &client->out->sizes[i]));
}

static int64_t query(struct client *client)
{
    int64_t checksum = 0;
    check(client, SQLExecute(client->statement));
    while (check(client, SQLFetch(client->statement)) != SQL_NO_DATA) {
        if (client->uses_get_data)
            get_data(client);
        for (SQLULEN i = 0; i < client->fetched; i++)
            checksum += item_checksum(client, &client->out[i]);
    }
    check(client, SQLFreeStmt(client->statement, SQL_CLOSE));
    return checksum;
}

static int64_t change(struct client *client)
{
    SQLLEN changed;
    check(client, SQLExecute(client->statement));
    check(client, SQLRowCount(client->statement, &changed));
    return changed;
}

static void commit(struct client *client)
{
    check_connection(client, SQLEndTran(SQL_HANDLE_DBC, client->connection, SQL_COMMIT));
}

int32_t read_quantity(struct client *client, int64_t key)
{
    set_parameter(client, ID, 0, &key);
    int64_t checksum = query(client) - client->out->quantity;
    int length = snprintf(NULL, 0, "item number %" PRId64, key);
    if (checksum != 2 * key + text_checksum(length, '0' + (int)(key % 10)) + key % 86400)
        die("a read gave the wrong row");
    return client->out->quantity;
}

int64_t write_quantity(struct client *client, int64_t key, int32_t quantity)
{
    set_parameter(client, ID, 0, &key);
    set_parameter(client, QUANTITY, 0, &quantity);
    return change(client);
}

/* The operations */

static int64_t select_row(void *state, const struct plan *plan, int64_t number)
{
    struct client *client = state;
    int64_t key = scattered_key(plan, number);
    if (client->has_text_key)
        set_name(client, 0, "", key);
    else
        set_parameter(client, ID, 0, &key);
    return query(client);
}

static int64_t update_row(void *state, const struct plan *plan, int64_t number)
{
    return write_quantity(state, scattered_key(plan, number), -1);
}

/* Inserts or deletes, past the end of the table. */
static int64_t write_row(void *state, const struct plan *plan, int64_t number)
{
    struct client *client = state;
    set_item(client, 0, plan->table_rows + number);
    return change(client);
}

static int64_t insert_array(void *state, const struct plan *plan, int64_t number)
{
    struct client *client = state;
    for (int i = 0; i < ARRAY_ROWS; i++)
        set_item(client, i, plan->table_rows + number * ARRAY_ROWS + i);
    check(client, SQLExecute(client->statement));
    commit(client);
    return ARRAY_ROWS; /* drivers count an array's rows in different ways; the table is checked */
}

static int64_t fetch_table(void *state, const struct plan *plan, int64_t number)
{
    (void)plan, (void)number;
    return query(state);
}

static const struct work {
    const char *name;
    operation *operate;
    const char *parameters, *columns; /* the digits of their fields */
} works[] = {
    {"select", select_row, "0", "01234"}, {"look-up", select_row, "0", "3"},
    {"update", update_row, "10", ""},     {"insert", write_row, "01234", ""},
    {"delete", write_row, "0", ""},       {"insert-array", insert_array, "01234", ""},
    {"fetch", fetch_table, "", "01234"},  {"aggregate", fetch_table, "", "012"},
};

static void log_in(struct client *client, char *connection_string)
{
    SQLAllocHandle(SQL_HANDLE_ENV, NULL, &client->environment);
    SQLSetEnvAttr(client->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0);
    SQLAllocHandle(SQL_HANDLE_DBC, client->environment, &client->connection);
    check_connection(client,
                     SQLDriverConnect(client->connection, NULL, (SQLCHAR *)connection_string,
                                      SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
    if (client->is_manual)
        check_connection(client, SQLSetConnectAttr(client->connection, SQL_ATTR_AUTOCOMMIT,
                                                   (SQLPOINTER)SQL_AUTOCOMMIT_OFF, 0));
}

static void prepare(struct client *client, char *sql)
{
    const struct work *work = client->work;
    check_connection(client,
                     SQLAllocHandle(SQL_HANDLE_STMT, client->connection, &client->statement));
    check(client, SQLPrepare(client->statement, (SQLCHAR *)sql, SQL_NTS));
    if (work->operate == fetch_table) /* with no warm-up, a lazy driver would log in while timed */
        check(client, SQLNumResultCols(client->statement, &(SQLSMALLINT){0}));
    if (client->is_wide)
        fields[NAME].c_type = SQL_C_WCHAR;
    for (int i = 0; work->parameters[i]; i++)
        bind_parameter(client, i + 1, client->has_text_key ? NAME : work->parameters[i] - '0');
    for (int i = 0; work->columns[i] && !client->uses_get_data; i++)
        bind_column(client, i + 1, work->columns[i] - '0');
    client->fetched = 1;
    if (client->is_block) {
        set_attribute(client, SQL_ATTR_ROW_BIND_TYPE, sizeof(struct item));
        set_attribute(client, SQL_ATTR_ROW_ARRAY_SIZE, ARRAY_ROWS);
        set_attribute(client, SQL_ATTR_ROWS_FETCHED_PTR, (uintptr_t)&client->fetched);
    }
    if (work->operate == insert_array)
        set_attribute(client, SQL_ATTR_PARAMSET_SIZE, ARRAY_ROWS);
}

static struct client *new_client(const char *work, const char *flags)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        die("out of memory");
    for (client->work = works; strcmp(client->work->name, work) != 0;)
        if (++client->work == works + GVDS_COUNT(works))
            die("unknown work");
    client->is_manual = strstr(flags, "manual");
    client->is_wide = strstr(flags, "wide");
    client->is_block = strstr(flags, "block");
    client->uses_get_data = strstr(flags, "get-data");
    client->has_text_key = strstr(flags, "text-key");
    return client;
}

struct client *open_client(char *connection_string, const char *work, char *sql, const char *flags)
{
    struct client *client = new_client(work, flags);
    log_in(client, connection_string);
    prepare(client, sql);
    return client;
}

struct client *open_beside(const struct client *owner, const char *work, char *sql)
{
    struct client *client = new_client(work, "");
    client->connection = owner->connection;
    prepare(client, sql);
    return client;
}

void close_client(struct client *client)
{
    if (client->is_manual)
        commit(client);
    SQLFreeHandle(SQL_HANDLE_STMT, client->statement);
    if (client->environment) {
        SQLDisconnect(client->connection);
        SQLFreeHandle(SQL_HANDLE_DBC, client->connection);
        SQLFreeHandle(SQL_HANDLE_ENV, client->environment);
    }
    free(client);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "mixed") == 0) {
        run_mixed(argc - 2, argv + 2);
        return EXIT_SUCCESS;
    }
    if (argc != 8)
        die("Usage: odbc_client TABLE_ROWS WARM_UP COUNT CONNECTION_STRING WORK SQL FLAGS\n"
            "       odbc_client mixed ...\n"
            "FLAGS is any of manual,wide,block,get-data,text-key");
    struct plan plan = read_plan(argv);
    struct client *client = open_client(argv[4], argv[5], argv[6], argv[7]);
    measure(client->work->operate, client, &plan);
    close_client(client);
    return EXIT_SUCCESS;
}

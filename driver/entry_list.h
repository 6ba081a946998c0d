/*
 * Every function that the driver exports. entry.c includes this list once for each thing that it
 * makes of it. Each line has the name, the SQL_API_ number, the parameters, and the call to make.
 *
 * ON_ENV, ON_DBC, ON_STMT and ON_DESC check and lock `handle`, clear its diagnostics, and name it
 * `self`. DIRECT does none of that. A name in AW() is exported both narrow and wide; in those,
 * TEXT is the type of a character, and IN and OUT wrap strings whose lengths count characters,
 * IN_BYTES and OUT_BYTES those whose lengths count bytes.
 *
 * The driver manager maps the functions of ODBC 2 onto these.
 */
// clang-format off

#ifndef ONLY_TEXT_FUNCTIONS

DIRECT(SQLAllocHandle, ALLOCHANDLE, (SQLSMALLINT type, SQLHANDLE parent, SQLHANDLE *made),
       gvds_handle_alloc(type, parent, made))
DIRECT(SQLFreeHandle, FREEHANDLE, (SQLSMALLINT type, SQLHANDLE handle),
       gvds_handle_free(type, handle))
DIRECT(SQLFreeStmt, FREESTMT, (SQLHSTMT handle, SQLUSMALLINT option),
       gvds_stmt_free_part(handle, option))
DIRECT(SQLCancel, CANCEL, (SQLHSTMT handle),
       gvds_handle_cancel(SQL_HANDLE_STMT, handle))
DIRECT(SQLCancelHandle, CANCELHANDLE, (SQLSMALLINT type, SQLHANDLE handle),
       gvds_handle_cancel(type, handle))
DIRECT(SQLEndTran, ENDTRAN, (SQLSMALLINT type, SQLHANDLE handle, SQLSMALLINT completion),
       gvds_dbc_end_transaction(type, handle, completion))

ON_ENV(SQLSetEnvAttr, SETENVATTR,
       (SQLHENV handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER length UNUSED),
       gvds_env_set(self, attribute, value))
ON_ENV(SQLGetEnvAttr, GETENVATTR,
       (SQLHENV handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER capacity UNUSED,
        SQLINTEGER *length),
       gvds_env_get(self, attribute, value, length))

ON_DBC(SQLDisconnect, DISCONNECT, (SQLHDBC handle),
       gvds_dbc_disconnect(self))
ON_DBC(SQLGetFunctions, GETFUNCTIONS, (SQLHDBC handle, SQLUSMALLINT id, SQLUSMALLINT *answer),
       get_functions(self, id, answer))

ON_STMT(SQLBindCol, BINDCOL,
        (SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT c_type, SQLPOINTER data,
         SQLLEN capacity, SQLLEN *indicator),
        gvds_stmt_bind_column(self, number, c_type, data, capacity, indicator))
ON_STMT(SQLBindParameter, BINDPARAMETER,
        (SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT direction, SQLSMALLINT c_type,
         SQLSMALLINT sql_type, SQLULEN size, SQLSMALLINT digits, SQLPOINTER data, SQLLEN capacity,
         SQLLEN *indicator),
        gvds_stmt_bind_parameter(self, number, direction, c_type, sql_type, size, digits, data,
                                 capacity, indicator))
ON_STMT(SQLNumParams, NUMPARAMS, (SQLHSTMT handle, SQLSMALLINT *count),
        gvds_stmt_count_parameters(self, count))
ON_STMT(SQLDescribeParam, DESCRIBEPARAM,
        (SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT *type, SQLULEN *size,
         SQLSMALLINT *digits, SQLSMALLINT *nullable),
        gvds_stmt_describe_parameter(self, number, type, size, digits, nullable))
ON_STMT(SQLNumResultCols, NUMRESULTCOLS, (SQLHSTMT handle, SQLSMALLINT *count),
        gvds_stmt_count_columns(self, count))
ON_STMT(SQLExecute, EXECUTE, (SQLHSTMT handle),
        gvds_stmt_execute(self))
ON_STMT(SQLParamData, PARAMDATA, (SQLHSTMT handle, SQLPOINTER *token),
        gvds_stmt_param_data(self, token))
ON_STMT(SQLPutData, PUTDATA, (SQLHSTMT handle, SQLPOINTER data, SQLLEN length),
        gvds_stmt_put_data(self, data, length))
ON_STMT(SQLRowCount, ROWCOUNT, (SQLHSTMT handle, SQLLEN *count),
        gvds_stmt_count_rows(self, count))
ON_STMT(SQLMoreResults, MORERESULTS, (SQLHSTMT handle),
        gvds_stmt_more_results(self))
ON_STMT(SQLFetch, FETCH, (SQLHSTMT handle),
        gvds_stmt_fetch(self, SQL_FETCH_NEXT, 0))
ON_STMT(SQLFetchScroll, FETCHSCROLL, (SQLHSTMT handle, SQLSMALLINT direction, SQLLEN offset),
        gvds_stmt_fetch(self, direction, offset))
ON_STMT(SQLExtendedFetch, EXTENDEDFETCH,
        (SQLHSTMT handle, SQLUSMALLINT direction, SQLLEN offset, SQLULEN *count,
         SQLUSMALLINT *statuses),
        gvds_stmt_extended_fetch(self, direction, offset, count, statuses))
ON_STMT(SQLSetPos, SETPOS,
        (SQLHSTMT handle, SQLSETPOSIROW row, SQLUSMALLINT operation, SQLUSMALLINT lock),
        gvds_stmt_set_position(self, row, operation, lock))
ON_STMT(SQLGetData, GETDATA,
        (SQLHSTMT handle, SQLUSMALLINT number, SQLSMALLINT c_type, SQLPOINTER data,
         SQLLEN capacity, SQLLEN *indicator),
        gvds_stmt_get_data(self, number, c_type, data, capacity, indicator))
ON_STMT(SQLCloseCursor, CLOSECURSOR, (SQLHSTMT handle),
        gvds_stmt_close_cursor(self))

ON_DESC(SQLSetDescRec, SETDESCREC,
        (SQLHDESC handle, SQLSMALLINT number, SQLSMALLINT type, SQLSMALLINT subtype,
         SQLLEN octet_length, SQLSMALLINT precision, SQLSMALLINT scale, SQLPOINTER data,
         SQLLEN *length, SQLLEN *indicator),
        gvds_desc_set_record(self, number, type, subtype, octet_length, precision, scale, data,
                             length, indicator))
ON_DESC(SQLCopyDesc, COPYDESC, (SQLHDESC source, SQLHDESC handle),
        gvds_desc_copy(self, source))

#endif

DIRECT(AW(SQLGetDiagRec), GETDIAGREC,
       (SQLSMALLINT type, SQLHANDLE handle, SQLSMALLINT number, TEXT *state, SQLINTEGER *native,
        TEXT *message, SQLSMALLINT capacity, SQLSMALLINT *length),
       gvds_diagnostics_get_record(type, handle, number, state, native,
                                   OUT(message, capacity, length)))
DIRECT(AW(SQLGetDiagField), GETDIAGFIELD,
       (SQLSMALLINT type, SQLHANDLE handle, SQLSMALLINT number, SQLSMALLINT id, SQLPOINTER value,
        SQLSMALLINT capacity, SQLSMALLINT *length),
       gvds_diagnostics_get_field(type, handle, number, id, OUT_BYTES(value, capacity, length)))

ON_DBC(AW(SQLConnect), CONNECT, (SQLHDBC handle, NAME(dsn), NAME(user), NAME(password)),
       gvds_dbc_connect(self, IN(dsn), IN(user), IN(password)))
ON_DBC(AW(SQLDriverConnect), DRIVERCONNECT,
       (SQLHDBC handle, SQLHWND window UNUSED, NAME(string), TEXT *completed, SQLSMALLINT capacity,
        SQLSMALLINT *length, SQLUSMALLINT prompting UNUSED),
       gvds_dbc_driver_connect(self, IN(string), OUT(completed, capacity, length)))
ON_DBC(AW(SQLBrowseConnect), BROWSECONNECT,
       (SQLHDBC handle, NAME(string), TEXT *answer, SQLSMALLINT capacity, SQLSMALLINT *length),
       gvds_dbc_browse_connect(self, IN(string), OUT(answer, capacity, length)))
ON_DBC(AW(SQLGetInfo), GETINFO,
       (SQLHDBC handle, SQLUSMALLINT type, SQLPOINTER value, SQLSMALLINT capacity,
        SQLSMALLINT *length),
       gvds_dbc_get_info(self, type, OUT_BYTES(value, capacity, length)))
ON_DBC(AW(SQLSetConnectAttr), SETCONNECTATTR,
       (SQLHDBC handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER value_length),
       gvds_dbc_set(self, attribute, IN_BYTES(value)))
ON_DBC(AW(SQLGetConnectAttr), GETCONNECTATTR,
       (SQLHDBC handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER capacity,
        SQLINTEGER *length),
       gvds_dbc_get(self, attribute, OUT_BYTES(value, capacity, length)))
ON_DBC(AW(SQLNativeSql), NATIVESQL,
       (SQLHDBC handle, TEXT *sql, SQLINTEGER sql_length, TEXT *native, SQLINTEGER capacity,
        SQLINTEGER *length),
       gvds_dbc_native_sql(self, IN(sql), OUT(native, capacity, length)))

ON_STMT(AW(SQLSetStmtAttr), SETSTMTATTR,
        (SQLHSTMT handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER length UNUSED),
        gvds_stmt_set(self, attribute, value))
ON_STMT(AW(SQLGetStmtAttr), GETSTMTATTR,
        (SQLHSTMT handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER capacity,
         SQLINTEGER *length),
        gvds_stmt_get(self, attribute, OUT_BYTES(value, capacity, length)))
ON_STMT(AW(SQLSetCursorName), SETCURSORNAME, (SQLHSTMT handle, NAME(name)),
        gvds_stmt_set_cursor_name(self, IN(name)))
ON_STMT(AW(SQLGetCursorName), GETCURSORNAME,
        (SQLHSTMT handle, TEXT *name, SQLSMALLINT capacity, SQLSMALLINT *length),
        gvds_stmt_get_cursor_name(self, OUT(name, capacity, length)))
ON_STMT(AW(SQLPrepare), PREPARE, (SQLHSTMT handle, TEXT *sql, SQLINTEGER sql_length),
        gvds_stmt_prepare(self, IN(sql)))
ON_STMT(AW(SQLExecDirect), EXECDIRECT, (SQLHSTMT handle, TEXT *sql, SQLINTEGER sql_length),
        gvds_stmt_prepare(self, IN(sql)) && gvds_stmt_execute(self))
ON_STMT(AW(SQLDescribeCol), DESCRIBECOL,
        (SQLHSTMT handle, SQLUSMALLINT number, TEXT *name, SQLSMALLINT capacity,
         SQLSMALLINT *length, SQLSMALLINT *type, SQLULEN *size, SQLSMALLINT *digits,
         SQLSMALLINT *nullable),
        gvds_stmt_describe_column(self, number, OUT(name, capacity, length), type, size, digits,
                                  nullable))
ON_STMT(AW(SQLColAttribute), COLATTRIBUTE,
        (SQLHSTMT handle, SQLUSMALLINT number, SQLUSMALLINT id, SQLPOINTER text,
         SQLSMALLINT capacity, SQLSMALLINT *length, SQLLEN *numeric),
        gvds_stmt_column_attribute(self, number, id, OUT_BYTES(text, capacity, length), numeric))

ON_STMT(AW(SQLGetTypeInfo), GETTYPEINFO, (SQLHSTMT handle, SQLSMALLINT type),
        gvds_list_types(self, type))
ON_STMT(AW(SQLTables), TABLES, (SQLHSTMT handle, TABLE_NAME(of), NAME(types)),
        gvds_list_tables(self, IN_TABLE(of), IN(types)))
ON_STMT(AW(SQLColumns), COLUMNS, (SQLHSTMT handle, TABLE_NAME(of), NAME(column)),
        gvds_list_columns(self, IN_TABLE(of), IN(column)))
ON_STMT(AW(SQLPrimaryKeys), PRIMARYKEYS, (SQLHSTMT handle, TABLE_NAME(of)),
        gvds_list_primary_keys(self, IN_TABLE(of)))
ON_STMT(AW(SQLForeignKeys), FOREIGNKEYS, (SQLHSTMT handle, TABLE_NAME(to), TABLE_NAME(from)),
        gvds_list_foreign_keys(self, IN_TABLE(to), IN_TABLE(from)))
ON_STMT(AW(SQLStatistics), STATISTICS,
        (SQLHSTMT handle, TABLE_NAME(of), SQLUSMALLINT which, SQLUSMALLINT accuracy UNUSED),
        gvds_list_indexes(self, IN_TABLE(of), which))
ON_STMT(AW(SQLSpecialColumns), SPECIALCOLUMNS,
        (SQLHSTMT handle, SQLUSMALLINT which, TABLE_NAME(of), SQLUSMALLINT scope UNUSED,
         SQLUSMALLINT nullable),
        gvds_list_row_identity(self, IN_TABLE(of), which, nullable))
ON_STMT(AW(SQLTablePrivileges), TABLEPRIVILEGES, (SQLHSTMT handle, IGNORED_TABLE_NAME),
        gvds_list_nothing(self, SQL_API_SQLTABLEPRIVILEGES))
ON_STMT(AW(SQLColumnPrivileges), COLUMNPRIVILEGES,
        (SQLHSTMT handle, IGNORED_TABLE_NAME, IGNORED_NAME(column)),
        gvds_list_nothing(self, SQL_API_SQLCOLUMNPRIVILEGES))
ON_STMT(AW(SQLProcedures), PROCEDURES, (SQLHSTMT handle, IGNORED_TABLE_NAME),
        gvds_list_nothing(self, SQL_API_SQLPROCEDURES))
ON_STMT(AW(SQLProcedureColumns), PROCEDURECOLUMNS,
        (SQLHSTMT handle, IGNORED_TABLE_NAME, IGNORED_NAME(column)),
        gvds_list_nothing(self, SQL_API_SQLPROCEDURECOLUMNS))

ON_DESC(AW(SQLSetDescField), SETDESCFIELD,
        (SQLHDESC handle, SQLSMALLINT number, SQLSMALLINT id, SQLPOINTER value,
         SQLINTEGER value_length),
        gvds_desc_set_field(self, number, id, IN_BYTES(value)))
ON_DESC(AW(SQLGetDescField), GETDESCFIELD,
        (SQLHDESC handle, SQLSMALLINT number, SQLSMALLINT id, SQLPOINTER value,
         SQLINTEGER capacity, SQLINTEGER *length),
        gvds_desc_get_field(self, number, id, OUT_BYTES(value, capacity, length)))
ON_DESC(AW(SQLGetDescRec), GETDESCREC,
        (SQLHDESC handle, SQLSMALLINT number, TEXT *name, SQLSMALLINT capacity,
         SQLSMALLINT *length, SQLSMALLINT *type, SQLSMALLINT *subtype, SQLLEN *octet_length,
         SQLSMALLINT *precision, SQLSMALLINT *scale, SQLSMALLINT *nullable),
        gvds_desc_get_record(self, number, OUT(name, capacity, length), type, subtype,
                             octet_length, precision, scale, nullable))

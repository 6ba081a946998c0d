"""Names, parameters, writes and definitions."""

from datetime import date
from decimal import Decimal

import pytest

from support.odbc import fails, rows


@pytest.fixture
def db(connect, sqlite):
    sqlite.run("CREATE TABLE user (id INTEGER PRIMARY KEY, name TEXT DEFAULT 'nobody', "
               '"via.port" TEXT)', "INSERT INTO user VALUES (1, 'ann', 'P1'), (2, 'bo', NULL)")
    return connect(s=sqlite)


@pytest.mark.parametrize("query", [
    "select user.name from main.user where main.user.id = 1",
    "select s.user.name from s.user where id = 1",
    'SELECT "name" FROM "s"."main"."user" WHERE "s"."main"."user"."id" = 1',
    "select NAME from S.MAIN.USER where USER.ID = 1",
    "select name from user where via.port = 'P1'",
    "select name from user u where u.via.port = 'P1'",
    "select name from native('s', 'select name from user limit 1') n",
])
def test_ways_to_name_a_column(db, query):
    assert rows(db, query) == [("ann",)]


def test_exact_name_wins(db):
    assert rows(db, 'select Ab, aB from (select 1 as "Ab", 2 as "aB") q') == [(1, 2)]
    with fails("42000", "ambiguous"):
        db.execute('select ab from (select 1 as "Ab", 2 as "aB") q')


def test_columns_choose_between_tables(connect, make_source):
    first, second = make_source("sqlite"), make_source("sqlite")
    first.run("CREATE TABLE t (x INT)", "INSERT INTO t VALUES (1)")
    second.run("CREATE TABLE t (y INT)", "INSERT INTO t VALUES (2)")
    db = connect(first=first, second=second)
    assert rows(db, "select y from t") == [(2,)]
    assert rows(db, "select x as y from t order by y") == [(1,)]
    assert rows(db, "select p.y, q.x from t p, t q") == [(2, 1)]
    assert rows(db, "select second.t.y, first.t.x from first.t, second.t") == [(2, 1)]


def test_position_counts_lines_and_characters(db):
    with fails("42S22", "line 3, column 8"):
        db.execute("select 1,\n -- é\n  'é', nope from user")


def test_strings_join_across_lines(db):
    assert rows(db, "select 'a'\n 'b'") == [("ab",)]


def test_nul_is_refused(db):
    with fails("22021", "NUL"):
        db.execute("delete from user\0 where id = 1")


def test_each_marker_is_a_parameter(db):
    query = "select name from user where id between :n and :n or name = ? order by id limit ?"
    assert rows(db, query, 2, 2, "ann", 5) == [("ann",), ("bo",)]
    assert rows(db, "with w as (select ? + 1 as n) select p.n + q.n from w p, w q", 1) == [(4,)]


def test_outer_join_makes_a_column_nullable(connect, postgresql):
    postgresql.run("CREATE TABLE t (n int NOT NULL)")
    cursor = connect(s=postgresql).execute(
        "select * from t p left join (select * from t) q on true")
    assert [column[6] for column in cursor.description] == [False, True]


def test_forms_of_insert(db):
    db.execute("insert user value (3, 'cy')")
    db.execute("insert into user (name, id) values (default, 4), ('di', 5), (default, 6)")
    db.execute("insert into user (id, via.port) (select distinct 6.6, 'P7')")
    db.execute("with w as (select 8 n) insert into user select n from w")
    db.execute("insert into user default values")
    assert rows(db, "select id, name, via.port from user where id > 2 order by id") == [
        (3, "cy", None), (4, "nobody", None), (5, "di", None), (6, "nobody", None),
        (7, "nobody", "P7"), (8, "nobody", None), (9, "nobody", None)]


def test_update_and_delete(db):
    db.execute("update user u set (name, via.port) = (via.port, u.name) "
               "where id = (select min(id) from user)")
    assert rows(db, "select * from user where id = 1") == [(1, "P1", "ann")]
    db.execute("delete from user as u where exists (select 1 from user where id > u.id)")
    assert rows(db, "select id from user") == [(2,)]


def test_create_table_takes_other_databases_type_names(connect, postgresql):
    db = connect(s=postgresql)
    db.execute("create table t (a tinyint, b int(11) unsigned, c nvarchar(5), d longtext, e bit, "
               "f double, g datetime, h varbinary(9), i decimal(7, 2), j char, k float(24), "
               "l timestamp with time zone)")
    assert [name for (name,) in postgresql.run(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
        "WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum")] == [
        "smallint", "bigint", "character varying(5)", "text", "boolean", "double precision",
        "timestamp without time zone", "bytea", "numeric(7,2)", "character(1)", "real",
        "timestamp with time zone"]


def test_constraints_hold(connect, postgresql):
    db = connect(s=postgresql)
    db.execute("create table t (boss int references t on delete cascade, id serial primary key, "
               "pay numeric(5, 2) default 1.5 not null check (pay > 0), "
               "day date default '2024-03-01', code text, constraint one_code unique (code))")
    db.execute("insert into t (code) values ('x')")
    assert rows(db, "select * from t") == [(None, 1, Decimal("1.50"), date(2024, 3, 1), "x")]
    for refused in ["(boss) values (99)", "(pay) values (0)", "(pay) values (null)",
                    "(code) values ('x')", "(id) values (1)"]:
        with fails("23000"):
            db.execute(f"insert into t {refused}")


def test_definitions_come_and_go(db, sqlite):
    for statement in [
        "create table copy (n int)",
        "insert into copy select id from user",
        "create table if not exists COPY (other text)",
        "create unique index on copy (N desc)",
        "create view few as select n from copy",
        "create or replace view few (n) as select n from copy where n > 1",
    ]:
        db.execute(statement)
    assert rows(db, "select n from few") == [(2,)]
    for statement in ["drop view FEW", "drop index copy_n_idx", "drop table copy",
                      "drop table if exists copy"]:
        db.execute(statement)
    assert sqlite.run("SELECT name FROM sqlite_master") == [("user",)]


@pytest.mark.parametrize("begin, end, left", [
    ("begin", "rollback", 2),
    ("start transaction isolation level serializable, read write", "commit work;", 0),
    ("begin transaction", "end", 0),
])
def test_transaction_statements(db, begin, end, left):
    for statement in [begin, "delete from user", end]:
        db.execute(statement)
    assert rows(db, "select count(*) from user") == [(left,)]

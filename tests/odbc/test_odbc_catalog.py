"""The catalog functions, with the arguments that real clients send."""

import pyodbc
import pytest

from support.odbc import fails, rows


@pytest.fixture
def cursor(connect, sqlite, make_source):
    other = make_source("sqlite")
    sqlite.run("create table orders (id integer primary key, code text not null unique)",
               "create table order_items (line integer, order_id integer references orders (id)"
               " on delete cascade, primary key (order_id, line))",
               "create table orderxitems (stray integer)",
               "create view recent as select id from orders")
    other.run("create table orders (elsewhere integer)")
    return connect(a=sqlite, b=other, options={"DefaultSource": "a"}).cursor()


def pick(result, *columns):
    return [tuple(row[column] for column in columns) for row in result.fetchall()]


@pytest.mark.parametrize("types", [None, "", "%", "TABLE,VIEW", "'TABLE', 'VIEW'", "VIEW,TABLE,%,"])
def test_tables_of_every_source_in_order(cursor, types):
    assert pick(cursor.tables(table="%", tableType=types), 0, 2, 3) == [
        ("a", "order_items", "TABLE"), ("a", "orders", "TABLE"), ("a", "orderxitems", "TABLE"),
        ("b", "orders", "TABLE"), ("a", "recent", "VIEW")]


def test_enumerations(cursor):
    assert pick(cursor.tables("", "%", ""), 0) == [("a",), ("b",), ("gvds",)]
    assert pick(cursor.tables("", "", "%"), 1) == [("main",)]
    assert pick(cursor.tables("", "", "", "%"), 3) == [("SYSTEM TABLE",), ("TABLE",), ("VIEW",)]
    assert ("gvds", "sources") in pick(cursor.tables(tableType="SYSTEM TABLE"), 0, 2)
    assert not cursor.tables(catalog="nowhere").fetchall()


@pytest.mark.parametrize("arguments, columns", [
    (dict(table="order_items"), ["line", "order_id"]),
    (dict(table="order\\_item%"), ["line", "order_id"]),
    (dict(table="order_item_"), ["line", "order_id", "stray"]),
    (dict(table="ORDER_ITEMS", column="l%"), ["line"]),
    (dict(table="orders", schema=""), ["id", "code"]),
    (dict(table="main.orders"), ["id", "code"]),
    (dict(table="orders", catalog="b"), ["elsewhere"]),
    (dict(table="missing"), []),
])
def test_columns(cursor, arguments, columns):
    assert [row.column_name for row in cursor.columns(**arguments)] == columns


def test_keys_and_indexes(cursor):
    assert pick(cursor.primaryKeys("order_items"), 3, 4) == [("order_id", 1), ("line", 2)]
    key = [("orders", "id", "order_items", "order_id", 0)]
    for arguments in (dict(table="orders"), dict(foreignTable="order_items", foreignCatalog="a"),
                      dict(table="orders", foreignTable="order_items")):
        assert pick(cursor.foreignKeys(**arguments), 2, 3, 6, 7, 10) == key
    assert not cursor.foreignKeys(table="recent", foreignTable="order_items").fetchall()
    statistics = pick(cursor.statistics("orders", unique=True), 3, 6, 8)
    assert statistics[0] == (None, 0, None)
    assert sorted(statistics[1:]) == [(0, 3, "code"), (0, 3, "id")]
    assert pick(cursor.rowIdColumns("orders"), 1) == [("id",)]


def test_functions_with_nothing_to_show(cursor):
    for call, width in ((cursor.procedures, 8), (cursor.procedureColumns, 19),
                        (lambda: cursor.rowVerColumns("orders"), 8)):
        assert not call().fetchall()
        assert len(cursor.description) == width


def test_a_source_that_is_down_fails_only_when_named(connect, sqlite, postgresql, relay):
    sqlite.run("create table jar (id integer)")
    link = relay(postgresql)
    link.is_refusing = True
    cursor = connect(up=sqlite, down=link).cursor()
    assert pick(cursor.tables(), 0, 2) == [("up", "jar")]
    with fails("08001", "down"):
        cursor.tables(catalog="down")


def test_a_ping_reaches_no_source(connect, postgresql, relay):
    link = relay(postgresql)
    assert not connect(s=link).cursor().tables("NOXXTABLE", "", "", "").fetchall()
    assert link.connections == 0


def test_every_type_name_makes_a_column_of_a_listed_type(connect, postgresql):
    cursor = connect(s=postgresql).cursor()
    types = cursor.getTypeInfo().fetchall()
    assert [row.data_type for row in types] == sorted(row.data_type for row in types)
    cursor.execute("create table t (%s)" % ", ".join(
        f"c{i} {row.type_name}{'(9)' if row.create_params else ''}" for i, row in enumerate(types)))
    listed = {(row.type_name, row.data_type) for row in types}
    columns = pick(cursor.columns("t"), 5, 4)
    assert len(columns) == len(types) and set(columns) <= listed
    assert pick(cursor.getTypeInfo(pyodbc.SQL_TYPE_TIMESTAMP), 2, 14)[0] == (26, 6)


def test_a_listed_name_works_in_a_query(connect, sqlite):
    sqlite.run('create table "jär 😀" (id integer)', 'insert into "jär 😀" values (7)')
    db = connect(s=sqlite)
    [name] = pick(db.cursor().tables(), 0, 1, 2)
    assert rows(db, 'select * from "%s"."%s"."%s"' % name) == [(7,)]
    assert pick(db.cursor().columns(name[2], *name[:2]), 3) == [("id",)]

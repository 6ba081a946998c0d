"""Finding a table from a short name, and keeping up with changes to it."""

import pytest

from support.odbc import fails, rows


@pytest.fixture
def two(make_source):
    """Two files that both have `t`, with different columns."""
    a, b = make_source("sqlite"), make_source("sqlite")
    a.run("CREATE TABLE t (id INTEGER, red TEXT)", "INSERT INTO t VALUES (1, 'a')")
    b.run("CREATE TABLE t (id INTEGER, blue TEXT)", "INSERT INTO t VALUES (2, 'b')",
          "CREATE TABLE only_b (n INTEGER)")
    return a, b


def test_names_of_every_length_find_the_table(connect, mariadb, sqlite):
    mariadb.run("CREATE TABLE user (name varchar(9))",
                "INSERT INTO user VALUES ('a'), ('a'), ('c')")
    db = connect(shop=mariadb, notes=sqlite)
    address = f"'{mariadb.host}:{mariadb.port}'"
    for name in ("user", "USER", "shop.user", f"{mariadb.name}.user", f"shop.{mariadb.name}.user",
                 f"{address}.{mariadb.name}.user"):
        assert rows(db, f"select name, count(*) from {name} where name in ('a','b') "
                        "group by name offset 0 size 20") == [("a", 2)]


def test_an_address_must_be_a_configured_one(connect, sqlite, relay, mariadb):
    unconfigured = relay(mariadb)
    with fails("42S02", "no configured source"):
        connect(notes=sqlite).execute(f"SELECT * FROM '127.0.0.1:{unconfigured.port}'.x.t")
    assert unconfigured.connections == 0


def test_columns_choose_between_candidates_for_reading_only(connect, two):
    db = connect(a=two[0], b=two[1])
    assert rows(db, "SELECT blue FROM t") == [("b",)]
    assert rows(db, "SELECT id FROM t WHERE red = 'a'") == [(1,)]
    for statement in ("SELECT id FROM t", "UPDATE t SET blue = 'x'",
                      "DELETE FROM t WHERE red = 'a'"):
        with fails("42000", "a.main.t", "b.main.t"):
            db.execute(statement)


def test_the_default_source_wins(connect, two):
    db = connect(a=two[0], b=two[1], options={"DefaultSource": "a"})
    assert rows(db, "SELECT id FROM t") == [(1,)]
    assert rows(db, "SELECT count(*) FROM only_b") == [(0,)]


def test_the_default_schema_wins_and_system_schemas_need_naming(connect, postgresql):
    postgresql.run("CREATE SCHEMA other", "CREATE TABLE other.t AS SELECT 2 AS n",
                   "CREATE TABLE t AS SELECT 1 AS n", 'CREATE TABLE "T" AS SELECT 3 AS n')
    db = connect(pg=postgresql)
    assert [rows(db, f"SELECT n FROM {name}") for name in ("t", "other.t", "T")] == [
        [(1,)], [(2,)], [(3,)]]
    assert rows(db, "SELECT count(*) > 0 FROM information_schema.tables") == [(True,)]
    for name in ("tables", "sources"):
        with fails("42S02", name):
            db.execute(f"SELECT * FROM {name}")


def test_ddl_is_never_located(connect, two):
    with fails("3D000", "default source"):
        connect(a=two[0], b=two[1]).execute("DROP TABLE only_b")
    db = connect(a=two[0], b=two[1], options={"DefaultSource": "a"})
    with fails("42S02"):
        db.execute("DROP TABLE only_b")
    db.execute("DROP TABLE b.only_b")
    db.execute("CREATE TABLE made (n int)")
    assert two[0].run("SELECT count(*) FROM made") == [(0,)]


@pytest.mark.parametrize("options", [{"DefaultSource": "pg"}, {}])
def test_a_source_that_is_down_sends_no_name_elsewhere(connect, relay, postgresql, two, options):
    postgresql.run("CREATE TABLE t AS SELECT 9 AS id")
    link = relay(postgresql)
    link.is_refusing = True
    with fails("08001", 'source "pg"'):
        connect(pg=link, a=two[0], options=options).execute("SELECT id FROM t")


def test_a_source_that_is_not_needed_is_not_asked(connect, relay, postgresql, two):
    link = relay(postgresql)
    link.freeze()
    db = connect(pg=link, a=two[0], b=two[1], options={"DefaultSource": "a"})
    assert rows(db, "SELECT t.id, u.id FROM t, b.t u") == [(1, 2)]
    assert link.connections == 0


def test_a_source_that_goes_down_later_delays_no_other(connect, relay, postgresql, two):
    link = relay(postgresql)
    db = connect(pg=link, b=two[1])
    assert rows(db, "SELECT id FROM t") == [(2,)]
    link.freeze()
    link.reset()
    assert rows(db, "SELECT count(*) FROM only_b") == [(0,)]
    assert not link.sent


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mariadb"])
def test_changes_by_other_programs_are_noticed(connect, make_source, kind):
    source = make_source(kind)
    source.run("CREATE TABLE t (a integer, b integer)", "INSERT INTO t VALUES (1, 2)")
    db = connect(s=source)
    assert rows(db, "SELECT * FROM t") == [(1, 2)]
    source.run("CREATE TABLE later (n integer)", "ALTER TABLE t ADD COLUMN c integer DEFAULT 3")
    assert rows(db, "SELECT n FROM later") == []
    assert rows(db, "SELECT c FROM t") == [(3,)]
    assert rows(db, "SELECT * FROM t") == [(1, 2, 3)]
    source.run("ALTER TABLE t DROP COLUMN b")
    assert rows(db, "SELECT * FROM t") == [(1, 3)]


def test_replanning_never_moves_a_statement(connect, two):
    cursor = connect(a=two[0], b=two[1], options={"DefaultSource": "a"}).cursor()
    assert cursor.execute("DELETE FROM t WHERE id = ?", 1).rowcount == 1
    two[0].run("DROP TABLE t")
    with fails("42S02"):
        cursor.execute("DELETE FROM t WHERE id = ?", 2)
    assert two[1].run("SELECT id FROM t") == [(2,)]


def test_an_ended_lease_is_renewed(connect, sqlite, tmp_path):
    sqlite.run("CREATE TABLE t (a INTEGER)", "INSERT INTO t VALUES (1)")
    (tmp_path / "c").write_text("metadata_lease_ms = 0;")
    db = connect(s=sqlite, options={"Config": tmp_path / "c"})
    assert rows(db, "SELECT * FROM t") == [(1,)]
    sqlite.run("ALTER TABLE t ADD COLUMN b INTEGER DEFAULT 2")
    assert rows(db, "SELECT * FROM t") == [(1, 2)]


def test_a_new_connection_sees_a_new_column(connect, postgresql):
    postgresql.run("CREATE TABLE t AS SELECT 1 AS a")
    assert rows(connect(s=postgresql), "SELECT * FROM t") == [(1,)]
    postgresql.run("ALTER TABLE t ADD b int DEFAULT 2")
    assert rows(connect(s=postgresql), "SELECT * FROM t") == [(1, 2)]

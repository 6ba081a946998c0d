"""Writes that change more than they say: the source's own rules widen what is dropped."""

import pytest

from support.caching import LEASED, UNCACHED, miss, read
from support.odbc import fails

pytestmark = pytest.mark.usefixtures("fresh_cache")

PG, MARIA, MYSQL, SQLITE = ALL = ["postgresql", "mariadb", "mysql", "sqlite"]
T = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2); "
LOG = T + "CREATE TABLE log (n int); "
BUMP = "UPDATE t SET n = 5 WHERE id = 1"


def pg_trigger(when, body):
    return (f"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body};RETURN new;END"
            f"$$; CREATE TRIGGER g {when} ON t FOR EACH ROW EXECUTE FUNCTION f()")


def child(action):
    return (T + f"CREATE TABLE c (id int, p int, FOREIGN KEY (p) REFERENCES t (id) {action}); "
            "INSERT INTO c VALUES (7, 1)")


# Sources, definitions (split at "; "), a query, and a write that changes its result.
CASES = {
    "trigger on another table": [
        ([PG], LOG + pg_trigger("AFTER UPDATE", "INSERT INTO log VALUES (1)")),
        ([MARIA, MYSQL],
         LOG + "CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (1)"),
        ([SQLITE], LOG + "CREATE TRIGGER g AFTER UPDATE ON t BEGIN INSERT INTO log VALUES (1);END"),
        ([PG], LOG + "CREATE RULE r AS ON UPDATE TO t DO ALSO INSERT INTO log VALUES (1)"),
        "SELECT count(*) FROM log", BUMP],
    "trigger on the value": [
        ([PG], T + pg_trigger("BEFORE INSERT", "new.n = 9")),
        ([MARIA, MYSQL], T + "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET new.n = 9"),
        "SELECT id FROM t WHERE n = 9", "INSERT INTO t VALUES (3, 3)"],
    "cascading delete": [
        (ALL, child("ON DELETE CASCADE")), (ALL, child("ON DELETE SET NULL")),
        "SELECT p FROM c", "DELETE FROM t WHERE id = 1"],
    "cascading update": [
        (ALL, child("ON UPDATE CASCADE")), "SELECT p FROM c", "UPDATE t SET id = 3 WHERE id = 1"],
    "cascade within a table": [
        (ALL, "CREATE TABLE t (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES t (id) "
              "ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1)"),
        "SELECT p FROM t WHERE id = 2", "DELETE FROM t WHERE id = 1"],
    "generated column": [
        (ALL, "CREATE TABLE t (id int PRIMARY KEY, n int, g int GENERATED ALWAYS AS (n * 2) "
              "STORED); INSERT INTO t (id, n) VALUES (1, 1)"),
        "SELECT id FROM t WHERE g = 10", "UPDATE t SET n = 5 WHERE g = 2"],
    "ON UPDATE": [
        ([MARIA, MYSQL], "CREATE TABLE t (id int PRIMARY KEY, n int, at timestamp NULL ON UPDATE "
                         "current_timestamp); INSERT INTO t VALUES (1, 1, NULL)"),
        "SELECT count(at) FROM t", BUMP],
    "default": [
        (ALL, "CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 9)"),
        "SELECT id FROM t WHERE n = 9", "INSERT INTO t (id) VALUES (1)"],
    "default that writes": [
        ([PG], "CREATE TABLE log (n int); CREATE FUNCTION f() RETURNS int LANGUAGE sql AS "
               "'INSERT INTO log VALUES (1) RETURNING n'; "
               "CREATE TABLE t (id int, n int DEFAULT f())"),
        "SELECT n FROM log", "INSERT INTO t (id) VALUES (1)"],
    "numbering": [
        ([MARIA, MYSQL], "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int)"),
        ([SQLITE], "CREATE TABLE t (id integer PRIMARY KEY, n int)"),
        "SELECT n FROM t WHERE id = 1", "INSERT INTO t VALUES (NULL, 1)"],
    "rounding": [
        (ALL, "CREATE TABLE t (id int, n decimal(4, 1))"),
        "SELECT id FROM t WHERE n = 1.3", "INSERT INTO t VALUES (1, 1.26)"],
    "rounding of time": [
        ([PG, MYSQL], "CREATE TABLE t (id int, at timestamp(0) NULL)"),
        "SELECT id FROM t WHERE at = '2031-01-01 00:00:01'",
        "INSERT INTO t VALUES (1, '2031-01-01 00:00:00.7')"],
    "padding": [
        ([PG, MARIA, MYSQL], "CREATE TABLE t (id int, c char(4))"),
        "SELECT id FROM t WHERE c = 'a'", "INSERT INTO t VALUES (1, 'a  ')"],
    "respelling": [
        ([MARIA, MYSQL], "CREATE TABLE t (id int, e enum('Red'))"),
        "SELECT id FROM t WHERE e = 'Red'", "INSERT INTO t VALUES (1, 'red')"],
    "replacing": [
        ([SQLITE], "CREATE TABLE t (id int, n int UNIQUE ON CONFLICT REPLACE); "
                   "INSERT INTO t VALUES (1, 1)"),
        "SELECT n FROM t WHERE id = 1", "INSERT INTO t VALUES (2, 1)"],
    "view": [
        (ALL, T + "CREATE VIEW v AS SELECT id + 1 AS id, n AS m FROM t"),
        "SELECT m FROM v WHERE id = 2", BUMP],
    "write to a view": [
        ([PG, MARIA, MYSQL], T + "CREATE VIEW v AS SELECT id AS i, n AS m FROM t"),
        "SELECT n FROM t WHERE id = 1", "UPDATE v SET m = 5 WHERE i = 1"],
    "write to a child": [
        ([PG], "CREATE TABLE p (id int, n int); CREATE TABLE t () INHERITS (p); "
               "INSERT INTO t VALUES (1, 1)"),
        ([PG], "CREATE TABLE p (id int, n int) PARTITION BY LIST (id); "
               "CREATE TABLE t PARTITION OF p DEFAULT; INSERT INTO t VALUES (1, 1)"),
        ([MARIA], "CREATE TABLE t (id int, n int) ENGINE MyISAM; INSERT INTO t VALUES (1, 1); "
                  "CREATE TABLE p (id int, n int) ENGINE MERGE UNION (t)"),
        "SELECT n FROM p", BUMP],
    "write to a parent": [
        ([PG], "CREATE TABLE t (id int, n int); CREATE TABLE c () INHERITS (t); "
               "INSERT INTO c VALUES (1, 1)"),
        ([PG], "CREATE TABLE t (id int, n int) PARTITION BY LIST (id); "
               "CREATE TABLE c PARTITION OF t DEFAULT; INSERT INTO c VALUES (1, 1)"),
        ([MARIA], "CREATE TABLE c (id int, n int) ENGINE MyISAM; INSERT INTO c VALUES (1, 1); "
                  "CREATE TABLE t (id int, n int) ENGINE MERGE UNION (c)"),
        "SELECT n FROM c", BUMP],
}


@pytest.mark.parametrize("kind", ALL)
def test_the_rules_of_the_source_widen_a_write(make_source, connect, kind):
    stale = []
    for name, (*variants, query, write) in CASES.items():
        for definitions in (text for kinds, text in variants if kind in kinds):
            source = make_source(kind)
            source.run(*definitions.split("; "))
            db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
            before, _ = read(db, query)
            db.execute(write)
            after = miss(oracle, query)
            assert after != before, f"{name}: the write changed nothing"
            stale += [name] * (read(db, query)[0] != after)
            db.close(), oracle.close()
    assert not stale


def test_a_failed_write_to_a_table_that_cannot_roll_back(mariadb, connect):
    mariadb.run("CREATE TABLE t (id int PRIMARY KEY) ENGINE MyISAM", "INSERT INTO t VALUES (2)")
    db = connect(s=mariadb, options=LEASED)
    read(db, "SELECT id FROM t")
    with fails("23000"):
        db.execute("INSERT INTO t VALUES (1), (2)")
    assert read(db, "SELECT id FROM t")[0] == [(1,), (2,)]


def test_a_trigger_that_the_login_cannot_see(mariadb, connect):
    mariadb.run(*(LOG + "CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW INSERT INTO log VALUES (1)"
                  ).split("; "), f"REVOKE TRIGGER ON `{mariadb.name}%`.* FROM {mariadb.user}")
    db = connect(s=mariadb, options=LEASED)
    read(db, "SELECT n FROM log")
    db.execute(BUMP)
    assert read(db, "SELECT n FROM log")[0] == [(1,)]


@pytest.mark.parametrize("kind", [MARIA, MYSQL])
def test_a_cascade_into_a_database_that_the_login_cannot_see(make_source, connect, kind):
    parent, hidden = make_source(kind), make_source(kind)
    parent.run(*T.split("; ")[:2])
    hidden.run(f"CREATE TABLE c (p int, FOREIGN KEY (p) REFERENCES {parent.name}.t (id) "
               "ON DELETE CASCADE)", "INSERT INTO c VALUES (1)")
    db = connect(s=hidden, options=LEASED)
    read(db, "SELECT p FROM c")
    connect(s=parent).execute("DELETE FROM t WHERE id = 1")
    assert read(db, "SELECT p FROM c")[0] == []


def test_a_trigger_made_through_the_driver_counts_at_once(sqlite, connect):
    sqlite.run(*LOG.split("; "))
    db = connect(s=sqlite, options=LEASED)
    db.execute(BUMP)
    connect(s=sqlite).execute("SELECT * FROM native('s', 'CREATE TRIGGER g AFTER UPDATE ON t BEGIN "
                              "INSERT INTO log VALUES (1); END')")
    read(db, "SELECT n FROM log")
    db.execute(BUMP)
    assert read(db, "SELECT n FROM log")[0] == [(1,)]


def test_the_sources_own_collation_matches_more_rows(mariadb, connect, tmp_path):
    mariadb.run("CREATE TABLE t (w varchar(9), n int)", "INSERT INTO t VALUES ('Oak', 1)")
    config = tmp_path / "gvds.conf"
    config.write_text(f'sources = ({{name = "s"; url = "{mariadb.url}"; collation = "source";}});')
    exact, loose = connect(s=mariadb, options=LEASED), connect(options=LEASED | {"Config": config})
    assert read(exact, "SELECT n FROM t WHERE w = 'oak'")[0] == []
    for n, reader, word, writer, written in [(2, loose, "oak", exact, "Oak"),
                                             (3, exact, "Oak", loose, "oak")]:
        query = f"SELECT n FROM t WHERE w = '{word}'"
        assert read(reader, query)[0] == [(n - 1,)]
        writer.execute(f"UPDATE t SET n = {n} WHERE w = '{written}'")
        assert read(reader, query)[0] == [(n,)]

"""The configuration file, the keys of a DSN, and URLs."""

import pyodbc
import pytest

from support.odbc import fails, rows

CLEAN = '''default_source = "notes";
sources = (
  { name = "notes"; url = "sqlite:notes.db"; },  # beside this file
  { name = "más";   url = "sqlite:more.db"; }
);
'''
SOURCES = "SELECT name, address, is_default FROM gvds.sources"


@pytest.fixture
def configured(connect, tmp_path):
    def configured(contents, **options):
        path = tmp_path / "gvds.conf"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return connect(options={"Config": path, **options})
    return configured


@pytest.mark.parametrize("contents", [
    CLEAN,
    CLEAN.replace("\n", "\r\n"),
    "\ufeff" + CLEAN,
    CLEAN + "# no line end",
    CLEAN.replace("  ", "\t"),
], ids=["clean", "crlf", "bom", "last comment", "tabs"])
def test_a_file_reads_alike_however_it_was_saved(configured, tmp_path, contents):
    assert rows(configured(contents), SOURCES) == [
        ("notes", f"{tmp_path}/notes.db", True), ("más", f"{tmp_path}/more.db", False)]


@pytest.mark.parametrize("contents, fragments", [
    (CLEAN.replace("default_source", "default_sorce"), ["line 1", 'mean "default_source"']),
    (CLEAN.replace('url = "sqlite:more', 'uri = "sqlite:more'), ["line 4", 'mean "url"']),
    (CLEAN.replace("más", "NOTES"), ["line 4", "two sources"]),
    (CLEAN.replace('"notes";\n', '"nots";\n'), ['"nots" is not one of the sources']),
    (CLEAN.replace('"sqlite:notes.db"', "“sqlite:notes.db”"), ["line 3", "straight double quotes"]),
    (CLEAN.replace("sqlite:more", "oracle://more"), ["más", 'scheme "oracle"']),
    (CLEAN.replace("más", "gvds"), ['cannot be named "gvds"']),
    (CLEAN + 'memory_limit_mb = "64";', ["line 6", "whole number"]),
    (CLEAN + "cache = { size = 1; };", ["line 6", 'mean "size_mb"']),
    (CLEAN + 'cache = { multicast = { group = "239.1.1.1"; }; };', ["line 6", "key_file"]),
    (CLEAN.encode("utf-16"), ["UTF-16"]),
    (CLEAN.encode("latin-1"), ["line 4", "UTF-8"]),
])
def test_a_faulty_file_is_refused_with_the_cause(configured, contents, fragments):
    with fails("08001", *[fragment for fragment in fragments if fragment.isascii()]):
        configured(contents)


def test_a_missing_file_is_named(connect, tmp_path):
    with fails("08001", "absent.conf", "No such file"):
        connect(options={"Config": tmp_path / "absent.conf"})


def test_the_dsn_wins_over_the_file(configured, sqlite):
    db = configured(CLEAN, **{"Source.extra": sqlite.url, "DefaultSource": "extra"})
    assert rows(db, SOURCES + " WHERE is_default") == [("extra", sqlite.path, True)]


def test_the_password_may_come_from_the_environment(configured, postgresql, monkeypatch):
    postgresql.run("CREATE TABLE t AS SELECT 7 AS n")
    text = f'''sources = ({{ name = "pg"; url = "{postgresql.url_with(password="")}";
                             password_env = "PG_SECRET"; }});'''
    with fails("28000", "PG_SECRET"):
        rows(configured(text), "SELECT n FROM t")
    monkeypatch.setenv("PG_SECRET", postgresql.password)
    assert rows(configured(text), "SELECT n FROM t") == [(7,)]


def test_uid_and_pwd_go_to_the_default_source_alone(connect, postgresql, make_source):
    other = make_source("postgresql")
    for source in (postgresql, other):
        source.run("CREATE TABLE t AS SELECT 7 AS n")
    db = connect(a=postgresql.url_with(user="", password=""), b=other.url_with(password=""),
                 options={"DefaultSource": "a", "UID": other.user, "PWD": other.password})
    assert rows(db, "SELECT n FROM a.t") == [(7,)]
    with fails("28000", 'source "b"'):
        rows(db, "SELECT n FROM b.t")


@pytest.mark.parametrize("password", ["p@ss", "a/b", "wh?t", "50%", "a:b#c"])
def test_a_password_needs_no_escaping(connect, mariadb, password):
    mariadb.run("CREATE TABLE t AS SELECT 7 AS n",
                f"ALTER USER {mariadb.user} IDENTIFIED BY '{password}'")
    url = f"mysql://{mariadb.user}:{password}@{mariadb.host}:{mariadb.port}{mariadb.path}"
    assert rows(connect(shop=url), "SELECT n FROM t") == [(7,)]


@pytest.mark.parametrize("url", ["mysql://u:hunter2@127.0.0.1:port/db", "mysql:u:hunter2@127.0.0.1",
                                 "mysql://u:hunter2@127.0.0.1:1/db?tls=maybe", "//u:hunter2@h"])
def test_a_bad_url_is_refused_without_its_password(connect, url):
    with pytest.raises(pyodbc.Error) as caught:
        rows(connect(shop=url), "SELECT * FROM t")
    assert caught.value.args[0] == "08001"
    assert "URL" in caught.value.args[1] and "hunter2" not in caught.value.args[1]


def test_read_only_refuses_whatever_could_write(connect, sqlite):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    db = connect(s=sqlite, options={"ReadOnly": "on"})
    for statement in ("INSERT INTO t VALUES (1)", "DROP TABLE t", "CREATE TABLE u (n int)",
                      "EXPLAIN ANALYZE DELETE FROM t", "SELECT changes()",
                      "SELECT * FROM native('s', 'DELETE FROM t')", "SELECT n FROM t FOR UPDATE"):
        with fails("25006"):
            db.execute(statement)
    assert rows(db, "SELECT count(*) FROM t") == [(0,)]

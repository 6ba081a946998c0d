"""Arguments, `gvds init` and `gvds check`."""

import json
import re

import pytest

from support import command
from support.odbc import DRIVER


def test_help_and_version(gvds):
    assert "gvds COMMAND" in gvds("--help").stdout == gvds("sql", "-h").stdout
    assert re.fullmatch(r"gvds \d+\.\d+\.\d+\n", gvds("--version").stdout)


@pytest.mark.parametrize("arguments, message", [
    ([], "Usage"),
    (["chek"], 'unknown command "chek"'),
    (["cache"], "stats, clear or keygen"),
    (["cache", "flush"], "stats, clear or keygen"),
    (["cache", "stats", "t"], "too many arguments"),
    (["sql", "--nope"], "--nope"),
    (["sql", "-f", "yaml"], "table, csv, json or xml"),
    (["sql", "select", "1"], "in quotes"),
    (["sql", "-s", "a=sqlite:a.db", "-s", "A=sqlite:b.db"], "two sources are named A"),
    (["sql", "-s", "mysql://app:hush@127.0.0.1/db?tls=on"], "NAME=URL"),
])
def test_bad_usage(gvds, arguments, message):
    errors = gvds(*arguments, status=2).stderr
    assert message in errors and "hush" not in errors


def test_nothing_to_connect_to(gvds):
    assert "gvds init" in gvds("sql", "select 1", status=1).stderr
    assert "nowhere" in gvds("check", "--dsn", "nowhere", status=1).stderr
    assert "nowhere.conf" in gvds("check", "--config", "nowhere.conf", status=1).stderr


def test_init_works_at_once(gvds, home):
    gvds("init")
    config = home["HOME"] / ".config/gvds/gvds.conf"
    assert config.stat().st_mode & 0o077 == 0
    assert str(DRIVER) in (home["ODBCSYSINI"] / "odbcinst.ini").read_text()
    gvds("check")
    gvds("sql", "create table t (n integer); insert into t values (41)")
    assert gvds("sql", "--dsn", "gvds", "-f", "csv", "select n from t").stdout == "n\n41\n"
    isql = command.run("isql", "-b", "-d,", "gvds", script="select n + 1 from t\n",
                       env=home | {"ASAN_OPTIONS": "detect_leaks=0"})
    assert isql.stdout.split() == ["42"]


def test_every_commented_setting_is_valid(gvds, home):
    gvds("init", "--config", "a.conf")
    config = home["HOME"] / "a.conf"
    text = re.sub(r"# (\{|\w+ = )", r"\1", config.read_text())
    # A connection would join the group, so that setting is left to the tests that own a network.
    config.write_text(re.sub(r"db\d", "127.0.0.1", re.sub(r"multicast = .*", "", text)))
    names = gvds("sql", "-c", "a.conf", "-f", "csv", "select name from gvds.sources").stdout.split()
    assert {"shop", "billing", "events", "kv", "search", "local"} <= set(names)


def test_init_never_overwrites(gvds, home):
    before = "# a comment\n[other]\nDriver = Other"
    home["ODBCINI"].write_text(before)
    gvds("init")
    gvds("sql", "create table t (n integer)")
    assert home["ODBCINI"].read_text().startswith(before + "\n")

    def files():
        return {path: path.read_bytes() for path in home["HOME"].rglob("*") if path.is_file()}

    made = files()
    assert "Kept" in gvds("init").stdout
    assert "--dsn" in gvds("init", "--config", "second.conf", status=1).stderr
    assert "--dsn" in gvds("init", "--dsn", "other", status=1).stderr
    assert "never overwritten" in gvds("init", "-s", "x=sqlite:x.db", status=1).stderr
    assert files() == made


@pytest.mark.parametrize("obstacle", ["another build", "no way to write"])
def test_init_names_the_driver_by_its_path_if_it_must(gvds, home, obstacle):
    if obstacle == "another build":
        (home["ODBCSYSINI"] / "odbcinst.ini").write_text("[GvdsSQL]\nDriver = /opt/old.so\n")
    else:
        home["ODBCSYSINI"].rmdir()
    gvds("init")
    assert f"Driver = {DRIVER}\n" in home["ODBCINI"].read_text()


def test_init_takes_sources(gvds, home):
    odd = home["HOME"] / 'a "b\\.db'
    odd.touch()
    gvds("init", "-s", f"odd=sqlite:{odd}", "--default-source", "odd")
    gvds("sql", "create table t (n integer)")
    assert odd.stat().st_size > 0


def test_init_leaves_nothing_after_bad_input(gvds, home):
    gvds("init", "-c", "a.conf", "--default-source", "absent", status=1)
    gvds("init", "-c", "a.conf", "--dsn", "a]\n[b", status=1)
    assert not (home["HOME"] / "a.conf").exists() and home["ODBCINI"].read_text() == ""


def test_options_add_to_a_dsn(gvds, home, sqlite, make_source):
    sqlite.run("CREATE TABLE t AS SELECT 7 AS n")
    other = make_source("sqlite")
    other.run("CREATE TABLE u AS SELECT 8 AS m")
    home["ODBCINI"].write_text(f"[d]\nDriver = GvdsSQL\nSource.a = {sqlite.url}\nReadOnly = yes\n")
    both = gvds("sql", "-d", "d", "-s", f"b={other.url}", "-f", "csv", "select n, m from t, u")
    assert both.stdout == "n,m\n7,8\n"
    assert "25006" in gvds("sql", "-d", "d", "delete from t", status=1).stderr


def test_check_reports_every_source(gvds, postgresql, redis, relay):
    postgresql.run("CREATE TABLE a (n int)", "CREATE VIEW b AS SELECT 1")
    down = relay(redis)
    down.is_refusing = True
    done = gvds("check", "-f", "json", "-s", f"down={down.url}", "-s", f"good={postgresql.url}",
                "-s", f"locked={postgresql.url_with(password='hush')}", status=1)
    rows = {row["source"]: row for row in json.loads(done.stdout)}
    assert {name: row["status"] for name, row in rows.items()} == {
        "down": "unreachable", "good": "ok", "locked": "login refused"}
    assert rows["good"]["tables"] == 2 and rows["good"]["latency_ms"] > 0
    assert "15." in rows["good"]["version"]
    assert "To fix down: check that the server runs" in done.stderr
    assert "To fix locked: check the user" in done.stderr
    assert "hush" not in done.stdout + done.stderr

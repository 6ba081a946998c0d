"""`gvds sql` with an argument or a script, and its formats."""

import csv
import io
import json
import subprocess
import unicodedata
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from support import command

TEXTS = [None, "", " ", "NULL", 'a,"b"', "one\r\ntwo\tthree", "<&>]]>'", "back\\slash", "日本語😀",
         "\x1b[2J\x07\x7f\x9b\u202e", "nul\0byte", "\uffff", "x" * 100_000]


@pytest.fixture
def texts(sqlite, sql):
    sqlite.run("CREATE TABLE t (id INTEGER, s TEXT)")
    sqlite.insert("t", enumerate(TEXTS))
    return lambda form: sql("-f", form, 'select id, s as "a<""b" from t order by id').stdout


def has_controls(text):
    return any(unicodedata.category(c) == "Cc" or c == "\u202e" for c in text.replace("\n", ""))


def test_csv_keeps_text(texts):
    output = texts("csv")
    assert output.startswith('id,"a<""b"\n0,\n1,""\n')
    rows = list(csv.reader(io.StringIO(output, newline="")))[1:]
    assert [text for _, text in rows] == [text or "" for text in TEXTS]


def test_json_keeps_text(texts):
    output = texts("json")
    assert json.loads(output) == [{"id": i, 'a<"b': text} for i, text in enumerate(TEXTS)]
    assert not has_controls(output)


def test_xml_keeps_text(texts):
    def read(field):
        if field.get("encoding") == "hex":
            return bytes.fromhex(field.text).decode()
        return None if field.get("null") else field.text or ""

    output = texts("xml")
    fields = [row[1] for row in ElementTree.fromstring(output.encode()).iter("row")]
    assert [read(field) for field in fields] == TEXTS
    assert fields[0].get("name") == 'a<"b' and not has_controls(output)


def test_table_is_harmless_and_does_not_pad_to_a_huge_value(texts):
    output = texts("table")
    assert not has_controls(output) and r"\x1b[2J\x07\x7f\u009b\u202e" in output
    assert "x" * 100_000 in output and len(output) < 102_000


def test_table_aligns_by_cells(sqlite, sql):
    sqlite.run("CREATE TABLE t (s TEXT, n INTEGER)")
    sqlite.insert("t", [("日本語", 1), ("e\u0301", 200), ("", 3), (None, None)])
    assert sql("select * from t").stdout == (" s      |    n\n"
                                             "--------+------\n"
                                             " 日本語 |    1\n"
                                             " e\u0301      |  200\n"
                                             "        |    3\n"
                                             " NULL   | NULL\n"
                                             "(4 rows)\n")


def test_table_repeats_its_heading_only_to_widen(sqlite, sql):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    sqlite.insert("t", [(1,)] * 2500 + [(1000,)])
    lines = sql("select n from t").stdout.splitlines()
    assert [line for line in lines if "-" in line] == ["---", "------"]
    assert len(lines) == 2501 + 5 and lines[-2:] == [" 1000", "(2501 rows)"]


def test_json_types(sql):
    output = sql("-f", "json", """
        select 9223372036854775807 as n, 1.10 as n, cast('NaN' as double precision) as f, true as b,
               cast('{"a":\n[1]}' as json) as j, cast('\\x00ff' as bytea) as y,
               date '2024-02-29' as d""").stdout
    assert json.loads(output, parse_float=Decimal) == [{
        "n": 2**63 - 1, "n_2": Decimal("1.10"), "f": "NaN", "b": True, "j": {"a": [1]},
        "y": "\\x00ff", "d": "2024-02-29"}]


@pytest.mark.parametrize("form, expected", [
    ("table", " n\n---\n(0 rows)\n"), ("csv", "n\n"), ("json", "[]\n")])
def test_no_rows(sql, form, expected):
    assert sql("-f", form, "select 1 as n where false").stdout == expected


def test_xml_has_one_root(sql):
    root = ElementTree.fromstring(sql("-f", "xml", "select 1; select 2").stdout.encode())
    assert [result.findtext("row/field") for result in root] == ["1", "2"]


def test_script(sql):
    done = sql(script="\ufeffcreate table t (s text); -- a; comment\n"
                      "insert into t values ('a;\nb'), ('c');;\n/*;*/ select count(*) as n from t")
    assert done.stdout == "OK\n2 rows changed\n n\n---\n 2\n(1 row)\n"


def test_script_stops_at_an_error_and_names_its_line(sql, sqlite):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    done = sql(script="insert into t\nvalues (1);\n\nselect nope from t;\ndelete from t;", status=1)
    assert done.stderr.startswith("line 4: error: ") and "[42S22]" in done.stderr
    assert sqlite.run("SELECT n FROM t") == [(1,)]


def test_statements_span_reads(sql):
    text = "a;'' " * 400_000
    script = "".join(f"select {i} as n;\n" for i in range(5000)) + f"select length('{text}') as n;"
    lines = sql("-f", "csv", script=script).stdout.split()
    assert lines[1::2] == [*map(str, range(5000)), "1600000"]


def test_an_open_transaction_is_an_error(sql, sqlite):
    sqlite.run("CREATE TABLE t (n INTEGER)")
    assert "rolled back" in sql("begin; insert into t values (1)", status=1).stderr
    sql("begin; insert into t values (2); commit")
    assert sqlite.run("SELECT n FROM t") == [(2,)]


def test_errors_are_harmless(sql):
    errors = sql('select * from "\x1b[2J"', status=1).stderr
    assert r"\x1b[2J" in errors and not has_controls(errors)


def test_a_broken_result_streams_but_does_not_look_whole(gvds, postgresql, relay):
    postgresql.run("CREATE TABLE t AS SELECT generate_series(1, 700000) AS n")
    link = relay(postgresql)
    link.cut_after(7_000_000)  # past what a fill of the cache reads ahead
    done = gvds("sql", "-s", f"p={link.url}", "-f", "json", "select n from t", status=1)
    assert '{"n": 1000}' in done.stdout and "]" not in done.stdout and "08S01" in done.stderr


def test_a_full_disk_is_an_error(sqlite):
    with open("/dev/full", "w") as full:
        done = subprocess.run([command.GVDS, "sql", "-s", f"n={sqlite.url}", "select 1"],
                              stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr

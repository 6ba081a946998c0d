"""The statements of queries.sql and errors.sql, on the tables of schema.sql."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import pyodbc
import pytest

from support.odbc import connection_string, fails


def read_lines(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("--")]


def answer(cursor, query):
    cursor.execute(query)
    found = [tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
             for row in cursor.fetchall()]
    is_ordered = "order by" in query.rpartition(")")[2]
    return [column[0] for column in cursor.description], found if is_ordered else Counter(found)


@pytest.fixture(scope="module")
def oracle(make_module_source):
    source = make_module_source("postgresql")
    source.run("SET TimeZone = 'UTC'", *read_lines("schema.sql"))
    return source


@pytest.fixture(scope="module", params=["on", "off"])
def db(request, oracle):
    text = connection_string({"Pushdown": request.param}, s=oracle)
    with closing(pyodbc.connect(text, autocommit=True)) as connection:
        yield connection


@pytest.mark.parametrize("line", read_lines("queries.sql"), ids=lambda line: line[:60])
def test_query_gives_postgresqls_answer(db, oracle, line):
    ours, _, theirs = line.partition(" == ")
    assert answer(db.cursor(), ours) == answer(oracle.client.cursor(), theirs or ours)


@pytest.mark.parametrize("line", read_lines("errors.sql"), ids=lambda line: line[:60])
def test_bad_statement_is_refused_with_its_position(db, line):
    sqlstate, fragment, statement = line.split(" | ", 2)
    with fails(sqlstate, "line 1, column ", fragment):
        db.execute(statement)

"""The Chinook music shop, spread over six sources, answers as PostgreSQL does with all of it."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyodbc
import pytest

from support.odbc import ROOT, connection_string
from support.oracle import Statement, compare
from support.tables import Table, load

DATA = Path(os.environ.get("GVDS_DATA", ROOT.parent / "shared/data")) / "chinook/chinook.sqlite"
HOMES = {
    "sqlite": ["Artist", "Employee"],
    "postgresql": ["Track"],
    "mariadb": ["Album", "Invoice"],
    "mongodb": ["Customer", "InvoiceLine"],
    "opensearch": ["Playlist", "PlaylistTrack"],
    "redis": ["Genre", "MediaType"],
}
READERS = {"timestamp": datetime.fromisoformat, "numeric(10,2)": lambda x: Decimal(f"{x:.2f}")}
QUERIES = dict(block.removeprefix("-- ").split("\n", 1) for block in
               Path(__file__).with_name("chinook.sql").read_text().split("\n\n")[1:])

pytestmark = pytest.mark.skipif(not DATA.exists(), reason=f"no {DATA}: set GVDS_DATA")


def read_table(chinook, name):
    columns = {column: declared.lower().replace("nvar", "var").replace("datetime", "timestamp")
               for column, declared
               in chinook.execute("SELECT name, type FROM pragma_table_info(?)", (name,))}
    rows = [tuple(value and READERS.get(sql_type, lambda same: same)(value)
                  for value, sql_type in zip(row, columns.values()))
            for row in chinook.execute(f"SELECT * FROM {name}")]
    return Table(name, columns, rows, f"{name}Id" if f"{name}Id" in columns else None)


@pytest.fixture(scope="module")
def shop(make_module_source):
    """The sources, the oracle, and the name that each table has in them."""
    sources = {kind: make_module_source(kind) for kind in HOMES}
    oracle = make_module_source("postgresql")
    names = {}
    with closing(sqlite3.connect(f"{DATA.resolve().as_uri()}?immutable=1", uri=True)) as chinook:
        for kind, source in sources.items():
            for number, name in enumerate(HOMES[kind]):
                table = read_table(chinook, name)
                if kind == "redis":
                    table = Table(f"db{number}", {"k": "text", "v": "text"},
                                  [(str(key), value) for key, value in table.rows])
                elif kind == "opensearch":
                    table.name = source.table(name.lower())
                names[name] = table.name
                load(source, table)
                if kind in ("sqlite", "mongodb"):  # their integers have no declared width
                    table.columns = {column: sql_type.replace("integer", "bigint")
                                     for column, sql_type in table.columns.items()}
                load(oracle, table)
    return sources, oracle, names


@pytest.fixture(scope="module", params=["on", "off"])
def db(request, shop):
    text = connection_string({"Pushdown": request.param}, **shop[0])
    with closing(pyodbc.connect(text)) as connection:
        yield connection


@pytest.mark.parametrize("title", QUERIES)
def test_query(shop, db, title):
    _, oracle, names = shop
    if report := compare(db, oracle, Statement(QUERIES[title].format(**names))):
        db.rollback()
        pytest.fail(report, pytrace=False)

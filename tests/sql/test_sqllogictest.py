"""
Runs the sqllogictest corpus through the driver, with the tables in SQLite.

The corpus is in $GVDS_DATA/sqllogictest, or in ../shared/data/sqllogictest. By default, each file
gives a sample of its first queries; GVDS_SQLLOGICTEST=all runs everything. Where our answer is not
the recorded one, PostgreSQL is asked, and the record is excused unless PostgreSQL gets it right.
"""

import hashlib
import lzma
import os
import re
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psycopg2
import pyodbc
import pytest

from support.odbc import ROOT

CORPUS = Path(os.environ.get("GVDS_DATA", ROOT.parent / "shared/data")) / "sqllogictest"
FILES = sorted(CORPUS.glob("*.test.xz")) or [
    pytest.param(CORPUS, marks=pytest.mark.skip(reason=f"no corpus in {CORPUS}; set GVDS_DATA"))]
RUNS_ALL = os.environ.get("GVDS_SQLLOGICTEST") == "all"
SAMPLED_RECORDS = 1500
SAMPLE_STEP = 13


@dataclass
class Record:
    header: list[str]  # statement ok, or query <types> <order> [<label>]
    sql: str
    expected: list[str]

    @property
    def is_query(self):
        return self.header[0] == "query"


def read_records(path):
    for block in re.split(r"\n{2,}", lzma.decompress(path.read_bytes()).decode().replace("\r", "")):
        lines = [line for line in block.splitlines() if line and not line.startswith("#")]
        applies = True
        while lines and lines[0].startswith(("skipif", "onlyif")):
            condition, engine = lines.pop(0).split()[:2]
            applies &= (engine == "postgresql") == (condition == "onlyif")
        if applies and lines and lines[0].startswith(("statement", "query")):
            sql, _, expected = "\n".join(lines[1:]).partition("\n----")
            yield Record(lines[0].split(), sql, expected.splitlines()[1:])


def choose(records):
    if RUNS_ALL:
        return records
    return (record for i, record in enumerate(islice(records, SAMPLED_RECORDS))
            if not record.is_query or i % SAMPLE_STEP == 0)


def show(value, letter):
    if value is None:
        return "NULL"
    if letter == "I":
        return str(int(value))
    return f"{value:.3f}" if letter == "R" else str(value) or "(empty)"


def check(cursor, record):
    """Returns what is wrong with the answer, or None."""
    try:
        cursor.execute(record.sql)
        found = cursor.fetchall() if record.is_query else []
    except (pyodbc.Error, psycopg2.Error) as error:
        return None if record.header[1] == "error" else str(error)
    if not record.is_query:
        return None if record.header[1] == "ok" else "no error"
    table = [list(map(show, row, record.header[1])) for row in found]
    values = [value for row in (sorted(table) if "rowsort" in record.header else table)
              for value in row]
    if "valuesort" in record.header:
        values.sort()
    if record.expected and " values hashing to " in record.expected[0]:
        digest = hashlib.md5("".join(value + "\n" for value in values).encode()).hexdigest()
        values = [f"{len(values)} values hashing to {digest}"]
    return None if values == record.expected else f"{values[:9]}, not {record.expected[:9]}"


@pytest.mark.parametrize("pushdown", ["on", "off"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name.partition(".")[0])
def test_file(connect, sqlite, postgresql, path, pushdown):
    ours = connect(s=sqlite, options={"Pushdown": pushdown}).cursor()
    faults, unsent, passed, excused = [], [], 0, 0
    with closing(postgresql.client.cursor()) as theirs:
        for record in choose(read_records(path)):
            fault = check(ours, record)
            passed += record.is_query and not fault
            if fault:
                while unsent:
                    check(theirs, unsent.pop(0))
                if check(theirs, record):
                    excused += 1
                else:
                    faults.append(f"{record.sql}\n  {fault}")
            elif not record.is_query:
                unsent.append(record)
    print(f"{passed} queries passed, {excused} records excused")
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(faults[:20])
    assert passed > 10 * excused

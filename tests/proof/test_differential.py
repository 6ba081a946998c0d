"""
Generated statements give what PostgreSQL gives, on every source, with pushdown on and off.

GVDS_SEED chooses the data and the statements, and GVDS_COUNT how many queries each test makes.
"""

import os
import random
from dataclasses import replace

import pytest

from support.generator import VALUES, Generator, family
from support.oracle import Statement, ask_driver, ask_oracle, compare, difference
from support.tables import Table, load

SEED = os.environ.get("GVDS_SEED", "1")
COUNT = int(os.environ.get("GVDS_COUNT", "400"))
ROW_COUNT = 60
MOST_REPORTS = 8

COMMON = {"i": "integer", "b": "bigint", "f": "double precision", "s": "varchar(40)",
          "t": "varchar(40)", "ts": "timestamp", "flag": "boolean"}
SQL_COLUMNS = {"id": "integer", **COMMON, "d": "numeric(12,3)", "dt": "date"}
COLUMNS = {
    "postgresql": SQL_COLUMNS,
    "mariadb": SQL_COLUMNS,
    "mysql": SQL_COLUMNS,
    "sqlite": SQL_COLUMNS,
    "mongodb": {"_id": "integer", **COMMON, "d": "numeric"},
    "mongodb_rs": {"_id": "integer", **COMMON, "d": "numeric"},
    "opensearch": {"_id": "text", **COMMON},
    "redis": {"k": "text", "v": "text"},
}
# Text that the source itself compares in some other way than byte by byte.
NATIVE_TYPES = {
    "postgresql": {"s": 'varchar(40) COLLATE "en-US-x-icu"', "t": "varchar(40) COLLATE folded"},
    "mariadb": {"s": "varchar(40) COLLATE utf8mb4_general_ci",
                "t": "varchar(40) COLLATE utf8mb4_bin"},
    "mysql": {"s": "varchar(40) COLLATE utf8mb4_0900_ai_ci",
              "t": "varchar(40) COLLATE utf8mb4_unicode_ci"},
    "sqlite": {"s": "varchar(40) COLLATE NOCASE", "t": "varchar(40) COLLATE RTRIM"},
    "opensearch": {"t": {"type": "text",
                         "fields": {"keyword": {"type": "keyword", "ignore_above": 8}}}},
}
# Values that only some sources can store.
NOT_FINITE = {kind: [float("nan"), float("inf"), float("-inf")]
              for kind in ("postgresql", "mongodb", "mongodb_rs")}


def make_table(kind, name, chooser):
    (key, key_type), *others = COLUMNS[kind].items()
    keys = range(ROW_COUNT) if key_type == "integer" else [text for text in VALUES["text"] if text]

    def value(sql_type, may_be_null):
        if may_be_null and kind != "redis" and chooser.random() < 0.15:
            return None
        extra = NOT_FINITE.get(kind, []) if sql_type == "double precision" else []
        return chooser.choice(VALUES[family(sql_type)] + extra)

    rows = [(key_value, *(value(sql_type, number > 0) for _, sql_type in others))
            for number, key_value in enumerate(keys)]
    return Table(name, COLUMNS[kind], rows, key)


def load_awkwardly(source, table):
    """With collations that differ from C, and indexes that tempt the source to use them."""
    if source.kind == "postgresql":
        source.run("CREATE COLLATION folded "
                   "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
    if source.kind == "mongodb":
        source.client.create_collection(table.name, collation={"locale": "en", "strength": 1})
    load(source, replace(table, native_types=NATIVE_TYPES.get(source.kind, {})))
    for column in ("s", "i"):
        if hasattr(source, "run"):
            source.run(f"CREATE INDEX by_{column} ON {table.name} ({column})")
        elif source.scheme == "mongodb":
            source.client[table.name].create_index(column)


def as_described(db, table):
    """SQLite and MongoDB have no fixed width for integers, so the oracle follows the driver's."""
    cursor = db.execute(f"SELECT {', '.join(table.columns)} FROM {table.name}")
    wide = {column[0]: "bigint" for column in cursor.description
            if table.columns[column[0]] == "integer" and column[4] > 10}
    cursor.close()
    return replace(table, columns=table.columns | wide)


class Trial:
    """A table in the source under test, another elsewhere to join it to, and the oracle."""

    def __init__(self, kind, pushdown, make_source, connect):
        chooser = random.Random(SEED)
        source, elsewhere, self.oracle = map(make_source, (kind, "postgresql", "postgresql"))
        names = ("db0", "db1") if kind == "redis" else (source.table("a"), source.table("b"))
        tables = [make_table(kind, name, chooser) for name in (*names, "distant")]
        load_awkwardly(source, tables[0])
        load(source, tables[1])
        load(elsewhere, tables[2])
        self.db = connect(tested=source, elsewhere=elsewhere, options={"Pushdown": pushdown})
        self.witness = connect(tested=source, options={"Pushdown": "off"})
        for table in tables:
            load(self.oracle, as_described(self.db, table))
        self.generator = Generator(f"{SEED} {kind}", tables)
        self.everything = Statement(f"SELECT {', '.join(tables[0].columns)} FROM {names[0]}")
        self.history = []

    def check(self, report):
        if report:
            pytest.fail("\n".join([f"GVDS_SEED={SEED}, after:", *self.history[-5:], "", report]),
                        pytrace=False)

    def write(self):
        """Returns whether the statement succeeded."""
        statement = self.generator.write()
        expected = ask_oracle(self.oracle, statement)
        self.check(difference(statement, ask_driver(self.db, statement), expected))
        self.history.append(f"{statement.text} {statement.params} -> {expected}")
        return expected.error_class is None

    def check_contents(self, connection):
        self.check(compare(connection, self.oracle, self.everything))


@pytest.fixture(params=[(kind, pushdown) for kind in COLUMNS for pushdown in ("on", "off")],
                ids="-".join)
def trial(request, make_source, connect):
    return Trial(*request.param, make_source, connect)


def test_queries(trial):
    trial.check_contents(trial.db)
    reports = [report for _ in range(COUNT)
               if (report := compare(trial.db, trial.oracle, trial.generator.select()))]
    shortest = sorted(reports, key=lambda report: report.index("\n  parameters"))[:MOST_REPORTS]
    trial.check(reports and "\n\n".join([f"{len(reports)} of {COUNT} differ", *shortest]))


def test_writes(trial):
    for _ in range(COUNT // 8):
        trial.write()
        trial.check_contents(trial.witness)


def test_transactions(trial):
    trial.db.autocommit = False
    for _ in range(COUNT // 24):
        committed = ask_oracle(trial.oracle, trial.everything)
        trial.oracle.run("BEGIN")
        is_well = True
        for _ in trial.generator.several(4):
            if not (is_well := trial.write()):
                break
            trial.check_contents(trial.db)
            seen = ask_driver(trial.witness, trial.everything)
            trial.check(difference(trial.everything, seen, committed))
            query = trial.generator.select()
            expected = ask_oracle(trial.oracle, query)
            trial.check(difference(query, ask_driver(trial.db, query), expected))
            if not (is_well := expected.error_class is None):
                break
        ending = "commit" if is_well and trial.generator.chance(0.6) else "rollback"
        getattr(trial.db, ending)()
        trial.oracle.run(ending)
        trial.history.append(ending)
        trial.check_contents(trial.witness)

"""After each random write, whatever is still cached equals what the source gives."""

import os
import random

import pytest

from support.caching import LEASED, UNCACHED, figure
from support.odbc import rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

SEED = os.environ.get("GVDS_SEED", "1")
WRITES = int(os.environ.get("GVDS_RANDOM_WRITES", "60"))

# Values lie close together, and many change on their way into the column.
COLUMNS = {
    "i": ("int", ["-1", "0", "1", "1.5", "2", "'2'", "2e0"]),
    "b": ("bigint", ["9007199254740992", "9007199254740993", "-9007199254740993", "0"]),
    "n": ("decimal(6, 2)", ["1", "1.00", "1.005", "1.01", "-0.001", "0"]),
    "r": ("real", ["0.1", "0.5", "16777216", "16777217", "0"]),
    "d": ("double precision", ["0.1", "1e-1", "0.5", "-0e0", "0", "1e300"]),
    "s": ("varchar(12)", ["''", "'a'", "'A'", "'a '", "'é'", "'long prefix1'", "'long prefix2'"]),
    "c": ("char(3)", ["''", "'a'", "'a '", "'A'", "'ab'"]),
    "day": ("date", ["'2031-01-01'", "DATE '2031-01-02'", "TIMESTAMP '2031-01-01 12:00:00'"]),
    "at": ("timestamp(0)", ["'2031-01-01 00:00:00'", "'2031-01-01 00:00:00.6'",
                            "'2031-01-01 00:00:01'", "DATE '2031-01-01'"]),
    "f": ("boolean", ["true", "false"]),
}


class Statements:
    def __init__(self, table):
        self.table, self.chance, self.next_id = table, random.Random(SEED), 0
        self.columns = list(COLUMNS)

    def value(self, column):
        return "NULL" if self.chance.random() < 0.1 else self.chance.choice(COLUMNS[column][1])

    def predicate(self, depth=2):
        choose, column = self.chance.choice, self.chance.choice(self.columns)
        if depth and self.chance.random() < 0.4:
            return choose(["({} AND {})", "({} OR {})", "NOT ({} OR {})"]).format(
                self.predicate(depth - 1), self.predicate(depth - 1))
        first, second = self.value(column), self.value(column)
        return choose([
            f"{column} = {first}", f"{first} = {column}", f"{column} IS {choose(['', 'NOT'])} NULL",
            f"{column} {choose(['<', '<=', '>', '>=', '<>', 'IS DISTINCT FROM'])} {first}",
            f"{column} {choose(['', 'NOT'])} IN ({first}, {second})",
            f"{column} BETWEEN {first} AND {second}",
            choose(["s LIKE 'a%'", "s LIKE 'long prefix_'", "c LIKE 'a %'", "f", "NOT f"])])

    def query(self):
        return f"SELECT id, {self.chance.choice(self.columns)} FROM {self.table} " \
               f"WHERE {self.predicate()}"

    def insert(self):
        self.next_id += 1
        columns = self.chance.sample(self.columns, 6)
        return f"INSERT INTO {self.table} (id, {', '.join(columns)}) " \
               f"VALUES ({self.next_id}, {', '.join(map(self.value, columns))})"

    def write(self):
        first, second = self.chance.sample(self.columns, 2)
        update = f"UPDATE {self.table} SET {first} = {self.value(first)}"
        return self.chance.choice([
            self.insert(), self.insert(), f"{update} WHERE {self.predicate()}",
            f"{update}, {second} = {self.value(second)} WHERE {self.predicate()}",
            f"DELETE FROM {self.table} WHERE {self.predicate(0)} AND {self.predicate()}"])


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "mysql", "sqlite", "mongodb",
                                  "opensearch"])
def test_what_survives_a_write_is_still_right(make_source, connect, kind):
    source = make_source(kind)
    statements = Statements(source.table("t"))
    db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
    definitions = ", ".join(f"{name} {type}" for name, (type, _) in COLUMNS.items())
    db.execute(f"CREATE TABLE {statements.table} (id int PRIMARY KEY, {definitions})")
    for _ in range(8):
        db.execute(statements.insert())
    queries = [statements.query() for _ in range(15 if kind == "opensearch" else 40)]
    hits = figure(db, "hits")
    for _ in range(WRITES // 4 if kind == "opensearch" else WRITES):
        db.execute(write := statements.write())
        for query in queries:
            assert sorted(rows(db, query)) == sorted(rows(oracle, query)), f"{write}\n{query}"
    assert figure(db, "hits") - hits > len(queries)

"""
Makes random statements over awkward values.

SQL leaves the order of evaluation open, so an expression that can fail stands only where every
row must reach it: in the select list of a plain query, and in SET. An error is then as definite an
outcome as a row. For the same reason floats are never summed, and ORDER BY leaves no ties.
"""

import random
import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from support.oracle import Statement, literal
from support.tables import Table

VALUES: dict[str, list[Any]] = {
    "integer": [0, 1, -1, 2, 3, 7, -7, 10, 100, 2**31 - 1, -2**31],
    "bigint": [0, 1, -1, 7, 2**31, 2**53, 2**53 + 1, 2**63 - 1, -2**63 + 1],
    "numeric": [Decimal(text) for text in ("0.000", "0.001", "-0.001", "0.100", "0.500", "1.000",
                                           "2.500", "-2.500", "7.000", "999999999.999")],
    "double precision": [0.0, 0.1, 0.5, 1.0, 2.5, -2.5, 7.0, 0.1 + 0.2, 2.0**53, 1e-300, -1e300,
                         1.7976931348623157e308],
    "text": ["", " ", "a", "A", "a ", "a  ", " a", "ab", "aB", "Ab", "b", "B", "z", "\u00e9", "e",
             "\u00c9", "e\u0301", "\u00df", "ss", "\U0001f600", "\U0001f601", "\uff5e", "a\t",
             "a\nb", "a%", "a_b", "a\\b", "it's", '"', "a.b", "a*", "$a", "1", "01", "10", "null",
             "North-Gate Inn"],
    "timestamp": [datetime(1970, 1, 1), datetime(1969, 12, 31, 23, 59, 59, 999000),
                  datetime(2024, 2, 29, 12, 30), datetime(2024, 2, 29, 12, 30, 0, 1000),
                  datetime(2024, 2, 29), datetime(2038, 1, 19, 3, 14, 8), datetime(1900, 1, 1),
                  datetime(9999, 12, 31, 23, 59, 59)],
    "date": [date(1970, 1, 1), date(1969, 12, 31), date(2024, 2, 29), date(2024, 3, 1),
             date(1000, 1, 1), date(9999, 12, 31)],
    "boolean": [True, False],
}
NUMBERS = ["integer", "bigint", "numeric", "double precision"]
PATTERNS = ["a%", "A%", "%a", "%a%", "a", "a ", "_", "__", "a_", "%", "", "% ", "a\\%", "a\\_b",
            "%\\\\%", "a_b", "a.b", "a*", "%\u00e9%", "e%", "\U0001f600%", "%Gate%", "ss", "$%"]

# For each type of result, expressions that never fail. <type> is any expression of that type.
SAFE = {
    "integer": ["CHAR_LENGTH(<text>)", "<integer> % 3", "<integer> / 2",
                "POSITION('a' IN <text>)", "CAST(EXTRACT(YEAR FROM <timestamp>) AS integer)"],
    "bigint": ["CAST(<integer> AS bigint) + 1", "CAST(<integer> AS bigint) * -3", "<bigint> / 7",
               "<bigint> % 10", "ABS(<bigint>)", "- <bigint>", "CAST(<numeric> AS bigint)"],
    "numeric": ["<numeric> + <numeric>", "<numeric> - <integer>", "<numeric> * 1.5",
                "ROUND(<numeric>, 1)", "ROUND(<numeric>)", "FLOOR(<numeric>)", "ABS(<numeric>)"],
    "double precision": ["<double precision> / 2", "- <double precision>",
                         "FLOOR(<double precision>)", "CAST(<bigint> AS double precision)"],
    "text": ["UPPER(<text>)", "LOWER(<text>)", "<text> || <text>", "TRIM(<text>)", "RTRIM(<text>)",
             "SUBSTRING(<text> FROM 1 FOR 1)", "SUBSTRING(<text> FROM 2)", "LEFT(<text>, 2)",
             "REPLACE(<text>, 'a', 'xy')", "CONCAT(<text>, <text>)", "CAST(<integer> AS text)"],
    "timestamp": ["CAST(<date> AS timestamp)"],
    "date": ["CAST(<timestamp> AS date)"],
    "boolean": ["NOT <boolean>"],
}
FALLIBLE = ["<integer> + <integer>", "<integer> * <integer>", "<integer> / <integer>",
            "<integer> % <integer>", "- <integer>", "<bigint> + <integer>", "<bigint> - <bigint>",
            "<bigint> * 2", "<numeric> / <integer>", "CAST(<bigint> AS integer)",
            "<double precision> * <double precision>", "<double precision> + <numeric>",
            "CAST(<double precision> AS integer)", "CAST(<text> AS integer)"]
# What a column is set to, besides a value. @ is the column.
ASSIGNMENTS = {"integer": ["@ / 2", "@ % 5"], "bigint": ["@ + 1", "@ / -2"], "numeric": ["- @"],
               "double precision": ["- @"], "boolean": ["NOT @"],
               "text": ["UPPER(@)", "LEFT(@ || 'x', 9)", "RTRIM(@)"]}
SLOT = re.compile(r"<([a-z ]+)>")


def family(sql_type: str) -> str:
    return sql_type.partition("(")[0].replace("varchar", "text")


class Generator:
    """The first column of each table is its key. Statements read `tables` and write the first."""

    def __init__(self, seed: str, tables: list[Table]) -> None:
        self.random = random.Random(seed)
        self.tables = tables
        self.columns: dict[str, list[str]] = {}  # those in scope, by family
        self.bound: list[Any] = []

    def pick(self, choices: Any) -> Any:
        return self.random.choice(list(choices))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def several(self, most: int) -> range:
        return range(self.random.randint(1, most))

    def finish(self, text: str) -> Statement:
        """Turns the numbered markers into plain ones."""
        params = [self.bound[int(number)] for number in re.findall(r"\?(\d+)", text)]
        self.columns, self.bound = {}, []
        return Statement(re.sub(r"\?\d+", "?", text), params)

    def bring_into_scope(self, table: Table, prefix: str) -> None:
        for name, sql_type in table.columns.items():
            self.columns.setdefault(family(sql_type), []).append(prefix + name)

    def write_value(self, value: Any) -> str:
        if value is None or self.chance(0.6):
            return literal(value)
        self.bound.append(value)
        return f"?{len(self.bound) - 1}"

    def comparand(self, kind: str) -> str:
        if kind in NUMBERS and self.chance(0.25):
            kind = self.pick(NUMBERS)
        return self.write_value(None if self.chance(0.04) else self.pick(VALUES[kind]))

    def fill(self, templates: list[str], depth: int) -> str | None:
        usable = [text for text in templates if set(SLOT.findall(text)) <= set(self.columns)]
        if not usable:
            return None
        return "(" + SLOT.sub(lambda slot: self.expression(slot[1], depth), self.pick(usable)) + ")"

    def expression(self, kind: str, depth: int) -> str:
        if depth == 0 or self.chance(0.55):
            return self.pick(self.columns[kind])
        if self.chance(0.7) and (text := self.fill(SAFE[kind], depth - 1)):
            return text
        inner, value = self.expression(kind, depth - 1), literal(self.pick(VALUES[kind][:5]))
        if self.chance(0.3):
            return f"CASE WHEN {self.predicate(0)} THEN {inner} ELSE {value} END"
        return f"{self.pick(['COALESCE', 'NULLIF'])}({inner}, {value})"

    def any_expression(self, depth: int) -> str:
        return self.expression(self.any_kind(), depth)

    def any_kind(self) -> str:
        return self.pick([*self.columns, "text", "text"])

    def predicate(self, depth: int) -> str:
        if depth and self.chance(0.5):
            left, right = self.predicate(depth - 1), self.predicate(depth - 1)
            return self.pick([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})",
                              f"NOT ({left} OR {right})", f"({left}) IS NOT TRUE"])
        kind = self.any_kind()
        left = self.expression(kind, min(depth, 1))
        operator, maybe_not = self.pick("= = <> < <= > >=".split()), self.pick(["", "", "NOT "])
        shape = self.random.random()
        if shape < 0.1:
            return f"{left} IS {maybe_not}NULL"
        if shape < 0.25:  # PostgreSQL gives the members of a list one type, so they start with one
            members = (self.pick([*VALUES[kind], None]) for _ in self.several(4))
            return f"{left} {maybe_not}IN ({', '.join(map(self.write_value, members))})"
        if shape < 0.35:
            return f"{left} {maybe_not}BETWEEN {self.comparand(kind)} AND {self.comparand(kind)}"
        if shape < 0.45:
            return f"{left} {operator} {self.expression(kind, 0)}"
        if shape < 0.5:
            return f"{left} IS {maybe_not}DISTINCT FROM {self.comparand(kind)}"
        if shape < 0.7 and kind == "text":
            return f"{left} {maybe_not}LIKE {self.write_value(self.pick(PATTERNS))}"
        return f"{left} {operator} {self.comparand(kind)}"

    def key_predicate(self, table: Table, prefix: str) -> str:
        """Never finds the first row."""
        keys = [self.write_value(self.pick(table.rows[1:])[0]) for _ in self.several(3)]
        test = f"= {keys[0]}" if len(keys) == 1 else f"IN ({', '.join(keys)})"
        return f"{prefix}{table.key} {test}"

    def from_clause(self) -> str:
        self.bring_into_scope(self.tables[0], "x.")
        text = f"FROM {self.tables[0].name} x"
        if self.chance(0.25):
            other, kind = self.pick(self.tables), self.any_kind()
            left = self.pick(self.columns[kind])
            self.bring_into_scope(other, "y.")
            right = self.pick(name for name in self.columns[kind] if name.startswith("y."))
            text += f" {self.pick(['JOIN', 'LEFT JOIN'])} {other.name} y ON {left} = {right}"
            if self.chance(0.3):
                text += f" AND {self.predicate(0)}"
        if self.chance(0.1):
            return f"{text} WHERE {self.key_predicate(self.tables[0], 'x.')}"
        return f"{text} WHERE {self.predicate(2)}" if self.chance(0.8) else text

    def aggregate(self) -> str:
        kind = self.any_kind()
        names = ["COUNT"] + ["MIN", "MAX"] * (kind != "boolean")
        names += ["SUM", "AVG"] * (kind in NUMBERS[:3])
        if self.chance(0.2):
            return "COUNT(*)"
        distinct = "DISTINCT " if self.chance(0.2) else ""
        return f"{self.pick(names)}({distinct}{self.expression(kind, 0)})"

    def order_clause(self, width: int) -> str:
        positions = self.random.sample(range(1, width + 1), width)
        text = " ORDER BY " + ", ".join(
            f"{position}{self.pick(['', ' DESC'])}"
            f"{self.pick(['', '', ' NULLS FIRST', ' NULLS LAST'])}" for position in positions)
        if self.chance(0.6):
            text += f" LIMIT {self.pick([0, 1, 3, 10])}{self.pick(['', '', ' OFFSET 2'])}"
        return text

    def select(self) -> Statement:
        rest = self.from_clause()
        shape = self.random.random()
        if shape < 0.12:
            fallible = self.fill(FALLIBLE, 0)
            return self.finish(f"SELECT x.{self.tables[0].key}, {fallible} {rest}")
        if shape < 0.4:
            keys = [self.any_expression(1) for _ in range(self.pick([0, 1, 1, 2]))]
            outputs = keys + [self.aggregate() for _ in self.several(3)]
            if keys:
                rest += " GROUP BY " + ", ".join(str(i + 1) for i in range(len(keys)))
            if self.chance(0.2):
                rest += f" HAVING COUNT(*) > {self.write_value(self.pick([0, 1, 2]))}"
        else:
            outputs = [self.any_expression(2) for _ in self.several(3)]
            if self.chance(0.1):
                outputs.append(f"({self.predicate(1)})")
        distinct = "DISTINCT " if self.chance(0.15) else ""
        order = self.order_clause(len(outputs)) if self.chance(0.5) else ""
        return self.finish(f"SELECT {distinct}{', '.join(outputs)} {rest}{order}")

    def stored_value(self, table: Table, column: str) -> str:
        can_be_null = len(table.columns) > 2  # a key-value store has no NULL
        values = VALUES[family(table.columns[column])] + [None] * 2 * can_be_null
        return self.write_value(self.pick(values))

    def insert(self, table: Table) -> str:
        """Now and then a key is taken."""
        key, *others = table.columns
        names = self.random.sample(others, self.random.randint(1, len(others)))
        rows = []
        for _ in self.several(3):
            new_key = type(table.rows[0][0])(self.random.randrange(600))
            values = [self.write_value(new_key), *(self.stored_value(table, n) for n in names)]
            rows.append(f"({', '.join(values)})")
        return f"INSERT INTO {table.name} ({key}, {', '.join(names)}) VALUES {', '.join(rows)}"

    def update(self, table: Table) -> str:
        others = list(table.columns)[1:]
        assignments = []
        for name in self.random.sample(others, min(len(others), self.pick([1, 2]))):
            templates = ASSIGNMENTS.get(family(table.columns[name]))
            value = (self.pick(templates).replace("@", name) if templates and self.chance(0.5)
                     else self.stored_value(table, name))
            assignments.append(f"{name} = {value}")
        return f"UPDATE {table.name} SET {', '.join(assignments)}"

    def write(self) -> Statement:
        """Spares the first row, so that a store with no schema keeps every field."""
        table = self.tables[0]
        if self.chance(0.4):
            return self.finish(self.insert(table))
        self.bring_into_scope(table, "")
        is_delete = self.chance(0.3)
        text = f"DELETE FROM {table.name}" if is_delete else self.update(table)
        if self.chance(0.4):
            return self.finish(f"{text} WHERE {self.key_predicate(table, '')}")
        conditions = [self.predicate(1) for _ in range(1 + is_delete)]
        conditions.append(f"{table.key} <> {literal(table.rows[0][0])}")
        return self.finish(f"{text} WHERE {' AND '.join(conditions)}")

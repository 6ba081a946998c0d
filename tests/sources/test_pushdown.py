"""What SQL sources are sent gives PostgreSQL's answer, and is sent whole where it can be."""

import datetime as dt
from decimal import Decimal

import psycopg2
import pyodbc
import pytest

from support.odbc import connection_string, fails, rows
from support.plans import is_pushed_whole, sent

KINDS = {"postgresql": "p", "mysql": "m", "mariadb": "m", "sqlite": "s"}
TEXT = {
    "postgresql": 'varchar(20) COLLATE "en-US-x-icu"',
    "mysql": "varchar(20) COLLATE utf8mb4_0900_ai_ci",
    "mariadb": "varchar(20) COLLATE utf8mb4_general_ci",
    "sqlite": "varchar(20) COLLATE NOCASE",
    "oracle": "varchar(20)",
}
ITEMS = [
    (1, "oak", 7, "2.50", 1.5, "2031-01-02", "2031-01-02 03:04:05.25", True),
    (2, "Oak", -7, "-0.25", -2.5, "2031-12-31", "2031-01-02 00:00:00", False),
    (3, "oak ", 2147483647, "10.00", 3.25, "1999-02-28", "1999-02-28 23:59:59", True),
    (4, None, None, None, None, None, None, None),
    (5, "élm😀", 0, "0.00", 0.0, "2031-01-02", "2031-06-15 12:00:00", False),
    (6, "a%b\\c'd", 7, "99999.99", 1e10, "0001-01-01", "9999-12-31 23:59:59", True),
    (7, "", -2147483648, "2.50", 0.5, "2031-01-03", "2031-01-03 00:00:00", None),
    (8, "oak😀", 3, "9.99", 2.5, "2031-01-01", "2031-01-01 23:59:59.999999", False),
]
PARTS = [(1, 1, "oak", 2), (2, 1, "OAK", None), (3, 2, "Oak", 5), (4, None, None, 7), (5, 9, "", 7)]

# Each query follows the sources that must run it whole: PostgreSQL, MySQL and MariaDB, SQLite.
QUERIES = """
pms SELECT * FROM item
pms SELECT id FROM item WHERE w = 'oak'
pms SELECT id FROM item WHERE 'oak' <> w
pms SELECT id FROM item WHERE w IN ('oak', 'élm😀', 'a%b\\c''d', NULL)
pms SELECT id FROM item WHERE w NOT IN ('oak', '')
pms SELECT id FROM item WHERE w < 'a' OR w >= 'oak '
pms SELECT id FROM item WHERE w LIKE 'oak%'
pms SELECT id FROM item WHERE w LIKE '_lm_'
pms SELECT id FROM item WHERE w NOT LIKE 'O%'
pms SELECT id FROM item WHERE w LIKE 'a!%%' ESCAPE '!'
pms SELECT id FROM item WHERE w LIKE 'a\\%b\\\\%'
pms SELECT id FROM item WHERE w LIKE '%b\\c%' ESCAPE ''
p-s SELECT id FROM item WHERE w ILIKE 'OAK%' OR w ILIKE 'É%'
pms SELECT id, w = 'oak', w IS NULL, w IS DISTINCT FROM 'oak', NOT b, b AND n > 0 FROM item
pms SELECT id FROM item WHERE b
pms SELECT id FROM item WHERE b IS NOT TRUE
pms SELECT id FROM item WHERE n = 7.0 OR n > 2.5 AND n < 3.5
pms SELECT id FROM item WHERE id BETWEEN 1.5 AND 3
pms SELECT id FROM item WHERE m = 2.5
pms SELECT id FROM item WHERE m IN (10, 9.99, -0.25)
pms SELECT id FROM item WHERE m > 9.99 OR m <= n
pms SELECT id FROM item WHERE f > 1.5 OR f = 0.5
pms SELECT id FROM item WHERE d = '2031-01-02'
pms SELECT id FROM item WHERE d < TIMESTAMP '2031-01-02 00:00:01'
pms SELECT id FROM item WHERE ts >= '2031-01-02' AND ts < '2031-01-03'
pms SELECT id FROM item WHERE ts = d
pms SELECT n + 1 FROM item
pms SELECT n - 1 FROM item
pms SELECT -n FROM item
pms SELECT abs(n) FROM item
pms SELECT n + 0, n * 1, n / 2, n % 4, CAST(n AS bigint) * 4 FROM item
pms SELECT CAST(n AS bigint) * n * n FROM item
p-s SELECT 14 / n FROM item
p-s SELECT n / -1 FROM item
p-s SELECT m / 3, m % 2 FROM item
pms SELECT m + 1, m - 0.125, m * m, m * n, -m, abs(m) FROM item
pms SELECT round(m), round(m, 1), round(m, 4), floor(m), ceil(m) FROM item
p-s SELECT coalesce(m, 0), CASE WHEN b THEN m ELSE 1.5 END FROM item
pms SELECT f * 2, f / 4, f + n, floor(f) FROM item
pms SELECT CAST(f AS integer), CAST(m AS integer), CAST(m AS bigint) FROM item WHERE id <> 6
pms SELECT CAST(f AS integer) FROM item
pms SELECT CAST(n AS smallint) FROM item
pms SELECT CAST(n AS text), CAST(d AS text), CAST(w AS varchar(2)), CAST(m AS float8) FROM item
pms SELECT CAST(ts AS date), CAST(d AS timestamp), CAST(m AS numeric(9,1)), d - d FROM item
p-s SELECT CAST(m AS numeric(4,2)) FROM item
p-s SELECT CAST(ts AS text), CAST(b AS text), CAST(f AS text), CAST(m AS text) FROM item
pms SELECT w || '!', length(w), substring(w, 2, 2), left(w, 1), right(w, 1), trim(w) FROM item
pms SELECT replace(w, 'o', 'O'), reverse(w), nullif(w, 'oak'), nullif(n, 7) FROM item
p-s SELECT upper(w), lower(w), strpos(w, 'k'), greatest(w, 'a'), substring(w, 0, 2) FROM item
pms SELECT extract(year FROM d), extract(month FROM ts), extract(hour FROM ts) FROM item
pms SELECT date_trunc('month', ts), date_trunc('day', ts) FROM item
p-s SELECT d + 1, ts - INTERVAL '1 month' FROM item WHERE id < 6
pms SELECT CASE WHEN w = 'oak' THEN 'x' WHEN n > 0 THEN w END, coalesce(n, -1) FROM item
pms SELECT w, count(*) FROM item GROUP BY w
pms SELECT w, count(*) FROM part GROUP BY w HAVING w <> 'oak' AND count(*) > 0 ORDER BY w
pms SELECT w FROM part GROUP BY w HAVING w = 'oak'
pms SELECT n % 2, sum(m) FROM item GROUP BY n % 2 HAVING n % 2 = 1
pms SELECT m, d, b, count(n) FROM item GROUP BY m, d, b
pms SELECT w = 'oak', count(*) FROM item GROUP BY w = 'oak'
pms SELECT count(DISTINCT w), count(DISTINCT m), min(w), max(w), min(m), max(m), max(ts) FROM item
pms SELECT sum(n), sum(m), sum(f), sum(CAST(n AS bigint)), min(d), bool_and(b), bool_or(b) FROM item
pms SELECT count(*), sum(n), sum(m), max(w) FROM item WHERE id < 0
pms SELECT count(*) FILTER (WHERE w = 'oak'), sum(m) FILTER (WHERE b) FROM item
p-s SELECT avg(n), avg(m), avg(f) FROM item
pm- SELECT sum(DISTINCT m) FROM item
p-- SELECT string_agg(w, ',' ORDER BY w DESC) FROM item
--- SELECT 1 FROM item HAVING count(*) > 0
--- SELECT count(*) FROM item WHERE id < 0 GROUP BY 1 + 1
pms SELECT DISTINCT w FROM item ORDER BY w
pms SELECT DISTINCT m, b FROM item
pms SELECT id FROM item ORDER BY w, id
pms SELECT id FROM item ORDER BY w DESC, id LIMIT 3 OFFSET 1
pms SELECT id FROM item ORDER BY n NULLS FIRST, m DESC NULLS LAST, id OFFSET 2
pms SELECT id FROM item ORDER BY m, d DESC, id
pms SELECT id, 5 FROM item ORDER BY 2, ts, 1
pms SELECT i.id, p.id FROM item i JOIN part p ON p.w = i.w
pms SELECT i.id, p.id FROM item i LEFT JOIN part p ON p.item = i.id ORDER BY p.id, i.id
pms SELECT i.id, p.id FROM item i RIGHT JOIN part p ON p.item = i.id AND i.w = 'oak'
p-- SELECT i.id, p.id FROM item i FULL JOIN part p ON p.item = i.id
pms SELECT a.id, b.id FROM item a JOIN item b ON a.m = b.m AND a.d <= b.d
pms SELECT count(*) FROM item, part
pms SELECT i.id, q.id FROM item i LEFT JOIN (part p JOIN part q ON p.n = q.n) ON p.item = i.id
pms SELECT i.w, t FROM item i JOIN (SELECT item, sum(n) t FROM part GROUP BY 1) s ON s.item = i.id
pms SELECT id FROM item WHERE w IN (SELECT w FROM part)
pms SELECT id FROM item WHERE id IN (SELECT item FROM part)
pms SELECT id FROM item WHERE id NOT IN (SELECT item FROM part)
pms SELECT id FROM item WHERE id IN (SELECT item FROM part ORDER BY id LIMIT 2)
pms SELECT id FROM item WHERE m IN (SELECT n + 3 FROM part)
p-- SELECT id FROM item WHERE n >= ALL (SELECT n FROM part WHERE n IS NOT NULL)
pms SELECT id FROM item i WHERE NOT EXISTS (SELECT 1 FROM part p WHERE p.w = i.w)
pms SELECT id, (SELECT max(w) FROM part p WHERE p.item = i.id) FROM item i
pms SELECT id, (SELECT n FROM part p WHERE p.id = i.id) FROM item i
pms SELECT id, (SELECT n FROM part p WHERE p.item = i.id) FROM item i
p-s SELECT id, (SELECT count(*) FROM (SELECT 1 FROM part p WHERE p.item = i.id) s) FROM item i
--- SELECT w, (SELECT count(*) FROM part p WHERE p.w = i.w) FROM item i GROUP BY w
pms SELECT w FROM item UNION SELECT w FROM part ORDER BY 1
pms SELECT w FROM item INTERSECT SELECT w FROM part
pms SELECT w FROM item EXCEPT SELECT w FROM part
p-- SELECT n FROM item EXCEPT ALL SELECT n FROM part
p-s SELECT m FROM item UNION ALL SELECT n FROM part
pms (SELECT id FROM item ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM part ORDER BY id LIMIT 1)
pms SELECT id, x FROM item JOIN (VALUES ('oak', 1), ('Oak', 2)) v (k, x) ON k = w
""".strip().splitlines()


def fill(source, kind):
    timestamp = "datetime(6)" if KINDS.get(kind) == "m" else "timestamp"
    source.run(f"CREATE TABLE item (id int4 PRIMARY KEY, w {TEXT[kind]}, n int4, m numeric(7,2),"
               f" f double precision, d date, ts {timestamp}, b boolean)",
               f"CREATE TABLE part (id int4 PRIMARY KEY, item int4, w {TEXT[kind]}, n int4)",
               *(f"CREATE INDEX item_{name} ON item ({name})" for name in ("w", "m", "ts")))
    source.insert("item", ITEMS)
    source.insert("part", PARTS)
    return source


@pytest.fixture(scope="module")
def oracle(make_module_source):
    return fill(make_module_source("postgresql"), "oracle")


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def db(kind, make_module_source):
    connection = pyodbc.connect(connection_string(s=fill(make_module_source(kind), kind)),
                                autocommit=True)
    yield connection
    connection.close()


def comparable(result, query):
    """repr tells 2.5 from 2.50."""
    spelt = [repr(tuple(value + 0.0 if isinstance(value, float) else value for value in row))
             for row in result]
    return spelt if " ORDER BY " in query.rsplit(")", 1)[-1] else sorted(spelt)


@pytest.mark.parametrize("line", QUERIES)
def test_query_has_postgresqls_answer(kind, db, oracle, line):
    pushers, query = line.split(" ", 1)
    try:
        expected = oracle.run(query)
    except psycopg2.Error as error:
        with fails(error.pgcode):
            rows(db, query)
    else:
        assert comparable(rows(db, query), query) == comparable(expected, query), sent(db, query)
    if KINDS[kind] in pushers:
        assert is_pushed_whole(db, query)


@pytest.mark.parametrize("condition, value", [
    ("w = ?", "oak"), ("w = ?", "a%b\\c'd"), ("w = ?", None), ("w LIKE ?", "oak%"),
    ("w > ?", "oak"), ("n = ?", Decimal("7.0")), ("n = ?", Decimal("6.5")), ("n < ?", 2**40),
    ("m = ?", Decimal("2.5")), ("m * ? > 3", Decimal("1.20000000000000000001")),
    ("m < ?", Decimal("2.5000000000000000000000000000000001")), ("f = ?", 3.25),
    ("f < ?", float("nan")), ("f < ?", float("inf")), ("b = ?", False),
    ("d = ?", dt.date(2031, 1, 2)), ("ts > ?", dt.datetime(2031, 1, 2, 3, 4, 5, 249999)),
    ("n / ? = 3", 2), ("id / ? = -3", -1), ("substring(w, ?) = 'oak'", -1),
])
def test_parameters(db, oracle, condition, value):
    query = f"SELECT id FROM item WHERE {condition} ORDER BY id"
    with oracle.client.cursor() as cursor:
        cursor.execute(query.replace("?", "%s"), [value])
        assert rows(db, query, value) == cursor.fetchall()


def test_a_parameter_can_divide_by_zero(db):
    with fails("22012"):
        rows(db, "SELECT n / ? FROM item", 0)


def test_long_and_deep_statements(db):
    numbers = ", ".join(map(str, range(3, 20000)))
    assert rows(db, f"SELECT count(*) FROM item WHERE id IN ({numbers})") == [(6,)]
    for joiner, test in ((" OR ", "id = {}"), (" AND ", "id <> -{0} AND id > 2")):
        terms = joiner.join(test.format(number) for number in range(3, 1500))
        assert rows(db, f"SELECT count(*) FROM item WHERE {terms}") == [(6,)]
    for depth in range(1, 40):
        nested = "coalesce(NULL + id, CASE WHEN b THEN 1 ELSE " * depth + "id" + " END)" * depth
        assert rows(db, f"SELECT {nested} FROM item WHERE id = 2") == [(2,)]
    query = "SELECT id FROM item"
    for _ in range(12):
        query = f"SELECT id FROM item WHERE id = 2 AND id IN ({query})"
        assert rows(db, query) == [(2,)]


def test_unknown_functions_go_to_the_source(kind, db):
    call, value = {"postgresql": ("quote_literal(w)", "'oak'"),
                   "sqlite": ("strftime('%Y', d)", "2031")}.get(kind, ("hex(w)", "6F616B"))
    assert rows(db, f"SELECT {call} FROM item WHERE id = 1 AND {call} = ?", value) == [(value,)]


def test_native_select_is_a_derived_table(db):
    query = "SELECT id FROM native('s', 'SELECT id, w FROM item -- all') WHERE w = 'oak'"
    assert rows(db, query) == [(1,)]
    assert is_pushed_whole(db, query)

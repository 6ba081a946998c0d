"""A write through the driver drops all that it may change, and little else."""

import pytest

from support.caching import KINDS, LEASED, UNCACHED, Shelf, hit, miss, read, warm
from support.odbc import fails, rows

pytestmark = pytest.mark.usefixtures("fresh_cache")

USERS = [(1, "ann", "first", 10), (2, "bob", "second", 20), (3, "cy", None, 30)]
COLUMNS = ["id", "name", "info", "age"]
TABLE_KINDS = ["postgresql", "mariadb", "mysql", "sqlite", "mongodb", "opensearch"]


def make_users(source):
    """Returns the table's name."""
    documents = [dict(zip(COLUMNS, user)) for user in USERS]
    if source.kind == "opensearch":
        fields = {"id": "integer", "name": "keyword", "info": "keyword", "age": "integer"}
        return source.create("user", fields, {str(user["id"]): user for user in documents})
    if source.kind == "mongodb":
        source.client.user.insert_many(documents)
    else:
        name = '"user"' if source.kind == "postgresql" else "user"
        source.run(f"CREATE TABLE {name} (id int PRIMARY KEY, name varchar(20), info varchar(20), "
                   "age int)")
        source.insert(name, USERS)
    return "user"


def survivors(db, oracle, statements, write):
    """Those that still hit after the write. Each must give what the source would."""
    for statement in statements:
        warm(db, statement)
    write()
    kept = []
    for statement in statements:
        result, is_hit = read(db, statement)
        assert result == miss(oracle, statement), statement
        kept += [statement] * is_hit
    return kept


# A write, the statements that it must leave cached, and those that it must drop.
NARROW_CASES = [
    ("UPDATE {t} SET name = 'x' WHERE id = 2",
     ["SELECT info FROM {t}", "SELECT name FROM {t} WHERE id = 1", "SELECT count(*) FROM {t}"],
     ["SELECT name FROM {t} WHERE id = 2", "SELECT id FROM {t} WHERE name = 'x'",
      "SELECT id FROM {t} WHERE name = 'bob'", "SELECT id FROM {t} ORDER BY name DESC LIMIT 1",
      "SELECT count(*) FROM {t} GROUP BY name", "SELECT * FROM {t} WHERE id = 2"]),
    ("UPDATE {t} SET age = 45 WHERE age = 10",
     ["SELECT id FROM {t} WHERE age BETWEEN 11 AND 44", "SELECT id FROM {t} WHERE age IS NULL"],
     ["SELECT id FROM {t} WHERE age > 40", "SELECT id FROM {t} WHERE age IN (10, 11)"]),
    ("UPDATE {t} SET age = age + 100 WHERE id >= 3",
     ["SELECT age FROM {t} WHERE id < 3"], ["SELECT id FROM {t} WHERE age > 100"]),
    ("UPDATE {t} SET info = NULL WHERE info = 'first'",
     ["SELECT id FROM {t} WHERE info = 'second'"],
     ["SELECT id FROM {t} WHERE info IS NULL", "SELECT count(info) FROM {t}"]),
    ("INSERT INTO {t} (id, name, age) VALUES (4, 'di', 40)",
     ["SELECT name FROM {t} WHERE id < 4", "SELECT id FROM {t} WHERE name LIKE 'c%'"],
     ["SELECT count(*) FROM {t}", "SELECT name FROM {t} WHERE id = 4",
      "SELECT id FROM {t} WHERE info IS NULL", "SELECT id FROM {t} WHERE id = 1 OR age = 40"]),
    ("DELETE FROM {t} WHERE id IN (2, 4)",
     ["SELECT * FROM {t} WHERE id = 3", "SELECT name FROM {t} WHERE id > 4"],
     ["SELECT 1 FROM {t}", "SELECT id FROM {t} WHERE age = 40",
      "SELECT id FROM {t} a WHERE id = 1 AND NOT EXISTS (SELECT 1 FROM {t} b WHERE b.id = 2)",
      "SELECT b.name FROM {t} a LEFT JOIN {t} b ON b.id = 4 WHERE a.id = 1",
      "SELECT id FROM (SELECT id FROM {t} ORDER BY id LIMIT 2) firsts WHERE id = 3"]),
    ("UPDATE {t} SET id = 7 WHERE id = 3",
     ["SELECT name FROM {t} WHERE id = 1", "SELECT name FROM {t}"],
     ["SELECT name FROM {t} WHERE id = 7", "SELECT name FROM {t} WHERE id = 3"]),
]


@pytest.mark.parametrize("kind", TABLE_KINDS)
def test_a_write_drops_only_what_it_may_change(make_source, connect, kind):
    source = make_source(kind)
    table = make_users(source)
    db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
    for write, kept, dropped in NARROW_CASES:
        kept, dropped = ([text.format(t=table) for text in texts] for texts in (kept, dropped))
        assert survivors(db, oracle, kept + dropped,
                         lambda: db.execute(write.format(t=table))) == kept, write


def test_a_write_to_redis_drops_only_what_it_may_change(redis, connect):
    Shelf(redis, {"1": "ann", "2": "bob"})
    db, oracle = connect(s=redis, options=LEASED), connect(s=redis, options=UNCACHED)
    kept = ["SELECT k FROM db0", "SELECT v FROM db0 WHERE k = '1'",
            "SELECT v FROM db1 WHERE k = '2'"]
    dropped = ["SELECT v FROM db0 WHERE k = '2'", "SELECT k FROM db0 WHERE v = 'x'"]
    assert survivors(db, oracle, kept + dropped,
                     lambda: db.execute("UPDATE db0 SET v = 'x' WHERE k = '2'")) == kept


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "sqlite", "mongodb"])
def test_every_set_of_parameters_counts(make_source, connect, kind):
    source = make_source(kind)
    make_users(source)
    db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
    statements = [f"SELECT age FROM user WHERE id = {key}" for key in (3, 1, 2, 500, 999)]
    cursor = db.cursor()
    cursor.fast_executemany = True
    for text, sets in [("UPDATE user SET age = ? WHERE id = ?", [(5, 1), (6, 2)]),
                       ("INSERT INTO user (id, age) VALUES (?, 1)", [(n,) for n in range(9, 1000)]),
                       ("DELETE FROM user WHERE id = ?", [(n,) for n in range(400, 600)])]:
        kept = survivors(db, oracle, statements, lambda: cursor.executemany(text, sets))
        assert len(sets) > 2 or kept == [statements[0], *statements[3:]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_transaction_invalidates_when_it_commits(make_source, connect, kind):
    shelf = Shelf(make_source(kind), {"lamp": "40", "bulb": "25"})
    lamp, bulb = (shelf.sql(f"SELECT v FROM {{t}} WHERE {{k}} = '{key}'")
                  for key in ("lamp", "bulb"))
    update = shelf.sql("UPDATE {t} SET v = ? WHERE {k} = 'lamp'")
    reader, begun = (connect(s=shelf.source, options=LEASED) for _ in range(2))
    manual = connect(s=shelf.source, options=LEASED, autocommit=False)
    old = "40"
    for new, writer, end in [("no", manual, manual.rollback), ("60", manual, manual.commit),
                             ("no", begun, lambda: begun.execute("ROLLBACK")),
                             ("75", begun, lambda: begun.execute("COMMIT")),
                             ("90", manual, lambda: setattr(manual, "autocommit", True))]:
        warm(reader, lamp), warm(reader, bulb)
        if writer is begun:
            writer.execute("BEGIN")
        assert hit(writer, lamp) == [(old,)]
        writer.execute(update, new)
        assert miss(writer, lamp) == [(new,)]
        assert hit(reader, lamp) == [(old,)]
        end()
        old = old if new == "no" else new
        assert read(reader, lamp) == ([(old,)], new == "no")
        assert hit(writer, lamp) == [(old,)]
        assert hit(reader, bulb) == [("25",)]


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_repeatable_read_neither_takes_nor_leaves_entries(make_source, connect, kind):
    Shelf(source := make_source(kind), {"a": "old"})
    db, other = (connect(s=source, options=LEASED) for _ in range(2))
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert miss(db, "SELECT v FROM shelf") == [("old",)]
    other.execute("UPDATE shelf SET v = 'new'")
    assert miss(db, "SELECT v FROM shelf") == [("old",)]
    assert warm(other, "SELECT v FROM shelf") == [("new",)]
    assert miss(db, "SELECT v FROM shelf") == [("old",)]
    db.execute("COMMIT")


@pytest.mark.parametrize("kind", KINDS)
def test_any_writer_through_the_driver_invalidates(make_source, relay, connect, other_process,
                                                   kind):
    shelf = Shelf(source := make_source(kind), {"a": "0"})
    alias = source.url.replace("/t", "/./t") if kind == "sqlite" else relay(source)
    db = connect(s=source, options=LEASED)
    two_names = connect(s=source, t=alias, options=LEASED | {"DefaultSource": "t"})
    writers = [connect(s=source).execute, connect(s=source, options=UNCACHED).execute,
               two_names.execute, other_process(elsewhere=alias, options=UNCACHED).rows]
    for number, write in enumerate(writers, 1):
        warm(db, shelf.sql("SELECT v FROM {t}"))
        write(shelf.sql(f"UPDATE {{t}} SET v = '{number}'"))
        assert miss(db, shelf.sql("SELECT v FROM {t}")) == [(str(number),)]


def login_that_only_reads(source):
    """Its URL. It may not ask the server who it is."""
    user = f"{source.name}_reader"
    if source.kind == "postgresql":
        source.run(f"CREATE ROLE {user} LOGIN PASSWORD '{source.password}'",
                   f"GRANT SELECT ON shelf TO {user}",
                   "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC")
    elif source.kind == "redis":
        source.client.execute_command("ACL", "SETUSER", user, "on", f">{source.password}", "~*",
                                      "+@read")
    else:
        source.client.command("createUser", user, pwd=source.password, roles=["read"])
    return source.url_with(user=user)


@pytest.mark.parametrize("kind", ["postgresql", "mongodb", "mongodb_rs", "redis"])
def test_logins_agree_on_which_server_they_reach(make_source, connect, kind):
    table = Shelf(source := make_source(kind), {"a": "old"}).name
    db = connect(s=login_that_only_reads(source), options=LEASED)
    warm(db, f"SELECT v FROM {table}")
    connect(s=source).execute(f"UPDATE {table} SET v = 'new'")
    assert miss(db, f"SELECT v FROM {table}") == [("new",)]


def test_a_join_across_sources_depends_on_each(postgresql, mongodb, redis, connect):
    make_users(postgresql)
    mongodb.client.pet.insert_many([{"owner": 1, "kind": "cat", "legs": 4}])
    redis.client.mset({"cat": "purr", "dog": "bark"})
    sources = {"p": postgresql, "m": mongodb, "r": redis}
    db, oracle = connect(**sources, options=LEASED), connect(**sources, options=UNCACHED)
    join = ["SELECT name, v FROM user JOIN pet ON owner = id JOIN db0 ON k = kind WHERE id < 3"]
    for write, is_kept in [("UPDATE user SET age = 1", True), ("UPDATE pet SET legs = 3", True),
                           ("DELETE FROM user WHERE id = 3", True),
                           ("UPDATE user SET name = 'al' WHERE id = 1", False),
                           ("INSERT INTO pet (owner, kind) VALUES (2, 'dog')", False),
                           ("UPDATE db0 SET v = 'woof' WHERE k = 'dog'", False),
                           ("INSERT INTO pet (owner, kind) SELECT id, 'cat' FROM user", False)]:
        assert survivors(db, oracle, join, lambda: db.execute(write)) == join * is_kept, write


@pytest.mark.parametrize("kind", TABLE_KINDS)
def test_a_table_that_is_made_again_starts_empty(make_source, connect, other_process, kind):
    source = make_source(kind)
    table = source.table("again")
    db, other = connect(s=source, options=LEASED), other_process(s=source)
    other.rows(f"CREATE TABLE {table} (a int)")
    other.rows(f"INSERT INTO {table} (a) VALUES (1)")
    assert warm(db, f"SELECT a FROM {table}") == [(1,)]
    other.rows(f"DROP TABLE {table}")
    with fails("42S02"):
        rows(db, f"SELECT a FROM {table}")
    other.rows(f"CREATE TABLE {table} (a text)")
    assert miss(db, f"SELECT a FROM {table}") == []
    other.rows(f"INSERT INTO {table} (a) VALUES ('one')")
    assert miss(db, f"SELECT a FROM {table}") == [("one",)]


def test_a_definition_that_is_rolled_back_leaves_no_trace(postgresql, connect):
    Shelf(postgresql, {"a": "kept"})
    db = connect(s=postgresql, options=LEASED, autocommit=False)
    warm(db, "SELECT * FROM shelf")
    for statement in ("DROP TABLE shelf", "CREATE TABLE shelf (n int)",
                      "INSERT INTO shelf VALUES (1)"):
        db.execute(statement)
    assert miss(db, "SELECT * FROM shelf") == [(1,)]
    db.rollback()
    assert warm(db, "SELECT * FROM shelf") == [("a", "kept", "kept")]


SPOIL = ("CREATE FUNCTION spoil(n int) RETURNS int LANGUAGE sql "
         "AS $$ UPDATE shelf SET v = 'new'; SELECT n $$")
PASSED_THROUGH = [
    ("postgresql", "SELECT * FROM native('s', 'UPDATE shelf SET v = ''new'' RETURNING k')"),
    ("postgresql", "SELECT spoil(length(k)) FROM shelf"),
    ("sqlite", "SELECT * FROM native('s', 'UPDATE shelf SET v = ''new'' RETURNING k')"),
    ("redis", "SELECT * FROM native('s', 'SET a new')"),
    ("mongodb", """SELECT * FROM native('s',
        '{"update": "shelf", "updates": [{"q": {}, "u": {"$set": {"v": "new"}}}]}')"""),
]


@pytest.mark.parametrize("autocommit", [True, False])
@pytest.mark.parametrize("kind, write", PASSED_THROUGH, ids=[kind for kind, _ in PASSED_THROUGH])
def test_a_write_that_is_passed_through_invalidates(make_source, connect, kind, write, autocommit):
    shelf = Shelf(source := make_source(kind), {"a": "old"})
    if kind == "postgresql":
        source.run(SPOIL)
    db, oracle = connect(s=source, options=LEASED), connect(s=source, options=UNCACHED)
    writer = connect(s=source, autocommit=autocommit)
    statement = shelf.sql("SELECT v FROM {t}")
    warm(db, statement)
    unfetched = writer.execute(write)
    assert read(db, statement)[0] == miss(oracle, statement)
    unfetched.fetchall()
    writer.commit()
    assert read(db, statement)[0] == [("new",)]
    warm(db, statement)


def test_a_nested_field_and_the_document_are_views_of_each_other(mongodb, connect):
    mongodb.client.trip.insert_one({"_id": 1, "via": {"port": "P1", "day": 1}, "seats": 2})
    db, oracle = connect(s=mongodb, options=LEASED), connect(s=mongodb, options=UNCACHED)
    seats = "SELECT seats FROM trip"
    statements = [seats, "SELECT via FROM trip", 'SELECT "via.port" FROM trip',
                  "SELECT _doc FROM trip", """SELECT _id FROM trip WHERE "via.port" = 'P3'""",
                  "SELECT _id FROM trip WHERE _doc ->> 'seats' = '9'"]
    for write, kept in [("""UPDATE trip SET "via.port" = 'P2'""", [seats]),
                        ("""UPDATE trip SET via = '{"port": "P3"}'""", []),
                        ("""UPDATE trip SET _doc = '{"_id": 1, "seats": 9}'""", []),
                        ("""INSERT INTO trip (_doc) VALUES ('{"_id": 2, "via": {"port": "P3"}}')""",
                         [])]:
        assert set(survivors(db, oracle, statements, lambda: db.execute(write))) >= set(kept), write


def test_an_alias_and_its_index_invalidate_each_other(opensearch, connect):
    index, alias = Shelf(opensearch, {"a": "0"}).name, opensearch.table("alias")
    opensearch.client.request("PUT", f"/{index}/_alias/{alias}")
    db, oracle = connect(s=opensearch, options=LEASED), connect(s=opensearch, options=UNCACHED)
    statements = [f"SELECT v FROM {table} WHERE {key} = 'a'"
                  for table in (index, alias) for key in ("id", "_id")]
    for number, table in enumerate((index, alias), 1):
        write = f"UPDATE {table} SET v = '{number}' WHERE id = 'a'"
        assert not survivors(db, oracle, statements, lambda: db.execute(write))


def test_a_mongodb_view_follows_its_collection(mongodb, connect):
    Shelf(mongodb, {"a": "old"})
    mongodb.client.command("create", "seen", viewOn="shelf", pipeline=[{"$project": {"x": "$v"}}])
    db = connect(s=mongodb, options=LEASED)
    for _ in range(2):
        rows(db, "SELECT x FROM seen")
    db.execute("UPDATE shelf SET v = 'new'")
    assert rows(db, "SELECT x FROM seen") == [("new",)]

"""Each backend reads, writes and fails inside `gvds`, where a sanitizer build reports any leak."""

import pytest

from support.command import GVDS, run
from support.sources import SOURCE_TYPES
from support.tables import Table, load


@pytest.mark.parametrize("kind", ["sqlite", *SOURCE_TYPES])
def test_nothing_leaks(make_source, kind):
    source, other = make_source(kind), make_source("sqlite")
    name = "db0" if kind == "redis" else source.table("t")
    key = "_id" if kind.startswith(("mongodb", "opensearch")) else "k"
    rows = [(f"k{i}", f"v{i % 7}") for i in range(3000)]
    load(source, Table(name, {key: "varchar(9)", "v": "varchar(9)"}, rows, key))
    load(other, Table("wanted", {"w": "text"}, [("k1",), ("k2",)]))
    sources = ["-s", f"tested={source.url}", "-s", f"other={other.url}"]

    output = run(GVDS, "sql", *sources, "-f", "csv", script=f"""
        insert into {name} ({key}, v) values ('a', 'x'), ('b', 'y');
        update {name} set v = v || '!' where v = 'x';
        begin; delete from {name} where v = 'v1'; select count(*) as n from {name}; rollback;
        begin; delete from {name} where {key} = 'b'; commit;
        select v from {name} where {key} in ('a', 'b');
        select v from {name} join wanted on w = {key} order by v;
        select v, count(*) as n from {name} group by v order by n, v limit 1;""").stdout
    assert output.split() == ["n", "2573", "v", "x!", "v", "v1", "v2", "v,n", "x!,1"]

    for statement, sqlstate in [(f"insert into {name} ({key}, v) values ('a', 'z')", "23000"),
                                (f"select cast(v as integer) from {name}", "22018"),
                                (f"select v from tested.nope.{name}", "")]:
        errors = run(GVDS, "sql", *sources, statement, status=1).stderr
        assert f"[{sqlstate}" in errors and "Sanitizer" not in errors
    run(GVDS, "check", *sources)

import pytest


@pytest.fixture
def pairs(make_source, connect):
    """pairs(kind) is an empty source, and its table of text keys `k` and text values `v`."""
    def pairs(kind):
        source = make_source(kind)
        if kind == "redis":
            return source, "db0"
        table = source.table("pairs")
        connect(s=source).execute(f"CREATE TABLE {table} (k varchar(20) PRIMARY KEY, v text)")
        return source, table
    return pairs

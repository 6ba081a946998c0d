"""The fixtures of every test. docs/testing.md describes them."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

import pyodbc
import pytest

from support import odbc
from support.gateway import Gateway
from support.programs import Missing
from support.relay import Relay
from support.segments import private_segment
from support.servers import ServerSet, scratch_servers
from support.sources import SOURCE_TYPES, SqliteSource


@pytest.fixture(scope="session", autouse=True)
def odbc_folder(tmp_path_factory):
    """Holds the odbcinst.ini and odbc.ini that the driver manager reads."""
    folder = tmp_path_factory.mktemp("odbc")
    odbc.use_private_ini_files(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def cache_name():
    """Of the segment that the tests of this process share."""
    with private_segment() as name:
        yield name


@pytest.fixture
def fresh_cache():
    """The name of an empty segment, which this test's new connections and processes use."""
    with private_segment() as name:
        yield name


@pytest.fixture(scope="session")
def open_source(tmp_path_factory):
    """open_source(kind, stack) makes an empty source that lasts until the ExitStack closes."""
    shared = ServerSet(Path(os.environ["GVDS_SERVERS"])) if os.environ.get("GVDS_SERVERS") else None

    def find_server(kind, stack):
        if kind == "redis":
            return stack.enter_context(scratch_servers()).start(kind)
        return (shared and shared.find(kind)) or own.start(kind)

    def open_source(kind, stack):
        if kind == "sqlite":
            source = SqliteSource(tmp_path_factory.mktemp("sqlite"))
        else:
            try:
                source = SOURCE_TYPES[kind](find_server(kind, stack))
            except Missing as missing:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
        stack.callback(source.close)
        return source

    with scratch_servers() as own:
        yield open_source


@pytest.fixture
def make_source(open_source):
    """make_source(kind) makes an empty source for this test."""
    with ExitStack() as stack:
        yield lambda kind: open_source(kind, stack)


@pytest.fixture(scope="module")
def make_module_source(open_source):
    """The same, for data that a module's tests share."""
    with ExitStack() as stack:
        yield lambda kind: open_source(kind, stack)


def source_fixture(kind):
    return pytest.fixture(name=kind)(lambda make_source: make_source(kind))


postgresql = source_fixture("postgresql")
mariadb = source_fixture("mariadb")
mysql = source_fixture("mysql")
sqlite = source_fixture("sqlite")
mongodb = source_fixture("mongodb")
mongodb_rs = source_fixture("mongodb_rs")
redis = source_fixture("redis")
opensearch = source_fixture("opensearch")


@pytest.fixture
def connect(make_source):
    """
    connect(shop=mariadb, notes="sqlite:...", options={"Pushdown": "off"}) is a pyodbc connection.
    Depending on make_source makes it close, and release its locks, before sources are dropped.
    """
    connections = []

    def connect(autocommit=True, options=None, **sources):
        text = odbc.connection_string(options, **sources)
        connections.append(pyodbc.connect(text, autocommit=autocommit))
        return connections[-1]

    yield connect
    for connection in connections:
        with suppress(pyodbc.Error):  # the test may have closed or broken it
            connection.close()


@pytest.fixture
def relay(connect):
    """relay(source) is a Relay in front of the source, which connect() takes in its place."""
    def start(source):
        relay = Relay(source.port)
        stack.callback(relay.close)
        # A member of a replica set would otherwise send the client to its own address.
        query = "directConnection=true" if source.kind == "mongodb_rs" else source.query
        relay.url = source.url_with(port=relay.port, query=query)
        return relay

    with ExitStack() as stack:
        yield start


@pytest.fixture
def gateway():
    """gateway(opensearch, tls=True) is a Gateway, which connect() takes in the source's place."""
    def start(source, tls=False):
        gateway = Gateway(source.server, tls)
        stack.callback(gateway.close)
        return gateway

    with ExitStack() as stack:
        yield start

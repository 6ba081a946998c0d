"""Fixtures for the proof of the cache."""

from contextlib import ExitStack

import pytest

from support.odbc import connection_string
from support.other_process import OtherProcess
from support.programs import Missing
from support.servers import scratch_servers
from support.sources import SOURCE_TYPES


@pytest.fixture(scope="session")
def private_servers():
    """Servers that no other run of the tests writes to, and whose processes are ours to tune."""
    with scratch_servers() as servers:
        yield servers


@pytest.fixture
def quiet_source(private_servers, make_source):
    """Like make_source, where a change token covers the whole server and so needs a private one."""
    def make(kind):
        if kind not in ("postgresql", "mongodb_rs"):
            return make_source(kind)
        try:
            source = SOURCE_TYPES[kind](private_servers.start(kind))
        except Missing:
            return make_source(kind)  # skips or fails, with the reason
        stack.callback(source.close)
        return source

    with ExitStack() as stack:
        yield make


@pytest.fixture
def other_process(make_source):
    """other_process(s=source), with the arguments of connect(), is an OtherProcess."""
    def start(autocommit=True, options=None, **sources):
        process = OtherProcess(connection_string(options, **sources), autocommit)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start

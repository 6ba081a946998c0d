"""The servers and the relay do what the other tests rely on."""

import socket
import ssl
import urllib.error
import urllib.request

import pytest
from redis import ConnectionError, Redis, TimeoutError

from support.sources import SOURCE_TYPES


@pytest.mark.parametrize("kind", ["sqlite", *SOURCE_TYPES])
def test_two_sources_are_apart(make_source, kind):
    first, second = make_source(kind), make_source(kind)
    assert (first.url, first.table("t")) != (second.url, second.table("t"))


def test_relay_counts_and_injects_faults(redis, relay):
    link = relay(redis)
    client = Redis(redis.host, link.port, password=redis.password, socket_timeout=1)
    client.set("k", "x" * 500_000)
    link.reset()
    assert len(client.get("k")) == 500_000 and client.ping()
    assert link.round_trips == 2

    link.cut_after(1000)
    with pytest.raises(ConnectionError):
        client.get("k")
    assert client.ping()

    link.freeze()
    with pytest.raises(TimeoutError):
        client.ping()
    link.thaw()
    assert client.ping()


def test_certificate_names_only_the_address(redis):
    context = ssl.create_default_context(cafile=redis.ca_file)
    address = (redis.host, redis.tls_port)
    context.wrap_socket(socket.create_connection(address), server_hostname=redis.host).close()
    with pytest.raises(ssl.SSLCertVerificationError):
        context.wrap_socket(socket.create_connection(address), server_hostname="localhost")


def test_gateway_asks_for_a_login(opensearch, gateway):
    front = gateway(opensearch, tls=True)
    context = ssl.create_default_context(cafile=opensearch.ca_file)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                         urllib.request.HTTPSHandler(context=context))
    request = urllib.request.Request(f"https://{opensearch.host}:{front.port}/")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(request)
    request.add_header("Authorization", front.authorization)
    assert b"opensearch" in opener.open(request).read()

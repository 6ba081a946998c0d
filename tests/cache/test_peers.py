"""Invalidation between hosts. Multicast is sent only inside namespaces that these tests make."""

import os
import random
import signal
import struct
import subprocess
import sys
import time
from urllib.parse import quote

import pytest

from support.network import GROUP, INTERFACE, NoNamespaces, deliver, private_network
from support.odbc import connection_string
from support.peers import (GOODBYE, HEARTBEAT, HEARTBEAT_S, PROGRAM, WRITES, Impostor, Process,
                           eventually)
from support.programs import debian_program

A, B, C = range(3)

ODBC_CLIENT = """
import sys, pyodbc
cursor = pyodbc.connect(sys.argv[1], autocommit=True).cursor()
print("ok", flush=True)
for statement in sys.stdin:
    print(cursor.fetchall()[0][0] if cursor.execute(statement).description else "", flush=True)
"""


def keygen(path):
    return subprocess.run([PROGRAM, path], capture_output=True, text=True).stdout


@pytest.fixture
def key_file(tmp_path):
    assert keygen(tmp_path / "key") == "ok\n"
    return tmp_path / "key"


@pytest.fixture(scope="module")
def namespaces():
    try:
        with private_network(3) as network:
            yield network
    except NoNamespaces as reason:
        pytest.skip(str(reason))


@pytest.fixture
def network(namespaces):
    namespaces.policy, namespaces.recorded = deliver, []
    return namespaces


@pytest.fixture
def launch(key_file, fresh_cache):
    """launch(name, ...) starts a process on the cache with that name."""
    started = []

    def launch(name, before=(), group="", interface="", relay="", key=key_file):
        started.append(Process([*before, PROGRAM, f"{fresh_cache}{name}", str(key), group,
                                interface, relay, str(int(HEARTBEAT_S * 1000))]))
        return started[-1]

    yield launch
    statuses = [each.close() for each in started if each.greeting.startswith("ok")]
    assert set(statuses) <= {0, -signal.SIGKILL}


@pytest.fixture
def start(network, launch):
    """start(A) starts a process on that host of the network."""
    def start(host, name=None, **settings):
        settings = {"group": GROUP, "interface": INTERFACE} | settings
        return launch(name or host, network.command(host), **settings)
    return start


def meet(*processes):
    for process in processes:
        assert process.greeting == "ok"
        eventually(lambda: process.stats.peers == len(processes) - 1)
    processes[-1].settle(len(processes) - 1)
    return processes


def assert_writes_arrive(writer, reader):
    eventually(reader.trusts_new_entries)
    reader.do("fill", 1, 1)
    reader.do("fill", 1, 2)
    assert reader.do("look", 1, 2) != "gone"
    writer.do("write", 1, 2)
    eventually(lambda: reader.do("look", 1, 2) == "gone")
    assert reader.do("look", 1, 1) != "gone"


def assert_gap(reader, cause):
    """The cause ends trust in older entries for good, and in new ones only for a while."""
    reader.do("fill", 5, 5)
    assert reader.do("look", 5, 5) == "trusted"
    cause()
    eventually(lambda: reader.do("look", 5, 5) == "unverified")
    eventually(reader.trusts_new_entries)
    assert reader.do("look", 5, 5) == "unverified"


def test_a_write_drops_only_what_it_meets_on_every_host(start, network):
    a, b, c = meet(start(A), start(B), start(C))
    table = 0x1122334455667788
    for reader in (b, c):
        for entry in [(table, 1), (table, 2), (7, 2)]:
            reader.do("fill", *entry)
    a.do("write", table, 2)
    for reader in (b, c):
        eventually(lambda: reader.do("look", table, 2) == "gone")
        assert reader.do("look", table, 1) == reader.do("look", 7, 2) == "trusted"
    assert (a.stats.sent, b.stats.received, b.stats.sent, b.stats.rejected) == (1, 1, 0, 0)
    assert not any(struct.pack("<Q", table) in packet for packet in network.sent_by(A))


def test_leased_reads_through_the_driver(network, sqlite, key_file, tmp_path, fresh_cache):
    sqlite.run("create table people (id integer primary key, name text)",
               "insert into people values (1, 'one'), (2, 'two')")

    def client(host):
        config = tmp_path / f"{host}.conf"
        config.write_text(f"""cache = {{ name = "{fresh_cache}{host}"; multicast = {{
            key_file = "key"; group = "{GROUP}"; interface = "{INTERFACE}"; heartbeat_ms = 200;
        }}; }};
        sources = ({{ name = "s"; url = "{sqlite.url}"; max_staleness_ms = 600000; }});""")
        text = connection_string({"Config": config})
        return Process([*network.command(host), sys.executable, "-c", ODBC_CLIENT, text])

    def name(row):
        return reader.do(f"select name from people where id = {row}")

    writer, reader = client(A), client(B)
    try:
        eventually(lambda: reader.do("select peers from gvds.cache_stats") == "1")
        writer.do("update people set name = 'two' where id = 2")
        time.sleep(0.3)
        assert (name(1), name(2)) == ("one", "two")
        sqlite.run("update people set name = 'direct'")
        assert (name(1), name(2)) == ("one", "two")

        writer.do("update people set name = 'written' where id = 2")
        eventually(lambda: name(2) == "written")
        assert name(1) == "one"
        assert not any(word in packet for packet in network.sent_by(A)
                       for word in (b"people", b"name", b"written"))

        network.policy = lambda *_: []
        writer.do("update people set name = 'cut off' where id = 1")
        eventually(lambda: name(1) == "cut off", timeout_s=2)
    finally:
        assert (writer.close(), reader.close()) == (0, 0)


def test_large_writes_are_widened_or_split(start, network):
    a, b = meet(start(A), start(B))
    for entry in [(1, 5000), (2, 1), (10, 1), (309, 1), (309, 2)]:
        b.do("fill", *entry)
    a.do("write", 1, 1, 60)
    a.do("write", 10, 1, 1, 300)
    eventually(lambda: b.do("look", 309, 1) == "gone")
    assert b.do("look", 1, 5000) == b.do("look", 10, 1) == "gone"
    assert b.do("look", 2, 1) == b.do("look", 309, 2) == "trusted"
    assert max(map(len, network.sent_by(A))) <= 1232


def test_a_lost_write_is_a_gap(start, network, key_file):
    a, b = meet(start(A), start(B))
    spy = Impostor(key_file)
    network.policy = lambda _, __, packet: [packet] * (spy.unseal(packet)[0] != WRITES)
    assert_gap(b, lambda: a.do("write", 5, 5))


def test_reordering_and_duplicates_do_no_harm(start, network, key_file):
    a, b = meet(start(A), start(B))
    spy, held = Impostor(key_file), []

    def shuffle(sender, receiver, packet):
        if receiver != B or spy.unseal(packet)[0] != WRITES:
            return [packet]
        held.append(packet)
        return held[::-1] * 2 if len(held) == 5 else []

    for row in range(6):
        b.do("fill", 1, row)
    network.policy = shuffle
    for row in range(5):
        a.do("write", 1, row)
    eventually(lambda: b.stats.rejected == 5)
    assert [b.do("look", 1, row) for row in range(6)] == ["gone"] * 5 + ["trusted"]
    assert b.stats.received == 5


def test_no_overwritten_entry_stays_trusted_on_a_bad_network(start, network):
    a, b = meet(start(A), start(B))
    dice, held = random.Random(1), []

    def mistreat(sender, receiver, packet):
        if receiver != B:
            return [packet]
        held.extend([packet] * dice.choice([0, 1, 1, 1, 1, 1, 1, 2]))
        dice.shuffle(held)
        return [held.pop() for _ in range(dice.randint(0, len(held)))]

    outcomes = set()
    for table in range(1, 5):
        b.settle(1)
        for row in range(20):
            b.do("fill", table, row)
        network.policy = mistreat
        for row in range(20):
            a.do("write", table, row)
        eventually(lambda: len(network.sent_by(A)) >= 20 * table)
        time.sleep(2 * HEARTBEAT_S)
        network.policy = deliver
        b.settle(1)
        outcomes |= {b.do("look", table, row) for row in range(20)}
    assert outcomes == {"gone", "unverified"}


def test_a_partition_ends_trust_within_a_few_heartbeats(start, network):
    a, b = meet(start(A), start(B))
    b.do("fill", 1, 1)
    network.policy = lambda *_: []
    a.do("write", 1, 1)
    time.sleep(4 * HEARTBEAT_S)
    assert b.do("look", 1, 1) == "unverified"
    assert not a.trusts_new_entries() and not b.trusts_new_entries()
    network.policy = deliver
    eventually(b.trusts_new_entries)
    assert b.do("look", 1, 1) == "unverified"
    assert_writes_arrive(a, b)


def test_a_host_that_vanishes_is_forgotten(start):
    a, b = meet(start(A), start(B))
    assert_gap(b, a.kill)
    assert b.stats.peers == 0


@pytest.mark.parametrize("leave", [Process.close, lambda process: process.do("exit")])
def test_a_host_that_says_goodbye_costs_nothing(start, leave):
    a, b = meet(start(A), start(B))
    b.do("fill", 1, 1)
    leave(a)
    time.sleep(4 * HEARTBEAT_S)
    assert (b.stats.peers, b.do("look", 1, 1)) == (0, "trusted")


def test_a_process_that_writes_and_vanishes_is_heard(start):
    b, = meet(start(B))
    b.do("fill", 1, 1)
    start(A).do("write_and_vanish", 1, 1)
    eventually(lambda: b.do("look", 1, 1) == "gone")


@pytest.mark.parametrize("end", [Process.kill, Process.close])
def test_another_process_takes_over_from_the_listener(start, end):
    a, listener = meet(start(A), start(B))
    heir = start(B)
    assert_writes_arrive(a, heir)
    assert heir.stats.received == 1
    assert_gap(heir, lambda: end(listener))
    assert_writes_arrive(a, heir)
    assert_writes_arrive(heir, a)


def test_a_stopped_listener_is_a_gap(start):
    listener, = meet(start(B))
    other = start(B)
    other.do("fill", 1, 1)
    listener.popen.send_signal(signal.SIGSTOP)
    time.sleep(3 * HEARTBEAT_S)
    was_trusting = other.trusts_new_entries()
    listener.popen.send_signal(signal.SIGCONT)
    assert not was_trusting
    eventually(other.trusts_new_entries)
    assert other.do("look", 1, 1) == "unverified"


def test_a_slow_commit_is_no_gap_but_a_death_in_it_is(start):
    a, b = meet(start(A), start(B))
    writer = start(A)
    b.do("fill", 1, 1)
    writer.do("begin", 1, 2)
    time.sleep(4 * HEARTBEAT_S)
    assert b.do("look", 1, 1) == "trusted"
    gaps = b.stats.gaps
    writer.kill()
    eventually(lambda: b.stats.gaps >= gaps + 3)
    assert b.do("look", 1, 1) == "unverified"


def test_a_commit_in_doubt_ends_trust(start):
    a, b = meet(start(A), start(B))
    a.do("begin", 1, 2)
    gaps = b.stats.gaps
    a.do("end_in_doubt")
    eventually(lambda: b.stats.gaps >= gaps + 3)


def test_a_forked_child_carries_on(start):
    a, b = meet(start(A), start(B))
    b.do("daemonize")
    b.popen.wait()
    b.settle(1)
    assert_writes_arrive(a, b)
    assert_writes_arrive(b, a)


def test_a_process_that_is_set_up_differently_trusts_nothing(start):
    listener, = meet(start(B))
    stray = start(B, group="239.255.71.69")
    assert stray.greeting == "ok" and not stray.trusts_new_entries()


def assert_only_counted(network, reader, packets):
    reader.do("fill", 1, 1)
    before = reader.stats
    for count, packet in enumerate(packets, 1):
        network.inject(B, packet)
        eventually(lambda: reader.stats.rejected == before.rejected + count)
    assert reader.stats == before._replace(rejected=before.rejected + len(packets))
    assert reader.do("look", 1, 1) == "trusted"


def test_forged_and_malformed_packets_are_only_counted(start, network, key_file, tmp_path):
    b, = meet(start(B))
    keygen(tmp_path / "other")
    table = [1, 1, 1, 0, 0]
    sound = Impostor(key_file).seal(WRITES, *table)
    bodies = [table[:4], [0, *table[1:]], [1, 1, 2, 0, 0], [1, 1, 0, 2**63], [1, 1, 0, 2, 9, 8, 0],
              [1, 1, 1, 0, 9], [1, 1, 1, 0, 1, 7, 2, 2**40], [1, 1, 1, 0, 1, 7, 2, 1, 9, 8, 0],
              [*table, 1], table * 29]
    assert_only_counted(network, b, [
        b"", os.urandom(80), os.urandom(1400), sound[:-8], sound + bytes(8),
        *(sound[:i] + bytes([sound[i] ^ 1]) + sound[i + 1:] for i in range(0, len(sound), 7)),
        Impostor(tmp_path / "other").seal(WRITES, *table),
        Impostor(key_file).seal(9, *table),
        Impostor(key_file).seal(WRITES, *table, heartbeat_ms=2**63),
        *(Impostor(key_file).seal(WRITES, *body) for body in bodies)])
    network.inject(B, sound)
    eventually(lambda: b.do("look", 1, 1) == "gone")


@pytest.mark.parametrize("restart", ["nothing", "sender", "listener", "segment"])
def test_replayed_packets_are_only_counted(start, network, restart):
    a, b = meet(start(A), start(B))
    if restart in ("listener", "segment"):
        a.do("write", 1, 1)
        b.close()
    a.do("write", 1, 1)
    a.close()
    time.sleep(HEARTBEAT_S)
    recording = network.sent_by(A)
    if restart == "sender":
        start(A, name="reborn")
    elif restart != "nothing":
        b = start(B, name="reborn" if restart == "segment" else None)
    eventually(lambda: b.stats.peers == (restart == "sender"))
    b.settle(restart == "sender")
    assert_only_counted(network, b, recording)


@pytest.mark.parametrize("skew_s", [-3600, 3600])
def test_a_host_with_a_wrong_clock_proves_itself_by_an_echo(start, network, key_file, skew_s):
    b, = meet(start(B))
    other = Impostor(key_file, skew_s)
    assert_only_counted(network, b, [other.seal(HEARTBEAT, 4242)])
    eventually(lambda: any(4242 in other.unseal(packet)[6:] for packet in network.sent_by(B)))
    network.inject(B, other.seal(HEARTBEAT, 4242, other.unseal(network.sent_by(B)[-1])[5]))
    b.settle(1)
    b.do("fill", 1, 1)
    network.inject(B, other.seal(WRITES, 1, 1, 1, 0, 0))
    eventually(lambda: b.do("look", 1, 1) == "gone")


def test_a_long_run_of_messages_and_a_long_jump(start, network, key_file):
    b, = meet(start(B))
    other = Impostor(key_file)
    b.do("fill", 1, 1)
    for batch in range(1, 51):
        packets = [other.seal(WRITES, 1, 2, 1, 0, 0) for _ in range(50)]
        for packet in packets if batch == 1 else reversed(packets):
            network.inject(B, packet)
        eventually(lambda: b.stats.received == 50 * batch)
    eventually(lambda: b.do("look", 1, 1) == "trusted")
    other.number += 5000
    assert_gap(b, lambda: network.inject(B, other.seal(GOODBYE)))


def test_ipv6_reaches_another_cache_of_the_same_host(start):
    first, second = (start(A, name=name, group="ff12::7168") for name in ("first", "second"))
    assert_writes_arrive(*meet(first, second))


@pytest.mark.parametrize("settings, problem", [
    ({"group": "10.71.0.1"}, "not a multicast address"),
    ({"interface": "absent0"}, "no network interface named absent0"),
    ({"interface": ""}, "try naming an interface"),
])
def test_bad_multicast_settings(start, settings, problem):
    greeting = start(A, **settings).greeting
    assert greeting.startswith("failed 08001") and problem in greeting


def test_multicast_and_the_relay_together(start, network, tmp_path):
    path = tmp_path / "s"
    server = subprocess.Popen([debian_program("redis-server", "redis-server"), "--port", "0",
                               "--unixsocket", path, "--save", ""], stdout=subprocess.DEVNULL,
                              env={})
    try:
        eventually(path.exists)
        url = "redis://" + quote(str(path), safe="")
        a, b, c = meet(start(A, relay=url), start(B, relay=url), start(C, relay=url, group=""))
        assert_writes_arrive(a, b)
        assert_writes_arrive(c, b)
        assert b.stats.received == 2
        network.policy = lambda *_: []
        assert_writes_arrive(a, b)
    finally:
        server.kill()
        server.wait()


def test_the_relay_carries_sealed_writes(launch, redis, relay):
    link = relay(redis)
    a, b = meet(launch(A, relay=link.url), launch(B, relay=redis.url))
    assert_writes_arrive(a, b)
    assert_writes_arrive(b, a)
    before = b.stats
    channel, = redis.client.pubsub_channels()
    for packet in (b"x", os.urandom(200), bytes(100000)):
        redis.client.publish(channel, packet)
    eventually(lambda: b.stats == before._replace(rejected=before.rejected + 3))

    table = 0x1122334455667788
    b.do("fill", table, 1)
    launch(A, relay=link.url).do("write_and_vanish", table, 1)
    eventually(lambda: b.do("look", table, 1) == "gone")
    assert struct.pack("<Q", table) not in link.sent


def test_the_relay_is_reached_again_after_a_cut(launch, redis, relay):
    link = relay(redis)
    a, b = meet(launch(A, relay=link.url), launch(B, relay=link.url))
    b.do("fill", 1, 1)
    link.is_refusing = True
    link.cut()
    for _ in range(20):
        a.do("write", 1, 1)
    eventually(lambda: not b.trusts_new_entries())
    late = launch(C, relay=link.url)
    assert late.greeting.startswith("ok 01000") and not late.trusts_new_entries()
    link.is_refusing = False
    b.settle(2)
    assert b.do("look", 1, 1) != "trusted"
    assert_writes_arrive(a, b)
    assert_writes_arrive(late, b)


def test_a_frozen_relay_holds_up_no_writer(launch, redis, relay):
    link = relay(redis)
    a, = meet(launch(A, relay=link.url))
    link.freeze()
    started = time.monotonic()
    a.do("write", 1, 1, 40, 10000)
    assert time.monotonic() - started < 2
    eventually(lambda: not a.trusts_new_entries())
    link.thaw()
    eventually(a.trusts_new_entries)


def test_relay_logins(launch, redis):
    redis.client.execute_command("ACL SETUSER mute on >word +@all resetchannels")
    address = f"{redis.host}:{redis.port}"
    assert launch(A, relay=f"redis://:{redis.password}@{address}").greeting == "ok"
    for url, problem in [
        (f"redis://gvds:not-this@{address}", "28000 cache.multicast: the relay refuses the login"),
        (f"redis://{address}", "NOAUTH"),
        (f"redis://mute:word@{address}", "NOPERM"),
        (f"rediss://gvds:not-this@{address}", "0A000 cache.multicast: the relay cannot use TLS"),
        (f"redis://{address}?tls=true", "cannot use TLS"),
        (f"http://gvds:not-this@{address}", "must be written as redis://"),
    ]:
        greeting = launch(B, relay=url).greeting
        assert greeting.startswith("failed") and problem in greeting and "not-this" not in greeting


def test_keys_are_private_and_never_overwritten(key_file, tmp_path):
    text = key_file.read_text()
    assert key_file.stat().st_mode & 0o777 == 0o600 and len(bytes.fromhex(text)) == 32
    assert "File exists" in keygen(key_file) and key_file.read_text() == text
    keygen(tmp_path / "other")
    assert (tmp_path / "other").read_text() != text


@pytest.mark.parametrize("text, mode, problem", [
    ("ab" * 32, 0o644, "chmod 600"),
    ("ab" * 32, 0o640, "chmod 600"),
    ("", 0o600, "64 hexadecimal digits"),
    ("ab" * 31, 0o600, "64 hexadecimal digits"),
    ("ab" * 33, 0o600, "64 hexadecimal digits"),
    ("xy" * 32, 0o600, "64 hexadecimal digits"),
    (None, 0, "No such file"),
])
def test_bad_key_files(launch, tmp_path, text, mode, problem):
    path = tmp_path / "bad"
    if text is not None:
        path.write_text(text)
        path.chmod(mode)
    greeting = launch(A, key=path).greeting
    assert greeting.startswith("failed 08001") and problem in greeting and str(path) in greeting

"""Logins, TLS and failures of the link to OpenSearch."""

import json
import threading

import pytest

from support.gateway import Forwarder
from support.odbc import fails, rows


@pytest.fixture(scope="module")
def source(make_module_source):
    return make_module_source("opensearch")


@pytest.fixture(scope="module")
def index(source):
    return source.create("t", {"n": "long"}, {str(n): {"n": n} for n in range(30)},
                         max_result_window=10)


@pytest.fixture
def look_up(index):
    return lambda db: rows(db, f"select n from s.main.{index} where id = '7'") == [(7,)]


class Meddler(Forwarder):
    """Gives each of the server's `faults` once, and serves only below its `prefix`."""

    def forward(self):
        faults = self.server.faults
        if faults and faults[0][0] in self.path:
            _, status, reply = faults.pop(0)
        elif not self.path.startswith(self.server.prefix):
            status, reply = 404, {}
        else:
            self.path = self.path.removeprefix(self.server.prefix)
            return super().forward()
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Location", "/")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = forward


@pytest.fixture
def front(source, gateway):
    front = gateway(source)
    front.RequestHandlerClass, front.faults, front.prefix = Meddler, [], ""
    return front


def test_logins(front, connect, look_up):
    assert look_up(connect(s=front))
    front.authorization = "ApiKey a2V5Og=="
    with fails("28000"):
        look_up(connect(s=front))
    address = f"127.0.0.1:{front.port}"
    assert look_up(connect(s=f"opensearch://{address}?api_key=a2V5Og=="))
    assert look_up(connect(s=f"opensearch+http://:a2V5Og==@{address}?api_key="))
    with fails("08001", "base64"):
        look_up(connect(s=f"opensearch://{address}?api_key=a%0D%0Ab"))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_tls_is_verified(source, gateway, connect, look_up):
    url = gateway(source, tls=True).url
    trusting = f"{url}?tlsCAFile={source.ca_file}"
    assert look_up(connect(s=trusting))
    for wrong in (url, trusting.replace("127.0.0.1", "localhost")):
        with fails("08001", "certificate"):
            look_up(connect(s=wrong))


def test_only_the_named_address_is_asked(front, source, relay, connect, look_up, monkeypatch):
    proxy = relay(source)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    front.prefix = "/behind/search"
    assert look_up(connect(s=f"{front.url}/behind/search/"))
    assert proxy.connections == 0
    front.faults.append(("/", 302, {}))
    with fails("08001", "redirects"):
        look_up(connect(s=front))


def test_a_busy_server_is_asked_again(front, index, connect, look_up):
    db = connect(s=front)
    front.faults += [("/_doc/", 429, {})] * 2
    assert look_up(db)
    front.faults += [("/_bulk", 429, {}), ("/_bulk", 200, {"items": [{"create": {"status": 429}}]})]
    db.execute(f"insert into {index} (id) values ('busy')")
    assert db.execute(f"delete from {index} where id = 'busy'").rowcount == 1
    assert not front.faults


NO_HITS = {"total": {"value": 0}, "hits": []}


@pytest.mark.parametrize("state, fault", [
    ("HYT00", ("/_search", 200, {"timed_out": True, "hits": NO_HITS})),
    ("HY000", ("/_search", 200, {"_shards": {"total": 2, "successful": 1}, "hits": NO_HITS})),
    ("HY000", ("/_search", 200, {})),
    ("HY000", ("/_search/scroll", 200, {"hits": NO_HITS})),
    ("HY000", ("/_search/scroll", 404, {"error": {"type": "search_context_missing_exception"}})),
])
def test_a_partial_answer_is_an_error(front, index, connect, state, fault):
    db = connect(s=front)
    front.faults.append(fault)
    with fails(state):
        rows(db, f"select n from {index}")
    assert len(rows(db, f"select n from {index}")) == 30


def test_a_write_of_unknown_outcome_is_not_retried(source, front, index, relay, connect, look_up):
    link = relay(source)
    db = connect(s=link)
    assert look_up(db)
    link.reset()
    link.cut_after(0)
    with fails("40003"):
        db.execute(f"insert into {index} (id) values ('lost')")
    assert link.sent.count(b"POST /_bulk") == 1
    assert look_up(db)
    link.cut()
    assert db.execute(f"delete from {index} where id = 'lost'").rowcount == 1
    front.faults.append(("/_bulk", 504, {}))
    with fails("40003"):
        connect(s=front).execute(f"delete from {index} where id = 'lost'")


def test_a_scroll_that_is_cut_fails(source, relay, connect):
    index = source.create("long", {"n": "long"}, {str(n): {"n": n} for n in range(3000)},
                          max_result_window=500)
    link = relay(source)
    db = connect(s=link, options={"Cache": "off"})  # a fill would read ahead
    cursor = db.execute(f"select id, n from {index}")
    cursor.fetchone()
    link.cut_after(0)
    with fails("08S01"):
        cursor.fetchall()


def test_waits_time_out_and_can_be_cancelled(source, index, relay, connect, look_up):
    link = relay(source)
    db = connect(s=link)
    assert look_up(db)
    link.freeze()
    cursor = db.cursor()
    timer = threading.Timer(0.3, cursor.cancel)
    timer.start()
    with fails("HY008"):
        cursor.execute(f"select * from {index}").fetchall()
    timer.join()
    db.timeout = 1
    with fails("HYT00"):
        look_up(db)
    link.thaw()
    assert look_up(db)

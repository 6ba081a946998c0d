"""Each server's own client, logged in as the administrator."""

import http.client
import json
from typing import Any

import psycopg2
import pymongo
import pymysql
import redis

from support.process import HOST, PASSWORD, USER


def postgresql_client(port: int, database: str = "postgres") -> Any:
    client = psycopg2.connect(host=HOST, port=port, user=USER, password=PASSWORD,
                              dbname=database, sslmode="disable")
    client.autocommit = True
    return client


def mysql_client(port: int) -> Any:
    # MySQL takes a first password only over TLS, or through a library that PyMySQL may lack.
    return pymysql.connect(host=HOST, port=port, user=USER, password=PASSWORD, autocommit=True,
                           charset="utf8mb4", ssl={"check_hostname": False},
                           max_allowed_packet=1 << 30)


def mongodb_client(port: int, login: bool = True) -> Any:
    credentials = {"username": USER, "password": PASSWORD} if login else {}
    return pymongo.MongoClient(HOST, port, directConnection=True, **credentials)


def redis_client(port: int, database: int = 0) -> Any:
    return redis.Redis(HOST, port, db=database, password=PASSWORD)


class SearchClient:
    """OpenSearch's REST interface."""

    def __init__(self, port: int) -> None:
        self.port = port

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Sends `body` as JSON, or unchanged if it is bytes. Raises on an HTTP error."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection(HOST, self.port, timeout=120)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            text = response.read()
        finally:
            connection.close()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {text[:1000]!r}")
        return json.loads(text)

    def load(self, index: str, documents: dict[str, Any]) -> None:
        """Stores documents by id, and makes them visible."""
        lines = (json.dumps(part) + "\n" for key, document in documents.items()
                 for part in ({"index": {"_id": key}}, document))
        reply = self.request("POST", f"/{index}/_bulk?refresh=true&filter_path=items.*.error",
                             "".join(lines).encode())
        if reply:
            raise RuntimeError(f"{index}: {reply['items'][0]}")

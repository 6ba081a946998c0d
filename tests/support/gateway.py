"""Puts a login and TLS in front of OpenSearch, whose conda-forge package has neither."""

import base64
import http.client
import ssl
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from support.process import HOST, PASSWORD, USER, Server


class Gateway(ThreadingHTTPServer):
    """Passes on the requests whose Authorization header equals `authorization`."""

    def __init__(self, server: Server, tls: bool) -> None:
        super().__init__((HOST, 0), Forwarder)
        self.port: int = self.server_address[1]
        self.target_port = server.port
        self.authorization = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        self.url = f"elasticsearch+{'https' if tls else 'http'}://{USER}:{PASSWORD}@{HOST}"
        self.url += f":{self.port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(server.identity_file)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = 401, b"Unauthorized"
        if self.headers.get("Authorization") == self.server.authorization:
            with closing(http.client.HTTPConnection(HOST, self.server.target_port)) as target:
                target.request(self.command, self.path, body or None,
                               {"Content-Type": self.headers.get("Content-Type", "text/plain")})
                response = target.getresponse()
                status, reply = response.status, response.read()
        self.send_response(status)
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="search"')
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def log_message(self, format: str, *args: Any) -> None:
        pass

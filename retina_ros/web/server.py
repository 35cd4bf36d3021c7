"""Serves the page to those who may see it.

The browser asks for each picture, so a slow one only asks less often. Every request for data
carries a header of ours, which browsers let no other site's page send. With no token it must also
be addressed to this machine, or a site could point its own name here and pass for us.
"""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import json
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

TOKEN_VARIABLE, TOKEN_HEADER = "RETINA_TOKEN", "X-Retina-Token"
FIRST_PORT = 8600

_PORTS, _SHORTEST_TOKEN = 100, 16
_MOST_CONNECTIONS, _LONGEST_BODY = 32, 1000
_IDLE = 10  # s after which a silent connection is closed
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/draw.js": ("draw.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Look = Callable[[str], bytes]  # from a panel's name to the state, as JSON
Act = Callable[[str, dict[str, Any]], str]  # does what is named, and says how it went


def is_loopback(host: str) -> bool:
    """Say whether a name or address can only mean this machine."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Server(socketserver.ThreadingTCPServer):
    """Answers on threads of its own. `look` and `act` raise ValueError to refuse.

    Port 0 is the first free one from FIRST_PORT.
    """

    daemon_threads = allow_reuse_address = True
    block_on_close, request_queue_size = False, _MOST_CONNECTIONS

    def __init__(self, address: str, port: int, token: str, look: Look, act: Act) -> None:
        if (token or not is_loopback(address)) and not (
            len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isalnum()
        ):
            raise ValueError(
                f"the page on '{address}' needs a token of at least {_SHORTEST_TOKEN} letters and "
                f"digits, in ${TOKEN_VARIABLE} or token_file. `openssl rand -hex 16` makes one"
            )
        self.token, self.look, self.act, self.closed = token, look, act, False
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        for each in [port] if port else range(FIRST_PORT, FIRST_PORT + _PORTS):
            try:
                super().__init__((address, each), _Handler)
                break
            except OSError as error:
                if port or error.errno != errno.EADDRINUSE or each == FIRST_PORT + _PORTS - 1:
                    raise OSError(f"cannot listen on {address}, port {each}: {error}") from error
        host = socket.gethostname() if address in ("", "0.0.0.0", "::") else address
        self.url = f"http://[{host}]:{each}" if ":" in host else f"http://{host}:{each}"
        threading.Thread(target=self.serve_forever, args=(0.25,), daemon=True).start()

    def close(self) -> None:
        """Stop listening, and answering."""
        self.closed = True
        self.shutdown()
        self.server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Turn away a connection for which there is no room."""
        return self._room.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Serve a connection until it ends, however it does."""
        try:
            with contextlib.suppress(OSError):
                super().finish_request(request, client_address)
        finally:
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version, timeout, disable_nagle_algorithm = "HTTP/1.1", _IDLE, True

    def do_GET(self) -> None:
        if self.path in _FILES:
            name, kind = _FILES[self.path]
            self._reply(HTTPStatus.OK, (Path(__file__).with_name("page") / name).read_bytes(), kind)
        else:
            self._answer("/state/", self.server.look)

    def do_POST(self) -> None:
        self._answer("/do/", lambda name: _words(self.server.act(name, self._body())))

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the log."""

    def _answer(self, prefix: str, respond: Callable[[str], bytes]) -> None:
        if self.server.closed:
            raise ConnectionAbortedError
        try:
            status, reason = self._refusal() or (HTTPStatus.NOT_FOUND, "there is no such page")
            if status == HTTPStatus.NOT_FOUND and self.path.startswith(prefix):
                return self._reply(HTTPStatus.OK, respond(self.path.removeprefix(prefix)))
        except ValueError as error:
            status, reason = HTTPStatus.BAD_REQUEST, str(error)
        self.close_connection = True  # a body may be unread
        return self._reply(status, _words(reason))

    def _refusal(self) -> tuple[HTTPStatus, str] | None:
        host, given = self.headers.get("Host", ""), self.headers.get(TOKEN_HEADER)
        if urlsplit(self.headers.get("Origin", f"//{host}")).netloc != host or given is None:
            return HTTPStatus.FORBIDDEN, f"only our own page may ask, with {TOKEN_HEADER}"
        if token := self.server.token:
            if not secrets.compare_digest(given.encode(), token.encode()):
                return HTTPStatus.UNAUTHORIZED, "this page needs its token"
        elif not is_loopback(urlsplit(f"//{host}").hostname or ""):
            return HTTPStatus.FORBIDDEN, "with no token, the page answers only to localhost"
        return None

    def _body(self) -> dict[str, Any]:
        if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _LONGEST_BODY:
            raise ValueError(f"a request holds at most {_LONGEST_BODY} bytes")
        with contextlib.suppress(RecursionError):
            if isinstance(body := json.loads(self.rfile.read(length) or "{}"), dict):
                return body
        raise ValueError("a request holds one JSON object")

    def _reply(self, status: HTTPStatus, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        sizes = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in {**_HEADERS, **sizes}.items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _words(message: str) -> bytes:
    return json.dumps({"message": message}).encode()

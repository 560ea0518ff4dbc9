"""The board in any browser, from a server that only this machine can reach."""

import contextlib
import hmac
import json
import os
import re
import secrets
import socketserver
import threading
import webbrowser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs

from ludix.flags import survive_any_encoding
from ludix.playing.advice import Advisor
from ludix.playing.pages import page
from ludix.playing.play_screen import PlayScreen
from ludix.playing.screens import Presenter
from ludix.playing.session import Session
from ludix_core import Record
from ludix_core.checks import printable, whole_number
from ludix_core.files import parse_json

LOOPBACK, LARGEST_MESSAGE = "127.0.0.1", 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page itself holds the rest of its policy
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class BoardServer(socketserver.ThreadingTCPServer):
    """One board on a loopback `port`, or with 0 on any free one. A request needs the token in `address`."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would let another program share the port

    def __init__(self, session: Session, advisor: Advisor, port: int = 0) -> None:
        self.presenter, self.lock = Presenter(PlayScreen(session, advisor)), threading.Lock()
        self.page = page(f"Ludix: {type(session.game).__name__}", "served.js", connect="'self'")
        try:
            super().__init__((LOOPBACK, whole_number("port", port, 0, 65535)), _Handler)
        except OSError as error:
            raise ValueError(f"cannot listen on port {port}: {error.strerror}") from None
        self.token, port = secrets.token_urlsafe(24), self.server_address[1]
        self.address = f"http://{LOOPBACK}:{port}/?token={self.token}"


class _Handler(BaseHTTPRequestHandler):
    """`GET /` gives the page. `POST /` takes one message, and gives the next frame.

    The message `{"since": number}` only asks for the latest frame, and gets null if it has that number.
    """

    server: BoardServer
    timeout = 10  # seconds for a client that stalls

    def do_GET(self) -> None:
        if self._is_allowed():
            self._reply(HTTPStatus.OK, self.server.page, "text/html")

    def do_POST(self) -> None:
        if not self._is_allowed():
            return
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,20}", length):
            return self._reply(HTTPStatus.LENGTH_REQUIRED, "A message must state its length.")
        if int(length) > LARGEST_MESSAGE:
            return self._reply(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A message may take {LARGEST_MESSAGE:,} bytes."
            )
        try:
            message = parse_json(self.rfile.read(int(length)).decode())
        except ValueError as error:
            return self._reply(HTTPStatus.BAD_REQUEST, str(error))
        if isinstance(message, dict) and "since" in message:  # with no lock, which a long search may hold
            latest = self.server.presenter.frame
            frame = None if latest["number"] == message["since"] else latest
        else:
            with self.server.lock:
                frame = self.server.presenter.answer(message)
        self._reply(HTTPStatus.OK, json.dumps(frame), "application/json")

    def _is_allowed(self) -> bool:
        path, _, query = self.path.partition("?")
        host, token = self.headers.get("Host", ""), parse_qs(query).get("token", [""])[0]
        # Another site's page can send requests here, or point a name of its own at this machine.
        # Any port will do, since a tunnel may change it.
        is_local = host.partition(":")[0] in (LOOPBACK, "localhost")
        if not is_local or self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            self._reply(HTTPStatus.FORBIDDEN, "This board answers only its own page.")
        elif not hmac.compare_digest(token.encode(), self.server.token.encode()):
            self._reply(
                HTTPStatus.FORBIDDEN, "Open the whole address that ludix play printed, with its token."
            )
        elif path != "/":
            self._reply(HTTPStatus.NOT_FOUND, "There is nothing here but the board.")
        else:
            return True
        return False

    def _reply(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the page was reloaded or closed meanwhile
            super().handle()

    def log_message(self, format: str, *arguments: Any) -> None:
        """Log nothing: each request's line holds the token."""


def play_in_browser(session: Session, advisor: Advisor, port: int, opens_browser: bool) -> Record:
    """Serve the board until Ctrl-C, and return the last game's record."""
    survive_any_encoding()
    with BoardServer(session, advisor, port) as server:
        try:
            print(f"The board is at {server.address}\nPress Ctrl-C to stop.", flush=True)
            if opens_browser:  # in a thread, since a browser in the terminal blocks until it is closed
                threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
            server.serve_forever()
        except KeyboardInterrupt:
            pass
        with server.lock:  # so that no move is half made
            if words := session.leave():
                print(printable(words))
            return session.record()

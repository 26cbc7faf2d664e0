"""A loopback proxy that makes commits race.

Holding each writer's commit until all have sent one guarantees that they all began from the same
table state, however the threads are scheduled.
"""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 120
COMMIT_PATH = re.compile(r"/(tables/[^/]+|transactions/commit)$")


class Gate(ThreadingHTTPServer):
    """Forwards requests to the server at upstream, and records how it answers commits."""

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits: list[tuple[str, int]] = []
        self._lock = threading.Lock()
        self._barrier = threading.Barrier(1)
        self._to_hold = 0

    def race(self, writers: Sequence[Callable[[], object]]) -> list[BaseException]:
        """Runs the writers, releasing their first commits together. Returns what they raised."""
        self.commits.clear()
        self._barrier = threading.Barrier(len(writers), timeout=TIMEOUT_SECONDS)
        self._to_hold = len(writers)
        with ThreadPoolExecutor(len(writers)) as pool:
            runs = [pool.submit(writer) for writer in writers]
        errors = [error for run in runs if (error := run.exception())]
        if self._to_hold or self._barrier.broken:
            self._to_hold = 0
            raise AssertionError(f"the writers never met at the gate: {errors}")
        return errors

    def statuses(self) -> list[int]:
        return [status for _, status in self.commits]

    def hold(self) -> None:
        with self._lock:
            if not self._to_hold:
                return
            self._to_hold -= 1
        self._barrier.wait()


class _Handler(BaseHTTPRequestHandler):
    server: Gate

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_commit = self.command == "POST" and COMMIT_PATH.search(self.path)
        if is_commit:
            self.server.hold()
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        with closing(HTTPConnection(self.server.upstream, timeout=TIMEOUT_SECONDS)) as upstream:
            upstream.request(self.command, self.path, body, headers)
            reply = upstream.getresponse()
            content = reply.read()
        if is_commit:
            self.server.commits.append((self.path, reply.status))

        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_DELETE = forward

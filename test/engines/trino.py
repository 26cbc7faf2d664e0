"""Runs a Trino of one node, on loopback, with only its Iceberg connector."""

import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any

import requests

from clients.server import ROOT

PREFIX = ROOT / ".tools" / "trino"
HOME = PREFIX / "opt" / "trino-server"
TIMEOUT_SECONDS = 600


class TrinoError(Exception):
    """Trino did not start, or failed a statement."""


@dataclass(frozen=True)
class Trino:
    url: str

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        """Runs a statement to its end, and returns its rows."""
        rows: list[tuple[Any, ...]] = []
        with requests.Session() as session:
            session.headers["X-Trino-User"] = "test"
            reply = session.post(f"{self.url}/v1/statement", statement.encode(), timeout=TIMEOUT_SECONDS)
            while True:
                reply.raise_for_status()
                page = reply.json()
                if "error" in page:
                    raise TrinoError(f"{page['error']['message']}\n{page['error'].get('failureInfo')}")
                rows += map(tuple, page.get("data", []))
                if "nextUri" not in page:
                    return rows
                reply = session.get(page["nextUri"], timeout=TIMEOUT_SECONDS)

    def await_readable(self, table: str) -> None:
        """A Trino that has started takes some seconds more to learn that its node has each catalog."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            try:
                self.sql(f"SELECT * FROM {table}")
                return
            except TrinoError as error:
                if "No nodes available" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)


@contextmanager
def start(directory: Path, catalogs: Mapping[str, str]) -> Iterator[Trino]:
    """Yields a Trino that has a catalog for each name, with that text as its properties."""
    # Trino must be told its own URL before it listens, so it cannot pick the port.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    settings = {
        "coordinator": "true",
        "discovery.uri": url,
        "http-server.http.port": port,
        "node.bind-ip": "127.0.0.1",
        "node.environment": "test",
        "node.internal-address": "127.0.0.1",
    }
    (directory / "config.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    (directory / "etc" / "catalog").mkdir(parents=True)
    for name, properties in catalogs.items():
        (directory / "etc" / "catalog" / f"{name}.properties").write_text(properties)
    (directory / "plugin").mkdir()
    (directory / "plugin" / "iceberg").symlink_to(HOME / "plugin" / "iceberg")

    command = [str(PREFIX / "bin" / "java"), "-Xmx2g", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"]
    command += ["-XX:ReservedCodeCacheSize=256m", "-Djdk.attach.allowAttachSelf=true"]
    command += [f"-Djava.io.tmpdir={directory}", "-Dconfig=config.properties"]
    command += ["-cp", f"{HOME}/lib/*", "io.trino.server.TrinoServer"]
    log = directory / "trino.log"
    settled = Event()

    with subprocess.Popen(
        command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:

        def copy_log() -> None:
            assert process.stdout is not None
            with log.open("wb", buffering=0) as file:
                for line in process.stdout:
                    file.write(line)
                    if b"SERVER STARTED" in line:
                        settled.set()
            settled.set()

        copier = Thread(target=copy_log)
        copier.start()
        try:
            settled.wait(TIMEOUT_SECONDS)
            if "SERVER STARTED" not in (text := log.read_text(errors="replace")):
                raise TrinoError(f"Trino did not start; its log ends:\n{text[-4000:]}")
            yield Trino(url)
        finally:
            process.kill()
            copier.join()

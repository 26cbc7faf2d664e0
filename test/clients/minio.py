"""Runs the same MinIO as the Go tests do."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from clients.server import ROOT, ServerError

BUCKET = "lake"


@dataclass(frozen=True)
class MinIO:
    endpoint: str
    env: dict[str, str]  # gives a process keys to every bucket


@contextmanager
def minio() -> Iterator[MinIO | None]:
    """Yields None if MinIO is not installed, unless CI is set."""
    command = ["go", "run", "./test/s3test/serve", BUCKET]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        if not (line := process.stdout.readline()):
            raise ServerError("MinIO did not start")
        started = json.loads(line)
        yield started and MinIO(started["endpoint"], dict(pair.split("=", 1) for pair in started["env"]))

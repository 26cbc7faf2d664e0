"""Runs the same PostgreSQL as the Go tests do."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from clients.server import ROOT, ServerError


@contextmanager
def postgres() -> Iterator[str]:
    """Yields the URL of an empty database."""
    command = ["go", "run", "./test/pgtest/serve"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        if not (line := process.stdout.readline()):
            raise ServerError("PostgreSQL did not start")
        yield line.decode().strip()

"""Runs the tarn binary for the length of a test run."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GREETING = "Tarn is serving at "
TIMEOUT_SECONDS = 60


class ServerError(Exception):
    """Tarn did not start, did not stop cleanly, or failed a command."""


def jars(name: str) -> list[Path]:
    """Returns the jars that the Makefile fetched under this name."""
    found = sorted((ROOT / ".tools" / "jars" / name).glob("*.jar"))
    if not found:
        raise FileNotFoundError(f"no jars in .tools/jars/{name}: run `make tools`")
    return found


def _binary() -> str:
    return os.environ.get("TEST_TARN_BINARY", str(ROOT / "bin" / "tarn"))


def _env() -> dict[str, str]:
    """A developer's own settings must not point the tests at their real data."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TARN_")}


def run_tarn(url: str, *arguments: str, credential: str = "") -> str:
    """Runs a command of the command line against the server at url, and returns what it printed."""
    command = [_binary(), "--server", url, *arguments]
    env = _env() | ({"TARN_CREDENTIAL": credential} if credential else {})
    done = subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
    )
    if done.returncode != 0:
        raise ServerError(f"tarn {' '.join(arguments)} exited with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def serve(
    directory: Path,
    allow_locations: Sequence[str] = (),
    flags: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> AbstractContextManager[str]:
    """Yields the URL of a new server whose data and log are in directory.

    The binary is bin/tarn, or the one that TEST_TARN_BINARY names.
    """
    command = [_binary(), "serve", "--listen", "127.0.0.1:0", "--data", str(directory / "data"), *flags]
    for prefix in allow_locations:
        command += ["--allow-location", prefix]
    return launch(command, directory, env)


@contextmanager
def launch(
    command: Sequence[str], directory: Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Iterator[str]:
    """Yields the URL of the server that command starts. Its log is in directory."""
    log = directory / "tarn.log"
    env = {**_env(), **(env or {})}

    with (
        log.open("wb") as stderr,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, env=env, cwd=cwd, text=True
        ) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        assert process.stdout is not None
        try:
            line = reader.submit(process.stdout.readline).result(TIMEOUT_SECONDS)
            if not line.startswith(GREETING):
                raise ServerError(f"tarn began with {line!r}; its log ends:\n{_tail(log)}")
            yield line.removeprefix(GREETING).strip()
        finally:
            process.terminate()
            try:
                process.wait(TIMEOUT_SECONDS)
            finally:
                process.kill()
    if process.returncode != 0:
        raise ServerError(f"tarn exited with status {process.returncode}; its log ends:\n{_tail(log)}")


def _tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-40:])

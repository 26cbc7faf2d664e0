"""Each test gets its own server, because a catalog's refs and clean-up mode belong to all of it."""

import os

import pytest

from clients.server import ROOT, serve

# A developer's own settings must not point a client at their real data.
for name in [name for name in os.environ if "NESSIE" in name or name.startswith("TARN_")]:
    del os.environ[name]


@pytest.fixture
def binary():
    return os.environ.get("TEST_TARN_BINARY", str(ROOT / "bin" / "tarn"))


@pytest.fixture
def files(tmp_path):
    """A directory where clients may keep tables."""
    directory = tmp_path / "files"
    directory.mkdir()
    return directory


@pytest.fixture
def url(tmp_path, files):
    with serve(tmp_path, [files.as_uri()]) as address:
        yield address

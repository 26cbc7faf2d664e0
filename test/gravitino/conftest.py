"""One server serves the whole run; each test gets its own metalake.

This directory is no package, since its name would hide the client's.
"""

import itertools
import os

import pytest
from gravitino import Catalog, GravitinoAdminClient, GravitinoClient

from clients.server import serve

# A developer's own settings must not turn the version check off.
for name in [name for name in os.environ if name.startswith("GRAVITINO_")]:
    del os.environ[name]

_metalake_numbers = itertools.count()


@pytest.fixture(scope="session")
def allowed(tmp_path_factory):
    return tmp_path_factory.mktemp("files").resolve()


@pytest.fixture(scope="session")
def url(tmp_path_factory, allowed):
    with serve(tmp_path_factory.mktemp("tarn"), [allowed.as_uri()]) as address:
        yield address


@pytest.fixture
def admin(url):
    return GravitinoAdminClient(uri=url)


@pytest.fixture
def metalake(admin):
    return admin.create_metalake(f"m{next(_metalake_numbers)}", "", {}).name()


@pytest.fixture
def directory(allowed, metalake):
    """A place, not yet made, where this test may keep files."""
    return allowed / metalake


@pytest.fixture
def client(url, metalake):
    return GravitinoClient(uri=url, metalake_name=metalake)


def _catalog(client, name, catalog_type, provider):
    catalog = client.create_catalog(name, catalog_type, provider, "", {})
    catalog.as_schemas().create_schema("db", "", {})
    return catalog


@pytest.fixture
def lake(client):
    return _catalog(client, "lake", Catalog.Type.RELATIONAL, "lakehouse-iceberg")


@pytest.fixture
def filesets(client):
    return _catalog(client, "files", Catalog.Type.FILESET, "hadoop").as_fileset_catalog()


@pytest.fixture
def models(client):
    return _catalog(client, "ml", Catalog.Type.MODEL, None).as_model_catalog()

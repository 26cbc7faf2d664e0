"""Each engine has a server of its own, with the table that the manual's PyIceberg page makes."""

import os

import pytest
from pyiceberg.catalog.rest import RestCatalog

from clients.manual import snippet
from clients.server import serve

# The engines must find no storage keys of the developer's, and look for none.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("tarn")) as address:
        exec(snippet("pyiceberg", "python", address), {})
        yield address


@pytest.fixture(scope="module")
def catalog(url):
    return RestCatalog("lake", uri=url)

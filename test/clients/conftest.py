"""One server and one Spark session serve the whole run; each test gets its own namespace."""

import itertools
import os
import sys
import threading

import duckdb as duckdb_module
import pytest
from duckdb_extensions import import_extension
from pyiceberg.catalog.rest import RestCatalog
from pyspark.sql import SparkSession

from clients.engines import DuckDB, PyIceberg, Spark
from clients.gate import Gate
from clients.manual import snippet
from clients.server import jars, serve
from clients.site import Site

# The clients must find no storage keys of the developer's.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    PYSPARK_PYTHON=sys.executable,
    SPARK_LOCAL_IP="127.0.0.1",
    SPARK_LOCAL_HOSTNAME="localhost",
)
_namespace_numbers = itertools.count()


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("tarn")) as address:
        yield address


@pytest.fixture(scope="session")
def gate(url):
    with Gate(url) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture(scope="session")
def catalog(url):
    return RestCatalog("lake", uri=url)


@pytest.fixture
def ns(catalog):
    name = f"ns{next(_namespace_numbers)}"
    catalog.create_namespace(name)
    return name


@pytest.fixture
def pyiceberg(catalog):
    return PyIceberg(catalog)


@pytest.fixture(scope="session")
def spark(url, gate, tmp_path_factory):
    """Spark as the manual sets it up, plus the catalog `gated`: the same one, through the gate."""
    scratch = tmp_path_factory.mktemp("spark")
    settings = dict(line.split() for line in snippet("spark", "properties", url).splitlines())

    _, artifact, version = settings.pop("spark.jars.packages").split(":")
    tested = jars("clients")
    assert f"{artifact}-{version}.jar" in [jar.name for jar in tested], "the manual names an untested jar"

    for key, value in list(settings.items()):
        if key.startswith("spark.sql.catalog.lake"):
            settings[key.replace(".lake", ".gated")] = value.replace(url, gate.url)
    settings |= {
        "spark.driver.extraClassPath": os.pathsep.join(map(str, tested)),
        # The run is too short for the optimising compiler to pay.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield Spark(session)
    session.stop()


@pytest.fixture(scope="session")
def connect_duckdb(tmp_path_factory):
    """Opens a DuckDB whose extensions come from their PyPI packages and can come from nowhere else."""
    directory = tmp_path_factory.mktemp("duckdb")
    config = {
        "extension_directory": str(directory),
        "custom_extension_repository": str(directory / "none"),
        "autoinstall_known_extensions": False,
    }
    with duckdb_module.connect(config=config) as connection:
        for extension in ("avro", "httpfs", "iceberg"):
            import_extension(extension, con=connection)

    def connect(uri=None):
        connection = duckdb_module.connect(config=config)
        if uri:
            connection.execute(f"ATTACH 'lake' (TYPE iceberg, ENDPOINT '{uri}', AUTHORIZATION_TYPE 'none')")
        return DuckDB(connection)

    return connect


@pytest.fixture
def duckdb(connect_duckdb, url):
    engine = connect_duckdb(url)
    yield engine
    engine.connection.close()


@pytest.fixture
def site(request, tmp_path):
    """A server for one test alone, since a branch switches its whole catalog's clean-up mode."""
    with serve(tmp_path) as address:
        own = Site(address, lambda: request.getfixturevalue("spark"))
        own.pyiceberg().create_namespace(("db",))
        yield own


@pytest.fixture
def engines(pyiceberg, spark, duckdb):
    return {"pyiceberg": pyiceberg, "spark": spark, "duckdb": duckdb}

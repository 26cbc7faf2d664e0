"""Clients that hold no storage keys write and read tables on a real MinIO."""

import itertools

import pytest
import s3fs
from py4j.protocol import Py4JJavaError
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import SignError

from clients.engines import SCHEMA, PyIceberg, Spark, arrow
from clients.manual import blocks
from clients.minio import BUCKET, minio
from clients.server import run_tarn, serve

ROLE = "arn:aws:iam::123456789012:role/lake"
VEND, SIGN = "vended-credentials", "remote-signing"
HEADER = "header.X-Iceberg-Access-Delegation"
ROWS = [(1, "tea"), (2, "milk")]
_numbers = itertools.count()


class Lake:
    """A catalog on S3, and its clients. They sign in as a principal who may only make tables in `db`."""

    def __init__(self, url, admin, request):
        self.url, self._admin, self._fixture = url, admin, request.getfixturevalue
        self.name = f"lake{next(_numbers)}"
        self.tarn("catalog", "create", self.name)
        self.tarn("catalog", "set", "--sts-role", ROLE)
        self.tarn("namespace", "create", "db")
        self.credential = self.principal("etl", "create", "db")

    def tarn(self, *arguments):
        return run_tarn(self.url, "--catalog", self.name, *arguments, credential=self._admin)

    def principal(self, name, privilege, on):
        name = f"{name}-{self.name}"
        secret = run_tarn(self.url, "principal", "create", name, credential=self._admin).strip()
        self.tarn("grant", privilege, on, "--to", name)
        return f"{name}:{secret}"

    def _settings(self, ref):
        return {
            "uri": self.url,
            "warehouse": f"{self.name}@{ref}",
            "credential": self.credential,
            "oauth2-server-uri": f"{self.url}/v1/oauth/tokens",
        }

    def pyiceberg(self, access, ref="main", **properties):
        if access != VEND:
            properties[HEADER] = access
        return PyIceberg(RestCatalog("lake", **self._settings(ref) | properties))

    def spark(self, access, ref="main", **options):
        session = self._fixture("spark").session.newSession()
        ((_, documented),) = blocks("credentials.md", "Clients", self.url)
        session.conf.set(*documented.replace(VEND, access).split())
        for key, value in (self._settings(ref) | options).items():
            session.conf.set(f"spark.sql.catalog.lake.{key}", value)
        return Spark(session)

    def duckdb(self, _access, ref="main"):
        engine = self._fixture("connect_duckdb")()
        name, secret = self.credential.split(":")
        engine.sql(
            f"ATTACH '{self.name}@{ref}' AS lake (TYPE iceberg, ENDPOINT '{self.url}', CLIENT_ID '{name}',"
            f" CLIENT_SECRET '{secret}', OAUTH2_SERVER_URI '{self.url}/v1/oauth/tokens')"
        )
        return engine


@pytest.fixture(scope="module")
def store():
    with minio() as started:
        if not started:
            pytest.skip("found no MinIO: run `make minio`")
        yield started


@pytest.fixture(scope="module")
def files(store):
    """The bucket, as the server's own keys see it."""
    keys = {"key": store.env["AWS_ACCESS_KEY_ID"], "secret": store.env["AWS_SECRET_ACCESS_KEY"]}
    return s3fs.S3FileSystem(endpoint_url=store.endpoint, use_listings_cache=False, **keys)


@pytest.fixture(scope="module")
def server(store, tmp_path_factory):
    """The URL of a server on S3, and its admin's secret."""
    directory = tmp_path_factory.mktemp("tarn-s3")
    flags = ["--auth", "on", "--warehouse", f"s3://{BUCKET}/warehouse", "--s3-endpoint", store.endpoint]
    with serve(directory, flags=flags, env=store.env) as url:
        yield url, (directory / "data" / "admin-secret").read_text().strip()


@pytest.fixture
def lake(server, request, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)  # As the manual advises.
    return Lake(*server, request)


every_client = pytest.mark.parametrize(
    ("client", "access"),
    [("pyiceberg", VEND), ("pyiceberg", SIGN), ("spark", VEND), ("spark", SIGN), ("duckdb", VEND)],
)


def create_with_rows(engine, name):
    """A staged create: the files are written before the table exists."""
    if isinstance(engine, PyIceberg):
        with engine.catalog.create_table_transaction(name, SCHEMA) as transaction:
            transaction.append(arrow(ROWS))
        return
    target = engine.quote(name) if isinstance(engine, Spark) else engine.quote(name[:-1], name[-1])
    values = "(VALUES (1, 'tea'), (2, 'milk')) AS v(id, label)"
    engine.sql(f"CREATE TABLE {target} AS SELECT CAST(id AS BIGINT) AS id, label FROM {values}")


@every_client
def test_writes_and_reads_without_the_right_to_delete(lake, client, access):
    if access == SIGN:
        lake.tarn("catalog", "set", "--storage-access", "sign")
    lake.tarn("branch", "create", "etl/nightly")
    lake.tarn("grant", "write", "etl/nightly", "--kind", "branch", "--to", f"etl-{lake.name}")
    engine = getattr(lake, client)(access, "etl/nightly")

    engine.create(("db", "plain"))
    engine.append(("db", "plain"), ROWS)
    create_with_rows(engine, ("db", "staged a+b"))
    engine.append(("db", "staged a+b"), [(3, "bread")])

    for reader in (engine, lake.pyiceberg(access, "etl/nightly")):
        assert reader.read(("db", "plain")) == ROWS
        assert reader.read(("db", "staged a+b")) == [*ROWS, (3, "bread")]


def test_a_client_that_does_not_ask_needs_its_own_keys(lake, store):
    lake.pyiceberg(VEND).create(("db", "t"))
    settings = {"s3.endpoint": store.endpoint, "s3.region": store.env["AWS_REGION"]}
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        lake.pyiceberg("none", **settings).append(("db", "t"), ROWS)

    settings["s3.access-key-id"] = store.env["AWS_ACCESS_KEY_ID"]
    settings["s3.secret-access-key"] = store.env["AWS_SECRET_ACCESS_KEY"]
    lake.tarn("catalog", "set", "--storage-access", "sign")
    own = lake.pyiceberg(VEND, **settings)
    own.append(("db", "t"), ROWS)
    assert own.read(("db", "t")) == ROWS


@pytest.mark.parametrize("access", [VEND, SIGN])
def test_spark_uploads_in_parts_and_cleans_up(lake, files, access):
    spark = lake.spark(access, **{"s3.multipart.part-size-bytes": str(5 << 20)})
    spark.sql(
        "CREATE TABLE lake.db.t PARTITIONED BY (part)"
        " TBLPROPERTIES ('write.parquet.compression-codec'='uncompressed')"
        " AS SELECT 'a b/c+é*' AS part, repeat(sha2(string(id), 256), 16) AS label FROM range(0, 9000, 1, 1)"
    )
    ((big,),) = spark.sql("SELECT file_path FROM lake.db.t.files")
    assert "-" in files.info(big)["ETag"], "it was not uploaded in parts"
    assert spark.sql("SELECT count(DISTINCT label) FROM lake.db.t") == [(9000,)]

    spark.sql("DELETE FROM lake.db.t")
    spark.sql("CALL lake.system.expire_snapshots('db.t', TIMESTAMP '2999-01-01')")
    assert not files.exists(big)


def test_spark_refreshes_the_keys_of_a_staged_table(lake):
    """Its settings are those that it was sent, but for keys that have expired."""
    session = lake.spark(VEND).session
    session.sql("SHOW TABLES IN lake.db")  # Only a statement opens the catalog with this session's settings.
    jvm = session._jvm
    catalog = session._jsparkSession.sessionState().catalogManager().catalog("lake").icebergCatalog()
    schema = jvm.org.apache.iceberg.SchemaParser.fromJson('{"type": "struct", "fields": []}')
    name = jvm.org.apache.iceberg.catalog.TableIdentifier.parse("db.t")
    table = catalog.newCreateTableTransaction(name, schema).table()
    settings = jvm.java.util.HashMap(table.io().properties())
    settings.putAll({"s3.secret-access-key": "stale", "s3.session-token-expires-at-ms": "1"})
    io = jvm.org.apache.iceberg.aws.s3.S3FileIO()
    io.initialize(settings)

    io.newOutputFile(table.location() + "/data/file").createOrOverwrite().close()
    assert io.newInputFile(table.location() + "/data/file").exists()
    with pytest.raises(Py4JJavaError, match="403"):
        io.newOutputFile(table.location() + "b/file").createOrOverwrite().close()
    io.close()


@pytest.mark.parametrize("access", [VEND, SIGN])
def test_a_reader_cannot_write(lake, access):
    writer = lake.pyiceberg(access)
    create_with_rows(writer, ("db", "t"))
    reader = lake.pyiceberg(access, credential=lake.principal("analyst", "read", "db.t"))
    assert reader.read(("db", "t")) == ROWS

    table = reader.catalog.load_table(("db", "t"))
    with (
        pytest.raises((OSError, SignError), match=r"ACCESS_DENIED|403"),
        table.io.new_output(table.location() + "/data/new").create(overwrite=True) as file,
    ):
        file.write(b"x")


def test_pyiceberg_signs_for_two_open_tables(lake, monkeypatch):
    """By default s3fs shares one client, and so one signer, among all who give it the same settings."""
    monkeypatch.setattr(s3fs.S3FileSystem, "cachable", True)
    catalog = lake.pyiceberg(SIGN).catalog
    tables = [catalog.create_table(("db", name), SCHEMA) for name in ("a", "b")]
    files = [table.io.new_output(table.location() + "/data/file") for table in tables]
    for file in files:
        with file.create() as stream:
            stream.write(b"x")
    assert [len(file) for file in files] == [1, 1]


def test_gc_cleans_a_bucket(lake, files):
    lake.tarn("tag", "create", "empty")
    table = lake.pyiceberg(VEND).catalog.create_table(("db", "t"), SCHEMA)
    table.append(arrow(ROWS))
    lake.tarn("tag", "create", "v1")
    table.overwrite(arrow([(3, "bread")]))
    table.overwrite(arrow([(4, "jam")]))
    home = table.location().removeprefix("s3://")
    files.pipe(f"{home}/data/a+b %41/lost.parquet", b"lost")

    def data_files():
        return sum(name.endswith(".parquet") for name in files.find(home))

    lake.tarn("gc", "--yes")
    assert data_files() == 4
    lake.tarn("gc", "--older-than", "0s", "--yes")
    assert data_files() == 2
    assert lake.pyiceberg(VEND, "v1").read(("db", "t")) == ROWS
    assert lake.pyiceberg(VEND).read(("db", "t")) == [(4, "jam")]

    lake.tarn("table", "drop", "db.t", "--purge")
    lake.tarn("tag", "delete", "v1")
    lake.tarn("gc", "--older-than", "0s", "--yes")
    assert files.find(home) == []

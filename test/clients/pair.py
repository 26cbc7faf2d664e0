"""Two nodes on one PostgreSQL, and clients of one catalog that they serve."""

import json
import re
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.request import urlopen

import pyarrow.parquet as pq
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow

from clients.engines import DuckDB, PyIceberg, Row, Spark, arrow
from clients.minio import MinIO
from clients.server import ROOT, run_tarn
from clients.writers import TIMEOUT_SECONDS, row_of

TABLE = ("db", "t")
REGION = "us-east-1"


class Pair:
    def __init__(
        self,
        urls: Sequence[str],
        name: str,
        store: MinIO | None,
        spark: Spark,
        connect_duckdb: Callable[[], DuckDB],
    ) -> None:
        self.urls, self.name, self._spark, self._connect_duckdb = urls, name, spark, connect_duckdb
        self._s3: dict[str, str] = {}
        if store:
            self._s3 = {
                "s3.endpoint": store.endpoint,
                "s3.access-key-id": store.env["AWS_ACCESS_KEY_ID"],
                "s3.secret-access-key": store.env["AWS_SECRET_ACCESS_KEY"],
                "s3.path-style-access": "true",
                "client.region": REGION,
            }

    def _settings(self, node: int, ref: str = "main") -> dict[str, str]:
        return {"uri": self.urls[node % 2], "warehouse": f"{self.name}@{ref}", **self._s3}

    def tarn(self, *arguments: str) -> str:
        return run_tarn(self.urls[0], "--catalog", self.name, *arguments)

    def pyiceberg(self, ref: str = "main") -> PyIceberg:
        return PyIceberg(RestCatalog("lake", **self._settings(0, ref)))

    def spark(self, ref: str = "main") -> Spark:
        session = self._spark.session.newSession()
        for key, value in (self._settings(1, ref) | {"cache-enabled": "false"}).items():
            session.conf.set(f"spark.sql.catalog.lake.{key}", value)
        return Spark(session)

    def duckdb(self, ref: str = "main") -> DuckDB:
        engine = self._connect_duckdb()
        options = f"TYPE iceberg, ENDPOINT '{self.urls[1]}', AUTHORIZATION_TYPE 'none'"
        if s3 := self._s3:
            options += ", ACCESS_DELEGATION_MODE 'none'"
            engine.sql(
                f"CREATE OR REPLACE SECRET (TYPE s3, KEY_ID '{s3['s3.access-key-id']}', REGION '{REGION}',"
                f" SECRET '{s3['s3.secret-access-key']}', URL_STYLE 'path', USE_SSL false,"
                f" ENDPOINT '{s3['s3.endpoint'].removeprefix('http://')}')"
            )
        engine.sql(f"ATTACH '{self.name}@{ref}' AS lake ({options})")
        return engine

    def create(self, properties: Mapping[str, object]) -> None:
        pairs = ", ".join(f"'{key}'='{value}'" for key, value in properties.items())
        self.spark().sql(
            "CREATE TABLE lake.db.t (id bigint, label string) USING iceberg PARTITIONED BY (label)"
            f" TBLPROPERTIES ('write.delete.mode'='merge-on-read', {pairs})"
        )

    def count(self, series: str) -> list[int]:
        """Returns each node's value of a counter."""
        counts = []
        for url in self.urls:
            with urlopen(f"{url}/metrics") as reply:
                (value,) = re.findall(f"(?m)^{re.escape(series)} (.*)", reply.read().decode())
            counts.append(int(float(value)))
        return counts

    def append_with_pyiceberg(self, writers: int, appends: int) -> list[Row]:
        """Returns the rows that landed."""
        nodes = [json.dumps(self._settings(node)) for node in range(2)]
        arguments = [".".join(TABLE), str(writers), str(appends), *nodes]
        command = [sys.executable, "-m", "clients.writers", *arguments]
        done = subprocess.run(command, cwd=ROOT / "test", stdout=subprocess.PIPE, check=True)
        return [(key, label) for key, label in json.loads(done.stdout)["rows"]]

    def append_with_java(self, method: str, writers: int, appends: int) -> list[Row]:
        """Calls a method of Java's Table from threads of Spark's JVM, and returns the rows that landed."""
        jvm: Any = self._spark.session._jvm
        iceberg, start = jvm.org.apache.iceberg, threading.Barrier(writers)
        known = self.pyiceberg().catalog.load_table(TABLE)

        def data_file(table: Any, row: Row) -> Any:
            output = known.io.new_output(f"{known.location()}/data/{uuid.uuid4()}.parquet")
            with output.create() as stream:
                pq.write_table(arrow([row]).cast(schema_to_pyarrow(known.schema())), stream)
            file = iceberg.DataFiles.builder(table.spec()).withPath(output.location).withRecordCount(1)
            return file.withFileSizeInBytes(len(output)).withPartitionPath(f"label={row[1]}").build()

        def write(writer: int) -> list[Row]:
            catalog = iceberg.rest.RESTCatalog()
            catalog.setConf(jvm.org.apache.hadoop.conf.Configuration())
            catalog.initialize("lake", self._settings(writer))
            table = catalog.loadTable(iceberg.catalog.TableIdentifier.parse(".".join(TABLE)))
            rows = [row_of(writer, number) for number in range(appends)]
            files = {row: data_file(table, row) for row in rows}
            start.wait(TIMEOUT_SECONDS)
            landed = [row for row in rows if _commits(getattr(table, method)().appendFile(files[row]))]
            catalog.close()
            return landed

        with ThreadPoolExecutor(writers) as pool:
            return [row for landed in pool.map(write, range(writers)) for row in landed]


def _commits(append: Any) -> bool:
    try:
        append.commit()
    except Exception as error:
        if "CommitFailedException" not in str(error):
            raise
        return False
    return True

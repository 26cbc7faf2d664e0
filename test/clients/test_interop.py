"""What one client writes through Tarn, the others read."""

import datetime
import gzip
import json
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from clients.engines import SCHEMA, local_path

CLIENTS = ["pyiceberg", "spark", "duckdb"]


@pytest.mark.parametrize("creator", CLIENTS)
def test_every_client_appends_to_and_reads_a_table(creator, engines, catalog, ns):
    name = (ns, "t")
    engines[creator].create(name)
    written = []
    for number, (writer, engine) in enumerate(engines.items()):
        rows = [(2 * number, writer), (2 * number + 1, writer)]
        engine.append(name, rows)
        written += rows
        for reader in CLIENTS:
            assert engines[reader].read(name) == written, f"{reader} after {writer} wrote"

    files = [local_path(task.file.file_path) for task in catalog.load_table(name).scan().plan_files()]
    assert sum(pq.read_metadata(file).num_rows for file in files) == len(written)


@pytest.mark.parametrize("writer", CLIENTS)
def test_gzipped_metadata(writer, engines, catalog, ns):
    name = (ns, "t")
    catalog.create_table(name, SCHEMA, properties={"write.metadata.compression-codec": "gzip"})
    engines[writer].append(name, [(1, "a")])

    table = catalog.load_table(name)
    assert table.metadata_location.endswith(".gz.metadata.json")
    stored = json.loads(gzip.decompress(local_path(table.metadata_location).read_bytes()))
    assert stored["current-snapshot-id"] == table.current_snapshot().snapshot_id

    catalog.drop_table(name)
    catalog.register_table((ns, "again"), table.metadata_location)
    for reader in CLIENTS:
        assert engines[reader].read((ns, "again")) == [(1, "a")], reader


def test_column_types(spark, duckdb, catalog, ns):
    spark.sql(f"""
        CREATE TABLE lake.{ns}.t USING iceberg AS SELECT
            true AS flag, 9007199254740993 AS big, 1.5D AS ratio, 12.34BD AS price, DATE '2024-02-29' AS day,
            TIMESTAMP_NTZ '2024-02-29 12:30:00' AS moment, X'00FF' AS raw,
            array(named_struct('x', 1, 'tags', array('a'))) AS nested""")
    expected = (
        *(True, 9007199254740993, 1.5, Decimal("12.34"), datetime.date(2024, 2, 29)),
        *(datetime.datetime(2024, 2, 29, 12, 30), b"\x00\xff", [{"x": 1, "tags": ["a"]}]),
    )
    assert duckdb.sql(f"FROM lake.{ns}.t") == [expected]
    (row,) = catalog.load_table((ns, "t")).scan().to_arrow().to_pylist()
    assert tuple(row.values()) == expected

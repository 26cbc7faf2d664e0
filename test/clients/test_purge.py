"""A purge removes all of a table's files, whoever wrote them. A plain drop removes none."""

import time

import pytest

from clients.engines import SCHEMA, arrow, local_path

CLIENTS = ["pyiceberg", "spark", "duckdb"]


def files_under(table):
    return {path for path in local_path(table.location()).rglob("*") if path.is_file()}


def purge_and_expect_no_files(catalog, name, suffixes):
    table = catalog.load_table(name)
    assert {file.suffix for file in files_under(table)} >= {".json", ".avro", *suffixes}
    catalog.purge_table(name)
    assert not catalog.table_exists(name)

    # A purge may finish after its reply, and the REST API has no way to wait for it.
    # Hadoop's hidden .crc files are not part of the table.
    deadline = time.monotonic() + 20
    while left := [file for file in files_under(table) if file.suffix != ".crc"]:
        assert time.monotonic() < deadline, f"not purged: {left}"
        time.sleep(0.02)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_plain_drop_keeps_the_files(client, engines, catalog, ns):
    engines[client].create((ns, "t"))
    engines[client].append((ns, "t"), [(1, "a")])
    table = catalog.load_table((ns, "t"))
    before = files_under(table)

    engines[client].drop((ns, "t"))

    assert files_under(table) == before
    catalog.register_table((ns, "back"), table.metadata_location)
    assert engines[client].read((ns, "back")) == [(1, "a")]


def test_purge_of_files_that_only_old_snapshots_hold(catalog, ns):
    table = catalog.create_table((ns, "t"), SCHEMA)
    table.append(arrow([(1, "a")]))
    table.overwrite(arrow([(2, "b")]))
    purge_and_expect_no_files(catalog, (ns, "t"), {".parquet"})


@pytest.mark.parametrize(("version", "deletes"), [(1, ".parquet"), (2, ".parquet"), (3, ".puffin")])
def test_purge_of_spark_files(version, deletes, spark, catalog, ns):
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    spark.sql(f"""CREATE TABLE lake.{ns}.t USING iceberg PARTITIONED BY (label)
                  TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}')
                  AS SELECT id, 'a b/c' AS label FROM range(0, 3, 1, 1)""")
    spark.sql(f"DELETE FROM lake.{ns}.t WHERE id = 1")
    spark.sql(f"CALL lake.system.compute_table_stats('{ns}.t')")
    purge_and_expect_no_files(catalog, (ns, "t"), {".parquet", ".stats", deletes})


def test_purge_of_duckdb_files(duckdb, catalog, ns):
    duckdb.create((ns, "t"))
    duckdb.append((ns, "t"), [(1, "a"), (2, "b")])
    duckdb.sql(f"DELETE FROM lake.{ns}.t WHERE id = 1")
    purge_and_expect_no_files(catalog, (ns, "t"), {".parquet"})


def test_a_purge_spares_files_that_a_registered_copy_needs(catalog, pyiceberg, ns):
    table = catalog.create_table((ns, "t"), SCHEMA)
    table.append(arrow([(1, "a")]))
    catalog.register_table((ns, "copy"), table.metadata_location)
    catalog.purge_table((ns, "t"))
    assert pyiceberg.read((ns, "copy")) == [(1, "a")]

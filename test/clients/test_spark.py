"""Spark SQL, checked through a second client wherever that one can read the result."""

import pytest
from pyspark.errors import AnalysisException

from clients.engines import local_path


def test_create_and_replace_as_select(spark, pyiceberg, catalog, ns):
    spark.sql(f"CREATE TABLE lake.{ns}.t USING iceberg AS SELECT id, 'old' AS label FROM range(2)")
    assert pyiceberg.read((ns, "t")) == [(0, "old"), (1, "old")]
    before = catalog.load_table((ns, "t"))

    spark.sql(f"""REPLACE TABLE lake.{ns}.t USING iceberg PARTITIONED BY (label)
                  AS SELECT 7L AS id, 'new' AS label, true AS extra""")
    assert pyiceberg.read((ns, "t")) == [(7, "new")]
    after = catalog.load_table((ns, "t"))
    assert after.metadata.table_uuid == before.metadata.table_uuid
    assert after.schema().column_names == ["id", "label", "extra"]
    assert [field.name for field in after.spec().fields] == ["label"]
    assert len(after.snapshots()) == 2


def test_a_failed_create_as_select_leaves_no_table(spark, catalog, ns):
    with pytest.raises(Exception, match="on purpose"):
        spark.sql(f"""CREATE TABLE lake.{ns}.t USING iceberg
                      AS SELECT if(id = 1, raise_error('on purpose'), id) AS id FROM range(2)""")
    assert catalog.list_tables(ns) == []


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_merge(mode, engines, spark, ns):
    spark.sql(f"""CREATE TABLE lake.{ns}.t (id bigint, label string) USING iceberg
                  TBLPROPERTIES ('write.merge.mode' = '{mode}')""")
    engines["pyiceberg"].append((ns, "t"), [(1, "kept"), (2, "old"), (3, "doomed")])
    spark.sql(f"""
        MERGE INTO lake.{ns}.t t
        USING (VALUES (2, 'updated'), (3, NULL), (4, 'new') AS v(id, label)) s ON t.id = s.id
        WHEN MATCHED AND s.label IS NULL THEN DELETE
        WHEN MATCHED THEN UPDATE SET label = s.label
        WHEN NOT MATCHED THEN INSERT *""")
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(1, "kept"), (2, "updated"), (4, "new")], reader
    assert bool(spark.sql(f"FROM lake.{ns}.t.delete_files")) == (mode == "merge-on-read")


def test_schema_evolution(spark, duckdb, catalog, ns):
    t = f"lake.{ns}.t"
    spark.sql(f"CREATE TABLE {t} (id int, name string, note string, at struct<x: int>) USING iceberg")
    spark.sql(f"INSERT INTO {t} VALUES (1, 'a', 'dropped', named_struct('x', 1))")
    for change in (
        "ALTER COLUMN id TYPE bigint",
        "RENAME COLUMN name TO label",
        "DROP COLUMN note",
        "ADD COLUMNS (note string AFTER label, at.y int)",
    ):
        spark.sql(f"ALTER TABLE {t} {change}")
    spark.sql(f"INSERT INTO {t} VALUES (5000000000, 'b', 'new', named_struct('x', 2, 'y', 3))")

    # The new `note` has a new field id, so the old one's values must not come back.
    expected = [(1, "a", None, 1, None), (5000000000, "b", "new", 2, 3)]
    query = f"SELECT id, label, note, t.at.x, t.at.y FROM {t} t ORDER BY id"
    assert spark.sql(query) == expected
    assert duckdb.sql(query) == expected
    assert len(catalog.load_table((ns, "t")).schemas()) == 5


def test_partition_evolution(engines, spark, catalog, ns):
    t = f"lake.{ns}.t"
    spark.sql(f"CREATE TABLE {t} (id bigint, label string) USING iceberg PARTITIONED BY (label)")
    spark.append((ns, "t"), [(1, "a")])
    spark.sql(f"ALTER TABLE {t} ADD PARTITION FIELD bucket(4, id)")
    spark.append((ns, "t"), [(2, "a")])
    spark.sql(f"ALTER TABLE {t} DROP PARTITION FIELD label")
    spark.sql(f"ALTER TABLE {t} WRITE ORDERED BY id DESC")
    engines["pyiceberg"].append((ns, "t"), [(3, "b")])

    assert spark.sql(f"SELECT id, _spec_id FROM {t} ORDER BY id") == [(1, 0), (2, 1), (3, 2)]
    table = catalog.load_table((ns, "t"))
    assert [(field.field_id, str(field.transform)) for field in table.spec().fields] == [(1001, "bucket[4]")]
    assert [field.source_id for field in table.sort_order().fields] == [1]
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(1, "a"), (2, "a"), (3, "b")], reader


def test_views(spark, catalog, ns):
    spark.create((ns, "t"))
    spark.append((ns, "t"), [(1, "a"), (2, "b")])
    spark.sql(f"CREATE VIEW lake.{ns}.v AS SELECT * FROM lake.{ns}.t WHERE id = 1")
    assert spark.read((ns, "v")) == [(1, "a")]

    spark.sql(f"CREATE OR REPLACE VIEW lake.{ns}.v AS SELECT * FROM lake.{ns}.t WHERE id = 2")
    spark.sql(f"ALTER VIEW lake.{ns}.v SET TBLPROPERTIES ('team' = 'data')")
    spark.sql(f"ALTER VIEW lake.{ns}.v RENAME TO lake.{ns}.w")
    assert spark.read((ns, "w")) == [(2, "b")]
    assert ("team", "data") in spark.sql(f"SHOW TBLPROPERTIES lake.{ns}.w")
    assert catalog.list_views(ns) == [(ns, "w")]
    assert catalog.list_tables(ns) == [(ns, "t")]

    spark.sql(f"DROP VIEW lake.{ns}.w")
    assert not catalog.view_exists((ns, "w"))
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.read((ns, "w"))


def test_time_travel_and_rollback(spark, duckdb, pyiceberg, catalog, ns):
    t = f"lake.{ns}.t"
    spark.create((ns, "t"))
    spark.append((ns, "t"), [(1, "a")])
    first = catalog.load_table((ns, "t")).current_snapshot()
    spark.append((ns, "t"), [(2, "b")])

    assert spark.sql(f"FROM {t} VERSION AS OF {first.snapshot_id}") == [(1, "a")]
    assert spark.sql(f"FROM {t} TIMESTAMP AS OF timestamp_millis({first.timestamp_ms})") == [(1, "a")]
    assert duckdb.sql(f"FROM {t} AT (VERSION => {first.snapshot_id})") == [(1, "a")]
    assert catalog.load_table((ns, "t")).scan(snapshot_id=first.snapshot_id).count() == 1

    spark.sql(f"CALL lake.system.rollback_to_snapshot('{ns}.t', {first.snapshot_id})")
    assert pyiceberg.read((ns, "t")) == [(1, "a")]
    history = spark.sql(f"SELECT is_current_ancestor FROM {t}.history ORDER BY made_current_at")
    assert history == [(True,), (False,), (True,)]


def test_table_branches_and_tags(spark, pyiceberg, ns):
    t = f"lake.{ns}.t"
    spark.create((ns, "t"))
    spark.append((ns, "t"), [(1, "a")])
    spark.sql(f"ALTER TABLE {t} CREATE TAG first")
    spark.sql(f"ALTER TABLE {t} CREATE BRANCH audit")
    spark.append((ns, "t", "branch_audit"), [(2, "b")])
    assert pyiceberg.read((ns, "t")) == [(1, "a")]

    spark.sql(f"CALL lake.system.fast_forward('{ns}.t', 'main', 'audit')")
    assert pyiceberg.read((ns, "t")) == [(1, "a"), (2, "b")]
    assert spark.sql(f"FROM {t} VERSION AS OF 'first'") == [(1, "a")]


def test_format_v3(spark, duckdb, ns):
    t = f"lake.{ns}.t"
    spark.sql(f"""CREATE TABLE {t} (id bigint, doc variant) USING iceberg
                  TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')""")
    for start in (0, 3):
        spark.sql(
            f"INSERT INTO {t} SELECT id, parse_json(string(id * 10)) FROM range({start}, {start + 3}, 1, 1)"
        )
    spark.sql(f"DELETE FROM {t} WHERE id = 1")

    # Row ids run on across commits only if the server advances next-row-id.
    rows = spark.sql(f"SELECT id, _row_id, variant_get(doc, '$', 'int') FROM {t} ORDER BY id")
    assert rows == [(n, n, n * 10) for n in (0, 2, 3, 4, 5)]
    assert spark.sql(f"SELECT file_format FROM {t}.delete_files") == [("PUFFIN",)]
    assert duckdb.sql(f"SELECT id FROM {t} ORDER BY id") == [(0,), (2,), (3,), (4,), (5,)]


def test_upgrade_from_v1_to_v3(engines, spark, catalog, ns):
    t = f"lake.{ns}.t"
    spark.sql(
        f"CREATE TABLE {t} (id bigint, label string) USING iceberg TBLPROPERTIES ('format-version' = '1')"
    )
    written = []
    for version in (1, 2, 3):
        spark.sql(f"ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '{version}')")
        written.append((version, "row"))
        spark.append((ns, "t"), written[-1:])
        assert catalog.load_table((ns, "t")).format_version == version
        for reader, engine in engines.items():
            assert engine.read((ns, "t")) == written, f"{reader} at v{version}"


def test_compaction_and_expiry(spark, pyiceberg, catalog, ns):
    spark.create((ns, "t"))
    rows = [(1, "a"), (2, "b")]
    for row in rows:
        pyiceberg.append((ns, "t"), [row])
    old_files = [local_path(path) for (path,) in spark.sql(f"SELECT file_path FROM lake.{ns}.t.files")]

    spark.sql(f"CALL lake.system.rewrite_data_files('{ns}.t', options => map('rewrite-all', 'true'))")
    spark.sql(f"CALL lake.system.expire_snapshots('{ns}.t', older_than => TIMESTAMP '2999-01-01')")
    spark.sql(f"CALL lake.system.compute_table_stats('{ns}.t')")

    table = catalog.load_table((ns, "t"))
    assert [snapshot.summary.operation.value for snapshot in table.snapshots()] == ["replace"]
    assert [stats.snapshot_id for stats in table.metadata.statistics] == [table.metadata.current_snapshot_id]
    assert [file.exists() for file in old_files] == [False, False]
    assert pyiceberg.read((ns, "t")) == rows


def test_register_and_rename(spark, pyiceberg, catalog, ns):
    spark.create((ns, "t"))
    spark.append((ns, "t"), [(1, "a")])
    location = catalog.load_table((ns, "t")).metadata_location
    spark.drop((ns, "t"))

    spark.sql(f"CALL lake.system.register_table('{ns}.back', '{location}')")
    spark.sql(f"ALTER TABLE lake.{ns}.back RENAME TO {ns}.renamed")
    spark.append((ns, "renamed"), [(2, "b")])
    assert pyiceberg.tables((ns,)) == ["renamed"]
    assert pyiceberg.read((ns, "renamed")) == [(1, "a"), (2, "b")]

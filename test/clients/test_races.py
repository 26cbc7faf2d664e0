"""Writers that began from the same table state. The gate makes sure that they did."""

from functools import partial

import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.types import StringType


def test_concurrent_spark_appends_all_land(spark, pyiceberg, catalog, gate, ns):
    spark.create((ns, "t"))
    inserts = [f"INSERT INTO gated.{ns}.t VALUES ({n}, 'row')" for n in range(4)]

    assert gate.race([partial(spark.sql, insert) for insert in inserts]) == []

    assert gate.statuses().count(200) == 4
    assert gate.statuses().count(409) >= 3
    assert pyiceberg.read((ns, "t")) == [(n, "row") for n in range(4)]
    snapshots = catalog.load_table((ns, "t")).snapshots()
    assert [s.parent_snapshot_id for s in snapshots] == [None, *(s.snapshot_id for s in snapshots[:-1])]


def test_concurrent_spark_appends_land_at_once_where_they_are_rebased(spark, pyiceberg, gate, ns):
    spark.create((ns, "t"))
    spark.sql(f"ALTER TABLE lake.{ns}.t SET TBLPROPERTIES ('tarn.commit.rebase-appends'='true')")
    spark.append((ns, "t"), [(0, "row")])
    inserts = [f"INSERT INTO gated.{ns}.t VALUES ({n}, 'row')" for n in range(1, 4)]

    assert gate.race([partial(spark.sql, insert) for insert in inserts]) == []

    assert gate.statuses() == [200, 200, 200]
    assert pyiceberg.read((ns, "t")) == [(n, "row") for n in range(4)]


def test_a_stale_append_that_has_merged_manifests_is_retried_by_spark(spark, pyiceberg, gate, ns):
    spark.create((ns, "t"))
    properties = "'tarn.commit.rebase-appends'='true', 'commit.manifest.min-count-to-merge'='2'"
    spark.sql(f"ALTER TABLE lake.{ns}.t SET TBLPROPERTIES ({properties})")
    spark.append((ns, "t"), [(0, "row")])
    inserts = [f"INSERT INTO gated.{ns}.t VALUES ({n}, 'row')" for n in (1, 2)]

    assert gate.race([partial(spark.sql, insert) for insert in inserts]) == []

    assert sorted(gate.statuses()) == [200, 200, 409]
    assert pyiceberg.read((ns, "t")) == [(n, "row") for n in range(3)]


def race_overwrites(spark, catalog, gate, ns, rows, rebase="false"):
    """Seeds partitions a and b, then has one writer per row overwrite that row's partition."""
    spark.sql(
        f"CREATE TABLE lake.{ns}.t (id bigint, label string) USING iceberg PARTITIONED BY (label)"
        f" TBLPROPERTIES ('tarn.commit.rebase-appends'='{rebase}')"
    )
    spark.append((ns, "t"), [(0, "a"), (0, "b")])
    base = catalog.load_table((ns, "t")).current_snapshot().snapshot_id
    landed = []

    def overwrite(row):
        writer = spark.session.sql(f"SELECT {row[0]}L AS id, '{row[1]}' AS label").writeTo(f"gated.{ns}.t")
        writer.option("isolation-level", "serializable").option("validate-from-snapshot-id", str(base))
        writer.overwritePartitions()
        landed.append(row)

    return landed, gate.race([partial(overwrite, row) for row in rows])


@pytest.mark.parametrize("rebase", ["false", "true"])
def test_of_two_overwrites_of_one_partition_one_fails_validation(spark, pyiceberg, catalog, gate, ns, rebase):
    (winner,), (error,) = race_overwrites(spark, catalog, gate, ns, [(1, "a"), (2, "a")], rebase)

    assert "ValidationException: Found conflicting files" in str(error)
    assert sorted(gate.statuses()) == [200, 409]
    assert pyiceberg.read((ns, "t")) == [(0, "b"), winner]


def test_overwrites_of_different_partitions_both_land(spark, pyiceberg, catalog, gate, ns):
    _, errors = race_overwrites(spark, catalog, gate, ns, [(1, "a"), (2, "b")])

    assert errors == []
    assert sorted(gate.statuses()) == [200, 200, 409]
    assert pyiceberg.read((ns, "t")) == [(1, "a"), (2, "b")]


def test_without_an_isolation_level_the_later_overwrite_wins(spark, pyiceberg, gate, ns):
    spark.create((ns, "t"))
    overwrites = [f"INSERT OVERWRITE gated.{ns}.t VALUES ({n}, 'row')" for n in range(2)]

    assert gate.race([partial(spark.sql, overwrite) for overwrite in overwrites]) == []

    assert sorted(gate.statuses()) == [200, 200, 409]
    assert pyiceberg.read((ns, "t")) in ([(0, "row")], [(1, "row")])


def test_of_two_creates_as_select_one_wins(spark, pyiceberg, gate, ns):
    landed = []

    def create(n):
        spark.sql(f"CREATE TABLE gated.{ns}.t USING iceberg AS SELECT {n}L AS id, 'row' AS label")
        landed.append((n, "row"))

    (error,) = gate.race([partial(create, n) for n in range(2)])

    assert "already exists" in str(error)
    assert sorted(gate.statuses()) == [200, 409]
    assert pyiceberg.read((ns, "t")) == landed


def test_of_two_schema_changes_one_fails(pyiceberg, catalog, gate, ns):
    pyiceberg.create((ns, "t"))
    landed = []

    def add(column):
        table = RestCatalog("gated", uri=gate.url).load_table((ns, "t"))
        table.update_schema().add_column(column, StringType()).commit()
        landed.append(column)

    (error,) = gate.race([partial(add, column) for column in ("left", "right")])

    assert isinstance(error, CommitFailedException)
    assert "Requirement failed: current schema changed: expected id 0 != 1" in str(error)
    assert catalog.load_table((ns, "t")).schema().column_names == ["id", "label", *landed]

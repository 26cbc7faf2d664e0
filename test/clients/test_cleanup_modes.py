"""Clean-up that an engine runs on one branch costs another branch no row."""

import os

import pytest
from py4j.protocol import Py4JJavaError
from pyiceberg.exceptions import BadRequestError
from pyspark.errors import IllegalArgumentException

from clients.engines import SCHEMA, arrow, local_path

T = ("db", "t")
A, B, C = (1, "a"), (2, "b"), (3, "c")
EAGER = {"write.metadata.delete-after-commit.enabled": "true", "write.metadata.previous-versions-max": "1"}

EXPIRE = "CALL lake.system.expire_snapshots('db.t', TIMESTAMP '2999-01-01', 1)"
ORPHANS = "CALL lake.system.remove_orphan_files(table => 'db.t')"
PURGE = "DROP TABLE lake.db.t PURGE"


class Lake:
    """Table t, which starts with one row in a catalog that has only main."""

    def __init__(self, site, properties=None):
        self.site, self.main = site, site.pyiceberg()
        self.table = self.main.catalog.create_table(T, SCHEMA, properties=properties or {})
        self.table.append(arrow([A]))

    def files(self):
        return {path for path in local_path(self.table.location()).rglob("*") if path.is_file()}

    def fork(self):
        """Gives dev files that main has never had, and makes all files old enough to be orphans."""
        self.site.tarn("tag", "create", "v1")
        self.site.tarn("branch", "create", "dev")
        self.site.pyiceberg("dev").append(T, [B])
        self.needed = self.files()
        for path in self.needed:
            os.utime(path, (0, 0))

    def check_the_others(self):
        assert self.needed <= self.files()
        assert self.site.pyiceberg("dev").read(T) == [A, B]
        assert self.site.pyiceberg("v1").read(T) == [A]


@pytest.mark.parametrize("statement", [EXPIRE, ORPHANS, PURGE], ids=["expire", "orphans", "purge"])
@pytest.mark.parametrize("written", [False, True], ids=["file from before", "file from after"])
def test_spark_refuses_to_clean_up(statement, written, site):
    lake, spark = Lake(site), site.spark()
    assert spark.read(T) == [A]
    lake.fork()
    if written:
        lake.table.overwrite(arrow([C]))
    with pytest.raises(Py4JJavaError, match="GC is disabled"):
        spark.sql(statement)
    lake.check_the_others()


def test_purge_through_the_server_of_a_table_that_spark_cached_before_the_first_branch(site):
    lake, spark = Lake(site), site.spark(options={"rest-catalog-purge": "true", "cache-enabled": "true"})
    assert spark.read(T) == [A]
    lake.fork()
    spark.sql(PURGE)
    assert not lake.main.catalog.table_exists(T)
    lake.check_the_others()


def test_spark_refuses_to_purge_through_the_server_too(site):
    lake = Lake(site)
    lake.fork()
    with pytest.raises(Py4JJavaError, match="GC is disabled"):
        site.spark(options={"rest-catalog-purge": "true"}).sql(PURGE)
    lake.check_the_others()


def test_expiry_from_a_table_that_spark_cached_before_the_first_branch(site):
    lake, spark = Lake(site), site.spark(options={"cache-enabled": "true"})
    spark.sql("INSERT OVERWRITE lake.db.t VALUES (1, 'a')")
    lake.fork()
    with pytest.raises(IllegalArgumentException, match="tarn gc"):
        spark.sql(EXPIRE)
    lake.check_the_others()


@pytest.mark.parametrize("statement", [ORPHANS, PURGE], ids=["orphans", "purge"])
def test_the_manuals_warning_about_sparks_cache_is_true(statement, site):
    """Spark deletes these files itself, and makes no request that Tarn could tell from a harmless one."""
    lake, spark = Lake(site), site.spark(options={"cache-enabled": "true"})
    assert spark.read(T) == [A]
    lake.fork()
    spark.sql(statement)
    assert lake.needed - lake.files()


@pytest.mark.parametrize("handle", ["from before", "from after"])
def test_pyiceberg_deletes_nothing(handle, site):
    lake = Lake(site, EAGER)
    lake.fork()
    table = lake.table if handle == "from before" else lake.main.catalog.load_table(T)
    first = table.current_snapshot().snapshot_id
    for _ in range(3):
        table.overwrite(arrow([C]))
    with pytest.raises(BadRequestError, match="tarn gc"):
        table.maintenance.expire_snapshots().by_id(first).commit()
    with pytest.raises(BadRequestError, match="tarn gc"):
        table.transaction().set_properties(EAGER).commit_transaction()
    assert lake.main.read(T) == [C]
    lake.main.catalog.purge_table(T)
    assert not lake.main.catalog.table_exists(T)
    lake.check_the_others()


def test_clean_up_on_a_branch_spares_main(site):
    lake = Lake(site, EAGER)
    lake.fork()
    dev = site.pyiceberg("dev").catalog
    for _ in range(3):
        dev.load_table(T).overwrite(arrow([C]))
    with pytest.raises(Py4JJavaError, match="GC is disabled"):
        site.spark("dev").sql(EXPIRE)
    dev.purge_table(T)
    assert lake.needed <= lake.files()
    assert lake.main.read(T) == [A]


def test_engines_clean_up_again_after_a_switch_back(site):
    lake = Lake(site, EAGER)
    lake.fork()
    lake.table.overwrite(arrow([C]))
    site.tarn("branch", "delete", "dev")
    site.tarn("tag", "delete", "v1")
    site.tarn("catalog", "set", "--cleanup", "engines")
    assert lake.main.catalog.load_table(T).properties.items() >= EAGER.items()
    spark = site.spark()
    spark.sql(EXPIRE)
    spark.sql(ORPHANS)
    assert len([path for path in lake.files() if path.suffix == ".parquet"]) == 1
    assert lake.main.read(T) == [C]

"""Engines reach branches and tags with no plug-in, and a merge keeps all of a table."""

import shlex

import pytest
from py4j.protocol import Py4JJavaError
from pyiceberg.exceptions import BadRequestError, NoSuchTableError
from pyspark.errors import PySparkException

from clients.engines import SCHEMA, arrow
from clients.manual import blocks

T = ("db", "t")
A, B, C = (1, "a"), (2, "b"), (3, "c")


def on(ref, table="t"):
    return ("db", f"{table}@{ref}")


@pytest.fixture
def main(site):
    """PyIceberg on main. Table t has one row there, on branch dev and at tag v1."""
    engine = site.pyiceberg()
    engine.create(T)
    engine.append(T, [A])
    site.tarn("branch", "create", "dev")
    site.tarn("tag", "create", "v1")
    return engine


def test_write_audit_publish_as_the_manual_has_it(site):
    spark, reader = site.spark(), site.pyiceberg().catalog

    def published(suffix=""):
        return [reader.load_table(f"shop.{name}{suffix}").scan().count() for name in ("orders", "payments")]

    (_, setup), *steps = blocks("branches.md", "Write, audit, publish", site.url)
    for statement in setup.splitlines():
        spark.sql(statement)
    merged = False
    for language, code in steps:
        for step in [code] if language == "python" else code.splitlines():
            if language == "python":
                exec(step, {})
            elif language == "sql":
                spark.sql(step)
            else:
                printed = site.tarn(*shlex.split(step)[1:])
                merged |= step.startswith("tarn merge")
                if step.startswith("tarn diff"):
                    assert "shop.orders" in printed
                    assert "shop.payments" in printed
            assert published() == ([2, 2] if merged else [0, 0]), step
    assert published("@day-1") == [2, 2]
    assert spark.sql("SELECT sum(amount) FROM lake.shop.orders JOIN lake.shop.payments ON id = order_id") == [
        (42,)
    ]


@pytest.mark.parametrize("client", ["pyiceberg", "spark", "duckdb"])
def test_a_session_on_a_branch(client, site, main, connect_duckdb):
    site.tarn("branch", "create", "team/etl")
    if client == "duckdb":
        engine = connect_duckdb()
        engine.sql(
            f"ATTACH 'lake@team/etl' AS lake (TYPE iceberg, ENDPOINT '{site.url}', AUTHORIZATION_TYPE 'none')"
        )
    else:
        engine = getattr(site, client)("team/etl")
    engine.append(T, [B])
    engine.create(("db", "new"))
    engine.append(("db", "new"), [C])
    assert (engine.read(T), engine.tables(("db",))) == ([A, B], ["new", "t"])
    assert (main.read(T), main.tables(("db",))) == ([A], ["t"])

    site.tarn("merge", "team/etl", "--into", "main")
    assert (main.read(T), main.read(("db", "new"))) == ([A, B], [C])


@pytest.mark.parametrize("client", ["pyiceberg", "spark"])
def test_a_ref_in_a_name(client, site, main):
    engine = getattr(site, client)()
    engine.append(on("dev"), [B])
    engine.create(on("dev", "new"))
    engine.append(on("dev", "new"), [C])
    assert [engine.read(name) for name in (T, on("dev"), on("v1"), on("dev", "new"))] == [
        [A],
        [A, B],
        [A],
        [C],
    ]
    assert site.pyiceberg("dev").tables(("db",)) == ["new", "t"]
    engine.drop(on("dev"))
    assert site.pyiceberg("dev").tables(("db",)) == ["new"]

    with pytest.raises((BadRequestError, Py4JJavaError, PySparkException), match="Ref does not exist: dve"):
        engine.create(on("dve", "typo"))
    assert main.tables(("db",)) == ["t"]


def test_spark_statements_with_a_ref_in_a_name(site, main):
    spark = site.spark()
    spark.sql("CREATE TABLE lake.db.`copy@dev` USING iceberg AS SELECT * FROM lake.db.t")
    spark.sql("CREATE OR REPLACE TABLE lake.db.`t@dev` USING iceberg AS SELECT 2L AS id, 'b' AS label")
    spark.sql("ALTER TABLE lake.db.`copy@dev` RENAME TO db.`old@dev`")
    spark.sql("CREATE VIEW lake.db.`v@dev` AS SELECT 7 AS n")
    assert spark.sql("SELECT * FROM lake.db.`v@dev`") == [(7,)]
    assert spark.sql("SELECT count(*) FROM lake.db.`t@dev`.snapshots") == [(2,)]
    assert spark.sql("SELECT count(*) FROM lake.db.t.snapshots") == [(1,)]
    dev = site.pyiceberg("dev")
    assert (dev.read(T), dev.read(("db", "old"))) == ([B], [A])
    assert (main.read(T), main.tables(("db",)), main.catalog.list_views("db")) == ([A], ["t"], [])


def test_an_unknown_ref_is_named(main):
    with pytest.raises(NoSuchTableError, match="Ref does not exist: nope"):
        main.read(on("nope"))


def test_a_tag_is_read_only(site, main):
    main.append(T, [B])
    tag = site.pyiceberg("v1")
    with pytest.raises(BadRequestError, match="A tag is read-only: v1"):
        tag.append(T, [C])
    with pytest.raises(BadRequestError, match="A tag is read-only: v1"):
        tag.drop(T)
    with pytest.raises(Py4JJavaError, match="A tag is read-only: v1"):
        site.spark().append(on("v1"), [C])
    assert (tag.read(T), main.read(T)) == ([A], [A, B])


def test_icebergs_own_refs_and_a_v3_table_survive_a_merge(site, main):
    dev = site.spark("dev")
    dev.sql("ALTER TABLE lake.db.t CREATE TAG first")
    dev.sql("ALTER TABLE lake.db.t CREATE BRANCH audit")
    dev.sql("INSERT INTO lake.db.t.branch_audit VALUES (2, 'b')")
    dev.append(T, [C])
    dev.sql("""CREATE TABLE lake.db.v3 USING iceberg
               TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')
               AS SELECT id FROM range(0, 3, 1, 1)""")
    dev.sql("DELETE FROM lake.db.v3 WHERE id = 1")
    main.catalog.create_table(("db", "meanwhile"), SCHEMA).append(arrow([A]))

    site.tarn("merge", "dev", "--into", "main")

    spark = site.spark()
    assert spark.read(T) == [A, C]
    assert spark.sql("SELECT * FROM lake.db.t VERSION AS OF 'audit' ORDER BY id") == [A, B]
    assert spark.sql("SELECT * FROM lake.db.t VERSION AS OF 'first'") == [A]
    spark.sql("INSERT INTO lake.db.v3 VALUES (3)")
    assert spark.sql("SELECT id, _row_id FROM lake.db.v3 ORDER BY id") == [(0, 0), (2, 2), (3, 3)]
    assert spark.sql("SELECT file_format FROM lake.db.v3.delete_files") == [("PUFFIN",)]
    assert spark.read(("db", "meanwhile")) == [A]

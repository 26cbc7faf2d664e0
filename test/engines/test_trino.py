"""Trino writes, and PyIceberg reads what it wrote."""

import pytest

from clients.manual import snippet
from clients.server import ROOT, run_tarn, serve
from engines.trino import TrinoError, start


@pytest.fixture(scope="module")
def branched(tmp_path_factory):
    """A server of its own, since a branch switches its whole catalog's clean-up mode."""
    with serve(tmp_path_factory.mktemp("branched")) as address:
        exec(snippet("pyiceberg", "python", address), {})
        run_tarn(address, "branch", "create", "dev")
        yield address


@pytest.fixture(scope="module")
def trino(url, branched, tmp_path_factory):
    catalogs = {
        "lake": snippet("trino", "properties", url),
        "main": snippet("trino", "properties", branched),
        "dev": snippet("trino", "properties", branched) + "iceberg.rest-catalog.warehouse=lake@dev\n",
    }
    with start(tmp_path_factory.mktemp("trino"), catalogs) as started:
        for name in catalogs:
            started.await_readable(f"{name}.shop.orders")
        yield started


def rows(catalog, table):
    return sorted(tuple(row.values()) for row in catalog.load_table(table).scan().to_arrow().to_pylist())


def test_the_manual_works(trino, url, catalog):
    *writes, query = snippet("trino", "sql", url).strip().removesuffix(";").split(";\n")
    for statement in writes:
        trino.sql(statement)
    assert trino.sql(query) == rows(catalog, "shop.orders") == [(1, "tea"), (4, "rice")]

    ((version,),) = trino.sql("SELECT version()")
    assert f"| {version.partition('-')[0]} " in (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")


def test_create_table_as_select_then_merge(trino, catalog):
    trino.sql("CREATE SCHEMA lake.depot")
    trino.sql("""
        CREATE TABLE lake.depot.stock WITH (partitioning = ARRAY['bucket(id, 2)']) AS
        SELECT * FROM (VALUES (1, 10), (2, 20), (3, 30)) AS t (id, units)""")
    assert rows(catalog, "depot.stock") == [(1, 10), (2, 20), (3, 30)]
    created = catalog.load_table("depot.stock").current_snapshot().snapshot_id

    trino.sql("""
        MERGE INTO lake.depot.stock AS s
        USING (VALUES (1, 5), (2, -20), (4, 40)) AS d (id, units) ON s.id = d.id
        WHEN MATCHED AND s.units + d.units = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET units = s.units + d.units
        WHEN NOT MATCHED THEN INSERT VALUES (d.id, d.units)""")
    merged = [(1, 15), (3, 30), (4, 40)]
    assert trino.sql("SELECT * FROM lake.depot.stock ORDER BY id") == rows(catalog, "depot.stock") == merged
    assert trino.sql(f"SELECT sum(units) FROM lake.depot.stock FOR VERSION AS OF {created}") == [(60,)]


def test_a_failed_create_table_as_select_leaves_no_table(trino, catalog):
    with pytest.raises(TrinoError, match="Division by zero"):
        trino.sql("CREATE TABLE lake.shop.broken AS SELECT 1 / (id - 1) AS n FROM lake.shop.orders")
    assert not catalog.table_exists("shop.broken")


def test_alter_compact_rename_and_drop(trino, catalog):
    trino.sql("CREATE SCHEMA lake.yard")
    trino.sql("CREATE TABLE lake.yard.a (id bigint)")
    trino.sql("INSERT INTO lake.yard.a VALUES 1")
    trino.sql("ALTER TABLE lake.yard.a ADD COLUMN note varchar")
    trino.sql("INSERT INTO lake.yard.a VALUES (2, 'new')")
    trino.sql("ALTER TABLE lake.yard.a EXECUTE optimize")
    trino.sql("ALTER TABLE lake.yard.a RENAME TO lake.yard.b")
    assert trino.sql("SHOW TABLES IN lake.yard") == [("b",)]
    assert rows(catalog, "yard.b") == [(1, None), (2, "new")]
    assert len(catalog.load_table("yard.b").scan().plan_files()) == 1

    trino.sql("DROP TABLE lake.yard.b")
    trino.sql("DROP SCHEMA lake.yard")
    assert not catalog.namespace_exists("yard")


def test_a_write_stays_on_its_branch_until_the_merge(trino, branched):
    query = "SELECT item FROM main.shop.orders ORDER BY id"
    trino.sql("INSERT INTO dev.shop.orders VALUES (2, 'milk')")
    assert trino.sql(query) == [("tea",)]
    run_tarn(branched, "merge", "dev", "--into", "main")
    assert trino.sql(query) == [("tea",), ("milk",)]


def test_a_drop_on_a_branch_spares_the_files_of_another(trino, branched):
    trino.sql("CREATE TABLE dev.shop.kept AS SELECT 7 AS n")
    run_tarn(branched, "merge", "dev", "--into", "main")
    trino.sql("DROP TABLE dev.shop.kept")
    assert trino.sql("SELECT n FROM main.shop.kept") == [(7,)]

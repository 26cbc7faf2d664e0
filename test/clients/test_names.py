"""Each client encodes names its own way. All must mean the same entry."""

import pytest
from pyiceberg.catalog.rest import RestCatalog

CLIENTS = ["pyiceberg", "spark", "duckdb"]
NAMES = ["a b", "a+b", "a/b", "a.b", "100%", "a%20b", "a?b#c&d=e", "données", "湖の表"]


def can_name_level(client, level):
    """DuckDB reads a dot in a schema's name as nesting."""
    return client != "duckdb" or "." not in level


@pytest.mark.parametrize("creator", CLIENTS)
@pytest.mark.parametrize("table", NAMES)
def test_table_name(creator, table, engines, ns):
    name = (ns, table)
    engines[creator].create(name)
    engines[creator].append(name, [(1, "a")])
    for reader, engine in engines.items():
        assert engine.tables((ns,)) == [table], reader
        assert engine.read(name) == [(1, "a")], reader
    engines[creator].drop(name)
    assert engines["pyiceberg"].tables((ns,)) == []


@pytest.mark.parametrize(
    ("creator", "level"), [(c, n) for n in NAMES for c in CLIENTS if can_name_level(c, n)]
)
def test_namespace_name(creator, level, engines, catalog, ns):
    namespace = (f"{ns}_{level}",)
    name = (*namespace, "t")
    engines[creator].create_namespace(namespace)
    assert namespace in catalog.list_namespaces()
    engines[creator].create(name)
    engines[creator].append(name, [(1, "a")])
    for reader, engine in engines.items():
        if can_name_level(reader, level):
            assert engine.read(name) == [(1, "a")], reader


@pytest.mark.parametrize("client", CLIENTS)
def test_names_that_encode_alike_stay_apart(client, engines, pyiceberg, ns):
    twins = ["a b", "a+b", "a%20b", "a%2Bb"]
    for table in twins:
        engines[client].create((ns, table))
    for table in twins:
        engines[client].append((ns, table), [(1, table)])
    for table in twins:
        assert pyiceberg.read((ns, table)) == [(1, table)]


@pytest.mark.parametrize("level", NAMES)
def test_listing_under_an_awkward_parent(level, catalog, spark, ns):
    catalog.create_namespace((ns, level))
    catalog.create_namespace((ns, level, "leaf"))
    assert catalog.list_namespaces((ns,)) == [(ns, level)]
    assert catalog.list_namespaces((ns, level)) == [(ns, level, "leaf")]
    ((child,),) = spark.sql(f"SHOW NAMESPACES IN {spark.quote((ns, level))}")
    assert child.endswith(".leaf")


@pytest.mark.parametrize("creator", CLIENTS)
def test_nested_namespaces(creator, engines, catalog, ns):
    name = (ns, "inner", "innermost", "t")
    engines[creator].create_namespace(name[:2])
    engines[creator].create_namespace(name[:3])
    engines[creator].create(name)
    engines[creator].append(name, [(1, "a")])

    assert catalog.list_namespaces((ns,)) == [name[:2]]
    assert catalog.list_namespaces(name[:2]) == [name[:3]]
    assert catalog.list_tables(name[:2]) == []
    for reader, engine in engines.items():
        assert engine.read(name) == [(1, "a")], reader


def test_a_dot_is_not_a_level(pyiceberg, spark, ns):
    dotted, nested = (ns, "a.b", "t"), (ns, "a", "b", "t")
    for namespace in (dotted[:2], nested[:2], nested[:3]):
        pyiceberg.create_namespace(namespace)
    for name, label in ((dotted, "dotted"), (nested, "nested")):
        spark.create(name)
        spark.append(name, [(1, label)])
    assert pyiceberg.read(dotted) == [(1, "dotted")]
    assert pyiceberg.read(nested) == [(1, "nested")]


def test_a_table_named_like_a_metadata_table(pyiceberg, spark, ns):
    pyiceberg.create((ns, "snapshots"))
    pyiceberg.append((ns, "snapshots"), [(1, "a")])
    assert spark.read((ns, "snapshots")) == [(1, "a")]
    assert spark.sql(f"SELECT operation FROM lake.{ns}.snapshots.snapshots") == [("append",)]


@pytest.mark.parametrize(("path", "warehouse"), [("", "lake"), ("", "default.lake"), ("/iceberg", "lake")])
def test_every_address_reaches_the_same_catalog(path, warehouse, url, pyiceberg, ns):
    pyiceberg.create((ns, "t"))
    assert RestCatalog("other", uri=url + path, warehouse=warehouse).list_tables(ns) == [(ns, "t")]

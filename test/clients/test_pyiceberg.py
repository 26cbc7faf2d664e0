"""PyIceberg's catalog calls and writes."""

import pytest
from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.transforms import BucketTransform

from clients.engines import SCHEMA, arrow


def test_register_keeps_identity_and_history(catalog, pyiceberg, ns):
    old = catalog.create_table((ns, "old"), SCHEMA)
    old.append(arrow([(1, "a")]))
    catalog.drop_table((ns, "old"))

    new = catalog.register_table((ns, "new"), old.metadata_location)
    assert new.metadata == old.metadata
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.register_table((ns, "new"), old.metadata_location)
    new.append(arrow([(2, "b")]))
    assert pyiceberg.read((ns, "new")) == [(1, "a"), (2, "b")]


def test_a_staged_table_appears_whole_at_commit(catalog, pyiceberg, ns):
    with catalog.create_table_transaction((ns, "t"), SCHEMA) as transaction:
        with transaction.update_spec() as spec:
            spec.add_field("id", BucketTransform(2))
        transaction.append(arrow([(1, "a"), (2, "b"), (3, "c")]))
        assert not catalog.table_exists((ns, "t"))
    assert pyiceberg.read((ns, "t")) == [(1, "a"), (2, "b"), (3, "c")]
    assert len(catalog.load_table((ns, "t")).scan().plan_files()) == 2


def test_upsert_and_delete(engines, catalog, ns):
    table = catalog.create_table((ns, "t"), SCHEMA)
    table.append(arrow([(1, "kept"), (2, "old"), (3, "doomed")]))
    table.upsert(arrow([(2, "updated"), (4, "new")]), join_cols=["id"])
    table.delete("id = 3")
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(1, "kept"), (2, "updated"), (4, "new")], reader


def test_rename_across_namespaces(catalog, pyiceberg, ns):
    catalog.create_namespace((ns, "archive"))
    catalog.create_table((ns, "t"), SCHEMA).append(arrow([(1, "first")]))
    catalog.rename_table((ns, "t"), (ns, "archive", "t"))
    catalog.create_table((ns, "t"), SCHEMA).append(arrow([(2, "second")]))
    assert pyiceberg.read((ns, "archive", "t")) == [(1, "first")]
    assert pyiceberg.read((ns, "t")) == [(2, "second")]


def test_namespace_properties(catalog, ns):
    catalog.update_namespace_properties(ns, updates={"owner": "ada", "tier": "gold"})
    summary = catalog.update_namespace_properties(ns, removals={"tier", "never"}, updates={"owner": "bo"})
    assert (summary.updated, summary.removed, summary.missing) == (["owner"], ["tier"], ["never"])
    properties = catalog.load_namespace_properties(ns)
    assert properties["owner"] == "bo"
    assert "tier" not in properties


def test_paged_listing(catalog, url, ns):
    names = [(ns, f"t{n}") for n in range(5)]
    for name in names:
        catalog.create_table(name, SCHEMA)
    assert RestCatalog("paged", uri=url, **{"rest-page-size": "2"}).list_tables(ns) == names


def test_refusals_arrive_as_the_right_exceptions(catalog, ns):
    catalog.create_table((ns, "t"), SCHEMA)
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace(ns)
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table((ns, "t"), SCHEMA)
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace(ns)
    with pytest.raises(exceptions.NoSuchTableError):
        catalog.load_table((ns, "missing"))
    with pytest.raises(exceptions.NoSuchNamespaceError):
        catalog.list_tables((ns, "missing"))


def test_a_location_outside_the_warehouse_is_refused(catalog, ns, tmp_path):
    with pytest.raises((exceptions.BadRequestError, exceptions.ForbiddenError), match="allow"):
        catalog.create_table((ns, "t"), SCHEMA, location=tmp_path.as_uri())
    assert catalog.list_tables(ns) == []
    assert list(tmp_path.iterdir()) == []

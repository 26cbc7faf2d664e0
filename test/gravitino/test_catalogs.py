"""Metalakes, catalogs and schemas."""

import pytest
from gravitino import Catalog, MetalakeChange, SchemaChange
from gravitino.api.catalog_change import CatalogChange
from gravitino.exceptions import base as errors


def test_metalakes(admin):
    made = admin.create_metalake("first", "c", {"a": "1"})
    assert (made.comment(), made.audit_info().creator()) == ("c", "anonymous")
    with pytest.raises(errors.MetalakeAlreadyExistsException, match="first"):
        admin.create_metalake("first", "", {})
    admin.alter_metalake(
        "first",
        MetalakeChange.rename("second"),
        MetalakeChange.update_comment("d"),
        MetalakeChange.set_property("b", "2"),
        MetalakeChange.remove_property("a"),
    )
    loaded = admin.load_metalake("second")
    assert (loaded.comment(), loaded.properties()) == ("d", {"b": "2", "in-use": "true"})
    assert {"default", "second"} <= {metalake.name() for metalake in admin.list_metalakes()}
    with pytest.raises(errors.NoSuchMetalakeException):
        admin.load_metalake("first")

    with pytest.raises(errors.MetalakeInUseException):
        admin.drop_metalake("second")
    admin.disable_metalake("second")
    with pytest.raises(errors.MetalakeNotInUseException):
        admin.alter_metalake("second", MetalakeChange.update_comment("e"))
    admin.enable_metalake("second")
    assert admin.drop_metalake("second", force=True)
    assert not admin.drop_metalake("second")


def test_catalogs(client, directory):
    client.create_catalog(
        "b", Catalog.Type.FILESET, "fileset", "c", {"a": "1", "location": directory.as_uri()}
    )
    with pytest.raises(errors.CatalogAlreadyExistsException):
        client.create_catalog("b", Catalog.Type.MODEL, None, "", {})
    client.alter_catalog(
        "b",
        CatalogChange.rename("c"),
        CatalogChange.update_comment("d"),
        CatalogChange.set_property("b", "2"),
        CatalogChange.remove_property("a"),
    )
    assert client.list_catalogs() == ["c"]
    (info,) = client.list_catalogs_info()
    assert (info.type(), info.provider(), info.comment()) == (Catalog.Type.FILESET, "fileset", "d")
    assert info.properties() == {"b": "2", "in-use": "true", "location": directory.as_uri()}
    with pytest.raises(errors.NoSuchCatalogException):
        client.load_catalog("b")

    with pytest.raises(errors.CatalogInUseException):
        client.drop_catalog("c")
    client.disable_catalog("c")
    with pytest.raises(errors.CatalogNotInUseException):
        client.load_catalog("c").as_schemas().list_schemas()
    client.enable_catalog("c")
    client.load_catalog("c").as_schemas().create_schema("db", "", {})
    client.disable_catalog("c")
    with pytest.raises(errors.NotEmptyException, match="db"):
        client.drop_catalog("c")
    assert client.drop_catalog("c", force=True)
    assert not client.drop_catalog("c")


@pytest.mark.parametrize(
    ("catalog_type", "provider"),
    [
        (Catalog.Type.RELATIONAL, "hive"),
        (Catalog.Type.RELATIONAL, "jdbc-mysql"),
        (Catalog.Type.MESSAGING, "kafka"),
    ],
)
def test_other_systems_are_not_fronted(client, catalog_type, provider):
    with pytest.raises(errors.UnsupportedOperationException, match=provider):
        client.create_catalog("c", catalog_type, provider, "", {})
    assert client.list_catalogs() == []


def test_schemas(lake):
    schemas = lake.as_schemas()
    schemas.create_schema("db:inner", "c", {"a": "1"})
    with pytest.raises(errors.SchemaAlreadyExistsException):
        schemas.create_schema("db", "", {})
    assert (schemas.list_schemas(), schemas.list_schemas("db")) == (["db"], ["db:inner"])
    schemas.alter_schema("db:inner", SchemaChange.set_property("b", "2"), SchemaChange.remove_property("a"))
    inner = schemas.load_schema("db:inner")
    assert (inner.comment(), inner.properties().keys()) == ("c", {"b", "location"})

    with pytest.raises(errors.NonEmptySchemaException):
        schemas.drop_schema("db", cascade=False)
    assert schemas.drop_schema("db", cascade=True)
    assert not schemas.schema_exists("db:inner")
    assert not schemas.drop_schema("db", cascade=False)


def test_what_is_not_served_says_so(client):
    with pytest.raises(errors.UnsupportedOperationException, match="does not serve Gravitino's jobs"):
        client.list_job_templates()

"""Tags and owners."""

import pytest
from gravitino import Fileset, NameIdentifier
from gravitino.api.authorization.owner import Owner
from gravitino.api.metadata_object import MetadataObject
from gravitino.api.metadata_objects import MetadataObjects
from gravitino.api.rel.column import Column
from gravitino.api.rel.sql_representation import SQLRepresentation
from gravitino.api.rel.types.types import Types
from gravitino.api.tag.tag_change import TagChange
from gravitino.exceptions import base as errors

Type = MetadataObject.Type


@pytest.fixture
def objects(lake, filesets, models):
    """One of each type, by type and full name."""
    name, columns = NameIdentifier.of("db", "x"), [Column.of("id", Types.LongType.get())]
    lake.create_table(name, columns)
    table, query = lake.load_table(name), SQLRepresentation("spark", "SELECT 1")
    return {
        (Type.CATALOG, "lake"): lake,
        (Type.SCHEMA, "lake.db"): lake.as_schemas().load_schema("db"),
        (Type.TABLE, "lake.db.x"): table,
        (Type.COLUMN, "lake.db.x.id"): table.columns()[0],
        (Type.VIEW, "lake.db.v"): lake.create_view(NameIdentifier.of("db", "v"), columns, [query]),
        (Type.FILESET, "files.db.x"): filesets.create_fileset(name, "", Fileset.Type.MANAGED, None, {}),
        (Type.MODEL, "ml.db.x"): models.register_model(name, "", {}),
    }


def test_tags(client):
    client.create_tag("a", "c", {"a": "1"})
    with pytest.raises(errors.TagAlreadyExistsException):
        client.create_tag("a", "", {})
    client.alter_tag(
        "a",
        TagChange.rename("b"),
        TagChange.update_comment("d"),
        TagChange.set_property("b", "2"),
        TagChange.remove_property("a"),
    )
    assert client.list_tags() == ["b"]
    assert [(tag.comment(), tag.properties()) for tag in client.list_tags_info()] == [("d", {"b": "2"})]
    assert client.delete_tag("b")
    assert not client.delete_tag("b")
    with pytest.raises(errors.NoSuchTagException):
        client.get_tag("b")


def test_every_type_of_object_takes_a_tag(client, objects):
    tag = client.create_tag("pii", "", {})
    for thing in objects.values():
        assert thing.supports_tags().associate_tags(["pii"], []) == ["pii"]
    assert {(o.type(), o.full_name()) for o in tag.associated_objects().objects()} == objects.keys()
    for thing in objects.values():
        assert thing.supports_tags().associate_tags([], ["pii"]) == []
    assert tag.associated_objects().objects() == []


def test_a_column_inherits_tags(client, objects):
    column = objects[Type.COLUMN, "lake.db.x.id"].supports_tags()
    for name, thing in {"far": objects[Type.CATALOG, "lake"].supports_tags(), "own": column}.items():
        client.create_tag(name, "", {})
        thing.associate_tags([name], [])
    assert column.list_tags() == ["far", "own"]
    assert [tag.inherited() for tag in column.list_tags_info()] == [True, False]
    assert column.get_tag("far").inherited()
    with pytest.raises(errors.NoSuchTagException):
        objects[Type.TABLE, "lake.db.x"].supports_tags().get_tag("own")


def test_owners(client, metalake, objects):
    client.create_tag("pii", "", {})
    for kind, name in [*objects, (Type.METALAKE, metalake), (Type.TAG, "pii")]:
        if kind is not Type.COLUMN:
            thing = MetadataObjects.parse(name, kind)
            assert client.get_owner(thing).name() == "anonymous"
            client.set_owner(thing, "data", Owner.Type.GROUP)
            owner = client.get_owner(thing)
            assert (owner.name(), owner.type()) == ("data", Owner.Type.GROUP)
    with pytest.raises(errors.NoSuchMetadataObjectException):
        client.get_owner(MetadataObjects.parse("lake.db.no", Type.TABLE))

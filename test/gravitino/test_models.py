"""Models and their versions."""

import pytest
from gravitino import NameIdentifier
from gravitino.api.model_change import ModelChange
from gravitino.api.model_version_change import ModelVersionChange as Change
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace

M, N = NameIdentifier.of("db", "m"), NameIdentifier.of("db", "n")


def test_models(models):
    assert models.register_model(M, "c", {"a": "1"}).latest_version() == 0
    with pytest.raises(errors.ModelAlreadyExistsException):
        models.register_model(M, "", {})
    models.link_model_version(M, "s3://b/0", [], "", {})
    models.alter_model(
        M,
        ModelChange.rename("n"),
        ModelChange.update_comment("d"),
        ModelChange.set_property("b", "2"),
        ModelChange.remove_property("a"),
    )
    model = models.get_model(N)
    assert (model.comment(), model.properties(), model.latest_version()) == ("d", {"b": "2"}, 1)
    assert (models.list_models(Namespace.of("db")), models.list_model_versions(N)) == ([N], [0])
    assert models.delete_model(N)
    assert not models.delete_model(N)
    with pytest.raises(errors.NoSuchModelException):
        models.get_model(N)


def test_versions(models):
    models.register_model_version(M, "u0", ["old"], "c", {"a": "1"})
    models.link_model_version_with_multiple_uris(M, {"eu": "e", "us": "u"}, ["prod"], "", {})
    with pytest.raises(errors.ModelVersionAliasesAlreadyExistException):
        models.link_model_version(M, "u2", ["prod"], "", {})
    assert [(v.version(), v.aliases()) for v in models.list_model_version_infos(M)] == [
        (0, ["old"]),
        (1, ["prod"]),
    ]
    assert models.get_model_version_uri(M, 0) == "u0"
    assert models.get_model_version_uri_by_alias(M, "prod", "us") == "u"
    with pytest.raises(errors.NoSuchModelVersionURINameException):
        models.get_model_version_uri(M, 1, "jp")

    changes = [Change.update_comment("d"), Change.set_property("b", "2"), Change.remove_property("a")]
    models.alter_model_version(M, 0, Change.update_uri("moved"), *changes)
    first = models.get_model_version(M, 0)
    assert (first.uri(), first.comment(), first.properties()) == ("moved", "d", {"b": "2"})
    changes = [Change.add_uri("jp", "j"), Change.remove_uri("us"), Change.update_aliases(["best"], ["prod"])]
    models.alter_model_version_by_alias(M, "prod", *changes)
    assert models.get_model_version_by_alias(M, "best").uris() == {"eu": "e", "jp": "j"}

    assert models.delete_model_version(M, 0)
    assert models.delete_model_version_by_alias(M, "best")
    assert not models.delete_model_version(M, 1)
    with pytest.raises(errors.NoSuchModelVersionException):
        models.get_model_version_by_alias(M, "old")
    models.link_model_version(M, "u2", [], "", {})
    assert models.list_model_versions(M) == [2]

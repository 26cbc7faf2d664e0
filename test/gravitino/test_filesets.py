"""Filesets, and real files through the virtual file system."""

import time
from pathlib import Path

import pytest
from gravitino import Fileset, FilesetChange, NameIdentifier, gvfs
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace

from clients.manual import blocks

F, G = NameIdentifier.of("db", "f"), NameIdentifier.of("db", "g")
ROOT = "fileset/files/db/f"


@pytest.fixture
def mount(url, metalake):
    def file_system(**options):
        return gvfs.GravitinoVirtualFileSystem(url, metalake, options, skip_instance_cache=True)

    return file_system


def test_filesets(filesets, directory):
    made = filesets.create_fileset(F, "c", Fileset.Type.MANAGED, directory.as_uri(), {"a": "1"})
    assert (made.type(), made.storage_location()) == (Fileset.Type.MANAGED, f"file:{directory}")
    (directory / "a").write_text("a")
    with pytest.raises(errors.AlreadyExistsException):
        filesets.create_fileset(F, "", Fileset.Type.MANAGED, None, {})
    changes = [FilesetChange.set_property("b", "2"), FilesetChange.remove_property("a")]
    assert filesets.alter_fileset(F, FilesetChange.update_comment("d"), *changes).comment() == "d"
    filesets.alter_fileset(F, FilesetChange.rename("g"), FilesetChange.remove_comment())
    loaded = filesets.load_fileset(G)
    assert (loaded.comment(), loaded.properties()) == (None, {"b": "2", "default-location-name": "unknown"})
    assert filesets.list_filesets(Namespace.of("db")) == [G]
    assert filesets.get_file_location(G, "/a") == f"file:{directory}/a"
    with pytest.raises(errors.NoSuchLocationNameException):
        filesets.get_file_location(G, "/a", "mars")
    with pytest.raises(errors.NoSuchFilesetException):
        filesets.load_fileset(F)
    assert loaded.get_credentials() == []

    assert filesets.drop_fileset(G)
    assert not filesets.drop_fileset(G)
    deadline = time.monotonic() + 60
    while directory.exists():
        assert time.monotonic() < deadline, "a managed fileset's files outlived it"
        time.sleep(0.01)


@pytest.mark.parametrize("spelling", [None, "{}", "file:{}", "file://{}/"])
def test_files_through_the_virtual_file_system(filesets, mount, directory, spelling):
    location = spelling and spelling.format(directory)
    made = filesets.create_fileset(F, "", Fileset.Type.MANAGED, location, {})
    real, fs = Path(made.storage_location().removeprefix("file:")), mount()

    fs.mkdir(f"{ROOT}/sub")
    with fs.open(f"gvfs://{ROOT}/sub/a b%20ü.txt", "wb") as file:
        file.write(b"written")
    assert (real / "sub" / "a b%20ü.txt").read_bytes() == b"written"
    (real / "b").write_bytes(b"found")
    assert fs.cat_file(f"{ROOT}/b") == b"found"

    fs.cp_file(f"{ROOT}/b", f"{ROOT}/c")
    fs.mv(f"{ROOT}/c", f"{ROOT}/sub/d")
    fs.rm_file(f"{ROOT}/b")
    assert fs.ls(ROOT, detail=False) == [f"{ROOT}/sub"]
    assert sorted(fs.ls(f"{ROOT}/sub/", detail=False)) == [f"{ROOT}/sub/a b%20ü.txt", f"{ROOT}/sub/d"]
    assert fs.info(f"{ROOT}/sub/d")["size"] == len(b"found")
    assert not fs.exists(f"{ROOT}/b")
    fs.rm(f"{ROOT}/sub", recursive=True)
    assert list(real.iterdir()) == []


def test_named_locations_of_an_external_fileset(filesets, mount, directory):
    for name in ("eu", "us"):
        (directory / name).mkdir(parents=True)
        (directory / name / "where").write_text(name)
    locations = {name: (directory / name).as_uri() for name in ("eu", "us")}
    default = {"default-location-name": "us"}
    filesets.create_multiple_location_fileset(F, "", Fileset.Type.EXTERNAL, locations, default)
    assert mount().cat_file(f"{ROOT}/where") == b"us"
    assert (
        mount(current_location_name="eu", enable_credential_vending=True).cat_file(f"{ROOT}/where") == b"eu"
    )


def test_the_manual(url):
    ((_, code),) = blocks("gravitino.md", "Connecting", url)
    names = {}
    exec(code, names)
    assert names["fs"].cat_file("fileset/files/raw/logs/hello.txt") == b"hello"

    ((_, code),) = blocks("gravitino.md", "Users, roles and privileges", url)
    exec(code, names)
    assert names["client"].get_user("ann").roles() == ["readers"]

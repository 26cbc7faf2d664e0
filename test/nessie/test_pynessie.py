"""pynessie's client and command line, which speak API v1."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pynessie
import pytest
import requests
from pynessie import error
from pynessie.model import ContentKey, Delete, IcebergTable, Put

A, B, C = (ContentKey(["sales", name]) for name in "abc")


@pytest.fixture
def client(url, tmp_path, monkeypatch):
    """A client of a catalog that holds the namespace sales."""
    monkeypatch.setenv("NESSIEDIR", str(tmp_path / "settings"))
    requests.post(f"{url}/v1/lake/namespaces", json={"namespace": ["sales"]}, timeout=60).raise_for_status()
    return pynessie.init(config_dict={"endpoint": f"{url}/api/v1"})


@pytest.fixture
def table(files):
    """Writes a metadata file, of a new table or of the one given, and returns a pointer to it."""

    def write(current=None):
        identity = Path(current.metadata_location).parent.name if current else str(uuid.uuid4())
        path = files / identity / f"{uuid.uuid4()}.metadata.json"
        path.parent.mkdir(exist_ok=True)
        column = {"id": 1, "name": "id", "type": "long", "required": True}
        metadata = {
            "format-version": 2,
            "table-uuid": identity,
            "location": path.parent.as_uri(),
            "last-sequence-number": 0,
            "last-updated-ms": 1,
            "last-column-id": 1,
            "current-schema-id": 0,
            "schemas": [{"type": "struct", "schema-id": 0, "fields": [column]}],
            "default-spec-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": []}],
            "last-partition-id": 999,
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": {"gc.enabled": "false"},
        }
        path.write_text(json.dumps(metadata))
        return IcebergTable(current and current.id, path.as_uri(), -1, 0, 0, 0)

    return write


def head(client, ref):
    return client.get_reference(ref).hash_


def commit(client, branch, message, *operations, author="Ada"):
    return client.commit(branch, head(client, branch), message, author, *operations).hash_


def tables(client, ref):
    found = client.list_keys(ref, query_filter="entry.contentType in ['ICEBERG_TABLE']")
    return [entry.name.elements[-1] for entry in found.entries]


def test_branches_and_tags(client, table):
    empty = head(client, "main")
    assert client.get_default_branch() == "main"
    assert client.create_branch("dev", "main", empty).hash_ == empty
    client.create_tag("v1", "main", empty)
    added = commit(client, "main", "add", Put(A, table()))
    refs = client.list_references(fetch_all=True).references
    assert [(ref.name, ref.hash_) for ref in refs] == [("dev", empty), ("main", added), ("v1", empty)]
    assert refs[0].metadata.num_commits_behind == 1

    client.assign_branch("dev", "main")
    client.assign_tag("v1", "main")
    assert tables(client, "dev") == tables(client, "v1") == ["a"]

    with pytest.raises(error.NessieReferenceAlreadyExistsException):
        client.create_branch("dev", "main", empty)
    with pytest.raises(error.NessieReferenceConflictException):
        client.delete_branch("dev", empty)
    client.delete_branch("dev", added)
    client.delete_tag("v1", added)
    for gone in ("dev", "v1"):
        with pytest.raises(error.NessieReferenceNotFoundException):
            client.get_reference(gone)


def test_commits_are_logged_and_seen_through_iceberg_rest(client, table, url):
    first = commit(client, "main", "add", Put(A, table()), Put(B, table()))
    old = client.get_content("main", A)
    new = table(old)
    commit(client, "main", "change", Put(A, new), Delete(B), author="Grace")

    assert client.get_content("main", A) == new
    assert client.get_content("main", A, first) == old
    loaded = requests.get(f"{url}/v1/lake/namespaces/sales/tables/a", timeout=60).json()
    assert loaded["metadata-location"] == new.metadata_location
    with pytest.raises(error.NessieContentNotFoundException):
        client.get_content("main", B)
    with pytest.raises(error.NessieReferenceConflictException):
        client.commit("main", first, "stale", None, Put(A, table(old)))

    change, add, _ = client.get_log("main", fetch_all=True)
    assert (change.commit_meta.author, change.parent_commit_hash) == ("Grace", first)
    assert change.operations == [Put(A, new), Delete(B)]
    assert (add.commit_meta.message, add.commit_meta.hash_) == ("add", first)
    diffs = client.get_diff("main", "main", first).diffs
    assert [(diff.content_key, diff.to_content) for diff in diffs] == [(A, new), (B, None)]


def test_merge_and_cherry_pick(client, table):
    client.create_branch("dev", "main", head(client, "main"))
    commit(client, "dev", "add a", Put(A, table()))
    assert client.merge("dev", "main").resultant_target_hash == head(client, "main")
    commit(client, "dev", "add b", Put(B, table()))
    picked = commit(client, "dev", "add c", Put(C, table()))
    assert client.cherry_pick("main", "dev", None, picked).was_applied
    assert tables(client, "main") == ["a", "c"]

    for branch in ("main", "dev"):
        commit(client, branch, "change a", Put(A, table(client.get_content(branch, A))))
    with pytest.raises(error.NessieReferenceConflictException):
        client.merge("dev", "main")
    assert tables(client, "main") == ["a", "c"]


def test_a_made_up_pointer_needs_the_operators_consent(client, binary, url):
    put = Put(A, IcebergTable(None, "made-up", 1, 2, 3, 4))
    with pytest.raises(error.NessieException, match="made-up") as refusal:
        commit(client, "main", "refused", put)
    assert refusal.value.status_code == 400

    subprocess.run([binary, "--server", url, "catalog", "set", "--unchecked-pointers=accept"], check=True)
    commit(client, "main", "accepted", put)
    assert client.get_content("main", A).metadata_location == "made-up"


def test_command_line(client, table, url):
    def nessie(*arguments):
        command = [Path(sys.executable).with_name("nessie"), "--endpoint", f"{url}/api/v1", *arguments]
        env = os.environ | {"PAGER": "cat"}
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env, check=True).stdout

    nessie("branch", "dev", "main")
    pointer = table()
    added = commit(client, "dev", "add a", Put(A, pointer))
    nessie("tag", "v1", "dev")
    assert head(client, "v1") == added
    assert "sales.a" in nessie("content", "list", "--ref", "dev", "--type", "ICEBERG_TABLE")
    assert pointer.metadata_location in nessie("content", "view", "--ref", "dev", "sales.a")
    assert pointer.metadata_location in nessie("diff", "main", "dev")
    log = json.loads(
        nessie("--json", "log", "dev", "--author", "Ada", "--since", "2001-01-01T00:00:00+00:00")
    )
    assert [entry["hash"] for entry in log] == [added]

    nessie("merge", "dev", "--branch", "main", "--condition", head(client, "main"))
    assert tables(client, "main") == ["a"]
    nessie("branch", "--delete", "dev")
    assert [branch["name"] for branch in json.loads(nessie("--json", "branch"))] == ["main"]

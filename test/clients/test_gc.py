"""`tarn gc` costs no ref a row, and leaves no file that nothing needs."""

import json
import os
import random
from collections import Counter

import pytest
from pyiceberg.manifest import ManifestEntryStatus

from clients.engines import SCHEMA, arrow, local_path
from clients.server import ServerError

FULL = os.environ.get("TARN_TEST_POSTGRES") == "all"
SEEDS, ROUNDS = (range(1, 5), 4) if FULL else ([1], 2)
T = ("db", "t")


def gc(site, age="0s"):
    """Cleans up, after a dry run that must foretell the same."""
    preview, done = (
        json.loads(site.tarn("gc", "--older-than", age, flag, "--json"))["gc"]
        for flag in ("--dry-run", "--yes")
    )
    assert (preview["files"], preview["bytes"]) == (done["files"], done["bytes"])
    return done


def reached(table):
    """Every file that a table's metadata leads to, by PyIceberg's reading."""
    meta = table.metadata
    files = [table.metadata_location, *(entry.metadata_file for entry in meta.metadata_log)]
    files += [statistics.statistics_path for statistics in meta.statistics]
    for snapshot in meta.snapshots:
        files.append(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            files.append(manifest.manifest_path)
            entries = manifest.fetch_manifest_entry(table.io, discard_deleted=False)
            files += [e.data_file.file_path for e in entries if e.status != ManifestEntryStatus.DELETED]
    return {local_path(file) for file in files}


def on_disk(site):
    top = local_path(json.loads(site.tarn("catalog", "show", "--json"))["location"])
    return {path for path in top.rglob("*") if path.is_file() and not path.name.startswith(".")}


class Model:
    """Each ref's tables and their rows, and the steps that change them. A name is never used twice."""

    def __init__(self, site, seed):
        self.site, self.random = site, random.Random(seed)
        self.refs, self.tags, self.clients = {"main": {}}, set(), {}
        self.dropped = []  # (branch, table, rows)
        self.history = []  # (commit, tables), for resets
        self.numbers = iter(range(10**6))
        self.done = Counter()

    def client(self, ref):
        if ref not in self.clients:
            self.clients[ref] = self.site.pyiceberg(ref)
        return self.clients[ref]

    def branch(self):
        return self.random.choice([ref for ref in self.refs if ref not in self.tags])

    def table(self):
        ref = self.branch()
        if not self.refs[ref]:
            self.create(ref)
        name = self.random.choice(sorted(self.refs[ref]))
        return ref, name, self.client(ref).catalog.load_table(("db", name))

    def rows(self):
        return [(next(self.numbers), "x") for _ in range(3)]

    def head(self, ref):
        return json.loads(self.site.tarn("log", ref, "-n", "1", "--json"))[0]["id"]

    def create(self, ref=None):
        ref, name = ref or self.branch(), f"t{next(self.numbers)}"
        self.client(ref).catalog.create_table(("db", name), SCHEMA)
        self.refs[ref][name] = []

    def append(self):
        (ref, name, table), rows = self.table(), self.rows()
        table.append(arrow(rows))
        self.refs[ref][name] = self.refs[ref][name] + rows

    def overwrite(self):
        (ref, name, table), rows = self.table(), self.rows()
        table.overwrite(arrow(rows))
        self.refs[ref][name] = rows

    def delete(self):
        ref, name, table = self.table()
        if self.refs[ref][name]:
            row = self.random.choice(self.refs[ref][name])
            table.delete(f"id = {row[0]}")
            self.refs[ref][name] = [other for other in self.refs[ref][name] if other != row]

    def fail_to_commit(self):
        self.table()[2].transaction().append(arrow(self.rows()))

    def fork(self):
        if len(self.refs) > 3:
            self.forget()
        kind, source = self.random.choice(["branch", "branch", "tag"]), self.random.choice(list(self.refs))
        name = f"{kind}{next(self.numbers)}"
        self.site.tarn(kind, "create", name, "--from", source)
        self.refs[name] = dict(self.refs[source])
        if kind == "tag":
            self.tags.add(name)

    def forget(self):
        if len(self.refs) > 1:
            ref = self.random.choice(list(self.refs)[1:])
            self.purge_dropped(ref)
            self.site.tarn("tag" if ref in self.tags else "branch", "delete", ref)
            del self.refs[ref]

    def merge(self):
        """Whatever the merge says that it changed must now be as the source has it."""
        source, target = self.random.choice(list(self.refs)), self.branch()
        if source == target:
            return
        self.purge_dropped(source, target)
        result = json.loads(self.site.tarn("merge", source, "--into", target, "--prefer", "theirs", "--json"))
        for change in result["changes"]:
            name = change["path"][-1]
            if name in self.refs[source]:
                self.refs[target][name] = self.refs[source][name]
            else:
                del self.refs[target][name]
            self.done["merged tables"] += 1

    def remember(self):
        ref = self.branch()
        self.history.append((self.head(ref), dict(self.refs[ref])))

    def reset(self):
        """An old commit comes back whole, or is refused."""
        if self.history:
            ref, (commit, tables) = self.branch(), self.random.choice(self.history[-4:])
            self.purge_dropped(ref)
            try:
                self.site.tarn("branch", "reset", ref, "--to", commit)
                self.refs[ref] = dict(tables)
                self.done["resets"] += 1
            except ServerError as error:
                if "horizon" not in str(error):
                    raise

    def drop(self):
        ref, name, _ = self.table()
        self.client(ref).catalog.drop_table(("db", name))
        self.dropped.append((ref, name, self.refs[ref].pop(name)))

    def undrop(self):
        if self.dropped:
            ref, name, rows = self.dropped.pop(self.random.randrange(len(self.dropped)))
            self.site.tarn("table", "undrop", f"db.{name}", "--ref", ref)
            self.refs[ref][name] = rows

    def purge(self):
        ref, name, _ = self.table()
        self.client(ref).catalog.purge_table(("db", name))
        del self.refs[ref][name]

    def purge_dropped(self, *refs):
        """Gives up what was dropped on refs, so that no drop is lost from sight with its branch."""
        for ref in refs:
            for found in json.loads(
                self.site.tarn("table", "list", "--dropped", "db", "--ref", ref, "--json")
            ):
                self.site.tarn("table", "purge", found["identifier"], "--id", found["id"], "--ref", ref)
                self.dropped = [drop for drop in self.dropped if drop[1] != found["path"][-1]]

    def collect(self):
        report = gc(self.site, self.random.choice(["0s", "0s", "1h"]))
        assert {skip["reason"] for skip in report["skipped"]} <= {"not-purged"}
        self.done["deleted files"] += report["files"]

    def check(self):
        for ref, tables in self.refs.items():
            client = self.client(ref)
            assert {name: client.read(("db", name)) for name in client.tables(("db",))} == {
                name: sorted(rows) for name, rows in tables.items()
            }, ref


WEIGHTS = {
    "create": 1, "append": 6, "overwrite": 3, "delete": 3, "fail_to_commit": 1, "fork": 3, "forget": 1,
    "merge": 4, "remember": 3, "reset": 3, "drop": 1, "undrop": 1, "purge": 1, "collect": 4,
}  # fmt: skip


@pytest.mark.filterwarnings("ignore:Delete operation did not match")
@pytest.mark.parametrize("seed", SEEDS)
def test_every_ref_reads_the_models_rows(seed, site):
    site.tarn("catalog", "set", "--cleanup", "tarn")
    model = Model(site, seed)
    steps = [step for step, weight in WEIGHTS.items() for _ in range(weight)]
    for step in model.random.sample(steps * ROUNDS, len(steps) * ROUNDS):
        print(step)
        getattr(model, step)()
        model.check()
    assert model.done["deleted files"] > 0
    assert model.done["merged tables"] > 0

    model.purge_dropped(*model.refs)
    assert gc(site)["skipped"] == []
    model.check()
    needed = set()
    for ref, tables in model.refs.items():
        for name in tables:
            needed |= reached(model.client(ref).catalog.load_table(("db", name)))
    assert on_disk(site) == needed


@pytest.mark.parametrize(("version", "suffix"), [(2, "-deletes.parquet"), (3, ".puffin")])
def test_sparks_row_level_deletes_survive(version, suffix, site):
    main = site.spark()
    main.sql(
        "CREATE TABLE lake.db.t (id bigint, label string) USING iceberg"
        f" TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')"
    )
    main.sql("INSERT INTO lake.db.t SELECT /*+ COALESCE(1) */ id, 'x' FROM range(6)")
    main.sql("DELETE FROM lake.db.t WHERE id = 0")
    site.tarn("branch", "create", "dev")
    site.spark("dev").sql("DELETE FROM lake.db.t WHERE id = 1")
    for gone in (2, 3):
        main.sql(f"DELETE FROM lake.db.t WHERE id = {gone}")
    main.sql("CALL lake.system.compute_table_stats('db.t')")

    def ids(ref):
        return [key for key, _ in site.spark(ref).read(T)]

    def count(ending):
        return sum(path.name.endswith(ending) for path in on_disk(site))

    assert gc(site)["files"] > 0
    assert (ids("main"), ids("dev")) == ([1, 4, 5], [2, 3, 4, 5])
    assert (count(suffix), count(".stats")) == (2, 1)  # Each delete rewrites the one before it.

    site.tarn("branch", "delete", "dev")
    gc(site)
    assert (ids("main"), count(suffix)) == ([1, 4, 5], 1)


def test_duckdbs_table_survives(site, connect_duckdb):
    duckdb = connect_duckdb(site.url)
    duckdb.create(T)
    duckdb.append(T, [(1, "a"), (2, "b")])
    duckdb.append(T, [(3, "c")])
    duckdb.sql("DELETE FROM lake.db.t WHERE id = 1")
    assert gc(site)["files"] > 0
    assert connect_duckdb(site.url).read(T) == [(2, "b"), (3, "c")]
    assert on_disk(site) == reached(site.pyiceberg().catalog.load_table(T))

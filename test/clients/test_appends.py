"""Appends that combine, on two nodes: on a hot table, and in a merge."""

import itertools
import json
import os
import subprocess
from contextlib import ExitStack

import pytest

from clients.minio import BUCKET, minio
from clients.pair import TABLE, Pair
from clients.postgres import postgres
from clients.server import ROOT, ServerError, serve

FULL = os.environ.get("TARN_TEST_POSTGRES") == "all"
HOT = {"tarn.commit.rebase-appends": "true", "commit.retry.num-retries": 0}
SEED = (0, "w0")
_numbers = itertools.count()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The nodes' URLs, and a function that runs a command straight on their store."""
    with minio() as store, postgres() as database, ExitStack() as nodes:
        flags = ["--store", database, "--warehouse", str(tmp_path_factory.mktemp("warehouse"))]
        if store:
            flags += ["--allow-location", f"s3://{BUCKET}", "--s3-endpoint", store.endpoint]
        env = store.env if store else {}
        urls = [
            nodes.enter_context(serve(tmp_path_factory.mktemp("node"), flags=flags, env=env)) for _ in "ab"
        ]

        def direct(*arguments):
            command = [os.environ.get("TEST_TARN_BINARY", ROOT / "bin" / "tarn"), *arguments, *flags]
            done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stdout + done.stderr

        yield urls, direct, store


@pytest.fixture
def pair(cluster, spark, connect_duckdb, storage):
    """A catalog of the test's own, which fsck must be content with afterwards."""
    urls, direct, store = cluster
    own = Pair(urls, f"lake{next(_numbers)}", store if storage == "s3" else None, spark, connect_duckdb)
    if storage == "disk":
        own.tarn("catalog", "create", own.name)
    elif not store:
        pytest.skip("found no MinIO: run `make minio`")
    else:
        own.tarn("catalog", "create", own.name, "--location", f"s3://{BUCKET}/{own.name}")
    own.tarn("namespace", "create", "db")
    yield own
    direct("fsck", "--deep")


def check_readers(pair, rows, ref="main"):
    for client in (pair.pyiceberg, pair.spark, pair.duckdb):
        assert client(ref).read(TABLE) == sorted(rows), client.__name__


def check_row_ids(spark, version):
    if version == 3:
        ids = [key for (key,) in spark.sql("SELECT _row_id FROM lake.db.t")]
        assert None not in ids
        assert len(set(ids)) == len(ids)


def check_history(pair, rows, version):
    """Each snapshot has appended one row, in one file. Returns those rows, oldest first."""
    spark = pair.spark()
    history = spark.sql("SELECT snapshot_id, parent_id, summary FROM lake.db.t.snapshots")
    ids = [key for key, _, _ in history]
    assert [parent for _, parent, _ in history] == [None, *ids[:-1]]
    size = 0
    for count, (_, _, summary) in enumerate(history, 1):
        size += int(summary["added-files-size"])
        totals = [int(summary[f"total-{name}"]) for name in ("records", "data-files", "files-size")]
        assert totals == [count, count, size]

    # The order in which the manifests say that the rows came, which every way of reading must agree with.
    entries = dict(spark.sql("SELECT data_file.file_path, sequence_number FROM lake.db.t.entries"))
    files = sorted(spark.sql("SELECT _file, id, label FROM lake.db.t"), key=lambda row: entries[row[0]])
    assert sorted(entries.values()) == list(range(1, len(rows) + 1))
    order, middle = [(key, label) for _, key, label in files], len(rows) // 2
    assert sorted(spark.sql(f"SELECT * FROM lake.db.t VERSION AS OF {ids[middle]}")) == sorted(
        order[: middle + 1]
    )
    for start, end in ((0, middle), (middle, len(rows) - 1)):
        window = {"start-snapshot-id": ids[start], "end-snapshot-id": ids[end]}
        found = spark.session.read.options(**window).table("lake.db.t").collect()
        assert sorted(map(tuple, found)) == sorted(order[start + 1 : end + 1])
    check_row_ids(spark, version)
    return order


def clean_up(pair):
    pair.tarn("gc", "--older-than", "0s", "--yes")
    assert len(pair.pyiceberg().catalog.load_table(TABLE).snapshots()) == 1


def check_maintenance(pair, rows, version):
    """Deletes some rows and compacts, with a clean-up before and after."""
    clean_up(pair)
    spark = pair.spark()
    identities = "SELECT id, _row_id FROM lake.db.t WHERE id % 2 = 0 ORDER BY id"
    before = spark.sql(identities) if version == 3 else None
    spark.sql("DELETE FROM lake.db.t WHERE id % 2 = 1")
    left = sorted(row for row in rows if row[0] % 2 == 0)
    assert len(left) < len(rows)
    assert spark.read(TABLE) == left
    spark.sql(
        "CALL lake.system.rewrite_data_files(table => 'lake.db.t', options => map('rewrite-all', 'true'))"
    )
    assert spark.sql("SELECT count(*) FROM lake.db.t.data_files") == [(len({label for _, label in left}),)]
    assert version < 3 or spark.sql(identities) == before
    clean_up(pair)
    check_readers(pair, left)


@pytest.mark.parametrize(
    ("client", "version", "storage"),
    [("pyiceberg", 2, "disk"), ("newFastAppend", 3, "s3")]
    + FULL * [("pyiceberg", 2, "s3"), ("newFastAppend", 2, "disk")],
)
def test_no_blind_append_is_refused(pair, client, version):
    writers, appends = (16, 50) if FULL else (8, 2)
    pair.create(HOT | {"format-version": version})
    pair.spark().append(TABLE, [SEED])
    before = pair.count("tarn_appends_rebased_total")

    if client == "pyiceberg":
        rows = pair.append_with_pyiceberg(writers, appends)
    else:
        rows = pair.append_with_java(client, writers, appends)

    assert len(rows) == writers * appends
    after = pair.count("tarn_appends_rebased_total")
    assert all(now > then for now, then in zip(after, before, strict=True))
    print(f"{sum(after) - sum(before)} of {len(rows)} appends were rebased")
    check_readers(pair, [SEED, *rows])
    check_history(pair, [SEED, *rows], version)
    check_maintenance(pair, [SEED, *rows], version)


@pytest.mark.parametrize("storage", ["disk"])
def test_a_merging_append_is_refused_only_when_it_has_merged(pair):
    writers, appends, merge_at = (16, 50, 100) if FULL else (4, 6, 4)
    pair.create(HOT | {"format-version": 3, "commit.manifest.min-count-to-merge": merge_at})
    pair.spark().append(TABLE, [SEED])
    series = 'tarn_appends_not_rebased_total{reason="merged-manifests"}'
    before = sum(pair.count(series))

    rows = pair.append_with_java("newAppend", writers, appends)

    refused = writers * appends - len(rows)
    print(f"{refused} of {writers * appends} merging appends were refused")
    assert refused == sum(pair.count(series)) - before
    check_readers(pair, [SEED, *rows])
    check_history(pair, [SEED, *rows], 3)


@pytest.mark.parametrize(("version", "storage"), [(2, "s3"), (3, "disk")] + FULL * [(2, "disk"), (3, "s3")])
def test_merges_combine_appends_in_both_directions(pair, version):
    pair.create({"format-version": version, "commit.manifest.min-count-to-merge": 2})
    pair.tarn("branch", "create", "etl")
    # PyIceberg cannot write v3.
    first = pair.pyiceberg if version == 2 else pair.spark
    rows = [(key, f"w{key % 3}") for key in range(7)]
    first("etl").append(TABLE, [rows[0]])
    pair.spark("etl").append(TABLE, [rows[1]])
    first("main").append(TABLE, [rows[2]])
    check_readers(pair, rows[:2], "etl")  # PyIceberg remembers what it has seen of these manifests.

    with pytest.raises(ServerError, match=r"etl only appended\n.*\n  tarn merge etl .*--combine-appends"):
        pair.tarn("merge", "etl")
    dry_run = pair.tarn("merge", "etl", "--combine-appends", "--dry-run")
    assert "combined table db.t: 2 appends from etl" in dry_run
    assert pair.pyiceberg().read(TABLE) == [rows[2]]
    pair.tarn("merge", "etl", "--into", "main", "--combine-appends")

    pair.spark("etl").append(TABLE, [rows[3]])
    pair.spark("main").append(TABLE, [rows[4]])
    back = json.loads(pair.tarn("merge", "main", "--into", "etl", "--combine-appends", "--json"))
    assert back["combined"] == [{"path": ["db", "t"], "snapshots": 2}]
    first("etl").append(TABLE, [rows[5]])
    first("main").append(TABLE, [rows[6]])
    pair.tarn("merge", "etl", "--combine-appends")

    check_readers(pair, rows)
    assert pair.spark("etl").read(TABLE) == rows[:6]
    assert [key for key, _ in check_history(pair, rows, version)] == [2, 0, 1, 4, 6, 3, 5]
    pair.tarn("branch", "delete", "etl")
    check_maintenance(pair, rows, version)


@pytest.mark.parametrize("storage", ["disk"])
def test_a_merge_combines_what_duckdb_wrote_and_no_delete(pair):
    pair.duckdb().create(TABLE)
    pair.duckdb().append(TABLE, [SEED])
    pair.tarn("branch", "create", "etl")
    pair.duckdb("etl").append(TABLE, [(1, "a"), (2, "b")])
    pair.pyiceberg("etl").append(TABLE, [(3, "c")])
    pair.duckdb().append(TABLE, [(4, "d")])
    pair.tarn("merge", "etl", "--combine-appends")
    check_readers(pair, [SEED, (1, "a"), (2, "b"), (3, "c"), (4, "d")])

    pair.duckdb().sql("DELETE FROM lake.db.t WHERE id = 1")
    pair.pyiceberg("etl").append(TABLE, [(1, "again")])
    with pytest.raises(ServerError, match=r"not combined, because snapshot \d+ \(\w+\) came in between"):
        pair.tarn("merge", "etl", "--combine-appends", "--dry-run")
    check_readers(pair, [SEED, (2, "b"), (3, "c"), (4, "d")])


@pytest.mark.parametrize("storage", ["disk"])
def test_appends_that_gc_has_expired_are_a_conflict(pair):
    main = pair.pyiceberg()
    main.create(TABLE)
    main.append(TABLE, [SEED])
    pair.tarn("branch", "create", "etl")
    etl = pair.pyiceberg("etl")
    etl.append(TABLE, [(1, "a")])
    main.append(TABLE, [(2, "b")])
    pair.tarn("merge", "etl", "--combine-appends")
    etl.append(TABLE, [(3, "c")])
    main.append(TABLE, [(4, "d")])

    clean_up(pair)

    for source, target in (("etl", "main"), ("main", "etl")):
        with pytest.raises(ServerError, match=r"not combined, because .*(expired|has gone)"):
            pair.tarn("merge", source, "--into", target, "--combine-appends")
    assert main.read(TABLE) == [SEED, (1, "a"), (2, "b"), (4, "d")]
    assert etl.read(TABLE) == [SEED, (1, "a"), (3, "c")]

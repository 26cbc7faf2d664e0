"""Flink runs in a MiniCluster, and PyIceberg reads what it wrote."""

import json
import os
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

from clients.manual import snippet
from clients.server import ROOT, jars

ROWS, BATCH, FAILING_ID = 1000, 100, 450
OPENED = ("io", "lang", "net", "nio", "time", "util", "util.concurrent")  # as in Flink's own settings
LOOPBACK = {
    "jobmanager.bind-host": "127.0.0.1",
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "rest.bind-port": "0",
    "taskmanager.bind-host": "127.0.0.1",
    "taskmanager.host": "127.0.0.1",
}


@pytest.fixture(scope="module")
def flink(tmp_path_factory):
    """Runs one of the Java programs beside this file, and returns what it printed."""
    scratch = tmp_path_factory.mktemp("flink")
    class_path = os.pathsep.join(map(str, [scratch, *jars("engines")]))
    sources = Path(__file__).parent.glob("*.java")
    subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", scratch, *sources], check=True)

    def run(program, arguments, settings):
        properties = LOOPBACK | settings | {"java.io.tmpdir": scratch}
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path]
        command += [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED]
        command += [f"-D{key}={value}" for key, value in properties.items()]
        command += [program, *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=600, check=True).stdout

    return run


def test_the_manual_works(flink, url, catalog):
    statements = snippet("flink", "sql", url).strip().removesuffix(";").split(";\n")
    assert sorted(flink("RunSql", statements, {}).splitlines()) == ["+I[1, tea]", "+I[5, jam]"]
    assert sorted(catalog.load_table("shop.orders").scan().to_arrow()["item"].to_pylist()) == ["jam", "tea"]


def test_the_manual_names_the_jars_tested():
    page = (ROOT / "docs" / "engines" / "flink.md").read_text(encoding="utf-8")
    (runtime,) = (jar.name for jar in jars("engines") if jar.name.startswith("iceberg-flink-runtime"))
    assert runtime in page


@pytest.mark.parametrize("sink", ["FlinkSink", "IcebergSink"])
def test_a_restart_from_a_checkpoint_writes_each_row_once(flink, url, catalog, sink, tmp_path):
    name = f"shop.{sink}"
    table = catalog.create_table(name, pa.schema([("id", pa.int64())]))
    settings = {
        "execution.checkpointing.dir": tmp_path.as_uri(),
        "execution.checkpointing.interval": "200ms",
        "execution.checkpointing.min-pause": "200ms",
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": "1",
    }
    printed = flink("RestartedSink", [url, name, sink, ROWS, BATCH, FAILING_ID], settings)

    first, resumed = json.loads(printed)
    assert first == 0
    assert 0 < resumed <= FAILING_ID, "the second attempt must start at a checkpoint, and repeat some rows"
    table.refresh()
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == list(range(ROWS))
    checkpoints = [int(each.summary["flink.max-committed-checkpoint-id"]) for each in table.snapshots()]
    assert len(checkpoints) > 1
    assert checkpoints == sorted(set(checkpoints))

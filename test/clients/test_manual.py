"""Follows pyiceberg.md, spark.md and duckdb.md in docs/engines/, in order."""

from importlib.metadata import version

import pytest

from clients.manual import snippet
from clients.server import ROOT


def test_the_snippets_work(url, spark, connect_duckdb, catalog):
    exec(snippet("pyiceberg", "python", url), {})

    *writes, query = snippet("spark", "sql", url).strip().splitlines()
    for statement in writes:
        spark.sql(statement)
    assert spark.sql(query) == [(1, "tea"), (2, "milk")]

    rows = connect_duckdb().sql(snippet("duckdb", "sql", url))
    assert rows == [(1, "tea"), (2, "milk"), (3, "bread")]
    assert catalog.load_table("shop.orders").scan().count() == 3


@pytest.mark.parametrize("package", ["pyiceberg", "pyspark", "duckdb"])
def test_the_manual_names_the_version_tested(package):
    assert f"| {version(package)}" in (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")

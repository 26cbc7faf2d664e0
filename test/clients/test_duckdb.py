"""DuckDB's writes, checked through the other clients."""

import pytest
from duckdb import Error as DuckDBError

from clients.engines import SCHEMA


def test_create_as_select_update_and_delete(engines, duckdb, ns):
    duckdb.sql(f"CREATE TABLE lake.{ns}.t AS SELECT range AS id, 'old' AS label FROM range(3)")
    duckdb.sql(f"UPDATE lake.{ns}.t SET label = 'new' WHERE id = 1")
    duckdb.sql(f"DELETE FROM lake.{ns}.t WHERE id = 2")
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(0, "old"), (1, "new")], reader


def test_schema_change_and_rename(duckdb, catalog, ns):
    duckdb.create((ns, "t"))
    duckdb.append((ns, "t"), [(1, "a")])
    duckdb.sql(f"ALTER TABLE lake.{ns}.t ADD COLUMN extra INTEGER")
    duckdb.sql(f"ALTER TABLE lake.{ns}.t RENAME TO u")
    duckdb.sql(f"INSERT INTO lake.{ns}.u VALUES (2, 'b', 7)")
    rows = catalog.load_table((ns, "u")).scan().to_arrow().sort_by("id")
    assert rows.to_pydict() == {"id": [1, 2], "label": ["a", "b"], "extra": [None, 7]}


def test_partitioned_create_as_select_and_merge(engines, duckdb, ns):
    t = f"lake.{ns}.t"
    duckdb.sql(f"CREATE TABLE {t} PARTITIONED BY (label) AS SELECT 1::BIGINT AS id, 'old' AS label")
    duckdb.sql(f"""MERGE INTO {t} t USING (VALUES (1, 'updated'), (2, 'new')) s(id, label) ON t.id = s.id
                   WHEN MATCHED THEN UPDATE SET label = s.label WHEN NOT MATCHED THEN INSERT""")
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(1, "updated"), (2, "new")], reader


def test_format_v3(engines, duckdb, catalog, ns):
    catalog.create_table((ns, "t"), SCHEMA, properties={"format-version": "3"})
    duckdb.append((ns, "t"), [(1, "a"), (2, "b")])
    duckdb.sql(f"DELETE FROM lake.{ns}.t WHERE id = 1")
    for reader, engine in engines.items():
        assert engine.read((ns, "t")) == [(2, "b")], reader


@pytest.fixture
def pending(connect_duckdb, pyiceberg, gate, ns):
    """A DuckDB, behind the gate, whose open transaction has inserted into tables a and b."""
    for table in "ab":
        pyiceberg.create((ns, table))
        pyiceberg.append((ns, table), [(0, "seed")])
    duckdb = connect_duckdb(gate.url)
    gate.commits.clear()
    duckdb.sql("BEGIN")
    for table in "ab":
        duckdb.append((ns, table), [(1, "duckdb")])
    yield duckdb
    duckdb.connection.close()


def test_a_transaction_commits_two_tables_in_one_request(pending, pyiceberg, gate, ns):
    assert pyiceberg.read((ns, "a")) == [(0, "seed")]
    pending.sql("COMMIT")

    ((path, status),) = gate.commits
    assert path.endswith("/transactions/commit")
    assert status == 204
    for table in "ab":
        assert pyiceberg.read((ns, table)) == [(0, "seed"), (1, "duckdb")]


@pytest.mark.parametrize(("contested", "other"), ["ab", "ba"])
def test_a_conflict_on_one_table_changes_neither(contested, other, pending, pyiceberg, gate, ns):
    pyiceberg.append((ns, contested), [(2, "rival")])
    with pytest.raises(DuckDBError, match="409"):
        pending.sql("COMMIT")

    assert gate.statuses() == [409]
    assert pyiceberg.read((ns, contested)) == [(0, "seed"), (2, "rival")]
    assert pyiceberg.read((ns, other)) == [(0, "seed")]

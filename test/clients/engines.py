"""The three clients behind one small interface, for tests that hold for each of them.

A name is a tuple of namespace levels, then the table. Every table is (id long, label string).
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa
from duckdb import DuckDBPyConnection
from pyiceberg.catalog import Catalog
from pyspark.sql import SparkSession

Name = tuple[str, ...]
Row = tuple[int, str]

SCHEMA = pa.schema([("id", pa.int64()), ("label", pa.string())])


def arrow(rows: Sequence[Row]) -> pa.Table:
    return pa.Table.from_pylist([{"id": key, "label": label} for key, label in rows], SCHEMA)


def local_path(location: str) -> Path:
    """Iceberg locations are not percent-encoded: all after the scheme is the path."""
    return Path("/" + location.removeprefix("file:").lstrip("/"))


def _values(rows: Sequence[Row]) -> str:
    return ", ".join(f"({key}, '{label}')" for key, label in rows)


class Engine(Protocol):
    def create_namespace(self, namespace: Name) -> None: ...
    def create(self, name: Name) -> None: ...
    def append(self, name: Name, rows: Sequence[Row]) -> None: ...
    def read(self, name: Name) -> list[Row]: ...
    def tables(self, namespace: Name) -> list[str]: ...
    def drop(self, name: Name) -> None: ...


class PyIceberg:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def create_namespace(self, namespace: Name) -> None:
        self.catalog.create_namespace(namespace)

    def create(self, name: Name) -> None:
        self.catalog.create_table(name, SCHEMA)

    def append(self, name: Name, rows: Sequence[Row]) -> None:
        self.catalog.load_table(name).append(arrow(rows))

    def read(self, name: Name) -> list[Row]:
        found = self.catalog.load_table(name).scan().to_arrow().to_pylist()
        return sorted((row["id"], row["label"]) for row in found)

    def tables(self, namespace: Name) -> list[str]:
        return sorted(name[-1] for name in self.catalog.list_tables(namespace))

    def drop(self, name: Name) -> None:
        self.catalog.drop_table(name)


class Spark:
    def __init__(self, session: SparkSession) -> None:
        self.session = session

    def sql(self, statement: str) -> list[tuple[object, ...]]:
        return [tuple(row) for row in self.session.sql(statement).collect()]

    @staticmethod
    def quote(name: Name) -> str:
        return ".".join("`" + part.replace("`", "``") + "`" for part in ("lake", *name))

    def create_namespace(self, namespace: Name) -> None:
        self.sql(f"CREATE NAMESPACE {self.quote(namespace)}")

    def create(self, name: Name) -> None:
        self.sql(f"CREATE TABLE {self.quote(name)} (id bigint, label string) USING iceberg")

    def append(self, name: Name, rows: Sequence[Row]) -> None:
        self.sql(f"INSERT INTO {self.quote(name)} VALUES {_values(rows)}")

    def read(self, name: Name) -> list[Row]:
        return sorted((row.id, row.label) for row in self.session.table(self.quote(name)).collect())

    def tables(self, namespace: Name) -> list[str]:
        return sorted(str(row[1]) for row in self.sql(f"SHOW TABLES IN {self.quote(namespace)}"))

    def drop(self, name: Name) -> None:
        self.sql(f"DROP TABLE {self.quote(name)}")


class DuckDB:
    """DuckDB has one level of schemas, and writes a nested namespace with dots."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection

    def sql(self, statement: str) -> list[tuple[object, ...]]:
        return self.connection.execute(statement).fetchall()

    @staticmethod
    def quote(namespace: Name, *table: str) -> str:
        parts = ("lake", ".".join(namespace), *table)
        return ".".join('"' + part.replace('"', '""') + '"' for part in parts)

    def create_namespace(self, namespace: Name) -> None:
        self.sql(f"CREATE SCHEMA {self.quote(namespace)}")

    def create(self, name: Name) -> None:
        self.sql(f"CREATE TABLE {self.quote(name[:-1], name[-1])} (id BIGINT, label VARCHAR)")

    def append(self, name: Name, rows: Sequence[Row]) -> None:
        self.sql(f"INSERT INTO {self.quote(name[:-1], name[-1])} VALUES {_values(rows)}")

    def read(self, name: Name) -> list[Row]:
        query = f"SELECT id, label FROM {self.quote(name[:-1], name[-1])}"
        return sorted(self.connection.execute(query).fetchall())

    def tables(self, namespace: Name) -> list[str]:
        return sorted(str(row[0]) for row in self.sql(f"SHOW TABLES FROM {self.quote(namespace)}"))

    def drop(self, name: Name) -> None:
        self.sql(f"DROP TABLE {self.quote(name[:-1], name[-1])}")

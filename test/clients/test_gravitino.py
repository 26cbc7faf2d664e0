"""Tables cross between Gravitino's API and the engines. Its own client is tested in test/gravitino."""

import datetime

import pyarrow as pa
import pytest
import requests


@pytest.fixture
def gravitino(url, ns):
    def call(method, path, **body):
        at = f"{url}/api/metalakes/default/catalogs/lake/schemas/{ns}/{path}"
        response = requests.request(method, at, json=body or None, timeout=60)
        assert response.ok, response.text
        return response.json()

    return call


def test_a_table_made_and_altered_through_gravitino_takes_rows(gravitino, catalog, spark, ns):
    gravitino(
        "POST",
        "tables",
        name="t",
        columns=[
            {"name": "id", "type": "integer", "nullable": False},
            {"name": "day", "type": "date"},
            {"name": "note", "type": "string"},
            {"name": "tags", "type": {"type": "list", "elementType": "string"}},
        ],
        partitioning=[{"strategy": "identity", "fieldName": ["day"]}],
        sortOrders=[{"sortTerm": {"type": "field", "fieldName": ["id"]}}],
    )
    day = datetime.date(2024, 2, 29)

    def append(row):
        table = catalog.load_table((ns, "t"))
        table.append(pa.Table.from_pylist([row], table.schema().as_arrow()))

    append({"id": 1, "day": day, "note": "dropped", "tags": ["a"]})
    updates = [
        {"@type": "updateColumnType", "fieldName": ["id"], "newType": "long"},
        {"@type": "renameColumn", "oldFieldName": ["tags"], "newFieldName": "labels"},
        {"@type": "deleteColumn", "fieldName": ["note"]},
        {"@type": "addColumn", "fieldName": ["note"], "type": "string", "position": "first"},
    ]
    gravitino("PUT", "tables/t", updates=updates)
    append({"note": "new", "id": 2**40, "day": day, "labels": []})

    want = [(None, 1, day, ["a"]), ("new", 2**40, day, [])]
    rows = catalog.load_table((ns, "t")).scan().to_arrow().sort_by("id").to_pylist()
    assert [tuple(row.values()) for row in rows] == want
    assert spark.sql(f"SELECT * FROM lake.{ns}.t ORDER BY id") == want


def test_a_table_made_by_spark_shows_through_gravitino(gravitino, spark, ns):
    spark.sql(
        f"""CREATE TABLE lake.{ns}.t (
            id bigint NOT NULL COMMENT 'key', price decimal(9, 2), at timestamp, m map<string, array<int>>
        ) USING iceberg PARTITIONED BY (days(at), bucket(4, id)) COMMENT 'orders'"""
    )
    table = gravitino("GET", "tables/t")["table"]
    integers = {"type": "list", "elementType": "integer", "containsNull": True}
    by_name = {"type": "map", "keyType": "string", "valueType": integers, "valueContainsNull": True}
    assert table["columns"] == [
        {"name": "id", "type": "long", "nullable": False, "comment": "key"},
        {"name": "price", "type": "decimal(9,2)", "nullable": True},
        {"name": "at", "type": "timestamp_tz(6)", "nullable": True},
        {"name": "m", "type": by_name, "nullable": True},
    ]
    assert table["partitioning"] == [
        {"strategy": "day", "fieldName": ["at"]},
        {"strategy": "bucket", "numBuckets": 4, "fieldNames": [["id"]]},
    ]
    assert table["comment"] == "orders"


def test_views_cross_both_ways(gravitino, spark, ns):
    query = {"type": "sql", "dialect": "spark", "sql": "SELECT 7 AS n"}
    gravitino("POST", "views", name="v", columns=[{"name": "n", "type": "integer"}], representations=[query])
    assert spark.sql(f"SELECT n FROM lake.{ns}.v") == [(7,)]

    spark.sql(f"CREATE VIEW lake.{ns}.w AS SELECT 7 AS n")
    view = gravitino("GET", "views/w")["view"]
    assert view["representations"] == [query]
    assert [(column["name"], column["type"]) for column in view["columns"]] == [("n", "integer")]

"""Tables and views."""

from datetime import datetime
from decimal import Decimal

import pytest
from gravitino import NameIdentifier
from gravitino.api.rel.column import Column
from gravitino.api.rel.expressions.distributions.distributions import Distributions
from gravitino.api.rel.expressions.distributions.strategy import Strategy
from gravitino.api.rel.expressions.function_expression import FunctionExpression
from gravitino.api.rel.expressions.literals.literals import Literals
from gravitino.api.rel.expressions.named_reference import NamedReference
from gravitino.api.rel.expressions.sorts.sort_orders import SortOrders
from gravitino.api.rel.expressions.transforms.transforms import Transforms
from gravitino.api.rel.indexes.index import Index
from gravitino.api.rel.sql_representation import SQLRepresentation
from gravitino.api.rel.table_change import TableChange
from gravitino.api.rel.types.types import Types
from gravitino.api.rel.view_change import ViewChange
from gravitino.exceptions import base as errors
from gravitino.namespace import Namespace

T, U = NameIdentifier.of("db", "t"), NameIdentifier.of("db", "u")
INTEGER, LONG, STRING = Types.IntegerType.get(), Types.LongType.get(), Types.StringType.get()
LAST = TableChange.ColumnPosition.default_pos()  # The client fails without a position.
COLUMNS = [
    Column.of("id", INTEGER, "key", nullable=False),
    Column.of("at", Types.TimestampType.without_time_zone(6)),
    Column.of("note", STRING),
]


def described(columns):
    return [(c.name(), c.data_type().simple_string(), c.comment(), c.nullable()) for c in columns]


def test_tables(lake):
    lake.create_table(T, COLUMNS, "c", {"k": "v"})
    with pytest.raises(errors.TableAlreadyExistsException):
        lake.create_table(T, COLUMNS)
    with pytest.raises(errors.NoSuchSchemaException):
        lake.create_table(NameIdentifier.of("no", "t"), COLUMNS)
    table = lake.load_table(T)
    assert described(table.columns()) == described(COLUMNS)
    assert (table.comment(), table.properties()["k"], table.partitioning()) == ("c", "v", [])
    assert table.distribution().strategy() is Strategy.NONE
    assert lake.list_tables(Namespace.of("db")) == [T]
    assert lake.drop_table(T)
    assert not lake.table_exists(T)
    lake.create_table(T, COLUMNS)
    assert lake.purge_table(T)
    assert not lake.drop_table(T)


def test_types_come_back_as_they_went(lake):
    point = Types.StructType.of(Types.StructType.Field.not_null_field("x", LONG, "c"))
    types = [
        *(t.get() for t in (Types.BooleanType, Types.FloatType, Types.DoubleType, Types.DateType)),
        *(Types.UUIDType.get(), Types.NullType.get()),
        *(Types.DecimalType.of(9, 2), Types.FixedType.of(4), Types.TimeType.of(6)),
        *(Types.TimestampType.with_time_zone(6), Types.TimestampType.without_time_zone(9)),
        Types.MapType.of(STRING, Types.ListType.of(point, False), True),
    ]
    columns = [Column.of(f"c{number}", data_type) for number, data_type in enumerate(types)]
    lake.create_table(T, columns, properties={"format-version": "3"})
    assert described(lake.load_table(T).columns()) == described(columns)


@pytest.mark.parametrize(
    ("literal", "shown"),
    [
        (Literals.boolean_literal(True), "true"),
        (Literals.long_literal(2**53 + 1), "9007199254740993"),
        (Literals.decimal_literal(Decimal("1.50")), "1.50"),
        (Literals.timestamp_literal(datetime(2024, 1, 2, 3, 4)), "2024-01-02T03:04:00"),
        (Literals.string_literal("it's"), "it's"),
    ],
)
def test_defaults(lake, literal, shown):
    lake.create_table(T, [Column.of("c", literal.data_type(), default_value=literal)])
    assert lake.load_table(T).columns()[0].default_value().value() == shown


def test_partitioning_distribution_and_sort_orders(lake):
    partitioning = [
        Transforms.identity("id"),
        Transforms.month("at"),
        Transforms.bucket(8, ["id"]),
        Transforms.truncate(2, "note"),
    ]
    by_day = FunctionExpression.of("day", NamedReference.field(["at"]))
    orders = [SortOrders.descending(NamedReference.field(["id"])), SortOrders.ascending(by_day)]
    lake.create_table(
        T, COLUMNS, partitioning=partitioning, distribution=Distributions.HASH, sort_orders=orders
    )
    table = lake.load_table(T)
    assert (table.partitioning(), table.sort_order()) == (partitioning, orders)
    assert table.distribution().strategy() is Strategy.HASH


def test_alters(lake):
    lake.create_table(T, COLUMNS, properties={"a": "1"})
    lake.as_schemas().create_schema("other", "", {})
    lake.alter_table(
        T,
        TableChange.update_comment("c"),
        TableChange.set_property("format-version", "3"),
        TableChange.remove_property("a"),
        TableChange.add_column(
            ["n"], LONG, "new", TableChange.ColumnPosition.after("id"), False, False, Literals.long_literal(1)
        ),
        TableChange.add_column(["last"], STRING, position=LAST),
        TableChange.update_column_default_value(["n"], Literals.long_literal(2)),
        TableChange.rename_column(["note"], "text"),
        TableChange.update_column_position(["text"], TableChange.ColumnPosition.first()),
        TableChange.update_column_type(["id"], LONG),
        TableChange.update_column_comment(["id"], "wide"),
        TableChange.update_column_nullability(["id"], True),
        TableChange.delete_column(["at"], False),
        TableChange.rename("u", "other"),
    )
    table = lake.load_table(NameIdentifier.of("other", "u"))
    assert described(table.columns()) == [
        ("text", "string", None, True),
        ("id", "long", "wide", True),
        ("n", "long", "new", False),
        ("last", "string", None, True),
    ]
    assert table.columns()[2].default_value().value() == "2"
    assert (table.comment(), table.properties()["format-version"]) == ("c", "3")
    assert "a" not in table.properties()


@pytest.mark.parametrize(
    "change",
    [
        TableChange.add_column(["n"], Types.ShortType.get(), position=LAST),
        TableChange.update_column_type(["id"], STRING),
        TableChange.update_column_auto_increment(["id"], True),
        TableChange.add_index(Index.IndexType.PRIMARY_KEY, "key", [["id"]]),
        TableChange.delete_index("key", False),
    ],
)
def test_what_iceberg_cannot_hold_is_refused(lake, change):
    lake.create_table(T, COLUMNS)
    with pytest.raises(errors.UnsupportedOperationException, match="Iceberg"):
        lake.alter_table(T, TableChange.rename("u"), change)
    assert described(lake.load_table(T).columns()) == described(COLUMNS)


def test_views(lake):
    views = lake.as_view_catalog()
    first, second = ([SQLRepresentation("spark", f"SELECT {n}")] for n in (1, 2))
    views.create_view(T, COLUMNS, first, "c", "lake", "db", {"a": "1"})
    with pytest.raises(errors.ViewAlreadyExistsException):
        views.create_view(T, COLUMNS, first)
    view = views.load_view(T)
    assert described(view.columns()) == described(COLUMNS)
    assert (view.comment(), view.default_catalog(), view.default_schema()) == ("c", "lake", "db")

    views.alter_view(
        T,
        ViewChange.replace_view(COLUMNS[:1], second, comment="d"),
        ViewChange.set_property("b", "2"),
        ViewChange.remove_property("a"),
        ViewChange.rename("u"),
    )
    view = views.load_view(U)
    assert [query.sql() for query in view.representations()] == ["SELECT 2"]
    assert (len(view.columns()), view.comment(), view.properties()) == (1, "d", {"b": "2"})
    assert views.list_views(Namespace.of("db")) == [U]
    assert views.drop_view(U)
    with pytest.raises(errors.NoSuchViewException):
        views.load_view(U)

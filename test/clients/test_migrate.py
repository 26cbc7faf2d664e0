"""A catalog that PyIceberg keeps in SQL moves into Tarn."""

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from clients.engines import PyIceberg
from clients.server import ServerError, serve
from clients.site import Site

ORDERS = ("sales", "orders")
RETURNS = ("sales", "eu", "returns")


def test_a_sql_catalog_migrates_and_catches_up(tmp_path):
    uri, warehouse = f"sqlite:///{tmp_path}/catalog.db", (tmp_path / "old").as_uri()
    old = PyIceberg(SqlCatalog("legacy", uri=uri, warehouse=warehouse))
    old.catalog.create_namespace("sales", {"owner": "ana"})
    old.create_namespace(RETURNS[:-1])
    for name in (ORDERS, RETURNS):
        old.create(name)
        old.append(name, [(1, name[-1])])

    with serve(tmp_path, [warehouse]) as url:
        site = Site(url, pytest.fail)
        new = site.pyiceberg()
        assert "4 added" in site.tarn("migrate", "--from", uri)
        assert new.catalog.load_namespace_properties("sales")["owner"] == "ana"
        for name in (ORDERS, RETURNS):
            assert new.read(name) == [(1, name[-1])]
            assert new.catalog.load_table(name).metadata == old.catalog.load_table(name).metadata

        old.append(ORDERS, [(2, "at the source")])
        new.append(RETURNS, [(2, "in Tarn")])
        assert "1 advanced, 2 unchanged, 1 kept" in site.tarn("migrate", "--from", uri)
        assert new.read(ORDERS) == [(1, "orders"), (2, "at the source")]

        old.append(RETURNS, [(3, "too late")])
        with pytest.raises(ServerError, match="1 of 4 entries cannot be brought"):
            site.tarn("migrate", "--from", uri)
        assert new.read(RETURNS) == [(1, "returns"), (2, "in Tarn")]

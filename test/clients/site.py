"""A server of a test's own, and clients of any of its refs."""

from collections.abc import Callable

from pyiceberg.catalog.rest import RestCatalog

from clients.engines import PyIceberg, Spark
from clients.server import run_tarn


class Site:
    def __init__(self, url: str, shared_spark: Callable[[], Spark]) -> None:
        self.url = url
        self._shared_spark = shared_spark

    def tarn(self, *arguments: str) -> str:
        return run_tarn(self.url, *arguments)

    def pyiceberg(self, ref: str = "main") -> PyIceberg:
        return PyIceberg(RestCatalog("lake", uri=self.url, warehouse=f"lake@{ref}"))

    def spark(self, ref: str = "main", options: dict[str, str] | None = None) -> Spark:
        """Returns a new session of the one JVM, whose catalog `lake` is at ref."""
        session = self._shared_spark().session.newSession()
        for key, value in {"uri": self.url, "warehouse": f"lake@{ref}", **(options or {})}.items():
            session.conf.set(f"spark.sql.catalog.lake.{key}", value)
        return Spark(session)

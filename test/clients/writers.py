"""PyIceberg writers that append to one table at once, each in a process of its own.

Usage: python -m clients.writers TABLE WRITERS APPENDS CATALOG...

The table is (id long, label string). Each CATALOG is a JSON object of a client's settings. Writers take
them in turn, and start together from one version of the table.

It prints JSON: the rows that landed, how many appends were refused, and the seconds taken.
"""

import json
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pyiceberg.io.pyarrow  # noqa: F401  Otherwise each writer would import it while it is timed.
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException

from clients.engines import Row, arrow

TIMEOUT_SECONDS = 300


def row_of(writer: int, number: int) -> Row:
    return 1000 * (writer + 1) + number, f"w{writer % 4}"


def _write(writer: int) -> tuple[list[Row], float, float]:
    table = RestCatalog("lake", **catalogs[writer % len(catalogs)]).load_table(name)
    start.wait(TIMEOUT_SECONDS)
    began, landed = time.monotonic(), []
    for number in range(appends):
        try:
            table.append(arrow([row_of(writer, number)]))
            landed.append(row_of(writer, number))
        except CommitFailedException:
            table.refresh()
    return landed, began, time.monotonic()


if __name__ == "__main__":
    name, writers, appends = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    catalogs = [json.loads(settings) for settings in sys.argv[4:]]
    forking = multiprocessing.get_context("fork")
    start = forking.Barrier(writers)
    with ProcessPoolExecutor(writers, forking) as pool:
        results = list(pool.map(_write, range(writers)))
    rows = [row for landed, _, _ in results for row in landed]
    seconds = max(ended for _, _, ended in results) - min(began for _, began, _ in results)
    json.dump({"rows": rows, "refused": writers * appends - len(rows), "seconds": seconds}, sys.stdout)

"""Does what README.md tells a newcomer to do."""

import re

from clients.manual import DOCUMENTED_URL
from clients.server import ROOT, serve


def test_the_first_table_gets_written_and_again(tmp_path):
    (code,) = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S | re.M
    )
    with serve(tmp_path) as url:
        for times in (1, 2):
            names = {}
            exec(code.replace(DOCUMENTED_URL, url), names)
            items = names["catalog"].load_table("shop.orders").scan().to_arrow()["item"].to_pylist()
            assert items == ["tea", "milk"] * times

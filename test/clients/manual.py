"""Reads the snippets in docs/clients.md, so that the tests run what users paste."""

import re

from clients.server import ROOT

DOCUMENTED_URL = "http://127.0.0.1:8181"


def snippet(heading: str, language: str, url: str) -> str:
    """Returns the section's one code block in that language, pointed at url."""
    page = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
    (section,) = (part for part in page.split("\n## ") if part.startswith(heading + "\n"))
    (block,) = re.finditer(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    return block[1].replace(DOCUMENTED_URL, url)

"""Reads the snippets in docs/, so that the tests run what users paste."""

import re

from clients.server import ROOT

DOCUMENTED_URL = "http://127.0.0.1:8181"


def blocks(page: str, heading: str, url: str) -> list[tuple[str, str]]:
    """Returns the language and the text of each code block in a section, pointed at url."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    (section,) = (part for part in text.split("\n## ") if part.startswith(heading + "\n"))
    found = re.finditer(r"^```(\w+)\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    return [(block[1], block[2].replace(DOCUMENTED_URL, url)) for block in found]


def snippet(engine: str, language: str, url: str) -> str:
    """Returns the one code block in that language with which an engine's page connects, pointed at url."""
    (code,) = (code for found, code in blocks(f"engines/{engine}.md", "Connecting", url) if found == language)
    return code

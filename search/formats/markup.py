"""The text of the HTML that uploaders write."""

import re
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser

from search.formats.text import tidy

MAX_HTML = 20_000
MAX_TEXT = 500

_INLINE = {"a", "abbr", "b", "bdi", "big", "em", "font", "i", "small", "span", "strong", "sub", "sup", "time", "u"}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def html_to_text(html: str) -> str:
    reader = _Reader()
    with suppress(AssertionError):  # how HTMLParser rejects a malformed declaration; the text before it stands
        reader.feed(html[:MAX_HTML])
        reader.handle_data(unescape(reader.rawdata))  # close() takes seconds over many unfinished tags
    return tidy("".join(reader.parts))[:MAX_TEXT]


class _Reader(HTMLParser):
    """Leaves out what a browser would not show: Commons' templates hide machine-readable copies of their text."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden: list[str] = []  # the tag that began to hide, once for each of its kind that is open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        hides = tag in ("script", "style") or (
            tag not in ("img", "br") and _HIDDEN.search(dict(attrs).get("style") or "")
        )
        if tag in self.hidden or (hides and not self.hidden):
            self.hidden.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self.hidden:
            self.hidden.pop()
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        if tag not in _INLINE:
            self.parts.append(" ")

"""JSON and XML from strangers. Depth and size are bounded here, so that no later step can overflow or fill memory."""

import json
from collections.abc import Callable, Iterable
from typing import Any
from xml.parsers import expat

from search.common.errors import UnreadableInput

MAX_DEPTH = 64
MAX_JSON_VALUES = 500_000
MAX_VALUE_LETTERS = 100_000  # no more of one caption or number is read
MAX_XML_TAGS = 4_000_000
MAX_XML_NAMES = 10_000
MAX_XML_ATTRIBUTES = 100_000
MAX_TREE_BYTES = 20_000_000
MAX_TREE_SIGNS = 100_000  # of tags and attributes
MAX_NAMESPACE = 1000

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_ENDS_TOO_SOON = (
    *(expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN),
    *(expat.errors.XML_ERROR_PARTIAL_CHAR, expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION),
)


class CutOff(UnreadableInput):
    """All that came before the end was sound."""


def load_json(data: bytes, **options: Any) -> Any:
    """Raises ValueError, with a cause that can end a sentence."""
    if sum(map(data.count, b"[{,")) > MAX_JSON_VALUES:
        raise UnreadableInput(f"it holds more than {MAX_JSON_VALUES:,} values")
    try:
        level = [value := json.loads(data, **options)]
    except RecursionError:
        raise UnreadableInput(_TOO_DEEP) from None
    for _ in range(MAX_DEPTH + 1):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [inner for nest in nests for inner in nest]):
            return value
    raise UnreadableInput(_TOO_DEEP)


def checked_xml(data: bytes) -> bytes:
    """The same bytes, if it is safe to build their tree. Raises ValueError, as `scan_xml` does."""
    if len(data) > MAX_TREE_BYTES or sum(map(data.count, b"<=")) > MAX_TREE_SIGNS:
        raise UnreadableInput("it is too large, or has too many parts")
    scan_xml([data])
    return data


def scan_xml(
    pieces: Iterable[str] | Iterable[bytes],
    *,
    on_start: Callable[[list[str], dict[str, str]], None] = lambda path, attributes: None,
    on_text: Callable[[list[str], str], None] = lambda path, text: None,
    on_end: Callable[[list[str]], None] = lambda path: None,
) -> None:
    """Goes through a document without keeping it. Raises ValueError, with a cause that can end a sentence.

    A `path` is the names of the open elements, without their prefixes. One text may come in several parts.
    """
    parser, names = expat.ParserCreate(), set[str]()
    path: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        names.update((name, *attributes))
        if len(path) > MAX_DEPTH:
            raise UnreadableInput(_TOO_DEEP)
        if len(names) > MAX_XML_NAMES:
            raise UnreadableInput(f"it uses more than {MAX_XML_NAMES:,} different names")
        for key, value in attributes.items():
            if len(value) > MAX_NAMESPACE and key.startswith("xmlns"):  # a tree repeats it in every element
                raise UnreadableInput("a namespace is too long")
        on_start(path, attributes)

    def end(name: str) -> None:
        on_end(path)
        path.pop()

    def doctype(name: str, system: str | None, public: str | None, has_declarations: int) -> None:
        if has_declarations:
            raise UnreadableInput("it declares XML entities or rules of its own")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = lambda text: on_text(path, text), doctype
    tags = signs = 0
    try:
        for piece in pieces:
            text = piece if isinstance(piece, str) else piece.decode("latin-1")
            if (tags := tags + text.count("<")) > MAX_XML_TAGS:
                raise UnreadableInput(f"it has more than {MAX_XML_TAGS:,} tags")
            _, opened, rest = text.rpartition("<")  # Expat keeps all of a tag's attributes before it reports any
            if (signs := (0 if opened else signs) + rest.count("=")) > MAX_XML_ATTRIBUTES:
                raise UnreadableInput("an element has too many attributes")
            parser.Parse(piece)
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError) as error:
        raise (CutOff if str(error).startswith(_ENDS_TOO_SOON) else UnreadableInput)(str(error)) from error

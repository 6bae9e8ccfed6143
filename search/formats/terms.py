"""Text as the terms of the word index. They are made here so that SQLite and PostgreSQL find exactly the same.

A term is a digit, which says how good a match it is and who may find it, and then a word. The beginnings of words are
terms too, so every query is a plain look-up. If terms change, a migration must empty PhotoWords, to be filled again.
"""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from anyascii import anyascii

LONGEST_WORD = 30  # letters beyond these are ignored
MOST_WORDS = 2000  # of each kind of text about a photo. A row of PostgreSQL's index holds 1 MB.

_WORD = re.compile(r"[a-z]+|[0-9]+|[^\x00-\x7f]")
_FOREIGN = re.compile(r"[^\x00-\x7f]")
_DECADE = re.compile(r"(\d{3}0)'?s")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")
_FILLERS = frozenset(("a", "an", "and", "at", "by", "in", "of", "on", "the", "with"))
_JOIN = "·"


class Fit(IntEnum):
    """Best first. Each takes in those before it."""

    HEADING = 0
    WORD = 1
    LOOSE = 2  # the beginning of a word, its plural, or a year in the photo's range


def photo_terms(
    *, headings: Iterable[str] = (), texts: Iterable[str] = (), years: Iterable[int] = (), private: bool = False
) -> set[str]:
    best = _whole_words(headings)
    whole = best | _whole_words(texts)
    loose = whole | {key for year in years for key in (str(year), f"{year // 10}0{_JOIN}s")}
    for word in filter(_is_spelt, whole):
        loose.update((word[:length] for length in range(2, len(word))), [f"{word}s"] if len(word) > 2 else [])
    return {_term(key, fit, private) for fit, keys in zip(Fit, (best, whole, loose), strict=True) for key in keys}


def query_terms(text: str, fit: Fit, *, private: bool) -> list[list[str]]:
    """A photo matches if it has a term of every list. The parts of "PH/12/034" must stand in that order."""
    keys: list[str] = []
    for chunk in re.split(r"[\s,;]+", _plain(text)):
        words = _words(_DECADE.sub(r"\1s", chunk))
        pairs = _pairs(words)
        paired = {word for pair in pairs for word in pair.split(_JOIN)}
        keys += [*pairs, *(word for word in words if word not in paired)]
    telling = [key for key in keys if key not in _FILLERS] or keys
    return [[_term(key, fit, audience) for audience in sorted({False, private})] for key in dict.fromkeys(telling)]


def _term(key: str, fit: Fit, private: bool) -> str:
    return f"{fit + private * len(Fit)}{key}"


def _whole_words(texts: Iterable[str]) -> set[str]:
    keys: set[str] = set()
    room = MOST_WORDS
    for text in map(_plain, texts):
        words = _words(text)[:room]
        joined = _words(text.replace("'", ""))[:room] if "'" in text else []  # Paul's is also Pauls
        keys.update(words, joined, _pairs(words))
        room -= len(words)
    return keys


def _pairs(words: list[str]) -> list[str]:
    """Neighbours whose order matters: a number and what is beside it, and characters of scripts with no spaces."""
    return [a + _JOIN + b for a, b in pairwise(words) if a.isdigit() or b.isdigit() or not (a.isascii() or b.isascii())]


def _is_spelt(key: str) -> bool:
    return key.isascii() and key.isalpha()


def _words(plain: str) -> list[str]:
    return [word[:LONGEST_WORD] for word in _WORD.findall(plain)]


def _plain(text: str) -> str:
    """In small Latin letters with no accents, but for the scripts that have no spaces."""
    return _FOREIGN.sub(lambda found: _plain_character(found[0]), unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=20_000)
def _plain_character(character: str) -> str:
    kind = unicodedata.category(character)
    if character in "’ʼ":
        return "'"
    if kind == "Cf":  # such as a soft hyphen
        return ""
    if kind[0] not in "LMN":
        return " " if character.isspace() else "-"
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return character
    return re.sub("[^a-z0-9]", "", anyascii(character).lower())

"""Text as words that compare equal across accents, scripts, spellings and languages."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from geo.places.naming import vocabulary


class Part(Enum):
    PROPER = auto()  # tells one place from another
    KIND = auto()
    ORDINARY = auto()
    NUMBER = auto()
    CONNECTOR = auto()
    BREAK = auto()


class Word(NamedTuple):
    text: str
    plain: str  # lower-case ASCII
    key: str  # the same for spellings and translations of one word
    part: Part

    @property
    def is_content(self) -> bool:
        return self.part not in (Part.CONNECTOR, Part.BREAK)


_LETTER = r"(?:[^\W\d_]|[\u0900-\u0dff\u0e31-\u0e4e])"  # \w leaves out the vowel signs of Indic scripts and Thai
_TOKEN = re.compile(rf"{_LETTER}+(?:['’]s\b)?|\d+")
_SERIAL = re.compile(r"(?<![^\W_])(?:[A-Za-z]{1,4}_?\d{3,}\w*|(?=[a-f]*\d)[0-9a-f]{8,})")  # P1010023, a hash
_CAMEL_JOIN = re.compile(r"(?<=[a-zà-öø-ÿ])(?<!\bMc)(?<!\bMac)(?=[A-ZÀ-ÖØ-Þ])")
_CLAUSE_END = re.compile(r"[,;:()\[\]/|+!?\"“”«»、。]|\s[-–—]+\s|(?<=[^\W\d]{4})\.\s")
_SPELLINGS = re.compile(r"(?<=[tc])h|(?<=[aou])e(?=.)|(.)(?=\1)|[aeo]?s?$")


def clauses(text: str) -> list[str]:
    """The parts between punctuation, with serial numbers out and RunTogether words apart."""
    spaced = _CAMEL_JOIN.sub(" ", _SERIAL.sub(",", unicodedata.normalize("NFC", text)).replace("_", " "))
    return [clause for part in _CLAUSE_END.split(spaced) if (clause := part.strip())]


def words(text: str) -> list[Word]:
    return [word for token in _TOKEN.findall(text) for word in _read(token)]


def spans(text: str) -> list[tuple[int, int]]:
    """Where each of `words(text)` lies. The halves of a compound share its span."""
    return [token.span() for token in _TOKEN.finditer(text) for _ in _read(token[0])]


def run_together(text: str) -> str:
    """The text without spaces or accents, as a tag is often typed: "Sacré-Cœur" gives "sacrecoeur"."""
    return "".join(word.plain for word in words(text))


@lru_cache(maxsize=100_000)
def _read(token: str) -> tuple[Word, ...]:
    plain = re.sub("[^a-z0-9]", "", anyascii(token).lower())
    if not plain:
        return ()
    if plain.endswith(vocabulary.JOINED_KINDS):
        ending = next(ending for ending in vocabulary.JOINED_KINDS if plain.endswith(ending))
        if len(stem := plain.removesuffix(ending)) >= 4:
            return _classify(token, stem), _classify(token, ending)
    return (_classify(token, plain),)


def _classify(text: str, plain: str) -> Word:
    if plain.isdigit():
        return Word(text, plain, plain, Part.NUMBER)
    if plain in vocabulary.CONNECTORS:
        return Word(text, plain, plain, Part.CONNECTOR)
    if plain in vocabulary.BREAK_WORDS:
        return Word(text, plain, plain, Part.BREAK)
    if kind := vocabulary.KINDS.get(plain) or vocabulary.KINDS.get(plain.removesuffix("s")):
        return Word(text, plain, kind, Part.KIND)
    key = vocabulary.SYNONYMS.get(plain) or _spelling(plain)
    return Word(text, plain, key, Part.ORDINARY if plain in vocabulary.ORDINARY else Part.PROPER)


def _spelling(plain: str) -> str:
    """Levels what varies between languages and typists: Pantheon and Panteón, Köln and Koeln, Paul and Paul's."""
    if len(plain) < 4:
        return plain
    return _SPELLINGS.sub("", plain.replace("ph", "f").replace("y", "i").replace("k", "c"))

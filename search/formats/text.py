"""Titles, tags and names: telling what a person wrote from what a device left behind."""

import re
import unicodedata
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_ACTS_ON_A_TERMINAL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MACHINE_TEXT = re.compile(
    r"""
      (\{\s*["'}] | \[\s*[{"] | <\?xml) .*                              # JSON or XML, whole or cut off
    | (\w+\s?[=:]\s?[^\s;,=:]+[\s;,]+){3}.*                             # a dump of settings
    | (\S+\s){0,3} digital\s(still\s)?camera (\s\S+)?
    | (sony\sdsc | samsung(\scsc|\scamera\spictures)? | exif_jpeg\w* | lead\stechnologies.* | created\swith\s\w+)
    | (dcim[\\/].* | [^\s]+\.(jpe?g|hei[cf]|png|tiff?|webp|avif|dng))   # a path or file name
    | _?(img|dsc[nf]?|pxl|dji|gopr|pict|imgp|mg|oplus|p(?=\d{7}))[_-]?\d[\d_-]*
    | (default | untitled | dav | cof | sdr | mde | hdrpl | rhdr | ozedf | smart | binary\scomment)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"""
    (?<!\bthe\s) \b                                                     # not "Tomb of the Unknown"
    ( unidentified | untitled | unknown(?!\s(soldier|warrior)) | unnamed | unlocated | uncaptioned
    | not\s(yet\s)?(identified|known) | to\sbe\sidentified | no\s(title|caption|description)
    | ohne\stitel | unbekannt\w* | sans\stitre | non\sidentifi\w+ | sin\st[ií]tulo | senza\stitolo | zonder\stitel
    ) \b
    (\s+ (?!(at|in|on|near|by|outside|beside|before|behind|from|with)\b) [\w'’\#-]+)*      # what is not known
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]+")
_CAMERA_WORDS = {"camera", "digital", "picture", "pictures", "photo", "shot", "taken", "on", "with", "by"}


def tidy(text: str) -> str:
    """One line, without control characters or padding."""
    return unicodedata.normalize("NFC", " ".join(_CONTROL.sub(" ", text).split()))


def visible(text: str) -> str:
    """Control characters as escapes, so that they cannot act on a terminal or break a line."""
    return _ACTS_ON_A_TERMINAL.sub(lambda match: ascii(match[0])[1:-1], text)


def first_title(candidates: Iterable[str], *, camera: str = "") -> str:
    """The first candidate that a person wrote. `camera` is the make and model, if known."""
    return next((text for text in map(tidy, candidates) if text and not _is_machine_text(text, camera)), "")


def is_placeholder(title: str) -> bool:
    """Whether it says that its subject is not known, as "Untitled" and "Unidentified building" do."""
    return bool(_PLACEHOLDER.search(title))


def without_placeholders(title: str) -> str:
    """What is left may still name something: "Unknown man outside the Town Hall"."""
    return _PLACEHOLDER.sub(",", title)


def written_tags(candidates: Iterable[str]) -> tuple[str, ...]:
    """The tags that a person wrote, each once, in order."""
    return unique_tags(tag for tag in map(tidy, candidates) if not _MACHINE_TEXT.fullmatch(tag))


def unique_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag for tag in map(tidy, tags) if tag))


def _is_machine_text(text: str, camera: str) -> bool:
    if _MACHINE_TEXT.fullmatch(text):
        return True
    words = {word for word in _WORD.findall(text.casefold()) if not word.isdigit()}
    device = set(_WORD.findall(camera.casefold()))
    return bool(words & device) and words <= device | _CAMERA_WORDS

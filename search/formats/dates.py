"""Dates as catalogues give them, such as "c. 1900" or "1914-18", with the days that they span.

What they mean follows the Library of Congress's Extended Date/Time Format (EDTF).
"""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, Self

from dateutil.parser import parserinfo

from search.common.errors import UnreadableInput

_FIRST_YEAR = 1800
_ABOUT = timedelta(days=10 * 365)
_APPROXIMATE = re.compile(r"^(circa|about|around|approximately|approx|um|vers|ca|c)(\.\s*|\s+|(?=\d))|^~\s*|[~%]$")
_UNCERTAIN = re.compile(r"^(\?|probably |possibly )\s*|\s*\(?\?\)?$|%$")
_YEAR = r"(?P<year>\d{4})"
_YEAR_OR_MONTH = re.compile(
    rf"{_YEAR}(?:(?P<mark>[-/:. ])(?P<month>\d\d|xx|[a-z]{{3,9}})(?:(?P=mark)(?:00|xx)(?: 00:00:00)?)?)?"
)
_MONTH_FIRST = re.compile(rf"(?P<month>\d\d?|[a-z]{{3,9}})\.?[-/., ] ?{_YEAR}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_PLAIN = re.compile(r"\d{4}(-[01]\d(-\d\d)?)?")
_DECADE = re.compile(r"(\d{3})(?:0['’]?s|x|-\??)")
_CENTURY = re.compile(r"(?P<digits>\d\d)xx|(?P<ordinal>\d\d)(?:th|st) century")
_SHORT_RANGE = re.compile(r"(\d\d)(\d\d) ?[-/] ?(\d\d)")
_RANGE = re.compile(r"(?:between |from )?(.+?) ?(?:/|-(?= ?\d{4})| - | to | and | or ) ?(.+)")
_OPEN = re.compile(
    r"(?:(?P<before>before|pre|prior to|vor|avant|<)|(?P<until>not after|by|until|up to|\.\./)"
    r"|(?P<after>after|post|nach|après|>)|not before|since|from)[- ]?(?P<day>.+)"
    r"|(?P<start>.+?) ?(?:/\.\.?|onwards?|or later)|(?P<end>.+?) or earlier"
)
_THIRD = re.compile(r"(early|mid|late)[- ](.+)")
_SEASONS = {"spring": 21, "summer": 22, "autumn": 23, "fall": 23, "winter": 24}
_SEASON = re.compile(rf"({'|'.join(_SEASONS)}),? (?:of )?(\d{{4}})")
_LONGEST = 64
# What stand for the end that "before 1914" and "after 1945" leave open.
EARLIEST, LATEST = date(_FIRST_YEAR, 1, 1), date(2199, 12, 31)
_SOON_AFTER = timedelta(days=30 * 365)
_FIRST_CLOCK_YEAR = 1970


@dataclass(frozen=True)
class Dating:
    text: str  # as it was written
    edtf: str = ""  # this and the days are empty if the text was not understood
    first: date | None = None
    last: date | None = None

    @classmethod
    def of_time(cls, taken: datetime) -> Self:
        """Before cameras had clocks, the first instant of a year is how a program stores that year."""
        day = taken.date()
        if day.year < _FIRST_CLOCK_YEAR and f"{taken:%m%d%H%M%S}" == "0101000000":
            return cls(str(day.year), str(day.year), day, day.replace(month=12, day=31))
        return cls("", day.isoformat(), day, day)

    @property
    def year(self) -> int | None:
        """The one to sort by: the middle, or the only end that is given."""
        if not (self.first and self.last):
            return None
        if self.edtf.startswith("../"):
            return self.last.year
        return self.first.year if self.last == LATEST else (self.first.year + self.last.year) // 2

    def rules_out(self, day: date) -> bool:
        slack = _ABOUT if self.edtf.endswith(("~", "?", "%")) else timedelta()
        last = self.first and self.first + _SOON_AFTER if self.last == LATEST else self.last
        return bool(self.first and last and not self.first - slack <= day <= last + slack)

    def to_json(self) -> dict[str, str]:
        return {name: str(value) for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, values: dict[str, str]) -> Self:
        first, last = (date.fromisoformat(values[name]) if name in values else None for name in ("first", "last"))
        return cls(values["text"], values.get("edtf", ""), first, last)


def date_columns(dating: Dating | None, taken: datetime | None) -> dict[str, Any]:
    """What a photo stores of its date. Words that were not understood leave the span to a `taken` of their year."""
    fits = taken and (not dating or (not dating.first and str(taken.year) in dating.text))
    span = Dating.of_time(taken) if taken and fits else dating or Dating("")
    return {"date": (dating or span).text, "date_first": span.first, "date_last": span.last, "year": span.year}


@lru_cache(maxsize=1024)
def stored_date(text: str, first: date | None, last: date | None) -> Dating:
    """From what `date_columns` gave, without the end that "before 1914" or "after 1945" leaves open."""
    if not (first and last):
        return Dating(text)
    with suppress(UnreadableInput):
        if text and (dating := partial_date(text)) and (dating.first, dating.last) == (first, last):
            edtf = dating.edtf
            return Dating(text, edtf, None if edtf.startswith("../") else first, None if last == LATEST else last)
    # "Jun-23" took its meaning from its column, and other text from `taken`. Only the days now tell it.
    return Dating(
        text, first.isoformat()[: 10 if first == last else 7 if first.month == last.month else 4], first, last
    )


def partial_date(text: str) -> Dating | None:
    """None unless it is a month, a year, a span of them, or marked as in doubt."""
    if len(text) > _LONGEST:
        return None
    marked = re.sub("[–—−]", "-", text.casefold()).strip("[] ").removesuffix(".")
    bare = _APPROXIMATE.sub("", _UNCERTAIN.sub("", marked)).strip("[] ")
    mark = ("", "~", "?", "%")[bool(_APPROXIMATE.search(marked)) + 2 * bool(_UNCERTAIN.search(marked))]
    if _DAY.fullmatch(bare) and not mark and not bare.endswith("00"):
        return None
    if span := _span(bare):
        return Dating(text, span.edtf + mark, span.first, span.last)
    if short := _SHORT_RANGE.fullmatch(bare):  # 1898-02 was a month, above
        bare = f"{short[1]}{short[2]}/{int(short[1]) + (short[3] < short[2])}{short[3]}"
    if (ends := _RANGE.fullmatch(bare)) and (start := _span(ends[1])) and (end := _span(ends[2])):
        if str(start.first) > str(end.last):
            raise UnreadableInput(f"“{text}” ends before it begins")
        return Dating(text, f"{start.edtf}{mark}/{end.edtf}{mark}", start.first, end.last)
    return _open_span(text, bare, mark)


def _open_span(text: str, bare: str, mark: str) -> Dating | None:
    if not (found := _OPEN.fullmatch(bare)):
        return None
    known = found["day"] or found["start"] or found["end"]
    mark = mark or ("~" if _APPROXIMATE.search(known) else "")
    if not ((span := _span(_APPROXIMATE.sub("", known))) and span.first and span.last):
        return None
    letters = len(span.edtf) if _PLAIN.fullmatch(span.edtf) else 4
    if found["before"] or found["until"] or found["end"]:
        last = max(span.first - timedelta(days=1), EARLIEST) if found["before"] else span.last
        return Dating(text, f"../{str(last)[:letters]}{mark}", EARLIEST, last)
    first = span.last + timedelta(days=1) if found["after"] else span.first
    return Dating(text, f"{str(first)[:letters]}{mark}/..", first, LATEST)


def _span(text: str) -> Dating | None:
    try:
        if found := _SEASON.fullmatch(text):  # its months depend on the hemisphere
            return _years(f"{found[2]}-{_SEASONS[found[1]]}", int(found[2]), int(found[2]))
        if found := _THIRD.fullmatch(text):
            return _third(found[1], _span(found[2]))
        if found := _YEAR_OR_MONTH.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
            year, month = int(found["year"]), found["month"]
            if month in (None, "00", "xx"):
                return _years(str(year), year, year)
            number = int(month) if month.isdigit() else parserinfo().month(month) or 0
            return _days(f"{year}-{number:02}", date(year, number, 1), date(year, number, monthrange(year, number)[1]))
        if _DAY.fullmatch(text):
            return _days(text, date.fromisoformat(text), date.fromisoformat(text))
        if found := _DECADE.fullmatch(text):
            return _years(f"{found[1]}X", int(found[1]) * 10, int(found[1]) * 10 + 9)
        if found := _CENTURY.fullmatch(text):
            century = int(found["digits"] or int(found["ordinal"]) - 1)
            return _years(f"{century}XX", century * 100, century * 100 + 99)
    except ValueError:  # no such month or day
        return None
    return None


def _third(which: str, whole: Dating | None) -> Dating | None:
    """Of a decade or a century. The thirds overlap, since nobody means them sharply."""
    if not (whole and whole.first and whole.last) or whole.first.year == whole.last.year:
        return whole
    years = whole.last.year + 1 - whole.first.year
    first = whole.first.year + years * ("early", "mid", "late").index(which) * 3 // 10
    last = first + years * 4 // 10 - 1
    return _years(f"{first}/{last}", first, last)


def _years(edtf: str, first: int, last: int) -> Dating | None:
    return _days(edtf, date(first, 1, 1), date(last, 12, 31))


def _days(edtf: str, first: date, last: date) -> Dating | None:
    return Dating("", edtf, first, last) if _FIRST_YEAR <= first.year <= date.today().year + 1 else None

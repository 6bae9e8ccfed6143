"""Dates as catalogues give them, such as "c. 1900" or "1914-18", with the days that they span.

What they mean follows the Library of Congress's Extended Date/Time Format (EDTF).
"""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Self

from dateutil.parser import parserinfo

from search.common.errors import UnreadableInput

_FIRST_YEAR = 1800
_ABOUT = timedelta(days=10 * 365)
_APPROXIMATE = re.compile(r"^(circa|about|around|approx|ca|c)(\.\s*|\s+|(?=\d))|^~\s*|[~%]$")
_UNCERTAIN = re.compile(r"\s*\(?\?\)?$|%$")
_YEAR = r"(?P<year>\d{4})"
_YEAR_OR_MONTH = re.compile(
    rf"{_YEAR}(?:(?P<mark>[-/:. ])(?P<month>\d\d|xx|[a-z]{{3,9}})(?:(?P=mark)(?:00|xx)(?: 00:00:00)?)?)?"
)
_MONTH_FIRST = re.compile(rf"(?P<month>\d\d?|[a-z]{{3,9}})\.?[-/., ] ?{_YEAR}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DECADE = re.compile(r"(\d{3})(?:0['’]?s|x|-\??)")
_CENTURY = re.compile(r"(?P<digits>\d\d)xx|(?P<ordinal>\d\d)(?:th|st) century")
_SHORT_RANGE = re.compile(r"(\d\d)(\d\d) ?[-/] ?(\d\d)")
_RANGE = re.compile(r"(?:between |from )?(.+?) ?(?:/|-(?= ?\d{4})| - | to | and | or ) ?(.+)")
_LONGEST = 64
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
        return self.first.year if self.edtf.endswith("/..") else (self.first.year + self.last.year) // 2

    def rules_out(self, day: date) -> bool:
        slack = _ABOUT if self.edtf.endswith(("~", "?", "%")) else timedelta()
        return bool(self.first and self.last and not self.first - slack <= day <= self.last + slack)

    def to_json(self) -> dict[str, str]:
        return {name: str(value) for name, value in vars(self).items() if value}

    @classmethod
    def from_json(cls, values: dict[str, str]) -> Self:
        first, last = (date.fromisoformat(values[name]) if name in values else None for name in ("first", "last"))
        return cls(values["text"], values.get("edtf", ""), first, last)


def date_columns(dating: Dating | None, taken: datetime | None) -> dict[str, Any]:
    """What a photo stores of its date. Words that were not understood leave the span to `taken`."""
    span = dating if dating and dating.first else Dating.of_time(taken) if taken else Dating("")
    return {"date": (dating or span).text, "date_first": span.first, "date_last": span.last, "year": span.year}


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
    return None


def _span(text: str) -> Dating | None:
    try:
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


def _years(edtf: str, first: int, last: int) -> Dating | None:
    return _days(edtf, date(first, 1, 1), date(last, 12, 31))


def _days(edtf: str, first: date, last: date) -> Dating | None:
    return Dating("", edtf, first, last) if _FIRST_YEAR <= first.year <= date.today().year + 1 else None

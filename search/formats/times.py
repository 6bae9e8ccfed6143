"""Capture times as cameras, editors and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, timezone
from functools import partial
from typing import cast

from dateutil import parser

from search.common.errors import UnreadableInput
from search.formats.dates import Dating, partial_date

_EXIF_DATE = re.compile(r"^(\d{4})[:/.](\d\d)[:/.](\d\d)")
_UNKNOWN_DAY = re.compile(r"(\d{4})[:-]?(\d\d)[:-]?00([ T][ 0:]*)?")  # as EXIF and IPTC write a month or a year
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")
_PHOTOGRAPHY_YEARS = range(1800, 3000)  # an unset clock gives year 0 or 1
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAYS = re.compile(r"\d{4,5}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_FULL_YEAR = re.compile(r"(?<![\d:.+])(?:18|19|20)\d\d(?!\d)")
_SHORT_MONTH = re.compile(r"([a-z]{3,9})[-/](\d\d)", re.IGNORECASE)  # what Excel makes of "June 1923"
_SHORT_YEAR = re.compile(r"\d\d?([-/. ]) ?(?:\d\d?|[a-z]{3,9})\1 ?(\d\d)", re.IGNORECASE)
_NEAR_YEARS = 30
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|\d{13}")


def standard_time(text: str) -> datetime | None:
    """Like `stated_time`, but a time without a zone is taken as UTC."""
    return in_utc_unless_stated(stated_time(text))


def in_utc_unless_stated(moment: datetime | None) -> datetime | None:
    return moment and _aware(moment)


def stated_time(text: str) -> datetime | None:
    """An EXIF or ISO 8601 time, naive unless it has a zone. None for anything else, such as an unset clock's blanks."""
    text = _EXIF_DATE.sub(r"\1-\2-\3", text.strip("\0 \t\r\n"))
    if _YEAR_OR_MONTH.fullmatch(text):
        text = f"{text}-01-01"[:10]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.year in _PHOTOGRAPHY_YEARS else None


def stated_when(texts: Iterable[str]) -> tuple[datetime | None, Dating | None]:
    """The first exact time, as `stated_time` gives it, and the first looser date among a photo's own fields."""
    times, dates = [], []
    for text in texts:
        if month := _UNKNOWN_DAY.fullmatch(text):
            text = f"{month[1]}-{month[2]}".removesuffix("-00")
        with suppress(UnreadableInput):
            if dating := partial_date(text):
                dates.append(dating)
            elif moment := stated_time(text):
                times.append(moment)
    dating = next(iter(dates), None)
    return next((moment for moment in times if not (dating and dating.rules_out(moment.date()))), None), dating


def unix_time(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < 1e10 else None


@dataclass(frozen=True)
class DateColumn:
    """Reads each cell by what the whole column shows: whether the day comes first, and in which century."""

    day_first: bool | None
    years: frozenset[int]  # those that are written in full

    @classmethod
    def of(cls, cells: Iterable[str]) -> "DateColumn":
        cells = set(cells)
        return cls(is_day_first(cells), frozenset(int(year) for cell in cells for year in _FULL_YEAR.findall(cell)))

    def read(self, text: str) -> tuple[datetime | None, Dating | None]:
        """A time, a catalogue's date, or for a whole day both."""
        spelt = text
        if short := _SHORT_MONTH.fullmatch(text) or _SHORT_YEAR.fullmatch(text):
            spelt = text[:-2] + str(self._year(text, int(short[2])))
        if dating := partial_date(spelt):
            return None, replace(dating, text=text)
        if text.isdigit() and len(text) <= 4 and int(text) < _PHOTOGRAPHY_YEARS.start:
            raise UnreadableInput(f"“{text}” could be a year or a spreadsheet’s day number; write it like 1904-06-15")
        moment = typed_time(spelt, day_first=self.day_first)
        if ":" in text or moment != moment.replace(hour=0, minute=0, second=0):
            return moment, None
        return moment, Dating(text, moment.date().isoformat(), moment.date(), moment.date())

    def read_or_keep(self, text: str, on_problem: Callable[[str], object]) -> tuple[datetime | None, Dating | None]:
        """Words that are not understood are still the photo's date, though they span no days."""
        try:
            return self.read(text) if text else (None, None)
        except UnreadableInput as error:
            on_problem(f"The date is kept as written, but cannot be sorted: {error}.")
            return None, Dating(text)

    def dating(self, text: str) -> Dating:
        """Always with its text, and with its days if it is understood."""
        moment, dating = self.read_or_keep(text, lambda problem: None)
        return dating or replace(Dating.of_time(cast(datetime, moment)), text=text)

    def guesses_century(self, text: str) -> bool:
        return not self.years and bool(_SHORT_MONTH.fullmatch(text) or _SHORT_YEAR.fullmatch(text))

    def _year(self, text: str, digits: int) -> int:
        past = [year for year in (1800 + digits, 1900 + digits, 2000 + digits) if year <= date.today().year]
        if not self.years:
            return past[-1]
        apart = {year: min(abs(year - known) for known in self.years) for year in past}
        best, second = sorted(past, key=apart.__getitem__)[:2]
        if apart[second] <= _NEAR_YEARS:
            raise UnreadableInput(f"“{text}” could be in {best} or {second}; write the year in full")
        return best


def is_day_first(column: Iterable[str]) -> bool | None:
    """Whether dates like 01/02/2024 put the day first, going by the rest of their column. None if it can't be told."""
    verdicts = {_day_first(match) for text in column if (match := _DAY_AND_MONTH.search(text))} - {None}
    return verdicts.pop() if len(verdicts) == 1 else None


def typed_time(text: str, *, day_first: bool | None) -> datetime:
    """A time as a person or a spreadsheet spells it."""
    try:
        moment = _counted_time(text) or standard_time(text) or _spelt_time(text, day_first)
    except (parser.ParserError, ArithmeticError):
        moment = None
    if moment is None:
        raise UnreadableInput(f"“{text}” is not a date; write it like 2024-01-31 14:05")
    return moment


def _counted_time(text: str) -> datetime | None:
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _aware(_SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400)))
    if _UNIX_TIME.fullmatch(text):
        return unix_time(float(text) / (1000 if text.isdigit() and len(text) == 13 else 1))
    return None


def _spelt_time(text: str, day_first: bool | None) -> datetime | None:
    if match := _DAY_AND_MONTH.search(text):
        day_first = own if (own := _day_first(match)) is not None else day_first
        if day_first is None and int(match[1]) != int(match[3]):
            raise UnreadableInput(f"“{text}” could have the day or the month first; write it like 2024-01-31")
    text = re.sub(r"(GMT|UTC)(?=[-+])", "", text)  # dateutil reads GMT+2 as two hours behind
    parse = partial(parser.parse, text, dayfirst=bool(match and day_first), tzinfos=_zone)
    if (moment := parse(default=datetime(4, 1, 1))) != parse(default=datetime(8, 3, 2)):
        return None  # it lacks a year, a month or a day
    if moment.year > datetime.now(UTC).year and str(moment.year) not in text:  # 31/12/68 is not in the future
        moment = moment.replace(year=moment.year - 100)
    return _aware(moment)


def _day_first(date: re.Match[str]) -> bool | None:
    if int(date[3]) > 12:
        return False
    return True if int(date[1]) > 12 or date[2] == "." else None


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if name and offset is None:
        raise UnreadableInput(f"the time zone “{name}” is ambiguous; write an offset like +01:00")
    if offset is not None and abs(offset) >= 86_400:
        raise OverflowError
    return None if offset is None else timezone(timedelta(seconds=offset))


def _aware(moment: datetime) -> datetime | None:
    if moment.year not in _PHOTOGRAPHY_YEARS:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

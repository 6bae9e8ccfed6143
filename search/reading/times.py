"""Capture times as cameras and editors write them."""

import re
from datetime import UTC, datetime

_EXIF_DATE = re.compile(r"^(\d{4})[:/.](\d\d)[:/.](\d\d)")
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")
_PHOTOGRAPHY_YEARS = range(1800, 3000)  # an unset clock gives year 0 or 1


def standard_time(text: str) -> datetime | None:
    """An EXIF or ISO 8601 time, or None for anything else, such as the blanks of an unset clock."""
    text = _EXIF_DATE.sub(r"\1-\2-\3", text.strip("\0 \t\r\n"))
    if _YEAR_OR_MONTH.fullmatch(text):
        text = f"{text}-01-01"[:10]
    try:
        return aware(datetime.fromisoformat(text))
    except ValueError:
        return None


def aware(moment: datetime) -> datetime | None:
    if moment.year not in _PHOTOGRAPHY_YEARS:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

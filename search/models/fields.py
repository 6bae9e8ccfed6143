import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote_to_bytes

from django.conf import settings
from django.db import models

if TYPE_CHECKING:
    AnyField = models.Field[Any, Any]
else:
    AnyField = models.Field


def path_to_text(path: Path) -> str:
    """Percent-encoded, as names need not be UTF-8; relative if inside the data folder, so that it can be moved."""
    return quote(os.fsencode(str(path).removeprefix(f"{settings.VISEARCH_HOME}{os.sep}")), safe="/\\: ")


def path_from_text(text: str) -> Path:
    return Path(location_from_text(text))


def location_from_text(text: str) -> str:
    """The path as a string, which is several times quicker to make and to compare."""
    name = os.fsdecode(unquote_to_bytes(text)) if "%" in text else text
    return name if name.startswith(os.sep) else os.path.join(settings.VISEARCH_HOME, name)


class PathField(AnyField):
    """An absolute path."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else path_to_text(value)

    def from_db_value(self, value: str | None, *_: Any) -> Path | None:
        return None if value is None else path_from_text(value)

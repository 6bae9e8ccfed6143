"""One named point of the gazetteer."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from django.dispatch import Signal

ALIAS_SEPARATOR = ","  # as in GeoNames dumps
LANGUAGE_CODE = re.compile(r"[a-z]{2,10}(-[a-z]{1,9}){0,2}")  # it becomes part of a host name
MAX_TITLE = 300

names_added = Signal()  # with `progress`; whatever is named from the gazetteer should be named again


class Entry(NamedTuple):
    title: str
    latitude: float
    longitude: float
    wiki: str = ""  # the language of the Wikipedia that has an article of this title, if one does
    geonames_id: int = 0  # 0 if it is not from GeoNames
    kind: str = ""  # Wikipedia's type, such as "landmark", or GeoNames' class and code, such as "S.MUS"
    aliases: str = ""
    extract: str | None = None  # None until it has been asked for
    distance_m: float = 0.0  # from the position that it was looked up for

    @property
    def wikipedia_url(self) -> str | None:
        page = quote(self.title.replace(" ", "_"), safe=";@$!*(),/~:'")
        return f"https://{self.wiki}.wikipedia.org/wiki/{page}" if self.wiki else None

    @property
    def geonames_url(self) -> str | None:
        return geonames_url(self.geonames_id)


def geonames_url(geonames_id: int | None) -> str | None:
    return f"https://www.geonames.org/{geonames_id}" if geonames_id else None


def wiki_title(url: str) -> str:
    """Of a page of Wikipedia or Commons; empty for any other address."""
    return unquote(url.partition("/wiki/")[2]).replace("_", " ")

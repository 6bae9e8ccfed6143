"""What Commons says about a file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from geo.places.web import mediawiki
from geo.places.web.allowance import WINDOW_S
from geo.places.web.client import Service
from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.markup import html_to_text
from search.formats.metadata import Metadata
from search.formats.text import first_title, written_tags
from search.formats.times import in_utc_unless_stated, stated_when

FILES_PER_REQUEST = 50
WIDTHS_PX = (1280, 960, 500, 330, 250, 120)  # Commons' fixed widths, from the smallest that fills a preview

_FIELDS = "ObjectName|ImageDescription|Categories|DateTimeOriginal|Artist|Attribution|LicenseShortName|LicenseUrl"
_HOUSEKEEPING = re.compile(
    r"\b(files?|images?|photo(graph)?s?|pictures?|media|pages?|uploads?|uploaded|taken|self-published|flickr|panoramio"
    r"|geograph|wiki\w*|commons|licen[sc]e|cc[-0]\S*|pd|gfdl|fal|warning|fop|template|with known ids)\b",
    re.IGNORECASE,
)


class Details(NamedTuple):
    url: str
    metadata: Metadata


def describe_files(service: Service, page_ids: Iterable[int]) -> dict[int, mediawiki.Page]:
    """A file no wider than asked for would come as the original, which is throttled hard, so it is asked for again."""
    pages = _describe(service, page_ids, WIDTHS_PX[0])
    narrower = defaultdict(list)
    for page_id, page in pages.items():
        if (width := _thumbnail_width(page)) and width != WIDTHS_PX[0]:
            narrower[width].append(page_id)
    patient = replace(service, patience_s=WINDOW_S)  # giving up now would waste the first request
    for width, same_width in narrower.items():
        pages |= _describe(patient, same_width, width)
    return pages


def _thumbnail_width(page: mediawiki.Page) -> int | None:
    original = _info(page).get("width", math.inf)
    return next((width for width in WIDTHS_PX if width < original), None)


def _info(page: mediawiki.Page) -> mediawiki.Page:
    return next(iter(page.get("imageinfo", [])), {})


def _describe(service: Service, page_ids: Iterable[int], width_px: int) -> dict[int, mediawiki.Page]:
    asked: mediawiki.Params = {
        "pageids": "|".join(map(str, page_ids)),
        "prop": "coordinates|imageinfo",
        "colimit": "max",
        "iiprop": "url|size|user|extmetadata",
        "iiurlwidth": width_px,
        "iiextmetadatafilter": _FIELDS,
    }
    return {page["pageid"]: page for page in mediawiki.pages(service, asked).values() if "pageid" in page}


def read_details(page: mediawiki.Page, listed_at: Position) -> Details:
    """The camera's position wins over `listed_at`, which may be the subject's."""
    info = _info(page)
    if "thumburl" not in info or "descriptionurl" not in info:
        raise UnreadableInput("Commons no longer has it, or cannot scale it.")
    if not _thumbnail_width(page):
        raise UnreadableInput(f"It is only {info['width']} pixels wide, which is too small to recognise a place by.")
    raw = {name: str(field.get("value", "")) for name, field in (info.get("extmetadata") or {}).items()}
    text = {name: html_to_text(raw.get(name, "")) for name in _FIELDS.split("|")}
    if not text["LicenseShortName"]:
        raise UnreadableInput("Commons states no licence for it.")
    camera = next((mediawiki.position_of(point) for point in page.get("coordinates", [])), None)
    categories = (html_to_text(category) for category in raw.get("Categories", "").split("|"))
    extra = {"licence_url": _web_link(text["LicenseUrl"]), "description": text["ImageDescription"]}
    moment, date = stated_when([text["DateTimeOriginal"]])
    metadata = Metadata(
        position=camera or listed_at,
        position_source="file",
        taken=in_utc_unless_stated(moment),
        date=date,
        title=first_title([text["ObjectName"], file_name(page["title"]).rpartition(".")[0]]),
        tags=written_tags(category for category in categories if not _HOUSEKEEPING.search(category)),
        author=text["Attribution"] or text["Artist"] or html_to_text(info.get("user", "")),
        licence=text["LicenseShortName"],
        source=_web_link(info["descriptionurl"]),
        extra={name: value for name, value in extra.items() if value},
    )
    return Details(info["thumburl"], metadata)


def file_name(page_title: str) -> str:
    return page_title.partition(":")[2]


def _web_link(address: str) -> str:
    address = f"https:{address}" if address.startswith("//") else address
    return address if address.startswith(("http://", "https://")) else ""

"""MediaWiki's query API with the GeoData and TextExtracts extensions, and their limits."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

THUMBNAIL_WIDTHS = (20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840)


class Refusal(Exception):
    pass


@dataclass
class Page:
    id: int
    title: str
    latitude: float | None
    longitude: float | None
    type: str | None = None
    extract: str = ""
    primary: bool = True  # for a file: the position is the camera's, not the subject's
    photo: Path | None = None
    width: int = 4000
    scalable: bool = True
    deleted: bool = False  # but still in the search index
    thumburl: str | None = None
    category: str = ""
    extmetadata: dict = field(default_factory=dict)

    @property
    def namespace(self):
        return 6 if self.title.startswith("File:") else 0


class Wiki:
    def __init__(self, url):
        self.url, self.pages = url, []
        self.ceilings = {"imageinfo": 50, "extracts": 20}  # pages beyond these come through `continue`
        self.slow_above_m2 = math.inf  # a geosearch of a larger box times out

    def add(self, title, latitude, longitude, **details):
        self.pages.append(Page(len(self.pages) + 1, title, latitude, longitude, **details))
        return self.pages[-1]

    def page(self, page_id):
        return self.pages[page_id - 1] if 0 < page_id <= len(self.pages) else None

    def query(self, params):
        if [params.get(name) for name in ("action", "format", "formatversion")] != ["query", "json", "2"]:
            raise Refusal("unsupported-format")
        if params.get("list") == "geosearch":
            return self._geosearch(params)
        pages, query = self._chosen(params)
        if not pages and not query:
            return {"batchcomplete": True}
        described = [{"pageid": page.id, "ns": page.namespace, "title": page.title} for page in pages]
        more = self._add_properties(pages, described, params)
        query["pages"] = described + query.get("pages", [])
        return {"query": query} | ({"continue": more | {"continue": "||"}} if more else {"batchcomplete": True})

    def _geosearch(self, params):
        top, left, bottom, right = map(float, params["gsbbox"].split("|"))
        if not (-90 <= bottom < top <= 90 and -180 <= left < right <= 180):
            raise Refusal("invalid-bbox")
        area_m2 = (top - bottom) * (right - left) * math.cos(math.radians(top + bottom) / 2) * 111_195**2
        if not 100 <= area_m2 <= 400e6:
            raise Refusal("toobig")
        if int(params.get("gslimit", 10)) > 500:
            raise Refusal("limit-too-high")
        inside = [
            page
            for page in self.pages
            if page.latitude is not None
            and bottom <= page.latitude <= top
            and left <= page.longitude <= right
            and page.namespace == int(params.get("gsnamespace", 0))
            and (page.primary or params.get("gsprimary") == "all")
        ]
        if params.get("gssort") != "relevance":
            inside.sort(
                key=lambda page: math.hypot(2 * page.latitude - top - bottom, 2 * page.longitude - left - right)
            )
        hits = [
            {"pageid": page.id, "ns": page.namespace, "title": page.title, "lat": page.latitude, "lon": page.longitude}
            | {"dist": 0, "primary": page.primary}
            | ({"type": page.type} if "type" in params.get("gsprop", "") else {})
            for page in inside[: int(params.get("gslimit", 10))]
            if not page.deleted
        ]
        if area_m2 <= self.slow_above_m2:
            return {"batchcomplete": True, "query": {"geosearch": hits}}
        text = "The search took too long, so some results are missing."
        coded = [{"code": "geodata-search-timeout", "text": text, "module": "query+geosearch"}]
        warnings = coded if "errorformat" in params else {"geosearch": {"warnings": text}}
        return {"batchcomplete": True, "warnings": warnings, "query": {"geosearch": hits[: len(hits) // 2]}}

    def _chosen(self, params):
        if params.get("generator") == "search":
            found = [page for page in self.pages if params["gsrsearch"].casefold() in page.title.casefold()]
            return found[: int(params.get("gsrlimit", 10))], {}
        if params.get("generator") == "categorymembers":
            if int(params.get("gcmlimit", 10)) > 500:
                raise Refusal("limit-too-high")
            found = [page for page in self.pages if f"Category:{page.category}" == params["gcmtitle"]]
            return found[: int(params.get("gcmlimit", 10))], {}
        wanted = (params.get("pageids") or params["titles"]).split("|")
        if len(wanted) > 50:
            raise Refusal("toomanyvalues")
        if "pageids" in params:
            return [page for page_id in wanted if (page := self.page(int(page_id)))], {}
        by_title = {page.title: page for page in self.pages}
        proper = {title: title[0].upper() + title[1:] for title in wanted}
        query = {
            "normalized": [{"from": old, "to": new} for old, new in proper.items() if old != new],
            "pages": [{"ns": 0, "title": title, "missing": True} for title in proper.values() if title not in by_title],
        }
        return [by_title[title] for title in proper.values() if title in by_title], query

    def _add_properties(self, pages, described, params):
        limit = params.get("colimit", 10)
        ceilings = self.ceilings | {"coordinates": 500 if limit == "max" else int(limit)}
        more = {}
        for name, token in (("coordinates", "cocontinue"), ("imageinfo", "iicontinue"), ("extracts", "excontinue")):
            if name in params["prop"].split("|") and (token in params or "continue" not in params):
                start = int(params.get(token, 0))
                stop = start + ceilings[name]
                for page, fields in zip(pages[start:stop], described[start:stop], strict=True):
                    fields.update(getattr(self, f"_{name}")(page, params))
                if stop < len(pages):
                    more[token] = stop
        return more

    def _coordinates(self, page, params):
        point = {"lat": page.latitude, "lon": page.longitude, "primary": True, "globe": "earth"}
        return {"coordinates": [point]} if page.primary and page.latitude is not None else {}

    def _extracts(self, page, params):
        if not params.keys() >= {"exintro", "explaintext"} or int(params.get("exchars", 0)) > 1200:
            raise Refusal("whole-extracts")
        return {"extract": page.extract}

    def _imageinfo(self, page, params):
        if (width := int(params["iiurlwidth"])) not in THUMBNAIL_WIDTHS:
            raise Refusal("thumbnail-width")
        chosen = params["iiextmetadatafilter"].split("|")
        name = f"{width}px.jpg" if width < page.width else "original.jpg"
        info = {
            "user": "Uploader",
            "thumburl": page.thumburl or f"{self.url}/media/{page.id}/{name}",
            "descriptionurl": f"https://commons.wikimedia.org/wiki/{quote(page.title.replace(' ', '_'), safe=':(),')}",
            "extmetadata": {name: {"value": value} for name, value in page.extmetadata.items() if name in chosen},
        }
        return {"imageinfo": [info | ({"width": page.width} if "size" in params["iiprop"].split("|") else {})]}

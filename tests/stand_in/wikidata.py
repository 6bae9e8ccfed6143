"""Wikidata's query service, for queries of one direct class."""

import csv
import gzip
import re
from urllib.parse import quote

from tests.stand_in.wiki import Refusal

MOST_ROWS = 15_000
ENTITY = "http://www.wikidata.org/entity/"
# The classes behind the kinds in the table of sights.
CLASSES = {
    "mountain": "Q8502", "church": "Q16970", "attraction": "Q570116", "archaeological site": "Q839954",
    "museum": "Q33506", "castle": "Q23413", "mosque": "Q32815", "bridge": "Q12280", "stadium": "Q483110",
    "national park": "Q46169", "art museum": "Q207694", "palace": "Q16560", "monument": "Q4989906",
    "square": "Q174782", "cathedral": "Q2977", "waterfall": "Q34038", "park": "Q22698", "lighthouse": "Q39715",
    "synagogue": "Q34627", "beach": "Q40080", "temple": "Q44539", "historic house": "Q2087181", "ruin": "Q109607",
    "mausoleum": "Q162875", "cemetery": "Q39614", "tower": "Q12518", "fortress": "Q57831", "fortification": "Q57821",
    "architecture": "Q2319498",
}  # fmt: skip


class Wikidata:
    def __init__(self):
        self.items = []

    def add(self, name, latitude, longitude, *, kind, sitelinks, wikipedia="", images=(), category="", globe=""):
        cells = {
            "item": f"{ENTITY}Q{len(self.items) + 1}",
            "name": name,
            "point": f"{globe and f'<{ENTITY}{globe}> '}Point({longitude} {latitude})",
            "fame": str(sitelinks),
            "article": wikipedia and f"https://en.wikipedia.org/wiki/{quote(wikipedia.replace(' ', '_'))}",
            "commons_category": category,
        }
        files = [f"http://commons.wikimedia.org/wiki/Special:FilePath/{quote(image)}" for image in images]
        self.items.append((CLASSES[kind], sitelinks, [cells | {"image": file} for file in files or [""]]))

    def stock(self, path):
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                known = {"kind": row["kind"], "sitelinks": int(row["sitelinks"] or 10), "wikipedia": row["wikipedia"]}
                self.add(row["name"], row["latitude"], row["longitude"], **known, images=filter(None, [row["image"]]))

    def query(self, params):
        query = params.get("query", "")
        classes, limit = re.findall(r"wdt:P31 wd:(Q\d+)", query), re.search(r"LIMIT (\d+)", query)
        if params.get("format") != "json":
            raise Refusal("not-json")
        if re.search(r"SERVICE|hint:|bd:", query):
            raise Refusal("blazegraph-extra")
        if len(classes) != 1 or "P279" in query or not limit or int(limit[1]) > MOST_ROWS:
            raise Refusal("would-time-out")
        fewest, selected = int(re.search(r">= (\d+)", query)[1]), re.search(r"SELECT (.*) WHERE", query)[1].split()
        found = sorted(
            (item for item in self.items if item[0] == classes[0] and item[1] >= fewest), key=lambda i: -i[1]
        )
        rows = [
            {
                name: {"type": "literal", "value": value}
                for name, value in row.items()
                if value and f"?{name}" in selected
            }
            for _, _, rows in found
            for row in rows
        ]
        return {"head": {"vars": [name[1:] for name in selected]}, "results": {"bindings": rows[: int(limit[1])]}}

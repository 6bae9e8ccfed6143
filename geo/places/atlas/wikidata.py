"""The world's best-known sights, asked of Wikidata one class at a time.

The queries are plain SPARQL over direct classes, since anything cleverer runs into the service's limit of a minute.
"""

import re
from contextlib import suppress
from typing import Any

from django.conf import settings

from geo.places.atlas.sights import Sight, to_sight
from geo.places.web.client import Lane, Service, ServiceDown, check_status, get_json
from search.common.errors import UnreadableInput

FEWEST_SITELINKS = 6
MOST_OF_A_CLASS = 4000
PATIENCE_S = 70  # for the reply to begin

# What people photograph most comes first. A sight of several classes is known by the first.
CLASSES = {
    "cathedral": ("Q2977", "Q56242215", "Q56242250", "Q56242225", "Q56242235"),
    "palace": ("Q16560", "Q53536964"),
    "castle": ("Q23413", "Q751876", "Q92026"),
    "tower": ("Q12518", "Q1440300", "Q853854"),
    "bridge": ("Q12280", "Q12570", "Q158438", "Q537127"),
    "square": ("Q174782",),
    "monument": ("Q4989906", "Q143912", "Q82117", "Q5003624", "Q179700", "Q1779653", "Q483453"),
    "mausoleum": ("Q162875",),
    "temple": ("Q44539", "Q5393308", "Q842402", "Q845945"),
    "mosque": ("Q32815",),
    "archaeological site": ("Q839954", "Q109607"),
    "museum": ("Q207694", "Q33506", "Q17431399"),
    "attraction": ("Q570116", "Q2319498", "Q194195"),
    "national park": ("Q46169",),
    "church": ("Q120560", "Q163687", "Q16970", "Q1088552", "Q317557"),
    "monastery": ("Q160742", "Q44613"),
    "synagogue": ("Q34627",),
    "fortress": ("Q57831", "Q57821", "Q1785071"),
    "skyscraper": ("Q11303",),
    "theatre": ("Q153562", "Q24354"),
    "town hall": ("Q543654",),
    "historic house": ("Q1802963", "Q1343246", "Q2087181"),
    "park": ("Q22698", "Q22746", "Q167346"),
    "waterfall": ("Q34038",),
    "beach": ("Q40080",),
    "lighthouse": ("Q39715",),
    "stadium": ("Q483110",),
    "cemetery": ("Q39614",),
    "volcano": ("Q8072", "Q169358"),
    "mountain": ("Q8502",),
    "lake": ("Q23397",),
}
REQUESTS = [(category, item) for category, items in CLASSES.items() for item in items]

_QUERY = """
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX schema: <http://schema.org/>
SELECT ?item ?name ?point ?fame ?article ?image ?commons_category WHERE {{
  ?item wdt:P31 wd:{item}; wdt:P625 ?point; wikibase:sitelinks ?fame; rdfs:label ?name.
  FILTER(?fame >= {fewest} && LANG(?name) = "en")
  OPTIONAL {{ ?article schema:about ?item; schema:isPartOf <https://en.wikipedia.org/>. }}
  OPTIONAL {{ ?item wdt:P18 ?image. }}
  OPTIONAL {{ ?item wdt:P373 ?commons_category. }}
}} ORDER BY DESC(?fame) LIMIT {most}
"""
_POINT = re.compile(r"Point\((\S+) (\S+)\)", re.IGNORECASE)  # one on the Moon starts with the Moon's address


def fetch_sights(category: str, item: str) -> list[Sight]:
    """Those of one class. Raises ServiceError."""
    service = Service(
        name="Wikidata",
        url=settings.VISEARCH_WIKIDATA_URL,
        allowance="wikidata",
        per_minute=None,  # it allows a minute's work a minute, which one query at a time cannot exceed
        lane=Lane.GAZETTEER,
        wants_contact=True,
        timeout_s=PATIENCE_S,
    )
    query = _QUERY.format(item=item, fewest=FEWEST_SITELINKS, most=MOST_OF_A_CLASS)
    body, reply = get_json(service, {"format": "json", "query": query})
    check_status(service, reply)
    try:
        rows = [{name: str(cell["value"]) for name, cell in row.items()} for row in body["results"]["bindings"]]
    except (KeyError, TypeError, AttributeError) as error:
        raise ServiceDown("Wikidata's answer holds no list of results.") from error
    sights: dict[Any, Sight] = {}
    for row in rows:  # an item with two photos or two positions fills several
        if point := _POINT.fullmatch(row.get("point", "")):
            with suppress(UnreadableInput):
                cells = row | {"category": category, "longitude": point[1], "latitude": point[2]}
                sights.setdefault(row.get("item"), to_sight(cells))
    return list(sights.values())

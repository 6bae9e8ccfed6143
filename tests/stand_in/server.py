"""Wikipedia, Wikimedia Commons, their media host, Wikidata and GeoNames, on loopback.

Whatever a real service would refuse, or its policy forbids, is refused and listed in `breaches`.
"""

import json
import re
import threading
import time
from collections import Counter, defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from search.common.geometry import distance_m
from tests.stand_in.wiki import Refusal, Wiki
from tests.stand_in.wikidata import Wikidata


class Asked(NamedTuple):
    service: str  # wikipedia, commons, media, wikidata or geonames
    params: dict
    path: str
    agent: str


class Reply(NamedTuple):
    status: int = 200
    body: object = b""
    headers: dict = {}


class StandIn:
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.wikipedia, self.commons, self.wikidata = Wiki(self.url), Wiki(self.url), Wikidata()
        self.geonames = []  # places, as the service gives them
        self.asked, self.breaches, self._failures = [], [], []
        self.scripted = defaultdict(deque)  # by service: replies to give first; None lets a request through
        self._lock, self._in_flight, self._sent, self._closed_until = threading.Lock(), Counter(), [], Counter()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        return {
            "VISEARCH_WIKIPEDIA_URL": f"{self.url}/wikipedia",
            "VISEARCH_COMMONS_URL": f"{self.url}/commons",
            "VISEARCH_COMMONS_MEDIA": f"{self.url}/media",
            "VISEARCH_GEONAMES_URL": f"{self.url}/geonames",
            "VISEARCH_WIKIDATA_URL": f"{self.url}/wikidata",
            "VISEARCH_CONTACT": "curator@example.org",
        }

    def asked_of(self, service):
        return [asked for asked in self.asked if asked.service == service]

    def answer(self, asked):
        group = "wikimedia" if asked.service in ("wikipedia", "commons") else asked.service
        with self._lock:
            self.asked.append(asked)
            self._in_flight[group] += 1
            refusal = self._police(asked, group)
            scripted = self.scripted[asked.service].popleft() if self.scripted[asked.service] else None
        try:
            reply = refusal or scripted or self._serve(asked)
            if group == "wikidata" and reply.status != 200:
                self._failures.append(time.time())
            if "Retry-After" in reply.headers:
                self._closed_until[_refused_part(asked, group)] = time.time() + int(reply.headers["Retry-After"])
            return reply
        finally:
            with self._lock:
                self._in_flight[group] -= 1

    def _police(self, asked, group):
        if not re.fullmatch(r"visearch/\S+ \(.+\)", asked.agent):
            return self._breach("the User-Agent does not name the program", Reply(403))
        if self._in_flight[group] > {"media": 2, "wikidata": 1}.get(group, 3):
            return self._breach("too many requests in flight", Reply(429))
        if time.time() < self._closed_until[_refused_part(asked, group)]:
            return self._breach("Retry-After was ignored", Reply(429))
        if group == "wikidata" and sum(moment > time.time() - 60 for moment in self._failures) >= 30:
            return self._breach("too many failed queries", Reply(429, b"Too many requests", {"Retry-After": "60"}))
        if group == "wikimedia":
            self._sent = [*(moment for moment in self._sent if moment > time.time() - 60), time.time()]
            if len(self._sent) > (200 if _has_contact(asked) else 10):
                return self._breach("over the rate limit", Reply(429, b"Too many requests", {"Retry-After": "60"}))
        return None

    def _breach(self, what, reply):
        self.breaches.append(what)
        return reply

    def _serve(self, asked):
        if asked.service == "media":
            return self._media(asked)
        if asked.service == "geonames":
            return self._find_nearby(asked.params)
        try:
            return Reply(body=getattr(self, asked.service).query(asked.params))
        except Refusal as refusal:
            return self._breach(str(refusal), Reply(body={"error": {"code": str(refusal), "info": "Refused."}}))

    def _media(self, asked):
        page = self.commons.page(int(asked.path.split("/")[2]))
        if not _has_contact(asked):
            return Reply(429, b"Your request does not comply with our robot policy", {"Retry-After": "600"})
        if asked.path.endswith("original.jpg"):
            return self._breach("an original was asked for", Reply(429, b"Too many requests", {"Retry-After": "600"}))
        if page and not page.scalable:
            return Reply(429, b"Too many failures to scale this file", {"Retry-After": "3600"})
        return Reply(body=page.photo.read_bytes()) if page and page.photo else Reply(404)

    def _find_nearby(self, params):
        if params.get("username", "demo") == "demo" or not params.keys() >= {"lat", "lng", "radius", "maxRows"}:
            return self._breach("a bad GeoNames call", Reply(401, {"status": {"message": "bad call", "value": 10}}))
        centre = float(params["lat"]), float(params["lng"])
        away = [(distance_m(centre, (float(p["lat"]), float(p["lng"]))) / 1000, p) for p in self.geonames]
        inside = sorted((pair for pair in away if pair[0] <= float(params["radius"])), key=lambda pair: pair[0])
        found = [place | {"distance": f"{km:.4f}"} for km, place in inside[: int(params["maxRows"])]]
        return Reply(body={"geonames": found})


def _has_contact(asked):
    return bool(re.search("@|https?://", asked.agent))


def _refused_part(asked, group):
    """The media host refuses one file to one client; the others close altogether."""
    return (asked.path, asked.agent) if group == "media" else group


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        params = dict(parse_qsl(address.query, keep_blank_values=True))
        asked = Asked(address.path.split("/")[1], params, address.path, self.headers.get("User-Agent", ""))
        status, body, headers = self.server.stand_in.answer(asked)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

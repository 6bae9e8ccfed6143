"""Whatever the evidence, the page, the API and the command tell one story."""

import csv
import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
from django.template.loader import render_to_string

from frontend.presenting import answer_context
from geo.locate.answer import Reason, Status
from geo.locate.locating import answer_from
from geo.locate.printing import as_csv, as_table
from geo.models import LandmarkLabel, Proposal
from search.common.geometry import distance_m
from search.engine.searching import search
from search.formats.decode import decode
from search.models import Photo
from search.vision.parameters import CONFIDENCE

PLACES = {"Abbey": (50.0, 1.0), "Bridge": (50.1, 1.0), "Castle": (50.2, 1.0), "Drawing": (np.nan, np.nan)}
HITS = 6


def random_evidence(real, rng):
    """A few real hits, strong and weak, with any odds. Their photos move to a few places, and some are doubted."""
    chosen = np.sort(rng.choice(9, HITS, replace=False))
    odds = -np.sort(-rng.normal(rng.uniform(-3, 3), rng.choice([0.1, 1, 3]), HITS))
    hits, ids = replace(real.hits.subset(chosen), odds=odds), [real.hit_ids[k] for k in chosen]
    titles = rng.choice(list(PLACES), HITS, p=rng.dirichlet(np.ones(len(PLACES))))
    doubt = rng.choice([0, 0.3, 1])
    Proposal.objects.all().delete()
    for pk, title in zip(ids, titles, strict=True):
        latitude, longitude = (None, None) if title == "Drawing" else PLACES[title]
        Photo.objects.filter(pk=pk).update(title=title, tags=[], latitude=latitude, longitude=longitude)
        if latitude and rng.random() < doubt:
            Proposal.objects.create(kind="geotag", question=pk, value=1, photo_id=pk, lead_id=ids[0], details={})
    ranking = [
        replace(
            real.ranking[0],
            photo_id=ids[k],
            odds=odds[k],
            inliers=int(hits.inliers[k]),
            verified=bool(hits.verified[k]),
        )
        for k in np.argsort(~hits.verified, kind="stable")
    ]
    positions = np.array([PLACES[title] for title in titles])
    return replace(real, hits=hits, hit_ids=ids, positions=positions, sharing=np.ones(HITS, int), ranking=ranking)


def name_at(place):
    return list(PLACES)[np.nanargmin(distance_m(list(PLACES.values()), (place["latitude"], place["longitude"])))]


def check_api(said):
    matched = {photo["title"] for photo in said["similar"] if photo["verified"]}
    place, others = said["location"], said["runners_up"]
    assert said["recognised"] == bool(matched)
    assert (said["status"] == Status.UNKNOWN) == (place is None) == bool(said["reason"]) == bool(said["explanation"])
    chances = [each["confidence"] for each in filter(None, [place, *others])]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) < 1.002
    assert all(other["name"] in ("", name_at(other)) for other in others)
    if place:
        assert name_at(said["best_guess"]) == name_at(place)
        assert place["confidence"] >= CONFIDENCE.likely
    if said["status"] == Status.LOCATED:
        assert name_at(place) in matched
    elif place:
        assert {said["title"], *(each["name"] for each in said["landmarks"])} <= {None, "Drawing", name_at(place)}
    else:
        assert {name_at(other) for other in others} <= matched
        assert all(chance <= CONFIDENCE.likely for chance in chances)
        assert (said["reason"] == Reason.NO_MATCH) == (not matched)
        assert (said["reason"] == Reason.MATCHES_HAVE_NO_POSITION) == (matched == {"Drawing"})
        assert (said["reason"] == Reason.SEVERAL_PLACES) == (len(others) > 1)


def check_page(context):
    said, page = context["answer"], unescape(render_to_string("frontend/parts/verdict.html", context))
    assert ("verif" in page.lower()) == (said["status"] == Status.LOCATED)
    assert context["headline"].startswith("Probably") == (said["status"] == Status.LIKELY)
    if said["status"] == Status.UNKNOWN:
        assert said["explanation"] in page
        assert not re.search("Abbey|Bridge|Castle", context["headline"])
    for group in context["groups"]:
        is_match = group.key not in ("lookalikes", "similar-of-similar")
        assert {photo["verified"] for photo in group.photos} == {is_match}
        assert is_match or "verif" not in group.note.lower()
    lookalikes = any(photo["position"] and not photo["verified"] for photo in said["similar"])
    assert ("lookalike" in dict(context["legend"])) == lookalikes


def check_command(answer, said):
    answers = [(Path("a.jpg"), answer)]
    _, line, *listed = "".join(as_table(answers, [Path("a.jpg")], similar=HITS)).splitlines()
    (row,) = csv.DictReader(as_csv(answers))
    assert line.split()[1] == row["status"] == said["status"]
    assert (said["explanation"] or f"{said['location']['confidence']:.0%}") in line
    assert row["reason"] == (said["reason"] or "")
    assert ["points" in each for each in listed] == [photo["verified"] for photo in said["similar"]]
    assert not any("verif" in each for each in listed)


def test_an_answer_never_contradicts_itself(collection, town):
    decoded, rng = decode((town / "queries/query-1.jpg").read_bytes()), np.random.default_rng(0)
    real, met = search(decoded.pixels, top=20, public_only=True), set()
    LandmarkLabel.objects.all().delete()  # they come from the titles that are about to change
    for _ in range(150):
        answer = answer_from(random_evidence(real, rng), decoded, name="a.jpg", public_only=True, top=HITS)
        context = answer_context(answer, public_only=True)
        check_api(context["answer"])
        check_page(context)
        check_command(answer, context["answer"])
        met.add(answer.reason or answer.status)
    unsure = {Reason.NO_MATCH, Reason.MATCHES_HAVE_NO_POSITION, Reason.SEVERAL_PLACES, Reason.PLACE_IN_DOUBT}
    assert met == {Status.LOCATED, Status.LIKELY, *unsure}

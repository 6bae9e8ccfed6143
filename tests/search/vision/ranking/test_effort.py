"""An easy query is spared work, and a match that barely beats chance needs better odds."""

from dataclasses import replace

import numpy as np
import pytest

from search.engine.describing import describe
from search.formats.decode import decode
from search.vision.matching.blocks import to_grey
from search.vision.parameters import LOOKING, SHORTLISTING
from search.vision.ranking.catalogue import Catalogue, Hits
from search.vision.ranking.comparison import Cue
from search.vision.ranking.second_look import second_look


@pytest.fixture
def pictures(town, collection):
    return [decode(path.read_bytes()).pixels for path in sorted((town / "reference").iterdir())[:12]]


def find(pixels, pictures, **counts):
    catalogue = Catalogue.of([describe(each) for each in pictures], np.arange(2.0 * len(pictures)).reshape(-1, 2))
    return catalogue.find(describe(np.ascontiguousarray(pixels)), np.ones(len(pictures), bool), **counts)


def test_an_easy_query_verifies_fewer_photos(pictures, monkeypatch):
    monkeypatch.setattr("search.vision.ranking.catalogue.SHORTLISTING", replace(SHORTLISTING, easy_finalists=4))
    easy = find(pictures[3][20:-50, 60:-30], pictures, count=12, finalists=8)
    assert (len(easy.rows), easy.rows[0], easy.verified[0]) == (4, 3, True)
    assert len(find(pictures[3][::-1], pictures, count=12, finalists=8).rows) == 8


def test_the_second_look_stops_at_a_decisive_match(pictures):
    pixels, looked = np.ascontiguousarray(pictures[3][20:-50, 60:-30]), []
    hits = find(pixels, pictures, count=12)
    if np.isnan(hits.cues[0, Cue.SIMILARITY]):
        pytest.skip("the model's weights are not here")
    hits.cues[:, Cue.INLIERS], hits.odds[:] = 10, 0
    hits = second_look(
        describe(pixels), to_grey(pixels), hits, lambda row: looked.append(row) or to_grey(pictures[row])
    )
    assert (hits.rows[0], hits.decisive[0], len(looked)) == (3, True, LOOKING.first_photos)


@pytest.mark.parametrize(
    ("inliers", "odds", "verified"),
    [(9, 9, False), (10, 3, False), (10, 4, True), (18, 1.6, True), (50, 1.4, False), (120, 1, True)],
)
def test_a_match_that_barely_beats_chance_needs_better_odds(inliers, odds, verified):
    cues = np.zeros((1, len(Cue)), np.float32)
    cues[:, Cue.INLIERS] = inliers
    assert Hits(rows=np.arange(1), odds=np.array([odds]), cues=cues, matches=[], photos=[]).verified[0] == verified

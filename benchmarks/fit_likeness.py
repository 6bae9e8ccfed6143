"""Fits the weights of geo/guess/likeness.py, by playing checks in which wrong candidates have photos too.

    python -m benchmarks.fit_likeness data/landmarks data/world --keep vectors

A candidate's photos are the references that were taken there. One with none gets decoys: the photos from elsewhere, in
both sets, that best fit its name. It fits to the references and the everyday photos, and judges the other queries.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.meanings import meanings_of, parser_for
from geo.evaluation.sets import read_set
from geo.guess.belief import is_near
from geo.guess.chart import current_chart
from geo.guess.guessing import MOST_CANDIDATES
from geo.guess.likeness import evidence, looks_of
from geo.guess.scoring import place_odds
from search.common.geometry import to_unit_vectors
from search.engine.meanings import current_world_model

PHOTOS = 3  # of each candidate
THERE_M, RIGHT_M, ELSEWHERE_M = 300, 1000, 25_000


def played_checks(meanings, truths, is_reference, is_decoy):
    """For each photo, its candidates' chances, their photos' likeness to it or NaN, and which are right."""
    chart, model, looks = current_chart(), current_world_model().name, looks_of(meanings)
    for at, truth in enumerate(truths):
        chances = softmax(place_odds(chart, model, meanings[at, None])) * (chart.kinds == 0)
        candidates = np.argsort(-chances)[:MOST_CANDIDATES]
        right = is_near(chart.points[candidates] @ truth, RIGHT_M)
        decoys = np.flatnonzero(is_decoy & ~is_near(truths @ truth, ELSEWHERE_M))
        likeness = []
        for row, is_right in zip(candidates, right, strict=True):
            photos = np.setdiff1d(np.flatnonzero(is_reference & is_near(truths @ chart.points[row], THERE_M)), at)
            if not len(photos) and not is_right:
                photos = decoys[np.argsort(-(looks @ chart.meanings[row])[decoys])]
            likeness.append(np.mean(looks[photos[:PHOTOS]] @ looks[at]) if len(photos) else np.nan)
        yield chances[candidates], likeness, right


def fit_ratio(likeness, right, chances):
    """How much commoner a likeness is among right candidates than wrong ones. The likelier ones count for more."""
    says = np.sqrt(chances)
    says /= np.where(right, says[right].sum(), says[~right].sum())

    def loss(weights):
        odds = weights[0] + weights[1] * likeness
        return says @ (np.logaddexp(0, odds) - right * odds)

    return minimize(loss, np.zeros(2)).x


def main():
    options = parser_for(__doc__, "landmarks", "world").parse_args()
    landmarks, world = read_set(options.landmarks), read_set(options.world)
    parts = [landmarks.references, *({q.path: q.position for q in each.queries} for each in (world, landmarks))]
    meanings = np.concatenate([meanings_of(part, options.keep) for part in parts])
    truths = to_unit_vectors([position for part in parts for position in part.values()])
    part = np.repeat(range(len(parts)), list(map(len, parts)))
    before, likeness, right = map(np.array, zip(*played_checks(meanings, truths, part == 0, part < 2), strict=True))
    fitted = (part < 2)[:, None] & ~np.isnan(likeness)
    weights = fit_ratio(likeness[fitted], right[fitted], before[fitted])
    print("CONSTANT, LIKENESS_WEIGHT = {:.1f}, {:.1f}".format(*weights))
    odds = before * np.exp(np.nan_to_num(evidence(likeness, *weights)))
    after = odds / (1 + (odds - before).sum(axis=1, keepdims=True))

    covered = np.flatnonzero(part == 2)[[query.covered for query in landmarks.queries]]
    hopeless = (part == 1) & ~right.any(axis=1)  # the others lack photos only where they are right, which would tell
    for title, asked in (("References", part == 0), ("Covered queries", covered), ("Everyday photos", hopeless)):
        print(f"{title}, {len(right[asked])}: a right sight is a candidate for {right[asked].any(axis=1).sum()}")
        for when, chances in (("before", before[asked]), ("after", after[asked])):
            first, sure = right[asked][np.arange(len(chances)), chances.argmax(axis=1)], chances.max(axis=1) >= 0.5
            print(f"  {when}: first for {first.sum()}; of those over 50%, {first[sure].sum()}/{sure.sum()} are right")


if __name__ == "__main__":
    main()

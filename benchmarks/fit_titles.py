"""Fits the weights of geo/guess/titles.py to a set's references, and to none of its queries.

    python -m benchmarks.fit_titles data/landmarks --keep vectors

Each reference is asked of the others' titles twice: as it is, and as a stranger, with its place taken out.
"""

import csv

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.meanings import meanings_of, parser_for
from geo.evaluation.sets import read_set
from geo.guess.chart import current_chart
from geo.guess.scoring import fitted
from geo.guess.titles import MOST_SUGGESTED, TYPICAL_SHARE, rival_fit
from search.engine.meanings import current_world_model, text_meanings
from search.engine.photo_meanings import words_of
from search.vision.features.siglip import unit

SCALE = np.array([1, 100, 100])  # makes the terms about equally large


def trials(folder, keep):
    """Each has the (S, 3) terms of the places that fit best, and which is right: S stands for none."""
    references, chart = read_set(folder).references, current_chart()
    with (folder / "reference.csv").open(encoding="utf-8") as table:
        titles = text_meanings([words_of(row["title"]) for row in csv.DictReader(table)])
    places = list(dict.fromkeys(references.values()))
    own = np.array([places.index(position) for position in references.values()])
    sums = np.array([titles[own == at].sum(axis=0) for at in range(len(places))])
    photos = meanings_of(references, keep) - TYPICAL_SHARE * fitted(current_world_model().name).typical
    for photo, title, place in zip(photos, titles, own, strict=True):
        fits, sights_fits = unit(sums) @ photo, chart.meanings @ photo
        for own_fit in (unit(sums[place] - title) @ photo, -np.inf):
            fits[place] = own_fit
            best = np.argsort(-fits)[:MOST_SUGGESTED].tolist()
            yield [(1, fits[at], rival_fit(chart, sights_fits, places[at])) for at in best], [*best, place].index(place)


def main():
    options = parser_for(__doc__, "landmarks").parse_args()
    terms, right = map(np.array, zip(*trials(options.landmarks, options.keep), strict=True))

    def chances(weights):
        return log_softmax(np.pad(terms @ (weights * SCALE), ((0, 0), (0, 1))), axis=1)

    weights = minimize(lambda weights: -chances(weights)[np.arange(len(right)), right].mean(), np.zeros(3)).x
    print("CONSTANT, TITLE_WEIGHT, RIVAL_WEIGHT = {:.2f}, {:.0f}, {:.0f}".format(*weights * SCALE))
    sure = np.exp(chances(weights)[:, :-1]) >= 0.5
    rightly = sure.any(axis=1) & (sure.argmax(axis=1) == right)
    print(f"Of {len(right)} trials, {sure.sum()} name a place, {rightly.sum()} rightly.")


if __name__ == "__main__":
    main()

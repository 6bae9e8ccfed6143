"""Fits the numbers behind guesses, and reports on photographers that the fit did not see.

    visearch world install --sights sights.tsv.gz
    python -m benchmarks.fit_guessing data/world --meanings world.npy [--write]

The photographers are dealt into two halves. Each half is judged by the other's fit. `--write` saves their mean.
"""

import argparse
import csv
import os
from collections import Counter
from pathlib import Path

import django
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
django.setup()

# ruff: noqa: E402
from geo.evaluation.figures import score_guesses
from geo.evaluation.outcomes import Outcome, calibration
from geo.evaluation.sets import read_pixels, read_set
from geo.guess.belief import SCALES_M, believe, best_row, circles, is_near, share_within
from geo.guess.chart import current_chart
from geo.guess.guessing import chosen_guesses
from geo.guess.scoring import FITTED, Fitted, confidence_terms, look_terms, prior_terms
from search.common.geometry import Position, to_unit_vectors
from search.engine.meanings import current_world_model, photo_meaning

# The fit starts here, and is drawn back here, as there are few photos to fit to.
START = np.array([0, 0, 0, 0, 1.2, 0.4, 0.3, 0, 0, 1, 0.3, 0.3, 0.5, 0.6, 1, 0.4, 0.2, 0.2])
PULL = 0.01
HOPELESS = 0.002  # added to each chance, for the photos that no place of the atlas is near
LEAST_SHARE = 0.1  # confidences are fitted where they matter


def halves(folder):
    """Each photo's half. Its photographer is in the address of its Flickr page."""
    with (folder / "queries.csv").open(encoding="utf-8") as table:
        photographers = [row["source"].split("/")[4] for row in csv.DictReader(table)]
    sizes, half = [0, 0], {}
    for name, photos in sorted(Counter(photographers).items(), key=lambda item: (-item[1], item[0])):
        half[name] = int(sizes[1] < sizes[0])
        sizes[half[name]] += photos
    return np.array([half[name] for name in photographers])


def fit_weights(chart, meanings, truths):
    """They make the truth likeliest at all scales together."""
    typical = meanings.mean(axis=0)
    prior, looks = prior_terms(chart, typical), look_terms(chart, (meanings - typical) @ chart.meanings.T)
    looks = looks.reshape(len(looks), -1)
    cosines = (truths @ chart.points.T).ravel()
    pairs = np.flatnonzero(is_near(cosines, max(SCALES_M)))
    photos, places = np.divmod(pairs, len(chart.rows))
    hits = np.float32([is_near(cosines[pairs], m) * share_within(m, chart.radii_m)[places] for m in SCALES_M])

    def loss(weights):
        of_prior, of_looks = np.split(np.float32(weights), [len(prior)])
        chances = softmax((of_looks @ looks).reshape(len(meanings), -1) + of_prior @ prior, axis=1)
        near = chances.ravel()[pairs]
        right = np.float32([np.bincount(photos, near * hit, len(meanings)) for hit in hits]) + HOPELESS
        slopes = chances * (1 - HOPELESS / right).sum(axis=0)[:, None]
        slopes.ravel()[pairs] -= near * (hits / right[:, photos]).sum(axis=0)
        gradient = np.concatenate([prior @ slopes.sum(axis=0), looks @ slopes.ravel()]) / len(meanings)
        pulled = weights - START
        return -np.log(right).sum() / len(meanings) + PULL * pulled @ pulled, gradient + 2 * PULL * pulled

    weights = minimize(loss, START, jac=True, method="L-BFGS-B", options={"maxfun": 16}).x
    return Fitted(typical, *np.split(np.float32(weights), [len(prior)]), np.empty(0))


def beliefs(chart, numbers, meanings):
    prior = numbers.prior_weights @ prior_terms(chart, numbers.typical)
    for fits in (meanings - numbers.typical) @ chart.meanings.T:
        yield believe(chart, prior + numbers.look_weights @ look_terms(chart, fits))


def fit_calibration(chart, found, truths):
    right = np.concatenate([is_near(chart.points[c.rows] @ at, c.radii_m) for c, at in zip(found, truths, strict=True)])
    _, radii_m, shares = map(np.concatenate, zip(*found, strict=True))
    terms, right = confidence_terms(shares, radii_m)[shares > LEAST_SHARE], right[shares > LEAST_SHARE]

    def loss(weights):
        odds = terms @ weights
        return (np.logaddexp(0, odds) - right * odds).sum(), terms.T @ (expit(odds) - right)

    return np.float32(minimize(loss, np.zeros(terms.shape[1]), jac=True).x)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--meanings", type=Path, required=True, help="a .npy file that keeps them between runs")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    queries, half, chart = read_set(options.folder).queries, halves(options.folder), current_chart()
    if not options.meanings.exists():
        np.save(options.meanings, [photo_meaning(read_pixels(query.path, None)) for query in queries])
    meanings, truths = np.load(options.meanings), to_unit_vectors([query.position for query in queries])
    print(dict(Counter(row.kind for row in chart.rows)))

    outcomes, unseen, fits = [], {}, []
    for judged in (half == 0, half == 1):
        numbers = fit_weights(chart, meanings[~judged], truths[~judged])
        seen = [circles(chart, belief) for belief in beliefs(chart, numbers, meanings[~judged])]
        fits.append(numbers := numbers._replace(calibration=fit_calibration(chart, seen, truths[~judged])))
        for at, belief in zip(np.flatnonzero(judged), beliefs(chart, numbers, meanings[judged]), strict=True):
            unseen[at], best = circles(chart, belief), chart.rows[best_row(chart, belief)]
            guess = chosen_guesses(chart, unseen[at], numbers)[0]
            outcomes.append(Outcome(query=queries[at], best_guess=Position(best.latitude, best.longitude), guess=guess))
    for figure in score_guesses(outcomes).values():
        print(f"{figure.label:<56}{figure}")
    for band in calibration([o.guess.confidence for o in outcomes], [o.guess_is_right for o in outcomes]):
        print(f"First guesses of about {band.confidence:.0%}: {band.right}/{band.total} right")

    if options.write:
        averaged = Fitted(*(np.mean(parts, axis=0) for parts in zip(*fits, strict=True)))
        numbers = averaged._replace(calibration=fit_calibration(chart, list(unseen.values()), truths[list(unseen)]))
        np.savez(FITTED / current_world_model().name, **numbers._asdict())
        print(*(np.round(part, 2) for part in numbers[1:]))


if __name__ == "__main__":
    main()

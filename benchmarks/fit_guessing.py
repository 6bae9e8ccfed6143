"""Fits the numbers behind guesses, and reports on photographers that the fit did not see.

    visearch world install --sights sights.tsv.gz
    python -m benchmarks.fit_guessing data/world --keep vectors [--write]

The photographers are dealt into two halves. Each half is judged by the other's fit. `--write` saves their mean.
"""

import csv
from collections import Counter

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from benchmarks.meanings import meanings_of, parser_for
from geo.evaluation.figures import score_guesses
from geo.evaluation.outcomes import Outcome, calibration
from geo.evaluation.sets import read_set
from geo.guess.belief import SCALES_M, believe, best_row, circles, is_near, share_within
from geo.guess.chart import current_chart
from geo.guess.guessing import chosen_guesses
from geo.guess.scoring import FITTED, Fitted, confidence_terms, look_terms, prior_terms, telling
from geo.places.atlas.towns import divisions
from search.common.geometry import Position, to_unit_vectors
from search.engine.meanings import current_world_model

# The fit starts here, and is drawn back here, as there are few photos to fit to.
START = np.array([0, 0, 0, 0, 1.2, 0.4, 0.3, 0, 0.3, 0.3, 0.5, 0, 0, 0.6, 1, 0.4, 0.2, 0.2])
PULL = 0.03
COMMON, HALF_DAMPED, DAMPING = (
    32,
    10,
    0.75,
)  # of the names' main directions: how many, which gets half of it, and the most
HOPELESS = 0.002  # added to each chance, for the photos that no place of the atlas is near
LEAST_SHARE = 0.1  # confidences are fitted where they matter


def photographers_of(folder):
    """A photo's is in the address of its Flickr page."""
    with (folder / "queries.csv").open(encoding="utf-8") as table:
        return np.array([row["source"].split("/")[4] for row in csv.DictReader(table)])


def halves(photographers):
    sizes, half = [0, 0], {}
    for name, photos in sorted(Counter(photographers).items(), key=lambda item: (-item[1], item[0])):
        half[name] = int(sizes[1] < sizes[0])
        sizes[half[name]] += photos
    return np.array([half[name] for name in photographers])


def common_directions(chart):
    names = chart.meanings.copy()
    for kind in np.unique(chart.kinds):
        names[chart.kinds == kind] -= names[chart.kinds == kind].mean(axis=0)
    spreads, directions = np.linalg.eigh(names.T @ names)
    damped = DAMPING * spreads[-COMMON:] / (spreads[-COMMON:] + spreads[-HALF_DAMPED])
    return np.float32(directions[:, -COMMON:] * np.sqrt(damped)).T


def fit_weights(chart, common, meanings, truths, photographers):
    """They make the truth likeliest at all scales. Each photographer counts alike, or a few trips would rule."""
    _, whose, photos_each = np.unique(photographers, return_inverse=True, return_counts=True)
    says = np.float32(1 / photos_each[whose] / len(photos_each))
    numbers = Fitted(meanings.mean(axis=0), common, *[np.empty(0)] * 3)
    prior, looks = prior_terms(chart, numbers.typical), look_terms(chart, telling(numbers, meanings) @ chart.meanings.T)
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
        slopes *= says[:, None]
        gradient, pulled = np.concatenate([prior @ slopes.sum(axis=0), looks @ slopes.ravel()]), weights - START
        return -np.log(right).sum(axis=0) @ says + PULL * pulled @ pulled, gradient + 2 * PULL * pulled

    weights = np.float32(minimize(loss, START, jac=True, method="L-BFGS-B", options={"maxfun": 30}).x)
    return numbers._replace(prior_weights=weights[: len(prior)], look_weights=weights[len(prior) :])


def beliefs(chart, numbers, meanings):
    prior = numbers.prior_weights @ prior_terms(chart, numbers.typical)
    for fits in telling(numbers, meanings) @ chart.meanings.T:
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
    parser = parser_for(__doc__, "world")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    queries, photographers, chart = read_set(options.world).queries, photographers_of(options.world), current_chart()
    meanings = meanings_of([query.path for query in queries], options.keep)
    truths, half = to_unit_vectors([query.position for query in queries]), halves(photographers)
    common = common_directions(chart)
    print(dict(Counter(row.kind for row in chart.rows)))

    outcomes, unseen, fits = [], {}, []
    for judged in (half == 0, half == 1):
        numbers = fit_weights(chart, common, meanings[~judged], truths[~judged], photographers[~judged])
        seen = [circles(chart, belief) for belief in beliefs(chart, numbers, meanings[~judged])]
        fits.append(numbers := numbers._replace(calibration=fit_calibration(chart, seen, truths[~judged])))
        for at, belief in zip(np.flatnonzero(judged), beliefs(chart, numbers, meanings[judged]), strict=True):
            unseen[at], best = circles(chart, belief), chart.rows[best_row(chart, belief)]
            guess = chosen_guesses(chart, unseen[at], numbers)[0]
            outcomes.append(Outcome(query=queries[at], best_guess=Position(best.latitude, best.longitude), guess=guess))
    countries = [country for _, country in divisions([outcome.query.position for outcome in outcomes])]
    commonest = Counter(countries).most_common(1)[0][0]
    elsewhere = [outcome for outcome, country in zip(outcomes, countries, strict=True) if country != commonest]
    for title, some in (("All photos", outcomes), (f"Outside {commonest}", elsewhere)):
        print(title, *(f"  {figure.label:<56}{figure}" for figure in score_guesses(some).values()), sep="\n")
    for band in calibration([o.guess.confidence for o in outcomes], [o.guess_is_right for o in outcomes]):
        print(f"First guesses of about {band.confidence:.0%}: {band.right}/{band.total} right")

    if options.write:
        averaged = Fitted(*(np.mean(parts, axis=0) for parts in zip(*fits, strict=True)))
        numbers = averaged._replace(calibration=fit_calibration(chart, list(unseen.values()), truths[list(unseen)]))
        np.savez(FITTED / current_world_model().name, **numbers._asdict())
        print(*(np.round(part, 2) for part in numbers[2:]))


if __name__ == "__main__":
    main()

"""Searches with a small square from the middle of each query's box, with its building in the collection and without."""

from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np

from benchmarks.buildings import building_of, collection_of, in_first_half, parser_for, right_names
from geo.evaluation.sets import PhotoSet, SetQuery, read_set
from search.common.geometry import Box
from search.formats.decode import decode
from search.vision.parameters import DETAILS
from search.vision.ranking.comparison import Cue

SIDES_PX = (160, 80, 48)
MARGIN = 1.25  # over the most that any stranger reached
FOREIGN_QUERIES = 40


class Outcome(NamedTuple):
    right: bool  # the first photo is verified, and shows the building
    wrong: bool  # some verified photo does not
    best_right: float  # blocks
    best_wrong: float
    cpu_ms: float


def main() -> None:
    parser = parser_for("details", __doc__)
    parser.add_argument("--strangers", type=Path, nargs="*", default=[], help="sets of other places")
    arguments = parser.parse_args()
    with collection_of(arguments) as photo_set:
        own = np.array([ask(query, public_only=False) for query in photo_set.queries], float)
        absent = np.array(without_their_buildings(photo_set), float)
        foreign = [query for folder in arguments.strangers for query in read_set(folder).queries[:FOREIGN_QUERIES]]
        others = np.array([ask(query, public_only=False, sides=(80,)) for query in foreign], float).reshape(-1, 5)
    own, absent = Outcome(*np.moveaxis(own, 2, 0)), Outcome(*np.moveaxis(absent, 2, 0))  # each (queries, sides)
    first, found, false = in_first_half(photo_set.queries), 0, 0
    for half in (first, ~first):
        chance = MARGIN * absent.best_wrong[~half].max()
        print(f"Chance, from {(~half).sum()} queries: {chance:.1f} blocks. Shipped: {DETAILS.chance_blocks}.")
        found += (own.best_right[half] > np.maximum(own.best_wrong[half], chance)).sum(axis=0)
        false += (absent.best_wrong[half] > chance).sum(axis=0)
    print(f"| Of {len(first)} | {' | '.join(f'{side} px' for side in SIDES_PX)} |\n|---|---|---|---|")
    for name, counts in {
        "Found": own.right.sum(axis=0),
        "With a wrong photo verified": own.wrong.sum(axis=0),
        "Verified, with the building taken out": absent.wrong.sum(axis=0),
        "Found by blocks alone, out of fold": found,
        "Passed with the building taken out, out of fold": false,
        "CPU ms": own.cpu_ms.mean(axis=0).round(),
    }.items():
        print(f"| {name} | {' | '.join(f'{count:.0f}' for count in counts)} |")
    print(f"Of {len(others)} squares of 80 px from other places, {others[:, 1].sum():.0f} had a verified match.")


def without_their_buildings(photo_set: PhotoSet) -> list[list[Outcome]]:
    """The strangers that are hardest to tell: the same town, in the same stone."""
    from search.models import Photo

    outcomes = {}
    for building in sorted({building_of(query) for query in photo_set.queries}):
        queries = [query for query in photo_set.queries if building_of(query) == building]
        Photo.objects.update(public=True)
        Photo.objects.filter(name__in=set().union(*map(right_names, queries))).update(public=False)
        outcomes |= {query: ask(query, public_only=True) for query in queries}
    return [outcomes[query] for query in photo_set.queries]


def ask(query: SetQuery, *, public_only: bool, sides: tuple[int, ...] = SIDES_PX) -> list[Outcome]:
    from search.engine.looking import is_detail
    from search.engine.searching import search
    from search.models import Photo

    data, outcomes = query.path.read_bytes(), []
    x, y = np.reshape(query.box or decode(data).region, (2, 2)).mean(axis=0).round()
    right_ids = list(Photo.objects.filter(name__in=right_names(query)).values_list("pk", flat=True))
    for side in sides:
        start = process_time()
        decoded = decode(data, box=Box(x - side / 2, y - side / 2, x + side / 2, y + side / 2))
        found = search(decoded.pixels, top=20, public_only=public_only, detail=is_detail(decoded))
        verified = [each.photo_id in right_ids for each in found.ranking if each.verified]
        blocks = np.nan_to_num(found.hits.cues[:, Cue.BLOCKS]) if found.hits else np.empty(0)
        best = (blocks[np.isin(found.hit_ids, right_ids) == kind].max(initial=0) for kind in (True, False))
        outcomes.append(Outcome(any(verified[:1]), not all(verified), *best, 1000 * (process_time() - start)))
    return outcomes


if __name__ == "__main__":
    main()

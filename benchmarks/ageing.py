"""Ages a set's queries into old prints, and counts how many are still located, by visearch and by COLMAP.

The set has no positions. So each building is put on a spot of its own, as is each photo that shows none of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.buildings import building_of, collection_of, parser_for
from benchmarks.old_prints import BADLY_FADED, SEPIA, aged
from benchmarks.table import markdown_table
from geo.evaluation.sets import PhotoSet, SetQuery, read_set
from search.common.geometry import Position, distance_m
from search.formats.decode import PREVIEW_SIDE, decode, encode_jpeg
from search.vision.parameters import CONFIDENCE

STATES = {
    "Unaltered": None,
    "Sepia": SEPIA,
    "Badly faded": BADLY_FADED,
    "Badly faded, not enlarged first": replace(BADLY_FADED, side_px=0),
}
SPOTS_APART, SCATTER = 0.02, 0.0001  # in degrees: about 2 km, and 10 m
RIGHT_M = 100
CANDIDATES = 3
COLMAP_INLIERS = 15  # its own least, for two photos to match


class Said(NamedTuple):
    located: bool
    places: list[Position]  # likeliest first


def main() -> None:
    parser = parser_for("ageing", __doc__)
    parser.add_argument("--references", type=int, metavar="N", help="search only N, of which half show the buildings")
    parser.add_argument("--vocabulary", type=Path, help="a COLMAP vocabulary tree, to run COLMAP too")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    photo_set = read_set(arguments.folder)
    references, spots = lay_out(photo_set, arguments.references, np.random.default_rng(arguments.seed))
    with collection_of(arguments, list(references)), TemporaryDirectory(prefix="visearch-benchmark-") as work:
        prints = list(write_prints(photo_set.queries, Path(work), arguments.seed))
        truths = [spots[building_of(query)] for query in photo_set.queries]
        rows = list(report("visearch", ask_visearch(references, prints), truths))
        if arguments.vocabulary:
            rows += report("COLMAP", ask_colmap(references, prints, Path(work), arguments.vocabulary), truths)
    header = "", "Prints", "Located", "Located wrongly", "Of those located unaltered: located", "Among three candidates"
    print(f"{markdown_table(header, rows)}\n\n{len(truths)} queries and {len(references):,} references.")


def lay_out(
    photo_set: PhotoSet, count: int | None, rng: np.random.Generator
) -> tuple[dict[Path, Position], dict[str, Position]]:
    """The positions of the references to search, and of the buildings."""
    shows: dict[Path, str] = {}
    for kind in ("junk", "hard", "easy"):  # a photo of two buildings goes to the one that it shows best
        shows |= {path: building_of(query) for query in photo_set.queries for path in getattr(query, kind)}
    paths = list(photo_set.references)
    paths = [paths[k] for k in rng.permutation(len(paths))]
    if count:
        clear = {path for query in photo_set.queries for path in query.easy | query.hard}
        by_building = defaultdict(list)
        for path in filter(clear.__contains__, paths):
            by_building[shows[path]].append(path)
        in_turn = list(filter(None, chain.from_iterable(zip_longest(*by_building.values()))))[: count // 2]
        paths = [*in_turn, *(path for path in paths if path not in shows)][:count]
    names = dict.fromkeys([*map(building_of, photo_set.queries), *(shows.get(path, path.name) for path in paths)])
    spots = {name: Position(k // 40 * SPOTS_APART, k % 40 * SPOTS_APART) for k, name in enumerate(names)}
    return {path: Position(*rng.normal(spots[shows.get(path, path.name)], SCATTER).tolist()) for path in paths}, spots


def write_prints(queries: list[SetQuery], folder: Path, seed: int) -> Iterator[Path]:
    """Of each query's box, in each of STATES in turn."""
    for state, wear in enumerate(STATES.values()):
        for number, query in enumerate(queries):
            pixels = decode(query.path.read_bytes(), box=query.box).pixels
            pixels = aged(pixels, wear, np.random.default_rng([seed, state, number])) if wear else pixels
            (path := folder / f"print-{state}-{number}.jpg").write_bytes(encode_jpeg(pixels, max_side=PREVIEW_SIDE))
            yield path


def ask_visearch(references: dict[Path, Position], prints: list[Path]) -> Iterator[Said]:
    from geo.review.unplaced import possibilities_in
    from search.engine.searching import search
    from search.models import Photo

    by_name = {path.name: position for path, position in references.items()}
    photos = list(Photo.objects.only("name"))
    for photo in photos:
        photo.public = photo.name in by_name
        photo.latitude, photo.longitude = by_name.get(photo.name, (None, None))
    Photo.objects.bulk_update(photos, ["public", "latitude", "longitude"])
    for path in prints:
        found = search(decode(path.read_bytes()).pixels, top=1, public_only=True)
        places = [each.location for each in possibilities_in(found, None)]
        located = bool(places) and places[0].confidence >= CONFIDENCE.located
        yield Said(located, [each.position for each in places])


def ask_colmap(references: dict[Path, Position], prints: list[Path], work: Path, vocabulary: Path) -> Iterator[Said]:
    from benchmarks.colmap_side import best_matches

    for ranking, inliers in best_matches(list(references), prints, work, vocabulary):
        places: list[Position] = []
        for position in map(references.__getitem__, ranking):
            if len(places) < CANDIDATES and all(distance_m(position, other) > RIGHT_M for other in places):
                places.append(position)
        yield Said(inliers >= COLMAP_INLIERS, places)


def report(engine: str, answers: Iterator[Said], truths: list[Position]) -> Iterator[tuple[str, ...]]:
    judged = []
    for said, truth in zip(answers, truths * len(STATES), strict=True):
        right = [distance_m(place, truth) <= RIGHT_M for place in said.places[:CANDIDATES]]
        judged.append((said.located and right[0], said.located and not right[0], any(right)))
    located, wrong, offered = np.moveaxis(np.reshape(judged, (len(STATES), len(truths), 3)), 2, 0)
    for k, state in enumerate(STATES):
        shares = (f"{kept.mean():.0%} ({kept.sum()})" for kept in (located[k, located[0]], offered[k, located[0]]))
        yield engine, state, str(located[k].sum()), str(wrong[k].sum()), *shares


if __name__ == "__main__":
    main()

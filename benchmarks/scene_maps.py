"""Measures scene maps beside plain search and the default ranking, on one thread.

The data folder must hold the retrieval set and nothing else, as `visearch evaluate SET --home HOME` leaves it.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from time import process_time

import django
import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import query_pixels
from benchmarks.processes import use_home
from geo.evaluation.metrics import average_precision
from geo.evaluation.sets import PhotoSet, read_set
from search.vision.catalogue import SHORTLIST, Catalogue, Hits
from search.vision.features.description import Description
from search.vision.indexing.segment import Segment
from search.vision.ranking.comparison import weigh_query
from search.vision.ranking.final import rank
from search.vision.ranking.fusion import fuse_channels
from search.vision.scenes.scene_map import scene_map

Ranker = Callable[[Description], list[int]]  # all photo ids, best first


@dataclass(frozen=True)
class SceneIndex:
    catalogue: Catalogue  # of scene maps, and of the photos that are in no view
    members: list[list[int]]  # the photo ids of each row
    vectors: dict[int, NDArray[np.float32]]  # of each photo

    def rank(self, query: Description) -> list[int]:
        """A scene returns all its photos, those that look most like the query first."""
        rows = search_plainly(self.catalogue, query)[0]
        scenes = (sorted(self.members[row], key=lambda i: -self.vectors[i] @ query.vector) for row in rows)
        return list(dict.fromkeys(chain(*scenes)))

    def verified(self, query: Description) -> set[int]:
        hits = search_plainly(self.catalogue, query)[1]
        return set(chain(*(self.members[row] for row in hits.rows[hits.verified])))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.scene_maps", description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("home", type=Path)
    arguments = parser.parse_args()
    photo_set = read_set(arguments.set)
    use_home(arguments.home.resolve())
    django.setup()
    from search.engine.describing import describe
    from search.engine.snapshot import current_snapshot
    from search.models import PhotoFile

    snapshot, paths = current_snapshot(), dict(PhotoFile.objects.values_list("photo_id", "path"))
    if not snapshot or not photo_set.is_retrieval or not set(paths.values()) <= photo_set.references.keys():
        parser.error("the data folder does not hold this retrieval set alone")
    # Both sides read their features from memory, so that neither pays for the database.
    stored = snapshot.catalogue.fetch(list(paths))
    photos = replace(snapshot.catalogue, fetch=lambda ids: {i: stored[i] for i in ids})
    start = process_time()
    scenes = index_scenes(photos, stored)
    maps = sum(len(members) > 1 for members in scenes.members)
    print(f"{maps} scene maps and {len(scenes.members) - maps} lone photos, built in {process_time() - start:.0f} s\n")

    methods: dict[str, tuple[Ranker, NDArray[np.float64]]] = {
        "Plain search": (lambda query: photos.ids[search_plainly(photos, query)[0]].tolist(), size_mb(photos)),
        "Scene maps": (scenes.rank, size_mb(scenes.catalogue)),
        "Expansion and diffusion (default)": (lambda query: rank_by_default(photos, query), size_mb(photos)),
        "Default, with verified scenes first": (
            lambda query: promote(rank_by_default(photos, query), scenes.verified(query)),
            size_mb(photos) + size_mb(scenes.catalogue),
        ),
    }
    queries = [describe(pixels) for pixels in query_pixels(photo_set)]
    print("| Method | mAP medium | mAP hard | CPU time a query, once described | Index | Features to verify by |")
    print("|---" * 6 + "|")
    for name, (ranker, (index_mb, features_mb)) in methods.items():
        ranker(queries[0])  # compiles the kernels
        start = process_time()
        rankings = [ranker(query) for query in queries]
        query_ms = 1000 * (process_time() - start) / len(queries)
        medium, hard = mean_precisions(photo_set, [[paths[i] for i in ranking] for ranking in rankings])
        print(f"| {name} | {medium:.1f} | {hard:.1f} | {query_ms:.0f} ms | {index_mb:.0f} MB | {features_mb:.0f} MB |")


def index_scenes(photos: Catalogue, stored: dict[int, Description]) -> SceneIndex:
    from geo.models import ViewCluster

    maps, members = [], []
    for view in ViewCluster.objects.visible(public_only=False):
        members.append([member.photo_id for member in view.members.all()])
        homographies = [member.matrix for member in view.members.all()]
        maps.append(scene_map([stored[i] for i in members[-1]], homographies, photos.codebook.sift))
    for lone in sorted(stored.keys() - set(chain(*members))):
        members.append([lone])
        maps.append(stored[lone])
    catalogue = replace(
        photos,
        segments=[Segment.build(range(len(maps)), maps, photos.codebook)],
        positions=np.full((len(maps), 2), np.nan),
        fetch=lambda rows: {row: maps[row] for row in rows},
    )
    return SceneIndex(catalogue, members, {photo_id: photo.vector for photo_id, photo in stored.items()})


def search_plainly(catalogue: Catalogue, query: Description) -> tuple[list[int], Hits]:
    """Every row: the shortlist as verification orders it, then the rest as the three channels do."""
    weighed = weigh_query(query, catalogue.confusers)
    rows = fuse_channels(catalogue.score(catalogue.probe(weighed)), len(catalogue.ids))
    hits = catalogue.verify(weighed, rows[:SHORTLIST])
    return [*hits.rows.tolist(), *rows[SHORTLIST:].tolist()], hits


def rank_by_default(photos: Catalogue, query: Description) -> list[int]:
    from search.engine.matching import edges_of

    everything, by_id = np.ones(len(photos.ids), np.bool_), np.argsort(photos.ids)

    def edges(rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        found = edges_of(photos.ids[rows].tolist())
        return by_id[np.searchsorted(photos.ids, found[:, :2], sorter=by_id)], found[:, 2]

    ranking = rank(photos, query, photos.find(query, everything, SHORTLIST), everything, edges, len(photos.ids))
    return list(photos.ids[ranking.rows].tolist())


def promote(ranking: list[int], chosen: set[int]) -> list[int]:
    return sorted(ranking, key=lambda photo_id: photo_id not in chosen)


def size_mb(catalogue: Catalogue) -> NDArray[np.float64]:
    """Of the inverted files and vectors, and of the features."""
    files = [file for segment in catalogue.segments for file in (segment.sift, segment.patches)]
    arrays = [
        *(segment.vectors.exact for segment in catalogue.segments),
        *chain(*(vars(file).values() for file in files)),
    ]
    features = catalogue.fetch(catalogue.ids.tolist()).values()
    return np.array([sum(array.nbytes for array in arrays) / 1e6, sum(len(each.to_bytes()) for each in features) / 1e6])


def mean_precisions(photo_set: PhotoSet, rankings: list[list[Path]]) -> tuple[float, float]:
    pairs = list(zip(photo_set.queries, rankings, strict=True))
    medium = [average_precision(ranking, q.easy | q.hard, q.junk) for q, ranking in pairs if q.easy | q.hard]
    hard = [average_precision(ranking, q.hard, q.easy | q.junk) for q, ranking in pairs if q.hard]
    return 100 * float(np.mean(medium)), 100 * float(np.mean(hard))


if __name__ == "__main__":
    main()

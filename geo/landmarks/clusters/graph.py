"""The collection as arrays: which photos there are, where, and which match."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from django.db.models import QuerySet
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csr_array

from geo.landmarks.clusters.strength import strong_edges
from geo.landmarks.clusters.views import Indices, Mask
from search.common.chunks import id_list
from search.models import Edge, Photo


@dataclass(frozen=True)
class Graph:
    ids: Indices  # (N,) ascending
    positions: NDArray[np.float64]  # (N, 2), NaN where unknown
    public: Mask
    links: csr_array  # (N, N) inliers, symmetric

    def indices(self, ids: ArrayLike) -> Indices:
        """-1 for a photo that is not here."""
        return _find(self.ids, np.asarray(ids, np.int64))

    def part(self, members: Indices) -> "Graph":
        """These ascending indices alone, at a cost that does not depend on the size of the whole."""
        rows = coo_array(self.links[members])
        columns = _find(members, rows.col)
        inside = columns >= 0
        links = csr_array((rows.data[inside], (rows.row[inside], columns[inside])), shape=(len(members), len(members)))
        return Graph(self.ids[members], self.positions[members], self.public[members], links)


def unlinked_graph(photos: QuerySet[Photo]) -> Graph:
    rows = photos.order_by("pk").values_list("pk", "latitude", "longitude", "public")
    table = np.array(list(rows), np.float64).reshape(-1, 4)
    return Graph(table[:, 0].astype(np.int64), table[:, 1:3], table[:, 3] > 0, csr_array((len(table), len(table))))


def load_graph() -> Graph:
    return linked_graph(Photo.objects.all(), strong_edges())


def graph_of(photo_ids: Iterable[int]) -> Graph:
    ids = id_list(photo_ids)
    return linked_graph(Photo.objects.filter(pk__in=ids), strong_edges().filter(a__in=ids))


def linked_graph(among: QuerySet[Photo], links: QuerySet[Edge]) -> Graph:
    photos = unlinked_graph(among)
    ids = photos.ids
    rows = links.values_list("a_id", "b_id", "inliers")
    edges = np.fromiter(chain.from_iterable(rows.iterator()), np.int64).reshape(-1, 3)
    ends = _find(ids, edges[:, :2])
    known = (ends >= 0).all(axis=1)  # a photo may have been linked between the two reads
    one_way = csr_array((edges[known, 2], (ends[known, 0], ends[known, 1])), shape=(len(ids), len(ids)))
    return Graph(ids, photos.positions, photos.public, csr_array(one_way + one_way.T))


def _find(ascending: Indices, wanted: NDArray[np.integer]) -> Indices:
    first = np.searchsorted(ascending, wanted)
    return np.where(np.searchsorted(ascending, wanted, side="right") > first, first, -1)

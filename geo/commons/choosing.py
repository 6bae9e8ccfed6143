"""Which photos to take when an area has more than the cap."""

import math
from collections import defaultdict
from collections.abc import Sequence

from geo.bounds import DEGREE_M
from geo.models import CommonsFile

SPOT_M = 100


def in_order_of_use(files: Sequence[CommonsFile]) -> list[CommonsFile]:
    """The listed ones of `files`, so that any cap covers the area and still gives busy spots more.

    A spot's share grows as the square root of its photos. Those already taken count against it.
    """
    spots = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.state == CommonsFile.State.LISTED, file.pk)):
        row = round(file.latitude * DEGREE_M / SPOT_M)
        level = math.cos(math.radians(row * SPOT_M / DEGREE_M))
        spots[row, round(file.longitude * level * DEGREE_M / SPOT_M)].append(file)
    turns = [((turn + 0.5) / math.sqrt(len(spot)), file) for spot in spots.values() for turn, file in enumerate(spot)]
    turns.sort(key=lambda pair: (pair[0], pair[1].pk))
    return [file for _, file in turns if file.state == CommonsFile.State.LISTED]

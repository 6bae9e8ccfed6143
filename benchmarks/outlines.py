"""Measures the outlines of whole query photos against their boxes, choosing the growth on the other buildings."""

from functools import partial
from itertools import product
from time import process_time
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.buildings import building_of, collection_of, in_first_half, parser_for
from geo.evaluation.sets import SetQuery
from search.formats.decode import Decoded, decode
from search.vision.scenes.silhouettes import GROWTH, Growth, silhouettes

CHOICES = [Growth(agreeing_share=a, min_likeness=b) for a, b in product((0.4, 0.75), (0.0, 0.07, 0.14))]


def main() -> None:
    with collection_of(parser_for("outlines", __doc__).parse_args()) as photo_set:
        table = np.array([measure(query) for query in photo_set.queries])  # (queries, choices, figures)
    first, held_out = in_first_half(photo_set.queries), np.empty_like(table[:, 0])
    for half in (first, ~first):
        best = int(table[~half, :, :2].mean(axis=(0, 2)).argmax())
        held_out[half] = table[half, best]
        print(f"Chosen on {(~half).sum()} queries: {CHOICES[best]}")
    buildings = np.array([building_of(query) for query in photo_set.queries])
    print("| Queries | IoU of the outline | IoU of its bounding box | Box covered | CPU ms |\n|---|---|---|---|---|")
    rows = {"All, out of fold": held_out, "All, as shipped": table[:, CHOICES.index(GROWTH)]}
    for name, figures in (rows | {name: held_out[buildings == name] for name in np.unique(buildings)}).items():
        print(f"| {name} ({len(figures)}) |", " | ".join(f"{each:.2f}" for each in np.median(figures, axis=0)), "|")


def measure(query: SetQuery) -> list[list[float]]:
    from geo.locate.locating import answer_from
    from geo.locate.outlines import outline_landmarks
    from search.engine.searching import search

    decoded = decode(query.path.read_bytes())
    found = search(decoded.pixels, top=20, public_only=False)
    answer, figures = answer_from(found, decoded, name="", public_only=False, top=20), []
    for growth in CHOICES:
        start = process_time()
        with patch("geo.locate.outlines.silhouettes", partial(silhouettes, growth=growth)):
            outlines = outline_landmarks(answer, found, decoded, public_only=False, drawn=True)
        spent_ms = 1000 * (process_time() - start)
        figures.append([*overlaps(outlines[0].points if outlines else [], query, decoded), spent_ms])
    return figures


def overlaps(points: list[list[float]], query: SetQuery, decoded: Decoded) -> list[float]:
    """No outline overlaps nothing."""
    if not points or not query.box:
        return [0, 0, 0]
    corners = np.round(np.multiply(points, (decoded.width, decoded.height))).astype(np.int32)
    box, polygon, bounds = np.zeros((3, decoded.height, decoded.width), np.uint8)
    x1, y1, x2, y2 = map(round, query.box)
    box[y1:y2, x1:x2] = 1
    cv2.fillPoly(polygon, [corners], 1)
    cv2.rectangle(bounds, cv2.boundingRect(corners), 1, cv2.FILLED)
    return [*((each & box).sum() / (each | box).sum() for each in (polygon, bounds)), (polygon & box).sum() / box.sum()]


if __name__ == "__main__":
    main()

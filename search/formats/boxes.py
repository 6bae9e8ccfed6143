"""The region of a photo that a query is restricted to."""

import math
import re

from search.common.errors import UnreadableInput
from search.common.geometry import Box


def parse_box(text: str) -> Box:
    try:
        box = Box(*map(float, re.split(r"\s*[,;]\s*|\s+", text.strip("[]() \t\r\n"))))
    except (TypeError, ValueError):
        raise UnreadableInput("A box is four numbers of pixels, X1,Y1,X2,Y2, such as 100,50,400,300.") from None
    _check_corners(box)
    return box


def clip_box(box: Box, width: int, height: int) -> Box:
    """The whole pixels that lie inside both the box and the photo."""
    _check_corners(box)
    if box.x1 >= width or box.y1 >= height or box.x2 <= 0 or box.y2 <= 0:
        raise UnreadableInput(f"The box lies outside the photo, which is {width} × {height} pixels.")
    left, top = math.ceil(max(box.x1, 0)), math.ceil(max(box.y1, 0))
    right, bottom = math.floor(min(box.x2, width)), math.floor(min(box.y2, height))
    if left >= right or top >= bottom:
        raise UnreadableInput("The box holds no whole pixel. Give it in pixels, not as fractions of the photo.")
    return Box(left, top, right, bottom)


def _check_corners(box: Box) -> None:
    if not all(map(math.isfinite, box)):
        raise UnreadableInput("The corners of a box must be finite numbers.")
    if box.x1 >= box.x2 or box.y1 >= box.y2:
        raise UnreadableInput("The box is empty or reversed: X2 must be greater than X1, and Y2 greater than Y1.")

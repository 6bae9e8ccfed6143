"""What someone typed to name a place."""

from contextlib import suppress

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.coordinates import parse_position, split_pair
from search.formats.text import tidy

MAX_QUERY = 200


def read_place_query(text: str) -> tuple[str, Position | None]:
    """The text made tidy, and its position if it is a latitude and a longitude."""
    text = tidy(text)
    if not 0 < len(text) <= MAX_QUERY:
        raise UnreadableInput(f"Give the name of a place, in at most {MAX_QUERY} characters.")
    with suppress(UnreadableInput):
        return text, parse_position(*split_pair(text))
    return text, None

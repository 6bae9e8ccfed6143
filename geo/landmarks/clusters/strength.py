"""Which matches may join photos into a landmark."""

from search.models.index import Edge, EdgeQuerySet
from search.vision.parameters import SCORING

STRONG_INLIERS = 12
STRONG_ODDS = SCORING.verified_odds + 0.5  # a wrong member stays on show, whereas a doubtful one left out costs little


def strong_edges() -> EdgeQuerySet:
    """The matching graph also keeps doubtful pairs, which help ranking but must not join two subjects."""
    return Edge.objects.filter(inliers__gte=STRONG_INLIERS, odds__gt=STRONG_ODDS)


def is_strong(inliers: int, odds: float) -> bool:
    return inliers >= STRONG_INLIERS and odds > STRONG_ODDS

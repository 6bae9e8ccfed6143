"""One query's answer beside its truth. It needs no database, so another engine's answers are judged alike."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from geo.evaluation.metrics import average_precision
from geo.evaluation.sets import SetQuery
from search.geometry import Position, distance_m

NEAR_M = 25
RIGHT_M = 100


@dataclass(frozen=True, kw_only=True)
class Outcome:
    query: SetQuery
    ranking: list[Path] = field(default_factory=list)
    located: bool = False
    recognised: bool = False
    best_guess: Position | None = None
    position: Position | None = None  # the answer, when it is `located` or `likely`
    radius_m: float = 0
    confidence: float = 0
    name: str | None = None
    article_url: str | None = None

    @property
    def error_m(self) -> float:
        return self._from_truth_m(self.position)

    @property
    def guess_error_m(self) -> float:
        return self._from_truth_m(self.best_guess)

    @property
    def right(self) -> bool:
        return self.error_m <= RIGHT_M

    @property
    def medium_precision(self) -> float | None:
        """None when the query has no positives."""
        positives = self.query.easy | self.query.hard
        return average_precision(self.ranking, positives, self.query.junk) if positives else None

    @property
    def hard_precision(self) -> float | None:
        query = self.query
        return average_precision(self.ranking, query.hard, query.junk | query.easy) if query.hard else None

    def _from_truth_m(self, position: Position | None) -> float:
        if position is None or self.query.position is None:
            return math.inf
        return float(distance_m(position, self.query.position))

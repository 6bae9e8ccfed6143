"""A small detail is sought in the pixels of many hits, since features of whole photos say little about it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from search.vision.features.description import Description
from search.vision.matching.blocks import Grey
from search.vision.matching.details import Detail, match_detail
from search.vision.parameters import DETAILS, SCORING
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.comparison import Cue
from search.vision.threads import together


def detail_look(query: Description, grey: Grey, hits: Hits, grey_of: Callable[[int], Grey | None]) -> Hits:
    """The hits ordered again, those that hold the detail beyond chance being scored by that alone if it is more."""
    comparable = np.flatnonzero(~np.isnan(hits.cues[:, Cue.SIMILARITY]))
    if not len(comparable):
        return hits
    detail, cues, odds, matches = Detail.of(query, grey), hits.cues.copy(), hits.odds.copy(), list(hits.matches)

    def look_at(chosen: NDArray[np.intp]) -> None:
        for k in chosen:
            if (pixels := grey_of(int(hits.rows[k]))) is not None:
                found, homography = match_detail(detail, hits.photos[k], pixels, matches[k])
                cues[k, Cue.BLOCKS] = np.fmax(cues[k, Cue.BLOCKS], found.strength)
                if (over_chance := found.strength / DETAILS.chance_blocks) > 1:
                    odds[k] = max(odds[k], SCORING.verified_odds + DETAILS.odds_per_doubling * np.log2(over_chance))
                    matches[k] = replace(matches[k], homography=homography)

    chosen = comparable[: DETAILS.photos_once_found if hits.verified.any() else DETAILS.photos]
    together(lambda: look_at(chosen[::2]), lambda: look_at(chosen[1::2]))
    return replace(hits, odds=odds, cues=cues, matches=matches).best_first()

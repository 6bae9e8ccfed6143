"""Everything that can be tuned in a query, in the order in which a query meets it.

Odds are log-odds. Lengths in a picture are fractions of its longer side. What stored features depend on is not here
but in `features/`, and the shapes that kernels are compiled for stand beside those kernels.
"""

# ruff: noqa: RUF009 - the defaults are tuples

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """Which of a query's features count."""

    min_keypoints: int = 8  # with fewer, the photo has too little detail
    burst_bits: int = 45  # features of one photo that are closer than this are repeats
    max_burst: int = 6
    min_overlay_matches: int = 6  # that have not moved, to make a watermark, stamp or frame
    large_overlay: float = 0.1  # of the patches


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that one pass over the index reads, so that its time stops growing with the collection."""

    vectors: int = 8000
    sift_postings: int = 3_000_000
    patch_postings: int = 5_000_000


class Channels(NamedTuple):
    vector: float
    sift: float
    patches: float


@dataclass(frozen=True, kw_only=True)
class Shortlisting:
    photos: int = 120  # whose patches are matched with the query's
    finalists: int = 60  # of those, the ones whose SIFT features are too
    from_outside_hint: int = 30  # never shown, but they reveal which matches could be anywhere
    words_per_feature: int = 3
    channel_weights: Channels = Channels(vector=1.0, sift=0.5, patches=1.0)
    rank_offset: int = 20


@dataclass(frozen=True, kw_only=True)
class Matching:
    max_sift_bits: int = 72  # between two features that match
    max_patch_bits: int = 200
    max_error: float = 0.01  # a match further than this from the fitted geometry is an outlier
    full_support: int = 8  # neighbouring patches that agree, for a patch match to count in full
    full_strength: float = 4.0  # in the Hough pyramid, for a SIFT match to count in full


@dataclass(frozen=True, kw_only=True)
class Rivalry:
    """A match counts by how far it beats the same feature's matches at other places."""

    same_place_m: float = 200.0
    same_place_similarity: float = 0.7  # of global vectors; decides when a position is missing
    excused_places: int = 4  # that may match a feature too: geotags can be wrong, and towers are seen from afar
    min_places: int = 3  # for any of them to count as rivals
    max_unlikeness: float = 0.7  # of global vectors
    full_sift_lead_bits: int = 12
    full_patch_lead_bits: int = 25


class PairTerms(NamedTuple, Generic[T]):
    """What goes into the odds that two photos show one place: either the terms or their coefficients."""

    constant: T
    patches: T
    inliers: T
    distinctive_inliers: T
    agreement: T
    patches_among_few: T
    few_places: T
    variety: T  # how unlike the query the other places are
    lead_in_variety: T
    patches_in_variety: T
    lead: T  # of the global vector, over other places


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """benchmarks/fit_scoring.py fits the coefficients."""

    with_model: PairTerms[float] = PairTerms(
        constant=-4.32,
        patches=4.17,
        inliers=1.1,
        distinctive_inliers=0.98,
        agreement=-1.02,
        patches_among_few=0.73,
        few_places=-0.71,
        variety=4.42,
        lead_in_variety=25.91,
        patches_in_variety=-6.63,
        lead=-4.83,
    )
    by_sift_alone: PairTerms[float] = PairTerms(*[0.0] * len(PairTerms._fields))._replace(
        constant=-6.9, inliers=2.01, distinctive_inliers=1.54, agreement=0.3, few_places=1.7
    )
    aligned_inliers: int = 5
    plausible_odds: float = -0.7  # enough for an edge of the graph, or for a photo that its neighbours bear out
    verified_odds: float = 0.3  # enough for one photo by itself


@dataclass(frozen=True, kw_only=True)
class Turning:
    """When a photo is tried again on its side, straightened or mirrored."""

    sure_odds: float = 2.0  # with a match this good, it is not
    lead_odds: float = 1.0  # that the second try needs over the first
    min_tilt_degrees: float = 17  # upright SIFT copes with less
    glance_patches: int = 64
    glance_photos: int = 12
    glance_inliers: int = 10


@dataclass(frozen=True, kw_only=True)
class Expanding:
    photos: int = 5
    keypoints_each: int = 150
    patches_each: int = 100


@dataclass(frozen=True, kw_only=True)
class Diffusing:
    seed_margin_odds: float = 1.5  # with nothing verified, hits this close to the best one start it
    onward_chance: float = 0.95  # that a walk from the query takes another step
    hops: int = 3
    max_photos: int = 400
    max_edge_weight: float = 2.5  # or near-copies would keep all that reaches them to themselves


@dataclass(frozen=True, kw_only=True)
class Ordering:
    """The order of the similar photos that are not verified."""

    floor_odds: float = -2.0  # below this, verification says no more than never having been tried
    cold: float = 0.002  # the heat of a photo that the graph does not reach
    odds_weight: float = 0.3
    vector_weight: float = 5.0
    words_weight: float = 0.05  # per standard deviation of either inverted file's score


class PlaceTerms(NamedTuple):
    """What goes into the odds that a place is right to 100 m: either the terms or their coefficients."""

    constant: float
    strength: float
    rival_strength: float
    few_places: float


@dataclass(frozen=True, kw_only=True)
class Voting:
    voters: int = 80
    cluster_m: float = 50.0  # photos this close vote together
    other_place_m: float = 150.0  # further than this from a place, a photo speaks for another one
    max_places: int = 4
    copy_similarity: float = 0.975  # of global vectors
    copy_shift: float = 0.01  # photos that the query maps onto alike, within this, are copies
    coefficients: PlaceTerms = PlaceTerms(constant=0.69, strength=1.82, rival_strength=-0.96, few_places=-2.86)


@dataclass(frozen=True, kw_only=True)
class Confidence:
    located: float = 0.75
    likely: float = 0.4
    runner_up: float = 0.12
    most: float = 0.99
    most_for_guess: float = 0.7  # without geometry, appearance is a good guess and no more
    most_when_blind: float = 0.35  # with neither, as when the model is missing, it is no guess at all
    guess_places: int = 12  # the likest of fewer places than this is a poorer guess


@dataclass(frozen=True, kw_only=True)
class Radius:
    base_m: float = 30.0
    guess_m: float = 60.0  # added as the confidence falls to nothing
    shared_geotag_photos: int = 4  # this many on one exact spot mark a building or a town, not a camera
    shared_geotag_m_each: float = 25.0
    max_shared_geotag_m: float = 2000.0


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Once the place is settled, being near it or far from it tips the doubtful matches."""

    beside_m: float = 100.0  # further off, a doubtful match may well be the like building next door
    nearby_odds: float = 1.5
    wrong_geotag_m: float = 500.0  # a verified photo may be well down the street, but not this far
    wrong_geotag_odds: float = 3.0  # most geotags are right, so it takes a strong match to say that one is not


WEIGHING = Weighing()
BUDGET = Budget()
SHORTLISTING = Shortlisting()
MATCHING = Matching()
RIVALRY = Rivalry()
SCORING = Scoring()
TURNING = Turning()
EXPANDING = Expanding()
DIFFUSING = Diffusing()
ORDERING = Ordering()
VOTING = Voting()
CONFIDENCE = Confidence()
RADIUS = Radius()
ROLES = Roles()

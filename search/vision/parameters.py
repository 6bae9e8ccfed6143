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
    full_scenery: float = 0.3  # the share of a picture that it must fill, for the global vector to count in full
    copy_similarity: float = 0.975  # of global vectors: above it, two photos are one picture


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that one pass over the index reads, so that its time stops growing with the collection."""

    vectors: int = 8000
    sift_postings: int = 6_000_000
    patch_postings: int = 4_000_000


class Channels(NamedTuple):
    vector: float
    sift: float
    patches: float


@dataclass(frozen=True, kw_only=True)
class Shortlisting:
    photos: int = 120  # whose patches are matched with the query's
    finalists: int = 60  # of those, the ones whose SIFT features are too
    inside_hint: int = 40  # finalists more, the likeliest there
    easy_inliers: int = 60  # with the likeliest photo, for a query to need fewer of both
    easy_photos: int = 60
    easy_finalists: int = 30
    words_per_feature: int = 3
    channel_weights: Channels = Channels(vector=1.0, sift=0.5, patches=1.0)
    rank_offset: int = 20


@dataclass(frozen=True, kw_only=True)
class Matching:
    max_sift_bits: int = 72  # between two features that match
    max_patch_bits: int = 200
    max_error: float = 0.01  # a match further than this from the fitted geometry is an outlier
    full_support: int = 8  # neighbouring patches that agree, for a patch match to count in full


@dataclass(frozen=True, kw_only=True)
class Rivalry:
    """A match counts by how far it beats the same feature's matches at other places."""

    same_place_m: float = 200.0
    same_place_similarity: float = 0.55  # of global vectors; decides when a position is missing
    excused_places: int = 4  # that may match a feature too: geotags can be wrong, and towers are seen from afar
    min_places: int = 3  # for any of them to count as rivals
    max_unlikeness: float = 0.7  # of global vectors
    usual_inliers: int = 5  # that a rival place reaches
    max_crowding: float = 2.5  # times that
    full_sift_lead_bits: int = 12
    full_patch_lead_bits: int = 40
    common_patches: int = 3  # the nearest of those that ship, whose mean distance any place could reach


@dataclass(frozen=True, kw_only=True)
class Looking:
    """The second look, which matches the best hits again from their pixels."""

    decisive_inliers: int = 40  # or blocks: once the best hit is verified by so many, no more are looked at
    hopeless_odds: float = -4.0
    photos: int = 6
    first_photos: int = 2  # of those; the rest are spared if one of these is decisive
    aligning_inliers: int = 10  # with fewer, patches help to align the photos
    aligning_support: int = 3
    aligning_error: float = 0.05
    min_side_px: int = 192
    max_side_px: int = 680
    max_enlargement: float = 2.0
    min_correlation: float = 0.25  # for a block to count at all; at twice this it counts in full
    full_lead: float = 0.2  # in correlation, over the block's best other place
    max_slip_cells: int = 2  # between the shifts of two neighbours that agree


@dataclass(frozen=True, kw_only=True)
class Chance:
    """What photos of other places reach. A verified match has more of one, or in shares of the two together."""

    inliers: float = 9.0
    blocks: float = 5.0
    familiar_similarity: float = 0.45  # to a commonplace vector. Below it, with no rival place, a match must beat
    twin_inliers: float = 24.0  # what a building of the same design reaches
    twin_inliers_spread: float = 4.0  # for each unit of odds


class PairTerms(NamedTuple, Generic[T]):
    """What goes into the odds that two photos show one place: either the terms or their coefficients."""

    constant: T
    patches: T
    inliers: T
    distinctive_inliers: T
    crowding: T
    blocks: T  # of a second look
    variety: T  # how unlike the query other places are
    lead_in_variety: T  # of the global vector, over other places


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """benchmarks/fit_scoring.py fits the coefficients."""

    with_model: PairTerms[float] = PairTerms(
        constant=-5.6,
        patches=5.34,
        inliers=0.62,
        distinctive_inliers=1.7,
        crowding=-6.4,
        blocks=1.64,
        variety=1.68,
        lead_in_variety=6.79,
    )
    by_sift_alone: PairTerms[float] = PairTerms(
        constant=-7.14,
        patches=0.0,
        inliers=3.46,
        distinctive_inliers=3.18,
        crowding=-5.55,
        blocks=0.0,
        variety=0.0,
        lead_in_variety=0.0,
    )
    aligned_inliers: int = 5  # fewer outline nothing
    plausible_odds: float = -0.7  # enough for an edge of the graph, or for a photo that its neighbours bear out
    verified_odds: float = 1.5  # enough for one photo by itself
    # A match that only just beats chance needs better odds than those, and an overwhelming one less.
    times_chance: tuple[float, ...] = (1.0, 2.0, 6.0, 12.0)
    more_odds_needed: tuple[float, ...] = (2.5, 0.0, 0.0, -1.0)


@dataclass(frozen=True, kw_only=True)
class Details:
    """A query that is a small part of a scene. benchmarks/details.py measures what chance gives."""

    max_share: float = 0.3  # of its photo's longer side
    max_side_px: int = 200  # a picture as small as this may have been cut out already
    photos: int = 40
    photos_once_found: int = 6  # when one of them is verified already
    sizes_tried: int = 2
    aligning_error: float = 0.06  # in the detail's longer sides
    chance_blocks: float = 14.0  # every place and size is tried, and windows of one make reach 11
    odds_per_doubling: float = 1.5


@dataclass(frozen=True, kw_only=True)
class Turning:
    """When a photo is tried again on its side, straightened, mirrored or restored."""

    sure_odds: float = 2.0  # with a match this good, it is not
    lead_odds: float = 1.0  # that the second try needs over the first
    min_tilt_degrees: float = 17  # upright SIFT copes with less
    glance_patches: int = 64
    glance_photos: int = 12
    glance_inliers: int = 10
    unworn_odds: float = 8.0  # with no match this good, a photo in one colour is restored as an old print
    beyond_mount_inliers: int = 20  # the mounts of two prints reach 14
    restored_lead_odds: float = 0.5


@dataclass(frozen=True, kw_only=True)
class Expanding:
    photos: int = 5
    keypoints_each: int = 150


@dataclass(frozen=True, kw_only=True)
class Diffusing:
    seed_odds: float = 0.3  # hits above this start it
    seed_margin_odds: float = 1.5  # and so do those this close to the best one
    onward_chance: float = 0.95  # that a walk from the query takes another step
    hops: int = 3
    max_photos: int = 400
    max_edge_weight: float = 2.5  # or near-copies would keep all that reaches them to themselves


@dataclass(frozen=True, kw_only=True)
class Ordering:
    """The order of the similar photos that are not verified."""

    contenders: int = 2000  # the best of the second search; beyond the graph's reach, no others are put in order
    floor_odds: float = -2.0  # below this, verification says no more than never having been tried
    cold: float = 0.002  # the heat of a photo that the graph does not reach
    odds_weight: float = 0.3
    vector_weight: float = 5.0
    words_weight: float = 0.05  # with no model, per standard deviation of the score by SIFT
    lesson_photos: int = 400  # the best so far, from which it is learnt what tells the subject from its look-alikes
    full_heat: float = 0.2  # for one of them to count fully as the subject
    lesson_ridge: float = 4.0
    lesson_weight: float = 12.0


class PlaceTerms(NamedTuple):
    """What goes into the odds that a place is right to 100 m: either the terms or their coefficients."""

    constant: float
    strength: float
    rival: float  # the strongest other place's strength, as a share of this one's
    rival_blocks: float  # the most that a second look found at another place: many, where streets are built alike
    geometry: float
    patches: float
    crowding: float
    variety: float


@dataclass(frozen=True, kw_only=True)
class Voting:
    voters: int = 80
    cluster_m: float = 50.0  # photos this close vote together
    rival_m: float = 100.0  # further than this from a place, a photo speaks against it
    other_place_m: float = 150.0  # further than this from a place, a photo speaks for another one
    max_places: int = 4
    copy_shift: float = 0.01  # photos that the query maps onto alike, within this, are copies
    coefficients: PlaceTerms = PlaceTerms(
        constant=0.48,
        strength=0.44,
        rival=-1.81,
        rival_blocks=-1.15,
        geometry=1.2,
        patches=0.74,
        crowding=-1.48,
        variety=-1.32,
    )


@dataclass(frozen=True, kw_only=True)
class Confidence:
    located: float = 0.8
    likely: float = 0.5
    likely_unverified: float = 0.65  # a look-alike needs more: how many queries are strangers is never known
    runner_up: float = 0.12
    most: float = 0.99
    most_for_guess: float = 0.79  # with no verified match
    most_for_poor_guess: float = 0.49  # with no model either, or as the likest of few places
    few_places: int = 8
    most_per_strength: float = 2.0  # a place with no rival still needs votes


@dataclass(frozen=True, kw_only=True)
class Radius:
    base_m: float = 30.0
    guess_m: float = 60.0  # added as the confidence falls to nothing
    shared_geotag_photos: int = 4  # this many on one exact spot mark a building or a town, not a camera
    shared_geotag_m_each: float = 25.0
    max_shared_geotag_m: float = 2000.0
    wrong_geotag_m: float = 500.0  # a verified photo may be well down the street, but not this far outside the radius


WEIGHING = Weighing()
BUDGET = Budget()
SHORTLISTING = Shortlisting()
MATCHING = Matching()
RIVALRY = Rivalry()
LOOKING = Looking()
CHANCE = Chance()
SCORING = Scoring()
DETAILS = Details()
TURNING = Turning()
EXPANDING = Expanding()
DIFFUSING = Diffusing()
ORDERING = Ordering()
VOTING = Voting()
CONFIDENCE = Confidence()
RADIUS = Radius()

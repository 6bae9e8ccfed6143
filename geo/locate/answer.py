"""What the product says about one photo, in values and in words. Pages, the API and commands all present this."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import msgspec

from geo.guess.guesses import Guess
from geo.places.atlas.addresses import Address, address_of
from geo.places.naming.references import LandmarkName, Reference
from search.common.geometry import Position
from search.models import Photo

TURNS = {
    "left": "It matched only after a quarter turn to the left.",
    "right": "It matched only after a quarter turn to the right.",
    "straightened": "It matched only after being straightened.",
    "restored": "It looks like an old print, so it was searched without its mount, scratches and fading.",
    "upside_down": "It matched only after being turned upside down.",
    "mirrored": "It matched only as a mirror image, which is how many phones save selfies.",
}


class Status(StrEnum):
    LOCATED = "located"  # verified by geometry
    LIKELY = "likely"  # a labelled guess
    UNKNOWN = "unknown"
    ERROR = "error"


class Reason(StrEnum):
    """Why a place is not known."""

    EMPTY_COLLECTION = "empty_collection"
    NOTHING_IN_HINT = "nothing_in_hint"
    TOO_LITTLE_DETAIL = "too_little_detail"
    NO_MATCH = "no_match"
    MATCHES_HAVE_NO_POSITION = "matches_have_no_position"
    SEVERAL_PLACES = "several_places"
    PLACE_IN_DOUBT = "place_in_doubt"


class Role(StrEnum):
    """The part that a similar photo plays in the estimate."""

    SUPPORTS = "supports"  # verified, and inside the winning cluster
    WRONG_GEOTAG = "wrong_geotag"  # verified, but tagged far from the winning cluster
    NO_POSITION = "no_position"  # verified, with no position to vote for
    LOOKALIKE = "lookalike"  # not verified, or no cluster won


@dataclass(frozen=True, kw_only=True)
class Location:
    latitude: float
    longitude: float
    radius_m: float
    confidence: float
    name: str = ""  # of a runner-up, from the photos taken there

    @property
    def position(self) -> Position:
        return Position(self.latitude, self.longitude)

    @property
    def address(self) -> Address | None:
        return address_of(self.position)


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Where the photo was taken from, and what it took in, according to a landmark's 3D model."""

    latitude: float
    longitude: float
    radius_m: float
    heading: float  # degrees clockwise from north
    heading_error: float
    field_of_view: float
    inliers: int
    landmark_id: int


@dataclass(frozen=True, kw_only=True)
class Similar:
    photo: Photo
    score: float  # 0 to 1
    inliers: int
    verified: bool
    role: Role
    via: int | None  # the photo through which a similar-of-similar was reached
    box: list[float] | None = None  # where a verified photo shows the query: x1, y1, x2, y2, in fractions of it


@dataclass(frozen=True, kw_only=True)
class Outline:
    """Where a recognised subject is in the photo."""

    landmark_id: int | None  # none if the photos that it matches form no landmark
    name: str
    wikipedia: str | None
    points: list[list[float]]  # x and y, in fractions of the whole upright photo's width and height


@dataclass(frozen=True, kw_only=True)
class Answer:
    file: str
    status: Status
    recognised: bool = False
    location: Location | None = None
    camera: Camera | None = None
    best_guess: Position | None = None
    guesses: list[Guess] = field(default_factory=list)  # from the atlas, the headline first; none if located
    candidates: list[Guess] = field(default_factory=list)  # the sights that are most worth checking
    heat: list[list[float]] = field(default_factory=list)  # where the guess lies: latitude, longitude, probability
    exif_location: Position | None = None
    runners_up: list[Location] = field(default_factory=list)
    reason: Reason | None = None
    error: str | None = None
    boxed: bool = False  # only a part of the photo was searched
    hinted: bool = False  # only one area was
    turned: str | None = None  # a search.vision.turns.Turn, when only a second try matched
    title: str | None = None  # of the best verified photo that has one
    tags: list[str] = field(default_factory=list)  # frequent among the verified photos
    landmarks: list[LandmarkName] = field(default_factory=list)
    subject_id: int | None = None  # the collection's landmark that it is named after, links to and outlines first
    suggested_tags: list[str] = field(default_factory=list)  # names that captions and the gazetteer agree on
    articles: list[Reference] = field(default_factory=list)
    geonames: list[Reference] = field(default_factory=list)
    nearby: list[Reference] = field(default_factory=list)  # close by, though no caption mentions them
    outlines: list[Outline] = field(default_factory=list)  # only when asked for
    similar: list[Similar] = field(default_factory=list)

    @property
    def name(self) -> str | None:
        return self.landmarks[0].name if self.landmarks else self.title

    def advice(self, *, can_narrow: bool = True) -> str | None:
        """What to try next. A search that was narrowed and found too little is told to widen."""
        if self.reason is None:
            return None
        if self.boxed and self.reason in _HARMED_BY_BOX:
            return "Try a larger part, or the whole photo" + (", and a wider area." if self.hinted else ".")
        if self.hinted and self.reason in _HARMED_BY_HINT:
            return ADVICE[Reason.NOTHING_IN_HINT]
        return (ADVICE if can_narrow else ADVICE | _ADVICE_FOR_A_CAMERA)[self.reason]

    def stored(self) -> dict[str, Any]:
        """As JSON values, with an id for each photo."""
        return dict(
            msgspec.to_builtins(self, enc_hook=lambda each: each.pk if isinstance(each, Photo) else each.item())
        )

    @staticmethod
    def from_stored(stored: dict[str, Any], *, public_only: bool) -> "Answer | None":
        """None if one of its photos has gone, or may not be seen."""
        ids = [similar["photo"] for similar in stored["similar"]]
        photos = Photo.objects.visible(public_only).in_bulk(ids)
        return msgspec.convert(stored, Answer, dec_hook=lambda _, pk: photos[pk]) if len(photos) == len(ids) else None


EXPLANATIONS = {
    Reason.EMPTY_COLLECTION: "There are no photos to compare this one with yet.",
    Reason.NOTHING_IN_HINT: "The collection has no photos in the area that you chose.",
    Reason.TOO_LITTLE_DETAIL: "This photo has too little detail to match.",
    Reason.NO_MATCH: "No photo was found that shows the same scene.",
    Reason.MATCHES_HAVE_NO_POSITION: "The scene is recognised, but none of its photos has a position.",
    Reason.SEVERAL_PLACES: "The matching photos point to several places, and none stands out.",
    Reason.PLACE_IN_DOUBT: "The scene is recognised, but its photos leave the place in doubt.",
}
ADVICE = {
    Reason.EMPTY_COLLECTION: "A curator needs to add geotagged photos, and make them public for visitors.",
    Reason.NOTHING_IN_HINT: "Widen the area, or search everywhere.",
    Reason.TOO_LITTLE_DETAIL: "Try a sharper, brighter photo.",
    Reason.NO_MATCH: "The place may not be covered yet. Try another angle, or narrow it down to one building.",
    Reason.MATCHES_HAVE_NO_POSITION: "One geotagged photo of this scene in the collection would place it.",
    Reason.SEVERAL_PLACES: "Narrow it down to one area, or to the part of the photo that is particular to the place.",
    Reason.PLACE_IN_DOUBT: "Compare the matching photos with yours, or try another angle.",
}
_ADVICE_FOR_A_CAMERA = {
    Reason.NO_MATCH: "Fill the frame with one building, or try another angle. The place may not be covered yet.",
    Reason.SEVERAL_PLACES: "Take a photo of something that is particular to the place.",
}
_HARMED_BY_HINT = (Reason.NO_MATCH, Reason.PLACE_IN_DOUBT)
_HARMED_BY_BOX = (*_HARMED_BY_HINT, Reason.TOO_LITTLE_DETAIL, Reason.SEVERAL_PLACES)

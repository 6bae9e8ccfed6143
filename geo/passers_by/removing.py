"""The action behind the page and the API. Nothing is stored, so a download works its candidate out again."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from geo import queries
from geo.models import Query
from geo.passers_by.files import credits_packet, encode
from geo.passers_by.limits import DOWNLOAD_SIDE, MOST_SOURCES
from geo.passers_by.masks import check_paint, painted_at, read_mask
from search.engine.searching import search
from search.models import Photo
from search.previews import preview_data_url, preview_pixels
from search.reading.decode import Decoded, decode
from search.reading.errors import UnreadableInput
from search.vision.filling.fills import Filling, Placed, candidates, fill_holes, paste
from search.vision.turns import Turn

AMPLE_SIDE = DOWNLOAD_SIDE * 3 // 2  # decoding may give less than it is asked for


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidate:
    id: str  # its rank and its sources, so that a download never has other credits than were shown
    sources: list[Photo]
    patches: Placed
    preview: NDArray[np.uint8]

    @property
    def preview_url(self) -> str:
        return preview_data_url(self.preview)


@dataclass(frozen=True, kw_only=True, eq=False)
class Removal:
    data: bytes
    original: Photo | None  # if the photo is one of the collection's
    mask: NDArray[np.uint8]
    width: int  # of a download
    height: int
    parts: list[Filling]
    candidates: list[Candidate]

    def file(self, candidate: Candidate, file_type: str) -> bytes:
        """A "png" or a "jpeg"."""
        decoded = decode(self.data, max_side=AMPLE_SIDE)
        pixels = decoded.pixels
        if pixels.shape[:2] != (self.height, self.width):
            pixels = np.asarray(cv2.resize(pixels, (self.width, self.height), interpolation=cv2.INTER_AREA))
        pixels = paste(pixels, painted_at(self.mask, pixels.shape), candidate.patches, candidate.preview.shape)
        packet = credits_packet(candidate.sources, self.original)
        return encode(pixels, file_type, packet=packet, profile=decoded.profile)


def remove_passers_by(
    photo: bytes | Query, mask_data: bytes, *, public_only: bool, exclude: int | None = None
) -> Removal:
    """Raises UnreadableInput for a bad photo or mask. `exclude` is a photo of the collection to leave out."""
    data = queries.read_data(photo) if isinstance(photo, Query) else photo
    decoded = decode(data)
    mask = read_mask(mask_data, decoded)
    painted = painted_at(mask, decoded.pixels.shape)
    check_paint(painted)
    promising, turn = _most_promising(photo, decoded, public_only, exclude)
    sources = Photo.objects.visible(public_only).in_bulk(promising)
    parts = fill_holes(decoded.pixels, painted, _previews(sorted(sources)), turn)

    def candidate(rank: int, patches: Placed) -> Candidate:
        used = sorted({source for _, patch in patches for source in patch.sources})
        return Candidate(
            id="-".join(map(str, [rank, *used])),
            sources=[sources[source] for source in used],
            patches=patches,
            preview=paste(decoded.pixels, painted, patches, decoded.pixels.shape),
        )

    scale = min(1, DOWNLOAD_SIDE / max(decoded.width, decoded.height))
    return Removal(
        data=data,
        original=photo.photo if isinstance(photo, Query) else None,
        mask=mask,
        width=max(round(decoded.width * scale), 1),
        height=max(round(decoded.height * scale), 1),
        parts=parts,
        candidates=[candidate(rank, patches) for rank, patches in enumerate(candidates(parts), start=1)],
    )


def _most_promising(
    photo: bytes | Query, decoded: Decoded, public_only: bool, exclude: int | None
) -> tuple[list[int], Turn | None]:
    """Once the scene is recognised, unverified photos are tried as well: richer features may align them."""
    if isinstance(photo, Query):
        answer = queries.current_answer(photo, public_only=public_only)
        turn, merits = answer.turned, {each.photo.pk: (each.verified, each.inliers) for each in answer.similar}
    else:
        found = search(decoded.pixels, top=queries.TOP, public_only=public_only, exclude=exclude)
        turn, merits = found.turn, {each.photo_id: (each.verified, each.inliers) for each in found.ranking}
    recognised = any(verified for verified, _ in merits.values())
    return sorted(merits, key=merits.__getitem__, reverse=True)[:MOST_SOURCES] if recognised else [], Turn(
        turn
    ) if turn else None


def _previews(photo_ids: list[int]) -> dict[int, NDArray[np.uint8]]:
    previews = {}
    for photo_id in photo_ids:
        with suppress(UnreadableInput):  # removed a moment ago
            previews[photo_id] = preview_pixels(photo_id)
    return previews

"""Reads the mask, chooses the sources and writes the file. Nothing is stored, so a download does it all again."""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from geo.common.credits import credit, short
from geo.locate import queries
from geo.models import Query
from geo.passers_by.limits import DOWNLOAD_SIDE, MAX_HOLES, MAX_PAINTED_PERCENT, MOST_SOURCES
from search.common.errors import UnreadableInput
from search.engine.previews import preview_data_url, preview_pixels
from search.engine.searching import search
from search.formats.decode import Decoded, decode
from search.formats.xmp import XmpPacket
from search.models import Photo
from search.vision.filling.fills import Filling, Placed, candidates, fill_holes, paste
from search.vision.filling.holes import hole_windows
from search.vision.filling.smoothing import Mask
from search.vision.turns import Turn

PROPORTION_TOLERANCE = 0.02
MOST_WINDOWS = 1.5  # in areas of the photo; the time taken follows the boxes around the holes, not the paint
JPEG_QUALITY = 95
AMPLE_SIDE = DOWNLOAD_SIDE * 3 // 2  # decoding may give less than it is asked for


def read_mask(data: bytes, photo: Decoded) -> NDArray[np.uint8]:
    """(H, W) of 0 and 255, at the mask's own size. Raises UnreadableInput."""
    try:
        mask = decode(data, max_side=DOWNLOAD_SIDE)
    except UnreadableInput as error:
        raise UnreadableInput(f"The mask cannot be read. {error}") from error
    across, down = mask.width / photo.width, mask.height / photo.height
    rounding = 1 / min(photo.width, photo.height)
    if abs(across - down) > PROPORTION_TOLERANCE * across + rounding:
        raise UnreadableInput(
            f"The mask is {mask.width} × {mask.height} pixels and the upright photo is {photo.width} × {photo.height}."
            " They must have the same proportions."
        )
    return np.asarray(cv2.threshold(cv2.cvtColor(mask.pixels, cv2.COLOR_RGB2GRAY), 127, 255, cv2.THRESH_BINARY)[1])


def painted_at(mask: NDArray[np.uint8], shape: tuple[int, ...]) -> Mask:
    """Every pixel that the paint touches, in a picture of this shape."""
    shrinking = shape[0] < mask.shape[0]
    sized = cv2.resize(mask, shape[1::-1], interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_NEAREST_EXACT)
    return np.asarray(sized > 0)


def check_paint(painted: Mask, *, by_hand: bool) -> None:
    """A mask that was not painted `by_hand` on the page may well be the wrong way round."""
    advice = "Paint over just what should go." if by_hand else "In a mask, white or transparent marks what should go."
    if not painted.any():
        raise UnreadableInput(f"Nothing is painted. {advice}")
    if 100 * painted.mean() > MAX_PAINTED_PERCENT:
        raise UnreadableInput(
            f"{painted.mean():.0%} of the photo is painted; the limit is {MAX_PAINTED_PERCENT}%. {advice}"
        )
    _, windows = hole_windows(painted)
    if len(windows) > MAX_HOLES:
        raise UnreadableInput(f"{len(windows)} separate parts are painted; the limit is {MAX_HOLES}.")
    if sum(painted[window].size for window in windows) > MOST_WINDOWS * painted.size:
        raise UnreadableInput("Several strokes run across much of the photo. Paint over just what should go.")


def credits_packet(sources: list[Photo], original: Photo | None) -> bytes:
    """XMP. `original` is the mended photo, if it is one of the collection's."""
    lines = [f"Original photo: {credit(original)}"] if original else []
    lines += ["Passers-by were removed with parts of these photos:", *map(credit, sources)]
    authors = dict.fromkeys(short(photo.author) for photo in sources if photo.author)
    return XmpPacket().updated({"dc:description": ["\n".join(lines)], "dc:contributor": list(authors)})


def encode(pixels: NDArray[np.uint8], file_type: str, *, packet: bytes, profile: bytes | None) -> bytes:
    encoded, image = BytesIO(), Image.fromarray(pixels)
    if file_type == "png":
        text = PngInfo()
        text.add_itxt("XML:com.adobe.xmp", packet.decode())
        image.save(encoded, "PNG", compress_level=1, pnginfo=text, icc_profile=profile)
    else:
        image.save(encoded, "JPEG", quality=JPEG_QUALITY, subsampling=0, xmp=packet, icc_profile=profile)
    return encoded.getvalue()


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
    check_paint(painted, by_hand=isinstance(photo, Query))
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
    """The photos to fill from, and the turn. Once one is verified the rest are tried too, with richer features."""
    if isinstance(photo, Query):
        answer = queries.current_answer(photo, public_only=public_only)
        turn, merits = answer.turned, {each.photo.pk: (each.verified, each.inliers) for each in answer.similar}
    else:
        found = search(decoded.pixels, top=queries.TOP, public_only=public_only, exclude=exclude)
        turn, merits = found.turn, {each.photo_id: (each.verified, each.inliers) for each in found.ranking}
    recognised = any(verified for verified, _ in merits.values())
    best = sorted(merits, key=merits.__getitem__, reverse=True)[:MOST_SOURCES] if recognised else []
    return best, Turn(turn) if turn else None


def _previews(photo_ids: list[int]) -> dict[int, NDArray[np.uint8]]:
    previews = {}
    for photo_id in photo_ids:
        with suppress(UnreadableInput):  # removed a moment ago
            previews[photo_id] = preview_pixels(photo_id)
    return previews

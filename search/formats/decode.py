"""A photo's bytes to the upright 8-bit sRGB that a viewer would show, at the least cost for the size asked for."""

import math
import threading
import warnings
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageCms, UnidentifiedImageError
from PIL.ExifTags import Base

from search.common.errors import UnreadableInput
from search.common.geometry import Box
from search.formats.boxes import clip_box
from search.formats.embedded import DAMAGE, read_embedded, read_focal, read_orientation
from search.formats.files import FORMAT_NAMES, PILLOW_FORMATS, check_size, read_limited
from search.formats.metadata import Metadata
from search.formats.raw import is_raw, raw_as_jpeg
from search.formats.scans import TIFF_STARTS, eight_bit_samples, read_scan

# Converting costs more than decoding, and these differ from sRGB too little to see in a preview.
_NEARLY_SRGB = ("srgb", "p3")
_LINEAR = ("linear", "g10")  # their namesakes with a gamma of 1.0, which differ a great deal
MAX_BYTES = 250_000_000
MAX_PIXELS = 300_000_000  # JPEG, which can be decoded at reduced size
MAX_HEIC_PIXELS = 210_000_000  # phones reach 200 million
MAX_FULL_PIXELS = 120_000_000  # any other format, and the most that a JPEG is ever expanded to
PREVIEW_SIDE = 1024
_PIXEL_LIMITS = {"JPEG": MAX_PIXELS, "MPO": MAX_PIXELS, "HEIF": MAX_HEIC_PIXELS}
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_SMALLEST_SHARE = 0.75  # of max_side; accepting a little less often saves a fourfold larger decode and a resize
_LARGE_PIXELS = 50_000_000
_one_large_photo = threading.Lock()  # so that memory does not grow with the number of threads
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # the limits above replace Pillow's, which refuses panoramas
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # remarks on damaged metadata


def to_eight_bits(image: Image.Image) -> Image.Image:
    """A mode that can be resized smoothly: L, RGB, RGBA or CMYK."""
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(eight_bit_samples(np.asarray(image)))
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """Transparent parts become white."""
    if image.mode == "RGBA":
        paper = Image.new("RGB", image.size, "white")
        paper.paste(image, mask=image)
        image = paper
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def unapplied_profile(image: Image.Image) -> bytes | None:
    """A colour profile that `to_srgb` leaves the pixels in, which a faithful copy has to carry."""
    profile = image.info.get("icc_profile")
    kept = isinstance(profile, bytes) and image.mode in ("RGB", "RGBA") and not _transform(profile, "RGB")
    return profile if kept else None


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        name = (source.profile.profile_description or "").casefold()
        if any(near in name for near in _NEARLY_SRGB) and not any(word in name for word in _LINEAR):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):  # viewers ignore a damaged profile too
        return None


@dataclass(frozen=True, kw_only=True)
class Decoded:
    pixels: NDArray[np.uint8]  # (H, W, 3) RGB, upright
    width: int  # of the whole upright original
    height: int
    region: Box  # the part of the upright original that `pixels` shows
    metadata: Metadata
    focal: float | None  # as the camera recorded it, in units of the longer side
    profile: bytes | None  # the ICC profile of `pixels`, if they were left in one that is close to sRGB


def read_photo_bytes(path: Path) -> bytes:
    return read_limited(path, MAX_BYTES)


def decode(data: bytes, *, max_side: int = PREVIEW_SIDE, box: Box | None = None) -> Decoded:
    """The photo, or only the part inside `box`, no longer than `max_side` and never enlarged."""
    check_size(len(data), MAX_BYTES)
    if is_raw(data):
        data = raw_as_jpeg(data)
    if data.startswith(_JPEG_START) and not data.endswith(_JPEG_END):
        data += bytes(16)  # the decoder reads ahead, and would refuse a whole picture that lacks only its end mark
    try:
        if data.startswith(TIFF_STARTS) and (scan := _decode_scan(data, max_side, box)):
            return scan
        image = Image.open(BytesIO(data), formats=PILLOW_FORMATS)
        _check_pixels(image)
        with _one_large_photo if image.width * image.height > _LARGE_PIXELS else nullcontext(), image:
            return _decode(image, max_side, box)
    except UnreadableInput:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableInput(f"This is not a {FORMAT_NAMES} photo, or its header is damaged.") from error
    except (*DAMAGE, RuntimeError) as error:
        raise UnreadableInput("The photo is cut off or damaged. Try another copy of it.") from error


def encode_jpeg(pixels: NDArray[np.uint8], *, max_side: int) -> bytes:
    """(H, W, 3) RGB pixels as a JPEG that carries no metadata."""
    encoded = BytesIO()
    _shrink(Image.fromarray(pixels), max_side).save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def _check_pixels(image: Image.Image) -> None:
    # A progressive JPEG is held whole in memory, whatever size it is decoded at.
    kind = "progressive JPEG" if image.info.get("progressive") else image.format or ""
    limit = _PIXEL_LIMITS.get(kind, MAX_FULL_PIXELS)
    if image.width * image.height > limit:
        raise UnreadableInput(
            f"The photo is {image.width} × {image.height} pixels; the limit for {kind} is {limit // 10**6} megapixels."
        )


def _decode_scan(data: bytes, max_side: int, box: Box | None) -> Decoded | None:
    """None for an ordinary TIFF, which is left to Pillow."""
    header: Any = None
    with suppress(*DAMAGE):
        header = Image.open(BytesIO(data), formats=["TIFF"])
        if max(header.tag_v2.get(Base.BitsPerSample, (1,))) <= 8:
            return None
    with _one_large_photo:
        scan = _decode(read_scan(data, MAX_FULL_PIXELS), max_side, box)
    return replace(scan, metadata=read_embedded(header)) if header else scan  # only Pillow reads the IPTC


def _decode(image: Image.Image, max_side: int, box: Box | None) -> Decoded:
    if image.format == "PNG":
        image.load()  # its metadata may come after the pixels
    orientation = read_orientation(image)
    width, height = image.size[::-1] if orientation >= 5 else image.size
    region = clip_box(box, width, height) if box is not None else Box(0, 0, width, height)
    scale_x, scale_y = _draft(image, region, max_side)
    metadata, focal = read_embedded(image), read_focal(image)
    image.load()

    picture = image
    if region != (0, 0, width, height):
        # Cropping inwards, and before resizing, keeps what is outside the box from bleeding in.
        x1, y1, x2, y2 = _as_stored(region, orientation, width, height)
        left, top = math.ceil(x1 * scale_x), math.ceil(y1 * scale_y)
        picture = image.crop((left, top, max(int(x2 * scale_x), left + 1), max(int(y2 * scale_y), top + 1)))
    picture = to_srgb(_shrink(to_eight_bits(picture), max_side), image.info.get("icc_profile"))
    if orientation in _TO_UPRIGHT:
        picture = picture.transpose(_TO_UPRIGHT[orientation])
    return Decoded(
        pixels=np.array(picture),
        width=width,
        height=height,
        region=region,
        metadata=metadata,
        focal=focal,
        profile=unapplied_profile(image),
    )


def _draft(image: Image.Image, region: Box, max_side: int) -> tuple[float, float]:
    """Ask the decoder for the smallest picture that will do. Gives decoded pixels per stored pixel, in x and y."""
    width, height = image.size
    shorter, longer = sorted((region.x2 - region.x1, region.y2 - region.y1))
    reduction = min(longer / (_SMALLEST_SHARE * max_side), shorter / 2)
    if width * height > MAX_FULL_PIXELS:
        reduction = max(reduction, 2)
    drafted = (
        image.draft(None, (max(int(width / reduction), 1), max(int(height / reduction), 1))) if reduction >= 2 else None
    )
    return (drafted[1][2] / width, drafted[1][3] / height) if drafted else (1, 1)


def _as_stored(box: Box, orientation: int, width: int, height: int) -> Box:
    """Where a box on the upright photo, of the given size, lies in the pixels as the file stores them."""
    x1, y1, x2, y2 = box
    if orientation in (2, 3, 6, 7):
        x1, x2 = width - x2, width - x1
    if orientation in (3, 4, 7, 8):
        y1, y2 = height - y2, height - y1
    return Box(y1, x1, y2, x2) if orientation >= 5 else Box(x1, y1, x2, y2)


def _shrink(image: Image.Image, max_side: int) -> Image.Image:
    scale = max_side / max(image.size)
    if scale >= 1:
        return image
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=1.5)

"""Scans of more than 8 bits a sample, which Pillow reads wrongly or not at all."""

import logging
import math
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from search.common.errors import UnreadableInput

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MAX_SAMPLE_BYTES = 1_000_000_000

_MODES = {"MINISWHITE": "L", "MINISBLACK": "L", "RGB": "RGB", "SEPARATED": "CMYK", "CIELAB": "LAB", "ICCLAB": "LAB"}
# The others are image formats in themselves, whose size the TIFF's header does not bound.
_COMPRESSIONS = ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "ZSTD", "LZMA")
_SCANNER_BITS = (8, 10, 12, 14, 16)
_AGAIN = "Save it again as an RGB or grey TIFF with LZW compression, or as a JPEG."

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def eight_bit_samples(samples: NDArray[Any]) -> NDArray[np.uint8]:
    """Of any shape. Scanners put 10, 12 or 14 bits in 16 without saying so, which the brightest sample gives away."""
    if samples.dtype.kind == "u" and samples.itemsize <= 2:
        used = int(samples.max()).bit_length()
        eight: NDArray[np.uint8] = (samples >> (next(b for b in _SCANNER_BITS if b >= used) - 8)).astype(np.uint8)
        return eight
    # These have no agreed white point, so viewers stretch them.
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0).clip(min=0)
    return np.asarray(values / max(float(values.max()), 1) * 255, dtype=np.uint8)


def read_scan(data: bytes, max_pixels: int) -> Image.Image:
    """The first page in 8 bits, as it is stored, with its EXIF, XMP and colour profile."""
    import tifffile

    with tifffile.TiffFile(BytesIO(data)) as tiff:
        if not tiff.pages:
            raise UnreadableInput("This TIFF is cut off or damaged: it lists no picture.")
        page = tiff.pages.first
        colours = _checked_colours(page, max_pixels)
        # (planes, depth, H, W, interleaved) to (H, W, samples)
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = np.moveaxis(stored, 0, 2).reshape(*stored.shape[1:3], -1)
        image = _picture(samples, colours, page)
        image.info = {"exif": data, "xmp": page.tags.valueof("XMP"), "icc_profile": page.iccprofile}
    if not image.info["xmp"]:
        del image.info["xmp"]
    return image


def _checked_colours(page: Any, max_pixels: int) -> str:
    colours, compression = (str(getattr(code, "name", code)) for code in (page.photometric, page.compression))
    if compression not in _COMPRESSIONS:
        raise UnreadableInput(f"This TIFF’s compression ({compression}) is not read at its depth. {_AGAIN}")
    if colours not in _MODES or page.samplesperpixel < Image.getmodebands(_MODES[colours]):
        raise UnreadableInput(f"This TIFF’s colour space ({colours}) is not read at its depth. {_AGAIN}")
    if page.dtype is None or page.dtype.kind not in "buif":
        raise UnreadableInput(f"This TIFF’s samples of {page.bitspersample} bits are not read. {_AGAIN}")
    largest = max(page.nbytes, math.prod(page.chunks) * page.dtype.itemsize)
    if page.imagewidth * page.imagelength > max_pixels or largest > MAX_SAMPLE_BYTES:
        raise UnreadableInput(
            f"The scan is {page.imagewidth} × {page.imagelength} pixels; the limit for TIFF is "
            f"{max_pixels // 10**6} megapixels, and {MAX_SAMPLE_BYTES // 10**6:,} MB when unpacked."
        )
    return colours


def _picture(samples: NDArray[Any], colours: str, page: Any) -> Image.Image:
    mode = _MODES[colours]
    bands, size = Image.getmodebands(mode), samples.shape[1::-1]
    if samples.dtype.kind == "u" and (mode in ("LAB", "CMYK") or page.bitspersample != 16) and page.bitspersample >= 8:
        eight = (samples[..., :bands] >> (page.bitspersample - 8)).astype(np.uint8)
    else:
        eight = eight_bit_samples(samples[..., :bands])
    if colours == "MINISWHITE":
        eight = 255 - eight
    elif colours == "ICCLAB":  # its a and b are unsigned
        eight[..., 1:] ^= 128
    image = Image.frombytes(mode, size, eight.tobytes())
    # Any other further sample is not transparency: a film scanner's is infrared.
    if mode in ("L", "RGB") and samples.shape[2] > bands and tuple(page.extrasamples[:1]) in ((1,), (2,)):
        image.putalpha(Image.fromarray(eight_bit_samples(samples[..., bands])))
    return image

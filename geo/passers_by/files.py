"""A mended photo as a file. It carries its sources' credits, and none of the original's metadata."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from search.models import Photo
from search.reading.text import tidy
from search.reading.xmp import XmpPacket

JPEG_QUALITY = 95


def credits_packet(sources: list[Photo], original: Photo | None) -> bytes:
    """XMP. `original` is the mended photo, if it is one of the collection's."""
    lines = [f"Original photo: {_credit(original)}"] if original else []
    lines += ["Passers-by were removed with parts of these photos:", *map(_credit, sources)]
    authors = dict.fromkeys(_short(photo.author) for photo in sources if photo.author)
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


def _credit(photo: Photo) -> str:
    by = f" by {_short(photo.author)}" if photo.author else ""
    parts = f"“{_short(photo.title or photo.name)}”{by}", _short(photo.licence), _short(photo.source_url, 500)
    return ", ".join(filter(None, parts))


def _short(text: str, most: int = 200) -> str:
    """A JPEG has room for 64 kB of XMP."""
    return tidy(text)[:most]

"""Each photo's preview and thumbnail. They are encoded from pixels alone, so they carry no metadata.

A checksum follows the JPEG's end, where decoders do not look. Those that version 0.1.0 stored have none.
"""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from search.common.errors import UnreadableInput
from search.common.storage import write_atomically
from search.formats.decode import PREVIEW_SIDE, decode, encode_jpeg, read_photo_bytes

THUMBNAIL_SIDE = 320
_JPEG_END = b"\xff\xd9"


def preview_path(photo_id: int) -> Path:
    return _path("previews", photo_id)


def preview_pixels(photo_id: int) -> NDArray[np.uint8]:
    """(H, W, 3) RGB, upright."""
    return stored_pixels(preview_path(photo_id))


def stored_pixels(path: Path, max_side: int = PREVIEW_SIDE) -> NDArray[np.uint8]:
    """Of a preview or a thumbnail. Raises UnreadableInput if it is missing or damaged."""
    picture, end, checksum = read_photo_bytes(path).rpartition(_JPEG_END)
    if checksum not in (b"", _checksum(picture + end)):
        raise UnreadableInput("The photo's preview is damaged. `visearch refresh` makes it again.")
    return decode(picture + end, max_side=max_side).pixels


def stored_thumbnail_path(photo_id: int) -> Path:
    return _path("thumbnails", photo_id)


def thumbnail_path(photo_id: int) -> Path:
    """Made when first asked for: most photos of a large collection are never shown."""
    path = stored_thumbnail_path(photo_id)
    if not path.exists():
        thumbnail = encode_jpeg(stored_pixels(preview_path(photo_id), THUMBNAIL_SIDE), max_side=THUMBNAIL_SIDE)
        write_atomically(path, [thumbnail, _checksum(thumbnail)])
    return path


def encode_preview(pixels: NDArray[np.uint8]) -> bytes:
    return encode_jpeg(pixels, max_side=PREVIEW_SIDE)


def preview_data_url(pixels: NDArray[np.uint8]) -> str:
    """For a picture that is shown once and never stored."""
    return f"data:image/jpeg;base64,{b64encode(encode_preview(pixels)).decode()}"


def save_preview(photo_id: int, preview: bytes) -> None:
    write_atomically(preview_path(photo_id), [preview, _checksum(preview)])


def delete_previews(photo_ids: Iterable[int]) -> None:
    for photo_id in photo_ids:
        for kind in ("previews", "thumbnails"):
            _path(kind, photo_id).unlink(missing_ok=True)


def _checksum(jpeg: bytes) -> bytes:
    return xxh3_64_hexdigest(jpeg).encode()


def _path(kind: str, photo_id: int) -> Path:
    return Path(settings.VISEARCH_HOME, kind, str(photo_id // 1000), f"{photo_id}.jpg")

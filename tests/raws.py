"""RAW files laid out as cameras lay them out, around a JPEG, with next to no sensor data."""

import struct
from io import BytesIO

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

KINDS = ("cr2", "nef", "arw", "dng", "raf")
_PREVIEW_AT, _SUB_AT, _SENSOR_AT = 4096, 2048, 3072


def raw_file(kind, jpeg, *, orientation=1):
    """The JPEG's EXIF moves to the RAW file's own directories, except in a RAF, which leaves it in the preview."""
    image, bare = Image.open(BytesIO(jpeg)), BytesIO()
    exif = image.getexif()
    tags = dict(exif) | {key: exif.get_ifd(key) for key in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo) if key in exif}
    tags |= {271: {"cr2": "Canon", "nef": "NIKON CORPORATION", "arw": "SONY"}.get(kind, "Acme"), 274: orientation}
    if kind == "raf":
        exif.update(tags)
        image.save(bare, "JPEG", quality="keep", exif=exif)
        head = b"FUJIFILMCCD-RAW 0201FF000000".ljust(84, b"\0") + struct.pack(">II", 160, bare.tell())
        return head.ljust(160, b"\0") + bare.getvalue() + bytes(64)
    image.save(bare, "JPEG", quality="keep")
    pointer = {513: _PREVIEW_AT, 514: bare.tell()}
    strip = {256: image.width, 257: image.height, 258: (8, 8, 8), 273: _PREVIEW_AT, 277: 3, 279: bare.tell()}
    sensor = {254: 0, 256: 16, 257: 16, 258: 16, 259: 1, 262: 32803, 273: _SENSOR_AT, 277: 1, 279: 512}
    first, sub = {
        "cr2": (strip | {259: 6}, sensor),
        "nef": ({254: 1, 256: 16, 257: 16, 262: 2, 330: _SUB_AT}, {254: 1, 259: 6} | pointer),
        "arw": ({254: 1, 259: 6, 330: _SUB_AT} | pointer, sensor),
        "dng": (strip | {254: 1, 259: 7, 262: 6, 278: image.height, 330: _SUB_AT, 50706: b"\1\4\0\0"}, sensor),
    }[kind]
    head = b"II*\0\x10\0\0\0" + (b"CR\2\0" + struct.pack("<I", _SUB_AT) if kind == "cr2" else bytes(8))
    data = (head + _directory(tags | first, 16)).ljust(_SUB_AT, b"\0") + _directory(sub, _SUB_AT)
    return data.ljust(_PREVIEW_AT, b"\0") + bare.getvalue()


def _directory(tags, offset):
    directory = ImageFileDirectory_v2()
    directory.update({65000 if tag == 273 else tag: value for tag, value in tags.items()})
    directory.tagtype[65000] = 4
    # Pillow would move StripOffsets to where it puts pixels itself, so that tag is written under another number.
    return directory.tobytes(offset).replace(struct.pack("<HH", 65000, 4), struct.pack("<HH", 273, 4))

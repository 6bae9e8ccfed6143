"""Features as they were first stored, with every patch and keypoint. Version 0.1.0 wrote no checksum."""

import struct

from xxhash import xxh3_64_digest


def in_first_format(photo, *, checksum=True):
    header = struct.pack(
        "<H22s2f4H", 1, photo.model.encode(), *photo.extent, len(photo.sift), *photo.grid, len(photo.vector)
    )
    parts = photo.sift, photo.patches, photo.frames.astype("<f2"), photo.vector.astype("<f2")
    body = b"".join([header, *(part.tobytes() for part in parts)])
    return body + (xxh3_64_digest(body) if checksum else b"")

"""What albums and exports share in writing XMP sidecars: their names, their values and their archive."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path

from search.common.geometry import Position
from search.formats.files import is_raw_name, read_limited
from search.formats.folders import sidecars_beside
from search.formats.sidecars import MAX_SIDECAR_BYTES
from search.formats.text import tidy
from search.formats.xmp import XmpPacket


class Program(StrEnum):
    """Whom sidecars are for."""

    DIGIKAM = "digikam"  # a.jpg.xmp, as darktable and Immich also read
    LIGHTROOM = "lightroom"  # a.xmp, and only for a RAW file


def existing_sidecar(original: Path) -> Path | None:
    return next((path for path in sidecars_beside(original) if path.suffix.lower() == ".xmp"), None)


def sidecar_paths(
    originals: Mapping[Path, Path], program: Program | None, *, new_for: Program = Program.DIGIKAM
) -> dict[Path, Path]:
    """Where the sidecar of each key goes. The values are the originals. With no program, an old name is kept."""

    def full(path: Path) -> Path:
        return path.with_name(f"{path.name}.xmp")

    def wish(path: Path) -> Path:
        usual = path.with_suffix(".xmp") if (program or new_for) == Program.LIGHTROOM else full(path)
        existing = existing_sidecar(originals[path])
        return path.with_name(existing.name) if existing and (not program or _same(existing, usual)) else usual

    # `a.jpg` and `a.NEF` cannot share `a.xmp`, and the RAW file has the better claim.
    wanted = {path: wish(path) for path in originals}
    claims = Counter((str(sidecar).lower(), is_raw_name(path.name)) for path, sidecar in wanted.items())

    def wins(path: Path) -> bool:
        raws, others = (claims[str(wanted[path]).lower(), raw] for raw in (True, False))
        return (raws if is_raw_name(path.name) else raws + others) == 1

    return {path: sidecar if wins(path) else full(path) for path, sidecar in wanted.items()}


def sidecar_bytes(original: Path, name: str = "") -> bytes | None:
    path = original.with_name(name) if name and original.with_name(name).is_file() else existing_sidecar(original)
    return read_limited(path, MAX_SIDECAR_BYTES) if path and os.path.getsize(path) else None


def position_in_xmp(position: Position | None) -> dict[str, str]:
    """With None, the values that remove one."""
    wanted = dict.fromkeys(("exif:GPSLatitude", "exif:GPSLongitude"), "")
    if position:
        wanted = dict(zip(wanted, map(_angle, position, ("NS", "EW")), strict=True))
    return wanted | {f"{name}Ref": "" for name in wanted}  # not XMP, but some programs add them


def landmark_in_xmp(xmp: XmpPacket, landmark: str) -> dict[str, str]:
    """A name that a person wrote stays."""
    is_ours = xmp.first("Iptc4xmpCore:Location") in ("", xmp.first("visearch:Landmark"))
    return dict.fromkeys(("Iptc4xmpCore:Location", "visearch:Landmark")[not is_ours :], tidy(landmark))


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{hemispheres[degrees < 0]}"


def zipped(members: Iterable[tuple[Path, bytes]]) -> Iterator[bytes]:
    from zipstream import ZipStream

    archive = ZipStream()
    for name, data in members:
        archive.add(data, name.as_posix())
        yield from archive.all_files()
    yield from archive.footer()


def _same(one: Path, other: Path) -> bool:
    return one.name.lower() == other.name.lower()

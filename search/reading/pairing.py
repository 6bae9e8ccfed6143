"""Which sidecars belong to which photo, going by the names that each program gives them."""

import os
import re
from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path

from search.reading.sidecars import takeout_photo_name

_TAKEOUT_LONGEST_STEM = 46
_COPY_NUMBER = re.compile(r"\(\d+\)$")
_EDITED = re.compile(
    r"-(edited|effects|bearbeitet|bewerkt|modifi(é|e\u0301)|modificato|editado|ha editado|editat|edytowane|redigerad"
    r"|redigeret|redigert|muokattu|upraveno|измененный|編集済み|已修改|수정됨)(?=(\(\d+\))?$)",
    re.IGNORECASE,
)
_FLICKR_SIDECAR = re.compile(r"photo_(\d+)\.json")
_FLICKR_SHORTEST_ID = 6  # shorter numbers are counters, such as the 0001 of DSC_0001


Find = Callable[[str], Path | None]  # the file of this name in the photo's folder, if there is one


def sidecars_of(photo_name: str, find: Find) -> tuple[Path, ...]:
    """At most one XMP file, then at most one Takeout file."""
    stem, suffix = os.path.splitext(photo_name)
    xmp = find(f"{photo_name}.xmp") or find(f"{stem}.xmp")
    takeout = _takeout_sidecar(stem, suffix, find)
    if takeout is None and (original := _EDITED.sub("", stem)) != stem:
        takeout = _takeout_sidecar(original, suffix, find)
    return tuple(filter(None, (xmp, takeout)))


def _takeout_sidecar(stem: str, suffix: str, find: Find) -> Path | None:
    if len(stem) > _TAKEOUT_LONGEST_STEM and (own := _among_namesakes(stem, find)):
        return own
    spellings = [(stem, "")]
    if number := _COPY_NUMBER.search(stem):  # a(1).jpg is described by a.jpg(1).json
        spellings.insert(0, (stem[: number.start()], number[0]))
    for base, copy in spellings:
        names = (base + suffix, f"{base}{suffix}.supplemental-metadata", base)
        for name in dict.fromkeys(name[:length] for name in names for length in (None, _TAKEOUT_LONGEST_STEM)):
            if sidecar := find(f"{name}{copy}.json"):
                return sidecar
    return None


def _among_namesakes(stem: str, find: Find) -> Path | None:
    """When several long names were clipped to the same one, only the sidecars' contents tell them apart."""
    clipped = stem[:_TAKEOUT_LONGEST_STEM]
    if not find(f"{clipped}(1).json"):
        return None
    numbered = (find(f"{clipped}({copy}).json" if copy else f"{clipped}.json") for copy in count())
    return next(
        (path for path in takewhile(bool, numbered) if path and takeout_photo_name(path).startswith(stem)), None
    )


def flickr_id_of_sidecar(name: str) -> str | None:
    match = _FLICKR_SIDECAR.fullmatch(name)
    return match[1] if match else None


def flickr_ids_of_photo(name: str) -> list[str]:
    """Flickr names a photo `title_ID_o.jpg`, or `ID_secret_o.jpg` when it has no title."""
    parts = os.path.splitext(name)[0].removesuffix("_o").split("_")
    return [part for part in (parts[-1], parts[0]) if part.isdigit() and len(part) >= _FLICKR_SHORTEST_ID]

"""How well an import tells a copy of a photo from another photo: python -m benchmarks.sameness FOLDER..."""

import sys
from collections import Counter
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from search.formats.decode import decode
from search.vision.likeness import TONE_SLACK, differences, sketch_of, tones

EVERY = 10  # of the photos are copied; all are compared with one another


def saved(image: Image.Image, kind: str = "JPEG", **options: Any) -> bytes:
    image.save(encoded := BytesIO(), kind, **options)
    return sketch_of(decode(encoded.getvalue()).pixels)


def variants(image: Image.Image) -> dict[str, bytes]:
    width, height = image.size
    half, step, visited = (width // 2, height // 2), max(round(width / 200), 1), image.copy()
    visited.paste(image.crop((0, height - height // 12, width // 36, height)), half)
    return {
        **{f"copy: quality {quality}": saved(image, quality=quality) for quality in (92, 50, 20)},
        "copy: WebP": saved(image, "WEBP", method=0),
        "copy: half size": saved(image.resize(half)),
        "copy: 160 px": saved(ImageOps.contain(image, (160, 160))),
        "copy: turned": saved(image.rotate(90, expand=True)),
        "copy: half size, not smoothed": saved(image.resize(half, Image.Resampling.NEAREST)),
        "burst: 0.5% of the width cut off": saved(image.crop((step, 0, width, height)), quality=92),
        "burst: 0.2% of the picture replaced": saved(visited, quality=92),
    }


def main() -> None:
    paths = sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*.jpg"))
    sketches = [sketch_of(decode(path.read_bytes()).pixels) for path in paths]
    keys = np.array([list(tones(sketch).values()) for sketch in sketches])

    def found(sketch: bytes) -> list[int]:
        near = np.flatnonzero((abs(keys - list(tones(sketch).values())) <= TONE_SLACK).all(axis=1))
        return list(near[differences(sketch, [sketches[number] for number in near]) <= 1])

    print(f"Pairs taken for one picture, among {len(paths):,} photos:")
    for number, sketch in enumerate(sketches):
        for other in (other for other in found(sketch) if other > number):
            print(" ", paths[number].name, paths[other].name)
    same: Counter[str] = Counter()
    for number in (chosen := range(0, len(paths), EVERY)):
        with Image.open(paths[number]) as image:
            made = variants(ImageOps.exif_transpose(image).convert("RGB"))
        same.update({name: int(number in found(sketch)) for name, sketch in made.items()})
    for name, count in same.items():
        print(f"{name:<40}{count} of {len(chosen)} taken for the original")


if __name__ == "__main__":
    main()

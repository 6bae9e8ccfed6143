"""The photos that the groups work on. Those that have to be generated are kept between runs."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pillow_heif
from PIL import Image, ImageChops, ImageFilter, ImageOps
from PIL.ExifTags import GPS, IFD, Base

from benchmarks.old_prints import SEPIA, Wear, aged

SCENES = ("05.jpg", "12.jpg", "19.jpg", "26.jpg")  # of lund: left out of the collection, which recognises them
ALBUM_START = datetime(2024, 5, 1, 9)
_PHONE_JPEG = {"format": "JPEG", "quality": 92}
# In tiles of 512 pixels, as phones write it.
_PHONE_HEIC = {"format": "HEIF", "quality": 45, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}


class Kind(NamedTuple):
    size: tuple[int, int]
    suffix: str
    options: dict[str, Any]


SMALL = "640 px JPEG"
KINDS = {
    SMALL: Kind((640, 480), "jpg", _PHONE_JPEG),
    "12 MP JPEG": Kind((4032, 3024), "jpg", _PHONE_JPEG),
    "12 MP progressive JPEG": Kind((4032, 3024), "jpg", _PHONE_JPEG | {"progressive": True}),
    "48 MP JPEG": Kind((8064, 6048), "jpg", _PHONE_JPEG),
    "58 MP panorama": Kind((16128, 3584), "jpg", _PHONE_JPEG),
    "12 MP HEIC": Kind((4032, 3024), "heic", _PHONE_HEIC),
    "48 MP HEIC": Kind((8064, 6048), "heic", _PHONE_HEIC),
}

pillow_heif.register_heif_opener()


@dataclass(frozen=True)
class Inputs:
    data: Path
    kept: Path

    def collection(self) -> list[Path]:
        """About 200 real photos, as arguments of `visearch add`."""
        walk = [path for path in sorted(self.data.glob("lund/*.jpg")) if path.name not in SCENES]
        return [self.data / "landmarks/reference.csv", self.data / "berlin/01.jpg", *walk]

    def scenes(self, name: str) -> list[Path]:
        """The same views in each of KINDS, so that only the file differs."""
        size, suffix, options = KINDS[name]

        def make(folder: Path) -> None:
            for scene in SCENES if size[0] < 5000 else SCENES[:2]:
                picture = self._at_size(Image.open(self.data / "lund" / scene), size)
                picture.save(folder / f"{Path(scene).stem}.{suffix}", **options)

        return self._kept(name.replace(" ", "-"), make)

    def berlin(self) -> tuple[list[Path], list[Path]]:
        """Two files straight from a camera, of a facade that the collection has, and the same at 640 pixels."""
        originals = [self.data / "berlin" / name for name in ("02.jpg", "03.jpg")]

        def make(folder: Path) -> None:
            for path in originals:
                ImageOps.contain(Image.open(path), (640, 640)).save(folder / path.name, **_PHONE_JPEG)

        return originals, self._kept("berlin-640", make)

    def album(self, count: int) -> list[Path]:
        """Street photos ten seconds apart. One in five has a position, and a tenth show the collection's places."""

        def make(folder: Path) -> None:
            known = sorted(self.data.glob("landmarks/queries/*"))[: count // 10]
            lines = (self.data / "london/reference.csv").read_text().splitlines()[1 : 1 + count - len(known)]
            rows = [(self.data / "london" / name, where) for name, *where in (line.split(",")[:3] for line in lines)]
            for number, (path, where) in enumerate([*rows, *((path, None) for path in known)]):
                tags = _exif(timedelta(seconds=10 * number), where if number % 5 == 0 else None)
                Image.open(path).convert("RGB").save(folder / f"{number:04}.jpg", exif=tags, **_PHONE_JPEG)

        return self._kept(f"album-{count}", make)

    def dense(self, count: int) -> list[Path]:
        """One facade from a few steps either way, in changing light."""

        def make(folder: Path) -> None:
            rng = np.random.default_rng(0)
            for number, view in enumerate(_views(Image.open(self.data / "berlin/02.jpg").reduce(4), count, rng)):
                where = rng.normal((52.5189, 13.4003), 0.0001)
                view.save(folder / f"{number:04}.jpg", exif=_exif(timedelta(hours=number), where), **_PHONE_JPEG)

        return self._kept(f"dense-{count}", make)

    def prints(self, count: int, wear: Wear = SEPIA) -> list[Path]:
        """Scans of old prints of the collection's street, with no metadata. The first show the SCENES."""

        def make(folder: Path) -> None:
            walk = sorted(self.data.glob("lund/*.jpg"), key=lambda path: (path.name not in SCENES, path))
            for number, path in zip(range(count), cycle(walk)):
                pixels = np.asarray(ImageOps.contain(Image.open(path), (wear.side_px, wear.side_px)))
                Image.fromarray(aged(pixels, wear, np.random.default_rng(number))).save(folder / f"{number:04}.jpg")

        return self._kept(f"prints-{count}-{wear.contrast}-{wear.side_px}", make)

    def strangers(self, count: int) -> list[Path]:
        """Everyday photos from all over the world."""
        return sorted(self.data.glob("world/queries/*"))[:count]

    def _at_size(self, scene: Image.Image, size: tuple[int, int]) -> Image.Image:
        """Enlarging leaves nothing to compress, so it gets the fine detail and noise of a real full-size photo."""
        picture = ImageOps.fit(scene, size, Image.Resampling.BICUBIC)
        if size[0] <= scene.width:
            return picture
        real = Image.open(self.data / "berlin/03.jpg")
        grain = np.asarray(ImageChops.subtract(real, real.filter(ImageFilter.GaussianBlur(1.5)), offset=128))
        noisy = (grain + np.random.default_rng(0).normal(0, 1.5, (*grain.shape[:2], 1))).clip(0, 255).astype(np.uint8)
        tiled = np.tile(noisy, (size[1] // real.height + 1, size[0] // real.width + 1, 1))[: size[1], : size[0]]
        return ImageChops.add(picture, Image.fromarray(tiled), offset=-128)

    def _kept(self, name: str, make: Callable[[Path], None]) -> list[Path]:
        folder = self.kept / name
        if not folder.exists():
            draft = self.kept / f"{name}.part"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            make(draft)
            draft.rename(folder)
        return sorted(folder.iterdir())


def _views(facade: Image.Image, count: int, rng: np.random.Generator) -> Iterator[Image.Image]:
    corners = np.array([(0.1, 0.1), (0.1, 0.9), (0.9, 0.9), (0.9, 0.1)])
    for _ in range(count):
        quad = (corners + rng.uniform(-0.05, 0.05, 2) + rng.uniform(-0.04, 0.04, (4, 2))) * facade.size
        view = facade.transform((640, 480), Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BILINEAR)
        yield view.point((255 * np.linspace(0, 1, 256) ** rng.uniform(0.7, 1.4)).astype(int).tolist() * 3)


def _exif(since_start: timedelta, where: Any) -> Image.Exif:
    tags = Image.Exif()
    tags[IFD.Exif] = {Base.DateTimeOriginal: f"{ALBUM_START + since_start:%Y:%m:%d %H:%M:%S}"}
    if where is not None:
        north, east = map(float, where)
        tags[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "NS"[north < 0],
            GPS.GPSLatitude: (int(abs(north)), abs(north) % 1 * 60, 0),
            GPS.GPSLongitudeRef: "EW"[east < 0],
            GPS.GPSLongitude: (int(abs(east)), abs(east) % 1 * 60, 0),
        }
    return tags

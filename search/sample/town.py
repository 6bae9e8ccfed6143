"""The sample town's plan, and the photos and tables made from it."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from search.common.geometry import EARTH_RADIUS_M, Position
from search.sample.buildings import Shape, build_square
from search.sample.canvas import Pixels
from search.sample.rendering import Light, Pinhole, photograph

AUTHOR = "visearch sample"
LICENCE = "CC0"
CENTRE = Position(54.7420, -2.3960)  # open moorland, where no real building can be mistaken for one of these
WRONG_GEOTAG_M = 3000


class Site(NamedTuple):
    name: str
    tags: str
    shape: Shape
    wall: tuple[int, int, int]
    shops: str
    east_m: float
    north_m: float
    bearing_deg: float  # in which someone looks who faces the front squarely
    covered: bool = True


SITES = [
    Site("Amber Town Hall", "town hall; clock", "clock tower", (222, 176, 112), "Bakery Maps", 0, 0, 10),
    Site("Heron Library", "library; dome", "dome", (226, 214, 190), "Quills Coffee", 260, 90, 75),
    Site("Twinspire Abbey", "abbey; spires", "twin spires", (186, 176, 164), "Honey Wool", -240, 130, 310),
    Site("Weavers Guildhall", "guildhall; gables", "gables", (176, 92, 70), "Dyer Buttons", 40, 310, 350),
    Site("Juniper Theatre", "theatre; dome", "pavilions", (206, 136, 128), "Masks Violins", 190, -230, 140),
    Site("Saltmarket Station", "station; clock", "campanile", (142, 164, 178), "Kiosk Hotel", -170, -210, 220),
    Site("Foxglove Brewery", "", "works", (132, 84, 70), "", 820, 560, 40, covered=False),
    Site("Pilgrim Castle", "", "keep", (150, 152, 140), "", -760, -620, 250, covered=False),
]
VIEW_ANGLES_DEG = (-30, -18, -6, 6, 18, 30)
FLAWS = {(0, 4): "wrong_geotag", (0, 1): "no_position", (1, 4): "no_position"}  # by site and view

MORNING = Light(
    sun=(0.7, -0.55, 0.6),
    direct=(0.62, 0.55, 0.44),
    ambient=(0.66, 0.69, 0.76),
    zenith=(66, 128, 208),
    horizon=(204, 224, 240),
    cloud_cover=0.25,
)
AFTERNOON = Light(
    sun=(-0.6, -0.6, 0.7),
    direct=(0.58, 0.54, 0.46),
    ambient=(0.68, 0.70, 0.75),
    zenith=(84, 146, 216),
    horizon=(216, 230, 240),
    cloud_cover=0.45,
)
EVENING = Light(
    sun=(-0.75, -0.6, 0.3),
    direct=(0.86, 0.58, 0.30),
    ambient=(0.54, 0.54, 0.64),
    zenith=(84, 112, 178),
    horizon=(252, 200, 150),
    cloud_cover=0.25,
)
OVERCAST = Light(
    sun=(0.1, -0.4, 1),
    direct=(0.16, 0.16, 0.16),
    ambient=(0.80, 0.82, 0.85),
    zenith=(140, 156, 180),
    horizon=(208, 214, 220),
    cloud_cover=0.7,
)


@dataclass(frozen=True, kw_only=True)
class TownPhoto:
    file: str
    site: Site
    camera: Pinhole
    pixels: Pixels
    is_query: bool
    flaw: str = ""

    @property
    def geotag(self) -> Position | None:
        """Where the camera stood, unless the shot has a flaw."""
        if self.flaw == "no_position":
            return None
        x, y, _ = self.camera.centre
        bearing = np.radians(self.site.bearing_deg)
        east = self.site.east_m + x * np.cos(bearing) + y * np.sin(bearing)
        north = self.site.north_m - x * np.sin(bearing) + y * np.cos(bearing)
        if self.flaw == "wrong_geotag":
            east += WRONG_GEOTAG_M
        up, across = np.degrees(np.array([north, east / np.cos(np.radians(CENTRE.latitude))]) / EARTH_RADIUS_M)
        return Position(round(CENTRE.latitude + float(up), 7), round(CENTRE.longitude + float(across), 7))


def shoot_town(seed: int) -> Iterator[TownPhoto]:
    """Every photo of the town, with its true camera."""
    for number, site in enumerate(SITES):
        rng = np.random.default_rng([seed, number])
        square = build_square(rng, site.shape, np.array(site.wall, float), site.name, site.shops.split())
        slug = site.name.lower().replace(" ", "-")
        for view, angle in enumerate(VIEW_ANGLES_DEG if site.covered else ()):
            camera = _stand(rng, angle)
            pixels = photograph(rng, square, camera, (MORNING, AFTERNOON)[view % 2])
            file, flaw = f"reference/{slug}-{view + 1}.jpg", FLAWS.get((number, view), "")
            yield TownPhoto(file=file, site=site, camera=camera, pixels=pixels, is_query=False, flaw=flaw)
        camera = _stand(rng, rng.choice([-12, 12]))
        pixels = photograph(rng, square, camera, (EVENING, OVERCAST)[number % 2])
        yield TownPhoto(file=f"queries/query-{number + 1}.jpg", site=site, camera=camera, pixels=pixels, is_query=True)


def render_town(folder: Path, *, seed: int = 1) -> None:
    """Write reference/, reference.csv, queries/ and queries.csv. The `flaw` column marks the spoilt geotags."""
    references: list[dict[str, object]] = []
    queries: list[dict[str, object]] = []
    for shot in shoot_town(seed):
        path, site = folder / shot.file, shot.site
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(shot.pixels).save(path, quality=90)
        latitude, longitude = shot.geotag or (None, None)
        row = {"file": shot.file, "latitude": latitude, "longitude": longitude}
        if shot.is_query:
            queries.append({**row, "covered": int(site.covered), "landmark": site.name if site.covered else ""})
        else:
            heading = round((site.bearing_deg + shot.camera.yaw_deg) % 360, 1)
            text = {"title": site.name, "tags": f"{site.tags}; synthetic", "author": AUTHOR, "licence": LICENCE}
            references.append({**row, "heading": heading, **text, "flaw": shot.flaw})
    _write_table(folder / "reference.csv", references)
    _write_table(folder / "queries.csv", queries)


def _stand(rng: np.random.Generator, angle_deg: float) -> Pinhole:
    """Somebody who looks at the landmark from about this far round to the left."""
    angle, distance = angle_deg + rng.uniform(-2, 2), rng.uniform(31, 38)
    return Pinhole(
        centre=(-distance * np.sin(np.radians(angle)), -distance * np.cos(np.radians(angle)), rng.uniform(1.6, 2.2)),
        yaw_deg=angle + rng.uniform(-4, 4),
        pitch_deg=np.degrees(np.arctan(8.3 / distance)),
        focal_px=distance * rng.uniform(15, 17),
    )


def _write_table(path: Path, rows: list[dict[str, object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)

"""Comparing two photos, removing passers-by, and a landmark in 3D."""

import io
import shutil
import sys
from functools import partial
from pathlib import Path

import cv2
from django.db.models import Count
from PIL import Image

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import cpu_ms_of, program_ms
from geo.models import Landmark
from search.engine.previews import preview_path
from search.formats.decode import decode
from search.lab.detectors.named import DEFAULT_DETECTOR, DETECTORS
from search.lab.matchers import DEFAULT_MATCHER, MATCHERS

PAINTED = (0.45, 0.45, 0.55, 0.6)
_COLMAP = """
import sys, pycolmap
pycolmap.logging.minloglevel = 2
images, database = sys.argv[1], sys.argv[1] + ".db"
pycolmap.extract_features(database, images, extraction_options={"num_threads": 1}, device=pycolmap.Device.cpu)
pycolmap.match_exhaustive(database, matching_options={"num_threads": 1, "use_gpu": False}, device=pycolmap.Device.cpu)
sys.exit(not pycolmap.incremental_mapping(database, images, images + "-models", options={"num_threads": 1}))
"""


def measure(bench: Bench) -> None:
    cv2.setNumThreads(1)
    with running_site(bench) as site:
        _measure_comparing(bench, site)
        _measure_passers_by(bench, site)
    _measure_3d(bench)


def _measure_comparing(bench: Bench, site: Site) -> None:
    originals, small = bench.inputs.berlin()

    def compare_ms(pair: list[Path], **methods: str) -> float:
        files = {place: (path.name, path.read_bytes()) for place, path in zip(("first", "second"), pair, strict=True)}
        return site.mean_ms(partial(site.ask, "POST", "compare/", curator=True, files=files, data=methods))

    for what, pair in (("640 px", small), ("8 MP", originals)):
        opencv = Floor("OpenCV's SIFT and RANSAC", partial(cpu_ms, partial(_match_with_opencv, pair), repeats=3))
        bench.row(f"Comparing two {what} photos", "page, API", partial(compare_ms, pair), opencv, at_most=1)
    defaults = Floor("the defaults", partial(compare_ms, small))
    for option, names in (("detector", DETECTORS), ("matcher", MATCHERS)):
        for name in [name for name in names if name not in (DEFAULT_DETECTOR, DEFAULT_MATCHER)]:
            timing = partial(compare_ms, small, **{option: name})
            bench.row(f"Comparing with the `{name}` {option}", "page, API", timing, defaults, at_most=4)


def _match_with_opencv(pair: list[Path]) -> None:
    sift = cv2.SIFT_create(1000)
    (here, ours), (there, theirs) = (sift.detectAndCompute(decode(path.read_bytes()).pixels, None) for path in pair)
    matches = cv2.BFMatcher(crossCheck=True).match(ours, theirs)
    points = cv2.KeyPoint_convert(here, [each.queryIdx for each in matches])
    cv2.findHomography(points, cv2.KeyPoint_convert(there, [each.trainIdx for each in matches]), cv2.RANSAC)


def _measure_passers_by(bench: Bench, site: Site) -> None:
    mask = Image.new("L", (640, 480))
    mask.paste(255, [round(share * side) for share, side in zip(PAINTED, mask.size * 2, strict=True)])
    mask.save(painted := io.BytesIO(), "PNG")

    def fill_ms(photo: Path, address: str) -> float:
        files = {"photo": (photo.name, photo.read_bytes()), "mask": ("mask.png", painted.getvalue())}
        return site.mean_ms(partial(site.ask, "POST", address, files=files, data={"file_type": "jpeg"}))

    originals, small = bench.inputs.berlin()
    for what, photo in (("a 640 px", small[0]), ("an 8 MP", originals[0])):
        query = Floor("locating it", partial(site.locate_ms, [photo]))
        for verb, address in (("Offering fills", "passers-by/"), ("Downloading a fill", "passers-by/download/")):
            bench.row(f"{verb} for {what} photo", "page, API", partial(fill_ms, photo, address), query, at_most=10)


def _measure_3d(bench: Bench) -> None:
    landmark = Landmark.objects.annotate(size=Count("photos")).latest("size")
    address, images = f"landmarks/{landmark.pk}/3d/", bench.work / "images"
    images.mkdir()
    for photo_id in landmark.photos.values_list("pk", flat=True):
        shutil.copy(preview_path(photo_id), images)
    asked = sorted(images.iterdir())[:2]  # its own photos, which are sure to be given a camera
    what = f"A 3D model of {landmark.size} photos"
    colmap = Floor("COLMAP, from the same photos", partial(program_ms, sys.executable, "-c", _COLMAP, images))
    with running_site(bench) as site:
        plain = Floor("a query there with no model", partial(float, site.locate_ms(asked)))
        building_ms = partial(site.once_ms, partial(site.ask, "POST", address, curator=True))
        bench.row(what, "page, API", building_ms, colmap, at_most=1)
        bench.row("A query there, with its camera", "API", partial(site.locate_ms, asked), plain, at_most=2)
        for showing, ending in (("Showing the model", ""), ("Downloading it as PLY", "ply/")):
            timing = partial(site.mean_ms, partial(site.ask, "GET", address + ending))
            bench.row(showing, "page, API", timing, plain, at_most=1)
    bench.row(what, "command", partial(cpu_ms_of, "reconstruct", str(landmark.pk)), colmap, at_most=1)

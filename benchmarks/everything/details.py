"""Searching with a small part of a picture, and keeping the photos that match one."""

from functools import partial

import visearch
from benchmarks.everything.bench import Bench, Floor, cpu_ms_each
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.locating import command_ms
from benchmarks.everything.site import running_site
from search.models import Photo

BOX, LARGE_BOX = (280, 160, 360, 240), (1764, 1008, 2268, 1512)  # the same eighth of the width
REGION = "0.4375,0.3333,0.5625,0.5"  # as pages give it: in shares of the picture
DETAIL = 4  # times a whole photo


def measure(bench: Bench) -> None:
    small, large = bench.inputs.scenes(SMALL), bench.inputs.scenes("12 MP JPEG")
    box, large_box = (",".join(map(str, each)) for each in (BOX, LARGE_BOX))
    photo = Photo.objects.get(name="06.jpg")
    own_box = ",".join(str(side * photo.width // 640) for side in BOX)
    own, what = photo.pk, f"An 80 px detail of a {SMALL}"
    with running_site(bench) as site:

        def on_its_page() -> None:
            site.ask("GET", site.ask("POST", f"/photos/{own}/detail/", data={"region": REGION}).json()["url"])

        by_api = partial(site.ask, "POST", f"photos/{own}/search/", json={"box": own_box})
        detail = Floor("the API", partial(site.each_ms, partial(site.send, "locate/", data={"box": box}), small))
        large_ms = partial(site.each_ms, partial(site.send, "locate/", data={"box": large_box}), large)
        bench.row(what, "API", lambda: detail.ms, site.query, at_most=DETAIL)
        bench.row("The same part of a 12 MP JPEG", "API", large_ms, site.query, at_most=DETAIL)
        bench.row(what, "page", partial(site.result_ms, small, data={"region": REGION}), detail, at_most=1.5)
        for through, action in (("API", by_api), ("page", on_its_page)):
            timing = partial(site.mean_ms, action)
            bench.row("A detail of a photo of the collection", through, timing, site.query, at_most=DETAIL)
        for name, files in ((SMALL, small), ("12 MP JPEG", large)):
            like_ms = partial(site.each_ms, partial(site.send, "photos/like/"), files)
            bench.row(f"Finding photos by a {name}", "page, API", like_ms, site.query, at_most=1.6)
    by_command_ms = partial(command_ms, small, "--box", box, further=len(small))
    bench.row(f"{what}, start-up aside", "command", by_command_ms, detail, at_most=1.15)
    locate = partial(visearch.open(bench.home).locate, box=BOX)
    bench.row(what, "Python", partial(cpu_ms_each, locate, small), detail, at_most=1.15)

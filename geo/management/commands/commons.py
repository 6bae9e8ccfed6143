import re
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from geo.common.bounds import Bounds, parse_bounds
from geo.commons.places import DEFAULT_CAP, DEFAULT_RADIUS_M, FoundPlace, count_photos, search_places
from search.common.geometry import Area
from search.management.base import VisearchCommand, run_and_report

PATIENCE_S = 70  # one window of the rate limit


class Command(VisearchCommand):
    help = "Find, count and import a place's photos on Wikimedia Commons."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("search", help="list places of a name").add_argument("place", nargs="+", metavar="NAME")
        count = actions.add_parser("count", help="say how many photos an area has")
        fetch = actions.add_parser("import", help="import an area's photos; run it again to carry on")
        for action in (count, fetch):
            action._negative_number_matcher = re.compile(r"-\.?\d")  # or -33.9,151.2 is taken for an option
            action.add_argument("place", nargs="*", metavar="PLACE", help="a name, or LATITUDE,LONGITUDE")
            action.add_argument(
                "--radius", type=int, default=DEFAULT_RADIUS_M, help="metres to each side (default: %(default)s)"
            )
            action.add_argument("--bbox", metavar="W,S,E,N", help="the area in degrees, in place of a radius")
        fetch.add_argument("--cap", type=int, default=DEFAULT_CAP, help="most photos in all (default: %(default)s)")
        fetch.add_argument("--contact", help="your e-mail or web address, sent to Wikimedia from now on")

    def handle(self, *args: Any, action: str, place: list[str], **options: Any) -> None:
        if options.get("contact") is not None:
            from geo.commons.tasks import give_contact

            give_contact(options["contact"])
        if action == "search":
            for found in self._search(" ".join(place)):
                latitude, longitude = found.position
                self.stdout.write(f"{found.name}\t{latitude:.5f},{longitude:.5f}\t{found.description}")
            return
        name, bounds = self._area(" ".join(place), options["radius"], options["bbox"])
        if action == "count":
            count = count_photos(bounds, patience_s=PATIENCE_S)
            self.stdout.write(f"Photos: {'' if count.complete else 'at least '}{count.photos:,}.")
        else:
            self._import(name, bounds, options["cap"])

    def _search(self, text: str) -> list[FoundPlace]:
        if not (places := search_places(text, patience_s=PATIENCE_S)):
            raise CommandError("Wikipedia has no place of that name. Try another spelling, or LATITUDE,LONGITUDE.")
        return places

    def _area(self, text: str, radius_m: int, bbox: str | None) -> tuple[str, Bounds]:
        """Beside --bbox, the text only names the source."""
        if bbox:
            return text, parse_bounds(bbox)
        if not text or not 0 < radius_m <= 100_000:
            raise CommandError("Give a place, with a radius from 1 to 100,000 metres, or --bbox.")
        found = self._search(text)[0]
        self.stdout.write("{}: {:,} m around {:.5f},{:.5f}.".format(found.name, radius_m, *found.position))
        return found.name, Bounds.around(Area(found.position, radius_m))

    def _import(self, name: str, bounds: Bounds, cap: int) -> None:
        from geo.commons.tasks import start_import

        run_and_report(self, [start_import(bounds, name=name, cap=cap)])

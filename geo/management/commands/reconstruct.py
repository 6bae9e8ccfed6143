from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from geo.models import Landmark, Reconstruction
from search.formats.files import failure, printable_path
from search.formats.text import visible
from search.management.base import VisearchCommand, run_and_report


class Command(VisearchCommand):
    help = "Build landmarks in 3D. With no ID, it lists the landmarks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("ids", nargs="*", type=int, metavar="ID", help="a landmark, as in its page's address")
        parser.add_argument("--ply", type=Path, metavar="FILE", help="write one landmark's points to this new file")

    def handle(self, *args: Any, ids: list[int], ply: Path | None, **options: Any) -> None:
        if ply and (len(ids) != 1 or ply.exists() or not ply.parent.is_dir()):
            raise CommandError("--ply takes one landmark, and the name of a new file in a folder that exists.")
        if ids:
            self._build(ids, ply)
        else:
            self._list()

    def _list(self) -> None:
        from geo.landmarks.browsing import with_labels

        built = set(Reconstruction.objects.usable(False).filter(built=True).values_list("landmark", flat=True))
        self.stdout.write(f"{'ID':>6}  {'Photos':>6}  {'In 3D':<5}  Name")
        for named in with_labels(Landmark.objects.visible(False), public_only=False):
            pk, photos = named.landmark.pk, named.landmark.photo_count
            self.stdout.write(
                f"{pk:>6}  {photos:>6}  {'yes' if pk in built else 'no':<5}  {visible(named.name)}".rstrip()
            )

    def _build(self, ids: list[int], ply: Path | None) -> None:
        from geo.landmarks.reconstruction.requesting import obstacle, request_model
        from geo.landmarks.reconstruction.showing import standing_of

        landmarks = Landmark.objects.visible(False).in_bulk(ids)
        for pk in ids:
            if cause := obstacle(landmarks[pk].photo_count) if pk in landmarks else "There is no such landmark.":
                raise CommandError(f"Landmark {pk}: {cause}")
        run_and_report(self, [request_model(landmark) for landmark in landmarks.values()])
        for pk, landmark in landmarks.items():
            standing = standing_of(pk, landmark.photo_count, public_only=False)
            if standing.explanation:
                self.stderr.write(f"Landmark {pk}’s model: {standing.explanation}")
            if ply and standing.placed:
                try:
                    ply.write_bytes(standing.placed.to_ply())
                except OSError as error:
                    raise CommandError(f"{printable_path(ply)}: {failure(error)}") from error

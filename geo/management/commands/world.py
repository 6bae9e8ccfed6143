from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from search.management.base import VisearchCommand, run_and_report


class Command(VisearchCommand):
    help = "Install the model and the atlas that guess a photo from anywhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        install = actions.add_parser("install", help="download and prepare them; run it again to carry on")
        install.add_argument(
            "--sights",
            type=Path,
            metavar="FILE",
            help="a table with the columns name, latitude and longitude, to use in place of Wikidata",
        )
        actions.add_parser("status", help="say what is installed")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        from geo.world.installing import install_world, world_state

        if action == "install":
            run_and_report(self, [install_world(options["sights"])], about_photos=False)
        state = world_state()
        guessing = "Photos are guessed" if state.ready else "Photos are not guessed yet"
        self.stdout.write(f"{guessing}. The atlas has {state.sights:,} sights, of {state.places:,} places.")

from typing import Any

from django.core.management.base import CommandError, CommandParser

from geo.review.decisions import (
    Conflict,
    Curator,
    Subject,
    deciding,
    last_touching,
    latest_decision,
    standing_decisions,
)
from geo.review.photos import edit
from geo.review.undoing import undo
from search.formats.cells import split_tags
from search.formats.text import tidy, visible
from search.management.base import VisearchCommand, find_curator


class Command(VisearchCommand):
    help = "Change a photo's title, date or tags, or undo that. Its file is not changed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("photo", type=int, metavar="ID", help="as `visearch find` lists it")
        parser.add_argument("--title", type=tidy, help='"" takes it away, as for the next two')
        parser.add_argument("--date", type=tidy, help='such as "c. 1910", or an exact time')
        parser.add_argument("--tags", type=split_tags, help='all that it is to have, such as "tram; snow"')
        parser.add_argument("--undo", action="store_true", help="take back the last decision about it")
        parser.add_argument("--curator", metavar="NAME", help="who decides; needed if there are several")

    def handle(self, *args: Any, photo: int, **options: Any) -> None:
        values = {name: options[name] for name in ("title", "date", "tags") if options[name] is not None}
        if bool(values) == options["undo"] or not 0 < photo < 2**62:
            raise CommandError("Give a photo's id with --title, --date or --tags, or with --undo alone.", returncode=2)
        try:
            with deciding(Curator(find_curator(options["curator"]), latest_decision())) as draft:
                if values:
                    draft.decision.summary = edit(draft, [photo], **values)
                elif last := last_touching(standing_decisions(), Subject.PHOTO, [photo]):
                    draft.decision.summary = undo(draft, last)
                else:
                    raise Conflict(f"No decision about photo {photo} is left to undo.")
        except Conflict as error:
            raise CommandError(visible(str(error))) from error
        self.stdout.write(visible(draft.decision.summary))

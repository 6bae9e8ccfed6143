"""What `visearch locate --check` does before it locates."""

from collections.abc import Callable, Sequence
from pathlib import Path
from uuid import uuid4

from geo.guess.guessing import is_ready
from geo.locate import batch
from geo.world.checks import shares_of, sights_of, start_check
from search.common.errors import UnreadableInput
from search.common.geometry import Area, Box
from search.common.progress import Progress, progress_bar
from search.jobs import run_to_completion


def require_world() -> None:
    if not is_ready():
        raise UnreadableInput("--check needs the world. Install it with `visearch world install`.")


def check_files(files: Sequence[Path], *, box: Box | None, hint: Area | None, warn: Callable[[str], None]) -> None:
    with progress_bar() as progress:
        batch.prepare_weights(progress, warn, album=True)
        answers = batch.locate_files(files, box=box, top=1, hint=hint, progress=progress)
        if shares := shares_of(answer.candidates for _, answer in answers):
            run_check(shares, progress, warn)


def run_check(shares: dict[int, int], progress: Progress, warn: Callable[[str], None]) -> int:
    """Gives how many photos came. A check that fails is only a warning, since the photos can still be answered."""
    check, *_ = run_to_completion([start_check(shares, about=str(uuid4()), curator=True)], progress)
    added, names = int(check.counts.get("added", 0)), "; ".join(sight.name for sight in sights_of(check))
    warn(f"Photos fetched from Wikimedia Commons: {added:,}. It was asked about: {names}.")
    if check.error:
        warn(f"The check stopped early. {check.error}")
    return added

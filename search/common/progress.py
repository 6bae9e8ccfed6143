"""How long work reports on itself, and how commands show that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]  # stage, done, total (0 if unknown)


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error that vanishes at the end. Nothing is drawn unless that is a terminal."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[count]}"),
        rich.TimeRemainingColumn(),
    )
    with rich.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if bar.tasks and bar.tasks[0].description != stage:
                bar.remove_task(bar.task_ids[0])
            task = bar.task_ids[0] if bar.tasks else bar.add_task(stage, total=None, count="")
            bar.update(task, completed=done, total=total or None, count=f"{done:,}/{total:,}" if total else "")

        yield show

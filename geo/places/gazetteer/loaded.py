"""What came of reading a table of places."""

from dataclasses import dataclass, field

from geo.places.gazetteer.layouts import Table
from search.formats.text import tidy

PROBLEMS_SHOWN = 5


@dataclass
class Loaded:
    table: Table = Table.PLACES
    count: int = 0
    left_out: int = 0
    problems: list[str] = field(default_factory=list)  # the first few
    guesses: list[str] = field(default_factory=list)  # about its encoding

    def report(self, line: int, cause: str) -> None:
        self.left_out += 1
        if len(self.problems) < PROBLEMS_SHOWN:
            self.problems.append(f"Row {line}: {tidy(cause)}.")

"""The two engines side by side, against the project's targets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmarks.measurement import Measurement

# Label, field, and the share of COLMAP's time that visearch may take on a retrieval set and on street photos.
TIMES = [
    ("CPU time to index a photo", "index_ms", 0.25, 0.6),
    ("CPU time to answer a query", "query_ms", 0.2, 0.5),
    ("Verifying one pair from stored features", "pair_ms", 0.04, None),
]
STORED_KB = 30
VERDICTS = {True: "met", False: "**missed**", None: ""}
ACCURACY = {"map_medium": 73, "map_hard": 51, "recall_25m": 55, "located_at_95": 35, "best_guess": 75}


@dataclass(frozen=True, kw_only=True)
class Row:
    set: str
    label: str
    visearch: str
    colmap: str = ""
    ratio: float | None = None  # visearch's over COLMAP's
    target: str = ""
    met: bool | None = None


def compare(name: str, ours: Measurement, theirs: Measurement) -> list[Row]:
    """A set with landmarks is held to its best guess and to the bytes stored alone."""
    rows = []
    for key in ["best_guess"] if "best_guess" in ours.figures else [key for key in ACCURACY if key in ours.figures]:
        mine, peer = ours.figures[key], theirs.figures[key]
        ratio = mine.value / peer.value if mine.value is not None and peer.value else None
        target, met = f"at least {ACCURACY[key]}{mine.unit}", (mine.value or 0) >= ACCURACY[key]
        rows.append(
            Row(set=name, label=mine.label, visearch=str(mine), colmap=str(peer), ratio=ratio, target=target, met=met)
        )

    def cost(label: str, field: str, unit: str, target: str, ceiling: float | None) -> Row:
        mine, peer = getattr(ours, field), getattr(theirs, field)
        return Row(
            set=name,
            label=label,
            visearch=f"{mine:.{2 if mine < 10 else 0}f} {unit}",
            colmap=f"{peer:.0f} {unit}",
            ratio=mine / peer,
            target=target if ceiling else "",
            met=mine <= ceiling if ceiling else None,
        )

    for label, field, retrieval, streets in TIMES:
        share = retrieval if "map_medium" in ours.figures else None if "best_guess" in ours.figures else streets
        rows.append(cost(label, field, "ms", f"at most {share} of COLMAP's", share and share * getattr(theirs, field)))
    rows.append(cost("Stored per photo, previews aside", "stored_kb", "kB", f"at most {STORED_KB} kB", STORED_KB))
    second = "{turned_ms:.0f} ms ({turned_recognised}/{turned_queries} recognised)".format(**ours.details)
    return [*rows, Row(set=name, label="CPU time for a turned or mirrored query", visearch=second)]


def to_markdown(rows: list[Row]) -> str:
    def cells(row: Row) -> tuple[str, ...]:
        ratio = "" if row.ratio is None else f"{row.ratio:.3g}"
        return row.set, row.label, row.visearch, row.colmap, ratio, row.target, VERDICTS[row.met]

    return markdown_table(("Set", "Figure", "visearch", "COLMAP", "Ratio", "Target", "Result"), map(cells, rows))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))

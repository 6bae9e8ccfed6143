"""The two engines side by side, against the project's targets."""

from dataclasses import dataclass

from benchmarks.measurement import Measurement

# Label, field, and how many times faster than COLMAP visearch should be.
TIMES = [
    ("CPU time to index a photo", "index_ms", 2),
    ("CPU time to answer a query", "query_ms", 3),
    ("Verifying one pair from stored features", "pair_ms", 25),
]
STORED_KB = 90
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
    """The cost targets are set for a retrieval set, and the street targets for a set without landmarks."""
    rows = []
    for key in ["best_guess"] if "best_guess" in ours.figures else [key for key in ACCURACY if key in ours.figures]:
        mine, peer = ours.figures[key], theirs.figures[key]
        ratio = mine.value / peer.value if mine.value is not None and peer.value else None
        target, met = f"at least {ACCURACY[key]}{mine.unit}", (mine.value or 0) >= ACCURACY[key]
        rows.append(
            Row(set=name, label=mine.label, visearch=str(mine), colmap=str(peer), ratio=ratio, target=target, met=met)
        )

    def cost(label: str, field: str, unit: str, target: str, ceiling: float) -> Row:
        mine, peer = getattr(ours, field), getattr(theirs, field)
        judged = "map_medium" in ours.figures
        return Row(
            set=name,
            label=label,
            visearch=f"{mine:.{2 if mine < 10 else 0}f} {unit}",
            colmap=f"{peer:.0f} {unit}",
            ratio=mine / peer,
            target=target if judged else "",
            met=mine <= ceiling if judged else None,
        )

    for label, field, times in TIMES:
        rows.append(cost(label, field, "ms", f"at most 1/{times} of COLMAP's", getattr(theirs, field) / times))
    rows.append(cost("Stored per photo, previews aside", "stored_kb", "kB", f"at most {STORED_KB} kB", STORED_KB))
    second = "{turned_ms:.0f} ms ({turned_recognised}/{turned_queries} recognised)".format(**ours.details)
    return [*rows, Row(set=name, label="CPU time for a turned or mirrored query", visearch=second)]


def to_markdown(rows: list[Row]) -> str:
    lines = [("Set", "Figure", "visearch", "COLMAP", "Ratio", "Target", "Result"), ("---",) * 7]
    for row in rows:
        ratio = "" if row.ratio is None else f"{row.ratio:.3g}"
        verdict = {True: "met", False: "**missed**", None: ""}[row.met]
        lines.append((row.set, row.label, row.visearch, row.colmap, ratio, row.target, verdict))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

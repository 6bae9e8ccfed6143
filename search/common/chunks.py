"""Many ids in a statement, or a few at a time."""

from collections.abc import Iterable, Iterator

from django.db.models.expressions import RawSQL

CHUNK = 500  # well within what a database takes in one statement


def id_list(ids: Iterable[int]) -> RawSQL:
    """For an `__in` filter on a query's hot path: the ORM would spend longer on each id than the database does."""
    return RawSQL(",".join(f"{each:d}" for each in ids) or "NULL", ())


def in_chunks(ids: Iterable[int | None], size: int = CHUNK) -> Iterator[list[int]]:
    """The distinct ids in ascending order, as lists of at most `size`."""
    ordered = sorted(set(filter(None, ids)))
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def photo_groups(photo_ids: Iterable[int], size: int) -> Iterator[tuple[str, list[int]]]:
    """The items of a job that works on `size` photos at a time."""
    return ((f"Photos {group[0]} to {group[-1]}", group) for group in in_chunks(photo_ids, size))

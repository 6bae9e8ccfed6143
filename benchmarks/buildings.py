"""What the scripts that measure on oxford's boxes share: its collection, and its buildings in two halves."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from benchmarks.processes import use_home
from geo.evaluation.sets import PhotoSet, SetQuery, read_set
from visearch_site.home import prepare_home


def parser_for(name: str, description: str | None) -> ArgumentParser:
    parser = ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    parser.add_argument("folder", type=Path, help="a set with a truth.json, as `visearch evaluate` takes")
    parser.add_argument("--home", type=Path, help="a data folder that holds the set already; a copy of it is used")
    return parser


@contextmanager
def collection_of(arguments: Namespace, only: Sequence[Path] = ()) -> Iterator[PhotoSet]:
    with TemporaryDirectory(prefix="visearch-benchmark-") as work:
        if arguments.home:
            copytree(arguments.home, Path(work, "home"))
        use_home(Path(work, "home"))
        prepare_home()
        from search.collection import add_paths
        from search.jobs.running import work as do_jobs

        photo_set = read_set(arguments.folder)
        if not arguments.home:
            add_paths(only or [photo_set.source], public=False)
            do_jobs()
        yield photo_set


def right_names(query: SetQuery) -> set[str]:
    """Junk photos show the building too, if only a little of it."""
    return {path.name for path in query.easy | query.hard | query.junk}


def building_of(query: SetQuery) -> str:
    """Files are named for the words that found them, and "oxford" names no building."""
    words = Counter(name.rpartition("_")[0] for name in sorted(right_names(query)) if not name.startswith("oxford_"))
    own = query.path.name.rpartition("_")[0]
    return words.most_common(1)[0][0] if own == "oxford" and words else own


def in_first_half(queries: Sequence[SetQuery]) -> NDArray[np.bool_]:
    """Every other building, in the order of their names."""
    return np.asarray(np.unique([building_of(query) for query in queries], return_inverse=True)[1] % 2 == 0)

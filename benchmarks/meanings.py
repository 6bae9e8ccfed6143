"""What the fits of guessing share. Importing it starts Django, in the data folder that has the world installed."""

import argparse
import hashlib
import os
from pathlib import Path

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
django.setup()

# ruff: noqa: E402
from geo.evaluation.sets import read_pixels
from search.engine.meanings import current_world_model, photo_meaning


def parser_for(description, *sets):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in sets:
        parser.add_argument(name, type=Path, help="that set's folder")
    parser.add_argument("--keep", type=Path, required=True, help="a folder that keeps the photos' vectors between runs")
    return parser


def meanings_of(paths, keep):
    """(N, D)."""
    paths = [path.resolve() for path in paths]
    kept = (
        keep / f"{hashlib.sha256(repr([current_world_model().name, *map(str, paths)]).encode()).hexdigest()[:16]}.npy"
    )
    if not kept.exists():
        keep.mkdir(parents=True, exist_ok=True)
        np.save(kept, [photo_meaning(read_pixels(path, None)) for path in paths])
    return np.load(kept)

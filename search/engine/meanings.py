"""The world model, which gives photos and texts their meanings: unit vectors that are close when they fit."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from search.common.progress import Progress, no_progress
from search.engine.building import Published, WeightsState, graph_path, is_sound, prepare
from search.engine.describing import allowed_cores
from search.models import TextMeaning
from search.vision.features.siglip import PhotoTower, TextTower, from_bytes, to_bytes, unit

Meanings = NDArray[np.float32]

_TOKENISER = ("tokenizer.model", "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2")
_loading = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class WorldModel(Published):
    width: int
    download_mb: int
    working_positions: tuple[int, ...] = ()  # see TextTower
    other_files: tuple[tuple[str, str], ...] = (_TOKENISER,)
    keep_download: bool = False  # it is four times the size of what is built from it


WORLD_MODELS = {
    "base": WorldModel(
        repository="google/siglip2-base-patch16-224",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        width=768,
        download_mb=1505,
        working_positions=(
            *(12, 14, 17, 19, 21, 23, 24, 26, 27, 28, 29, 33, 34, 35),
            *(36, 40, 45, 46, 47, 48, 49, 50, 54, 55, 57, 60, 61, 63),
        ),
    ),
    "large": WorldModel(
        repository="google/siglip2-large-patch16-256",
        revision="787800c8990e6f058423089178e718139608408c",
        sha256="fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
        width=1024,
        download_mb=3530,
    ),
}


def current_world_model() -> WorldModel:
    return WORLD_MODELS[settings.VISEARCH_WORLD_MODEL]


def model_state() -> WeightsState:
    model = current_world_model()
    if sound := is_sound(model):
        return WeightsState(True, f"Guessing with {model.name}.")
    trouble = "is not installed" if sound is None else "is damaged"
    return WeightsState(False, f"The {model.name} model {trouble}. Run `visearch world install`.", sound is not None)


def fetch_world_model(progress: Progress = no_progress) -> WeightsState:
    """Make the model ready if that can be done. A failure is reported in the result."""
    model = current_world_model()
    cause = prepare(model, partial(_build, model), progress)
    return WeightsState(False, f"The {model.name} weights are not here. {cause}") if cause else model_state()


def _build(model: WorldModel, target: Path, weights: Path, tokeniser: Path) -> None:
    from search.vision.features.siglip_graph import write_photo_tower, write_text_tower

    with ZipFile(target, "w") as archive:
        write_photo_tower(archive, weights, int8=True)
        write_text_tower(archive, weights, tokeniser, int8=True, working=model.working_positions)


@allowed_cores()
def photo_meaning(pixels: NDArray[np.uint8]) -> Meanings | None:
    """(D,), or None while the model is not ready."""
    if not model_state().ready:
        return None
    with _loading:
        tower = _photo_tower(graph_path(current_world_model()), settings.VISEARCH_THREADS)
    return tower(pixels)


def text_meanings(texts: Sequence[str]) -> Meanings:
    """(N, D). The model must be ready."""
    with _loading:
        tower = _text_tower(graph_path(current_world_model()))
    return tower(texts)


def is_wording(text: str) -> bool:
    """False for no words, or random Latin letters, which the model would take for a foreign place. It must be ready."""
    with _loading:
        tower = _text_tower(graph_path(current_world_model()))
    words = re.findall(r"[^\W\d_]+", text)
    return bool(words) and all(tower.knows(word) for word in words if word.isascii())


@lru_cache(maxsize=1)
def _photo_tower(path: Path, threads: int) -> PhotoTower:
    with ZipFile(path) as archive:
        return PhotoTower(archive, threads=threads)


@lru_cache(maxsize=1)
def _text_tower(path: Path) -> TextTower:
    return TextTower(ZipFile(path))


def kept_meanings(names: Sequence[str]) -> Meanings:
    """As `text_meanings`, but each is worked out once and kept for good. So they must be nothing private."""
    model = current_world_model().name
    kept = dict(TextMeaning.objects.filter(model=model, text__in=names).values_list("text", "vector"))
    if new := [name for name in dict.fromkeys(names) if name not in kept]:
        kept |= zip(new, map(packed, text_meanings(new)), strict=True)
        rows = [TextMeaning(model=model, text=name, vector=kept[name]) for name in new]
        TextMeaning.objects.bulk_create(rows, ignore_conflicts=True)
    return unpacked(kept[name] for name in names)


def packed(meaning: Meanings) -> bytes:
    return to_bytes(meaning[None]).tobytes()


def unpacked(vectors: Iterable[bytes | memoryview]) -> Meanings:
    """(N, D), of what the current model made."""
    return unit(from_bytes(np.frombuffer(b"".join(vectors), np.int8).reshape(-1, current_world_model().width + 4)))

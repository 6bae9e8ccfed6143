"""The model that the quality setting chooses for matching, and whether it is here.

Nothing here loads the libraries that describe photos until it builds a graph.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet

from search.common.progress import Progress, no_progress
from search.common.storage import write_atomically
from search.engine.building import Published, WeightsState, is_sound, prepare
from search.jobs.bookmarks import pending
from search.models import Photo

MIN_INT8_AGREEMENT = 0.93  # mean cosine with the float model


@dataclass(frozen=True, kw_only=True)
class Model(Published):
    float_layers: tuple[int, ...]  # those with activations too large for eight bits


@dataclass(frozen=True, kw_only=True)
class Quality:
    name: str
    model: Model
    patches: int
    keypoints: int
    side_px: int  # at which keypoints are found


SMALL = Model(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    float_layers=(2,),
)
BASE = Model(
    repository="facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    float_layers=(8, 11),
)
# Counts just within a multiple of 64 waste none of the matching kernel's lanes.
QUALITIES = (
    Quality(name="fast", model=SMALL, patches=320, keypoints=640, side_px=768),
    Quality(name="fine", model=SMALL, patches=560, keypoints=1400, side_px=880),
    Quality(name="best", model=BASE, patches=560, keypoints=1400, side_px=880),
)


def current_quality() -> Quality:
    return next(quality for quality in QUALITIES if quality.name == settings.VISEARCH_QUALITY)


def weights_state() -> WeightsState:
    model = current_quality().model
    if sound := is_sound(model):
        return WeightsState(True, f"Matching with {model.name} and SIFT.")
    if sound is not None:
        return WeightsState(False, f"The {model.name} model is damaged. The next search builds it again.", damaged=True)
    if not _failure_path().exists():
        return WeightsState(False, f"The {model.name} model has yet to arrive. Until then, matching is by SIFT alone.")
    cause = _failure_path().read_text()
    return WeightsState(
        False,
        f"The {model.name} weights are not here. {cause} Until they arrive visearch matches by SIFT alone, "
        "which finds fewer places, and afterwards it catches up by itself.",
    )


def fetch_weights(progress: Progress | None = None) -> WeightsState:
    """Make the model ready if that can be done. A failure is reported in the result."""
    model = current_quality().model
    if cause := prepare(model, partial(_build, model), progress or no_progress):
        write_atomically(_failure_path(), [cause.encode()])
    return weights_state()


def _failure_path() -> Path:
    return Path(settings.VISEARCH_HOME) / "weights-failure.txt"


def _build(model: Model, target: Path, source: Path) -> None:
    """The int8 graph, which is twice as fast, unless this processor computes it badly."""
    import numpy as np
    from safetensors.numpy import load_file

    from search.sample.town import shoot_town
    from search.vision.features.dino import Dino
    from search.vision.features.dino_graph import build_graph

    weights = load_file(source)
    graphs = build_graph(weights, int8=True, float_layers=model.float_layers), build_graph(weights, int8=False)
    pixels = next(shoot_town(seed=1)).pixels
    rounded, exact = (Dino(model.name, graph, threads=1)(pixels, 256)[1] for graph in graphs)
    target.write_bytes(graphs[0] if np.sum(rounded * exact, axis=2).mean() >= MIN_INT8_AGREEMENT else graphs[1])


def outdated_photos() -> QuerySet[Photo]:
    """Photos that would be described differently now. None while the weights are missing: that would be a loss."""
    if not weights_state().ready:
        return Photo.objects.none()
    quality = current_quality()
    return Photo.objects.filter(~Q(entry__model=quality.model.name) | ~Q(entry__quality=quality.name))


def outdated_photo_ids() -> list[int]:
    return pending("descriptions", outdated_photos())

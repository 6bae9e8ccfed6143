"""The model that the quality setting chooses: getting its weights, and making them an ONNX graph once per machine.

Nothing here loads the libraries that describe photos until it builds a graph.
"""

import hashlib
import io
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from django.conf import settings
from django.db.models import Q, QuerySet
from filelock import FileLock

from search.common.progress import Progress, no_progress
from search.common.storage import write_atomically
from search.models import Photo

logger = logging.getLogger(__name__)
WEIGHTS_FILE = "model.safetensors"
GRAPH_FORMAT = 3
MIN_INT8_AGREEMENT = 0.93  # mean cosine with the float model


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    revision: str  # a commit of its repository
    sha256: str  # the shipped projection fits these weights only
    float_layers: tuple[int, ...]  # those with activations too large for eight bits

    @property
    def repository(self) -> str:
        return f"facebook/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Quality:
    name: str
    model: Model
    patches: int
    keypoints: int
    side_px: int  # at which keypoints are found


SMALL = Model(
    name="dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    float_layers=(2,),
)
BASE = Model(
    name="dinov2-base",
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


class WeightsState(NamedTuple):
    ready: bool
    message: str
    damaged: bool = False


class _Unavailable(Exception):
    pass


def graph_path(model: Model) -> Path:
    return Path(settings.VISEARCH_MODEL_CACHE) / f"{model.name}-{GRAPH_FORMAT}.zip"


def weights_state() -> WeightsState:
    model = current_quality().model
    with suppress(FileNotFoundError, NotADirectoryError):
        status = graph_path(model).stat()
        if _is_sound(graph_path(model), status.st_size, status.st_ctime_ns):
            return WeightsState(True, f"Matching with {model.name} and SIFT.")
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
    target = graph_path(model)
    _is_sound.cache_clear()  # a failing disk changes no date
    if not weights_state().ready:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_suffix(".lock")):
                _prepare(model, progress or no_progress)
        except _Unavailable as error:
            write_atomically(_failure_path(), [str(error).encode()])
        except OSError as error:
            write_atomically(_failure_path(), [f"Reading or saving them failed: {error.strerror}.".encode()])
    return weights_state()


def _prepare(model: Model, progress: Progress) -> None:
    """A damaged file stays until the end, so that searches wait for the new one instead of doing without."""
    if (state := weights_state()).ready:
        return
    if state.damaged:
        logger.warning("%s is damaged, and is being built again.", graph_path(model))
    try:
        source = _find(model, progress)
        progress(f"Preparing {model.name}", 0, 0)
        write_atomically(graph_path(model), [_build(model, source)], durable=True)
    except (_Unavailable, OSError):
        graph_path(model).unlink(missing_ok=True)  # or every search would try again
        raise


@lru_cache(maxsize=1)
def _is_sound(graph: Path, _size: int, _changed_ns: int) -> bool:
    """By the checksums that every zip file has."""
    try:
        with ZipFile(graph) as archive:
            return archive.testzip() is None
    except Exception:  # which kind depends on the byte that is wrong
        return False


def _is_published(model: Model, weights: Path) -> bool:
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == model.sha256


def _failure_path() -> Path:
    return Path(settings.VISEARCH_HOME) / "weights-failure.txt"


def _find(model: Model, progress: Progress) -> Path:
    folder = settings.VISEARCH_WEIGHTS
    if not folder:
        return _download(model, progress)
    for path in (Path(folder) / model.name / WEIGHTS_FILE, Path(folder) / WEIGHTS_FILE):
        if path.is_file():
            return path
    raise _Unavailable(f"The folder named by VISEARCH_WEIGHTS has no {WEIGHTS_FILE}.")


def _download(model: Model, progress: Progress) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), mininterval=0.5)

        def display(self, *_: Any, **__: Any) -> None:
            progress(f"Downloading {model.name} (MB)", int(self.n) // 10**6, int(self.total or 0) // 10**6)

    progress(f"Downloading {model.name} (MB)", 0, 0)
    offline = settings.VISEARCH_OFFLINE
    options: dict[str, Any] = {"revision": model.revision, "local_files_only": offline, "tqdm_class": Reporter}
    download = partial(hf_hub_download, model.repository, WEIGHTS_FILE, **options)
    try:
        path = Path(download())
        return path if offline or _is_published(model, path) else Path(download(force_download=True))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        cause = "VISEARCH_OFFLINE is set" if offline else f"Hugging Face did not supply them ({type(error).__name__})"
        raise _Unavailable(
            f"{cause}. You can put {WEIGHTS_FILE} from {model.repository} in a folder and name it in VISEARCH_WEIGHTS."
        ) from error


def _build(model: Model, source: Path) -> bytes:
    """The int8 graph, which is twice as fast, unless this processor computes it badly."""
    import numpy as np
    from safetensors.numpy import load_file

    from search.sample.town import shoot_town
    from search.vision.features.dino import Dino
    from search.vision.features.dino_graph import build_graph

    if not _is_published(model, source):
        raise _Unavailable(f"The {WEIGHTS_FILE} that was found is damaged, or is not that of {model.repository}.")
    weights = load_file(source)
    graphs = build_graph(weights, int8=True, float_layers=model.float_layers), build_graph(weights, int8=False)
    pixels = next(shoot_town(seed=1)).pixels
    rounded, exact = (Dino(model.name, graph, threads=1)(pixels, 256)[1] for graph in graphs)
    return graphs[0] if np.sum(rounded * exact, axis=2).mean() >= MIN_INT8_AGREEMENT else graphs[1]


def outdated_photos() -> QuerySet[Photo]:
    """Photos that would be described differently now. None while the weights are missing: that would be a loss."""
    if not weights_state().ready:
        return Photo.objects.none()
    quality = current_quality()
    return Photo.objects.filter(~Q(entry__model=quality.model.name) | ~Q(entry__quality=quality.name))

"""Getting a model's published files, and making ONNX graphs of them once per machine."""

import hashlib
import io
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from django.conf import settings
from filelock import FileLock

from search.common.progress import Progress
from search.common.storage import draft_of

logger = logging.getLogger(__name__)
WEIGHTS_FILE = "model.safetensors"
GRAPH_FORMAT = 3


@dataclass(frozen=True, kw_only=True)
class Published:
    repository: str
    revision: str  # a commit
    sha256: str  # of the weights: what is shipped was fitted to these only
    other_files: tuple[tuple[str, str], ...] = ()  # each with its SHA-256
    keep_download: bool = True  # in Hugging Face's cache

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


class WeightsState(NamedTuple):
    ready: bool
    message: str
    damaged: bool = False


class _Unavailable(Exception):
    pass


def graph_path(model: Published) -> Path:
    return Path(settings.VISEARCH_MODEL_CACHE) / f"{model.name}-{GRAPH_FORMAT}.zip"


def is_sound(model: Published) -> bool | None:
    """None if it has not been built."""
    with suppress(FileNotFoundError, NotADirectoryError):
        status = graph_path(model).stat()
        return _is_sound(graph_path(model), status.st_size, status.st_ctime_ns)
    return None


def prepare(model: Published, build: Callable[..., object], progress: Progress) -> str:
    """Has `build(target, weights, *other_files)` write the graphs, unless they are there. Gives why not, or ""."""
    _is_sound.cache_clear()  # a failing disk changes no date
    if is_sound(model):
        return ""
    try:
        graph_path(model).parent.mkdir(parents=True, exist_ok=True)
        with FileLock(graph_path(model).with_suffix(".lock")):
            _prepare(model, build, progress)
    except _Unavailable as error:
        return str(error)
    except OSError as error:
        return f"Reading or saving them failed: {error.strerror}."
    return ""


def _prepare(model: Published, build: Callable[..., object], progress: Progress) -> None:
    """A damaged file stays until the end, so that searches wait for the new one instead of doing without."""
    if sound := is_sound(model):
        return
    if sound is not None:
        logger.warning("%s is damaged, and is being built again.", graph_path(model))
    try:
        files = [_find(model, *file, progress) for file in ((WEIGHTS_FILE, model.sha256), *model.other_files)]
        progress(f"Preparing {model.name}", 0, 0)
        with draft_of(graph_path(model), durable=True) as draft:
            build(draft, *files)
    except (_Unavailable, OSError):
        graph_path(model).unlink(missing_ok=True)  # or every search would try again
        raise
    finally:
        shutil.rmtree(_own_downloads(model), ignore_errors=True)


@lru_cache(maxsize=2)
def _is_sound(graph: Path, _size: int, _changed_ns: int) -> bool:
    """By the checksums that every zip file has."""
    try:
        with ZipFile(graph) as archive:
            return archive.testzip() is None
    except Exception:  # which kind depends on the byte that is wrong
        return False


def _is_published(path: Path, sha256: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _own_downloads(model: Published) -> Path:
    return graph_path(model).with_suffix(".download")


def _find(model: Published, name: str, sha256: str, progress: Progress) -> Path:
    if folder := settings.VISEARCH_WEIGHTS:
        path = next(filter(Path.is_file, (Path(folder, model.name, name), Path(folder, name))), None)
        if path is None:
            raise _Unavailable(f"The folder named by VISEARCH_WEIGHTS has no {name}. {_advice(model)}")
        if _is_published(path, sha256):
            return path
    else:
        for afresh in (False,) if settings.VISEARCH_OFFLINE else (False, True):
            if _is_published(path := _download(model, name, progress, afresh=afresh), sha256):
                return path
    raise _Unavailable(f"The {name} that was found is damaged, or is not that of {model.repository}. {_advice(model)}")


def _advice(model: Published) -> str:
    names = " and ".join([WEIGHTS_FILE, *dict(model.other_files)])
    return f"You can put {names} from {model.repository} in FOLDER/{model.name}, and name FOLDER in VISEARCH_WEIGHTS."


def _download(model: Published, name: str, progress: Progress, *, afresh: bool) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), mininterval=0.5)

        def display(self, *_: Any, **__: Any) -> None:
            progress(f"Downloading {model.name} (MB)", int(self.n) // 10**6, int(self.total or 0) // 10**6)

    progress(f"Downloading {model.name} (MB)", 0, 0)
    offline = settings.VISEARCH_OFFLINE
    options: dict[str, Any] = {"local_files_only": offline, "force_download": afresh, "tqdm_class": Reporter}
    cached = isinstance(try_to_load_from_cache(model.repository, name, revision=model.revision), str)
    folder = None if model.keep_download or (cached and not afresh) else _own_downloads(model)
    try:
        return Path(hf_hub_download(model.repository, name, revision=model.revision, cache_dir=folder, **options))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        cause = "VISEARCH_OFFLINE is set" if offline else f"Hugging Face did not supply them ({type(error).__name__})"
        raise _Unavailable(f"{cause}. {_advice(model)}") from error

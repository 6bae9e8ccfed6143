"""The files that people send: uploads, albums, contributions and searches."""

import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from search.common.storage import DRAFTS, is_old_draft, write_atomically
from search.models import Source

ORIGINAL, PICTURE = ".data", ".jpg"  # one photo as it was sent, and as a JPEG with no metadata
_OWNED = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.data|\.jpg)?")


@dataclass(frozen=True)
class Store:
    """A folder whose contents each belong to a row, are named by its key, and go when it goes."""

    folder: str
    owners: QuerySet[Any]
    expired: Callable[[], Q] = lambda: Q(expires__lte=timezone.now())

    def path(self, owner: object = "", suffix: str = "") -> Path:
        """The owner's file with this suffix, or with no suffix the owner's folder."""
        return Path(settings.VISEARCH_HOME, self.folder, f"{owner}{suffix}")

    def write(self, path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
        self.path().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, chunks, durable=durable)

    def free_bytes(self, quota_bytes: int, **charged: Any) -> int:
        return quota_bytes - int(self.owners.filter(**charged).aggregate(used=Sum("size_bytes", default=0))["used"])

    def discard(self, *conditions: Q, **values: Any) -> int:
        """Deletes the matching owners and their files, and counts them."""
        keys = list(self.owners.filter(*conditions, **values).values_list("pk", flat=True))
        for key in keys:
            self.owners.filter(pk=key).delete()
            shutil.rmtree(self.path(key), ignore_errors=True)
            for suffix in (ORIGINAL, PICTURE):
                self.path(key, suffix).unlink(missing_ok=True)
        return len(keys)

    def purge(self) -> int:
        return self.discard(self.expired())

    def leftovers(self) -> list[Path]:
        """What a crash left, going only by names that were given out here."""
        paths = [path for path in self.path().glob("*") if _OWNED.fullmatch(path.name)]
        known = set(map(str, self.owners.values_list("pk", flat=True)))
        drafts = filter(is_old_draft, self.path().rglob(DRAFTS))
        return [*drafts, *(path for path in paths if path.stem not in known)]


# Uploads, the sample and downloads. They never expire: a job removes them, photo by photo.
SOURCES = Store("sources", Source.objects.all(), lambda: Q(pk=None))

"""What the one speed-for-accuracy setting chooses."""

from dataclasses import dataclass

from django.conf import settings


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

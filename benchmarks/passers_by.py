"""Cuts person-sized holes in photos, and compares the first fill on offer with OpenCV's inpainting, on one thread.

Every photo of the folders joins one collection. Each in turn is painted and left out of its own search. The hole's
pixels are destroyed before either side sees them, and both work on the photo at the size of its preview.
"""

from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass
from io import BytesIO
from math import ceil
from pathlib import Path
from time import process_time

import cv2
import django
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.plots import plot
from benchmarks.processes import use_home
from geo.evaluation.running import scratch_home

TARGET_DB = 3.0
INPAINT_RADIUS_PX = 3
MAGENTA = (255, 0, 255)


@dataclass(frozen=True)
class Trial:
    folder: str
    outcome: str
    inpainted_db: float  # the better of OpenCV's two methods, chosen by the truth
    filled_db: float | None
    seconds: float

    @property
    def gain_db(self) -> float:
        """A refusal gains nothing."""
        return 0.0 if self.filled_db is None else self.filled_db - self.inpainted_db


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.passers_by", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each holds JPEGs of one scene")
    parser.add_argument("--holes", type=int, default=24, help="at least so many in each folder, as many in each photo")
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--home", type=Path, help="keep the collection here")
    parser.add_argument("--plot", action="store_true")
    arguments = parser.parse_args()
    folders, rng = [folder.resolve() for folder in arguments.folders], np.random.default_rng(arguments.seed)
    with scratch_home(arguments.home) as home:
        use_home(home.folder)
        home.run("add", *folders)
        django.setup()
        cv2.setNumThreads(1)
        trials = [
            try_hole(path, rng)
            for paths in (sorted(folder.glob("*.jpg")) for folder in folders)
            for path in paths * ceil(arguments.holes / len(paths))
        ]
    groups = {folder.name: [trial for trial in trials if trial.folder == folder.name] for folder in folders}
    report(groups | {"all": trials})
    if arguments.plot:
        draw(groups)


def person(rng: np.random.Generator, height: int, width: int) -> NDArray[np.uint8]:
    """A mask of somebody 15 to 35% of the picture tall, with their feet in its lower part."""
    tall, x, feet = rng.uniform(0.15, 0.35) * height, rng.uniform(0.1, 0.9) * width, rng.uniform(0.6, 0.95) * height
    mask, broad = np.zeros((height, width), np.uint8), tall / 3
    cv2.line(mask, (int(x), int(feet - broad / 2)), (int(x), int(feet - 0.84 * tall + broad / 2)), 255, int(broad))
    cv2.circle(mask, (int(x), int(feet - 0.9 * tall)), int(0.1 * tall), 255, cv2.FILLED)
    return mask


def try_hole(path: Path, rng: np.random.Generator) -> Trial:
    from geo.passers_by.removing import remove_passers_by
    from search.formats.decode import decode
    from search.models import PhotoFile

    truth = decode(path.read_bytes()).pixels
    mask = person(rng, *truth.shape[:2])
    cut = np.where(mask[..., None], np.array(MAGENTA, np.uint8), truth)
    own, files = PhotoFile.objects.get(path=path).photo_id, (lossless(cut), lossless(mask))

    def psnr(pixels: NDArray[np.uint8]) -> float:
        return float(cv2.PSNR(pixels[mask > 0], truth[mask > 0]))

    start = process_time()
    removal = remove_passers_by(*files, public_only=False, exclude=own)
    seconds = process_time() - start
    inpainted = (cv2.inpaint(cut, mask, INPAINT_RADIUS_PX, method) for method in (cv2.INPAINT_NS, cv2.INPAINT_TELEA))
    filled = psnr(removal.candidates[0].preview) if removal.candidates else None
    return Trial(path.parent.name, removal.parts[0].outcome.value, max(map(psnr, inpainted)), filled, seconds)


def lossless(pixels: NDArray[np.uint8]) -> bytes:
    encoded = BytesIO()
    Image.fromarray(pixels).save(encoded, "TIFF")
    return encoded.getvalue()


def report(groups: dict[str, list[Trial]]) -> None:
    print("| Photos | Holes | Refused | Fill | Inpainting | Gain | Closer in | Gain, refusals as 0 | CPU time |")
    print("|---" * 9 + "|")
    for name, trials in groups.items():
        filled = [trial for trial in trials if trial.filled_db is not None]
        gains = np.array([trial.gain_db for trial in filled])
        inpainted = np.mean([trial.inpainted_db for trial in filled])
        print(
            f"| {name} | {len(trials)} | {1 - len(filled) / len(trials):.0%} | {inpainted + gains.mean():.1f} dB"
            f" | {inpainted:.1f} dB | {gains.mean():+.1f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.1f} dB"
            f" | {(gains > 0).mean():.0%} | {np.mean([trial.gain_db for trial in trials]):+.1f} dB"
            f" | {np.median([trial.seconds for trial in trials]):.2f} s |"
        )
    print(f"\nOutcomes: {dict(Counter(trial.outcome for trial in groups['all']))}")
    print(f"The target is a gain of {TARGET_DB:.0f} dB. ± is the standard error of the mean.")


def draw(groups: dict[str, list[Trial]]) -> None:
    with plot("passers-by", size=(5, 3.8)) as axes:
        for name, trials in groups.items():
            filled = [(trial.inpainted_db, trial.filled_db) for trial in trials if trial.filled_db is not None]
            axes.scatter(*zip(*filled, strict=True), s=14, label=f"{name}: {len(filled)} of {len(trials)} filled")
        span = np.array(axes.get_xlim())
        axes.plot(span, span + TARGET_DB, "k--", linewidth=1, label=f"{TARGET_DB:.0f} dB closer")
        axes.plot(span, span, color="grey", linewidth=1, label="as close")
        axes.set(xlabel="OpenCV's better inpainting, PSNR in the hole (dB)", ylabel="First candidate (dB)")
        axes.legend()


if __name__ == "__main__":
    main()

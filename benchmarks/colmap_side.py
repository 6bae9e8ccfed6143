"""COLMAP: default SIFT, a vocabulary tree whose top 200 are spatially verified, and a full match of the top ten."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import process_time

import numpy as np
import pycolmap
from PIL import Image

from benchmarks.measurement import FULL_MATCHES, Measurement
from geo.evaluation.figures import score
from geo.evaluation.outcomes import Outcome
from geo.evaluation.sets import PhotoSet, SetQuery
from search.formats.decode import decode

VERIFIED = 200
Rankings = dict[int, list[int]]  # of image ids, by the query's


def measure(photo_set: PhotoSet, work: Path, vocabulary: Path) -> Measurement:
    pycolmap.logging.minloglevel = 2
    run = _Run(work)
    references = run.extract("reference", [SetQuery(path=path) for path in photo_set.references])
    feature_bytes = run.database.stat().st_size
    queries = run.extract("query", photo_set.queries)
    run.build_index(vocabulary, references, queries)
    rankings = run.retrieve(queries, VERIFIED, verify=True)
    inliers = run.match({query: ranking[:FULL_MATCHES] for query, ranking in rankings.items()})
    # Only mAP looks past the verified photos. This second pass is not counted in the time of a query.
    tails = run.retrieve(queries, len(run.names), verify=False) if photo_set.is_retrieval else {}

    outcomes = []
    for query_id, query in queries.items():
        hits = _matched_first(inliers[query_id], rankings[query_id] + tails.get(query_id, []))
        ranking = [references[hit].path for hit in hits]
        guess = photo_set.references[ranking[0]] if ranking else None
        best = max(inliers[query_id].values(), default=0)
        outcomes.append(Outcome(query=query, ranking=ranking, best_guess=guess, position=guess, confidence=best))

    details = {f"{step}_ms": run.ms[step] / len(references) for step in ("extract_reference", "add")}
    index_ms = sum(details.values())
    details |= {f"{step}_ms": run.ms[step] / len(queries) for step in ("extract_query", "retrieve_verified", "match")}
    return Measurement(
        figures=score(photo_set, outcomes),
        index_ms=index_ms,
        query_ms=sum(details.values()) - index_ms,
        pair_ms=run.ms["match"] / sum(map(len, inliers.values())),
        stored_kb=(feature_bytes + run.index.stat().st_size) / len(references) / 1000,
        details=details,
    )


def best_matches(
    references: list[Path], queries: list[Path], work: Path, vocabulary: Path
) -> Iterator[tuple[list[Path], int]]:
    """For each query, the references best first, and the inliers of the first."""
    pycolmap.logging.minloglevel = 2
    run = _Run(work)
    known = run.extract("reference", [SetQuery(path=path) for path in references])
    asked = run.extract("query", [SetQuery(path=path) for path in queries])
    run.build_index(vocabulary, known, asked)
    rankings = run.retrieve(asked, VERIFIED, verify=True)
    inliers = run.match({query: ranking[:FULL_MATCHES] for query, ranking in rankings.items()})
    for query in asked:
        ranking = _matched_first(inliers[query], rankings[query])
        yield [known[hit].path for hit in ranking], max(inliers[query].values(), default=0)


def _matched_first(inliers: dict[int, int], ranking: list[int]) -> list[int]:
    return list(dict.fromkeys(sorted(inliers, key=lambda hit: -inliers[hit]) + ranking))


class _Run:
    def __init__(self, work: Path) -> None:
        self.work, self.database, self.index = work, work / "features.db", work / "index.bin"
        self.names: dict[int, str] = {}
        self.ms: dict[str, float] = {}

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = process_time()
        yield
        self.ms[step] = 1000 * (process_time() - start)

    def extract(self, kind: str, photos: list[SetQuery]) -> dict[int, SetQuery]:
        """COLMAP takes no box, so it is handed the crop."""
        by_name = {}
        for number, photo in enumerate(photos):
            name = f"{kind}-{number}{'.png' if photo.box else photo.path.suffix}"
            if photo.box:
                Image.fromarray(decode(photo.path.read_bytes(), box=photo.box).pixels).save(self.work / name)
            else:
                (self.work / name).symlink_to(photo.path)
            by_name[name] = photo
        options = pycolmap.FeatureExtractionOptions(num_threads=1)
        with self.timed(f"extract_{kind}"):
            pycolmap.extract_features(
                self.database, self.work, list(by_name), extraction_options=options, device=pycolmap.Device.cpu
            )
        with pycolmap.Database.open(self.database) as database:
            ids = {image.name: image.image_id for image in database.read_all_images()}
        self.names = {image_id: name for name, image_id in ids.items()}
        return {ids[name]: photo for name, photo in by_name.items()}

    def build_index(self, vocabulary: Path, references: dict[int, SetQuery], queries: dict[int, SetQuery]) -> None:
        index, options = pycolmap.VisualIndex.read(vocabulary), pycolmap.VisualIndex.IndexOptions(num_threads=1)
        # COLMAP would index the queries too, and spend most of each one verifying it against itself. One blank
        # feature marks a query as indexed already.
        point = pycolmap.keypoints_from_matrix(np.array([[0, 0, 1, 0]], np.float32))
        blank = pycolmap.FeatureDescriptorsFloat(pycolmap.FeatureExtractorType.SIFT, np.zeros((1, 128), np.float32))
        for image_id in queries:
            index.add(options, image_id, point, blank)
        with pycolmap.Database.open(self.database) as database, self.timed("add"):
            for image_id in references:
                x, y, a11, _, a21, _ = database.read_keypoints(image_id).reshape(-1, 6).T
                frames = np.column_stack([x, y, np.hypot(a11, a21), np.arctan2(a21, a11)])
                descriptors = database.read_descriptors(image_id).to_float()
                index.add(options, image_id, pycolmap.keypoints_from_matrix(frames), descriptors)
            index.prepare()
            index.write(self.index)

    def retrieve(self, queries: dict[int, SetQuery], count: int, *, verify: bool) -> Rankings:
        options = pycolmap.VocabTreePairingOptions(
            num_images=count, num_images_after_verification=count * verify, vocab_tree_path=self.index, num_threads=1
        )
        with pycolmap.Database.open(self.database) as database:
            generator = pycolmap.VocabTreePairGenerator(options, database, list(queries))
            with self.timed("retrieve_verified" if verify else "retrieve_all"):
                pairs = generator.all_pairs()
        rankings: Rankings = {query: [] for query in queries}
        for query, hit in pairs:
            if hit not in queries:
                rankings[query].append(hit)
        return rankings

    def match(self, shortlists: Rankings) -> dict[int, dict[int, int]]:
        """The inliers of each query's hits."""
        pairs = [(query, hit) for query, hits in shortlists.items() for hit in hits]
        listing = self.work / "pairs.txt"
        listing.write_text("".join(f"{self.names[query]} {self.names[hit]}\n" for query, hit in pairs))
        with self.timed("match"):
            pycolmap.match_image_pairs(
                self.database,
                matching_options=pycolmap.FeatureMatchingOptions(num_threads=1, use_gpu=False),
                pairing_options=pycolmap.ImportedPairingOptions(match_list_path=listing),
                device=pycolmap.Device.cpu,
            )
        inliers: dict[int, dict[int, int]] = defaultdict(dict)
        with pycolmap.Database.open(self.database) as database:
            for query, hit in pairs:
                inliers[query][hit] = len(database.read_two_view_geometry(query, hit).inlier_matches)
        return inliers

import numpy as np

from benchmarks.old_prints import BADLY_FADED, aged
from geo.locate.locating import locate
from search.collection import add_paths
from search.common.geometry import distance_m
from search.engine.evidence import explain
from search.formats.decode import decode, encode_jpeg
from search.models import Photo


def faded(town, number):
    pixels = decode((town / f"queries/query-{number}.jpg").read_bytes()).pixels
    return encode_jpeg(aged(pixels, BADLY_FADED, np.random.default_rng(number)), max_side=1024)


def test_a_faded_print_is_restored_and_its_evidence_lies_on_the_picture(collection, town):
    fresh = locate((town / "queries/query-3.jpg").read_bytes(), name="", public_only=True)
    answer = locate(faded(town, 3), name="", public_only=True)
    assert (fresh.turned, answer.turned, answer.status) == (None, "restored", "located")
    assert distance_m(answer.location.position, fresh.location.position) < 100

    evidence = explain(faded(town, 3), answer.similar[0].photo.pk, turned=answer.turned)
    points = evidence.tentative[evidence.inlier, :2]
    assert len(points) > 5
    assert ((points > 0.1) & (points < (0.9, 0.78))).all()  # the mount is wider below


def test_a_faded_print_of_somewhere_else_is_not_located(collection, town):
    assert locate(faded(town, 8), name="", public_only=True).status == "unknown"


def test_prints_do_not_match_by_their_mounts_and_their_fading(collection, town, tmp_path, run_jobs):
    (tmp_path / "print.jpg").write_bytes(faded(town, 7))
    add_paths([tmp_path / "print.jpg"], public=True)
    run_jobs()
    Photo.objects.filter(name="print.jpg").update(latitude=1, longitude=1)
    answer = locate(faded(town, 8), name="", public_only=True)
    assert (answer.status, answer.recognised) == ("unknown", False)

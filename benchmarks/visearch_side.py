"""visearch with default settings, through its own commands and server. Each set needs a fresh process."""

import io
import socket
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import Any

import django
import httpx
from PIL import Image

from benchmarks.measurement import FULL_MATCHES, Measurement
from benchmarks.processes import Metered, cpu_ms_of, running, use_home
from geo.evaluation.figures import Figures
from geo.evaluation.sets import PhotoSet, SetQuery
from search.common.progress import no_progress
from search.formats.decode import decode
from search.sample.town import render_town

WARM_UP_QUERIES = 3
TURNED_QUERIES = 20
PAIR_PHOTOS = 70
TURNS = [Image.Transpose[name] for name in ("ROTATE_90", "FLIP_LEFT_RIGHT", "ROTATE_270", "ROTATE_180")]

Upload = tuple[bytes, dict[str, str]]  # a photo and the form's other fields


def measure(photo_set: PhotoSet, work: Path) -> Measurement:
    use_home(work / "warm-up")
    render_town(work / "town")
    cpu_ms_of("add", work / "town" / "reference.csv")  # builds the model and compiles the kernels, once per machine

    home = use_home(work / "home")
    count = len(photo_set.references)
    index_ms = (cpu_ms_of("add", photo_set.source, "--public") + cpu_ms_of("refresh")) / count
    django.setup()
    stored_kb = _stored_bytes(home) / count / 1000
    query_ms, details = _time_server(photo_set.queries)
    figures = _figures(photo_set)
    return Measurement(
        figures=figures,
        index_ms=index_ms,
        query_ms=query_ms,
        pair_ms=_time_pairs(),
        stored_kb=stored_kb,
        details=details,
    )


def _stored_bytes(home: Path) -> int:
    from search.engine.previews import preview_path, thumbnail_path
    from search.models import Photo

    previews = {
        path(pk) for pk in Photo.objects.values_list("pk", flat=True) for path in (preview_path, thumbnail_path)
    }
    return sum(path.stat().st_size for path in home.rglob("*") if path.is_file() and path not in previews)


def _time_server(queries: list[SetQuery]) -> tuple[float, dict[str, float]]:
    upright = [(q.path.read_bytes(), {"box": ",".join(map(str, q.box))} if q.box else {}) for q in queries]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        running("serve", "--port", str(port), VISEARCH_OFFLINE="1") as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1/", timeout=300, trust_env=False) as client,
    ):

        def ask(uploads: list[Upload]) -> tuple[float, list[dict[str, Any]]]:
            start = server.cpu_ms()
            replies = [client.post("locate/", files={"photo": ("q.jpg", photo)}, data=form) for photo, form in uploads]
            return (server.cpu_ms() - start) / len(uploads), [reply.raise_for_status().json() for reply in replies]

        _wait_until_idle(server, client)
        ask(upright[:WARM_UP_QUERIES])
        query_ms, answers = ask(upright)
        # Only a photo that is recognised upright can show what a second try recovers.
        known = [query for query, answer in zip(queries, answers, strict=True) if answer["recognised"]] or queries
        known = known[:: max(len(known) // TURNED_QUERIES, 1)][:TURNED_QUERIES]
        turned_ms, answers = ask([_turned(query, turn) for query, turn in zip(known, cycle(TURNS))])
    return query_ms, {
        "turned_ms": turned_ms,
        "turned_queries": len(answers),
        "turned_recognised": sum(answer["recognised"] for answer in answers),
        "turned_by_second_try": sum(answer["turned"] is not None for answer in answers),
    }


def _wait_until_idle(server: Metered, client: httpx.Client) -> None:
    while server.process.poll() is None:
        before = server.cpu_ms()
        time.sleep(2)
        try:
            if server.cpu_ms() - before < 100 and client.get("status/").is_success:
                return
        except httpx.ConnectError:
            continue
    raise RuntimeError("visearch serve stopped before it answered.")


def _turned(query: SetQuery, turn: Image.Transpose) -> Upload:
    photo = io.BytesIO()
    pixels = decode(query.path.read_bytes(), box=query.box).pixels
    Image.fromarray(pixels).transpose(turn).save(photo, "JPEG", quality=92)
    return photo.getvalue(), {}


def _figures(photo_set: PhotoSet) -> Figures:
    from geo.evaluation import measuring
    from search.engine.weights import weights_state

    if not (weights := weights_state()).ready:
        raise RuntimeError(f"Without its weights visearch is not at its default settings. {weights.message}")
    return measuring.measure(photo_set, no_progress).figures


def _time_pairs() -> float:
    """Against each photo's strongest matches, which cost the most. Reading the features is included."""
    from search.engine.graph import match_photos
    from search.models import Edge

    neighbours = defaultdict(list)
    for a, b in Edge.objects.order_by("-inliers").values_list("a_id", "b_id"):
        neighbours[a].append(b)
        neighbours[b].append(a)
    busiest = sorted(neighbours, key=lambda photo_id: -len(neighbours[photo_id]))[:PAIR_PHOTOS]
    if not busiest:
        raise RuntimeError("No two references match, so there is no pair to time. Raise --limit.")
    start = time.process_time()
    for photo_id in busiest:
        match_photos(photo_id, neighbours[photo_id][:FULL_MATCHES])
    return 1000 * (time.process_time() - start) / sum(len(neighbours[photo_id][:FULL_MATCHES]) for photo_id in busiest)

"""What a load balancer or a monitor sees: /health, /ready, Prometheus's /metrics, and a log line for each request."""

import logging
import os
import threading
import time
from collections.abc import Iterator

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from search.collection.caching import photo_totals
from search.common.timing import stopwatch
from search.engine.weights import fetch_weights, weights_state
from search.models import Job, JobItem, Revision
from search.ops.serving.admission import Handler, client_address

logger = logging.getLogger(__name__)
request_log = logging.getLogger("visearch.requests")

warming_up = threading.Event()  # set while the model loads
_rebuilding = threading.Lock()

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_own = CollectorRegistry()
_requests = Counter("visearch_requests", "Requests answered.", ["route", "status"], registry=_own)
_durations = Histogram("visearch_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS_S, registry=_own)
_stages = Histogram("visearch_query_stage_seconds", "Time in a stage.", ["stage"], buckets=_BUCKETS_S, registry=_own)


def observe_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        with stopwatch() as stages:
            response = get_response(request)
        seconds = time.perf_counter() - start
        # The pattern, never the path: paths hold secrets, and there is no end to their number.
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        _requests.labels(route, response.status_code).inc()
        _durations.labels(route).observe(seconds)
        for name, spent in stages.items():
            _stages.labels(name).observe(spent)
        if request_log.isEnabledFor(logging.INFO):
            times = " ".join(f"{name}={spent * 1000:.0f}ms" for name, spent in {"total": seconds, **stages}.items())
            request_log.info(
                "%s %s %s %d %s", client_address(request), request.method, route, response.status_code, times
            )
        return response

    return middleware


def exposition() -> bytes:
    """The metrics as Prometheus reads them, of all the web processes that one `serve` started."""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_own)
    registry.register(_Installation())
    return generate_latest(registry)


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            photos, waiting = photo_totals(public_only=False)["photos"], JobItem.objects.count()
            states = dict(Job.objects.values_list("state").annotate(Count("pk")))
        except DatabaseError:
            photos = None
        yield GaugeMetricFamily("visearch_database_up", "Whether the database answers.", photos is not None)
        if photos is None:
            return
        yield GaugeMetricFamily("visearch_photos", "Photos in the collection.", photos)
        yield GaugeMetricFamily("visearch_job_items", "Pieces of background work still to do.", waiting)
        jobs = GaugeMetricFamily("visearch_jobs", "Background jobs.", labels=["state"])
        for state in Job.State.values:
            jobs.add_metric([state], states.get(state, 0))
        yield jobs


def answer_probes(get_response: Handler) -> Handler:
    """Probes use plain HTTP and any host name, so this comes before the middleware that checks those."""
    probes = {"/health": _health, "/ready": _readiness, "/metrics": _metrics}

    def middleware(request: HttpRequest) -> HttpResponse:
        if (probe := probes.get(request.path_info.removesuffix("/"))) is None:
            return get_response(request)
        response = probe(request)
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def _health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"alive": True})


def _readiness(request: HttpRequest) -> HttpResponse:
    # A load balancer sends no search to a server that is not ready, so none would come to mend its model.
    if (damaged := weights_state().damaged) and _rebuilding.acquire(blocking=False):
        threading.Thread(target=_rebuild_model, daemon=True).start()
    checks = {
        "database": _database_answers(),
        "data_folder": os.access(settings.VISEARCH_HOME, os.R_OK | os.W_OK),
        "engine": not (warming_up.is_set() or damaged),
    }
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def _rebuild_model() -> None:
    try:
        fetch_weights()
    finally:
        _rebuilding.release()


def _database_answers() -> bool:
    try:
        Revision.current()
    except DatabaseError as error:
        logger.warning("The database does not answer: %s", error)
        return False
    return True


def _metrics(request: HttpRequest) -> HttpResponse:
    token = settings.VISEARCH_METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return JsonResponse({"detail": "Metrics need VISEARCH_METRICS_TOKEN, sent as a Bearer token."}, status=403)
    return HttpResponse(exposition(), CONTENT_TYPE_LATEST)

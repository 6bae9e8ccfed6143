"""What a load balancer or a monitor asks. They use plain HTTP and any host name, so this comes before those checks."""

import logging
import os
import threading

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST

from search.engine.weights import fetch_weights, weights_state
from search.models import Revision
from search.ops.serving.admission import Handler
from search.ops.serving.metrics import exposition
from search.ops.serving.readiness import warming_up

logger = logging.getLogger(__name__)
_rebuilding = threading.Lock()


def answer_probes(get_response: Handler) -> Handler:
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

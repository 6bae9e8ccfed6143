"""Photos of the sample town that are not in the collection, for a newcomer to try."""

from pathlib import Path

from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from search.importing import source_folder
from search.models import Source


def sample_queries(request: HttpRequest) -> dict[str, Path]:
    """Three of places that the sample covers, and the last, which it does not."""
    sample = Source.objects.visible_to(request.user).filter(kind=Source.Kind.SAMPLE).first()
    paths = sorted((source_folder(sample) / "queries").glob("*.jpg")) if sample else []
    return {path.name: path for path in paths[:3] + paths[-1:]}


@require_safe
def sample_query(request: HttpRequest, name: str) -> FileResponse:
    if (path := sample_queries(request).get(name)) is None:
        raise Http404
    return FileResponse(path.open("rb"))

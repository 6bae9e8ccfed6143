from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from geo.export.formats import MEDIA_TYPES, export, file_name
from geo.find.api import FilterSerializer, read_filter
from search.web.policies import DOWNLOAD, admit


@admit(get=DOWNLOAD)
class ExportView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(
        summary="Download the collection, or a filter of it",
        description="For curators: it lists private photos too, and where the originals are. "
        "The sample is left out, unless it is the `source`.",
        parameters=[OpenApiParameter("kind", location="path", enum=list(MEDIA_TYPES)), FilterSerializer],
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in MEDIA_TYPES.values()},
    )
    def get(self, request: Request, kind: str) -> StreamingHttpResponse:
        headers = {"Content-Disposition": f'attachment; filename="{file_name(kind)}"', "Cache-Control": "no-store"}
        content = export(kind, read_filter(request))
        return StreamingHttpResponse(content, content_type=MEDIA_TYPES[kind], headers=headers)

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from geo.export import MEDIA_TYPES, export
from search.serving.policies import DOWNLOAD, admit


@admit(get=DOWNLOAD)
class ExportView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(
        summary="Download the collection",
        description="For curators: it lists private photos too, and where the originals are. The sample is left out.",
        parameters=[OpenApiParameter("kind", location="path", enum=list(MEDIA_TYPES))],
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in MEDIA_TYPES.values()},
    )
    def get(self, request: Request, kind: str) -> StreamingHttpResponse:
        headers = {"Content-Disposition": f'attachment; filename="collection.{kind}"', "Cache-Control": "no-store"}
        return StreamingHttpResponse(export(kind), content_type=MEDIA_TYPES[kind], headers=headers)

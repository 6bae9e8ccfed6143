"""What the server says about itself."""

from django.conf import settings
from django.db.models import Count
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from search.api.serializers import ServerStatusSerializer
from search.engine.weights import weights_state
from search.models import Job, Photo, Source


class StatusView(APIView):
    @extend_schema(responses=ServerStatusSerializer)
    def get(self, request: Request) -> Response:
        """Whether the model is ready, and how much the caller can search."""
        curator, weights = request.user.is_authenticated, weights_state()
        status = {
            "version": settings.VISEARCH_VERSION,
            **Photo.objects.visible_to(request.user).aggregate(
                photos=Count("pk"), photos_with_position=Count("latitude")
            ),
            "sources": Source.objects.visible_to(request.user).count(),
            "weights": {"ready": weights.ready, "message": weights.message if curator else ""},  # it may name folders
            "active_jobs": Job.objects.unfinished().count() if curator else None,
        }
        return Response(ServerStatusSerializer(status).data)

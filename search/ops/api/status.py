"""What the server says about itself."""

from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from search.collection.caching import photo_totals
from search.engine.weights import weights_state
from search.models import Job, Source


class WeightsSerializer(serializers.Serializer[Any]):
    ready = serializers.BooleanField(help_text="If false, search is working on SIFT alone.")
    message = serializers.CharField(help_text="Empty for visitors.")


class ServerStatusSerializer(serializers.Serializer[Any]):
    version = serializers.CharField()
    photos = serializers.IntegerField()
    photos_with_position = serializers.IntegerField()
    sources = serializers.IntegerField()
    weights = WeightsSerializer()
    active_jobs = serializers.IntegerField(allow_null=True, help_text="Null for visitors.")


class StatusView(APIView):
    @extend_schema(responses=ServerStatusSerializer)
    def get(self, request: Request) -> Response:
        """Whether the model is ready, and how much the caller can search."""
        curator, weights = request.user.is_authenticated, weights_state()
        totals = photo_totals(public_only=not curator)
        status = {
            "version": settings.VISEARCH_VERSION,
            "photos": totals["photos"],
            "photos_with_position": totals["placed"],
            "sources": Source.objects.visible_to(request.user).count(),
            "weights": {"ready": weights.ready, "message": weights.message if curator else ""},  # it may name folders
            "active_jobs": Job.objects.unfinished().count() if curator else None,
        }
        return Response(ServerStatusSerializer(status).data)

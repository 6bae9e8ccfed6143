"""Wikimedia Commons, for curators: find a place, count its photos, import them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, permissions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import PlaceQuerySerializer, PositionSerializer, ViewField
from geo.common.names import MAX_QUERY
from geo.commons.places import DEFAULT_CAP, MAX_CAP, Count, FoundPlace, count_photos, search_places
from geo.commons.tasks import start_import
from geo.places.web.client import ServiceBusy, ServiceError
from geo.places.web.contact import MAX_CONTACT
from search.jobs.api import JobSerializer
from search.web.errors import validated

PATIENCE_S = 3


class ServiceUnavailable(exceptions.APIException):
    status_code = status.HTTP_503_SERVICE_UNAVAILABLE


class FoundPlaceSerializer(serializers.Serializer[FoundPlace]):
    name = serializers.CharField()
    description = serializers.CharField()
    position = PositionSerializer()
    bbox = serializers.ListField(child=serializers.FloatField(), source="bounds", help_text="A suggested area.")


class CommonsAreaSerializer(serializers.Serializer[Any]):
    bbox = ViewField(help_text="west,south,east,north in degrees.")


class CommonsImportSerializer(CommonsAreaSerializer):
    name = serializers.CharField(default="", allow_blank=True, max_length=MAX_QUERY)
    cap = serializers.IntegerField(default=DEFAULT_CAP, min_value=1, max_value=MAX_CAP, help_text="Photos in all.")
    contact = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_CONTACT,
        help_text="Your e-mail or web address, sent to Wikimedia from now on. Blank forgets it.",
    )


class CommonsCountSerializer(serializers.Serializer[Count]):
    photos = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="If false, there are more.")


class CommonsView(APIView):
    """Visitors cannot even read: each request spends the installation's allowance."""

    permission_classes = [permissions.IsAuthenticated]

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ServiceBusy):
            return Response({"detail": str(exc)}, 429, headers={"Retry-After": f"{exc.seconds + 0.5:.0f}"})
        return super().handle_exception(ServiceUnavailable(str(exc)) if isinstance(exc, ServiceError) else exc)


class PlacesView(CommonsView):
    @extend_schema(parameters=[PlaceQuerySerializer], responses=FoundPlaceSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Places by name, best first."""
        places = search_places(validated(PlaceQuerySerializer, request.query_params)["q"], patience_s=PATIENCE_S)
        return Response([FoundPlaceSerializer(place).data for place in places])


class CountView(CommonsView):
    @extend_schema(parameters=[CommonsAreaSerializer], responses=CommonsCountSerializer)
    def get(self, request: Request) -> Response:
        """How many photos Commons has in an area."""
        bounds = validated(CommonsAreaSerializer, request.query_params)["bbox"]
        return Response(CommonsCountSerializer(count_photos(bounds, patience_s=PATIENCE_S)).data)


class ImportView(CommonsView):
    @extend_schema(request=CommonsImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Starts importing an area, or carries on with one that was imported before."""
        order = validated(CommonsImportSerializer, request.data)
        job = start_import(order.pop("bbox"), **order)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

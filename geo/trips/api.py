"""An album's stops. Like the rest of an album they are opened by its key, and only its owner sees them."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geo.albums.api.views import KeyedView, about
from geo.models import AtlasPlace
from geo.trips import stops
from geo.world.api import CheckProgressSerializer, ContactSerializer
from search.web.errors import validated
from search.web.policies import Policy, admit


class StopSerializer(serializers.Serializer[stops.Stop]):
    id = serializers.IntegerField(source="place.pk")
    name = serializers.CharField(source="place.label")
    kind = serializers.CharField(source="place.kind")
    latitude = serializers.FloatField(source="place.latitude")
    longitude = serializers.FloatField(source="place.longitude")
    radius_m = serializers.FloatField(source="place.radius_m")
    photos = serializers.IntegerField(help_text="How many unplaced photos are guessed to be there.")
    stated = serializers.BooleanField(help_text="The owner named it. Otherwise it is only a guess.")


class StopsSerializer(serializers.Serializer[stops.Stops]):
    available = serializers.BooleanField(help_text="False until the world is installed.")
    stops = StopSerializer(many=True)
    working = serializers.BooleanField(help_text="They are being worked out.")
    checkable = serializers.BooleanField(help_text="There are sights to fetch photos of.")
    check = CheckProgressSerializer(allow_null=True, help_text="The latest.")


class NewStopSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(min_value=1, max_value=2**31, help_text="As the search for places gives it.")


class ItineraryView(KeyedView):
    def listed(self, status: int = 200) -> Response:
        return Response(StopsSerializer(stops.stops_of(self.album.pk)).data, status)


class StopsView(ItineraryView):
    @about("The trip's stops", responses=StopsSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        return self.listed()

    @about("Name a town, sight or country of the trip", request=NewStopSerializer, responses=StopsSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        stops.add_stop(pk, get_object_or_404(AtlasPlace, pk=validated(NewStopSerializer, request.data)["id"]))
        return self.listed()


class StopView(ItineraryView):
    @about("Take a stop off", responses={200: StopsSerializer})
    def delete(self, request: Request, pk: UUID, place_id: int) -> Response:
        stops.remove_stop(pk, get_object_or_404(AtlasPlace, pk=place_id))
        return self.listed()


@admit(post=Policy(needs="nothing", is_offer=True))
class CheckStopsView(ItineraryView):
    @about("Fetch photos of the stops, and place again", request=ContactSerializer, responses={202: StopsSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        address = validated(ContactSerializer, request.data)["contact"]
        stops.check_stops(pk, curator=request.user.is_authenticated, address=address)
        return self.listed(202)

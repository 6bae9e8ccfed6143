from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import LATER, PlaceQuerySerializer
from geo.places.atlas.finding import NamedPlace, find_places
from search.web.errors import validated
from search.web.policies import SEARCH, admit


class NamedPlaceSerializer(serializers.Serializer[NamedPlace]):
    name = serializers.CharField(source="label")
    kind = serializers.CharField(help_text="sight, town, region, country, or point for coordinates.")
    region = serializers.CharField()
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()
    radius_m = serializers.FloatField(help_text="Its rough extent.")


@admit(get=SEARCH)
class FindPlacesView(APIView):
    permission_classes = [permissions.AllowAny]

    @extend_schema(parameters=[PlaceQuerySerializer], responses={200: NamedPlaceSerializer(many=True), **LATER})
    def get(self, request: Request) -> Response:
        """Countries, regions, towns and sights by name, best first. No outside service is asked."""
        places = find_places(validated(PlaceQuerySerializer, request.query_params)["q"])
        return Response([NamedPlaceSerializer(place).data for place in places])

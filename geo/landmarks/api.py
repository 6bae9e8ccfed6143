from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import (
    DatedCardSerializer,
    PhotoCardSerializer,
    PositionSerializer,
    ViewField,
    WebLinkField,
    rows_field,
)
from geo.landmarks.browsing import (
    MOST_ALIGNED,
    MOST_LISTED,
    MOST_PHOTOS,
    MOST_VIEWS,
    Aligned,
    Named,
    Scene,
    find_landmarks,
    merged_into,
    portray,
)
from geo.models import Landmark
from geo.places.naming.references import Reference
from search.web.errors import validated

MAX_TEXT = 200


class ReferenceSerializer(serializers.Serializer[Reference]):
    name = serializers.CharField()
    url = WebLinkField()
    extract = serializers.CharField(allow_null=True, help_text="An article's opening, once it has been fetched.")
    position = PositionSerializer()
    distance_m = serializers.FloatField()
    credit = serializers.CharField(help_text="Wikipedia or GeoNames.")
    licence = serializers.CharField()
    licence_url = WebLinkField()


class LandmarkQuerySerializer(serializers.Serializer[Any]):
    q = serializers.CharField(
        source="text", default="", allow_blank=True, max_length=MAX_TEXT, help_text="Words of a name or tag."
    )
    bbox = ViewField(source="view", default=None, help_text="west,south,east,north. It is ignored beside `q`.")
    unplaced = serializers.BooleanField(default=False, help_text="In place of a view: those with no position.")


class LandmarkSerializer(serializers.Serializer[Named]):
    id = serializers.IntegerField(source="landmark.pk")
    name = serializers.CharField(help_text="Empty if its photos' captions give none.")
    wikipedia = WebLinkField(allow_null=True)
    position = PositionSerializer(source="landmark.position", allow_null=True, help_text="Where photographers stood.")
    photo_count = serializers.IntegerField(source="landmark.photo_count")
    photo = PhotoCardSerializer(source="landmark.iconic", help_text="The iconic one.")


class NeighbourSerializer(LandmarkSerializer):
    distance_m = serializers.FloatField()


class AlignedSerializer(serializers.Serializer[Aligned]):
    photo = PhotoCardSerializer()
    inliers = serializers.IntegerField(allow_null=True, help_text="With the centre, for which it is null.")
    to_centre = rows_field("A homography onto the centre, between fractions of each photo's width and height.")


class SceneSerializer(serializers.Serializer[Scene]):
    width = serializers.IntegerField(source="centre.width", help_text="Of the centre photo.")
    height = serializers.IntegerField(source="centre.height")
    photo_count = serializers.IntegerField()
    photos = AlignedSerializer(many=True, help_text=f"The centre, then its best matches: {MOST_ALIGNED} at most.")


class LandmarkDetailSerializer(LandmarkSerializer):
    suggested_tags = serializers.ListField(child=serializers.CharField(), source="naming.suggested_tags")
    tags = serializers.ListField(child=serializers.CharField(), source="naming.tags")
    articles = ReferenceSerializer(many=True, source="naming.articles")
    geonames = ReferenceSerializer(many=True, source="naming.geonames")
    nearby = ReferenceSerializer(many=True, source="naming.nearby", help_text="Entries that no caption mentions.")
    views = SceneSerializer(many=True, help_text=f"The largest {MOST_VIEWS}.")
    photos = DatedCardSerializer(many=True, help_text=f"The first {MOST_PHOTOS} by year. The undated come last.")
    neighbours = NeighbourSerializer(many=True, help_text="The nearest other landmarks.")


class LandmarksView(APIView):
    @extend_schema(
        summary=f"List the {MOST_LISTED} most photographed landmarks, in a map view or by name and tag",
        parameters=[LandmarkQuerySerializer],
        responses=LandmarkSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        audience: dict[str, Any] = {"public_only": not request.user.is_authenticated}
        found = find_landmarks(**validated(LandmarkQuerySerializer, request.query_params), **audience)
        return Response(serializers.ListSerializer(found, child=LandmarkSerializer(), context=audience).data)


class LandmarkView(APIView):
    @extend_schema(summary="A landmark with its views, photos and articles", responses=LandmarkDetailSerializer)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """One that was merged into another redirects there."""
        return after_merge(request, pk) or Response(landmark_json(pk, public_only=not request.user.is_authenticated))


def after_merge(request: HttpRequest, pk: int) -> HttpResponse | None:
    """Leads to the same view of the landmark that took this one in. Not for good, as a merge can be undone."""
    heir = merged_into(pk, among=Landmark.objects.visible(not request.user.is_authenticated))
    return redirect(request.resolver_match.view_name, heir.pk) if heir and request.resolver_match else None


def landmark_json(pk: int, *, public_only: bool) -> dict[str, Any]:
    """Raises Http404 if this audience cannot see it."""
    landmark = get_object_or_404(Landmark.objects.visible(public_only), pk=pk)
    portrait = portray(landmark, public_only=public_only)
    return LandmarkDetailSerializer(portrait, context={"public_only": public_only}).data

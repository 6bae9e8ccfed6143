from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.api.inputs import ClustersInputSerializer, ListingInputSerializer
from geo.api.serializers import PhotoCardSerializer, PhotoLinkField, PositionSerializer
from geo.explore import cluster_view, extent, in_view
from search.models import Photo

PAGE_SIZE = 48


class MarkerPhotoSerializer(serializers.Serializer[Photo]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    title = serializers.CharField()
    author = serializers.CharField()
    licence = serializers.CharField()
    thumbnail_url = PhotoLinkField("photo-thumbnail")


class MapClusterSerializer(PositionSerializer):
    count = serializers.IntegerField()
    photo = MarkerPhotoSerializer(help_text="One of its photos.")


class MapClustersSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="Photos in the view.")
    clusters = MapClusterSerializer(many=True)


class PhotoListingSerializer(serializers.Serializer[Any]):
    photos = PhotoCardSerializer(many=True)
    next_before = serializers.IntegerField(allow_null=True, help_text="Null on the last page.")


class ExtentSerializer(serializers.Serializer[Any]):
    extent = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="West, south, east, north. East may pass 180."
    )


class ExploreView(APIView):
    permission_classes = (AllowAny,)

    def photos(self) -> QuerySet[Photo]:
        return Photo.objects.visible_to(self.request.user)

    def read(self, serializer_class: type[serializers.Serializer[Any]]) -> Any:
        serializer = serializer_class(data=self.request.query_params)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class ClustersView(ExploreView):
    @extend_schema(
        summary="Cluster the photos in a map view",
        parameters=[ClustersInputSerializer],
        responses=MapClustersSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = self.read(ClustersInputSerializer)
        clusters = cluster_view(self.photos(), asked["bbox"], asked["zoom"])
        count = sum(cluster.count for cluster in clusters)
        return Response(MapClustersSerializer({"count": count, "clusters": clusters}).data)


class ListingView(ExploreView):
    @extend_schema(
        summary="List the photos in a map view, newest first",
        parameters=[ListingInputSerializer],
        responses=PhotoListingSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = self.read(ListingInputSerializer)
        photos = in_view(self.photos(), asked["bbox"]) if asked["bbox"] else self.photos().filter(latitude=None)
        if asked["before"] is not None:
            photos = photos.filter(pk__lt=asked["before"])
        # Sorting ids alone lets the database stay within its index of positions.
        ids = list(photos.order_by("-pk").values_list("pk", flat=True)[: PAGE_SIZE + 1])
        page = {
            "photos": Photo.objects.filter(pk__in=ids[:PAGE_SIZE]).order_by("-pk"),
            "next_before": ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None,
        }
        return Response(PhotoListingSerializer(page, context={"public_only": not request.user.is_authenticated}).data)


class ExtentView(ExploreView):
    @extend_schema(summary="The map view that holds the whole collection", responses=ExtentSerializer)
    def get(self, request: Request) -> Response:
        return Response(ExtentSerializer({"extent": extent(self.photos())}).data)

"""Browsing the collection on a map, and downloading it."""

from typing import Any

import numpy as np
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from numpy.typing import NDArray
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import FiniteField, PhotoCardSerializer, PhotoLinkField, PositionSerializer, ViewField
from geo.common.bounds import Bounds
from geo.explore.export import MEDIA_TYPES, export
from geo.explore.maps import Places, cluster_view, places_of
from search.models import Photo
from search.web.errors import validated
from search.web.policies import DOWNLOAD, admit

PAGE_SIZE = 48


class ClustersInputSerializer(serializers.Serializer[Any]):
    bbox = ViewField(help_text="west,south,east,north in degrees. It may cross longitude 180.")
    zoom = FiniteField(min_value=0, max_value=22, help_text="The web map's zoom level.")


class ListingInputSerializer(serializers.Serializer[Any]):
    bbox = ViewField(default=None, help_text="west,south,east,north. Leave it out for photos with no position.")
    before = serializers.IntegerField(default=None, min_value=0, max_value=2**62, help_text="From `next_before`.")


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


def clusters_reply(places: Places, view: Bounds, zoom: float) -> Any:
    clusters = cluster_view(places, view, zoom)
    return MapClustersSerializer({"count": sum(cluster.count for cluster in clusters), "clusters": clusters}).data


def listing_reply(ids: NDArray[np.int64], before: int | None, *, public_only: bool) -> Any:
    """One page of these ascending ids, from the top down."""
    left = ids if before is None else ids[: np.searchsorted(ids, before)]
    page = {
        "photos": Photo.objects.visible(public_only).filter(pk__in=left[-PAGE_SIZE:].tolist()).order_by("-pk"),
        "next_before": left[-PAGE_SIZE] if len(left) > PAGE_SIZE else None,
    }
    return PhotoListingSerializer(page, context={"public_only": public_only}).data


def _visible_places(request: Request) -> Places:
    return places_of(Photo.objects.visible_to(request.user))


class ClustersView(APIView):
    @extend_schema(
        summary="Cluster the photos in a map view",
        parameters=[ClustersInputSerializer],
        responses=MapClustersSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = validated(ClustersInputSerializer, request.query_params)
        return Response(clusters_reply(_visible_places(request), asked["bbox"], asked["zoom"]))


class ListingView(APIView):
    @extend_schema(
        summary="List the photos in a map view, newest first",
        parameters=[ListingInputSerializer],
        responses=PhotoListingSerializer,
    )
    def get(self, request: Request) -> Response:
        asked = validated(ListingInputSerializer, request.query_params)
        places = _visible_places(request)
        ids = places.within(asked["bbox"]).ids if asked["bbox"] else places.unplaced_ids
        return Response(listing_reply(ids, asked["before"], public_only=not request.user.is_authenticated))


class ExtentView(APIView):
    @extend_schema(summary="The map view that holds the whole collection", responses=ExtentSerializer)
    def get(self, request: Request) -> Response:
        return Response(ExtentSerializer({"extent": _visible_places(request).extent}).data)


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

"""Browsing the collection on a map."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import DatedCardSerializer, FiniteField, PhotoLinkField, PositionSerializer, ViewField
from geo.common.bounds import Bounds
from geo.explore.maps import cluster_view, places_passing
from geo.find.api import FilterSerializer, read_filter, read_parameters
from geo.find.filters import Page, PhotoFilter
from search.models import Photo

PAGE_SIZE = 48


class ClustersInputSerializer(FilterSerializer):
    bbox = ViewField(source="view", help_text="west,south,east,north in degrees. It may cross longitude 180.")
    zoom = FiniteField(min_value=0, max_value=22, help_text="The web map's zoom level.")


class ListingInputSerializer(FilterSerializer):
    before = serializers.IntegerField(default=None, min_value=0, max_value=2**40, help_text="From `next_before`.")


class ExploringSerializer(ListingInputSerializer):
    everywhere = serializers.BooleanField(
        default=False, help_text="Without this or `bbox`, the photos with no position are listed."
    )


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
    photos = DatedCardSerializer(many=True)
    count = serializers.IntegerField()
    count_is_exact = serializers.BooleanField(help_text="False if a search stopped counting, and there may be more.")
    by_looks = serializers.ListField(child=serializers.IntegerField(), help_text="Those found by what they show.")
    next_before = serializers.IntegerField(allow_null=True, help_text="Null on the last page.")


class ExtentSerializer(serializers.Serializer[Any]):
    extent = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="West, south, east, north. East may pass 180."
    )


class PassingCountSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()


def clusters_reply(request: Request) -> Any:
    wanted, asked = read_parameters(request, ClustersInputSerializer)
    clusters = cluster_view(places_passing(wanted), cast(Bounds, wanted.view), asked["zoom"])
    return MapClustersSerializer({"count": sum(cluster.count for cluster in clusters), "clusters": clusters}).data


def listing_reply(wanted: PhotoFilter, before: int | None) -> Any:
    """One page. `before` is an id, so that new photos do not shift the pages, or in a ranking how many came before."""
    if wanted.is_ranked:
        page, end = wanted.page(before or 0, PAGE_SIZE), (before or 0) + PAGE_SIZE
        next_before = end if end < page.total else None
    else:
        ids = places_passing(wanted).ids
        left = ids if before is None else ids[: np.searchsorted(ids, before)]
        photos = Photo.objects.visible(wanted.public_only).filter(pk__in=left[-PAGE_SIZE:].tolist()).order_by("-pk")
        page = Page(list(photos), set(), len(ids), is_exact=True)
        next_before = left[-PAGE_SIZE] if len(left) > PAGE_SIZE else None
    reply = page._asdict() | {"count": page.total, "count_is_exact": page.is_exact, "next_before": next_before}
    return PhotoListingSerializer(reply, context={"public_only": wanted.public_only}).data


class ClustersView(APIView):
    @extend_schema(
        summary="Cluster the photos in a map view",
        parameters=[ClustersInputSerializer],
        responses=MapClustersSerializer,
    )
    def get(self, request: Request) -> Response:
        return Response(clusters_reply(request))


class ListingView(APIView):
    @extend_schema(
        summary="List the photos in a map view, the best or the newest first",
        parameters=[ExploringSerializer],
        responses=PhotoListingSerializer,
    )
    def get(self, request: Request) -> Response:
        wanted, asked = read_parameters(request, ExploringSerializer)
        if not (wanted.view or asked["everywhere"]):
            wanted = replace(wanted, has_position=False)
        return Response(listing_reply(wanted, asked["before"]))


class PassingCountView(APIView):
    @extend_schema(
        summary="Count all that pass a filter", parameters=[FilterSerializer], responses=PassingCountSerializer
    )
    def get(self, request: Request) -> Response:
        return Response({"count": len(places_passing(read_filter(request)).ids)})


class ExtentView(APIView):
    @extend_schema(
        summary="The map view that holds the collection, or a filter of it",
        parameters=[FilterSerializer],
        responses=ExtentSerializer,
    )
    def get(self, request: Request) -> Response:
        return Response(ExtentSerializer({"extent": places_passing(read_filter(request)).extent}).data)

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from geo.explore.api import (
    ClustersInputSerializer,
    ListingInputSerializer,
    MapClustersSerializer,
    PhotoListingSerializer,
    clusters_reply,
    listing_reply,
)
from geo.explore.maps import places_passing
from geo.find.api import FilterSerializer, read_filter, read_parameters
from geo.review import photos
from geo.review.api.base import Desk, LineField, PointSerializer, SelectionSerializer, decision_endpoint
from geo.review.decisions import latest_decision
from geo.review.photos import MOST_SELECTED


class DeskListingSerializer(PhotoListingSerializer):
    seen = serializers.IntegerField(help_text="Send it with your decision.")


class SelectedSerializer(serializers.Serializer[Any]):
    photo_ids = serializers.ListField(child=serializers.IntegerField())


class MoveSerializer(SelectionSerializer):
    position = PointSerializer(allow_null=True, help_text="Null takes their position away.")


class TagSerializer(SelectionSerializer):
    add = serializers.ListField(child=LineField(), default=list, max_length=50)
    remove = serializers.ListField(child=LineField(), default=list, max_length=50)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs["add"] and not attrs["remove"]:
            raise serializers.ValidationError("Give a tag to add or to remove.")
        return attrs | {"add": list({tag.casefold(): tag for tag in attrs["add"]}.values())}


class EditSerializer(SelectionSerializer):
    title = LineField(max_length=2000, required=False, allow_blank=True)
    date = LineField(required=False, allow_blank=True, help_text="As a catalogue writes it, or an exact time.")
    tags = serializers.ListField(
        child=LineField(), required=False, max_length=500, help_text="All that they are to have."
    )

    def validate_tags(self, tags: list[str]) -> list[str]:
        return list({tag.casefold(): tag for tag in tags}.values())

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys().isdisjoint(("title", "date", "tags")):
            raise serializers.ValidationError("Give a title, a date or tags.")
        return attrs


class DeskPhotoViewSet(Desk):
    @extend_schema(parameters=[ListingInputSerializer], responses=DeskListingSerializer)
    def read(self, request: Request) -> Response:
        """The photos that pass the filters, the best or the newest first."""
        (wanted, asked), seen = read_parameters(request, ListingInputSerializer), latest_decision()
        return Response({"seen": seen, **listing_reply(wanted, asked["before"])})

    @extend_schema(parameters=[ClustersInputSerializer], responses=MapClustersSerializer)
    @action(detail=False)
    def clusters(self, request: Request) -> Response:
        """The photos that pass the filters, clustered for a map view."""
        return Response(clusters_reply(request))

    @extend_schema(parameters=[FilterSerializer], responses=SelectedSerializer)
    @action(detail=False)
    def ids(self, request: Request) -> Response:
        """All that pass the filters, as one selection."""
        ids = places_passing(read_filter(request)).ids
        if len(ids) > MOST_SELECTED:
            raise serializers.ValidationError(
                {"detail": f"That is {len(ids):,} photos. Select at most {MOST_SELECTED:,}."}
            )
        return Response({"photo_ids": ids.tolist()})

    move = decision_endpoint(
        photos.move, MoveSerializer, "Give photos one position. Their files are not changed.", detail=False
    )
    tag = decision_endpoint(photos.tag, TagSerializer, "Add tags to photos, or remove some.", detail=False)
    edit = decision_endpoint(photos.edit, EditSerializer, "Replace photos' title, date or tags.", detail=False)
    remove = decision_endpoint(
        photos.remove,
        SelectionSerializer,
        "Take photos out of the collection. It can be undone for 30 days.",
        detail=False,
    )

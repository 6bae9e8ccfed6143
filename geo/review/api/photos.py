from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from geo.common.api import ViewField
from geo.explore.api import (
    ClustersInputSerializer,
    MapClustersSerializer,
    PhotoListingSerializer,
    clusters_reply,
    listing_reply,
)
from geo.explore.maps import Places, places_of
from geo.review import photos
from geo.review.api.base import Desk, IdField, LineField, PointSerializer, SelectionSerializer, decision_endpoint
from geo.review.decisions import latest_decision
from geo.review.photos import MOST_SELECTED, NO_POSITION, State, filtered_photos
from search.models import PositionSource
from search.web.errors import validated

POSITION_CHOICES = [(NO_POSITION, "No position"), *PositionSource.choices]


class DeskFilterSerializer(serializers.Serializer[Any]):
    position = serializers.ChoiceField(POSITION_CHOICES, default=None, help_text="Where the position came from.")
    source = IdField(default=None)  # type: ignore[assignment]
    taken_from = serializers.DateField(default=None)
    taken_to = serializers.DateField(default=None)
    state = serializers.ChoiceField(State.choices, default=None)


class AreaFilterSerializer(DeskFilterSerializer):
    bbox = ViewField(default=None, help_text="west,south,east,north in degrees.")


class PageFilterSerializer(AreaFilterSerializer):
    before = IdField(default=None, help_text="From `next_before`.")


class MapFilterSerializer(DeskFilterSerializer, ClustersInputSerializer):
    pass


class DeskListingSerializer(PhotoListingSerializer):
    seen = serializers.IntegerField(help_text="Send it with your decision.")
    count = serializers.IntegerField()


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


def _matching(asked: dict[str, Any]) -> Places:
    return places_of(filtered_photos(**{name: asked[name] for name in DeskFilterSerializer().get_fields()}))


class DeskPhotoViewSet(Desk):
    @extend_schema(parameters=[PageFilterSerializer], responses=DeskListingSerializer)
    def read(self, request: Request) -> Response:
        """The photos that pass the filters, newest first."""
        asked, seen = validated(PageFilterSerializer, request.query_params), latest_decision()
        places = _matching(asked).within(asked["bbox"])
        page = listing_reply(places.ids, asked["before"], public_only=False)
        return Response({"seen": seen, "count": len(places.ids), **page})

    @extend_schema(parameters=[MapFilterSerializer], responses=MapClustersSerializer)
    @action(detail=False)
    def clusters(self, request: Request) -> Response:
        """The photos that pass the filters, clustered for a map view."""
        asked = validated(MapFilterSerializer, request.query_params)
        return Response(clusters_reply(_matching(asked), asked["bbox"], asked["zoom"]))

    @extend_schema(parameters=[AreaFilterSerializer], responses=SelectedSerializer)
    @action(detail=False)
    def ids(self, request: Request) -> Response:
        """All that pass the filters, as one selection."""
        asked = validated(AreaFilterSerializer, request.query_params)
        ids = _matching(asked).within(asked["bbox"]).ids
        if len(ids) > MOST_SELECTED:
            raise serializers.ValidationError(
                {"detail": f"That is {len(ids):,} photos. Select at most {MOST_SELECTED:,}."}
            )
        return Response({"photo_ids": ids.tolist()})

    move = decision_endpoint(
        photos.move, MoveSerializer, "Give photos one position. Their files are not changed.", detail=False
    )
    tag = decision_endpoint(photos.tag, TagSerializer, "Add tags to photos, or remove some.", detail=False)
    remove = decision_endpoint(
        photos.remove,
        SelectionSerializer,
        "Take photos out of the collection. It can be undone for 30 days.",
        detail=False,
    )

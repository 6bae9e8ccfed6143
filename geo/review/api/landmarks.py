from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from geo.landmarks.labels import current_name
from geo.locate.serializers import LandmarkNameSerializer
from geo.models import Landmark, LandmarkEdit
from geo.review import landmarks
from geo.review.api.base import (
    Desk,
    IdField,
    LineField,
    NamingSerializer,
    SeenSerializer,
    SelectionSerializer,
    decision_endpoint,
)
from geo.review.decisions import latest_decision
from search.web.errors import validated


class HideSerializer(SeenSerializer):
    hidden = serializers.BooleanField()


class CoverSerializer(SeenSerializer):
    photo_id = IdField()


class MergeSerializer(SeenSerializer):
    other_id = IdField(help_text="The landmark that goes.")


class CuratedLandmarkSerializer(LandmarkNameSerializer):
    id = serializers.IntegerField()
    seen = serializers.IntegerField(help_text="Send it with your decision.")
    public = serializers.BooleanField()
    hidden = serializers.BooleanField()
    reviewed = serializers.BooleanField(help_text="A curator has decided something about it.")
    cover = serializers.IntegerField(allow_null=True)
    photo_ids = serializers.ListField(child=serializers.IntegerField())


class HiddenLandmarkSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="pk")
    name = serializers.CharField(allow_null=True)
    cover = serializers.IntegerField(source="iconic_id", allow_null=True)


class EntryQuerySerializer(serializers.Serializer[Any]):
    name = LineField()


class FoundEntrySerializer(serializers.Serializer[Any]):
    entry = LandmarkNameSerializer(allow_null=True)


def read_landmark(pk: int) -> Any:
    seen, landmark = latest_decision(), get_object_or_404(Landmark, pk=pk)
    hidden = LandmarkEdit.objects.filter(pk=pk).values_list("hidden", flat=True).first()
    state: Any = {
        "id": pk,
        "seen": seen,
        "public": landmark.public,
        "hidden": bool(hidden),
        "reviewed": hidden is not None,
        "cover": landmark.iconic_id,
        "photo_ids": landmark.photos.order_by("pk").values_list("pk", flat=True),
    }
    return CuratedLandmarkSerializer(state | vars(current_name(landmark))).data


class DeskLandmarkViewSet(Desk):
    @extend_schema(responses=CuratedLandmarkSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """A landmark as curators edit it, hidden or not."""
        return Response(read_landmark(pk))

    @extend_schema(responses=HiddenLandmarkSerializer(many=True))
    @action(detail=False)
    def hidden(self, request: Request) -> Response:
        """The landmarks that curators have hidden."""
        return Response(HiddenLandmarkSerializer(landmarks.hidden_landmarks(), many=True).data)

    @extend_schema(parameters=[EntryQuerySerializer], responses=FoundEntrySerializer)
    @action(detail=True)
    def entry(self, request: Request, pk: int) -> Response:
        """What the gazetteer has near it by this name, with the links that a rename could take."""
        name = validated(EntryQuerySerializer, request.query_params)["name"]
        entry = landmarks.entry_called(name, get_object_or_404(Landmark, pk=pk))
        return Response(FoundEntrySerializer({"entry": entry}).data)

    rename = decision_endpoint(
        landmarks.rename,
        NamingSerializer,
        "Set its name or its links. What is left out stays, but a new name alone takes its `entry`'s links, if any.",
    )
    hide = decision_endpoint(
        landmarks.hide, HideSerializer, "Hide it, or show it again. Its photos stay in the collection."
    )
    cover = decision_endpoint(landmarks.cover, CoverSerializer, "Choose the photo that stands for it.")
    take_out = decision_endpoint(
        landmarks.take_out, SelectionSerializer, "Take photos out of it. They stay in the collection."
    )
    split = decision_endpoint(landmarks.split, SelectionSerializer, "Make some of its photos a landmark of their own.")
    merge = decision_endpoint(landmarks.merge, MergeSerializer, "Take in another landmark.")

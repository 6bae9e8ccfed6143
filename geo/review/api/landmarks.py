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
from geo.review.api.base import Desk, IdField, NamingSerializer, SeenSerializer, SelectionSerializer, decision_schema
from geo.review.decisions import latest_decision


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
    cover = serializers.IntegerField(source="landmark.iconic_id", allow_null=True)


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

    @decision_schema(NamingSerializer)
    @action(detail=True, methods=["post"])
    def rename(self, request: Request, pk: int) -> Response:
        """Set its name or its links. What is left out stays as it is."""
        return self.decide(NamingSerializer, landmarks.rename, pk)

    @decision_schema(HideSerializer)
    @action(detail=True, methods=["post"])
    def hide(self, request: Request, pk: int) -> Response:
        """Hide it, or show it again. Its photos stay in the collection."""
        return self.decide(HideSerializer, landmarks.hide, pk)

    @decision_schema(CoverSerializer)
    @action(detail=True, methods=["post"])
    def cover(self, request: Request, pk: int) -> Response:
        """Choose the photo that stands for it."""
        return self.decide(CoverSerializer, landmarks.choose_cover, pk)

    @decision_schema(SelectionSerializer)
    @action(detail=True, methods=["post"], url_path="take-out")
    def take_out(self, request: Request, pk: int) -> Response:
        """Take photos out of it. They stay in the collection."""
        return self.decide(SelectionSerializer, landmarks.take_out, pk)

    @decision_schema(SelectionSerializer)
    @action(detail=True, methods=["post"])
    def split(self, request: Request, pk: int) -> Response:
        """Make some of its photos a landmark of their own."""
        return self.decide(SelectionSerializer, landmarks.split, pk)

    @decision_schema(MergeSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: int) -> Response:
        """Take in another landmark."""
        return self.decide(MergeSerializer, landmarks.merge, pk)

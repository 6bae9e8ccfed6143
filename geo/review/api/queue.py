"""The queue of proposals, and the history of decisions."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from geo.common.api import FiniteField, PhotoCardSerializer, PlaceQuerySerializer, PositionSerializer
from geo.locate.serializers import LandmarkNameSerializer
from geo.models import Contribution, Decision, Proposal
from geo.review import queue
from geo.review.accepting import MOST_AT_ONCE, accept_many
from geo.review.api.base import (
    DecisionSerializer,
    Desk,
    IdField,
    NamingSerializer,
    PointSerializer,
    SeenSerializer,
    decision_endpoint,
    decision_schema,
)
from geo.review.candidates import Candidate, ShownMatch
from geo.review.decisions import history, latest_decision
from geo.review.named_places import Spot, find_spots
from geo.review.undoing import undo
from search.collection.api.photos import PositionSourceField
from search.models import Photo
from search.vision.parameters import CONFIDENCE
from search.web.errors import validated


class QueueFilterSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Proposal.Kind.choices, default=None)
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100)
    offset = IdField(default=0, min_value=0)


class AcceptSerializer(SeenSerializer):
    candidate = PointSerializer(required=False, help_text="The position of one of the item's `candidates`.")


class AcceptManySerializer(SeenSerializer):
    min_confidence = FiniteField(min_value=CONFIDENCE.likely, max_value=CONFIDENCE.most)
    item_ids = serializers.ListField(
        child=IdField(), default=None, min_length=1, max_length=MOST_AT_ONCE, help_text="Only among these."
    )


class FixSerializer(NamingSerializer):
    position = PointSerializer(required=False)
    radius_m = FiniteField(required=False, allow_null=True, min_value=1, max_value=100_000)


class DeskCardSerializer(PhotoCardSerializer):
    when = serializers.CharField(help_text="Its date, for a caption.")
    shelf_mark = serializers.CharField()
    place = serializers.CharField(help_text="As its catalogue states it.")
    placed_by = serializers.CharField(source="corrections.placing.by", allow_null=True)


class CopySerializer(DeskCardSerializer):
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    size_bytes = serializers.SerializerMethodField()
    sources = serializers.SerializerMethodField()
    public = serializers.BooleanField()

    def get_size_bytes(self, photo: Photo) -> int:
        return max(photo.files.values_list("size", flat=True), default=0)

    def get_sources(self, photo: Photo) -> list[str]:
        return sorted(set(photo.files.values_list("source__name", flat=True)))


class EvidenceMatchSerializer(serializers.Serializer[ShownMatch]):
    photo = DeskCardSerializer()
    inliers = serializers.IntegerField(allow_null=True, help_text="Null for a landmark's photos.")
    verified = serializers.BooleanField()


class PlaceCandidateSerializer(serializers.Serializer[Candidate]):
    latitude = serializers.FloatField(source="location.latitude")
    longitude = serializers.FloatField(source="location.longitude")
    radius_m = serializers.FloatField(source="location.radius_m")
    confidence = serializers.FloatField(source="location.confidence")
    name = serializers.CharField(source="landmark.name", help_text="Accepting confirms it. It may be empty.")
    wikipedia = serializers.CharField(source="landmark.wikipedia", allow_null=True)
    near = serializers.CharField(help_text="A known place close by, to tell it by if it has no name.")
    verified = serializers.BooleanField(help_text="If not, it rests on looks alone.")
    outside = serializers.BooleanField(help_text="It is not in the place that the photo's catalogue states.")
    doubted = serializers.BooleanField(help_text="It rests on geotags that the queue doubts.")
    matches = EvidenceMatchSerializer(many=True)


class SpotSerializer(serializers.Serializer[Spot]):
    name = serializers.CharField()
    kind = serializers.CharField()
    latitude = serializers.FloatField(source="position.latitude")
    longitude = serializers.FloatField(source="position.longitude")
    radius_m = serializers.FloatField()
    landmark = LandmarkNameSerializer(allow_null=True, help_text="Null for an area too large to be a position.")


class ProposedPlaceSerializer(PositionSerializer):
    position_source = PositionSourceField(source="origin")
    radius_m = serializers.FloatField(allow_null=True, help_text="Null unless it is an estimate.")
    confidence = serializers.FloatField(allow_null=True)


class ProposedNameSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="Empty if there is none to propose.")
    wikipedia = serializers.CharField(allow_null=True)
    geonames_id = serializers.IntegerField(allow_null=True)
    alternatives = serializers.ListField(child=serializers.CharField())
    mentions = serializers.IntegerField(help_text="Photos whose captions hold the name.")
    photo_count = serializers.IntegerField()
    by_looks = serializers.BooleanField(default=False, help_text="It is the nearby place that the photos look like.")


class OfferedPhotoSerializer(serializers.Serializer[Contribution]):
    name = serializers.CharField()
    title = serializers.CharField()
    author = serializers.CharField()
    preview_url = serializers.SerializerMethodField()

    def get_preview_url(self, contribution: Contribution) -> str:
        return reverse("contribution-preview", args=[contribution.pk])


class QueueItemSerializer(serializers.Serializer[queue.Item]):
    id = serializers.IntegerField(source="proposal.pk")
    kind = serializers.ChoiceField(Proposal.Kind.choices, source="proposal.kind")
    photo = DeskCardSerializer(source="proposal.photo", allow_null=True)
    contribution = OfferedPhotoSerializer(source="proposal.contribution", allow_null=True)
    landmark = serializers.IntegerField(source="proposal.landmark_id", allow_null=True)
    proposed_place = serializers.SerializerMethodField()
    proposed_name = serializers.SerializerMethodField()
    matches = EvidenceMatchSerializer(many=True, help_text="The evidence. A duplicate's is the copy that is kept.")
    candidates = PlaceCandidateSerializer(many=True, help_text="For a photo with no position: up to three places.")
    helps = serializers.IntegerField(help_text="Other photos with no position that match it.")
    copies = CopySerializer(many=True, help_text="Of a duplicate: the one to remove, then the one to keep.")

    @extend_schema_field(ProposedPlaceSerializer(allow_null=True))
    def get_proposed_place(self, item: queue.Item) -> Any:
        return ProposedPlaceSerializer(item.proposal.details).data if "latitude" in item.proposal.details else None

    @extend_schema_field(ProposedNameSerializer(allow_null=True))
    def get_proposed_name(self, item: queue.Item) -> Any:
        return ProposedNameSerializer(item.proposal.details).data if item.proposal.landmark_id else None


class QueueSerializer(serializers.Serializer[Any]):
    seen = serializers.IntegerField(help_text="Send it with your decision.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Items by kind.")
    items = QueueItemSerializer(many=True)


def read_queue(kind: str | None, limit: int, offset: int) -> Any:
    seen = latest_decision()  # first, so that it is never newer than what is shown
    items = queue.with_evidence(list(queue.waiting(kind)[offset : offset + limit]))
    return QueueSerializer({"seen": seen, "counts": queue.counts(), "items": items}).data


class QueueViewSet(Desk):
    @extend_schema(parameters=[QueueFilterSerializer], responses=QueueSerializer)
    def read(self, request: Request) -> Response:
        """The review queue, most valuable first."""
        return Response(read_queue(**validated(QueueFilterSerializer, request.query_params)))

    accept = decision_endpoint(queue.accept, AcceptSerializer, "Do what the item proposes, or take a `candidate`.")
    accept_many = decision_endpoint(
        accept_many,
        AcceptManySerializer,
        f"Accept up to {MOST_AT_ONCE} proposed positions with a verified match and this confidence, as one decision.",
        detail=False,
    )
    reject = decision_endpoint(
        queue.reject,
        SeenSerializer,
        "It is not proposed again. A rejected new landmark is hidden, and a rejected name is no longer given.",
    )
    fix = decision_endpoint(
        queue.fix,
        FixSerializer,
        "Accept with your own `position`, `name` or both. For a duplicate, keep the other photo of the two.",
    )

    @extend_schema(parameters=[PlaceQuerySerializer], responses=SpotSerializer(many=True))
    @action(detail=False)
    def places(self, request: Request) -> Response:
        """Landmarks and other places by name, to `fix` a photo at."""
        spots = find_spots(validated(PlaceQuerySerializer, request.query_params)["q"])
        return Response([SpotSerializer(spot).data for spot in spots])

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def skip(self, request: Request, pk: int) -> Response:
        """Send the item to the back of the queue."""
        queue.skip(pk)
        return Response(status=status.HTTP_204_NO_CONTENT)


class DecisionViewSet(Desk, mixins.ListModelMixin, generics.GenericAPIView[Decision]):
    """Who decided what and when, newest first."""

    serializer_class = DecisionSerializer

    def get_queryset(self) -> QuerySet[Decision]:
        return history()

    @decision_schema(None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: int) -> Response:
        """Take a decision back. Later ones about the same things must be undone first."""
        return self.decide(None, undo, self.get_object())

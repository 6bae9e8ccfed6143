"""What every part of the review desk's API shares."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import ViewSetMixin

from geo.common.api import FiniteField
from geo.models import Decision
from geo.review.decisions import Conflict, Curator, deciding
from geo.review.photos import MOST_SELECTED
from search.common.geometry import Position, wrap_longitude
from search.formats.text import tidy
from search.web.errors import validated

View = TypeVar("View", bound=Callable[..., Any])

WIKIPEDIA = r"^https://[a-z-]{2,20}\.(m\.)?wikipedia\.org/wiki/[^\s]+\Z"


class IdField(serializers.IntegerField):
    def __init__(self, min_value: int = 1, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=2**62, **options)


class LineField(serializers.CharField):
    def __init__(self, max_length: int = 200, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def to_internal_value(self, data: Any) -> str:
        if not (line := tidy(super().to_internal_value(data))) and not self.allow_blank:
            self.fail("blank")
        return line


class PointSerializer(serializers.Serializer[Any]):
    latitude = FiniteField(min_value=-90, max_value=90)
    longitude = FiniteField(min_value=-720, max_value=720)

    def validate(self, attrs: dict[str, float]) -> Position:
        return Position(attrs["latitude"], wrap_longitude(attrs["longitude"]))


class SeenSerializer(serializers.Serializer[Any]):
    seen = IdField(
        min_value=0,
        help_text="From the reply that you are deciding on. If another curator has since decided about the same "
        "thing, yours is refused with 409.",
    )


class SelectionSerializer(SeenSerializer):
    photo_ids = serializers.ListField(child=IdField(), min_length=1, max_length=MOST_SELECTED)

    def validate_photo_ids(self, ids: list[int]) -> list[int]:
        return sorted(set(ids))


class NamingSerializer(SeenSerializer):
    name = LineField(required=False, allow_blank=True, help_text="Empty says that the landmark has no name.")
    wikipedia = serializers.RegexField(
        WIKIPEDIA,
        max_length=1000,
        required=False,
        allow_null=True,
        error_messages={"invalid": "Give the article’s address, such as https://en.wikipedia.org/wiki/Big_Ben."},
    )
    geonames_id = IdField(required=False, allow_null=True)


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    curator = serializers.CharField(source="username")
    undone_by = serializers.IntegerField(
        source="undone_by.pk", allow_null=True, help_text="The decision that undid it."
    )

    class Meta:
        model = Decision
        fields = ["id", "curator", "made_at", "summary", "undoes", "undone_by"]


class Refusing(APIView):
    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Conflict):
            return Response({"detail": str(exc)}, status=status.HTTP_409_CONFLICT)
        return super().handle_exception(exc)


class Desk(ViewSetMixin, Refusing):
    permission_classes = [IsAuthenticated]
    lookup_value_converter = "int"

    def decide(
        self, form: type[serializers.Serializer[Any]] | None, act: Callable[..., str], *subjects: Any
    ) -> Response:
        """Runs one of geo.review's actions on the request's fields, as one decision."""
        request: Request = self.request
        fields = validated(form, request.data) if form else {}
        with deciding(Curator(cast(User, request.user), fields.pop("seen", 0))) as draft:
            draft.decision.summary = act(draft, *subjects, **fields)
        return Response(DecisionSerializer(draft.decision).data, status=status.HTTP_201_CREATED)


def decision_schema(form: type[serializers.Serializer[Any]] | None) -> Callable[[View], View]:
    refused = OpenApiResponse(description="What you were looking at has changed. `detail` says how.")
    return extend_schema(request=form, responses={201: DecisionSerializer, 409: refused})


def decision_endpoint(
    act: Callable[..., str], form: type[serializers.Serializer[Any]], description: str, *, detail: bool = True
) -> Any:
    """An action of a Desk, named after `act`. A POST calls `act` with the id in its path, if any, and its fields."""

    def view(self: Desk, request: Request, **path: int) -> Response:
        return self.decide(form, act, *path.values())

    view.__name__, view.__doc__ = act.__name__, description
    return decision_schema(form)(action(detail=detail, methods=["post"], url_path=act.__name__.replace("_", "-"))(view))

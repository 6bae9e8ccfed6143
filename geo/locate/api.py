from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import LATER, FiniteField, ParsedField, PhotoField, PhotoUploadView, cause_of, rows_field
from geo.locate.answer import TURNS, Answer, Status
from geo.locate.serializers import AnswerSerializer
from search.common.geometry import Area, Position, wrap_longitude
from search.formats.boxes import parse_box
from search.models import Photo
from search.web.errors import validated
from search.web.policies import SEARCH, admit

MAX_TOP = 1000


class HintSerializer(serializers.Serializer[Any]):
    """Its three fields become one `hint`."""

    hint_latitude = FiniteField(required=False, min_value=-90, max_value=90, help_text="Search only near this point.")
    hint_longitude = FiniteField(required=False)
    hint_radius_m = FiniteField(required=False, min_value=1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = [attrs.pop(name) for name in HintSerializer._declared_fields if name in attrs]
        if not given:
            return attrs | {"hint": None}
        if len(given) < len(HintSerializer._declared_fields):
            raise serializers.ValidationError("The area to search needs a latitude, a longitude and a radius.")
        latitude, longitude, radius_m = given
        return attrs | {"hint": Area(Position(latitude, wrap_longitude(longitude)), radius_m)}


class BoxSerializer(serializers.Serializer[Any]):
    box = ParsedField(
        parse_box, default=None, help_text="X1,Y1,X2,Y2 in pixels of the upright photo. Only this region is used."
    )


class PhotoInputSerializer(BoxSerializer):
    photo = PhotoField()


class SearchWithSerializer(BoxSerializer, HintSerializer):
    top = serializers.IntegerField(default=20, min_value=1, max_value=MAX_TOP, help_text="The length of `similar`.")
    outlines = serializers.BooleanField(default=False, help_text="Also outline and label each recognised landmark.")


class LocateInputSerializer(PhotoInputSerializer, SearchWithSerializer):
    pass


class EvidenceInputSerializer(PhotoInputSerializer):
    turned = serializers.ChoiceField(list(TURNS), default=None, help_text="As the answer gave it.")


class EvidenceSerializer(serializers.Serializer[Any]):
    """Coordinates are fractions of the whole upright photo's width and height."""

    tentative = rows_field("Matched points: x and y in the query, then x and y in the collection's photo.")
    inlier = serializers.ListField(child=serializers.BooleanField(), help_text="For each tentative match.")
    query_region = rows_field("The outline of the matched region, as x and y. It may be empty.")
    photo_region = rows_field("The same region in the collection's photo.")
    query_ignored = rows_field("Rectangles x, y, width, height that were left out as confusing.")
    photo_ignored = rows_field("The same for the collection's photo.")


class PhotoQueryView(PhotoUploadView):
    """Whatever is wrong with the request comes back as an answer with the status "error"."""

    file_name = ""

    def read(self, serializer_class: type[serializers.Serializer[Any]]) -> tuple[bytes, dict[str, Any]]:
        self.file_name = getattr(self.request.FILES.get("photo"), "name", "")
        options = validated(serializer_class, self.request.data)
        return options.pop("photo").read(), options

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, exceptions.UnsupportedMediaType):
            exc = exceptions.ParseError("Send the photo as multipart/form-data, in a field named `photo`.")
        response = super().handle_exception(exc)
        answer = Answer(file=self.file_name, status=Status.ERROR, error=cause_of(response.data))
        response.data = AnswerSerializer(answer).data
        return response


class LocateView(PhotoQueryView):
    @extend_schema(
        summary="Say where a photo was taken",
        description="Nothing is stored. A visitor searches public sources only.",
        request=LocateInputSerializer,
        responses={200: AnswerSerializer, 400: AnswerSerializer, 413: AnswerSerializer, **LATER},
    )
    def post(self, request: Request) -> Response:
        from geo.locate.locating import locate

        data, options = self.read(LocateInputSerializer)
        public_only = not request.user.is_authenticated
        answer = locate(data, name=self.file_name, public_only=public_only, **options)
        return Response(AnswerSerializer(answer, context={"public_only": public_only}).data)


@admit(post=SEARCH)
class SearchWithView(APIView):
    permission_classes = (AllowAny,)

    @extend_schema(
        summary="Search with one of the collection's photos, or with a box on it",
        description="That photo is left out of the answer. Nothing is stored.",
        request=SearchWithSerializer,
        responses={200: AnswerSerializer, **LATER},
    )
    def post(self, request: Request, pk: int) -> Response:
        from geo.locate.locating import locate_own

        photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)
        public_only = not request.user.is_authenticated
        answer = locate_own(
            photo, name=photo.name, public_only=public_only, **validated(SearchWithSerializer, request.data)
        )
        return Response(AnswerSerializer(answer, context={"public_only": public_only}).data)


class EvidenceView(PhotoQueryView):
    @extend_schema(
        summary="Show how a photo matches one in the collection",
        description="Nothing is stored.",
        request=EvidenceInputSerializer,
        responses={200: EvidenceSerializer, 400: AnswerSerializer, 413: AnswerSerializer, **LATER},
    )
    def post(self, request: Request, pk: int) -> Response:
        from search.engine.evidence import explain

        photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)
        data, options = self.read(EvidenceInputSerializer)
        return Response(EvidenceSerializer(explain(data, photo.pk, **options)).data)

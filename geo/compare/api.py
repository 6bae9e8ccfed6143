from typing import Any

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import LATER, PhotoCardSerializer, rows_field
from search.engine.previews import preview_data_url
from search.models import Edge, Photo
from search.web.errors import validated
from search.web.policies import MAX_REQUEST_BYTES, Policy, admit

PLACES = ("first", "second")
MOST_OFFERED = 24
GONE: dict[str, Any] = {"does_not_exist": "Photo {pk_value} is not in the collection. It may have been removed."}


class MethodsSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        from search.lab.detectors.named import DEFAULT_DETECTOR, DETECTORS
        from search.lab.matchers import DEFAULT_MATCHER, MATCHERS

        return super().get_fields() | {
            name: serializers.ChoiceField([(key, method.label) for key, method in methods.items()], default=default)
            for name, methods, default in (
                ("detector", DETECTORS, DEFAULT_DETECTOR),
                ("matcher", MATCHERS, DEFAULT_MATCHER),
            )
        }


class CompareInputSerializer(MethodsSerializer):
    """Each photo is either a file or the id of one in the collection."""

    first = serializers.FileField(required=False)
    first_id = serializers.PrimaryKeyRelatedField(queryset=Photo.objects.all(), required=False, error_messages=GONE)
    second = serializers.FileField(required=False)
    second_id = serializers.PrimaryKeyRelatedField(queryset=Photo.objects.all(), required=False, error_messages=GONE)
    pictures = serializers.BooleanField(default=False, help_text="Also send back each photo as it was compared.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for place in PLACES:
            if (place in attrs) == (f"{place}_id" in attrs):
                raise serializers.ValidationError(f"Give either a file as `{place}` or a photo as `{place}_id`.")
        return attrs


class ComparedSideSerializer(serializers.Serializer[Any]):
    regions = rows_field("Ellipses: x, y, both radii as fractions of the width, and degrees clockwise to the first.")
    outline = rows_field("A polygon round the inliers, as x and y. Empty unless the photos match.")
    picture = serializers.SerializerMethodField(allow_null=True, help_text="A JPEG as a data URL, if asked for.")

    def get_picture(self, side: Any) -> str | None:
        if not self.context["pictures"]:
            return None
        return preview_data_url(side.pixels)


class ComparedTimesSerializer(serializers.Serializer[Any]):
    decode = serializers.FloatField(help_text="Both files to pixels.")
    detect = serializers.FloatField(help_text="Finding the regions of both, and their RootSIFT descriptors.")
    encode = serializers.FloatField(help_text="Descriptors to binary codes.")
    match = serializers.FloatField(help_text="Tentative matches and their verification.")


class ComparedSerializer(serializers.Serializer[Any]):
    """Coordinates are fractions of each upright photo's width and height."""

    agreement = serializers.ChoiceField(["strong", "weak", "none"], help_text="How well the photos match.")
    explanation = serializers.CharField()
    first = ComparedSideSerializer()
    second = ComparedSideSerializer()
    tentative = rows_field("Matched points: x and y in the first photo, then in the second.")
    inlier = serializers.ListField(child=serializers.BooleanField(), help_text="For each tentative match.")
    homography = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        allow_null=True,
        help_text="Three rows, from the first photo to the second. Null unless the photos match.",
    )
    milliseconds = ComparedTimesSerializer()


@admit(post=Policy(max_bytes=MAX_REQUEST_BYTES))
class CompareView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(
        summary="Match any two photos, with a chosen detector and matcher",
        description="For curators. Nothing is stored.",
        request=CompareInputSerializer,
        responses={200: ComparedSerializer, **LATER},
    )
    def post(self, request: Request) -> Response:
        from search.lab.comparing import compare_photos

        asked = validated(CompareInputSerializer, request.data)
        first, second = (asked[place].read() if place in asked else asked[f"{place}_id"].pk for place in PLACES)
        compared = compare_photos(first, second, detector=asked["detector"], matcher=asked["matcher"])
        return Response(ComparedSerializer(compared, context={"pictures": asked["pictures"]}).data)


class OfferedInputSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="Part of a name or title.")
    like = serializers.PrimaryKeyRelatedField(
        queryset=Photo.objects.all(), default=None, help_text="Photos known to match this one come first."
    )


class OfferedView(APIView):
    permission_classes = (IsAuthenticated,)

    @extend_schema(
        summary="Find photos to compare",
        description=f"For curators. At most {MOST_OFFERED}, newest first.",
        parameters=[OfferedInputSerializer],
        responses=PhotoCardSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        photos = _offered(**validated(OfferedInputSerializer, request.query_params.dict()))
        return Response(PhotoCardSerializer(photos, many=True).data)  # type: ignore[arg-type]


def _offered(name: str, like: Photo | None) -> list[Photo]:
    named = Photo.objects.filter(Q(name__icontains=name) | Q(title__icontains=name)).order_by("-pk")
    if like is None:
        return list(named[:MOST_OFFERED])
    linked = Q(pk__in=Edge.objects.filter(a=like.pk).values("b")) | Q(pk__in=Edge.objects.filter(b=like.pk).values("a"))
    return [*named.filter(linked)[:MOST_OFFERED], *named.exclude(linked)[:MOST_OFFERED]][:MOST_OFFERED]

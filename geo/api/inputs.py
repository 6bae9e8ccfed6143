"""What the API and the query page accept."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.views import APIView

from geo.api.sentences import TURNS
from geo.bounds import parse_bounds
from search.geometry import Area, Position, wrap_longitude
from search.reading.boxes import parse_box
from search.reading.errors import UnreadableInput
from search.serving.policies import PHOTO_SEARCH, admit

MAX_TOP = 1000


@admit(post=PHOTO_SEARCH)
class PhotoUploadView(APIView):
    """Open to visitors, who send one photo."""

    permission_classes = (AllowAny,)
    parser_classes = (MultiPartParser,)


def cause_of(complaints: Mapping[str, Any]) -> str:
    """An error reply, or a serializer's errors, as one line."""
    if "detail" in complaints:
        return str(complaints["detail"])
    return " ".join(
        str(complaint) if name == "non_field_errors" else f"{name}: {complaint}"
        for name, about_field in complaints.items()
        for complaint in about_field
    )


class FiniteField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        value = super().to_internal_value(data)
        if not math.isfinite(value):
            self.fail("invalid")
        return value


@extend_schema_field(OpenApiTypes.STR)
class ParsedField(serializers.Field[Any, str, str, Any]):
    """Text that one of the product's parsers reads."""

    def __init__(self, parse: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self.parse = parse

    def to_internal_value(self, data: str) -> Any:
        try:
            return self.parse(str(data))
        except UnreadableInput as error:
            raise serializers.ValidationError(str(error)) from error


class ViewField(ParsedField):
    def __init__(self, **options: Any) -> None:
        super().__init__(parse_bounds, **options)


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
            raise serializers.ValidationError("A hint needs a latitude, a longitude and a radius.")
        latitude, longitude, radius_m = given
        return attrs | {"hint": Area(Position(latitude, wrap_longitude(longitude)), radius_m)}


class PhotoInputSerializer(serializers.Serializer[Any]):
    photo = serializers.FileField()
    box = ParsedField(
        parse_box, default=None, help_text="X1,Y1,X2,Y2 in pixels of the upright photo. Only this region is used."
    )


class LocateInputSerializer(PhotoInputSerializer, HintSerializer):
    top = serializers.IntegerField(default=20, min_value=1, max_value=MAX_TOP, help_text="The length of `similar`.")
    outlines = serializers.BooleanField(default=False, help_text="Also outline and label each recognised landmark.")


class EvidenceInputSerializer(PhotoInputSerializer):
    turned = serializers.ChoiceField(list(TURNS), default=None, help_text="As the answer gave it.")


class ClustersInputSerializer(serializers.Serializer[Any]):
    bbox = ViewField(help_text="west,south,east,north in degrees. It may cross longitude 180.")
    zoom = FiniteField(min_value=0, max_value=22, help_text="The web map's zoom level.")


class ListingInputSerializer(serializers.Serializer[Any]):
    bbox = ViewField(default=None, help_text="west,south,east,north. Leave it out for photos with no position.")
    before = serializers.IntegerField(default=None, min_value=0, max_value=2**62, help_text="From `next_before`.")

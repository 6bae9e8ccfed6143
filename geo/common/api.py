"""The fields, serializers and views that several features' APIs share.

Serializers need no request; pass `context={"public_only": True}` for a visitor.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.views import APIView

from geo.common.bounds import parse_bounds
from geo.common.names import MAX_QUERY
from search.collection.api.photos import PositionSourceField
from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.models import Photo
from search.web.policies import PHOTO_SEARCH, admit

LATER = dict.fromkeys((429, 503), OpenApiResponse(description="Too many searches are waiting; see Retry-After."))


@admit(post=PHOTO_SEARCH)
class PhotoUploadView(APIView):
    """Open to visitors, who send one photo."""

    permission_classes = (AllowAny,)
    parser_classes = (MultiPartParser,)


def cause_of(complaints: Mapping[str, Any], *, name_fields: bool = True) -> str:
    """An error reply, or a serializer's errors, as one line. Only a program has a use for the fields' names."""
    if "detail" in complaints:
        return str(complaints["detail"])
    return " ".join(
        f"{name}: {complaint}" if name_fields and name != "non_field_errors" else str(complaint)
        for name, about_field in complaints.items()
        for complaint in about_field
    )


class PhotoField(serializers.FileField):
    default_error_messages = {"empty": "The file is empty. Try another copy of the photo."}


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


def rows_field(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(child=serializers.FloatField()), help_text=help_text)


class WebLinkField(serializers.CharField):
    """An address from users' data. Anything but http(s) is null, so that `javascript:` never becomes a link."""

    def to_representation(self, value: str) -> Any:
        return value if value.lower().startswith(("http://", "https://")) else None


class PhotoLinkField(serializers.CharField):
    def __init__(self, view_name: str, *, for_curators: bool = False) -> None:
        help_text = "Null for visitors." if for_curators else None
        super().__init__(source="pk", allow_null=for_curators, help_text=help_text)
        self.view_name, self.for_curators = view_name, for_curators

    def to_representation(self, value: str) -> Any:
        if self.for_curators and self.context.get("public_only"):
            return None
        return reverse(self.view_name, args=[value])


class PlaceQuerySerializer(serializers.Serializer[Any]):
    q = serializers.CharField(max_length=MAX_QUERY, help_text="A name, or latitude,longitude.")


class PositionSerializer(serializers.Serializer[Position]):
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()


class PhotoCardSerializer(serializers.Serializer[Photo]):
    """What is needed to show a photo and credit it."""

    id = serializers.IntegerField()
    name = serializers.CharField(help_text="The file's base name.")
    title = serializers.CharField()
    position = PositionSerializer(allow_null=True)
    position_source = PositionSourceField()
    heading = serializers.FloatField(allow_null=True)
    author = serializers.CharField()
    licence = serializers.CharField()
    licence_url = WebLinkField(source="extra.licence_url", allow_null=True)
    source_url = WebLinkField(allow_null=True)
    thumbnail_url = PhotoLinkField("photo-thumbnail")
    preview_url = PhotoLinkField("photo-preview")
    original_url = PhotoLinkField("photo-original", for_curators=True)


class DatedCardSerializer(PhotoCardSerializer):
    """A card in a list that can be ordered by date."""

    date = serializers.CharField(source="when", help_text="As it was written. Empty if it has none.")
    year = serializers.IntegerField(allow_null=True, help_text="The one that it is ordered by.")
    shelf_mark = serializers.SerializerMethodField(help_text="Empty for visitors.")

    def get_shelf_mark(self, photo: Photo) -> str:
        return "" if self.context["public_only"] else photo.shelf_mark

"""The filter as a request's parameters, and the list of the photos that pass it."""

import re
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geo.common.api import LATER, ParsedField, PhotoUploadView, ViewField
from geo.find.filters import MOST_CHARACTERS, MOST_COUNTED, POSITION_CHOICES, Order, PhotoFilter, State
from search.collection.api.photos import PhotoSerializer
from search.common.errors import UnreadableInput
from search.models import Photo
from search.web.defaults import Pages
from search.web.errors import validated

MOST_IDS = 500
_FIELDS = {field.name for field in fields(PhotoFilter)}


def _parse_ids(text: str) -> tuple[int, ...]:
    if not re.fullmatch(rf"[0-9]{{1,18}}(,[0-9]{{1,18}}){{0,{MOST_IDS - 1}}}", text):
        raise UnreadableInput(f"Give at most {MOST_IDS} photos' ids, with commas between.")
    return tuple(map(int, text.split(",")))


class FilterSerializer(serializers.Serializer[Any]):
    q = serializers.CharField(
        source="words", required=False, max_length=MOST_CHARACTERS, help_text="Words. The best photos come first."
    )
    looks = serializers.BooleanField(required=False, help_text="False stops `q` finding what photos show.")
    year_from = serializers.IntegerField(required=False)
    year_to = serializers.IntegerField(required=False)
    source = serializers.IntegerField(required=False, min_value=1, max_value=2**62)  # type: ignore[assignment]
    bbox = ViewField(source="view", required=False, help_text="west,south,east,north in degrees.")
    ids = ParsedField(
        _parse_ids, source="among", required=False, help_text="Only these, in this order, as from `photos/like/`."
    )
    has_position = serializers.BooleanField(required=False, allow_null=True)
    position = serializers.ChoiceField(POSITION_CHOICES, required=False, help_text="Where the position came from.")
    taken_from = serializers.DateField(required=False)
    taken_to = serializers.DateField(required=False)
    state = serializers.ChoiceField(State.choices, required=False, help_text="For curators.")
    order = serializers.ChoiceField(Order.choices, required=False, help_text="By date.")


def read_parameters(request: Request, form: type[FilterSerializer]) -> tuple[PhotoFilter, dict[str, Any]]:
    """The filter, and the parameters that `form` adds to it. An empty parameter is not given."""
    asked = validated(form, {name: value for name, value in request.query_params.dict().items() if value.strip()})
    wanted = {name: asked.pop(name) for name in _FIELDS & asked.keys()}
    return PhotoFilter(public_only=not request.user.is_authenticated, **wanted), asked


def read_filter(request: Request) -> PhotoFilter:
    return read_parameters(request, FilterSerializer)[0]


class FoundPages(Pages):
    """Pages of a filter's photos. Those that are ranked are counted only so far."""

    is_exact = True
    by_looks: Collection[int] = ()

    def paginate_filter(self, wanted: PhotoFilter, request: Request) -> list[Photo]:
        self.request, self.limit = request, self.get_limit(request) or 0
        self.offset = min(self.get_offset(request), 2**40)
        if not wanted.is_ranked:
            self.count = wanted.count()
            return list(wanted.photos().order_by("pk")[self.offset : self.offset + self.limit])
        photos, self.by_looks, self.count, self.is_exact = wanted.page(self.offset, self.limit)
        return photos

    def get_paginated_response(self, data: Any) -> Response:
        more = {"count_is_exact": self.is_exact, "by_looks": sorted(self.by_looks)}
        return Response(super().get_paginated_response(data).data | more)

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        whole = super().get_paginated_response_schema(schema)
        about = f"False if a search stopped counting, as it may after {MOST_COUNTED:,}. `next` still leads to all."
        whole["properties"]["count_is_exact"] = {"type": "boolean", "description": about}
        about = "The ids on this page that were found by what they show, and not by their text."
        whole["properties"]["by_looks"] = {"type": "array", "items": {"type": "integer"}, "description": about}
        return whole


class PhotosView(generics.ListAPIView[Photo]):
    serializer_class = PhotoSerializer
    pagination_class = FoundPages

    @extend_schema(summary="List or search the photos", parameters=[FilterSerializer])
    def get(self, request: Request, *args: Any, **options: Any) -> Response:
        """Visitors find public photos only, and by no column that is for curators."""
        pages = FoundPages()
        photos = pages.paginate_filter(read_filter(request), request)
        return pages.get_paginated_response(self.get_serializer(photos, many=True).data)


class PictureSerializer(serializers.Serializer[Any]):
    photo = serializers.FileField()


class MatchesSerializer(serializers.Serializer[Any]):
    ids = serializers.ListField(child=serializers.IntegerField(), help_text="Best first, for a filter's `ids`.")


class PhotosLikeView(PhotoUploadView):
    @extend_schema(
        summary="Find the photos that show what a picture shows",
        request=PictureSerializer,
        responses={200: MatchesSerializer, **LATER},
    )
    def post(self, request: Request) -> Response:
        """The picture is not kept."""
        from geo.find.pictures import photos_like  # loads the engine

        data = validated(PictureSerializer, request.data)["photo"].read()
        return Response({"ids": photos_like(data, public_only=not request.user.is_authenticated)})

import mimetypes
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse
from django.utils.cache import get_conditional_response
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request

from search.collection.removal import remove_photos
from search.collection.sources import moving_advice
from search.common.errors import UnreadableInput
from search.engine.previews import preview_path, thumbnail_path
from search.formats.dates import stored_date
from search.formats.files import PHOTO_SUFFIXES, printable_name
from search.models import Photo, PositionSource

_JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class PositionSourceField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            PositionSource.choices, allow_blank=True, help_text="Empty if there is no position.", **options
        )


class PhotoSerializer(serializers.ModelSerializer[Photo]):
    position_source = PositionSourceField()
    tags = serializers.ListField(child=serializers.CharField())
    extra = serializers.SerializerMethodField(
        help_text="Its catalogue's other columns. Visitors get only `licence_url`."
    )
    date_edtf = serializers.SerializerMethodField(help_text="What `date` or `taken` means, in EDTF.")
    shelf_mark = serializers.SerializerMethodField(help_text="Empty for visitors.")
    place = serializers.SerializerMethodField(help_text="By name, as a catalogue gives it. Empty for visitors.")

    class Meta:
        model = Photo
        fields = [
            *("id", "name", "width", "height", "latitude", "longitude", "position_source", "heading", "taken"),
            *("title", "tags", "author", "licence", "source_url", "extra", "public"),
            *("date", "date_edtf", "year", "shelf_mark", "place"),
        ]

    def get_extra(self, photo: Photo) -> dict[str, str]:
        return {name: value for name, value in photo.extra.items() if self._is_curator or name == "licence_url"}

    def get_date_edtf(self, photo: Photo) -> str:
        return stored_date(photo.date, photo.date_first, photo.date_last).edtf

    def get_shelf_mark(self, photo: Photo) -> str:
        return photo.shelf_mark if self._is_curator else ""

    def get_place(self, photo: Photo) -> str:
        return photo.place if self._is_curator else ""

    @property
    def _is_curator(self) -> bool:
        return bool(self.context["request"].user.is_authenticated)


class PhotoViewSet(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Photo]):
    """The collection. Visitors see public photos only. A deleted photo stays out when its folder is rescanned."""

    serializer_class = PhotoSerializer
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Photo]:
        return Photo.objects.visible_to(self.request.user)

    def perform_destroy(self, instance: Photo) -> None:
        remove_photos([instance.pk])

    @extend_schema(responses=_JPEG)
    @action(detail=True)
    def preview(self, request: Request, pk: int) -> HttpResponse:
        """Up to 1,024 pixels, without metadata."""
        return _jpeg(request, preview_path(self.get_object().pk))

    @extend_schema(responses=_JPEG)
    @action(detail=True)
    def thumbnail(self, request: Request, pk: int) -> HttpResponse:
        """Up to 320 pixels, without metadata."""
        try:
            return _jpeg(request, thumbnail_path(self.get_object().pk))
        except UnreadableInput as error:
            raise NotFound("The preview is missing.") from error

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    @action(detail=True, permission_classes=[IsAuthenticated])
    def original(self, request: Request, pk: int) -> FileResponse:
        """The file itself, for curators."""
        paths = self.get_object().files.filter(missing=False).order_by("pk").values_list("path", flat=True)
        if (path := next(filter(Path.is_file, paths), None)) is None:
            raise NotFound(f"The original has been moved or deleted, or its disk is not mounted. {moving_advice()}")
        # Any other name could have the browser run the file as a page.
        content_type = mimetypes.guess_type(path)[0] if path.suffix.lower() in PHOTO_SUFFIXES else None
        response = FileResponse(
            path.open("rb"), filename=printable_name(path), content_type=content_type or "application/octet-stream"
        )
        response["Cache-Control"] = "private, no-store"
        return response


def _jpeg(request: Request, path: Path) -> HttpResponse:
    """Browsers keep it but ask each time, so a photo that is made private is gone at once."""
    try:
        etag = f'"{path.stat().st_mtime_ns:x}"'
        response = get_conditional_response(request, etag=etag) or HttpResponse(path.read_bytes(), "image/jpeg")
    except FileNotFoundError as error:
        raise NotFound("The preview is missing.") from error
    response["ETag"] = etag
    response["Cache-Control"] = "private, no-cache"
    return response

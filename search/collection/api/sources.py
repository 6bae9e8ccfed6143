from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from search.collection import add_paths, add_sample, rescan, set_public
from search.collection.caching import photos_by_source
from search.collection.catalogues import preview
from search.collection.moving import move_source
from search.collection.removal import remove_source, work_at_stake
from search.collection.sources import set_encoding
from search.collection.uploads import start_upload, store_uploads
from search.formats.columns import MEANINGS
from search.formats.files import printable_path
from search.jobs.api import JobSerializer
from search.models import Job, Source
from search.web.errors import validated
from search.web.policies import MAX_REQUEST_BYTES, Policy, admit


class SourceSerializer(serializers.ModelSerializer[Source]):
    path = serializers.SerializerMethodField(help_text="The folder or catalogue on the server. Null for visitors.")
    photo_count = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = ["id", "name", "kind", "public", "path", "encoding", "photo_count", "scanned_at"]
        read_only_fields = ["kind", "encoding", "scanned_at"]
        extra_kwargs = {"name": {"max_length": 200}}

    def get_photo_count(self, source: Source) -> int:
        return photos_by_source().get(source.pk, 0)

    def get_path(self, source: Source) -> str | None:
        request = self.context.get("request")
        hidden = request is not None and not request.user.is_authenticated
        return None if source.path is None or hidden else printable_path(source.path)


class PlaceOnServerSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=4096, help_text="A whole path on the server.")

    def validate_path(self, text: str) -> Path:
        text = text.strip('"')  # file managers copy paths with quotes
        if not (text.startswith("~") or Path(text).is_absolute()):
            raise serializers.ValidationError("Give the whole path, such as /home/me/Pictures.")
        return Path(text)


class EncodingSerializer(serializers.Serializer[Any]):
    encoding = serializers.CharField(
        required=False, allow_blank=True, max_length=40, help_text="Of a CSV that is not Unicode. Blank means guess."
    )


class CatalogueSerializer(PlaceOnServerSerializer, EncodingSerializer):
    columns = serializers.DictField(
        child=serializers.ChoiceField(list(MEANINGS), allow_blank=True),
        required=False,
        help_text="What a catalogue's columns mean, by their names. Those left out go by their headings.",
    )


class NewSourceSerializer(CatalogueSerializer):
    public = serializers.BooleanField(default=False)


class ColumnPreviewSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="Its heading, with its number if that is empty or repeated.")
    meaning = serializers.ChoiceField(list(MEANINGS), allow_blank=True, help_text="Empty if it is only kept.")
    examples = serializers.ListField(child=serializers.CharField())


class PreviewSerializer(serializers.Serializer[Any]):
    columns = ColumnPreviewSerializer(many=True)
    chosen = serializers.DictField(child=serializers.CharField(), help_text="`columns` as sent, or as remembered.")
    sheets = serializers.ListField(child=serializers.CharField(), help_text="Those that list photos.")
    refusal = serializers.CharField(allow_blank=True, help_text="Why it cannot be imported as it stands.")
    photos = serializers.IntegerField()
    placed = serializers.IntegerField()
    dated = serializers.IntegerField()
    without_file = serializers.IntegerField(help_text="Rows that name no file.")
    problem_count = serializers.IntegerField()
    problems = serializers.ListField(child=serializers.CharField(), help_text="The first 20.")
    guesses = serializers.ListField(child=serializers.CharField(), help_text="About a CSV's encoding.")


class SourceRemovalSerializer(serializers.Serializer[Any]):
    warning = serializers.CharField(allow_blank=True, help_text="Empty if no curator's work would be lost.")


class UploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    source = serializers.PrimaryKeyRelatedField(  # type: ignore[assignment]
        queryset=Source.objects.filter(kind=Source.Kind.UPLOAD),
        default=None,
        allow_null=True,
        help_text="From the first reply, to add a batch to the same upload.",
    )
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="Of a new upload.")
    public = serializers.BooleanField(default=False, help_text="Of a new upload.")
    finish = serializers.BooleanField(default=True, help_text="False if more batches follow.")

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not values["files"] and values["source"] is None:
            raise serializers.ValidationError({"files": "No files were sent."})
        return values


class UploadReplySerializer(serializers.Serializer[Any]):
    source = serializers.IntegerField()  # type: ignore[assignment]
    stored = serializers.IntegerField()
    job = JobSerializer(allow_null=True)


class SourceViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Source]):
    """Where the photos come from. Visitors see public sources only."""

    serializer_class = SourceSerializer
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Source]:
        return Source.objects.visible_to(self.request.user).order_by("pk")

    @extend_schema(request=NewSourceSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Import a folder, catalogue or photo that is on the server. It is read in place."""
        values = validated(NewSourceSerializer, request.data)
        return _accepted(*add_paths([values.pop("path")], **values))

    @extend_schema(request=CatalogueSerializer, responses=PreviewSerializer)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """How a catalogue on the server would be read. Nothing is imported."""
        values = validated(CatalogueSerializer, request.data)
        return Response(PreviewSerializer(preview(values.pop("path"), **values)).data)

    def partial_update(self, request: Request, pk: int) -> Response:
        """Rename a source, or make it public or private."""
        source = self.get_object()
        changes = validated(SourceSerializer, request.data, partial=True)
        if "name" in changes:
            source.name = changes["name"]
            source.save(update_fields=["name"])
        if "public" in changes:
            set_public(source, changes["public"])
        return Response(self.get_serializer(source).data)

    def destroy(self, request: Request, pk: int) -> Response:
        """Remove a source and its photos. Uploaded files are deleted; the user's own folders are not touched."""
        remove_source(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=SourceRemovalSerializer)
    @action(detail=True, permission_classes=[IsAuthenticated])
    def removal(self, request: Request, pk: int) -> Response:
        """What removing the source would discard. It changes nothing."""
        return Response({"warning": work_at_stake([self.get_object()])})

    @extend_schema(request=PlaceOnServerSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def move(self, request: Request, pk: int) -> Response:
        """Point the source at the new place of its folder or catalogue, and rescan it. No file is moved."""
        return _accepted(move_source(self.get_object(), **validated(PlaceOnServerSerializer, request.data)))

    @extend_schema(request=EncodingSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def rescan(self, request: Request, pk: int) -> Response:
        """Pick up new, changed, moved and deleted files."""
        set_encoding(source := self.get_object(), validated(EncodingSerializer, request.data).get("encoding"))
        return _accepted(rescan(source))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def sample(self, request: Request) -> Response:
        """Add the synthetic sample town."""
        return _accepted(add_sample())

    @extend_schema(request=UploadSerializer, responses={201: UploadReplySerializer})
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    @admit(post=Policy(max_bytes=MAX_REQUEST_BYTES, curators_wait=False))
    def upload(self, request: Request) -> Response:
        """Upload photos and their sidecars, up to 100 files and 300 MB in a batch. The last batch starts the import."""
        values = validated(UploadSerializer, request.data)
        source = values["source"] or start_upload(values["name"], public=values["public"])
        store_uploads(source, values["files"])
        reply = {
            "source": source.pk,
            "stored": len(values["files"]),
            "job": rescan(source) if values["finish"] else None,
        }
        return Response(UploadReplySerializer(reply).data, status=status.HTTP_201_CREATED)


def _accepted(job: Job) -> Response:
    return Response(JobSerializer(job).data, status=status.HTTP_202_ACCEPTED)

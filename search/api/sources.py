from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from search.api.serializers import (
    EncodingSerializer,
    JobSerializer,
    NewSourceSerializer,
    PlaceOnServerSerializer,
    SourceRemovalSerializer,
    SourceSerializer,
    UploadReplySerializer,
    UploadSerializer,
    validated,
)
from search.importing import add_paths, add_sample, rescan, set_public
from search.importing.moving import move_source
from search.importing.removal import remove_source, work_at_stake
from search.importing.sources import set_encoding
from search.importing.uploads import start_upload, store_uploads
from search.models import Job, Source
from search.serving.policies import MAX_REQUEST_BYTES, Policy, admit


class SourceViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Source]):
    """Where the photos come from. Visitors see public sources only."""

    serializer_class = SourceSerializer
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Source]:
        return Source.objects.visible_to(self.request.user).with_photo_counts()

    @extend_schema(request=NewSourceSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Import a folder, CSV or photo that is on the server. It is read in place."""
        values = validated(NewSourceSerializer, request.data)
        return _accepted(*add_paths([values.pop("path")], **values))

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
        """Point the source at the new place of its folder or CSV, and rescan it. No file is moved."""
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

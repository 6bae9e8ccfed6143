"""Albums need no account. The header X-Album-Key holds the owner's key, or the key of a share link."""

from collections.abc import Callable
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import resolve, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.albums import decisions, downloads, keeping, uploads
from geo.albums.api import serializers as forms
from geo.albums.api.serializers import AlbumSerializer, album_json, album_url
from geo.albums.files import derived_path
from geo.albums.keeping import AlbumRole
from geo.common.sidecars import Program
from geo.models import Album
from search.formats.tracks import MAX_TRACK_BYTES
from search.web.errors import validated
from search.web.policies import DOWNLOAD, FORM_OVERHEAD_BYTES, MAX_REQUEST_BYTES, Policy, admit, declared_bytes

Handler = TypeVar("Handler", bound=Callable[..., Any])

_KEY = OpenApiParameter("X-Album-Key", location="header", required=True, description="The part of its link after #.")
_COOKIES = {AlbumRole.OWNER: "album_owner", AlbumRole.VIEWER: "album_viewer"}


def about(summary: str, *parameters: Any, **options: Any) -> Callable[[Handler], Handler]:
    options = {"request": None, "responses": AlbumSerializer} | options
    return extend_schema(summary=summary, tags=["albums"], parameters=[_KEY, *parameters], **options)


class TooLarge(exceptions.APIException):
    status_code = 413


def _check_room(album: Album, request: HttpRequest) -> None:
    if (length := declared_bytes(request)) > FORM_OVERHEAD_BYTES:
        uploads.check_room(album, length - FORM_OVERHEAD_BYTES)


def _may_upload(request: HttpRequest) -> bool:
    try:
        album, role = keeping.open_album(
            resolve(request.path_info).kwargs["pk"], request.headers.get("X-Album-Key", "")
        )
        _check_room(album, request)
    except (Http404, uploads.OverLimit):
        return False
    return role == AlbumRole.OWNER


@admit(post=Policy(needs="nothing", is_offer=True))
class AlbumsView(APIView):
    permission_classes = (AllowAny,)

    @extend_schema(
        summary="Start an album",
        tags=["albums"],
        request=forms.NewAlbumSerializer,
        responses={201: forms.NewAlbumSerializer},
    )
    def post(self, request: Request) -> Response:
        title = validated(forms.NewAlbumSerializer, request.data)["title"]
        album, key = keeping.create_album(title, by_curator=request.user.is_authenticated)
        reply = {"id": album.pk, "title": title, "key": key, "url": album_url(album, key)}
        return Response(reply, status=201, headers={"Cache-Control": "no-store"})


class KeyedView(APIView):
    permission_classes = (AllowAny,)
    viewers_may_get = False
    by_cookie = False  # an image or a download cannot send a header; a change never goes by cookie

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """The key and the size are checked before anything reads the body."""
        cookies = [request.COOKIES.get(name, "") for name in _COOKIES.values()] if self.by_cookie else []
        self.key = request.headers.get("X-Album-Key", "")
        self.album, self.role = keeping.open_album(kwargs["pk"], *([self.key] if self.key else cookies))
        if self.role == AlbumRole.VIEWER and not (self.viewers_may_get and request.method in ("GET", "HEAD")):
            raise exceptions.PermissionDenied("This link only shows the album.")
        _check_room(self.album, request)
        super().initial(request, *args, **kwargs)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(TooLarge(str(exc)) if isinstance(exc, uploads.OverLimit) else exc)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        return super().finalize_response(request, response, *args, **kwargs)

    def changed(self) -> Response:
        return Response(album_json(*keeping.open_album(self.album.pk, self.key)))


class AlbumView(KeyedView):
    viewers_may_get = True

    @about(
        "An album, placed",
        OpenApiParameter("since", int, description="A version. The reply is 204 while the album is still at it."),
        responses={200: AlbumSerializer, 204: None},
    )
    def get(self, request: Request, pk: UUID) -> Response:
        unchanged = request.query_params.get("since") == str(self.album.version)
        response = Response(status=204) if unchanged else Response(album_json(self.album, self.role))
        path, secure = reverse("api-album", args=[pk]), settings.SESSION_COOKIE_SECURE
        response.set_cookie(_COOKIES[self.role], self.key, path=path, secure=secure, httponly=True, samesite="Strict")
        return response

    @about("Rename an album, or set its clock offset", request=forms.AlbumDetailsSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        decisions.set_details(pk, **validated(forms.AlbumDetailsSerializer, request.data, partial=True))
        return self.changed()

    @about("Delete an album and all its files, at once", responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        keeping.delete_album(pk)
        return Response(status=204)


@admit(post=Policy(max_bytes=MAX_REQUEST_BYTES, needs="nothing", is_upload=True, wants_body=_may_upload))
class AlbumPhotosView(KeyedView):
    parser_classes = (MultiPartParser,)

    @about(
        "Add a batch of photos and sidecars",
        description="They are located in the background. The reply lists the files that were refused.",
        request=forms.AlbumUploadSerializer,
        responses={202: forms.AlbumRefusalSerializer(many=True), 413: None},
    )
    def post(self, request: Request, pk: UUID) -> Response:
        batch = validated(forms.AlbumUploadSerializer, request.data)
        refused = uploads.add_files(pk, **batch, curator=request.user.is_authenticated)
        return Response(forms.AlbumRefusalSerializer(refused, many=True).data, status=202)


class PhotoView(KeyedView):
    @about(
        "Accept, place, reject or reset one photo",
        request=forms.AlbumDecisionSerializer,
        operation_id="albums_photos_decide",
    )
    def post(self, request: Request, pk: UUID, photo_id: int) -> Response:
        decisions.decide(pk, photo_id, **validated(forms.AlbumDecisionSerializer, request.data))
        return self.changed()

    @about("Remove a photo and its files; this cannot be undone", responses={200: AlbumSerializer})
    def delete(self, request: Request, pk: UUID, photo_id: int) -> Response:
        keeping.remove_photo(get_object_or_404(self.album.photos, pk=photo_id))
        return self.changed()


class ClockView(KeyedView):
    @about("Set the clock of a photo's device, by when the photo was really taken", request=forms.AlbumClockSerializer)
    def post(self, request: Request, pk: UUID, photo_id: int) -> Response:
        decisions.correct_clock(pk, photo_id, validated(forms.AlbumClockSerializer, request.data)["really_taken"])
        return self.changed()


class PictureView(KeyedView):
    viewers_may_get = by_cookie = True

    @about(
        "A small JPEG of a photo, without metadata",
        OpenApiParameter("size", location="path", enum=["thumbnail", "preview"]),
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, pk: UUID, photo_id: int, size: str) -> HttpResponseBase:
        path = derived_path(get_object_or_404(self.album.photos, pk=photo_id), size)
        if size not in ("thumbnail", "preview") or not path.exists():
            raise Http404("The photo has no such picture.")
        return FileResponse(path.open("rb"), content_type="image/jpeg", filename=f"{size}.jpg")


@admit(post=Policy(max_bytes=MAX_TRACK_BYTES + FORM_OVERHEAD_BYTES, is_upload=True, wants_body=_may_upload))
class TrackView(KeyedView):
    parser_classes = (MultiPartParser,)

    @about("Add a track", request=forms.AlbumTrackSerializer, responses={200: AlbumSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        warnings = uploads.add_track(pk, validated(forms.AlbumTrackSerializer, request.data)["track"])
        return Response(self.changed().data | {"warnings": warnings})

    @about("Remove every track", responses={200: AlbumSerializer})
    def delete(self, request: Request, pk: UUID) -> Response:
        uploads.remove_tracks(pk)
        return self.changed()


class AcceptView(KeyedView):
    @about("Accept all confident results")
    def post(self, request: Request, pk: UUID) -> Response:
        decisions.accept_confident(pk)
        return self.changed()


class UndoView(KeyedView):
    @about("Undo the latest decision, or change of clock")
    def post(self, request: Request, pk: UUID) -> Response:
        decisions.undo(pk)
        return self.changed()


class ShareView(KeyedView):
    @about("Make a read-only link")
    def post(self, request: Request, pk: UUID) -> Response:
        keeping.share(pk)
        return self.changed()

    @about("Revoke the read-only link", responses={200: AlbumSerializer})
    def delete(self, request: Request, pk: UUID) -> Response:
        keeping.revoke(pk)
        return self.changed()


@admit(get=DOWNLOAD)
class AlbumExportView(KeyedView):
    by_cookie = True

    @about(
        "Download an album",
        OpenApiParameter("kind", location="path", enum=list(downloads.MEDIA_TYPES)),
        forms.AlbumExportSerializer,
        responses={(200, media_type): OpenApiTypes.BINARY for media_type in downloads.MEDIA_TYPES.values()}
        | {409: None},
    )
    def get(self, request: Request, pk: UUID, kind: str) -> HttpResponseBase:
        if kind not in downloads.MEDIA_TYPES:
            raise Http404(f"The formats are {', '.join(downloads.MEDIA_TYPES)}.")
        program = validated(forms.AlbumExportSerializer, request.query_params)["program"]
        try:
            content = downloads.download(self.album, kind, program and Program(program))
        except downloads.NothingToDownload as error:
            return Response({"detail": str(error)}, status=409)
        headers = {"Content-Disposition": f'attachment; filename="{downloads.file_name(kind)}"'}
        return StreamingHttpResponse(content, content_type=downloads.MEDIA_TYPES[kind], headers=headers)

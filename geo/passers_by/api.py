from io import BytesIO
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geo.common.api import LATER, PhotoCardSerializer, PhotoUploadView
from geo.locate.queries import own_queries
from geo.passers_by.limits import DOWNLOAD_SIDE, MAX_HOLES, MAX_MASK_BYTES, MAX_PAINTED_PERCENT
from search.formats.text import tidy
from search.web.errors import validated

if TYPE_CHECKING:
    from geo.passers_by.removing import Removal

EXPLANATIONS = {
    "filled": None,
    "no_photos": "No other photo of this scene was found.",
    "not_covered": "No other photo shows all that lies behind it.",
    "not_aligned": "No other photo lines up well enough there. If somebody stands right beside it, paint them too.",
    "no_different": "The other photos show the same thing there.",
}
SUFFIXES = {"png": "png", "jpeg": "jpg"}
REFUSALS = {
    400: OpenApiResponse(description="The photo or the mask cannot be used; the reply says why."),
    404: OpenApiResponse(description="This session has no such query."),
    413: OpenApiResponse(description="The upload is too large."),
    **LATER,
}


class NotOffered(exceptions.APIException):
    status_code = 409
    default_detail = "That fill is not on offer. The collection may have changed; ask for the fills again."


class RemovalInputSerializer(serializers.Serializer[Any]):
    photo = serializers.FileField(required=False)
    query = serializers.UUIDField(required=False, help_text="Instead of `photo`: a search of this session's pages.")
    mask = serializers.FileField(
        help_text="A picture in the upright photo's proportions: white where something should go, on black. At most "
        f"{MAX_MASK_BYTES // 10**6} MB, {MAX_PAINTED_PERCENT}% white and {MAX_HOLES} separate parts."
    )

    def validate_mask(self, mask: Any) -> Any:
        if mask.size > MAX_MASK_BYTES:
            raise serializers.ValidationError(f"The mask is too large; the limit is {MAX_MASK_BYTES // 10**6} MB.")
        return mask

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("photo" in attrs) == ("query" in attrs):
            raise serializers.ValidationError("Send either a photo or a query.")
        return attrs


class RemovalDownloadSerializer(RemovalInputSerializer):
    candidate = serializers.CharField(default="", help_text="A candidate's `id`. Leave it out for the best.")
    file_type = serializers.ChoiceField(list(SUFFIXES), default="png", help_text="PNG keeps unpainted pixels exactly.")


class PaintedPartSerializer(serializers.Serializer[Any]):
    box = serializers.ListField(
        source="hole.box", child=serializers.FloatField(), help_text="x1, y1, x2, y2, in fractions of the photo."
    )
    outcome = serializers.ChoiceField(list(EXPLANATIONS))
    explanation = serializers.SerializerMethodField(help_text="Why it was left as it was.")

    def get_explanation(self, part: Any) -> str | None:
        return EXPLANATIONS[part.outcome]


class FillCandidateSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    preview_url = serializers.CharField(help_text="A data: URL of a JPEG, about 1,000 pixels long.")
    sources = PhotoCardSerializer(many=True, help_text="The photos that lent pixels, to be credited.")


class RemovalSerializer(serializers.Serializer[Any]):
    width = serializers.IntegerField(help_text=f"Of a download: the photo's own size, up to {DOWNLOAD_SIDE} pixels.")
    height = serializers.IntegerField()
    parts = PaintedPartSerializer(many=True, help_text="The separate painted parts, from left to right.")
    candidates = FillCandidateSerializer(many=True, help_text="Best first. Empty if no part could be filled.")


class PaintedPhotoView(PhotoUploadView):
    def read(self, form: type[RemovalInputSerializer]) -> dict[str, Any]:
        fields = validated(form, self.request.data)
        if "query" in fields:
            fields["query"] = own_queries(self.request).filter(pk=fields["query"]).first()
            if fields["query"] is None:
                raise exceptions.NotFound("That search is no longer kept. Locate the photo again.")
        return fields

    def remove(self, fields: dict[str, Any]) -> "Removal":
        from geo.passers_by.removing import remove_passers_by

        photo = fields.get("query") or fields["photo"].read()
        mask = fields["mask"].read()
        return remove_passers_by(photo, mask, public_only=not self.request.user.is_authenticated)


class RemovalView(PaintedPhotoView):
    @extend_schema(
        summary="Fill the painted parts of a photo from other photos of its scene",
        description="Nothing is stored. A visitor's photo is filled from public sources only.",
        request=RemovalInputSerializer,
        responses={200: RemovalSerializer, **REFUSALS},
    )
    def post(self, request: Request) -> Response:
        removal = self.remove(self.read(RemovalInputSerializer))
        return Response(RemovalSerializer(removal, context={"public_only": not request.user.is_authenticated}).data)


class RemovalDownloadView(PaintedPhotoView):
    @extend_schema(
        summary="Download one of the fills, at full size",
        description="Send the same photo and mask again. The sources' credits are in the file's XMP.",
        request=RemovalDownloadSerializer,
        responses={
            **{(200, f"image/{file_type}"): OpenApiTypes.BINARY for file_type in SUFFIXES},
            409: OpenApiResponse(description="No part could be filled, or there is no such candidate."),
            **REFUSALS,
        },
    )
    def post(self, request: Request) -> FileResponse:
        fields = self.read(RemovalDownloadSerializer)
        removal, file_type = self.remove(fields), fields["file_type"]
        if not removal.candidates:
            causes = dict.fromkeys(EXPLANATIONS[part.outcome] for part in removal.parts)
            raise NotOffered(" ".join(["Nothing could be filled.", *filter(None, causes)]))
        chosen = next((each for each in removal.candidates if fields["candidate"] in ("", each.id)), None)
        if chosen is None:
            raise NotOffered
        stem = PurePath(tidy((fields.get("query") or fields["photo"]).name)).stem
        file = BytesIO(removal.file(chosen, file_type))
        return FileResponse(file, as_attachment=True, filename=f"{stem}-cleared.{SUFFIXES[file_type]}")

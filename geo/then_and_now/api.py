from io import BytesIO
from pathlib import PurePath
from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import LATER, DatedCardSerializer
from geo.then_and_now.pairing import Pair, best_pair, pair_or_404
from geo.then_and_now.sheet import sheet
from search.engine.previews import encode_preview
from search.formats.text import tidy
from search.models import Photo
from search.web.policies import SEARCH, admit

NO_PAIR = "No later photo of this view lines up with it."
REFUSALS = {404: OpenApiResponse(description="There is no such pair, or none that you may see."), **LATER}
JPEG: dict[Any, Any] = {(200, "image/jpeg"): OpenApiTypes.BINARY, **REFUSALS}


class PairLinkField(serializers.CharField):
    def __init__(self, view_name: str, help_text: str) -> None:
        super().__init__(source="*", help_text=help_text)
        self.view_name = view_name

    def to_representation(self, value: Pair) -> str:  # type: ignore[override]
        return reverse(self.view_name, args=[value.then.pk, value.now.pk])


class ThenAndNowSerializer(serializers.Serializer[Pair]):
    then = DatedCardSerializer()
    now = DatedCardSerializer()
    public = serializers.BooleanField(help_text="Both photos are, so visitors may see the pair.")
    points = serializers.IntegerField(source="overlay.points", help_text="That line up.")
    page_url = PairLinkField("then-and-now", "The permanent link.")
    then_url = PairLinkField("api-pair-then", "What both show, cut from the old photo.")
    now_url = PairLinkField("api-pair-now", "The later photo, lined up with that and of its size.")
    download_url = PairLinkField("api-pair-download", "Both on one sheet, dated and credited.")


@admit(get=SEARCH)
class PairView(APIView):
    permission_classes = (AllowAny,)

    @property
    def public_only(self) -> bool:
        return not self.request.user.is_authenticated

    def described(self, pair: Pair) -> Response:
        return Response(ThenAndNowSerializer(pair, context={"public_only": self.public_only}).data)


class BestPairView(PairView):
    @extend_schema(responses={200: ThenAndNowSerializer, **REFUSALS})
    def get(self, request: Request, pk: int) -> Response:
        """A placed old photo, with the later view that lines up best."""
        then = get_object_or_404(Photo.objects.visible(self.public_only), pk=pk)
        if not (pair := best_pair(then, public_only=self.public_only)):
            raise exceptions.NotFound(NO_PAIR if then.position else "This photo has no position yet.")
        return self.described(pair)


class GivenPairView(PairView):
    @extend_schema(responses={200: ThenAndNowSerializer, **REFUSALS})
    def get(self, request: Request, then: int, now: int) -> Response:
        """Just this pair, whatever better view has been added since."""
        return self.described(pair_or_404(then, now, public_only=self.public_only))


class PairPictureView(PairView):
    side = 0

    @extend_schema(responses=JPEG)
    def get(self, request: Request, then: int, now: int) -> HttpResponse:
        """One of the two pictures, lined up with the other and without metadata."""
        pixels = pair_or_404(then, now, public_only=self.public_only).pixels()[self.side]
        return HttpResponse(encode_preview(pixels), "image/jpeg", headers={"Cache-Control": "private, no-cache"})


class PairDownloadView(PairView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, then: int, now: int) -> FileResponse:
        """Both on one sheet, dated and credited."""
        pair = pair_or_404(then, now, public_only=self.public_only)
        name = f"{PurePath(tidy(pair.then.name)).stem}-then-and-now.jpg"
        headers = {"Cache-Control": "private, no-cache"}
        return FileResponse(BytesIO(sheet(pair)), as_attachment=True, filename=name, headers=headers)

from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from geo.models import Contribution
from geo.review import contributions
from geo.review.api.base import LineField, Refusing
from search.collection.store import PICTURE
from search.web.errors import validated
from search.web.policies import MAX_PHOTO_FORM_BYTES, Policy, admit


class ConsentSerializer(serializers.Serializer[Any]):
    consent = serializers.BooleanField(help_text=f"The photo is yours, and you give it under {contributions.LICENCE}.")
    title = LineField(default="", allow_blank=True)
    author = LineField(default="", allow_blank=True, help_text="The name to credit.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.pop("consent"):
            raise serializers.ValidationError("A photo is contributed only with your consent.")
        return attrs


class OfferSerializer(ConsentSerializer):
    photo = serializers.FileField()


class ReceiptSerializer(serializers.Serializer[Contribution]):
    id = serializers.UUIDField(help_text="Keep it to withdraw the photo.")


class ContributionViewSet(ViewSetMixin, Refusing):
    permission_classes = [AllowAny]
    parser_classes = [MultiPartParser]
    lookup_value_converter = "uuid"

    @extend_schema(request=OfferSerializer, responses={201: ReceiptSerializer})
    @admit(post=Policy(max_bytes=MAX_PHOTO_FORM_BYTES, is_offer=True, is_upload=True))
    def create(self, request: Request) -> Response:
        """Offer a photo. Only curators see it, and nothing is matched with it, until one of them accepts it."""
        fields = validated(OfferSerializer, request.data)
        photo = fields.pop("photo")
        contribution = contributions.contribute(photo.read(), name=photo.name, **fields)
        return Response(ReceiptSerializer(contribution).data, status=status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: UUID) -> Response:
        """Withdraw a photo that is still waiting."""
        contributions.withdraw(get_object_or_404(Contribution, pk=pk))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(detail=True, permission_classes=[IsAuthenticated])
    def preview(self, request: Request, pk: UUID) -> FileResponse:
        """For curators: up to 1,024 pixels, without metadata."""
        picture = contributions.OFFERED.path(get_object_or_404(Contribution, pk=pk).pk, PICTURE)
        return FileResponse(picture.open("rb"), headers={"Cache-Control": "private, no-store"})

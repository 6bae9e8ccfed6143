from typing import Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from search.accounts import accept_invitation, invite, open_invitations
from search.api.serializers import validated
from search.models import Invitation
from search.serving.policies import SECRET_LINK, admit


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    inviter = serializers.CharField(source="inviter.username", read_only=True)

    class Meta:
        model = Invitation
        fields = ["id", "name", "inviter", "expires"]
        read_only_fields = ["expires"]


class NewInvitationSerializer(InvitationSerializer):
    token = serializers.CharField(help_text="Its page is /invitations/TOKEN/. It is shown only once.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "token"]


class AcceptanceSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(write_only=True)
    username = serializers.CharField()
    password = serializers.CharField(write_only=True, trim_whitespace=False)


class InvitationViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Invitation]):
    """Invitations to become a curator. Each works once, for a week, and any curator can withdraw it."""

    serializer_class = InvitationSerializer
    permission_classes = [IsAuthenticated]
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Invitation]:
        return open_invitations()

    @extend_schema(responses={201: NewInvitationSerializer})
    def create(self, request: Request) -> Response:
        record, secret = invite(cast(User, request.user), **validated(InvitationSerializer, request.data))
        return Response({**InvitationSerializer(record).data, "token": secret}, status=status.HTTP_201_CREATED)

    @extend_schema(request=AcceptanceSerializer, responses={201: AcceptanceSerializer})
    @action(detail=False, methods=["post"], permission_classes=[AllowAny])
    @admit(any=SECRET_LINK)
    def accept(self, request: Request) -> Response:
        """Use an invitation to create a curator's account."""
        try:
            user = accept_invitation(**validated(AcceptanceSerializer, request.data))
        except ValidationError as error:
            raise serializers.ValidationError({"detail": " ".join(error.messages)}) from error
        return Response(AcceptanceSerializer(user).data, status=status.HTTP_201_CREATED)

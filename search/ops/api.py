"""The API of the site itself: its status, and curators' tokens, invitations and accounts."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from search.collection.caching import photo_totals
from search.engine.weights import weights_state
from search.models import ApiToken, Invitation, Job, Source
from search.ops.accounts import accept_invitation, create_api_token, curators, invite, open_invitations, remove_curator
from search.web.errors import validated
from search.web.policies import SECRET_LINK, admit


class WeightsSerializer(serializers.Serializer[Any]):
    ready = serializers.BooleanField(help_text="If false, search is working on SIFT alone.")
    message = serializers.CharField(help_text="Empty for visitors.")


class ServerStatusSerializer(serializers.Serializer[Any]):
    version = serializers.CharField()
    photos = serializers.IntegerField()
    photos_with_position = serializers.IntegerField()
    sources = serializers.IntegerField()
    weights = WeightsSerializer()
    active_jobs = serializers.IntegerField(allow_null=True, help_text="Null for visitors.")


class StatusView(APIView):
    @extend_schema(responses=ServerStatusSerializer)
    def get(self, request: Request) -> Response:
        """Whether the model is ready, and how much the caller can search."""
        curator, weights = request.user.is_authenticated, weights_state()
        totals = photo_totals(public_only=not curator)
        status = {
            "version": settings.VISEARCH_VERSION,
            "photos": totals["photos"],
            "photos_with_position": totals["placed"],
            "sources": Source.objects.visible_to(request.user).count(),
            "weights": {"ready": weights.ready, "message": weights.message if curator else ""},  # it may name folders
            "active_jobs": Job.objects.unfinished().count() if curator else None,
        }
        return Response(ServerStatusSerializer(status).data)


class ApiTokenSerializer(serializers.ModelSerializer[ApiToken]):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at"]


class NewApiTokenSerializer(ApiTokenSerializer):
    token = serializers.CharField(help_text="Send it as `Authorization: Bearer TOKEN`. It is shown only once.")

    class Meta(ApiTokenSerializer.Meta):
        fields = [*ApiTokenSerializer.Meta.fields, "token"]


class TokenViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[ApiToken]):
    """The curator's own API tokens."""

    queryset = ApiToken.objects.order_by("pk")
    serializer_class = ApiTokenSerializer
    permission_classes = [IsAuthenticated]
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[ApiToken]:
        return super().get_queryset().filter(user=self.request.user.pk)

    @extend_schema(responses={201: NewApiTokenSerializer})
    def create(self, request: Request) -> Response:
        record, secret = create_api_token(cast(User, request.user), **validated(ApiTokenSerializer, request.data))
        return Response({**ApiTokenSerializer(record).data, "token": secret}, status=status.HTTP_201_CREATED)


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


class CuratorSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = ["id", "username"]


class CuratorViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[User]):
    """Any curator can remove any but the last. Their sessions, tokens and invitations end; their decisions stay."""

    queryset = curators()
    serializer_class = CuratorSerializer
    permission_classes = [IsAuthenticated]
    lookup_value_converter = "int"

    def perform_destroy(self, instance: User) -> None:
        remove_curator(instance)

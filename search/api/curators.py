from django.contrib.auth.models import User
from rest_framework import mixins, serializers, viewsets
from rest_framework.permissions import IsAuthenticated

from search.accounts import curators, remove_curator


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

"""Signing in with an API token. It is apart from the views, since Django REST framework loads it before any."""

from django.contrib.auth.models import User
from drf_spectacular.authentication import TokenScheme
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from search.models import ApiToken
from search.ops.accounts import find_api_token


class ApiTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        if (token := find_api_token(key)) is None:
            raise AuthenticationFailed("The token is wrong or has been revoked.")
        return token.user, token


class ApiTokenScheme(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "search.ops.authentication.ApiTokenAuthentication"
    priority = 1

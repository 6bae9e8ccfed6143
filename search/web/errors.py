"""Bad requests, answered in JSON with their cause."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404
from rest_framework import serializers, views
from rest_framework.exceptions import ErrorDetail, NotAuthenticated, NotFound, ParseError
from rest_framework.response import Response

from search.common.errors import UnreadableInput


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, UnreadableInput):
        error = ParseError(str(error))
    elif isinstance(error, Http404) and str(error).endswith("matches the given query."):
        error = NotFound("That is not here. It may have been removed, or be private.")
    elif isinstance(error, NotAuthenticated):  # reworded in place, as the view has set its status
        error.detail = ErrorDetail("You are not signed in. Sign in as a curator, and try again.", error.default_code)
    elif isinstance(error, TooManyFilesSent):
        error = ParseError(f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files in one request.")
    elif isinstance(error, TooManyFieldsSent | RequestDataTooBig):
        error = ParseError("The request's fields are too many or too long.")
    return views.exception_handler(error, context)


def validated(serializer: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    checked = serializer(data=data, partial=partial)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)

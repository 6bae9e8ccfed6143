"""Forms that a page's script posts, so that the chosen photo stays in place if there is an error."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, JsonResponse
from django.utils.datastructures import MultiValueDict
from rest_framework.serializers import Serializer

from geo.common.api import cause_of
from search.common.errors import UnreadableInput


def submit(request: HttpRequest, form: type[Serializer[Any]], action: Callable[..., dict[str, Any]]) -> JsonResponse:
    """What `action` makes of the form's fields, or the cause of an error."""
    fields: MultiValueDict[str, Any] = MultiValueDict(dict(request.POST.lists()) | dict(request.FILES.lists()))
    checked = form(data=fields)
    if not checked.is_valid():
        return JsonResponse({"error": cause_of(checked.errors, name_fields=False)}, status=400)
    try:
        return JsonResponse(action(**checked.validated_data))
    except UnreadableInput as error:
        return JsonResponse({"error": str(error)}, status=400)
    except PermissionDenied as error:
        return JsonResponse({"error": str(error)}, status=403)

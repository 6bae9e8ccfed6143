"""What every view of the API does unless it says otherwise."""

from collections.abc import Iterable
from typing import IO, Any

from rest_framework.exceptions import NotAcceptable, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.utils.json import strict_constant

from search.formats.bounded import load_json


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000


class BoundedJSONParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return load_json(stream.read(), parse_constant=strict_constant)
        except ValueError as error:
            raise ParseError(f"The request is not valid JSON: {error}.") from error


class AcceptAnything(DefaultContentNegotiation):
    """A client that asks only for an image or a download must not be refused for not accepting JSON."""

    def select_renderer(self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: Any = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except NotAcceptable:
            first = next(iter(renderers))
            return first, first.media_type

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import exceptions, serializers, status
from rest_framework.permissions import AllowAny, IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import PhotoCardSerializer, PositionSerializer, rows_field
from geo.landmarks.api import after_merge
from geo.landmarks.reconstruction import showing
from geo.landmarks.reconstruction.requesting import delete_model, request_model
from geo.landmarks.reconstruction.showing import Georeference, PlacedModel
from geo.models import Landmark
from search.jobs.api import JobSerializer

PLY = "application/octet-stream"
UNKEPT = {"Cache-Control": "private, no-store"}  # its photos may be made private


class ViewpointSerializer(serializers.Serializer[showing.Viewpoint]):
    photo = PhotoCardSerializer()
    centre = serializers.ListField(child=serializers.FloatField(), help_text="x, y and z.")
    axes = rows_field("Directions to the right of the photo, down it and into it.")
    focal = serializers.FloatField(help_text="In units of the photo's longer side.")
    extent = serializers.ListField(child=serializers.FloatField(), help_text="Width and height, in the same units.")
    field_of_view = serializers.FloatField(help_text="Degrees from left to right.")
    position = PositionSerializer(allow_null=True)
    heading = serializers.FloatField(allow_null=True, help_text="Degrees clockwise from north.")


class PlacementSerializer(serializers.Serializer[Georeference]):
    origin = PositionSerializer(help_text="x, y and z are metres east, north and up from here, at the cameras' height.")
    geotags = serializers.IntegerField(source="fit.geotags", help_text="The distinct ones that agree with the model.")


class Model3DSerializer(serializers.Serializer[PlacedModel]):
    placement = PlacementSerializer(allow_null=True, help_text="If null, z is up, but scale and north are unknown.")
    cameras = serializers.SerializerMethodField()
    point_count = serializers.SerializerMethodField()
    points = serializers.SerializerMethodField(
        help_text=f"Rows of x, y, z, red, green and blue: the best {showing.MOST_POINTS_SHOWN:,}."
    )

    @extend_schema_field(ViewpointSerializer(many=True))
    def get_cameras(self, placed: PlacedModel) -> Any:
        return [ViewpointSerializer(each, context=self.context).data for each in showing.viewpoints(placed)]

    def get_points(self, placed: PlacedModel) -> list[list[float]]:
        return showing.points_shown(placed)

    def get_point_count(self, placed: PlacedModel) -> int:
        return len(placed.model.points)


class ReconstructionSerializer(serializers.Serializer[showing.Standing]):
    model = Model3DSerializer(source="placed", allow_null=True)
    explanation = serializers.CharField(allow_null=True, help_text="Why there is no model, or it is not on the map.")
    can_build = serializers.BooleanField()
    job = JobSerializer(allow_null=True, help_text="While it is being built. Null for visitors.")


class ReconstructionView(APIView):
    permission_classes = (IsAuthenticatedOrReadOnly,)

    @extend_schema(
        summary="A landmark's 3D model",
        description="A visitor gets only a model that was made from public photos alone.",
        responses=ReconstructionSerializer,
    )
    def get(self, request: Request, pk: int) -> HttpResponse:
        if onward := after_merge(request, pk):
            return onward
        context = {"public_only": not request.user.is_authenticated}
        return Response(ReconstructionSerializer(_standing(request, pk), context=context).data, headers=UNKEPT)

    @extend_schema(
        summary="Build a landmark's 3D model, or build it again", request=None, responses={202: JobSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        return Response(JobSerializer(request_model(_landmark(request, pk))).data, status.HTTP_202_ACCEPTED)

    @extend_schema(summary="Delete a landmark's 3D model", responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        delete_model(_landmark(request, pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class PlyView(APIView):
    permission_classes = (AllowAny,)

    @extend_schema(summary="Download a landmark's coloured points as PLY", responses={(200, PLY): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        if onward := after_merge(request, pk):
            return onward
        if not (standing := _standing(request, pk)).placed:
            raise exceptions.NotFound(standing.explanation)
        attachment = {"Content-Disposition": f'attachment; filename="landmark-{pk}.ply"'}
        return HttpResponse(standing.placed.to_ply(), PLY, headers=UNKEPT | attachment)


def _landmark(request: Request, pk: int) -> Landmark:
    return get_object_or_404(Landmark.objects.visible(not request.user.is_authenticated), pk=pk)


def _standing(request: Request, pk: int) -> showing.Standing:
    return showing.standing_of(pk, _landmark(request, pk).photo_count, public_only=not request.user.is_authenticated)

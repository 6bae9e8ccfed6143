import os
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers, status
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from geo.common.api import LATER, PhotoUploadView, PlaceQuerySerializer
from geo.locate.api import HintSerializer, PhotoInputSerializer
from geo.places.atlas.finding import NamedPlace, find_places
from geo.places.web.contact import MAX_CONTACT
from geo.world.checks import latest_check, shares_of, sights_of, start_check, visitors_obstacle
from geo.world.installing import WorldState, install_world, world_state
from search.jobs.api import JobSerializer
from search.models import Job
from search.web.errors import validated
from search.web.policies import PHOTO_SEARCH, SEARCH, admit


class NamedPlaceSerializer(serializers.Serializer[NamedPlace]):
    id = serializers.IntegerField(allow_null=True, help_text="Null for coordinates, and until the world is installed.")
    name = serializers.CharField(source="label")
    kind = serializers.CharField(help_text="sight, town, region, country, or point for coordinates.")
    region = serializers.CharField()
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()
    radius_m = serializers.FloatField(help_text="Its rough extent.")


@admit(get=SEARCH)
class FindPlacesView(APIView):
    permission_classes = [permissions.AllowAny]

    @extend_schema(parameters=[PlaceQuerySerializer], responses={200: NamedPlaceSerializer(many=True), **LATER})
    def get(self, request: Request) -> Response:
        """Countries, regions, towns and sights by name, best first. No outside service is asked."""
        places = find_places(validated(PlaceQuerySerializer, request.query_params)["q"])
        return Response([NamedPlaceSerializer(place).data for place in places])


class WorldSerializer(serializers.Serializer[WorldState]):
    ready = serializers.BooleanField(help_text="Photos are guessed. This is so long before the job ends.")
    places = serializers.IntegerField()
    sights = serializers.IntegerField()
    download_mb = serializers.IntegerField(help_text="What installing would download.")


class InstallSerializer(serializers.Serializer[Any]):
    sights = serializers.CharField(default="", help_text="A table on the server, to use in place of Wikidata.")


class WorldView(APIView):
    permission_classes = [permissions.IsAuthenticated]

    @extend_schema(responses=WorldSerializer)
    def get(self, request: Request) -> Response:
        """How much of the world is installed."""
        return Response(WorldSerializer(world_state()).data)

    @extend_schema(request=InstallSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Installs the model and the atlas, or whatever of them is missing."""
        sights = validated(InstallSerializer, request.data)["sights"]
        job = install_world(Path(os.path.expanduser(sights)) if sights else None)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class ContactSerializer(serializers.Serializer[Any]):
    contact = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=MAX_CONTACT,
        help_text="A curator's e-mail or web address, sent to Wikimedia from now on. It is needed once.",
    )


class CheckInputSerializer(PhotoInputSerializer, HintSerializer, ContactSerializer):
    pass


class CheckProgressSerializer(serializers.Serializer[Job]):
    state = serializers.CharField(help_text="queued, running, done or failed.")
    stage = serializers.CharField()
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    places = serializers.SerializerMethodField(help_text="The sights that Wikimedia is asked about.")
    added = serializers.IntegerField(source="counts.added", default=0, help_text="Photos that joined the collection.")
    error = serializers.CharField()

    def get_places(self, job: Job) -> list[str]:
        return [sight.name for sight in sights_of(job)]


class CheckSerializer(CheckProgressSerializer):
    id = serializers.UUIDField(source="params.about")


@admit(post=replace(PHOTO_SEARCH, is_offer=True))
class ChecksView(PhotoUploadView):
    @extend_schema(request=CheckInputSerializer, responses={202: CheckSerializer, **LATER})
    def post(self, request: Request) -> Response:
        """Fetches Commons' photos of the sights that this photo may show. When that is done, locate the photo again.

        Wikimedia learns the sights and never the photo, which is not stored.
        """
        from geo.locate.locating import locate

        curator = request.user.is_authenticated
        if not curator and (obstacle := visitors_obstacle()):
            raise PermissionDenied(obstacle)
        options = validated(CheckInputSerializer, request.data)
        photo, address = options.pop("photo"), options.pop("contact")
        answer = locate(photo.read(), name=photo.name, public_only=not curator, **options)
        job = start_check(shares_of([answer.candidates]), about=str(uuid4()), curator=curator, address=address)
        return Response(CheckSerializer(job).data, status.HTTP_202_ACCEPTED)


class CheckView(APIView):
    permission_classes = [permissions.AllowAny]

    @extend_schema(responses=CheckSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """How far a check has got. Its id is its key."""
        if not (job := latest_check(str(pk))):
            raise Http404
        return Response(CheckSerializer(job).data, headers={"Cache-Control": "no-store"})

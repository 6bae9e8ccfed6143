"""The JSON form of a kept album, and what its endpoints accept."""

from collections import Counter
from datetime import datetime
from typing import Any

from django.urls import reverse
from rest_framework import serializers

from geo.albums.by_track import Basis, Clock
from geo.albums.clocks import offset_devices
from geo.albums.decisions import Action
from geo.albums.downloads import on_offer
from geo.albums.keeping import AlbumRole
from geo.albums.naming import name_of
from geo.albums.placing import Trip
from geo.albums.shots import WORDS, Method, Placed
from geo.albums.state import PENDING, trip_of
from geo.albums.timeline import route_of, stops_of, whole_track
from geo.albums.uploads import limits_for
from geo.common.api import FiniteField, ParsedField, PositionSerializer, WebLinkField
from geo.common.sidecars import Program
from geo.models import Album, AlbumPhoto
from search.common.errors import UnreadableInput
from search.common.geometry import Position, wrap_longitude
from search.formats.text import tidy, visible
from search.formats.times import stated_time
from search.formats.tracks import format_offset, parse_offset
from search.models import Photo


class AlbumPlacementSerializer(serializers.Serializer[Any]):
    latitude = serializers.FloatField(source="position.latitude")
    longitude = serializers.FloatField(source="position.longitude")
    radius_m = serializers.FloatField()
    method = serializers.ChoiceField([method.value for method in Method])
    how = serializers.SerializerMethodField(help_text="The method, in words.")
    estimated = serializers.BooleanField()
    confident = serializers.BooleanField()
    doubt = serializers.CharField(help_text="Why a person should look, however small the radius.")

    def get_how(self, placement: Any) -> str:
        return WORDS[placement.method]


class AlbumPhotoSerializer(serializers.Serializer[Placed]):
    id = serializers.IntegerField()
    name = serializers.CharField(source="shot.name")
    taken = serializers.SerializerMethodField(help_text="By the camera's clock, with its zone if it states one.")
    local_time = serializers.SerializerMethodField(help_text="By the corrected clock, in the time zone of its place.")
    landmark = serializers.CharField(source="shot.landmark")
    placement = AlbumPlacementSerializer(allow_null=True)
    accepted = serializers.BooleanField(help_text="The position is the photo's own, or a person chose it.")
    reopened = serializers.BooleanField(help_text="It was accepted, but what that rested on has changed.")
    decided = serializers.SerializerMethodField(help_text="There is a decision to reset.")
    own = AlbumPlacementSerializer(source="shot.own", allow_null=True, required=False, help_text="For the owner.")
    alternative = AlbumPlacementSerializer(
        allow_null=True,
        required=False,
        help_text="For the owner: where its pixels put a photo whose own position is elsewhere.",
    )
    error = serializers.CharField(source="shot.error")
    twins = serializers.SerializerMethodField(help_text="The names of its RAW file or JPEG, and of its duplicates.")

    def get_fields(self) -> dict[str, Any]:
        hidden = ("own", "alternative") if self.context.get("role") == AlbumRole.VIEWER else ()
        return {name: field for name, field in super().get_fields().items() if name not in hidden}

    def get_twins(self, photo: Placed) -> list[str]:
        return [visible(twin["name"]) for twin in self.context["twins"][photo.id]]

    def get_taken(self, photo: Placed) -> str | None:
        return photo.shot.taken_text

    def get_local_time(self, photo: Placed) -> str | None:
        moment: datetime | None = self.context["trip"].local_time(photo)
        return moment.isoformat(timespec="seconds") if moment else None

    def get_decided(self, photo: Placed) -> bool:
        return bool(photo.shot.chosen or photo.shot.rejected)


class AlbumStopSerializer(serializers.Serializer[Any]):
    landmark = serializers.CharField(help_text="Empty on the way between landmarks.")
    wikipedia = WebLinkField(allow_null=True)
    placed = serializers.BooleanField()
    photos = serializers.ListField(child=serializers.IntegerField())


class AlbumLimitsSerializer(serializers.Serializer[Any]):
    photos = serializers.IntegerField()
    album_bytes = serializers.IntegerField()
    photo_bytes = serializers.IntegerField()
    days = serializers.IntegerField()


class AlbumDownloadsSerializer(serializers.Serializer[Any]):
    copies = serializers.IntegerField(help_text="Files that could be read.")
    sidecars = serializers.IntegerField(help_text="Files with a new, accepted position or a name.")
    only_in_sidecars = serializers.IntegerField(help_text="Of those, the RAW, HEIC and AVIF files.")


class AlbumDeviceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    photos = serializers.ListField(child=serializers.IntegerField())
    clock_offset = serializers.CharField(help_text="How far its clock was ahead of UTC.")
    clock_basis = serializers.ChoiceField([basis.value for basis in Basis])
    problem = serializers.CharField(help_text="Why the track cannot be relied on for its photos.")


class AlbumControlsSerializer(serializers.Serializer[Any]):
    share_url = serializers.CharField(allow_null=True)
    undo = serializers.CharField(allow_null=True, help_text="What would be undone.")
    acceptable = serializers.IntegerField(help_text="Confident results that have not been accepted.")
    size_bytes = serializers.IntegerField()
    limits = AlbumLimitsSerializer()
    downloads = AlbumDownloadsSerializer()
    tracks = serializers.ListField(child=serializers.CharField())
    track_problem = serializers.CharField()
    track = PositionSerializer(many=True, help_text="All of it, while there is a problem.")
    clock_offset = serializers.CharField(help_text="The one in use, like +2:00.")
    clock_basis = serializers.ChoiceField([basis.value for basis in Basis])
    devices = AlbumDeviceSerializer(many=True)
    collection_empty = serializers.BooleanField(help_text="There are no photos to recognise the album's by.")


class AlbumSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    name = serializers.CharField(help_text="The title or, if that is empty, its place and date.")
    version = serializers.IntegerField()
    expires = serializers.DateTimeField()
    total = serializers.IntegerField(help_text="Photos, read or not.")
    waiting = serializers.IntegerField(help_text="Of those, how many have yet to be read.")
    busy = serializers.BooleanField(help_text="Results will still change by themselves.")
    photos = AlbumPhotoSerializer(many=True, help_text="Those that have been read, in order of time.")
    stops = AlbumStopSerializer(many=True)
    route = PositionSerializer(many=True)
    controls = AlbumControlsSerializer(allow_null=True, help_text="Null through a share link.")
    warnings = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="About a track just sent."
    )


def album_url(album: Album, key: str) -> str:
    """Browsers never send a fragment, so the key reaches no log and no Referer."""
    return f"{reverse('album', args=[album.pk])}#{key}"


def album_json(album: Album, role: AlbumRole) -> dict[str, Any]:
    photos = list(album.photos.all())
    trip, states = trip_of(album, photos), Counter(photo.state for photo in photos)
    waiting = sum(states[state] for state in PENDING)
    controls = {
        "share_url": album_url(album, album.share_key) if album.share_key else None,
        "undo": album.history[-1]["what"] if album.history else None,
        "acceptable": sum(photo.acceptable for photo in trip.photos),
        "size_bytes": album.size_bytes,
        "limits": limits_for(curator=album.by_curator),
        "downloads": on_offer(trip, photos),
        "tracks": album.track_names,
        "track_problem": trip.track_problem,
        "track": whole_track(trip),
        **_offset_in_use(album, trip),
        "devices": [_device(trip, clock) for clock in trip.clocks],
        "collection_empty": not Photo.objects.visible(all(photo.public_only for photo in photos)).exists(),
    }
    values = {name: getattr(album, name) for name in ("id", "title", "version", "expires")} | {
        "name": album.title or name_of(trip),
        "total": len(photos),
        "waiting": waiting,
        "busy": bool(waiting or states[AlbumPhoto.State.MATCHING]),
        "photos": trip.photos,
        "stops": stops_of(trip),
        "route": route_of(trip),
        "controls": controls if role == AlbumRole.OWNER else None,
    }
    context = {"role": role, "trip": trip, "twins": {photo.pk: photo.twins for photo in photos}}
    return dict(AlbumSerializer(values, context=context).data)


def _offset_in_use(album: Album, trip: Trip) -> dict[str, str]:
    devices = offset_devices([clock.device for clock in trip.clocks])
    for clock in trip.clocks:
        if clock.device in devices:
            return {"clock_offset": format_offset(clock.offset_s), "clock_basis": clock.basis}
    basis = Basis.ASSUMED if album.clock_offset_s is None else Basis.GIVEN
    return {"clock_offset": format_offset(album.clock_offset_s or 0), "clock_basis": basis}


def _device(trip: Trip, clock: Clock) -> dict[str, Any]:
    return {
        "name": clock.device.name,
        "photos": clock.device.photos,
        "clock_offset": format_offset(clock.offset_s),
        "clock_basis": clock.basis,
        "problem": trip.clock_problems.get(clock, ""),
    }


class NewAlbumSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=200, allow_blank=True, default="")
    id = serializers.UUIDField(read_only=True)
    key = serializers.CharField(read_only=True, help_text="Send it as X-Album-Key. It is never shown again.")
    url = serializers.CharField(read_only=True, help_text="The owner's link.")

    def validate_title(self, title: str) -> str:
        return tidy(title)


class AlbumDetailsSerializer(NewAlbumSerializer):
    id = key = url = None  # type: ignore[assignment]
    clock_offset = ParsedField(
        parse_offset,
        source="clock_offset_s",
        allow_null=True,
        help_text="How far the camera was ahead of UTC, like +2:00. Null to have it worked out.",
    )


def _time_of_day(text: str) -> datetime:
    if ":" not in text or (moment := stated_time(text)) is None:
        raise UnreadableInput(f"“{tidy(text)}” is not a time; write it like 2024-06-01T14:05:30.")
    return moment


class AlbumClockSerializer(serializers.Serializer[Any]):
    really_taken = ParsedField(
        _time_of_day,
        allow_null=True,
        help_text="Like 2024-06-01T14:05:30: local time there, unless it has a zone. Null to have it worked out.",
    )


class AlbumUploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), min_length=1, help_text="Photos and their sidecars."
    )
    folder = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=1000,
        help_text="Their folder, such as Trip/Day 1, which downloads keep. Sidecars pair with photos in the same.",
    )
    drop = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=64,
        help_text="Any label for files that were chosen together. With it, send photos before their sidecars: "
        "a sidecar then also finds a photo of an earlier drop, and is refused if it finds none.",
    )


class AlbumExportSerializer(serializers.Serializer[Any]):
    program = serializers.ChoiceField(
        [program.value for program in Program],
        default=None,
        help_text="digikam names sidecars a.jpg.xmp. lightroom names them a.xmp, and copies all but RAW files.",
    )


class AlbumRefusalSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    cause = serializers.CharField()


class AlbumTrackSerializer(serializers.Serializer[Any]):
    track = serializers.FileField(help_text="A GPX, FIT, TCX or KML file, which may be gzipped.")


class AlbumDecisionSerializer(serializers.Serializer[Any]):
    decision = serializers.ChoiceField([action.value for action in Action])
    latitude = FiniteField(required=False, min_value=-90, max_value=90, help_text="For `place`.")
    longitude = FiniteField(required=False)
    radius_m = FiniteField(default=0, min_value=0, max_value=2e7, help_text="For `place`, if it is only roughly known.")
    replace_own = serializers.BooleanField(default=False, help_text="Needed if the photo has a position of its own.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = "latitude" in attrs and "longitude" in attrs
        position = Position(attrs["latitude"], wrap_longitude(attrs["longitude"])) if given else None
        return {"action": Action(attrs["decision"]), "position": position} | {
            name: attrs[name] for name in ("radius_m", "replace_own")
        }

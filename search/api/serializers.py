from pathlib import Path
from typing import Any

from rest_framework import serializers

from search.models import ApiToken, Job, JobNote, Photo, PositionSource, Source
from search.reading.files import printable_path


class SourceSerializer(serializers.ModelSerializer[Source]):
    """Takes sources from `Source.objects.with_photo_counts()`."""

    path = serializers.SerializerMethodField(help_text="The folder or CSV on the server. Null for visitors.")
    photo_count = serializers.IntegerField(read_only=True)

    class Meta:
        model = Source
        fields = ["id", "name", "kind", "public", "path", "encoding", "photo_count", "scanned_at"]
        read_only_fields = ["kind", "encoding", "scanned_at"]
        extra_kwargs = {"name": {"max_length": 200}}

    def get_path(self, source: Source) -> str | None:
        request = self.context.get("request")
        hidden = request is not None and not request.user.is_authenticated
        return None if source.path is None or hidden else printable_path(source.path)


class PlaceOnServerSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=4096, help_text="A whole path on the server.")

    def validate_path(self, text: str) -> Path:
        text = text.strip('"')  # file managers copy paths with quotes
        if not (text.startswith("~") or Path(text).is_absolute()):
            raise serializers.ValidationError("Give the whole path, such as /home/me/Pictures.")
        return Path(text)


class EncodingSerializer(serializers.Serializer[Any]):
    encoding = serializers.CharField(
        required=False, allow_blank=True, max_length=40, help_text="Of a CSV that is not Unicode. Blank means guess."
    )


class NewSourceSerializer(PlaceOnServerSerializer, EncodingSerializer):
    public = serializers.BooleanField(default=False)


class SourceRemovalSerializer(serializers.Serializer[Any]):
    warning = serializers.CharField(allow_blank=True, help_text="Empty if no curator's work would be lost.")


class JobSerializer(serializers.ModelSerializer[Job]):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Files by outcome; absent means 0.")
    summary = serializers.CharField(help_text="The counts in words.")

    class Meta:
        model = Job
        fields = [
            *("id", "kind", "title", "source", "state", "stage", "done", "total"),
            *("counts", "summary", "error", "created_at", "finished_at"),
        ]


class JobNoteSerializer(serializers.ModelSerializer[JobNote]):
    class Meta:
        model = JobNote
        fields = ["level", "file", "cause"]


class JobFilterSerializer(serializers.Serializer[Any]):
    active = serializers.BooleanField(default=False, help_text="Only jobs that have not finished.")


class NoteFilterSerializer(serializers.Serializer[Any]):
    level = serializers.ChoiceField(JobNote.Level.choices, required=False)


class UploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    source = serializers.PrimaryKeyRelatedField(  # type: ignore[assignment]
        queryset=Source.objects.filter(kind=Source.Kind.UPLOAD),
        default=None,
        allow_null=True,
        help_text="From the first reply, to add a batch to the same upload.",
    )
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="Of a new upload.")
    public = serializers.BooleanField(default=False, help_text="Of a new upload.")
    finish = serializers.BooleanField(default=True, help_text="False if more batches follow.")

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not values["files"] and values["source"] is None:
            raise serializers.ValidationError({"files": "No files were sent."})
        return values


class UploadReplySerializer(serializers.Serializer[Any]):
    source = serializers.IntegerField()  # type: ignore[assignment]
    stored = serializers.IntegerField()
    job = JobSerializer(allow_null=True)


class PositionSourceField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            PositionSource.choices, allow_blank=True, help_text="Empty if there is no position.", **options
        )


class PhotoSerializer(serializers.ModelSerializer[Photo]):
    position_source = PositionSourceField()
    tags = serializers.ListField(child=serializers.CharField())
    extra = serializers.SerializerMethodField(help_text="Its CSV row's other columns. Visitors get only `licence_url`.")

    class Meta:
        model = Photo
        fields = [
            *("id", "name", "width", "height", "latitude", "longitude", "position_source", "heading", "taken"),
            *("title", "tags", "author", "licence", "source_url", "extra", "public"),
        ]

    def get_extra(self, photo: Photo) -> dict[str, str]:
        is_curator = self.context["request"].user.is_authenticated
        return {name: value for name, value in photo.extra.items() if is_curator or name == "licence_url"}


class PhotoFilterSerializer(serializers.Serializer[Any]):
    source = serializers.IntegerField(required=False, min_value=1, max_value=2**62)  # type: ignore[assignment]
    has_position = serializers.BooleanField(default=None, allow_null=True)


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


class ApiTokenSerializer(serializers.ModelSerializer[ApiToken]):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at"]


class NewApiTokenSerializer(ApiTokenSerializer):
    token = serializers.CharField(help_text="Send it as `Authorization: Bearer TOKEN`. It is shown only once.")

    class Meta(ApiTokenSerializer.Meta):
        fields = [*ApiTokenSerializer.Meta.fields, "token"]


def validated(serializer: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    checked = serializer(data=data, partial=partial)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)

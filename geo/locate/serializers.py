"""The JSON form of an answer. It needs no request; pass `context={"public_only": True}` for a visitor."""

from typing import Any

from rest_framework import serializers

from geo.common.api import PhotoCardSerializer, PositionSerializer, WebLinkField, rows_field
from geo.guess.guesses import Guess
from geo.landmarks.api import ReferenceSerializer
from geo.locate.answer import (
    EXPLANATIONS,
    TURNS,
    Answer,
    Camera,
    Location,
    Outline,
    Reason,
    Role,
    Similar,
    Status,
)
from geo.models import AtlasPlace
from geo.places.atlas.addresses import Address
from geo.places.naming.references import LandmarkName


class AddressSerializer(serializers.Serializer[Address]):
    town = serializers.CharField()
    country = serializers.CharField()
    in_town = serializers.BooleanField(help_text="False if the position is only near it.")
    text = serializers.CharField(help_text='Such as "Near Millau, France".')


class LocationSerializer(serializers.Serializer[Location]):
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()
    radius_m = serializers.FloatField()
    confidence = serializers.FloatField(help_text="From 0 to 1.")
    address = AddressSerializer(allow_null=True, help_text="Null if there is no town or village within 50 km.")


class RunnerUpSerializer(LocationSerializer):
    name = serializers.CharField(help_text="What the photos taken there show. It may be empty.")


class GuessSerializer(serializers.Serializer[Guess]):
    name = serializers.CharField()
    kind = serializers.ChoiceField(AtlasPlace.Kind.values)
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()
    radius_m = serializers.FloatField()
    confidence = serializers.FloatField(help_text="The chance that the photo was taken within the radius.")
    wikipedia = WebLinkField()


class CameraSerializer(serializers.Serializer[Camera]):
    latitude = serializers.FloatField()
    longitude = serializers.FloatField()
    radius_m = serializers.FloatField(help_text="Mostly the error of the geotags that place the model on the map.")
    heading = serializers.FloatField(help_text="Degrees clockwise from north.")
    heading_error = serializers.FloatField(help_text="Degrees to either side.")
    field_of_view = serializers.FloatField(help_text="Degrees from left to right, of the whole photo.")
    inliers = serializers.IntegerField(help_text="Points of the model that were found in the photo.")
    landmark_id = serializers.IntegerField()


class LandmarkNameSerializer(serializers.Serializer[LandmarkName]):
    name = serializers.CharField()
    wikipedia = WebLinkField(allow_null=True)
    geonames_id = serializers.IntegerField(allow_null=True)


class OutlineSerializer(serializers.Serializer[Outline]):
    landmark_id = serializers.IntegerField(allow_null=True, help_text="Null if the matching photos form no landmark.")
    name = serializers.CharField(help_text="It may be empty.")
    wikipedia = WebLinkField(allow_null=True)
    points = rows_field("A polygon: x and y, in fractions of the whole upright photo's width and height.")


class SimilarSerializer(serializers.Serializer[Similar]):
    score = serializers.FloatField(help_text="From 0 to 1.")
    inliers = serializers.IntegerField(help_text="Matched points that agree on one geometry.")
    via = serializers.IntegerField(allow_null=True, help_text="The photo that led to a similar-of-similar.")
    verified = serializers.BooleanField(help_text="The photos match as chance would not make them.")
    box = serializers.ListField(
        child=serializers.FloatField(),
        allow_null=True,
        help_text="Where a verified photo shows the query: x1, y1, x2, y2, in fractions of its width and height.",
    )
    role = serializers.ChoiceField([role.value for role in Role])

    def get_fields(self) -> dict[str, Any]:
        card = PhotoCardSerializer().get_fields()
        for name, field in card.items():
            field.source = f"photo.{field.source or name}"
        return card | super().get_fields()


class AnswerSerializer(serializers.Serializer[Answer]):
    file = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in Status])
    recognised = serializers.BooleanField(help_text="Geometry verified a match, whether or not it has a place.")
    location = LocationSerializer(allow_null=True)
    camera = CameraSerializer(allow_null=True, help_text="Null unless the photo fits a landmark's 3D model.")
    best_guess = PositionSerializer(allow_null=True, help_text="The likeliest point, whatever the status.")
    guesses = GuessSerializer(many=True, help_text="From the photo's looks alone, best first. Empty if it is located.")
    exif_location = PositionSerializer(allow_null=True, help_text="The file's own GPS. It is never used.")
    runners_up = RunnerUpSerializer(many=True)
    reason = serializers.ChoiceField([reason.value for reason in Reason], allow_null=True)
    explanation = serializers.SerializerMethodField(help_text="The reason, as a sentence.")
    advice = serializers.SerializerMethodField(help_text="What to try next.")
    error = serializers.CharField(allow_null=True)
    turned = serializers.ChoiceField(list(TURNS), allow_null=True, help_text="Set if only a second try matched.")
    title = serializers.CharField(allow_null=True)
    tags = serializers.ListField(child=serializers.CharField())
    landmarks = LandmarkNameSerializer(many=True)
    suggested_tags = serializers.ListField(child=serializers.CharField())
    articles = ReferenceSerializer(many=True, help_text="Wikipedia articles that the matching photos mention.")
    geonames = ReferenceSerializer(many=True, help_text="GeoNames entries that the matching photos mention.")
    nearby = ReferenceSerializer(many=True, help_text="Close by, but mentioned by no matching photo.")
    outlines = OutlineSerializer(many=True, help_text="Each recognised landmark in the photo, if asked for.")
    similar = SimilarSerializer(many=True)

    def get_explanation(self, answer: Answer) -> str | None:
        return EXPLANATIONS[answer.reason] if answer.reason else None

    def get_advice(self, answer: Answer) -> str | None:
        return answer.advice(can_narrow=self.context.get("can_narrow", True))

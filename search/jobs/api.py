from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from search.jobs import request_refresh
from search.models import Job, JobNote
from search.web.errors import validated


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


@extend_schema_view(list=extend_schema(parameters=[JobFilterSerializer]))
class JobViewSet(viewsets.ReadOnlyModelViewSet[Job]):
    """Background work, newest first. For curators, since it names private files."""

    serializer_class = JobSerializer
    permission_classes = [IsAuthenticated]
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Job]:
        jobs = Job.objects.defer("params")
        if self.action != "list":
            return jobs
        active = validated(JobFilterSerializer, self.request.query_params)["active"]
        return (jobs.unfinished() if active else jobs).listed()

    @extend_schema(parameters=[NoteFilterSerializer], responses=JobNoteSerializer(many=True))
    @action(detail=True)
    def notes(self, request: Request, pk: int) -> Response:
        """Each failed file with its cause, warnings and duplicates."""
        notes: QuerySet[Any] = self.get_object().notes.order_by("pk")
        notes = notes.filter(**validated(NoteFilterSerializer, request.query_params))
        return self.get_paginated_response(JobNoteSerializer(self.paginate_queryset(notes), many=True).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def refresh(self, request: Request) -> Response:
        """Bring everything that is derived from the photos up to date now."""
        return Response(JobSerializer(request_refresh()).data, status=status.HTTP_202_ACCEPTED)

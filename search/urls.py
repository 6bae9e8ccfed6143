from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from search.collection.api.photos import PhotoViewSet
from search.collection.api.sources import SourceViewSet
from search.jobs.api import JobViewSet
from search.ops.api import CuratorViewSet, InvitationViewSet, StatusView, TokenViewSet

router = SimpleRouter(use_regex_path=False)
router.register("sources", SourceViewSet, basename="source")
router.register("photos", PhotoViewSet, basename="photo")
router.register("jobs", JobViewSet, basename="job")
router.register("tokens", TokenViewSet, basename="token")
router.register("curators", CuratorViewSet, basename="curator")
router.register("invitations", InvitationViewSet, basename="invitation")

urlpatterns = [
    *router.urls,
    path("status/", StatusView.as_view(), name="api-status"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(template_name="search/api_docs.html"), name="api-docs"),
]

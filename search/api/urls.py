from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from search.api.about import StatusView
from search.api.curators import CuratorViewSet
from search.api.invitations import InvitationViewSet
from search.api.jobs import JobViewSet
from search.api.photos import PhotoViewSet
from search.api.sources import SourceViewSet
from search.api.tokens import TokenViewSet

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

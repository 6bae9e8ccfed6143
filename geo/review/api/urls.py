from django.urls import path
from rest_framework.routers import SimpleRouter

from geo.review.api import contributions, landmarks, photos, queue
from geo.review.api.queue import DecisionViewSet

router = SimpleRouter(use_regex_path=False)
router.register("review/queue", queue.QueueViewSet, basename="desk-queue")
router.register("review/photos", photos.DeskPhotoViewSet, basename="desk-photo")
router.register("review/landmarks", landmarks.DeskLandmarkViewSet, basename="desk-landmark")
router.register("review/decisions", DecisionViewSet, basename="decision")
router.register("contributions", contributions.ContributionViewSet, basename="contribution")

# The router's `list` would have the schema describe these two replies as arrays.
urlpatterns = [
    path("review/queue/", queue.QueueViewSet.as_view({"get": "read"}), name="desk-queue"),
    path("review/photos/", photos.DeskPhotoViewSet.as_view({"get": "read"}), name="desk-photos"),
    *router.urls,
]

from django.contrib.auth.views import LogoutView
from django.urls import path

from frontend.views import accounts, contributing, curating, guide, landmarks, photos, queries, review

urlpatterns = [
    path("", queries.query_page, name="query"),
    path("results/<uuid:pk>/", queries.result_page, name="result"),
    path("results/<uuid:pk>/photo.jpg", queries.query_photo, name="query-photo"),
    path("results/<uuid:pk>/refine/", queries.refine_page, name="refine"),
    path("results/<uuid:pk>/delete/", queries.delete_query, name="delete-query"),
    path("results/<uuid:pk>/details/<int:photo_id>/", queries.details_page, name="details"),
    path("results/<uuid:pk>/contribute/", contributing.contribute, name="contribute"),
    path("results/<uuid:pk>/withdraw/", contributing.withdraw, name="withdraw"),
    path("sample/<str:name>", queries.sample_query, name="sample-query"),
    path("guide/", guide.guide_page, name="guide"),
    path("manifest.webmanifest", guide.manifest, name="manifest"),
    path("service-worker.js", guide.service_worker, name="service-worker"),
    path("offline/", guide.offline_page, name="offline"),
    path("explore/", photos.explore_page, name="explore"),
    path("landmarks/<int:pk>/", landmarks.landmark_page, name="landmark"),
    path("photos/<int:pk>/", photos.photo_page, name="photo"),
    path("photos/<int:pk>/search/", queries.search_with, name="search-with"),
    path("collection/", curating.collection_page, name="collection"),
    path("collection/commons/", curating.commons_page, name="commons"),
    path("jobs/", curating.jobs_page, name="jobs"),
    path("jobs/<int:pk>/", curating.job_page, name="job"),
    path("review/", review.queue_page, name="review"),
    path("review/photos/", review.photos_page, name="review-photos"),
    path("review/landmarks/<int:pk>/", review.landmark_page, name="review-landmark"),
    path("review/hidden/", review.hidden_page, name="review-hidden"),
    path("review/history/", review.history_page, name="review-history"),
    path("review/access/", accounts.access_page, name="account"),
    path("invitations/<str:token>/", accounts.invitation_page, name="invitation"),
    path("setup/<str:token>/", accounts.setup_page, name="setup"),
    path("sign-in/", accounts.SignInPage.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]

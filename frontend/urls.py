from django.contrib.auth.views import LogoutView
from django.urls import path

from frontend.views import accounts, curating, landmarks, photos, queries

urlpatterns = [
    path("", queries.query_page, name="query"),
    path("results/<uuid:pk>/", queries.result_page, name="result"),
    path("results/<uuid:pk>/photo.jpg", queries.query_photo, name="query-photo"),
    path("results/<uuid:pk>/refine/", queries.refine_page, name="refine"),
    path("results/<uuid:pk>/delete/", queries.delete_query, name="delete-query"),
    path("results/<uuid:pk>/details/<int:photo_id>/", queries.details_page, name="details"),
    path("sample/<str:name>", queries.sample_query, name="sample-query"),
    path("explore/", photos.explore_page, name="explore"),
    path("landmarks/<int:pk>/", landmarks.landmark_page, name="landmark"),
    path("photos/<int:pk>/", photos.photo_page, name="photo"),
    path("photos/<int:pk>/search/", queries.search_with, name="search-with"),
    path("collection/", curating.collection_page, name="collection"),
    path("collection/commons/", curating.commons_page, name="commons"),
    path("jobs/", curating.jobs_page, name="jobs"),
    path("jobs/<int:pk>/", curating.job_page, name="job"),
    path("setup/<str:token>/", accounts.setup_page, name="setup"),
    path("sign-in/", accounts.SignInPage.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]

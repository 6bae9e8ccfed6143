from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("search.api.urls")),
    path("api/v1/", include("geo.api.urls")),
    path("", include("frontend.urls")),
]

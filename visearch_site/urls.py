from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("search.urls")),
    path("api/v1/", include("geo.urls")),
    path("", include("frontend.urls")),
]

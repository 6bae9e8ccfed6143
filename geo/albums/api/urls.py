from django.urls import path

from geo.albums.api import views

urlpatterns = [
    path("", views.AlbumsView.as_view(), name="api-albums"),
    path("<uuid:pk>/", views.AlbumView.as_view(), name="api-album"),
    path("<uuid:pk>/photos/", views.AlbumPhotosView.as_view(), name="api-album-photos"),
    path("<uuid:pk>/photos/<int:photo_id>/", views.PhotoView.as_view()),
    path("<uuid:pk>/photos/<int:photo_id>/clock/", views.ClockView.as_view()),
    path("<uuid:pk>/photos/<int:photo_id>/<slug:size>/", views.PictureView.as_view()),
    path("<uuid:pk>/track/", views.TrackView.as_view(), name="api-album-track"),
    path("<uuid:pk>/accept/", views.AcceptView.as_view()),
    path("<uuid:pk>/undo/", views.UndoView.as_view()),
    path("<uuid:pk>/share/", views.ShareView.as_view()),
    path("<uuid:pk>/export/<slug:kind>/", views.AlbumExportView.as_view()),
]

from django.urls import include, path, re_path

from geo.commons.api import CountView, ImportView, PlacesView
from geo.compare.api import CompareView, OfferedView
from geo.explore.api import ClustersView, ExtentView, ListingView, PassingCountView
from geo.export.api import ExportView
from geo.find.api import PhotosLikeView, PhotosView
from geo.landmarks.api import LandmarksView, LandmarkView
from geo.landmarks.reconstruction.api import PlyView, ReconstructionView
from geo.locate.api import EvidenceView, LocateView, SearchWithView
from geo.passers_by.api import RemovalDownloadView, RemovalView
from geo.then_and_now.api import BestPairView, GivenPairView, PairDownloadView, PairPictureView
from geo.trips.api import CheckStopsView, StopsView, StopView
from geo.world.api import ChecksView, CheckView, FindPlacesView, WorldView

urlpatterns = [
    path("locate/", LocateView.as_view(), name="api-locate"),
    path("photos/", PhotosView.as_view(), name="photo-list"),
    path("photos/like/", PhotosLikeView.as_view(), name="api-photos-like"),
    path("photos/<int:pk>/search/", SearchWithView.as_view(), name="api-search-with"),
    path("photos/<int:pk>/evidence/", EvidenceView.as_view(), name="api-evidence"),
    path("photos/<int:pk>/then-and-now/", BestPairView.as_view()),
    path("then-and-now/<int:then>/<int:now>/", GivenPairView.as_view()),
    path("then-and-now/<int:then>/<int:now>/then/", PairPictureView.as_view(side=0), name="api-pair-then"),
    path("then-and-now/<int:then>/<int:now>/now/", PairPictureView.as_view(side=1), name="api-pair-now"),
    path("then-and-now/<int:then>/<int:now>/download/", PairDownloadView.as_view(), name="api-pair-download"),
    path("passers-by/", RemovalView.as_view(), name="api-passers-by"),
    path("passers-by/download/", RemovalDownloadView.as_view(), name="api-passers-by-download"),
    path("compare/", CompareView.as_view(), name="api-compare"),
    path("compare/photos/", OfferedView.as_view(), name="api-compare-photos"),
    path("explore/clusters/", ClustersView.as_view(), name="api-explore-clusters"),
    path("explore/photos/", ListingView.as_view(), name="api-explore-photos"),
    path("explore/count/", PassingCountView.as_view(), name="api-explore-count"),
    path("explore/extent/", ExtentView.as_view(), name="api-explore-extent"),
    path("landmarks/", LandmarksView.as_view(), name="api-landmarks"),
    path("landmarks/<int:pk>/", LandmarkView.as_view(), name="api-landmark"),
    path("landmarks/<int:pk>/3d/", ReconstructionView.as_view(), name="api-reconstruction"),
    path("landmarks/<int:pk>/3d/ply/", PlyView.as_view(), name="api-reconstruction-ply"),
    path("albums/", include("geo.albums.api.urls")),
    path("albums/<uuid:pk>/itinerary/", StopsView.as_view()),
    path("albums/<uuid:pk>/itinerary/<int:place_id>/", StopView.as_view()),
    path("albums/<uuid:pk>/itinerary/check/", CheckStopsView.as_view()),
    path("world/", WorldView.as_view(), name="api-world"),
    path("checks/", ChecksView.as_view(), name="api-checks"),
    path("checks/<uuid:pk>/", CheckView.as_view(), name="api-check"),
    path("places/", FindPlacesView.as_view(), name="api-places"),
    path("commons/places/", PlacesView.as_view(), name="api-commons-places"),
    path("commons/count/", CountView.as_view(), name="api-commons-count"),
    path("commons/import/", ImportView.as_view(), name="api-commons-import"),
    re_path(r"^export/(?P<kind>csv|geojson|xlsx|gpkg|kml|xmp)/$", ExportView.as_view(), name="api-export"),
    path("", include("geo.review.api.urls")),
]

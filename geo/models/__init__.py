from geo.models.commons import CommonsArea, CommonsFile
from geo.models.gazetteer import Coverage, Place
from geo.models.label import LandmarkLabel
from geo.models.landmark import CentreSearch, GeoCluster, Landmark, ViewCluster, ViewMember
from geo.models.query import Query

__all__ = [
    "CentreSearch",
    "CommonsArea",
    "CommonsFile",
    "Coverage",
    "GeoCluster",
    "Landmark",
    "LandmarkLabel",
    "Place",
    "Query",
    "ViewCluster",
    "ViewMember",
]

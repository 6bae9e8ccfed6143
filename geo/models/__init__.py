from geo.models.albums import Album, AlbumPhoto
from geo.models.atlas import AtlasPlace
from geo.models.commons import CommonsArea, CommonsFile
from geo.models.landmarks import (
    CentreSearch,
    GeoCluster,
    Landmark,
    LandmarkLabel,
    Merge,
    Reconstruction,
    ViewCluster,
    ViewMember,
)
from geo.models.locate import Query
from geo.models.places import Coverage, Place
from geo.models.review import Change, Contribution, Decision, Examination, LandmarkEdit, Proposal, Settled
from geo.models.trips import AlbumMeaning, Itinerary

__all__ = [
    "Album",
    "AlbumMeaning",
    "AlbumPhoto",
    "AtlasPlace",
    "CentreSearch",
    "Change",
    "CommonsArea",
    "CommonsFile",
    "Contribution",
    "Coverage",
    "Decision",
    "Examination",
    "GeoCluster",
    "Itinerary",
    "Landmark",
    "LandmarkEdit",
    "LandmarkLabel",
    "Merge",
    "Place",
    "Proposal",
    "Query",
    "Reconstruction",
    "Settled",
    "ViewCluster",
    "ViewMember",
]

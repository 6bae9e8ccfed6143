from search.models.catalogues import Catalogue, CatalogueRow
from search.models.index import BulkyFeatures, Edge, Features, IndexEntry, IndexPart
from search.models.jobs import Job, JobItem, JobNote
from search.models.meanings import PhotoMeaning, TextMeaning
from search.models.photos import BinnedPhoto, Photo, PhotoFile, Picture, PositionSource, Source
from search.models.revision import Bookmark, ChangeRecord, Revision, changing_collection, collection_lock
from search.models.site import ApiToken, Identity, Invitation, Spending
from search.models.words import PhotoName, PhotoWords

__all__ = [
    "ApiToken",
    "BinnedPhoto",
    "Bookmark",
    "BulkyFeatures",
    "Catalogue",
    "CatalogueRow",
    "ChangeRecord",
    "Edge",
    "Features",
    "Identity",
    "IndexEntry",
    "IndexPart",
    "Invitation",
    "Job",
    "JobItem",
    "JobNote",
    "Photo",
    "PhotoFile",
    "PhotoMeaning",
    "PhotoName",
    "PhotoWords",
    "Picture",
    "PositionSource",
    "Revision",
    "Source",
    "Spending",
    "TextMeaning",
    "changing_collection",
    "collection_lock",
]

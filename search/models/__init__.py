from search.models.accounts import ApiToken, Invitation
from search.models.allowances import Spending
from search.models.identity import Identity
from search.models.index import Edge, Features, IndexEntry, IndexPart
from search.models.jobs import Job, JobItem, JobNote
from search.models.photos import BinnedPhoto, Photo, PhotoFile, Picture, PositionSource, Source
from search.models.revision import Revision, changing_collection, collection_lock

__all__ = [
    "ApiToken",
    "BinnedPhoto",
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
    "Picture",
    "PositionSource",
    "Revision",
    "Source",
    "Spending",
    "changing_collection",
    "collection_lock",
]

from search.models.accounts import ApiToken
from search.models.index import Edge, Features, IndexEntry, IndexPart
from search.models.jobs import Job, JobItem, JobNote
from search.models.photos import Photo, PhotoFile, Revision, Source

__all__ = [
    "ApiToken",
    "Edge",
    "Features",
    "IndexEntry",
    "IndexPart",
    "Job",
    "JobItem",
    "JobNote",
    "Photo",
    "PhotoFile",
    "Revision",
    "Source",
]

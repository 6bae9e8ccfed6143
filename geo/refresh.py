"""All the background work on one page: a refresh's steps in order, the other jobs, the routine and the checks.

A job knows its step by number, so a release that changes the steps needs a migration to restart unfinished jobs.
"""

from collections.abc import Sequence

from geo.albums import tasks as album_job
from geo.albums.files import ALBUMS
from geo.albums.keeping import JOB_KIND, purge_albums
from geo.checking import check_visitors_photos, mend_visitors_photos
from geo.commons import sights
from geo.commons import tasks as commons
from geo.landmarks.clusters.refreshing import refresh_clusters
from geo.landmarks.labels import name_changed_landmarks
from geo.landmarks.reconstruction import requesting
from geo.landmarks.reconstruction.tasks import build_models
from geo.locate.queries import purge_expired
from geo.places.gazetteer.tasks import fill_in_background
from geo.review import tasks as review
from geo.review.contributions import OFFERED
from geo.review.looks import NAME_BY_LOOKS
from geo.trips import tasks as trips
from geo.world import installing
from search.collection.pictures import SKETCH_EARLIER_PHOTOS
from search.collection.removal import REMOVAL, REMOVAL_STEPS
from search.collection.tasks import IMPORT_STEPS
from search.collection.uploads import import_abandoned_uploads
from search.engine import photo_meanings
from search.engine.indexing import refresh_index
from search.engine.shrinking import SHRINK_FEATURES
from search.engine.tasks import DESCRIBE_AGAIN, LINK
from search.engine.weights import fetch_weights
from search.jobs import Batches, Step
from search.models.jobs import IMPORT, MEANINGS, REFRESH
from search.ops.checking.checks import check_database, check_derived, check_index, check_model, check_originals
from search.ops.checking.orphans import orphaned_previews, orphaned_source_files
from search.ops.checking.tasks import MENDING_STEPS, refresh_if_due, tidy

FETCH_WEIGHTS = Step("Fetching the model", lambda job, progress: fetch_weights(progress), task="fetch_model")

# Each runs in every refresh, so it must be cheap when it has nothing to do.
REFRESH_STEPS: list[Step | Batches] = [
    FETCH_WEIGHTS,
    *MENDING_STEPS,
    SKETCH_EARLIER_PHOTOS,
    DESCRIBE_AGAIN,
    Step("Building the index", lambda job, progress: refresh_index(progress), task="index"),
    LINK,
    Step("Finding landmarks", lambda job, progress: refresh_clusters(progress), task="cluster"),
    Step("Naming landmarks", lambda job, progress: name_changed_landmarks(progress), task="name"),
    review.EXAMINE_PHOTOS,
    review.FINISH,
    NAME_BY_LOOKS,
    Step("Checking albums and contributions", mend_visitors_photos),
    Step("Checking 3D models", lambda job, progress: requesting.tend_models()),
    Step("Updating albums", album_job.follow_the_collection),
    Step("Looking for photos to learn", photo_meanings.request_meanings),
    SHRINK_FEATURES,
    Step("Tidying up", tidy, task="tidy"),
]

JOBS: dict[str, Sequence[Step | Batches]] = {
    REFRESH: REFRESH_STEPS,
    IMPORT: [FETCH_WEIGHTS, *IMPORT_STEPS],
    MEANINGS: photo_meanings.STEPS,
    REMOVAL: REMOVAL_STEPS,
    commons.KIND: commons.STEPS,
    sights.KIND: [FETCH_WEIGHTS, *sights.STEPS, trips.PLACE_AGAIN, sights.REPORT],
    installing.KIND: installing.STEPS,
    JOB_KIND: [*album_job.STEPS, *trips.PROPOSING],
    requesting.KIND: [Step("Building the 3D model", build_models, task="reconstruct")],
}

# Called once a minute by `serve` and `worker`. Anything long is queued as a job.
ROUTINE = [
    refresh_if_due,
    import_abandoned_uploads,
    album_job.release_stranded,
    purge_albums,
    purge_expired,
    fill_in_background,
]

CHECKS = [check_database, check_originals, check_derived, check_index, check_model, check_visitors_photos]

# Each lists files first and rows second, and is called holding the collection's lock.
ORPHAN_FINDERS = [orphaned_previews, orphaned_source_files, ALBUMS.leftovers, OFFERED.leftovers]

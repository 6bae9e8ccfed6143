"""The job that installs the world: the model, and the atlas with a vector for each place.

Long steps take one slice a turn, so that other jobs get their turns and a killed worker loses little.
"""

from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q

from geo.guess.guessing import is_ready
from geo.guess.learning import learn_atlas
from geo.models import AtlasPlace
from geo.places.atlas import wikidata
from geo.places.atlas.sights import read_sights, save_sights
from geo.places.atlas.towns import load_towns
from geo.places.gazetteer.entries import names_added
from geo.places.web.client import ServiceBusy, ServiceError
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.engine.meanings import current_world_model, fetch_world_model, model_state
from search.formats.files import printable_name
from search.jobs import Batches, Later, Step, count, enqueue, note, request_refresh
from search.models import Job, JobNote, changing_collection

KIND = "world"
PLACES_PER_TURN = 250
PLACES_BETWEEN_REQUESTS = 80  # few, since better-known sights are still to come
LONGEST_WAIT_S = 300
MOST_FAILURES, MOST_FAILURES_IN_A_ROW = 15, 3  # Wikidata bans a client whose queries keep failing


class WorldState(NamedTuple):
    ready: bool  # photos are guessed, even if the job goes on
    places: int
    sights: int
    download_mb: int  # still to be fetched


def world_state() -> WorldState:
    counts = AtlasPlace.objects.aggregate(places=Count("pk"), sights=Count("pk", Q(kind=AtlasPlace.Kind.SIGHT)))
    download_mb = 0 if model_state().ready else current_world_model().download_mb
    return WorldState(ready=counts["places"] > 0 and is_ready(), download_mb=download_mb, **counts)


def install_world(sights: Path | None = None) -> Job:
    """Sights come from that table, or else from Wikidata. What is installed already is kept. Raises UnreadableInput."""
    if sights:
        try:
            read_sights(sights)
        except UnreadableInput as error:
            raise UnreadableInput(f"{printable_name(sights)}: {error}") from error
    params = {"sights": str(sights.absolute()) if sights else ""}
    with transaction.atomic():
        under_way = Job.objects.unfinished().filter(kind=KIND, params__sights=params["sights"]).first()
        return under_way or enqueue(KIND, title="Install the world", params=params)


def _load_table(job: Job, progress: Progress) -> None:
    if path := job.params["sights"]:
        sights, read = read_sights(Path(path))
        save_sights(sights)
        if read.left_out:
            cause = " ".join([f"Rows left out: {read.left_out:,}.", *read.problems])
            note(job, JobNote.Level.WARNING, printable_name(Path(path)), cause)
        for guess in read.guesses:
            note(job, JobNote.Level.WARNING, printable_name(Path(path)), f"{guess} If that is wrong, save it as UTF-8.")


def _fetch_model(job: Job, progress: Progress) -> None:
    """Without it the atlas still names landmarks and finds places, so the failure is reported last."""
    if not (state := fetch_world_model(progress)).ready:
        job.params["no_model"] = state.message
        job.save(update_fields=["params"])


def _ask_wikidata(job: Job, progress: Progress) -> None:
    asked, failed = job.params.get("asked", 0), job.params.setdefault("failed", [])
    if job.params["sights"] or asked >= len(wikidata.REQUESTS):
        return
    progress("Fetching sights from Wikidata", asked, len(wikidata.REQUESTS))
    _learn_some(PLACES_BETWEEN_REQUESTS if asked else PLACES_PER_TURN)
    try:
        save_sights(wikidata.fetch_sights(*wikidata.REQUESTS[asked]))
    except ServiceError as error:
        waits = job.params.get("waits", 0)
        if isinstance(error, ServiceBusy) and error.seconds <= LONGEST_WAIT_S and waits < len(wikidata.REQUESTS):
            job.params["waits"] = waits + 1
            job.save(update_fields=["params"])
            raise Later(error.seconds) from error
        failed.append(asked)
        job.params["cause"] = str(error)
        in_a_row = set(range(asked + 1 - MOST_FAILURES_IN_A_ROW, asked + 1)) <= set(failed)
        if in_a_row or len(failed) >= MOST_FAILURES or settings.VISEARCH_OFFLINE:
            asked = len(wikidata.REQUESTS)
    job.params["asked"] = asked + 1
    job.save(update_fields=["params"])
    raise Later(0)


def _learn_some(limit: int) -> tuple[int, int]:
    return learn_atlas(limit) if model_state().ready else (0, 0)


def _learn(job: Job, progress: Progress) -> None:
    progress(_LEARNING, job.done, job.total)  # as the last turn left them, so that the bar holds still
    done, total = _learn_some(PLACES_PER_TURN)
    Job.objects.filter(pk=job.pk).update(done=done, total=total)
    if done < total:
        raise Later(0)


def _finish(job: Job, progress: Progress) -> None:
    names_added.send(None, progress=progress)
    with changing_collection():  # so that answers which were kept are worked out again, with guesses
        request_refresh()
    count(job, "places in the atlas", AtlasPlace.objects.count() - job.counts.get("places in the atlas", 0))
    if cause := job.params.get("cause"):
        sights = world_state().sights
        have = f"So have {sights:,} sights, but some are missing" if sights else "The sights are missing"
        advice = "To fetch them, install the world again"
        note(job, JobNote.Level.WARNING, "", f"{cause} Towns and countries have been installed. {have}. {advice}.")
    if cause := job.params.get("no_model"):
        raise UnreadableInput(f"{cause} Photos cannot be guessed until you install the world again.")


_LEARNING = "Learning the world’s places, the best known first"

STEPS: list[Step | Batches] = [
    Step("Loading towns and countries", lambda job, progress: load_towns()),
    Step("Loading sights", _load_table),
    Step("Fetching the world model", _fetch_model, task="fetch_model"),
    Step("Fetching sights from Wikidata", _ask_wikidata),
    Step(_LEARNING, _learn),
    Step("Finishing", _finish),
]

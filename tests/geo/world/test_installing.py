import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from geo.models import AtlasPlace
from geo.places.atlas import towns, wikidata
from geo.world import installing
from search.models import Job, TextMeaning
from search.ops.accounts import setup_token
from tests.accounts import PASSWORD
from tests.stand_in.server import Reply
from tests.worlds import place

CUT_SHORT = Reply(body=b'{"head": {}, "results": {"bindings": [{"name"java.util.concurrent.TimeoutException')


@pytest.fixture
def install(world_model, services, curator, run_jobs, monkeypatch):
    """With one town for the package's 34,000, which would take minutes to learn."""
    lisbon = {"town": "Lisbon", "country": "Portugal", "population": 500_000}
    packaged = [place("town", "Lisbon", 38.72, -9.15, 7000, **lisbon)]
    packaged[0].key = "geonames:1"
    monkeypatch.setattr(towns, "packaged_places", lambda: packaged)
    tower = {"kind": "tower", "sitelinks": 57, "wikipedia": "Belém Tower", "category": "Torre de Belém"}
    services.wikidata.add("Belém Tower", 38.6914, -9.2158, images=["Torre Belém 1.jpg", "Other.jpg"], **tower)
    services.wikidata.add("Lisbon Cathedral", 38.71, -9.133, kind="cathedral", sitelinks=40)
    services.wikidata.add("Obscure Chapel", 38.7, -9.1, kind="church", sitelinks=2)
    services.wikidata.add("Mons Huygens", 19.9, -2.9, kind="mountain", sitelinks=30, globe="Q405")

    def install(**options):
        job = curator.post("/api/v1/world/", options).json()
        run_jobs()
        return Job.objects.get(pk=job["id"])

    return install


def sights():
    return sorted(AtlasPlace.objects.filter(kind="sight").values_list("name", flat=True))


def test_the_sights_come_from_wikidata_with_their_articles_and_photos(install, curator, visitor):
    assert "From anywhere in the world" not in visitor.get("/").text
    job = install()
    assert (job.state, job.summary, job.notes.count()) == ("done", "3 places in the atlas", 0)
    assert sights() == ["Belém Tower", "Lisbon Cathedral"]
    tower = AtlasPlace.objects.get(name="Belém Tower")
    assert (tower.label, tower.position, tower.fame) == ("Belém Tower, Lisbon, Portugal", (38.6914, -9.2158), 57)
    assert (tower.article, tower.image, tower.commons_category) == (
        "Belém Tower",
        "Torre Belém 1.jpg",
        "Torre de Belém",
    )
    assert curator.get("/api/v1/world/").json().items() >= {"ready": True, "sights": 2, "download_mb": 0}.items()
    assert "From anywhere in the world" in visitor.get("/").text


def test_without_wikidata_towns_work_and_the_job_says_so(install, services, curator):
    services.scripted["wikidata"].extend([Reply(500)] * 100)
    job = install()
    assert (job.state, sights(), len(services.asked_of("wikidata"))) == ("done", [], 3)
    assert curator.get("/api/v1/world/").json()["ready"]
    assert "Wikidata is failing" in job.notes.get().cause
    assert "The sights are missing" in curator.get("/collection/").text


def test_a_class_that_times_out_loses_no_other_and_comes_next_time(install, services):
    services.scripted["wikidata"].append(CUT_SHORT)
    assert "Wikidata broke off its answer" in install().notes.get().cause
    assert sights() == ["Belém Tower"]
    learnt = set(TextMeaning.objects.values_list("pk", flat=True))
    assert not install().notes.exists()
    assert sights() == ["Belém Tower", "Lisbon Cathedral"]
    assert len(set(TextMeaning.objects.values_list("pk", flat=True)) - learnt) == 1


def test_guessing_works_while_the_job_waits_for_wikidata_and_it_carries_on(install, services, curator, run_jobs):
    services.scripted["wikidata"].extend([None, Reply(429, b"Slow down", {"Retry-After": "1"})])
    job = install()
    assert (job.finished, sights()) == (False, ["Lisbon Cathedral"])
    assert curator.get("/api/v1/world/").json()["ready"]
    assert curator.post("/api/v1/world/").json()["id"] == job.pk
    while Job.objects.unfinished().filter(kind=installing.KIND).exists():
        run_jobs()
    assert timezone.now() > job.due_at
    assert len(services.asked_of("wikidata")) == len(wikidata.REQUESTS) + 1


def test_a_table_takes_the_place_of_wikidata(install, services, tmp_path):
    (tmp_path / "sights.csv").write_text("name,latitude,longitude\nPena Palace,38.7876,-9.3906\nLost,,\n")
    job = install(sights=str(tmp_path / "sights.csv"))
    assert (sights(), services.asked) == (["Pena Palace"], [])
    assert "Row 3" in job.notes.get().cause


def test_a_bad_table_is_refused_before_anything_is_downloaded(db, tmp_path):
    with pytest.raises(CommandError, match=r"missing\.tsv"):
        call_command("world", "install", "--sights", tmp_path / "missing.tsv")
    assert not Job.objects.exists()


@pytest.mark.parametrize("ticked", [True, False])
def test_the_first_run_offers_the_world_ticked(client, db, ticked):
    link = f"/setup/{setup_token()}/"
    assert 'name="world" aria-describedby="world-help" checked' in client.get(link).text
    client.post(link, {"username": "ann", "password": PASSWORD} | ({"world": "on"} if ticked else {}))
    assert Job.objects.filter(kind=installing.KIND).exists() == ticked

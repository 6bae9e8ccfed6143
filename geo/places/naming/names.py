"""What a group of photos shows: the one function behind the names of answers and of landmarks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.conf import settings

from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.lookup import entries_around
from geo.places.naming.captions import MAX_TAGS
from geo.places.naming.references import LandmarkName, Reference, reference_to
from geo.places.naming.subjects import Nature, Subject, gather
from geo.places.naming.voting import Witness, vote
from geo.places.naming.words import clauses, run_together
from search.common.geometry import Position

MOST_LANDMARKS = 3
RUNNER_UP_SHARE = 0.5  # of the best score
MOST_RELATED = 5
MOST_TAGS = 10
NEARBY_M = 1000


@dataclass(frozen=True, kw_only=True)
class Naming:
    """The fields of the same names in Answer."""

    landmarks: list[LandmarkName] = field(default_factory=list)
    suggested_tags: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    articles: list[Reference] = field(default_factory=list)
    geonames: list[Reference] = field(default_factory=list)
    nearby: list[Reference] = field(default_factory=list)


def name_place(witnesses: Sequence[Witness], position: Position | None) -> Naming:
    """Names what the photos show. With no position, or no gazetteer entry there, it goes by the captions alone."""
    phrases = {phrase.text for witness in witnesses for phrase in witness.caption.phrases}
    entries = entries_around(position, titles=phrases) if position else []
    subjects = gather(entries, language=settings.VISEARCH_LANGUAGE)
    sights, areas, echoes = vote(witnesses, subjects)
    first = [subject for subject, _ in sights[:1]]
    # Another language's article, or a second source's entry, is usually the first subject over again.
    others = [subject for subject, score in sights[1:] if score >= RUNNER_UP_SHARE * sights[0][1] and _article(subject)]
    landmarks = _distinct([*first, *others])[:MOST_LANDMARKS]
    related = _distinct(
        subject for subject, _ in sights if subject.entries and (subject in landmarks or subject not in echoes)
    )
    towns = [area for area in areas if area.name.nature is not Nature.AREA]  # nobody tags a photo with its ward
    named = {subject.name.text for subject in related}
    nearby = [
        subject
        for subject in subjects
        if subject.nature is Nature.SIGHT and subject.distance_m < NEARBY_M and subject.name.text not in named
    ]
    return Naming(
        landmarks=[_landmark_name(subject) for subject in landmarks],
        suggested_tags=list(dict.fromkeys(subject.name.text for subject in [*landmarks, *related, *towns]))[:MOST_TAGS],
        tags=frequent_tags([witness for witness in witnesses if not witness.hint]),
        articles=_references(subject.article if subject in first else _article(subject) for subject in related),
        geonames=_references(_geonames_entry(subject) for subject in related),
        nearby=_references(_article(subject) or _geonames_entry(subject) for subject in _distinct(nearby)),
    )


def frequent_tags(witnesses: Sequence[Witness]) -> list[str]:
    """The tags that most photographers use, each in its commonest spelling."""
    users: dict[str, set[object]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for witness in witnesses:
        for tag in witness.tags[:MAX_TAGS]:
            if clauses(tag) and (key := run_together(tag)):
                users[key].add(witness.photographer)
                spellings[key][tag] += 1
    ranked = sorted(users, key=lambda key: (-len(users[key]), -spellings[key].total()))
    return [spellings[key].most_common(1)[0][0] for key in ranked[:MOST_TAGS]]


def _distinct(subjects: Iterable[Subject]) -> list[Subject]:
    """The first of each name."""
    by_name: dict[str, Subject] = {}
    for subject in subjects:
        by_name.setdefault(subject.name.text, subject)
    return list(by_name.values())


def _article(subject: Subject) -> Entry | None:
    article = subject.article
    return article if article and article.wiki in (settings.VISEARCH_LANGUAGE, "en") else None


def _geonames_entry(subject: Subject) -> Entry | None:
    return next((entry for entry in subject.entries if entry.geonames_id), None)


def _landmark_name(subject: Subject) -> LandmarkName:
    place = _geonames_entry(subject)
    return LandmarkName(
        name=subject.name.text,
        wikipedia=subject.article.wikipedia_url if subject.article else None,
        geonames_id=place.geonames_id if place else None,
    )


def _references(entries: Iterable[Entry | None]) -> list[Reference]:
    return [reference_to(entry) for entry in [entry for entry in entries if entry][:MOST_RELATED]]

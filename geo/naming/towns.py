"""Telling towns from sights. Half of Wikipedia's geotags have no type, so the neighbours' names must tell."""

from collections import Counter
from collections.abc import Iterable, Sequence

from geo.naming import vocabulary
from geo.naming.subjects import Nature, Subject, read_name

SPREAD_M = 500  # what is named after a building stands nearer to it than this; what is named after a town does not
TOWN_SIGNS = 3

_COUNTRIES = {read_name(country).keys[0] for country in vocabulary.COUNTRIES}  # their entries lie far away


def find_towns(subjects: Sequence[Subject], mentioned: Iterable[Subject]) -> set[str]:
    """The towns' names, as keys joined by spaces. Sets the nature and the parts of the `mentioned` subjects."""
    sights = set()
    for subject in mentioned:
        _study(subject, subjects)
        if subject.nature is Nature.SIGHT and subject.article:
            sights.add(subject.name.keys)
    qualifiers = Counter(subject.name.qualifier for subject in subjects)
    addresses = [read_name(qualifier) for qualifier, count in qualifiers.items() if qualifier and count > 1]
    towns = [name for name in addresses if not name.has_kind and name.keys not in sights]
    towns += [subject.name for subject in subjects if subject.nature is Nature.AREA]
    return {" ".join(name.keys) for name in towns} | _COUNTRIES


def _study(subject: Subject, subjects: Sequence[Subject]) -> None:
    """A town lends its name widely: "Oxford Canal", "Park Town, Oxford", "Diocese of Oxford"."""
    text = subject.name.text
    namesakes = [other for other in subjects if other is not subject and text in other.entries[0].title]
    far = sum(abs(other.distance_m - subject.distance_m) > SPREAD_M for other in namesakes)
    addressed = sum(other.name.qualifier == text for other in namesakes)
    governed = any(other.name.nature is Nature.AREA for other in namesakes)
    subject.parts = len(namesakes) - far
    is_mostly_parts = subject.parts - addressed > far + addressed and not governed
    signs = 0 if is_mostly_parts else far + addressed + 2 * governed
    if subject.nature is Nature.SIGHT and not subject.is_surely_a_sight and signs >= TOWN_SIGNS:
        subject.nature = Nature.AREA

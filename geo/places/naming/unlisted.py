"""Names that captions give and the gazetteer lacks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from geo.places.naming import vocabulary
from geo.places.naming.captions import Caption, Phrase
from geo.places.naming.matching import Mention
from geo.places.naming.subjects import Name, Nature, Subject, read_name
from geo.places.naming.words import Part

# Trust in a phrase by its form, beside 1 for a gazetteer entry on the spot.
WITH_KIND = 0.7  # "Heron Library"
SEVERAL_WORDS = 0.4  # "Radcliffe Camera"
DOUBTFUL = 0.25  # one word, a street, or a word beside a town's name
UNCAPITALISED = 0.14  # "heron library" needs two photographers, because "old library" looks the same


def unlisted_names(
    captions: Sequence[Caption], mentions: Mapping[Subject, Mapping[int, Mention]], towns: Set[str]
) -> list[tuple[Name, float]]:
    """Each with its trust. `mentions` are of the gazetteer's subjects, by the caption's index."""
    spellings: dict[frozenset[str], dict[tuple[Name, float], float]] = defaultdict(lambda: defaultdict(float))
    for index, caption in enumerate(captions):
        here = [(subject, found[index]) for subject, found in mentions.items() if index in found]
        for phrase in caption.phrases:
            name = read_name(_without_town(phrase, caption, towns))
            if " ".join(name.keys) in towns or any(_explains(*pair, phrase, name, caption) for pair in here):
                continue
            if trust := _trust(phrase, name, caption, towns):
                spellings[frozenset(name.keys)][name, trust] += trust + 0.001 * sum(map(str.isupper, name.text))
    return [max(counts, key=counts.__getitem__) for counts in spellings.values()]


def _without_town(phrase: Phrase, caption: Caption, towns: Set[str]) -> str:
    """Drops the last word of "Radcliffe Camera Oxford", but not of "Tower of London"."""
    last = caption.slots[phrase.slots[-1]]
    if len(phrase.slots) > 2 and last.word.key in towns and not last.connected:
        return phrase.text.removesuffix(last.word.text).rstrip(" -")
    return phrase.text


def _explains(subject: Subject, found: Mention, phrase: Phrase, name: Name, caption: Caption) -> bool:
    is_reworded = len(subject.name.keys) > 1 and subject.name.has_kind and set(subject.name.keys) <= set(name.keys)
    if is_reworded or found.slots.issuperset(phrase.slots):
        return True
    if subject.nature is not Nature.SIGHT or found.slots.isdisjoint(phrase.slots):
        return False
    is_part_of_it = caption.slots[min(found.slots)].connected and not name.has_kind  # "Cliffs of Étretat"
    return is_part_of_it or len(found.slots) > 1


def _trust(phrase: Phrase, name: Name, caption: Caption, towns: Set[str]) -> float:
    first = caption.slots[phrase.slots.start]
    if name.nature is not Nature.SIGHT or any(word.plain in vocabulary.EVENTS for word in name.words):
        return 0
    if not phrase.capitalised:
        return UNCAPITALISED if name.has_kind else 0
    if name.has_kind:
        return WITH_KIND if vocabulary.ADDRESS_KINDS.isdisjoint(name.keys) else DOUBTFUL
    if first.address or first.setting:
        return 0
    if len(name.words) > 1:
        return SEVERAL_WORDS if towns.isdisjoint(name.keys) else DOUBTFUL
    beside = [slot for slot in caption.slots if slot.run == first.run and slot.word.part in (Part.PROPER, Part.KIND)]
    return DOUBTFUL if len(beside) == 1 and len(name.joined) > 3 and not caption.is_tag(phrase) else 0

"""The titles and tags of matching photos vote for the gazetteer's subjects around a place, and for names it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from geo.places.naming import vocabulary
from geo.places.naming.captions import SCATTERED, Caption, Mention, Phrase, mention
from geo.places.naming.subjects import Name, Nature, Subject, find_towns, read_name
from geo.places.naming.words import Part

NEAR_M = 150  # a thing is near within this, or if it is one of the NEAREST within NEAREST_M
NEAREST = 12
NEAREST_M = 1500
IN_SIGHT_M = 600  # for a name that one word stands for: "Eiffel", "Ashmolean"
AMBIGUOUS_REACH_M = 1000  # for a name that many things share, such as "St Mary's Church"
HALF_TRUST_M = 300
STEP_M = 100  # where entries are few they are large things, so rank counts for more than distance
FAR_TRUST = 0.35
MIN_SCORE = 0.15
HINT_WEIGHT = 0.8  # of all hints together

# Trust in a name that only captions give, by its form, beside 1 for a gazetteer entry on the spot.
WITH_KIND = 0.7  # "Heron Library"
SEVERAL_WORDS = 0.4  # "Radcliffe Camera"
DOUBTFUL = 0.25  # one word, a street, or a word beside a town's name
UNCAPITALISED = 0.14  # "heron library" needs two photographers, because "old library" looks the same


@dataclass(frozen=True, kw_only=True)
class Witness:
    """What a matching photo says. A hint was only taken at the same spot: it backs a name, but proposes none."""

    title: str = ""
    tags: tuple[str, ...] = ()
    author: str = ""
    weight: float = 1.0
    hint: bool = False

    @cached_property
    def caption(self) -> Caption:
        return Caption(self.title, self.tags)

    @property
    def photographer(self) -> object:
        """A key for who took it. With no author, photos captioned in one batch count as one person's."""
        return self.author.casefold() or (self.title.rstrip("0123456789 ()-_"), self.tags)


def panel(witnesses: Sequence[Witness], size: int) -> list[Witness]:
    """Up to `size` witnesses that have a caption. Photographers take turns, so that none crowds out the rest."""
    turns: dict[object, Iterator[int]] = defaultdict(count)
    speaking = (witness for witness in witnesses if witness.title or witness.tags)
    return sorted(speaking, key=lambda witness: next(turns[witness.photographer]))[:size]


class Tally(NamedTuple):
    sights: list[tuple[Subject, float]]  # with their scores, best first
    areas: list[Subject]  # the towns and divisions that the captions mention
    echoes: set[Subject]  # sights after the first whose names only repeat what is said of something else


def vote(witnesses: Sequence[Witness], subjects: Sequence[Subject]) -> Tally:
    """`subjects` are nearest first."""
    near = _near(subjects)
    candidates = _candidates(witnesses, subjects, near)
    towns = find_towns(subjects, candidates)
    solitary = _solitary(subjects)
    mentions = {}
    for subject in candidates:
        is_near = subject in near and subject.nature is Nature.SIGHT
        if found := _mentions(subject, witnesses, set() if subject is solitary else towns, near=is_near):
            mentions[subject] = found
    areas = [subject for subject in mentions if subject.nature is Nature.AREA]
    ranks = {subject: rank for rank, subject in enumerate(subjects, 1)}
    trust = {subject: _trust(subject, ranks[subject]) for subject in mentions if subject.nature is Nature.SIGHT}
    for name, prior in unlisted_names([witness.caption for witness in witnesses], mentions, towns):
        unlisted = Subject([], [name], Nature.SIGHT, 0.0)
        mentions[unlisted] = _mentions(unlisted, witnesses, towns, near=True)
        trust[unlisted] = prior
    of_sights = {subject: mentions[subject] for subject in trust}
    scores = [(subject, trust[subject] * _support(subject, of_sights, witnesses)) for subject in trust]
    sights = sorted((pair for pair in scores if pair[1] >= MIN_SCORE), key=lambda pair: -pair[1])
    return Tally(sights, areas, _echoes([subject for subject, _ in sights], areas, mentions, witnesses))


def _echoes(
    sights: list[Subject],
    areas: list[Subject],
    mentions: Mapping[Subject, Mapping[int, Mention]],
    witnesses: Sequence[Witness],
) -> set[Subject]:
    """A caption "The Panthéon" is not also about the Place du Panthéon, nor "in Bath Spa" about Bath Spa station."""
    taken: set[tuple[int, int]] = set()  # the words that are spoken for, by witness and slot
    echoes = set()
    for subject in [*areas, *sights]:
        is_stop = "station" in subject.name.keys
        own = {
            (index, slot)
            for index, found in mentions[subject].items()
            if not is_stop or "station" in witnesses[index].caption.places
            for slot in found.slots
        }
        if own <= taken and subject in sights[1:]:
            echoes.add(subject)
        taken |= own
    return echoes


def _near(subjects: Sequence[Subject]) -> set[Subject]:
    sights = [subject for subject in subjects if subject.nature is Nature.SIGHT]
    near = {s for rank, s in enumerate(sights) if s.distance_m < (NEAREST_M if rank < NEAREST else NEAR_M)}
    return near | {s for s in sights if s.distance_m < IN_SIGHT_M and s.name.has_kind and len(s.name.keys) == 2}


def _solitary(subjects: Sequence[Subject]) -> Subject | None:
    """A sight on the spot, out of town and with nothing else around: there the town's name can only mean it."""
    around = [subject for subject in subjects if subject.distance_m < NEAREST_M and subject.nature is not Nature.TOPIC]
    return around[0] if len(around) == 1 and around[0].distance_m < NEAR_M and around[0].name.has_kind else None


def _candidates(witnesses: Sequence[Witness], subjects: Sequence[Subject], near: Set[Subject]) -> list[Subject]:
    """A quick pass that leaves out the subjects that no caption can be mentioning."""
    keys = {key for witness in witnesses for key in witness.caption.places}
    stems = {key[:3] for key in keys}
    joined = " ".join(plain for witness in witnesses for _, plain in witness.caption.joined)

    def is_possible(name: Name, is_near: bool) -> bool:
        if keys.issuperset(name.keys) or (name.words[0].plain in joined and name.words[-1].plain in joined):
            return True
        return is_near and any(word.key[:3] in stems for word in name.words)

    return [
        subject
        for subject in subjects
        if subject.nature is not Nature.TOPIC
        and _is_in_reach(subject)
        and any(is_possible(name, subject in near and name is subject.name) for name in subject.names)
    ]


def _is_in_reach(subject: Subject) -> bool:
    name = subject.name
    if subject.distance_m < AMBIGUOUS_REACH_M or not name.has_kind:
        return True
    return not name.qualifier and subject.article is not None and any(w.part is Part.PROPER for w in name.words)


def _mentions(subject: Subject, witnesses: Sequence[Witness], towns: Set[str], *, near: bool) -> dict[int, Mention]:
    """By the witness's index."""
    names = subject.names
    if subject.nature is Nature.SIGHT:  # a hotel, or a university for short, may go by its town's name
        own = subject.name if subject.article else None
        names = [name for name in names if name is own or name.has_kind or " ".join(name.keys) not in towns]
    best: dict[int, Mention] = {}
    for index, witness in enumerate(witnesses):
        for name in names:
            found = mention(name, witness.caption, towns, near=near and name is subject.name)
            if found and (index not in best or found.strength > best[index].strength):
                best[index] = found
    return best


def _trust(subject: Subject, rank: int) -> float:
    """Nearer is likelier, and so is a whole that its parts are named after."""
    distance_m = min(subject.distance_m, rank * STEP_M)
    nearness = FAR_TRUST + (1 - FAR_TRUST) / (1 + distance_m / HALF_TRUST_M)
    is_generic = not any(word.part is Part.PROPER for word in subject.name.words)
    fame = 1 + 0.05 * min(subject.parts, 5) if not is_generic else 0.7
    return nearness * fame * (1 if subject.article else 0.9)


def _support(subject: Subject, mentions: dict[Subject, dict[int, Mention]], witnesses: Sequence[Witness]) -> float:
    """Each photographer counts once, by their best mention. Further photos only break ties."""
    votes: dict[bool, dict[object, float]] = {False: defaultdict(float), True: defaultdict(float)}
    for index, found in mentions[subject].items():
        witness = witnesses[index]
        rivals = [theirs[index] for other, theirs in mentions.items() if other.entries and index in theirs]
        value = witness.weight * found.strength * _prominence(subject, found, witness.caption, rivals)
        votes[witness.hint][witness.photographer] = max(votes[witness.hint][witness.photographer], value)
    if not votes[False]:
        return 0
    hinting = {witness.photographer for witness in witnesses if witness.hint}
    hints = HINT_WEIGHT * sum(votes[True].values()) / max(len(hinting), 2)
    return (sum(votes[False].values()) + hints) * (1 + 0.05 * len(mentions[subject]) / len(witnesses))


def _prominence(subject: Subject, found: Mention, caption: Caption, rivals: list[Mention]) -> float:
    """Less for words that give the viewpoint or the address, or that a better mention uses."""
    if not found.slots:
        return 0
    first = caption.slots[min(found.slots)]
    is_bare = len(found.slots) == 1 and not subject.is_surely_a_sight and not subject.parts  # perhaps a village
    value = 0.6 if first.setting else 1.0
    if first.address:
        value *= 0.6 if is_bare else 0.9
    if any(found.slots < rival.slots and rival.strength >= SCATTERED for rival in rivals):
        return value * (0.4 if is_bare else 0.6)
    stronger = [rival.slots for rival in rivals if rival.strength > found.strength]
    if any(slots == found.slots or (len(slots) > 1 and slots & found.slots) for slots in stronger):
        return value * 0.6
    if is_bare and subject.distance_m > NEAR_M and caption.qualifies_next_word(max(found.slots)):
        return value * 0.3  # "Carnac megaliths"
    return value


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
            if trust := _trust_by_form(phrase, name, caption, towns):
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


def _trust_by_form(phrase: Phrase, name: Name, caption: Caption, towns: Set[str]) -> float:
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

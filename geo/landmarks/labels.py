"""Names for the collection's landmarks: one for curators, and one for visitors from public photos alone.

A curator's name wins over whatever the captions suggest.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from hashlib import blake2b

from django.db.models import F, QuerySet

from geo.landmarks.clusters.scope import changed_landmarks
from geo.models import Landmark, LandmarkEdit, LandmarkLabel
from geo.places.gazetteer.entries import Entry, geonames_url, wiki_title
from geo.places.naming.names import Naming, name_place
from geo.places.naming.references import LandmarkName, Reference, reference_to
from geo.places.naming.voting import Witness, panel
from geo.places.naming.words import run_together, words
from search.collection.words import replace_names
from search.common.chunks import id_list
from search.common.geometry import Position
from search.common.progress import Progress, no_progress
from search.models import Photo, PhotoName, Revision, changing_collection, collection_lock

MOST_WITNESSES = 40
MOST_SEARCH_WORDS = 10
MOST_FOUND = 200


def as_edited(naming: Naming, edit: LandmarkEdit | None, position: Position | None) -> Naming:
    if edit is None or edit.name is None:
        return naming
    return led_by(naming, name_in(edit), position, former=edit.former_names)


def name_in(said: LandmarkEdit | LandmarkLabel) -> LandmarkName:
    return LandmarkName(name=said.name or "", wikipedia=said.wikipedia or None, geonames_id=said.geonames_id)


def led_by(naming: Naming, first: LandmarkName, position: Position | None, *, former: Collection[str] = ()) -> Naming:
    """With this name and its links first, and without the `former` ones. An empty name leaves it with none."""
    dropped = {*former, first.name}
    wrong = [each for each in naming.landmarks if each.name in dropped]
    wrong_urls = {each.wikipedia for each in wrong} | {geonames_url(each.geonames_id) for each in wrong}
    wikipedia, geonames = first.wikipedia, geonames_url(first.geonames_id)

    def linked(references: list[Reference], url: str | None) -> list[Reference]:
        others = [each for each in references if each.url != url and each.url not in wrong_urls]
        known = [each for each in references + naming.nearby if each.url == url]
        if url and position and not known:
            entry = Entry(wiki_title(url) or first.name, *position, wiki="en" if url == wikipedia else "")
            known = [replace(reference_to(entry), url=url)]
        return known[:1] + others

    given = [first] if first.name else []
    return replace(
        naming,
        landmarks=given and given + [each for each in naming.landmarks if each not in wrong],
        suggested_tags=[each.name for each in given] + [tag for tag in naming.suggested_tags if tag not in dropped],
        articles=linked(naming.articles, wikipedia),
        geonames=linked(naming.geonames, geonames),
        nearby=[each for each in naming.nearby if each.url not in (wikipedia, geonames)],
    )


def describe_landmark(landmark: Landmark, *, public_only: bool) -> Naming:
    """The landmark's names, tags, articles and neighbours, worked out afresh."""
    captions = landmark.visible_photos(public_only).order_by("pk").values_list("title", "tags", "author")
    edit = _edits().filter(pk=landmark.pk).first()
    return _name(landmark, [_witness(*caption) for caption in captions], edit)


def labels_of(landmarks: Iterable[Landmark], *, public_only: bool) -> dict[int, LandmarkLabel]:
    """The stored labels, by id, of landmarks from `Landmark.objects.visible(public_only)`. A name may be empty."""
    counts = {landmark.pk: landmark.photo_count for landmark in landmarks}
    labels = LandmarkLabel.objects.filter(landmark__in=counts, public_only=public_only)
    # Fewer photos than it was named from: one that gave the name may have turned private since.
    return {label.landmark_id: label for label in labels if label.photo_count <= counts[label.landmark_id]}


def search_landmarks(text: str, *, public_only: bool) -> list[Landmark]:
    """The most photographed whose names or tags hold every word of `text`, whatever the accents and spacing."""
    labels = LandmarkLabel.objects.filter(public_only=public_only)
    for word in [word for word in words(text) if word.is_content][:MOST_SEARCH_WORDS]:
        labels = labels.filter(search_text__contains=word.plain)
    # Adding 0 keeps the database from reading the table in its index's order, which is slower for a rare word.
    largest = labels.order_by((F("photo_count") + 0).desc(), "landmark").values("landmark")[:MOST_FOUND]
    found = list(Landmark.objects.visible(public_only).filter(pk__in=largest))
    current = labels_of(found, public_only=public_only)
    return [landmark for landmark in found if landmark.pk in current]


def name_changed_landmarks(progress: Progress = no_progress) -> None:
    with changed_landmarks("names") as changed:
        if changed is None or changed:
            name_landmarks(progress, only=changed)


def name_landmarks(
    progress: Progress = no_progress, *, gazetteer_changed: bool = False, only: Collection[int] | None = None
) -> None:
    """Brings the stored labels up to date: all, or those of `only` these landmarks."""
    chosen = Landmark.objects.all() if only is None else Landmark.objects.filter(pk__in=only)
    edits = {edit.pk: edit for edit in _edits().filter(landmark__in=chosen)}
    for public_only in (False, True):
        stored = LandmarkLabel.objects.filter(public_only=public_only, landmark__in=chosen)
        fingerprints = {} if gazetteer_changed else dict(stored.values_list("landmark", "fingerprint"))
        landmarks = list(chosen.visible(public_only).only("iconic__id", "anchor__latitude", "anchor__longitude"))
        witnesses = _witnesses(chosen, public_only)
        labels = []
        for done, landmark in enumerate(landmarks):
            edit = edits.get(landmark.pk)
            said = edit and (edit.name, edit.wikipedia, edit.geonames_id)
            fingerprint = blake2b(repr((landmark.position, witnesses[landmark.pk], said)).encode(), digest_size=16)
            if fingerprints.get(landmark.pk) != fingerprint.hexdigest():
                progress("Naming landmarks", done, len(landmarks))
                labels.append(_label(landmark, witnesses[landmark.pk], edit, public_only, fingerprint.hexdigest()))
        _save(labels)
    name_photos(only)


@collection_lock()
def name_photos(only: Collection[int] | None = None) -> None:
    """Lets word search find photos by the names of their landmarks: all, or `only` these, which may have gone."""
    chosen = Landmark.objects.all() if only is None else Landmark.objects.filter(pk__in=only)
    wanted = set()
    for public_only in (False, True):
        shown = chosen.visible(public_only).select_related(None).only("pk")
        names = {pk: label.name for pk, label in labels_of(shown, public_only=public_only).items() if label.name}
        members = Photo.objects.visible(public_only).filter(landmarks__in=id_list(names))
        wanted |= {(photo, pk, public_only, names[pk]) for photo, pk in members.values_list("pk", "landmarks")}
    replace_names(PhotoName.objects.all() if only is None else PhotoName.objects.filter(group__in=only), wanted)


def _edits() -> QuerySet[LandmarkEdit]:
    return LandmarkEdit.objects.filter(name__isnull=False).defer("parts", "excluded")


def _witnesses(landmarks: QuerySet[Landmark], public_only: bool) -> dict[int, list[Witness]]:
    members = Photo.objects.visible(public_only).filter(landmarks__in=landmarks).order_by("pk")
    witnesses = defaultdict(list)
    for landmark_id, title, tags, author in members.values_list("landmarks", "title", "tags", "author"):
        witnesses[landmark_id].append(_witness(title, tags, author))
    return witnesses


def _witness(title: str, tags: list[str], author: str) -> Witness:
    return Witness(title=title, tags=tuple(tags), author=author)


def _name(landmark: Landmark, witnesses: list[Witness], edit: LandmarkEdit | None) -> Naming:
    return as_edited(name_place(panel(witnesses, MOST_WITNESSES), landmark.position), edit, landmark.position)


def _label(
    landmark: Landmark, witnesses: list[Witness], edit: LandmarkEdit | None, public_only: bool, fingerprint: str
) -> LandmarkLabel:
    naming = _name(landmark, witnesses, edit)
    tags = list(dict.fromkeys(naming.suggested_tags + naming.tags))
    label = LandmarkLabel(
        landmark=landmark,
        public_only=public_only,
        tags=tags,
        search_text=" ".join(map(run_together, tags)),
        photo_count=len(witnesses),
        fingerprint=fingerprint,
    )
    for first in naming.landmarks[:1]:
        label.name, label.wikipedia, label.geonames_id = first.name, first.wikipedia or "", first.geonames_id
    return label


def _save(labels: list[LandmarkLabel]) -> None:
    if not labels:
        return
    with changing_collection():
        named = Landmark.objects.filter(pk__in=id_list(label.landmark_id for label in labels))
        remaining = dict(named.values_list("pk", "iconic"))  # a refresh may have merged some meanwhile
        Revision.bump(remaining.values())  # so that the review queue hears of the new names
        LandmarkLabel.objects.bulk_create(
            [label for label in labels if label.landmark_id in remaining],
            update_conflicts=True,
            unique_fields=["landmark", "public_only"],
            update_fields=["name", "wikipedia", "geonames_id", "tags", "search_text", "photo_count", "fingerprint"],
        )


def current_name(landmark: Landmark) -> LandmarkName:
    """A curator's, or else the captions'. A public landmark's is from public captions, since visitors will see it."""
    edit = LandmarkEdit.objects.filter(pk=landmark.pk, name__isnull=False).first()
    said = edit or LandmarkLabel.objects.filter(landmark=landmark, public_only=landmark.public).first()
    return name_in(said) if said else LandmarkName(name="")

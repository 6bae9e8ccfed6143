"""Editing landmarks. Each edit takes effect at once, and is repeated after every clustering."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.forms import model_to_dict

from geo.landmarks.labels import current_name, name_landmarks, name_photos
from geo.landmarks.reconstruction.requesting import obstacle, request_model
from geo.models import Landmark, LandmarkEdit, LandmarkLabel, Merge, Proposal, Reconstruction, ViewCluster
from geo.places.naming.names import name_place
from geo.places.naming.references import LandmarkName
from geo.places.naming.voting import Witness
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import close
from search.common.errors import UnreadableInput
from search.models import Photo


def hidden_landmarks() -> QuerySet[Landmark]:
    """Each with its `name`, as `current_name` gives it."""
    labels = LandmarkLabel.objects.filter(landmark=OuterRef("pk"), public_only=OuterRef("public"))
    name = Coalesce("edit__name", Subquery(labels.values("name")))
    return Landmark.objects.filter(edit__hidden=True).annotate(name=name).order_by("-pk")


def entry_called(name: str, landmark: Landmark) -> LandmarkName | None:
    """What the gazetteer has by that name near the landmark."""
    found = name_place([Witness(title=name)], landmark.position).landmarks
    return next((each for each in found if each.wikipedia or each.geonames_id), None)


def confirm(draft: Draft, pk: int) -> str:
    landmark, edit = _open(draft, pk)
    if (name := current_name(landmark)).name:
        _set_name(landmark, edit, name)
    _apply(landmark, edit)
    return f"Confirmed {_called(landmark)}"


def rename(draft: Draft, pk: int, **given: Any) -> str:
    """`given` is any of name, wikipedia and geonames_id. An empty name says that the landmark has none.

    A new name that comes without links takes those of the gazetteer's entry for it, if there is one.
    """
    landmark, edit = _open(draft, pk)
    called, old = _called(landmark), current_name(landmark)
    if given.keys() == {"name"} and given["name"] != old.name and (entry := entry_called(given["name"], landmark)):
        given = vars(entry) | given
    new = LandmarkName(**vars(old) | given)
    if not new.name and (given.get("wikipedia") or given.get("geonames_id")):
        raise UnreadableInput("Give the landmark a name before linking it.")
    _set_name(landmark, edit, new if new.name else LandmarkName(name=""))
    _apply(landmark, edit)
    if not new.name:
        return f"Took away the name of {called}"
    return f"Set the links of {called}" if new.name == old.name else f"Renamed {called} to “{new.name}”"


def hide(draft: Draft, pk: int, hidden: bool) -> str:
    landmark, edit = _open(draft, pk)
    called, edit.hidden = _called(landmark), hidden
    _apply(landmark, edit)
    return f"Hid {called}" if hidden else f"Showed {called} again"


def cover(draft: Draft, pk: int, photo_id: int) -> str:
    landmark, edit = _open(draft, pk, members=[photo_id])
    if landmark.public and not Photo.objects.filter(pk=photo_id, public=True).exists():
        raise UnreadableInput("Visitors see this landmark, so its cover must be a public photo.")
    edit.cover_id = photo_id
    _apply(landmark, edit)
    return f"Chose the cover of {_called(landmark)}"


def take_out(draft: Draft, pk: int, photo_ids: Collection[int]) -> str:
    landmark, edit = _open(draft, pk, members=photo_ids)
    _exclude(landmark, edit, photo_ids)
    return f"Took {_counted(photo_ids)} out of {_called(landmark)}"


def split(draft: Draft, pk: int, photo_ids: Collection[int]) -> str:
    """The photos become a landmark of their own."""
    landmark, edit = _open(draft, pk, members=photo_ids)
    if len(photo_ids) < 2:
        raise UnreadableInput("A landmark needs two photos. Choose more to split off.")
    part = Landmark.objects.create(public=landmark.public)
    draft.touch(Subject.LANDMARK, {part.pk: None})
    _exclude(landmark, edit, photo_ids)
    ViewCluster.objects.filter(landmark=landmark, centre__in=photo_ids).update(landmark=part)
    rest = sorted(edit.pinned)
    _apply(part, LandmarkEdit(landmark=part, parts=[sorted(photo_ids)], excluded=rest, public=edit.public))
    return f"Split {_counted(photo_ids)} off {_called(landmark)}, as landmark {part.pk}"


def merge(draft: Draft, pk: int, other_id: int) -> str:
    """The other one goes. Its name is kept only if this one has none, and its 3D model waits for an undoing."""
    if pk == other_id:
        raise UnreadableInput("A landmark cannot be merged with itself.")
    (landmark, edit), (other, other_edit) = _open(draft, pk), _open(draft, other_id)
    summary = f"Merged {_called(other)} into {_called(landmark)}{', which is hidden' * edit.hidden}"
    name, other_name = current_name(landmark), current_name(other)
    # A private landmark's name is not published by the way.
    sayable = [
        each
        for each, of in ((name, landmark), (other_name, other))
        if of.public or not (landmark.public or other.public)
    ]
    edit.parts, edit.public = edit.parts + other_edit.parts, edit.public or other_edit.public
    edit.excluded = sorted({*edit.excluded, *other_edit.excluded} - edit.pinned)
    edit.name = None
    for kept in [each for each in sayable if each.name][:1]:
        edit.former_names = [*edit.former_names, *other_edit.former_names, other_name.name]
        _set_name(landmark, edit, kept)
    ViewCluster.objects.filter(landmark=other).update(landmark=landmark)
    had_model = other.reconstructions.filter(built=True).exists()
    other.reconstructions.update(landmark=None, merge=Merge.objects.create(gone_id=other_id, into_id=pk))
    _forget(other_id)
    _apply(landmark, edit)
    if had_model and not obstacle(landmark.photos.count()):
        request_model(landmark)
    return summary


def photos_returning(befores: Mapping[int, Any]) -> dict[int, int]:
    """Those that `put_back` is to give back to a landmark, each with the photo that it is a copy of, or itself."""
    edits = LandmarkEdit.objects.in_bulk(befores)
    return {
        photo_id: before.get("originals", {}).get(str(photo_id), photo_id)
        for pk, before in befores.items()
        if before
        for photo_id in LandmarkEdit(**before["edit"]).pinned - (edits[pk].pinned if pk in edits else set())
    }


def put_back(befores: Mapping[int, Any]) -> None:
    for pk, before in befores.items():
        if before is None:
            _forget(pk)
            continue
        landmark = Landmark.objects.filter(pk=pk).first() or Landmark.objects.create(pk=pk, public=False)
        ViewCluster.objects.filter(pk__in=before["views"]).update(landmark=landmark)
        Reconstruction.objects.filter(merge=pk).update(landmark=landmark, merge=None)
        Merge.objects.filter(pk=pk).delete()
        _apply(landmark, LandmarkEdit(pk=pk, **before["edit"]), before["iconic"], keep_edit=before["edited"])


def _open(draft: Draft, pk: int, *, members: Collection[int] = ()) -> tuple[Landmark, LandmarkEdit]:
    """The landmark, and its edit with today's photos pinned."""
    draft.check(Subject.LANDMARK, [pk])
    if (landmark := Landmark.objects.filter(pk=pk).first()) is None:
        raise Conflict("That landmark no longer exists. It may have been merged into another.")
    photos = set(landmark.photos.values_list("pk", flat=True))
    if strangers := set(members) - photos:
        raise Conflict(f"Photo {min(strangers)} is not in this landmark.")
    stored = LandmarkEdit.objects.filter(pk=pk).first()
    edit = stored or LandmarkEdit(landmark=landmark, parts=[[]], public=False)
    edit.public = edit.public or landmark.public
    edit.parts = [sorted(photos - edit.pinned | set(edit.parts[0])), *edit.parts[1:]]
    before = {
        "edited": stored is not None,
        "edit": model_to_dict(edit, exclude=["landmark"]),
        "iconic": landmark.iconic_id,
        "views": list(landmark.views.values_list("pk", flat=True)),
    }
    draft.touch(Subject.LANDMARK, {pk: before})
    close(draft, Proposal.objects.filter(landmark=landmark))
    return landmark, edit


def _apply(landmark: Landmark, edit: LandmarkEdit, iconic: int | None = None, *, keep_edit: bool = True) -> None:
    from geo.landmarks.clusters.graph import unlinked_graph
    from geo.landmarks.clusters.groups import edited_group, save_landmark

    edit.save()
    if not keep_edit:
        _drop_edit(edit.pk)
    graph = unlinked_graph(Photo.objects.filter(pk__in=edit.pinned))
    covers = [iconic, landmark.iconic_id, *landmark.views.values_list("centre", flat=True)]
    group = edited_group(edit, graph, views=[], covers=covers)
    save_landmark(landmark, group, set(landmark.photos.values_list("pk", flat=True)))
    name_landmarks(only=[landmark.pk])


def _set_name(landmark: Landmark, edit: LandmarkEdit, new: LandmarkName) -> None:
    former = {*edit.former_names, *landmark.labels.values_list("name", flat=True)}
    edit.former_names = sorted(former - {new.name, ""})
    edit.name, edit.wikipedia, edit.geonames_id = new.name, new.wikipedia or "", new.geonames_id


def _exclude(landmark: Landmark, edit: LandmarkEdit, photo_ids: Collection[int]) -> None:
    leaving = set(photo_ids)
    if landmark.photos.count() - len(leaving) < 2:
        raise UnreadableInput("A landmark needs two photos. Leave it more, or hide it instead.")
    edit.parts = [[pk for pk in part if pk not in leaving] for part in edit.parts]
    edit.excluded = sorted(leaving.union(edit.excluded))
    _apply(landmark, edit)


def _drop_edit(pk: int) -> None:
    for edit in LandmarkEdit.objects.filter(pk=pk):
        edit.delete()  # singly, which records its photos


def _forget(pk: int) -> None:
    _drop_edit(pk)
    Landmark.objects.filter(pk=pk).delete()
    name_photos([pk])


def _called(landmark: Landmark) -> str:
    return f"“{name}”" if (name := current_name(landmark).name) else f"landmark {landmark.pk}"


def _counted(photo_ids: Collection[int]) -> str:
    return "a photo" if len(photo_ids) == 1 else f"{len(photo_ids):,} photos"

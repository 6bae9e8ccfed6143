"""Proposals about landmarks: each is put to the curators once, as new or as doubtfully named."""

from collections import defaultdict
from math import log1p

from django.db.models import F, Q

from geo.models import Landmark, LandmarkLabel, Proposal
from geo.places.naming.words import run_together
from geo.review.proposals import MOST_MATCHES, match, propose
from search.common.chunks import in_chunks
from search.models import Photo, collection_lock

MIN_MENTIONS = 2
MIN_SHARE = 1 / 3  # of its photos whose captions hold the name
VALUES = {Proposal.Kind.NAME: 2.0, Proposal.Kind.LANDMARK: 1.0}
VALUE_OF_SIZE = 0.25  # for each e-fold of photos
MOST_ALTERNATIVES = 6


def propose_landmarks() -> bool:
    """Only those whose label has changed are looked at. Says whether the queue changed."""
    labels = LandmarkLabel.objects.filter(public_only=F("landmark__public"), landmark__edit=None)
    asked = dict(Proposal.objects.filter(landmark__isnull=False).values_list("landmark", "details__fingerprint"))
    stale = [pk for pk, fingerprint in labels.values_list("landmark", "fingerprint") if asked.get(pk) != fingerprint]
    changed = False
    for chunk in in_chunks(stale):
        members: dict[int, list[Photo]] = defaultdict(list)
        photos = Photo.objects.filter(Q(public=True) | Q(landmarks__public=False), landmarks__in=chunk)
        for photo in photos.annotate(landmark_id=F("landmarks")).only("title", "tags").order_by("pk"):
            members[photo.landmark_id].append(photo)
        with collection_lock():
            current = labels.filter(landmark__in=chunk).select_related("landmark")
            wanted = [_proposal(label.landmark, label, members[label.landmark_id]) for label in current]
            changed |= propose(wanted, replacing=Proposal.objects.filter(landmark__in=chunk))
    return changed


def _proposal(landmark: Landmark, label: LandmarkLabel, photos: list[Photo]) -> Proposal:
    name = run_together(label.name)
    mentions = sum(
        bool(name) and any(name in run_together(text) for text in [each.title, *each.tags]) for each in photos
    )
    doubtful = bool(label.name) and mentions < max(MIN_MENTIONS, MIN_SHARE * len(photos))
    kind = Proposal.Kind.NAME if doubtful else Proposal.Kind.LANDMARK
    shown = sorted(photos, key=lambda photo: photo.pk != landmark.iconic_id)[:MOST_MATCHES]
    return Proposal(
        kind=kind,
        question=f"landmark {landmark.pk}",
        value=VALUES[kind] * (1 if label.name else 0.25) + VALUE_OF_SIZE * log1p(len(photos)),
        landmark=landmark,
        details={
            "name": label.name,
            "wikipedia": label.wikipedia or None,
            "geonames_id": label.geonames_id,
            "alternatives": [tag for tag in label.tags if tag != label.name][:MOST_ALTERNATIVES],
            "mentions": mentions,
            "photo_count": len(photos),
            "matches": [match(photo.pk, None, True) for photo in shown],
            "fingerprint": label.fingerprint,
        },
    )

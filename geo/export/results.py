"""What each photo shows, how it came by its position, and what the queue still proposes for it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from geo.models import Change, LandmarkLabel, Proposal
from geo.review.decisions import standing_decisions
from search.collection.effective import Corrections, Placing
from search.common.chunks import id_list
from search.models import Photo, PositionSource

Kind = Proposal.Kind


class Results:
    """What concerns few photos is read once, so that the others cost no query."""

    def __init__(self) -> None:
        labels = LandmarkLabel.objects.filter(public_only=False).exclude(name="").exclude(landmark__edit__hidden=True)
        largest_last = labels.order_by("photo_count", "-landmark").values_list("landmark__photos", "name", "wikipedia")
        self._landmarks = {pk: (name, wikipedia) for pk, name, wikipedia in largest_last.iterator()}
        waiting = Proposal.objects.filter(kind__in=(Kind.POSITION, Kind.GEOTAG)).order_by()
        self._waiting = dict(waiting.values_list("photo", "kind"))

    def of(self, corrections: Mapping[int, Corrections]) -> dict[int, dict[str, Any]]:
        """The result columns that have a value, for those of these photos that have any."""
        found = {pk: _named(*self._landmarks[pk]) for pk in corrections if pk in self._landmarks}
        moved = {pk: said for pk, said in corrections.items() if "position" in said}
        signed = dict(_signed_in_history({pk: said for pk, said in moved.items() if "placing" not in said}))
        for pk, said in moved.items():
            placing = said.get("placing") or signed.get(pk, {})
            found[pk] = found.get(pk, {}) | _grounds(placing) | {"review": _verdict(said)}
        for pk in corrections:
            if self._waiting.get(pk) == Kind.GEOTAG:
                found.setdefault(pk, {})["review"] = "doubted"
        for pk, proposed in _proposed([pk for pk in corrections if self._waiting.get(pk) == Kind.POSITION]):
            found[pk] = found.get(pk, {}) | proposed
        matched = [values for values in found.values() if values.get("best_match_id")]
        matches = Photo.objects.only("name").in_bulk({values["best_match_id"] for values in matched})
        for values in matched:
            match = matches.get(values["best_match_id"])
            values["best_match"], values["best_match_id"] = (match.name, match.pk) if match else (None, None)
        return found


def _named(name: str, wikipedia: str | None) -> dict[str, Any]:
    return {"landmark": name, "wikipedia": wikipedia or None} if name else {}


def _grounds(placing: Placing) -> dict[str, Any]:
    radius_m, confidence, at = placing.get("radius_m"), placing.get("confidence"), placing.get("at")
    return _named(placing.get("name", ""), placing.get("wikipedia")) | {
        "radius_m": radius_m and round(radius_m),
        "confidence": confidence and round(confidence, 3),
        "best_match_id": placing.get("best_match"),
        "decided_by": placing.get("by"),
        "decided_at": at and datetime.fromisoformat(at).isoformat(timespec="seconds"),
    }


def _verdict(said: Corrections) -> str:
    if said["position"] is None:
        return "cleared"
    if said.get("position_source") != PositionSource.ESTIMATE:
        return "placed by hand"
    return "accepted in bulk" if said.get("placing", {}).get("in_bulk") else "accepted"


def _signed_in_history(moved: Mapping[int, Corrections]) -> Iterator[tuple[int, Placing]]:
    """For a position that was cleared, or given in version 0.1.0. A photo's last decision comes last."""
    if not moved:
        return
    changes = Change.objects.filter(subject=Change.Subject.PHOTO, key__in=moved, decision__in=standing_decisions())
    rows = changes.order_by("decision").values_list("key", "before", "decision__username", "decision__made_at")
    for pk, before, username, made_at in rows:
        if (before or {}).get("position", "the file's") != moved[pk]["position"]:
            yield pk, Placing(by=username, at=made_at.isoformat())


def _proposed(photo_ids: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    """As the queue shows them."""
    if not photo_ids:
        return
    from geo.review.candidates import candidates_of, witnesses_of  # slow to load, as it brings the whole engine

    proposals = list(Proposal.objects.filter(kind=Kind.POSITION, photo__in=id_list(photo_ids)))
    for proposal, candidates in zip(proposals, candidates_of(proposals, witnesses_of(proposals)), strict=True):
        if proposal.photo_id and candidates and candidates[0].verified:
            latitude, longitude = candidates[0].location.position
            where = {"review": "proposed", "proposed_latitude": latitude, "proposed_longitude": longitude}
            yield proposal.photo_id, _grounds(candidates[0].placing()) | where

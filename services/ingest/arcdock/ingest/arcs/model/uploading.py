"""What an upload does to an ARC: new, changed or unchanged."""

from datetime import datetime, timedelta
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.history import ERASED
from arcdock.contracts.submission import Outcome, Source
from arcdock.ingest.arcs.model.arc import (
    Arc,
    ArcStatus,
    Erasure,
    EventType,
    Mark,
    Origin,
    Sync,
    SyncState,
    key_of,
)
from arcdock.ingest.arcs.model.removing import returned
from arcdock.ingest.arcs.model.revising import Content, revised
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import (
    ArcdockError,
    DuplicateArcError,
    InvalidError,
    NotFoundError,
    UnavailableError,
)
from arcdock.kernel.ids import arc_id_of

# Uploads that arrive this close together are a race, which either may win.
_SIMULTANEOUS = timedelta(milliseconds=100)
# No request lives this long, so a stored upload that is this much later had a wrong clock.
_IMPOSSIBLE_LEAD = timedelta(hours=1)
# An erased ARC's sender is told to retry for this long. If the repository's removal takes longer,
# it needs an operator, and the upload is refused.
_REMOVAL_TAKES = timedelta(seconds=30)
_OUTCOME_OF_EVENT = {EventType.ARC_CREATED: Outcome.NEW, EventType.ARC_UPDATED: Outcome.CHANGED}


class HarvestContext(Struct, frozen=True):
    harvest_id: str
    # The client is repeating the upload after a lost reply, so it is no duplicate.
    retrying: bool = False
    # Harvests whose reports are stored, so that their marks can be dropped.
    reported: frozenset[str] = frozenset()
    client_id: str | None = None


class Accepted(Struct, frozen=True):
    arc: Arc
    outcome: Outcome
    at: datetime
    # This upload made a revision or restored the ARC, so others must hear of it.
    is_news: bool


class OldFingerprintError(UnavailableError):
    """The stored fingerprint follows another rule, and cannot be compared."""

    def __init__(self, stored_size: int) -> None:
        super().__init__("The service is being upgraded. Try again shortly.")
        self.stored_size = stored_size


class SendAgainError(UnavailableError):
    """This one upload is neither taken nor rejected, and should be sent again. It is no outage."""


def lost_race() -> SendAgainError:
    return SendAgainError("Another upload of this ARC came at the same time. Send this one again.")


class CrateNeededError(NotFoundError):
    """Only a digest was sent, and the ARC has other content by now."""


class Upload(Struct, frozen=True):
    rdi: str
    identifier: str
    # None says that the ARC was seen and is unchanged.
    content: Content | None
    at: datetime
    harvest: HarvestContext | None = None
    source: Source | None = None
    # When the upload reached arcdock, if that was before `at`.
    received: datetime | None = None
    client_id: str | None = None
    # In a cluster, the upload must be confirmed by a second write (see confirming.py).
    tentative: bool = False
    writer: int = 0

    @property
    def arc_id(self) -> str:
        return arc_id_of(self.identifier, self.rdi)

    @property
    def size(self) -> int:
        return len(self.content.utf8) if self.content else 0

    def apply(self, stored: Arc | None) -> Edit[Arc, Accepted]:
        if stored and stored.erasure and stored.status is ArcStatus.ERASED:
            self._require_allowed(stored.erasure)
        elif stored and self.content and stored.fingerprint.rule != self.content.fingerprint.rule:
            raise OldFingerprintError(stored.size)
        if stored and self._shares_its_time_with_a_rival(stored):
            raise lost_race()
        if stored and (earlier := self._earlier_outcome(stored)):
            arc = replace(stored, last_seen=max(stored.last_seen, self.at))
            return Edit(Accepted(arc, earlier, self.at, stored.last_changed == self.at), arc)
        arc, outcome = self._with_content(stored)
        if outcome is not Outcome.UNCHANGED and not self.size:
            raise CrateNeededError("This content is not stored; send its crate.")
        was_gone = arc.status is not ArcStatus.ACTIVE
        if was_gone:
            arc = returned(arc, self.harvest.harvest_id if self.harvest else None, self.at)
        arc = self._seen(arc, outcome, stored)
        crate = self.content.utf8 if self.content and outcome is not Outcome.UNCHANGED else None
        return Edit(Accepted(arc, outcome, self.at, was_gone or crate is not None), arc, crate)

    def refuse(self, fault: ArcdockError, stored: Arc | None) -> NoReturn:
        """Raises the fault of an invalid crate, or the erasure's refusal if the ARC is blocked."""
        if stored and stored.erasure and not stored.erasure.allowed:
            self._require_allowed(stored.erasure)
        raise fault

    def apply_across_rules(self, renewed: Arc | None, stored: Arc | None) -> Edit[Arc, Accepted]:
        """Like `apply`, after an OldFingerprintError. `renewed` is the ARC under today's rule."""
        if stored and renewed and stored.last_changed == renewed.last_changed:
            first, today = stored.fingerprint.hash, renewed.fingerprint.hash
            kept = replace(renewed.fingerprint, hash=first)
            stored = replace(stored, fingerprint=kept, rehash=None if today == first else today)
        return self.apply(stored)

    @property
    def _arrival(self) -> datetime:
        return min(self.received or self.at, self.at)

    def _require_allowed(self, erasure: Erasure) -> None:
        if not erasure.allowed:
            text = "This ARC was erased. It is refused until an operator allows it again"
            raise InvalidError.at(type=ERASED, msg=text)
        if not erasure.removed:
            text = "This ARC was erased, and is taken again once its repository has been removed"
            if self.at < erasure.at + _REMOVAL_TAKES:
                raise SendAgainError(f"{text}.")
            raise InvalidError.at(type=ERASED, msg=text)

    def _is_overtaken(self, stored: Arc) -> bool:
        """Whether a later upload was stored first. This one's client may have given up on it."""
        lead = (stored.last_received or self._arrival) - self._arrival
        return _SIMULTANEOUS < lead < _IMPOSSIBLE_LEAD

    def _shares_its_time_with_a_rival(self, stored: Arc) -> bool:
        """Whether another replica made a revision in the same microsecond. A revision is known by
        its time, so this upload would take that one for its own."""
        return stored.last_changed >= self.at and any(
            one.at == self.at and one.origin.writer != self.writer for one in stored.revisions
        )

    def _earlier_outcome(self, stored: Arc) -> Outcome | None:
        """What this upload did the first time, if it is a repetition."""
        if self.harvest and (mark := stored.marks.get(self.harvest.harvest_id)):
            marked = stored.content_hash if mark.hash == stored.fingerprint.hash else mark.hash
            same = self.content is None or self.content.fingerprint.hash == marked
            if not (same and (self.harvest.retrying or mark.at == self.at)):
                raise DuplicateArcError(
                    "This ARC was already sent in this harvest; the first stays."
                )
            return mark.outcome
        if stored.last_changed >= self.at and self.harvest is None:
            # The store runs this again when the reply to its write was lost.
            for event in stored.events:
                if event.timestamp == self.at and event.type in _OUTCOME_OF_EVENT:
                    return _OUTCOME_OF_EVENT[event.type]
        return None

    def _with_content(self, stored: Arc | None) -> tuple[Arc, Outcome]:
        content = self.content
        harvest_id = self.harvest.harvest_id if self.harvest else None
        origin = Origin(harvest_id, self.client_id, tentative=self.tentative, writer=self.writer)
        if stored is None or stored.status is ArcStatus.ERASED:
            if content is None:
                raise NotFoundError("No ARC with this identifier is stored; send its crate.")
            arc = first_revision(self.rdi, content, self.at)
            arc = replace(arc, first_harvest_id=harvest_id, last_changed_harvest_id=harvest_id)
            arc = _after_erasure(arc, stored) if stored else arc
            arc = replace(arc, origin=replace(origin, number=arc.revision))
            arc = arc.noting(EventType.ARC_CREATED, "First received", self.at)
            return arc.pending(self.at), Outcome.NEW
        if content is None:
            return stored, Outcome.UNCHANGED
        if content.fingerprint.hash == stored.content_hash:
            known_by = replace(stored.fingerprint, text=content.fingerprint.text)
            return replace(stored, fingerprint=known_by), Outcome.UNCHANGED
        if content.is_among(stored.blocked):
            raise InvalidError.at(
                type="reverted",
                msg="An operator has reverted this very content. Correct it, or have it allowed",
            )
        if self._is_overtaken(stored):
            raise SendAgainError(
                "A later upload of this ARC was stored first. Send this one again to replace it."
            )
        return revised(stored, content, self.at, origin), Outcome.CHANGED

    def _seen(self, arc: Arc, outcome: Outcome, stored: Arc | None) -> Arc:
        # A source's ETag and date hold only for the content that came with them.
        kept = arc.source if outcome is Outcome.UNCHANGED else arc.source and Source(arc.source.url)
        arc = replace(
            arc,
            last_seen=max(arc.last_seen, self.at),
            last_received=max(arc.last_received or self._arrival, self._arrival),
            source=self.source or kept,
        )
        if self.harvest is None:
            return arc
        marks = {id: mark for id, mark in arc.marks.items() if id not in self.harvest.reported}
        mark = Mark(outcome, arc.content_hash, self.at, self.tentative)
        filled = arc.fingerprint.filled
        if stored and arc.past and (had := stored.fingerprint.filled) != filled:
            mark = replace(mark, had=had, lost=tuple(name for name in had if name not in filled))
            earlier = {name: id for name, id in arc.lost.items() if name not in filled}
            arc = replace(arc, lost=earlier | dict.fromkeys(mark.lost, self.harvest.harvest_id))
        marks[self.harvest.harvest_id] = mark
        return replace(arc, marks=marks, last_harvest_id=self.harvest.harvest_id)


def first_revision(rdi: str, content: Content, at: datetime) -> Arc:
    return Arc(
        rdi=rdi,
        identifier=content.identifier,
        name=content.name,
        revision=1,
        fingerprint=content.fingerprint,
        size=len(content.utf8),
        status=ArcStatus.ACTIVE,
        first_seen=at,
        last_seen=at,
        last_changed=at,
        sync=Sync(SyncState.UNVERIFIED),
    )


def _after_erasure(first: Arc, erased: Arc) -> Arc:
    """A returning ARC's revisions and tickets count on, so that late work cannot pass for new."""
    return replace(
        first,
        revision=erased.revision + 1,
        attachment=key_of(first.last_changed),
        sync=replace(first.sync, ticket=erased.sync.ticket),
        marks=erased.marks,
        discarded=erased.discarded,
        erasure=erased.erasure and replace(erased.erasure, ticket=erased.sync.ticket),
    )

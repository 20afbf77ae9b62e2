"""What an upload does to an ARC: new, changed or unchanged."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from arcdock.crate.fingerprint import Fingerprint, fingerprint
from arcdock.crate.payload import read_crate
from arcdock.crate.text import as_utf8
from arcdock.ingest.model.arc import Arc, ArcStatus, EventType, Mark, Sync, SyncState
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import DuplicateArcError, InvalidError, NotFoundError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.submission import Outcome, Source

_NAME_LENGTH = 500
_CHANGES_NAMED = 10
# Uploads that arrive this close together are a race, which either may win.
_SIMULTANEOUS = timedelta(milliseconds=100)
# No request lives this long, so such a lead comes from a clock that was wrong.
_IMPOSSIBLE_LEAD = timedelta(hours=1)
_OUTCOME_OF_EVENT = {EventType.ARC_CREATED: Outcome.NEW, EventType.ARC_UPDATED: Outcome.CHANGED}


class Content(Struct, frozen=True):
    """A valid crate, and the little that ingest keeps of its graph."""

    utf8: bytes
    identifier: str
    name: str | None
    fingerprint: Fingerprint

    @classmethod
    def of(cls, data: bytes) -> "Content":
        if not data:
            raise InvalidError.at(type="missing", msg="Field required")
        utf8 = as_utf8(data)
        crate = read_crate(utf8)
        name = crate.name
        return cls(utf8, crate.identifier, name and name[:_NAME_LENGTH], fingerprint(crate))


class HarvestContext(Struct, frozen=True):
    harvest_id: str
    # The client sends an upload again after a lost reply.
    retrying: bool = False
    # Harvests whose marks are no longer needed.
    reported: frozenset[str] = frozenset()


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
    """It concerns this upload alone, which is neither taken nor rejected."""


class Upload(Struct, frozen=True):
    rdi: str
    identifier: str
    # None says that the ARC was seen and is unchanged.
    content: Content | None
    at: datetime
    harvest: HarvestContext | None = None
    source: Source | None = None
    # When it reached arcdock, if that was before `at`.
    received: datetime | None = None

    @property
    def arc_id(self) -> str:
        return arc_id_of(self.identifier, self.rdi)

    @property
    def size(self) -> int:
        return len(self.content.utf8) if self.content else 0

    def apply(self, stored: Arc | None) -> Edit[Arc, Accepted]:
        if stored and self.content and stored.fingerprint.rule != self.content.fingerprint.rule:
            raise OldFingerprintError(stored.size)
        if stored and (earlier := self._earlier_outcome(stored)):
            arc = replace(stored, last_seen=max(stored.last_seen, self.at))
            return Edit(Accepted(arc, earlier, self.at, stored.last_changed == self.at), arc)
        arc, outcome = self._with_content(stored)
        was_gone = arc.status is not ArcStatus.ACTIVE
        arc = self._seen(self._restored(arc) if was_gone else arc, outcome)
        crate = self.content.utf8 if self.content and outcome is not Outcome.UNCHANGED else None
        return Edit(Accepted(arc, outcome, self.at, was_gone or crate is not None), arc, crate)

    def apply_across_rules(self, renewed: Arc | None, stored: Arc | None) -> Edit[Arc, Accepted]:
        """`renewed` is the stored ARC, fingerprinted by today's rule."""
        if stored and renewed and stored.last_changed == renewed.last_changed:
            first, today = stored.fingerprint.hash, renewed.fingerprint.hash
            kept = replace(renewed.fingerprint, hash=first)
            stored = replace(stored, fingerprint=kept, rehash=None if today == first else today)
        return self.apply(stored)

    @property
    def _arrival(self) -> datetime:
        return min(self.received or self.at, self.at)

    def _is_overtaken(self, stored: Arc) -> bool:
        """Its client may have given it up, and sent the content that is stored now."""
        lead = (stored.last_received or self._arrival) - self._arrival
        return _SIMULTANEOUS < lead < _IMPOSSIBLE_LEAD

    def _earlier_outcome(self, stored: Arc) -> Outcome | None:
        """What this upload did the first time, if it is a repetition."""
        if self.harvest and (mark := stored.marks.get(self.harvest.harvest_id)):
            marked = stored.content_hash if mark.hash == stored.fingerprint.hash else mark.hash
            same = self.content is None or self.content.fingerprint.hash == marked
            if not (same and (self.harvest.retrying or mark.at == self.at)):
                raise DuplicateArcError(
                    "This ARC was already sent in this harvest; the first stays."
                )
            if mark.contested and not self.harvest.retrying:
                raise SendAgainError("This ARC was sent twice at once, and may have been stored.")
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
        if stored is None:
            if content is None:
                raise NotFoundError("No ARC with this identifier is stored; send its crate.")
            arc = first_revision(self.rdi, content, self.at)
            arc = replace(arc, first_harvest_id=harvest_id, last_changed_harvest_id=harvest_id)
            arc = arc.noting(EventType.ARC_CREATED, "First received", self.at)
            return arc.pending(self.at), Outcome.NEW
        if content is None or content.fingerprint.hash == stored.content_hash:
            return stored, Outcome.UNCHANGED
        if self._is_overtaken(stored):
            raise SendAgainError(
                "A later upload of this ARC was stored first. Send this one again to replace it."
            )
        changes = _named(content.fingerprint.differences(stored.fingerprint))
        arc = replace(
            stored,
            name=content.name,
            revision=stored.revision + 1,
            fingerprint=content.fingerprint,
            rehash=None,
            size=len(content.utf8),
            changes=changes,
            last_changed=self.at,
            last_changed_harvest_id=harvest_id or stored.last_changed_harvest_id,
        )
        arc = arc.noting(EventType.ARC_UPDATED, f"Changed: {changes}", self.at)
        return arc.pending(self.at), Outcome.CHANGED

    def _restored(self, arc: Arc) -> Arc:
        if arc.status is ArcStatus.DELETED:
            arc = arc.owing(self.at)
        arc = replace(arc, status=ArcStatus.ACTIVE, missing_since=None)
        return arc.noting(EventType.ARC_RESTORED, "Received again", self.at)

    def _seen(self, arc: Arc, outcome: Outcome) -> Arc:
        # A source's validators vouch for the content that came with them, and for no other.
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
        marks[self.harvest.harvest_id] = Mark(outcome, arc.content_hash, self.at)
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


def _named(parts: list[str]) -> str:
    more = f" and {len(parts) - _CHANGES_NAMED} more" if len(parts) > _CHANGES_NAMED else ""
    return (", ".join(parts[:_CHANGES_NAMED]) or "content") + more

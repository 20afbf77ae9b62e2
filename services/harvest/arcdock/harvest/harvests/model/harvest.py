"""A harvest and its report. They are stored as they stand here."""

import hashlib
import uuid
from datetime import datetime
from enum import StrEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.causes import cause_named
from arcdock.contracts.history import Loss
from arcdock.kernel.errors import DuplicateArcError, Refusal
from arcdock.kernel.ids import arc_id_of, erased_identifier, is_erased
from arcdock.kernel.shares import are_many
from arcdock.kernel.words import counted

ERRORS_INLINE = 100
CAUSES_SHOWN = 20
MESSAGE_LENGTH = 1000
ERASED_MESSAGE = "The ARC has since been erased."


class HarvestStatus(StrEnum):
    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


ENDINGS = (HarvestStatus.COMPLETED, HarvestStatus.FAILED, HarvestStatus.CANCELLED)


class Section(StrEnum):
    """The parts of a report, those that need attention first."""

    REJECTED = "rejected"
    MISSING = "missing"
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


class ErrorType(StrEnum):
    DUPLICATE = "duplicate"
    SUBMISSION_FAILED = "submission_failed"


class Rejection(Struct, frozen=True):
    harvest_id: str
    identifier: str | None
    error_type: ErrorType
    cause: str
    message: str
    at: datetime
    # The crate's file or address, if the sender gave one.
    location: str | None = None

    @classmethod
    def of(
        cls,
        harvest_id: str,
        identifier: str | None,
        refusal: Refusal,
        at: datetime,
        location: str | None = None,
    ) -> "Rejection":
        is_duplicate = refusal.reason == DuplicateArcError.reason
        kind = ErrorType.DUPLICATE if is_duplicate else ErrorType.SUBMISSION_FAILED
        message = refusal.message[:MESSAGE_LENGTH]
        return cls(harvest_id, identifier, kind, cause_named(refusal), message, at, location)


def without_text(rejection: Rejection, rdi: str, message: str) -> Rejection:
    """What stays of the rejection of an erased ARC."""
    identifier = rejection.identifier and erased_identifier(arc_id_of(rejection.identifier, rdi))
    kind = rejection.error_type, rejection.cause
    return Rejection(rejection.harvest_id, identifier, *kind, message, rejection.at)


class ErrorGroup(Struct, frozen=True):
    cause: str
    count: int
    example: str


class Report(Struct, frozen=True):
    counts: dict[Section, int]
    # The first rejections. An imported harvest has all of them here, as it has no pages of rows.
    errors: tuple[Rejection, ...] = ()
    error_groups: tuple[ErrorGroup, ...] = ()
    # Names the stored pages of rows. None while the harvest runs, and for an imported one.
    pages: str | None = None
    losses: tuple[Loss, ...] = ()

    def count(self, section: Section) -> int:
        return self.counts.get(section, 0)

    @property
    def read_nothing(self) -> bool:
        """No crate came at all, as when a source is down."""
        return not self.submitted and all(g.cause == "source_failed" for g in self.error_groups)

    @property
    def submitted(self) -> int:
        return self.count(Section.NEW) + self.count(Section.CHANGED) + self.count(Section.UNCHANGED)


class RemovalState(StrEnum):
    HELD = "HELD"
    # The hold ended by itself: the ARCs returned, or a later full harvest decides.
    SETTLED = "SETTLED"
    DISMISSED = "DISMISSED"
    APPROVED = "APPROVED"
    APPLIED = "APPLIED"


class Removals(Struct, frozen=True, omit_defaults=True):
    state: RemovalState
    # How many ARCs the harvest found missing; once applied, how many were marked.
    count: int
    reason: str | None = None
    approved_by: str | None = None
    dismissed_by: str | None = None

    @property
    def message(self) -> str:
        arcs = counted(self.count, "ARC")
        if self.state is RemovalState.HELD:
            return f"Marking {arcs} as missing is held, because {self.reason}."
        if self.state is RemovalState.SETTLED:
            return "Hold settled: the ARCs have returned, or a later full harvest has ended."
        if self.state is RemovalState.DISMISSED:
            operator = f" by {self.dismissed_by}" if self.dismissed_by else ""
            return f"Hold dismissed{operator}. No ARC was marked as missing."
        approval = f", approved by {self.approved_by}" if self.approved_by else ""
        done = "Marked" if self.state is RemovalState.APPLIED else "Being marked"
        return f"{done} as missing: {arcs}{approval}."


class Reversal(Struct, frozen=True):
    timestamp: datetime
    operator: str | None
    done: bool = False
    reverted: int = 0
    restored: int = 0
    kept: int = 0
    # The revert's summary. Format 2 did not store one.
    message: str = ""
    # The later harvests that are taken back with this one.
    later: tuple[str, ...] = ()
    # Set on each of those later harvests: the harvest whose revert took it back.
    part_of: str | None = None


class Harvest(Struct, frozen=True):
    harvest_id: str
    rdi: str
    client_id: str | None
    started_at: datetime
    expected_datasets: int | None = None
    partial: bool = False
    # The harvest was opened with an idempotency key, so its client may repeat uploads.
    retrying: bool = False
    # Once this is set, no upload is taken. It becomes the status when the report is stored.
    ending: HarvestStatus | None = None
    completed_at: datetime | None = None
    note: str = ""
    report: Report | None = None
    removals: Removals | None = None
    reversal: Reversal | None = None
    # The harvest was opened as a full one, and only its ending made it partial.
    turned_partial: bool = False

    @property
    def opened_as_full(self) -> bool:
        return self.turned_partial or not self.partial

    @property
    def large_losses(self) -> list[Loss]:
        losses = self.report.losses if self.report else ()
        return [loss for loss in losses if are_many(loss.arcs, loss.had)]

    @property
    def is_reverting(self) -> bool:
        return self.reversal is not None and not self.reversal.done

    @property
    def status(self) -> HarvestStatus:
        return self.ending if self.ending and self.report else HarvestStatus.RUNNING

    @property
    def finds_missing(self) -> bool:
        return self.ending is HarvestStatus.COMPLETED and not self.partial

    @property
    def imported(self) -> bool:
        return self.report is not None and self.report.pages is None

    @property
    def is_held(self) -> bool:
        return self.removals is not None and self.removals.state is RemovalState.HELD

    @property
    def is_settled(self) -> bool:
        """Whether the report is stored, and no ARC still waits to be marked as missing."""
        marking = self.removals is not None and self.removals.state is RemovalState.APPROVED
        return self.report is not None and not marking

    def with_removals(self, **changes: object) -> "Harvest":
        return replace(self, removals=self.removals and replace(self.removals, **changes))


def new_harvest_id(client_id: str | None, idempotency_key: str) -> str:
    """An idempotency key determines the id, so two racing requests meet in one document."""
    if not idempotency_key:
        return f"harvest-{uuid.uuid4()}"
    digest = hashlib.sha256(msgspec.json.encode([client_id, idempotency_key])).digest()
    return f"harvest-{uuid.UUID(bytes=digest[:16], version=4)}"


def progress(harvest: Harvest) -> tuple[object, ...]:
    """Ranks the versions that a cluster stored side by side."""
    removals = list(RemovalState).index(harvest.removals.state) if harvest.removals else -1
    earlier = -(harvest.completed_at or harvest.started_at).timestamp()
    report = harvest.report
    # Of two rival reports the fuller one counts every upload that either has acknowledged.
    submitted, pages = (report.submitted, report.pages or "") if report else (-1, "")
    reversal = (harvest.reversal.timestamp, harvest.reversal.done) if harvest.reversal else ()
    erased = sum(is_erased(error.identifier or "") for error in report.errors) if report else 0
    return submitted, harvest.ending is not None, reversal, removals, earlier, pages, erased

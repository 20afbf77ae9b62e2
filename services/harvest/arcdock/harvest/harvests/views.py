"""Harvests as the messages that callers get and send."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.causes import explained
from arcdock.contracts.reverts import RevertOutcome, summary
from arcdock.harvest.harvests.model.harvest import (
    ERRORS_INLINE,
    MESSAGE_LENGTH,
    ErrorGroup,
    ErrorType,
    Harvest,
    HarvestStatus,
    Rejection,
    Report,
    Reversal,
    Section,
)
from arcdock.harvest.harvests.ports import ReportRow
from arcdock.kernel.errors import DuplicateArcError
from arcdock.kernel.ids import arc_id_of, is_erased
from arcdock.rpc.messages import from_message, message_of, picked, to_message
from arcdock.v1 import harvest_pb2 as pb

_STATISTICS = {
    Section.NEW: "arcs_new",
    Section.CHANGED: "arcs_updated",
    Section.UNCHANGED: "arcs_unchanged",
    Section.MISSING: "arcs_missing",
    Section.REJECTED: "errors",
}


def harvest(shown: Harvest, progress: Report | None = None) -> pb.Harvest:
    report = progress or shown.report or Report({})
    counts = {name: report.count(section) for section, name in _STATISTICS.items()}
    return message_of(
        pb.Harvest,
        shown,
        message=_message(shown),
        completed_at=shown.completed_at if shown.report else None,
        statistics=picked(pb.Statistics, shown, arcs_submitted=report.submitted, **counts),
        losses=report.losses,
        removals=shown.removals and picked(pb.Removals, shown.removals),
        reversal=shown.reversal and _with_message(shown.reversal),
        errors=[_error(rejection) for rejection in report.errors[:ERRORS_INLINE]],
        error_groups=[_group(group) for group in report.error_groups],
    )


def _message(shown: Harvest) -> str:
    if shown.is_held and (held := shown.removals):
        return (
            f"Marking {held.count} ARC(s) as missing is held, because {held.reason}. "
            "An operator can approve it."
        )
    return shown.note


def _with_message(reversal: Reversal) -> Reversal:
    if reversal.message or not reversal.done:
        return reversal
    counts = {RevertOutcome.REVERTED: reversal.reverted, RevertOutcome.RESTORED: reversal.restored}
    return replace(reversal, message=summary(counts, reversal.kept))


def _group(group: ErrorGroup) -> dict[str, object]:
    cause, example = explained(group.cause, group.example)
    return picked(pb.ErrorGroup, group, example=example, **cause._asdict())


def _error(rejection: Rejection) -> dict[str, object]:
    # The peer's client expects the identifier under the name arc_id.
    return picked(
        pb.HarvestError, rejection, arc_id=_named(rejection.identifier), timestamp=rejection.at
    )


def _named(identifier: str | None) -> str | None:
    return None if identifier and is_erased(identifier) else identifier


def row(rdi: str, outcome: str, found: ReportRow) -> pb.HarvestArc:
    identifier = found if isinstance(found, str) else found.identifier
    fields = {"identifier": _named(identifier), "arc_id": identifier and arc_id_of(identifier, rdi)}
    error = None if isinstance(found, str) else _error(found)
    return to_message(pb.HarvestArc, fields | {"outcome": outcome, "error": error})


class _ImportedError(Struct):
    arc_id: str | None
    error_type: ErrorType
    message: str
    timestamp: datetime


class _Imported(Struct):
    harvest_id: str
    rdi: str
    client_id: str | None
    status: HarvestStatus
    started_at: datetime
    completed_at: datetime | None
    statistics: dict[str, int | None] | None
    errors: list[_ImportedError]


def imported(message: pb.Harvest) -> Harvest:
    sent = from_message(message, _Imported)
    statistics = sent.statistics or {}
    counts = {part: statistics.get(name) or 0 for part, name in _STATISTICS.items()}
    counts[Section.REJECTED] = max(counts[Section.REJECTED], len(sent.errors))
    errors = tuple(_imported_error(sent.harvest_id, error) for error in sent.errors)
    return Harvest(
        sent.harvest_id,
        sent.rdi,
        sent.client_id,
        sent.started_at,
        statistics.get("expected_datasets"),
        ending=sent.status,
        completed_at=sent.completed_at,
        report=Report(counts, errors),
    )


def _imported_error(harvest_id: str, error: _ImportedError) -> Rejection:
    kind, message = error.error_type, error.message[:MESSAGE_LENGTH]
    cause = DuplicateArcError.reason.lower() if kind is ErrorType.DUPLICATE else "other"
    return Rejection(harvest_id, error.arc_id, kind, cause, message, error.timestamp)

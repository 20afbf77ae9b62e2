"""Harvests as the messages that callers get and send."""

from datetime import datetime

from msgspec import Struct

from arcdock.harvest.model.harvest import Harvest, HarvestStatus, Rejection, Report, Section
from arcdock.harvest.ports import ReportRow
from arcdock.kernel.ids import arc_id_of
from arcdock.rpc.messages import from_message, to_message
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
    fields = {
        "client_id": shown.client_id,
        "message": _message(shown),
        "harvest_id": shown.harvest_id,
        "rdi": shown.rdi,
        "status": shown.status,
        "started_at": shown.started_at,
        "completed_at": shown.completed_at if shown.report else None,
        "statistics": {
            "expected_datasets": shown.expected_datasets,
            "arcs_submitted": report.submitted,
            **{name: report.count(section) for section, name in _STATISTICS.items()},
        },
        "errors": [_error(rejection) for rejection in report.errors],
        "partial": shown.partial,
        "error_groups": report.error_groups,
        "removals": shown.removals,
    }
    return to_message(pb.Harvest, fields)


def _message(shown: Harvest) -> str:
    if shown.is_held and (held := shown.removals):
        return (
            f"Marking {held.count} ARC(s) as missing is held, because {held.reason}. "
            "An operator can approve it."
        )
    return shown.note


def _error(rejection: Rejection) -> dict[str, object]:
    return {
        # The peer's client expects the identifier under this name.
        "arc_id": rejection.identifier,
        "error_type": rejection.error_type,
        "message": rejection.message,
        "timestamp": rejection.at,
    }


def row(rdi: str, section: Section, found: ReportRow) -> pb.HarvestArc:
    identifier = found if isinstance(found, str) else found.identifier
    fields = {
        "arc_id": identifier and arc_id_of(identifier, rdi),
        "identifier": identifier,
        "outcome": section,
        "error": None if isinstance(found, str) else _error(found),
    }
    return to_message(pb.HarvestArc, fields)


class _Imported(Struct):
    harvest_id: str
    rdi: str
    client_id: str | None
    status: HarvestStatus
    started_at: datetime
    completed_at: datetime | None
    statistics: dict[str, int | None] | None


def imported(message: pb.Harvest) -> Harvest:
    sent = from_message(message, _Imported)
    statistics = sent.statistics or {}
    return Harvest(
        sent.harvest_id,
        sent.rdi,
        sent.client_id,
        sent.started_at,
        statistics.get("expected_datasets"),
        ending=sent.status,
        completed_at=sent.completed_at,
        report=Report({part: statistics.get(name) or 0 for part, name in _STATISTICS.items()}),
    )

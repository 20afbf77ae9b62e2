"""The peer's documents as the messages that arcdock imports."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from arcdock.kernel.errors import InvalidError
from arcdock.kernel.words import without_password
from arcdock.rpc.messages import to_message
from arcdock.v1.harvest_pb2 import Harvest
from arcdock.v1.ingest_pb2 import ImportedArc

ARC_DOCUMENT = re.compile(r"arc_[\w-]+")
HARVEST_DOCUMENT = re.compile(r"harvest-[\w-]+")

# The peer's statuses and events that arcdock has under another name or the same. PROCESSING and
# INVALID describe a sync, not the ARC. Events that are not listed are dropped and counted.
_STATUSES = {"PROCESSING": "ACTIVE", "INVALID": "ACTIVE"}
_EVENTS = {
    "VALIDATION_ERROR": "GIT_PUSH_FAILED",
    **{f"ARC_{what}": f"ARC_{what}" for what in ("CREATED", "UPDATED", "RESTORED")},
    **{f"ARC_MARKED_{what}": f"ARC_MARKED_{what}" for what in ("MISSING", "DELETED")},
    **{f"GIT_PUSH_{what}": f"GIT_PUSH_{what}" for what in ("SUCCESS", "FAILED")},
}
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Event(Struct):
    timestamp: str
    type: str
    message: str = ""


class _Metadata(Struct):
    first_seen: str
    last_seen: str
    status: str = "ACTIVE"
    last_changed: str | None = None
    first_harvest_id: str | None = None
    last_harvest_id: str | None = None
    last_changed_harvest_id: str | None = None
    events: list[_Event] = []


class _Arc(Struct):
    rdi: str
    arc_content: dict[str, Any]
    metadata: _Metadata


class _Statistics(Struct):
    # The peer stores whatever number a client announces.
    expected_datasets: int | None = None
    arcs_new: _Count = 0
    arcs_updated: _Count = 0
    arcs_unchanged: _Count = 0
    arcs_missing: _Count = 0
    errors: _Count = 0


class _Error(Struct):
    error_type: str
    message: str
    timestamp: str = ""
    # The ARC's identifier, despite its name.
    arc_id: str | None = None


class _Harvest(Struct):
    rdi: str
    status: str
    started_at: str
    completed_at: str | None = None
    client_id: str | None = None
    statistics: _Statistics = msgspec.field(default_factory=_Statistics)
    errors: list[_Error] = []
    catalog_events: list[_Event] = []


def arc_in(document: dict[str, Any], dropped_events: Counter[str]) -> ImportedArc:
    arc = _as(_Arc, document)
    past = arc.metadata
    dropped_events.update(event.type for event in past.events if event.type not in _EVENTS)
    metadata = {
        "status": _STATUSES.get(past.status, past.status),
        "first_seen": _time(past.first_seen),
        "last_seen": _time(past.last_seen),
        "last_changed": _time(past.last_changed or past.last_seen),
        "first_harvest_id": past.first_harvest_id,
        # At the peer, an upload outside a harvest clears this id. Here, an ARC without one could
        # never be marked missing, so an earlier harvest's id stands in.
        "last_harvest_id": (
            past.last_harvest_id or past.last_changed_harvest_id or past.first_harvest_id
        ),
        "last_changed_harvest_id": past.last_changed_harvest_id,
    }
    events = [
        {
            "timestamp": _time(event.timestamp),
            "type": _EVENTS[event.type],
            # The peer quotes git's errors, in which the remote's URL may carry the token.
            "message": without_password(event.message),
        }
        for event in past.events
        if event.type in _EVENTS
    ]
    crate = msgspec.json.encode(arc.arc_content)
    fields = {"rdi": arc.rdi, "crate": crate, "metadata": metadata, "events": events}
    return to_message(ImportedArc, fields)


def is_harvest(document: dict[str, Any]) -> bool:
    """Whether it is a harvest. The peer's idempotency keys, for one, have similar ids."""
    return bool(document.get("type", "harvest") == "harvest")


def harvest_in(document: dict[str, Any], dropped_events: Counter[str]) -> Harvest:
    harvest = _as(_Harvest, document)
    dropped_events.update(event.type for event in harvest.catalog_events)
    if not 0 <= (harvest.statistics.expected_datasets or 0) < 2**31:
        harvest.statistics.expected_datasets = None
    fields = {
        "harvest_id": document["_id"],
        "rdi": harvest.rdi,
        "status": harvest.status,
        "client_id": harvest.client_id,
        "statistics": harvest.statistics,
        "started_at": _time(harvest.started_at),
        "completed_at": _time(harvest.completed_at) if harvest.completed_at else None,
        "errors": [
            {
                "arc_id": error.arc_id,
                "error_type": error.error_type,
                "message": without_password(error.message),
                "timestamp": _time(error.timestamp or harvest.started_at),
            }
            for error in harvest.errors
        ],
    }
    return to_message(Harvest, fields)


def _as[T](kind: type[T], document: dict[str, Any]) -> T:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise InvalidError.at(type="document", msg=str(error)) from None


def _time(text: str) -> datetime:
    """The peer writes UTC: with Z, with an offset, with both, or with neither."""
    try:
        moment = datetime.fromisoformat(text.removesuffix("Z"))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidError.at(type="document", msg=f"{text[:40]!r} is not a time") from None

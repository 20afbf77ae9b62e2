"""What each kind of item says: what happened, and what to do."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from arcdock.contracts.causes import explained
from arcdock.contracts.history import Loss
from arcdock.contracts.sync_faults import CAUSES_TRACKED, FailedSync, SyncFaults
from arcdock.harvest.attention.model.item import INSTALLATION, Item, Kind
from arcdock.harvest.catalog.model import Stalled
from arcdock.harvest.harvests.model.harvest import (
    Harvest,
    HarvestStatus,
    Rejection,
    Removals,
    Report,
    Section,
)
from arcdock.kernel.words import counted, on_one_line, shortened

_LOSSES_NAMED = 3
_NAME_LENGTH = 120
_REASON_LENGTH = 300


def settings_invalid(faults: Sequence[str]) -> Item:
    return Item(
        Kind.SETTINGS_INVALID,
        INSTALLATION,
        None,
        " ".join(f"{fault.rstrip('.')}." for fault in faults),
        "Mend the file. Until then its last good version stays in force, but no service that "
        "reads it can start.",
        subjects=faults,
    )


def catalog_stalled(rdi: str, stalled: Sequence[Stalled]) -> Item:
    places = ["git" if one.profile else "its folder or bucket" for one in stalled]
    return Item(
        Kind.CATALOG_STALLED,
        rdi,
        None,
        " ".join(
            f"The catalog could not be written to {place} since {moment(one.since)}. "
            f"{sentence(one.reason)}"
            for place, one in zip(places, stalled, strict=True)
        ),
        "Mend what the reason names, or the harvest service's ARCDOCK_CATALOG_ settings. "
        "It is tried again by itself, and until then the old file stays.",
        subjects=places,
    )


class Overtaken(NamedTuple):
    identifier: str
    field: str
    source_says: str


def correction_overtaken(rdi: str, found: Sequence[Overtaken]) -> Item:
    first, others = found[0], len(found) - 1
    more = f" The same holds for {counted(others, 'other correction')}." if others else ""
    return Item(
        Kind.CORRECTION_OVERTAKEN,
        rdi,
        None,
        f"Since the {first.field} of {one_line(first.identifier, _NAME_LENGTH)} was corrected, its "
        f"source has said something new. The correction stays in force.{more}",
        f"Compare them with `arcdock corrections --rdi {rdi} --overtaken`. Then take each "
        "correction back, or make it again to say that it still holds.",
        subjects=list(map(repr, found)),
    )


def removals_held(harvest: Harvest, removals: Removals) -> Item:
    id = harvest.harvest_id
    return Item(
        Kind.REMOVALS_HELD,
        harvest.rdi,
        id,
        removals.message,
        f"Review them with `arcdock harvests rows {id} --outcome held`. If they are really gone, "
        f"an operator runs `arcdock harvests approve {id}`.",
    )


def fields_lost(harvest: Harvest, losses: Sequence[Loss]) -> Item:
    id, others = harvest.harvest_id, len(losses) - _LOSSES_NAMED
    named = ", ".join(
        f'"{one_line(loss.property, _NAME_LENGTH)}" in {loss.arcs:,} of {loss.had:,} ARCs'
        for loss in losses[:_LOSSES_NAMED]
    )
    more = f", and {counted(others, 'other field')}" if others > 0 else ""
    return Item(
        Kind.FIELDS_LOST,
        harvest.rdi,
        id,
        f"The harvest of {moment(harvest.started_at)} emptied {named}{more}.",
        f"See what changed with `arcdock harvests diff {id}`. If that was not meant, mend the "
        f"export, or an operator runs `arcdock harvests revert {id} --and-later`.",
    )


def harvest_failed(harvest: Harvest, report: Report, *, is_last: bool) -> Item | None:
    """None for a harvest that went well. `is_last` is false if partial harvests have followed."""
    accepted, errors = report.submitted, report.count(Section.REJECTED)
    announced = harvest.expected_datasets or 0
    if harvest.status is HarvestStatus.FAILED:
        fault = f"failed after {counted(accepted, 'ARC')}"
    elif harvest.status is HarvestStatus.CANCELLED:
        fault = f"was cancelled after {counted(accepted, 'ARC')}"
    elif accepted + errors < announced:
        fault = f"brought {accepted + errors:,} of the {counted(announced, 'ARC')} it announced"
    elif errors > accepted:
        fault = f"had {errors:,} of {counted(accepted + errors, 'record')} rejected"
    else:
        return None
    return Item(
        Kind.HARVEST_FAILED,
        harvest.rdi,
        harvest.harvest_id,
        f"The last {'' if is_last else 'full '}harvest {fault}. {sentence(harvest.note)}".strip(),
        f"Read its report with `arcdock harvests show {harvest.harvest_id}`, mend the cause, "
        "and have the RDI harvested again.",
    )


def harvest_stalled(harvest: Harvest, limit: timedelta) -> Item:
    return Item(
        Kind.HARVEST_STALLED,
        harvest.rdi,
        harvest.harvest_id,
        f"The harvest that began on {moment(harvest.started_at)} has had no upload "
        f"for over {duration(limit)}.",
        "See whether its client still runs. If not, end it with "
        f"`arcdock harvests cancel {harvest.harvest_id}`.",
    )


def rdi_silent(last: Harvest, usual: timedelta) -> Item:
    return Item(
        Kind.RDI_SILENT,
        last.rdi,
        last.harvest_id,
        f"No harvest has begun since {moment(last.started_at)}, "
        f"though they are usually {duration(usual)} apart.",
        "Ask the provider whether its job still runs and its certificate is valid. "
        f"`arcdock harvests list --rdi {last.rdi}` shows its past turns.",
    )


def rejected(rdi: str, rejections: Sequence[Rejection]) -> Item:
    """`rejections` has the latest rejection of each crate, newest first."""
    latest, shown = rejections[0], rejections[:CAUSES_TRACKED]
    cause, _ = explained(latest.cause, latest.message)
    crates = f"{'Over ' * (len(rejections) > len(shown))}{counted(len(shown), 'rejected crate')}"
    name = latest.identifier or latest.location
    return Item(
        Kind.REJECTED,
        rdi,
        latest.harvest_id,
        f"{crates} {has(len(shown))} not been accepted since. "
        f"{_example(len(shown), name, cause.title)}.",
        f"{sentence(cause.remedy)} `arcdock rejected --rdi {rdi}` gives the details.",
        [each.identifier or each.location or each.message for each in shown],
    )


def sync_failed(faults: SyncFaults, latest: FailedSync) -> Item:
    rdi = faults.rdi
    cause, error = explained(latest.cause, latest.error)
    return Item(
        Kind.SYNC_FAILED,
        rdi,
        None,
        f"{counted(faults.failed, 'ARC')} did not reach git. "
        f"{_example(faults.failed, latest.identifier, cause.title)}. {sentence(error)}",
        f"{cause.remedy} `arcdock arcs list --rdi {rdi} --sync failed` lists them, and "
        f"`arcdock resync --rdi {rdi} --failed` tries again.",
        faults.failure_ids,
    )


def store_restored(faults: SyncFaults) -> Item:
    if faults.lost:
        lacking = f"lacks {counted(len(faults.lost), 'ARC')} that git has"
        remedy = "Have the RDIs send their ARCs again. `arcdock audit` lists the repositories."
    else:
        lacking = f"lacks later revisions of {counted(faults.ahead, 'ARC')} that git has"
        remedy = (
            "Have the RDI send its ARCs again. For those that stay ahead, "
            f"`arcdock audit --rdi {faults.rdi} --repair` commits the store's older content."
        )
    message = f"The store has gone back in time, as in a restore, and {lacking}."
    subjects = faults.lost or faults.failure_ids
    return Item(Kind.STORE_RESTORED, faults.rdi, None, message, remedy, subjects)


def erasure_stalled(faults: SyncFaults, limit: timedelta) -> Item:
    stalled = faults.erasures_stalled
    return Item(
        Kind.ERASURE_STALLED,
        faults.rdi,
        None,
        f"{counted(len(stalled), 'erasure')} {has(len(stalled))} been incomplete for over "
        f"{duration(limit)}. That of {stalled[0][:12]} waits for: "
        f"{' '.join(map(sentence, faults.erasure_waits_for))}",
        f"Mend what it waits for, and it goes on by itself. `arcdock arcs show {stalled[0]}` "
        "tells how it stands.",
        stalled,
    )


def sync_stalled(faults: SyncFaults, limit: timedelta) -> Item:
    reason = sentence(faults.stalled_because)
    mend = "Mend what the reason names" if reason else "If it does not shrink, add sync workers"
    return Item(
        Kind.SYNC_STALLED,
        faults.rdi,
        None,
        f"{counted(faults.stalled, 'ARC')} {has(faults.stalled)} waited for git "
        f"for over {duration(limit)}. {reason or 'There is a backlog.'}",
        f"{mend}; the syncs go on by themselves. "
        f"`arcdock arcs list --rdi {faults.rdi} --sync pending` lists them.",
    )


def _example(among: int, name: str | None, title: str) -> str:
    quoted = f'"{one_line(name, _NAME_LENGTH)}"' if name else "one with no identifier"
    return f"{'It is' if among == 1 else 'The latest is'} {quoted}: {title}"


def sentence(text: str) -> str:
    line = one_line(text, _REASON_LENGTH)
    return line if line.endswith((".", "…")) or not line else f"{line}."


def one_line(text: str, limit: int) -> str:
    """Makes a user's text one line, so that it cannot pose as a line of a notification."""
    return shortened(on_one_line(text[: 2 * limit]), limit)


def has(number: int) -> str:
    return "has" if number == 1 else "have"


def moment(time: datetime) -> str:
    """The web page looks for this form, and shows it in the reader's time zone."""
    return f"{time:%Y-%m-%d at %H:%M} UTC"


def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 0.95 * size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")

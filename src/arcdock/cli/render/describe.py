"""Sentences about harvests, which several commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from arcdock.cli.options import Server
from arcdock.cli.render.output import when
from arcdock.kernel.words import counted

if TYPE_CHECKING:
    from arcdock.v1.harvest_pb2 import Harvest
    from arcdock.v1.health_pb2 import Health
    from arcdock.v1.history_pb2 import Change

_VALUE_SHOWN = 100


def outcomes(harvest: "Harvest", rejected: int) -> str:
    counts = harvest.statistics
    missing = "" if harvest.partial else f", {counts.arcs_missing:,} missing"
    return (
        f"{counts.arcs_new:,} new, {counts.arcs_updated:,} changed, "
        f"{counts.arcs_unchanged:,} unchanged{missing}, {rejected:,} rejected"
    )


def removals(server: Server, harvest: "Harvest") -> list[str]:
    found, harvest_id = harvest.removals, harvest.harvest_id
    if found.state == "HELD":
        rows = server.command("harvests", "rows", harvest_id, "--outcome", "held")
        return [
            found.message,
            f"  See which:            {rows}",
            f"  An operator approves: {server.command('harvests', 'approve', harvest_id)}",
            f"  Or keeps them active: {server.command('harvests', 'dismiss', harvest_id)}",
        ]
    if found.state in ("APPROVED", "APPLIED"):
        rows = server.command("harvests", "rows", harvest_id, "--outcome", "missing")
        return [f"{found.message} See which with {rows}"]
    return [found.message] if found.state else []


def losses(harvest: "Harvest") -> list[str]:
    """Lines on the properties that the harvest emptied, and on its revert if there was one."""
    lines = [
        f"Emptied: {loss.property} in {loss.arcs:,} of the {counted(loss.had, 'ARC')} that had it."
        for loss in harvest.losses
    ]
    if harvest.HasField("reversal"):
        done = harvest.reversal
        who = f" by {done.operator}" if done.operator else ""
        result = done.message if done.done else "Under way."
        lines.append(f"Revert of {when(done.timestamp)}{who}: {result}")
    return lines


def losses_with_diff(server: Server, harvest: "Harvest") -> list[str]:
    diff = server.command("harvests", "diff", harvest.harvest_id)
    return losses(harvest) + ([f"See what changed with {diff}"] if harvest.losses else [])


def changes(found: Sequence["Change"], omitted: int = 0, *, whole: bool = False) -> list[str]:
    """A line for each change. Unless `whole` is set, long values are cut."""

    def value(text: str) -> str:
        return f'"{text}"' if whole or len(text) <= _VALUE_SHOWN else f'"{text[:_VALUE_SHOWN]}..."'

    def line(change: "Change") -> str:
        place = (
            change.property if change.entity in ("./", "") else f"{change.entity} {change.property}"
        )
        if not change.HasField("after"):
            return f"{place}: removed, was {value(change.before)}"
        if not change.HasField("before"):
            return f"{place}: added, {value(change.after)}"
        return f"{place}: {value(change.before)} -> {value(change.after)}"

    return [*map(line, found), *([f"and {omitted:,} more"] if omitted else [])]


def parts_down(health: "Health") -> str:
    down = sorted(name for name, works in health.services.items() if not works)
    return f"Down: {', '.join(down)}" if down else ""


def scheduled(server: Server, syncs: int) -> str:
    if not syncs:
        return "No ARC matches, so there is nothing to sync."
    return f"Scheduled {counted(syncs, 'sync')}. Next: follow with {server.command('status')}"

"""Sends a stream of items as one harvest, waits for git, and reports."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import typer

from arcdock.cli.options import FOUND_FAULTS, Server
from arcdock.cli.render import describe
from arcdock.cli.render.output import json_text, progress, say
from arcdock.cli.sending.report import Report
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.contracts.submission import Ending
from arcdock.kernel.errors import ArcdockError, DuplicateArcError, HarvestEndedError, Problem
from arcdock.kernel.words import counted
from arcdock.v1.arc_pb2 import Arc, SubmissionResult
from arcdock.v1.harvest_pb2 import Harvest

_LONGEST_PAUSE = 2
_STALLED_SECONDS = 15


class Plan(NamedTuple):
    rdi: str
    # A full harvest announces `total`, and marks the ARCs that it does not bring as missing.
    full: bool = False
    total: int | None = None
    wait: bool = False
    timeout: float | None = None
    as_json: bool = False
    verbose: bool = False


def run_harvest(
    server: Server,
    items: Iterable[Item],
    plan: Plan,
    *,
    retry: Callable[[Iterator[str]], str] | None = None,
    ending: Callable[[], Ending] = Ending,
) -> None:
    """Exits with 1 if an item failed. An error that `items` raises fails the harvest.

    `retry` takes the origins of the failed items, and words how to send them again. `ending` is
    called after the last item, and says how the harvest ends.
    """
    with closing(Report(verbose=plan.verbose)) as report:
        _conclude(server, _send(server, items, plan, report, ending), plan, report, retry)


def report_ended(server: Server, harvest_id: str, plan: Plan) -> None:
    """Prints the report of `run_harvest` for a harvest that the server ran itself."""
    with closing(Report(verbose=plan.verbose)) as report:
        for row in server.client.harvest_arcs(harvest_id):
            item = Item(origin=row.identifier or plan.rdi)
            if row.outcome == "rejected":
                report.fail(item, [Problem(row.error.cause, (), row.error.message)])
            elif row.outcome != "missing":
                report.enter(row.identifier, item)
        _conclude(server, server.client.harvest(harvest_id), plan, report, None)


def _conclude(
    server: Server,
    harvest: Harvest,
    plan: Plan,
    report: Report,
    retry: Callable[[Iterator[str]], str] | None,
) -> None:
    refused = report.failed
    summary = f"Harvest {harvest.harvest_id}: {describe.outcomes(harvest, refused)}"
    try:
        pending = _wait(server, harvest, report, plan.timeout) if plan.wait else 0
    except BaseException:
        report.show(aside=True)
        say(summary, "The wait has stopped. What is stored still reaches git.", aside=True)
        raise
    not_in_git = report.failed - refused

    report.show(aside=plan.as_json)
    lines, is_completed = [summary], harvest.status == "COMPLETED"
    if harvest.message and not harvest.removals.reason:
        lines.append(harvest.message if is_completed else f"{harvest.status}: {harvest.message}")
    if not_in_git or pending:
        lines.append(f"Git: {not_in_git:,} failed, {pending:,} still waiting.")
    elif plan.wait and harvest.statistics.arcs_submitted:
        lines.append(f"In git: {counted(harvest.statistics.arcs_submitted, 'ARC')}.")
    lines += describe.removals(server, harvest) + describe.losses_with_diff(server, harvest)
    if report.failed and retry:
        lines.append(f"Next: {retry(report.origins_to_retry())}")
    elif is_completed and (pending or not plan.wait):
        show = server.command("harvests", "show", harvest.harvest_id)
        lines.append(f"Next: see them arrive in git with {show}")
    elif is_completed and not report.failed:
        listing = server.command("arcs", "list", "--rdi", harvest.rdi)
        lines.append(f"Next: look at them with {listing}")
    say(*lines, aside=plan.as_json)
    if plan.as_json:
        print(json_text(harvest))
    if report.failed or pending or not is_completed:
        raise typer.Exit(FOUND_FAULTS)


def _send(
    server: Server, items: Iterable[Item], plan: Plan, report: Report, ending: Callable[[], Ending]
) -> Harvest:
    client, harvest_id, done = server.client, "", 0
    expected = plan.total if plan.full else None
    try:
        with (
            client.harvesting(
                plan.rdi, full=plan.full, expected=expected, ending=ending
            ) as harvest_id,
            closing(client.send(harvest_id, items)) as results,
            progress("Sending", plan.total) as advance,
        ):
            for done, (item, result) in enumerate(results, 1):
                _record(report, item, result)
                advance(done)
    except BaseException:
        if harvest_id:
            report.show(aside=True)
            say(
                f"Harvest {harvest_id} stopped after {_arrived(client, harvest_id, done)}.",
                "What has arrived is kept. Next: run the same command again.",
                aside=True,
            )
        raise
    return client.harvest(harvest_id)


def _arrived(client: Client, harvest_id: str, answered: int) -> str:
    """Words what a stopped harvest brought. Only the server knows of batches that were
    in flight."""
    with suppress(ArcdockError):
        harvest = client.harvest(harvest_id, once=True)
        if harvest.status != "RUNNING":
            return describe.outcomes(harvest, harvest.statistics.errors)
    return f"at least {counted(answered, 'crate')}"


def _record(report: Report, item: Item, result: SubmissionResult) -> None:
    error = result.error
    if error.reason == HarvestEndedError.reason:
        raise HarvestEndedError(error.message)
    repeated = result.outcome or error.reason == DuplicateArcError.reason
    if repeated and (first := report.first(result.identifier)):
        if faults := report.repeat(result.identifier, item, first[0], same=bool(result.outcome)):
            report.fail(item, faults)
    elif result.outcome:
        report.enter(result.identifier, item)
    elif item.failure is not None:
        report.fail(item, [Problem("source_failed", (), item.failure)])
    else:
        report.fail(item, error.problems or [Problem(error.reason, (), error.message)])


def _wait(server: Server, harvest: Harvest, report: Report, timeout: float | None) -> int:
    """Waits for the harvest's syncs, and adds the failed ones to the report.

    Returns how many are still pending at the timeout.
    """
    client, total = server.client, harvest.statistics.arcs_submitted
    began = moved = time.monotonic()
    before, warned = total, False

    def ours(state: str) -> Iterator[tuple[Arc, Item]]:
        for arc in client.arcs(rdi=harvest.rdi, sync=state):
            if first := report.first(arc.identifier):
                yield arc, first[0]

    with progress("Waiting for git", total) as advance:
        while True:
            counts = client.harvest_sync(harvest.harvest_id)
            pending = counts.pending
            # A later harvest has sent some of the ARCs, so this one's counts no longer cover them.
            if counts.superseded and not pending:
                pending = sum(1 for _ in ours("PENDING"))
            # An imported ARC is not known to be in git, and an unchanged upload does not sync it.
            if counts.unverified or counts.superseded:
                for arc, _ in ours("UNVERIFIED"):
                    client.resync_arc(arc.arc_id)
                    pending += 1
            now = time.monotonic()
            if not pending or (timeout is not None and now - began >= timeout):
                break
            advance(total - pending)
            if pending != before:
                before, moved = pending, now
            elif now - moved > _STALLED_SECONDS and not warned:
                warned = True
                say(_why_stalled(client), aside=True)
            time.sleep(min(0.05 + (now - began) / 20, _LONGEST_PAUSE))
    if counts.failed or counts.superseded:
        for arc, item in ours("FAILED"):
            report.fail(item, [Problem(arc.sync.cause or "sync", (), arc.sync.error)])
    return pending


def _why_stalled(client: Client) -> str:
    cause = "Syncs are slow, queued or paused"
    with suppress(ArcdockError):  # A hint is no reason to stop waiting.
        cause = describe.parts_down(client.health()) or cause
    return f"{cause}. All is stored, and reaches git even if you stop waiting."

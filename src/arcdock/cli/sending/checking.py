"""Checks crates for `arcdock check`, in parallel, with the code of a real upload and sync."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from arcdock.cli.render import describe
from arcdock.cli.render.output import json_array, progress
from arcdock.cli.sending.gathering import Inputs
from arcdock.cli.sending.report import AnyProblem, Report
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.convert.sandboxed import SandboxedConverter
from arcdock.convert.verdict import try_converting
from arcdock.crate.text import as_utf8
from arcdock.inputs.validation import validate
from arcdock.kernel.errors import InvalidError, Problem
from arcdock.settings.conversion import ConversionSettings, cores
from arcdock.v1.history_pb2 import Change

_BYTES_WAITING = 64 << 20
# The server's refusals that concern one crate. Any other would hit every crate, so it ends the run.
_BLOCKS = {"reverted", "erased"}


class _Finding(NamedTuple):
    item: Item
    identifier: str | None
    problems: Sequence[AnyProblem] = ()
    # It applies only if there are no problems.
    outcome: str = "sound"
    adjustments: Sequence[str] = ()
    changes: Sequence[Change] = ()
    omitted: int = 0


async def check_all(
    inputs: Inputs, report: Report, remote: tuple[Client, str] | None, *, as_json: bool
) -> dict[str, int]:
    """Counts the crates by outcome. `remote` is a server and an RDI, to try them there."""
    outcomes = dict.fromkeys(("sound", "new", "changed", "unchanged", "copied", "failed"), 0)
    with ExitStack() as cleanup:
        if not remote:
            limits, workers = ConversionSettings.load(), asyncio.Semaphore(cores())
            converter = SandboxedConverter(limits.conversion_seconds, limits.conversion_memory_mb)
            cleanup.enter_context(closing(converter))

        async def check(item: Item) -> _Finding:
            identifier, problems = validate(item, report, one_rdi=bool(remote))
            if problems is not None:
                return _Finding(item, identifier, problems, "copied")
            if remote:
                try:
                    reply = await asyncio.to_thread(remote[0].check, remote[1], item.crate)
                except InvalidError as refusal:
                    if not {problem.type for problem in refusal.problems} & _BLOCKS:
                        raise
                    blocks = [Problem(one.type, (), one.msg) for one in refusal.problems]
                    return _Finding(item, identifier, blocks)
                found = reply.problems, reply.outcome, reply.adjustments
                return _Finding(item, identifier, *found, reply.changes, reply.omitted)
            async with workers:
                verdict = await try_converting(converter, as_utf8(item.crate))
            return _Finding(item, identifier, verdict.problems, adjustments=verdict.adjustments)

        advance = cleanup.enter_context(progress("Checking", inputs.count))
        emit = cleanup.enter_context(json_array()) if as_json else None
        async for finding in _in_order(check, inputs):
            outcome = "failed" if finding.problems else finding.outcome
            outcomes[outcome] += 1
            advance(sum(outcomes.values()))
            if finding.problems:
                report.fail(finding.item, finding.problems)
            for adjustment in finding.adjustments:
                report.note("Will be adjusted in the workbooks", finding.item, adjustment)
            for change in describe.changes(finding.changes, finding.omitted):
                report.note("Will change", finding.item, change)
            if emit:
                emit(_record(finding, outcome))
    return outcomes


async def _in_order(
    check: Callable[[Item], Awaitable[_Finding]], items: Iterable[Item]
) -> AsyncIterator[_Finding]:
    """Checks a few items at once. Checks start, and findings come, in the order of the items."""
    waiting: deque[tuple[int, asyncio.Future[_Finding]]] = deque()
    width = 2 * cores()
    try:
        for item in items:
            waiting.append((len(item.crate), asyncio.ensure_future(check(item))))
            while len(waiting) > width or sum(size for size, _ in waiting) > _BYTES_WAITING:
                yield await waiting.popleft()[1]
        while waiting:
            yield await waiting.popleft()[1]
    finally:
        for _, task in waiting:
            task.cancel()
        await asyncio.gather(*(task for _, task in waiting), return_exceptions=True)


def _record(finding: _Finding, outcome: str) -> dict[str, object]:
    item = finding.item
    return {
        "file": item.origin,
        "part": item.part or None,
        "line": item.line or None,
        "identifier": finding.identifier,
        "outcome": outcome,
        "problems": [
            {"type": problem.type, "loc": list(problem.loc), "msg": item.located(problem.msg)}
            for problem in finding.problems
        ],
        "adjustments": list(finding.adjustments),
        "changes": list(finding.changes),
    }

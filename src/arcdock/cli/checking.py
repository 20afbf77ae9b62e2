"""Tries crates with the code of a real upload and sync, one on each core."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import NamedTuple

from arcdock.cli.inputs import Inputs
from arcdock.cli.ledger import Fault, Ledger, Problem
from arcdock.cli.output import json_array, progress
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.convert.sandboxed import SandboxedConverter
from arcdock.convert.verdict import try_converting
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import InvalidCrateError, read_crate
from arcdock.crate.text import as_utf8
from arcdock.gitsync.settings import ConversionSettings, cores
from arcdock.kernel.errors import InvalidError, TooLargeError

_BYTES_WAITING = 64 << 20


class _Finding(NamedTuple):
    outcome: str = "failed"
    problems: Iterable[Problem] = ()
    adjustments: Sequence[str] = ()


type _Trial = Callable[[bytes], Awaitable[_Finding]]


def check_all(
    inputs: Inputs, ledger: Ledger, ask: tuple[Client, str] | None, *, as_json: bool
) -> dict[str, int]:
    """Counts the crates by outcome. `ask` is a server and an RDI, to try them there."""
    outcomes = dict.fromkeys(("sound", "new", "changed", "unchanged", "copied", "failed"), 0)

    async def run() -> None:
        async with _trial(ask) as trial, AsyncExitStack() as shown:
            advance = shown.enter_context(progress("Checking", inputs.count))
            emit = shown.enter_context(json_array()) if as_json else None
            async for item, identifier, finding in _findings(inputs, ledger, trial, bool(ask)):
                outcomes[finding.outcome] += 1
                advance(sum(outcomes.values()))
                if problems := list(finding.problems):
                    ledger.fail(item, problems)
                for adjustment in finding.adjustments:
                    ledger.note("Will be adjusted in the workbooks", item, adjustment)
                if emit:
                    emit(_record(item, identifier, finding))

    asyncio.run(run())
    return outcomes


@asynccontextmanager
async def _trial(ask: tuple[Client, str] | None) -> AsyncIterator[_Trial]:
    if ask:
        client, rdi = ask

        async def on_server(crate: bytes) -> _Finding:
            found = await asyncio.to_thread(client.check, rdi, crate)
            outcome = "failed" if found.problems else found.outcome
            return _Finding(outcome, found.problems, found.adjustments)

        yield on_server
        return
    limits, workers = ConversionSettings.load(), asyncio.Semaphore(cores())
    converter = SandboxedConverter(limits.conversion_seconds, limits.conversion_memory_mb)
    with closing(converter):

        async def here(crate: bytes) -> _Finding:
            async with workers:
                found = await try_converting(converter, crate)
            return _Finding(
                "failed" if found.problems else "sound", found.problems, found.adjustments
            )

        yield here


async def _findings(
    items: Iterable[Item], ledger: Ledger, trial: _Trial, one_rdi: bool
) -> AsyncIterator[tuple[Item, str | None, _Finding]]:
    """In the order of the items."""
    waiting: deque[tuple[Item, str | None, _Finding | asyncio.Future[_Finding]]] = deque()
    width = 2 * cores()

    async def oldest() -> tuple[Item, str | None, _Finding]:
        item, identifier, finding = waiting.popleft()
        return item, identifier, finding if isinstance(finding, _Finding) else await finding

    try:
        for item in items:
            identifier, known = _read(item, ledger, one_rdi)
            waiting.append(
                (item, identifier, known or asyncio.ensure_future(trial(as_utf8(item.crate))))
            )
            while len(waiting) > width or sum(len(w[0].crate) for w in waiting) > _BYTES_WAITING:
                yield await oldest()
        while waiting:
            yield await oldest()
    finally:
        left = [finding for *_, finding in waiting if isinstance(finding, asyncio.Future)]
        for trying in left:
            trying.cancel()
        await asyncio.gather(*left, return_exceptions=True)


def _read(item: Item, ledger: Ledger, one_rdi: bool) -> tuple[str | None, _Finding | None]:
    """The identifier, and the finding unless it takes a conversion to know."""
    if item.failure is not None:
        return None, _Finding(problems=[Fault("source_failed", item.failure)])
    try:
        crate = read_crate(as_utf8(item.crate))
    except (InvalidError, TooLargeError) as error:
        identifier = error.identifier if isinstance(error, InvalidCrateError) else None
        return identifier, _Finding(problems=error.problems or [Fault(error.reason, str(error))])
    content_hash = fingerprint(crate).hash
    if not (earlier := ledger.first(crate.identifier)):
        ledger.enter(crate.identifier, item, content_hash)
        return crate.identifier, None
    first, same = earlier[0], earlier[1] == content_hash
    if not (same or one_rdi):  # The two may be meant for different RDIs or pushes.
        text = f'its identifier "{crate.identifier}" is also that of {first.place}'
        ledger.note("Identifier used twice, which one push would refuse", item, text)
        return crate.identifier, None
    problems = ledger.repeat(crate.identifier, item, first, same=same)
    return crate.identifier, _Finding("failed" if problems else "copied", problems)


def _record(item: Item, identifier: str | None, finding: _Finding) -> dict[str, object]:
    return {
        "file": item.origin,
        "line": item.line or None,
        "identifier": identifier,
        "outcome": finding.outcome,
        "problems": [
            {"type": problem.type, "loc": list(problem.loc), "msg": item.located(problem.msg)}
            for problem in finding.problems
        ],
        "adjustments": list(finding.adjustments),
    }

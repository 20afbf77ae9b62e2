"""Finds the stored ARCs of the datasets that wait for one."""

import asyncio
from collections.abc import Iterator
from functools import partial

from arcdock.sources import reading
from arcdock.sources.identity import Identities
from arcdock.sources.known import KnownArc, KnownArcs
from arcdock.sources.records import SourceError
from arcdock.sources.sandbox import Sandbox


async def adopt(
    identities: Identities, arcs: KnownArcs, sandbox: Sandbox, *, is_last: bool, is_whole: bool
) -> None:
    """Until the last dataset is read it only gathers evidence."""
    if identities.has_unmatched():
        await _in_turns(identities.index())
        if is_last:
            await _in_turns(identities.match(is_whole=is_whole))
    # Crates are read for what no earlier pull explains, and only those of the ARCs left over.
    if identities.has_unmatched():
        for arc in identities.without_evidence():
            identities.learn(arc, *await _values_of(arc, arcs, sandbox))
        if is_last:
            await _in_turns(identities.match(is_whole=is_whole))


async def _values_of(
    arc: KnownArc, arcs: KnownArcs, sandbox: Sandbox
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    crate = await arcs.crate(arc.identifier)
    call = partial(reading.values_in, crate, was_pulled=arc.source is not None)
    try:
        return await sandbox.run(call, len(crate))
    except SourceError:  # Its identifier and its name still count.
        return (), ()


async def _in_turns(steps: Iterator[None]) -> None:
    for _ in steps:
        await asyncio.sleep(0)

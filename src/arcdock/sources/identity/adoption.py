"""Finds the stored ARCs of the datasets that wait for one."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from arcdock.sources.identity.assigning import Identities
from arcdock.sources.identity.known import MAPPING_VERSION, KnownArc, KnownArcs, Values
from arcdock.sources.pull import reading
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import SourceError

_AT_ONCE = 4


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
        for page in identities.without_evidence():
            await _learn(identities, page, arcs, sandbox)
        if is_last:
            await _in_turns(identities.match(is_whole=is_whole))
        if is_last and is_whole:
            await _in_turns(identities.match_edited_twins())


async def _learn(
    identities: Identities, page: Sequence[KnownArc], arcs: KnownArcs, sandbox: Sandbox
) -> None:
    keys = [_key(arc, arc.metadata.arc_hash) for arc in page]
    kept = arcs.kept.get(keys) if arcs.kept else {}
    read: dict[str, Values] = {}
    at_once = asyncio.Semaphore(_AT_ONCE)

    async def values_of(arc: KnownArc, key: str) -> Values:
        if key in kept:
            return kept[key]
        async with at_once:
            crate = await arcs.crate(arc.identifier)
            call = partial(reading.values_in, crate, was_pulled=arc.source is not None)
            try:
                content_hash, values = await sandbox.run(call, len(crate))
            except SourceError:  # Its identifier and its name still count.
                return (), ()
        # Not under the hash in the list: the ARC may have changed since.
        read[_key(arc, content_hash)] = values
        return values

    tasks = [asyncio.create_task(values_of(*each)) for each in zip(page, keys, strict=True)]
    try:
        for arc, task in zip(page, tasks, strict=True):
            identities.learn(arc, *await task)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    if arcs.kept and read:
        arcs.kept.put(read)


def _key(arc: KnownArc, content_hash: str) -> str:
    return f"{MAPPING_VERSION} {content_hash} {arc.source is not None}"


async def _in_turns(steps: Iterator[None]) -> None:
    for _ in steps:
        await asyncio.sleep(0)

"""Asks for the stored ARCs that the waiting datasets resemble, and matches the two."""

import asyncio

from arcdock.sources.identity.assigning import Identities
from arcdock.sources.identity.known import KnownArcs, Question


async def adopt(
    identities: Identities, arcs: KnownArcs, *, is_last: bool = True, is_cut: bool = False
) -> None:
    """Fetches the resembling ARCs. With `is_last`, all datasets are read, so it matches them too.

    `is_cut` says that a source's list was incomplete.
    """
    for records in identities.unmatched():
        identities.add_resembling(await arcs.find(Question(records=records)))
    if is_last:
        for _ in identities.match(is_cut=is_cut):
            await asyncio.sleep(0)

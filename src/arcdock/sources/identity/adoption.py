"""Asks for the stored ARCs that the waiting datasets resemble, and matches the two."""

import asyncio

from arcdock.sources.identity.assigning import Identities
from arcdock.sources.identity.known import KnownArcs, Question


async def adopt(
    identities: Identities, arcs: KnownArcs, *, is_last: bool = True, is_cut: bool = False
) -> None:
    """Until the last dataset is read it only asks. `is_cut` says that a list was not whole."""
    for records in identities.unmatched():
        identities.add_resembling(await arcs.find(Question(records=records)))
    if is_last:
        for _ in identities.match(is_cut=is_cut):
            await asyncio.sleep(0)

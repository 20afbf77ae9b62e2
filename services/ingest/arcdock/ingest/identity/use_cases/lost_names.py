"""Keeps a pull from giving another dataset the repository of an ARC that a restore has lost.

A dataset with no identifier is named after its address, where another one may be by now. The store
no longer knows which it was, so the address counts as taken, and the dataset gets another name.
"""

from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass

from arcdock.contracts.submission import Source
from arcdock.dataset.identifiers import doi_in
from arcdock.ingest.identity.use_cases.recognising import Recognising
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import arc_id_of, rdi_name
from arcdock.sources.identity.evidence import Evidence
from arcdock.sources.identity.known import KnownArc, Question


@dataclass
class FindingWithLost:
    _recognising: Recognising
    # Gives those of the ids that a restore may have left in git alone.
    _lost_among: Callable[[Collection[str]], Awaitable[Collection[str]]]
    _clock: Clock

    async def find(self, caller: Caller, rdi: str, question: Question) -> list[KnownArc]:
        """A lost ARC has no evidence, so no record adopts it."""
        stored = await self._recognising.find(caller, rdi, question)
        names = {name for record in question.records for name in _addresses_of(record)}
        names.difference_update(arc.identifier for arc in stored)
        by_id = {arc_id_of(name, rdi_name(rdi)): name for name in names}
        lost = await self._lost_among(by_id) if by_id else ()
        nothing = Evidence(Source(""))
        return stored + [KnownArc(by_id[id], "LOST", self._clock(), nothing) for id in lost]


def _addresses_of(record: Evidence) -> Iterator[str]:
    """Those of its possible names that another dataset may have had."""
    source = record.source
    # The URL of a list's entry ends in a digest of the entry, which no other dataset has.
    page = "" if "#" in source.url else source.url
    for address in (*source.links, page):
        if address and address not in source.identifiers and not doi_in(address):
            yield address

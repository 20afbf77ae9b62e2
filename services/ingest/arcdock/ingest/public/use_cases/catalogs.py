"""FAIRagro's catalog of a public RDI, piece by piece."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from arcdock.ingest.public.model.site import not_found
from arcdock.ingest.public.use_cases.throttle import Throttle
from arcdock.ingest.search.use_cases.catalog import CatalogReading
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.rdis import KnownRdis, Rdi
from arcdock.outputs.catalog import FORMAT, SEPARATOR, Edition, Profile


@dataclass
class PublicCatalogs:
    _rdis: KnownRdis
    _lines: CatalogReading
    _throttle: Throttle

    async def begin(self, rdi: Rdi) -> tuple[str, bytes]:
        """The catalog's ETag, and its text before the first dataset."""
        edition, state = Edition(rdi, Profile.FAIRAGRO), await self._lines.state(OPERATOR, rdi.name)
        return f'"{FORMAT}-{state.version}-{edition.mark}"', edition.beginning

    async def rest(self, rdi: Rdi) -> AsyncIterator[bytes]:
        """The datasets and the ending. The stream breaks off if the RDI stops being public."""
        edition, after, separator = Edition(rdi, Profile.FAIRAGRO), "", b""
        while True:
            async with self._throttle.turn(is_admitted=True):
                if rdi.name not in self._rdis.published():
                    raise not_found()
                page = await self._lines.page(OPERATOR, edition, after)
            if page.datasets:
                yield separator + page.text
                separator = SEPARATOR
            if not (after := page.next_after):
                yield edition.ending
                return

"""Makes each RDI's catalog, page by page, in a file that its readers share."""

import asyncio
import hashlib
import os
import weakref
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryFile

from msgspec.structs import replace

from arcdock.harvest.catalog.ports import CatalogArcs
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import ForbiddenError, NotFoundError, UnavailableError
from arcdock.kernel.rdis import KnownRdis
from arcdock.outputs.catalog import SEPARATOR, CatalogState, Edition, Profile

_PIECE = 256 << 10


class Catalog:
    """A catalog's file, which grows as its readers ask for more. A failed page is tried again."""

    def __init__(
        self, edition: Edition, state: CatalogState, arcs: CatalogArcs, folder: Path
    ) -> None:
        self.state = state
        # These describe the part that is made so far.
        self.size = self.datasets = self.linked = 0
        self.sha256 = hashlib.sha256()
        self._edition = edition
        self._arcs = arcs
        # The file has no name, so a crash leaves nothing behind.
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._after: str | None = ""
        self._growing = asyncio.Lock()

    async def pieces(self) -> AsyncIterator[bytes]:
        offset = 0
        while await self._reaches_past(offset):
            piece = os.pread(self._file.fileno(), min(_PIECE, self.size - offset), offset)
            offset += len(piece)
            yield piece

    async def finish(self) -> None:
        while await self._reaches_past(self.size):
            pass

    async def _reaches_past(self, offset: int) -> bool:
        while self.size <= offset and self._after is not None:
            async with self._growing:
                if self.size <= offset and self._after is not None:
                    await self._add_page(self._after)
        return offset < self.size

    async def _add_page(self, after: str) -> None:
        page = await self._arcs.page(self._edition, after)
        text = page.text
        if not self.size:
            text = self._edition.beginning + text
        elif page.datasets and self.datasets:
            text = SEPARATOR + text
        if not page.next_after:
            text += self._edition.ending
        try:
            written = 0
            while written < len(text):
                written += os.pwrite(self._file.fileno(), text[written:], self.size + written)
        except OSError as error:
            raise UnavailableError("There is no room to make the catalog.") from error
        self.sha256.update(text)
        self.size += len(text)
        self.datasets += page.datasets
        self.linked += page.linked
        self._after = page.next_after or None


class Catalogs:
    def __init__(self, arcs: CatalogArcs, folder: Path, rdis: KnownRdis) -> None:
        self._arcs = arcs
        self._folder = folder
        self._rdis = rdis
        # A catalog is dropped when its last reader is done, so none keeps an erased ARC's text.
        self._newest = weakref.WeakValueDictionary[tuple[str, Profile | None], Catalog]()

    async def current(self, caller: Caller, rdi: str, profile: Profile | None = None) -> Catalog:
        """The RDI's catalog as of now. Its entries are fetched only when its pieces are read."""
        try:
            rdi = self._rdis.admit(caller, rdi)
        except ForbiddenError:
            raise NotFoundError("There is no catalog with this name.") from None
        edition, state = Edition(self._rdis.get(rdi), profile), await self._arcs.state(rdi)
        if edition.mark:
            state = replace(state, version=f"{state.version}-{edition.mark}")
        catalog = self._newest.get((rdi, profile))
        if catalog is None or catalog.state.version != state.version:
            catalog = self._newest[rdi, profile] = Catalog(edition, state, self._arcs, self._folder)
        catalog.state = state
        return catalog

    def forget(self, rdi: str) -> None:
        for profile in (None, *Profile):
            self._newest.pop((rdi, profile), None)

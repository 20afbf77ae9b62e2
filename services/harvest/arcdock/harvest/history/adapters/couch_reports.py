"""Takes the names of erased ARCs out of harvests, their rejections and their rows."""

import asyncio
from functools import partial

import msgspec
from msgspec.structs import replace

from arcdock.harvest.harvests.model.harvest import (
    Harvest,
    Rejection,
)
from arcdock.harvest.harvests.model.stored import KeyedRejection, ReportPage
from arcdock.harvest.history.model import ErasedArcs
from arcdock.kernel.edits import Edit
from arcdock.store.documents import Documents


class CouchReportEraser:
    def __init__(
        self,
        harvests: Documents[Harvest],
        rejections: Documents[KeyedRejection],
        pages: Documents[ReportPage],
    ) -> None:
        self._harvests = harvests
        self._rejections = rejections
        self._pages = pages

    async def erase(self, erased: ErasedArcs) -> None:
        harvests = await self._harvests.query("SELECT id FROM harvests WHERE rdi = ?", [erased.rdi])
        await self._rejections.refresh()
        await self._pages.refresh()
        for (harvest_id,) in harvests:
            # Pages are found by id, to include those of a report that lost a race or was cut off.
            sql = "SELECT id FROM documents WHERE id > ?1 || ':' AND id < ?1 || ';'"
            for (id,) in self._pages.local(sql, [harvest_id]):
                while not await self._erase_from_page(id, erased):
                    pass
            await self._erase_rejections(harvest_id, erased)

    async def _erase_from_page(self, id: str, erased: ErasedArcs) -> bool:
        """False if another erasure has rewritten the page since it was read."""
        for page, content in await self._pages.with_attachments([id]):
            rows = msgspec.json.decode(content, type=list[Rejection | str])
            if (left := [erased.from_row(row) for row in rows]) != rows:
                edit = Edit(
                    True, replace(page, version=page.version + 1), msgspec.json.encode(left)
                )
                return await self._pages.change(id, partial(_if_still, page, edit))
        return True

    async def _erase_rejections(self, harvest_id: str, erased: ErasedArcs) -> None:
        """The harvest is cleaned first, while the rejections still tell which examples
        to remove."""
        sql = "SELECT id, identifier, message FROM rejections WHERE harvest_id = ?"
        found = [row for row in self._rejections.local(sql, [harvest_id]) if row[1] in erased]
        messages = {message for _, _, message in found}

        def from_harvest(stored: Harvest | None) -> Edit[Harvest, None]:
            return Edit(None, stored and erased.from_harvest(stored, messages))

        def from_rejection(stored: KeyedRejection | None) -> Edit[KeyedRejection, None]:
            left = stored and replace(stored, rejection=erased.from_rejection(stored.rejection))
            return Edit(None, left)

        if (harvest := self._harvests.mirrored(harvest_id)) and erased.from_harvest(
            harvest, messages
        ):
            await self._harvests.change(harvest_id, from_harvest)
        await asyncio.gather(*(self._rejections.change(id, from_rejection) for id, _, _ in found))


def _if_still(
    page: ReportPage, edit: Edit[ReportPage, bool], stored: ReportPage | None
) -> Edit[ReportPage, bool]:
    return edit if stored == page else Edit(False)

"""What the landing pages, the RDIs' pages and the sitemap show."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta

from arcdock.ingest.public.model.site import (
    PAGE_SIZE,
    SITEMAP_SIZE,
    ArcState,
    not_found,
)
from arcdock.ingest.public.ports import ArcStates
from arcdock.ingest.search.ports import LeftOutCounts, Output
from arcdock.ingest.search.use_cases.outputs import OutputReading
from arcdock.kernel.compression import unpack
from arcdock.kernel.errors import InvalidError
from arcdock.kernel.parameters import page_token, position_in
from arcdock.kernel.rdis import KnownRdis, Rdi
from arcdock.outputs.kept import dataset_in
from arcdock.outputs.privacy import PublicDataset


class _Position(NamedTuple):
    first_seen: Annotated[int, Meta(ge=0, lt=2**62)]
    arc_id: str


class Landing(NamedTuple):
    rdi: Rdi
    arc: ArcState
    # None once the ARC is not active.
    dataset: PublicDataset | None
    datacite: bytes | None = None


class RdiPage(NamedTuple):
    rdi: Rdi
    # By the ids of their ARCs, the newest first.
    datasets: dict[str, PublicDataset]
    total: int
    left_out: LeftOutCounts | None
    # Where this page and the next begin. Empty for the first, and after the last.
    after: str
    next_after: str


@dataclass
class Browsing:
    _rdis: KnownRdis
    _arcs: ArcStates
    _outputs: OutputReading

    def rdi(self, name: str) -> Rdi | None:
        return self._rdis.published().get(name)

    async def landing(self, arc_id: str) -> Landing:
        await self._arcs.refresh()
        arc = self._arcs.of([arc_id]).get(arc_id)
        if arc is None or (rdi := self.rdi(arc.rdi)) is None:
            raise not_found()
        if not arc.is_active or not (dataset := await self._packed(arc, "dataset")):
            return Landing(rdi, arc, None)
        record = await self._packed(arc, "datacite")
        return Landing(rdi, arc, dataset_in(dataset), record and unpack(record))

    async def page(self, rdi: Rdi, after: str) -> RdiPage:
        try:
            position = position_in(after, _Position) if after else None
        except InvalidError:
            raise not_found() from None
        await self._arcs.refresh()
        found = self._arcs.newest(rdi.name, position, PAGE_SIZE + 1)
        arcs, total = found[:PAGE_SIZE], self._arcs.count([rdi.name])
        left_out = await self._outputs.left_out(rdi.name)
        kept = await self._outputs.of({arc.arc_id: arc.content for arc in arcs}, "dataset")
        datasets = {a.arc_id: dataset_in(packed) for a in arcs if (packed := kept.get(a.arc_id))}
        rest = page_token((arcs[-1].first_seen, arcs[-1].arc_id)) if found[PAGE_SIZE:] else ""
        here = page_token(position) if position else ""
        return RdiPage(rdi, datasets, total, left_out, here, rest)

    async def sitemap_parts(self) -> int:
        await self._arcs.refresh()
        return math.ceil(self._arcs.count(self._rdis.published()) / SITEMAP_SIZE)

    def sitemap(self, part: int) -> list[tuple[str, str]]:
        """The ARCs of one part, counted from 1, each with the day of its last change."""
        return self._arcs.days(self._rdis.published(), (part - 1) * SITEMAP_SIZE, SITEMAP_SIZE)

    async def _packed(self, arc: ArcState, output: Output) -> bytes | None:
        return (await self._outputs.of({arc.arc_id: arc.content}, output)).get(arc.arc_id)

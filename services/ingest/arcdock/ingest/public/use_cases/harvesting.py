"""What OAI-PMH's verbs give."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from arcdock.ingest.public.model import oai
from arcdock.ingest.public.model.oai import Format, Listing, OaiError, Record, Selection, Stamp
from arcdock.ingest.public.model.site import PAGE_SIZE, Site
from arcdock.ingest.public.ports import Datestamps
from arcdock.ingest.search.ports import Output
from arcdock.ingest.search.use_cases.outputs import LAGGING, OutputReading
from arcdock.kernel.compression import unpack
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.rdis import KnownRdis, Rdi
from arcdock.outputs import datacite, dublin_core

_OUTPUTS: dict[Format, Output] = {Format.DUBLIN_CORE: "oai_dc", Format.DATACITE: "datacite"}


@dataclass
class Harvesting:
    _site: Site
    _rdis: KnownRdis
    _datestamps: Datestamps
    _outputs: OutputReading

    async def visit(self, not_before: int) -> "Visit":
        rdis = self._rdis.published()
        time = await self._datestamps.publish(frozenset(rdis), not_before)
        return Visit(time, rdis, self._site, self._datestamps, self._outputs)


@dataclass
class Visit:
    """The public records at one moment. Each change that it does not show is dated after `time`."""

    time: int
    _rdis: dict[str, Rdi]
    _site: Site
    _datestamps: Datestamps
    _outputs: OutputReading

    def earliest(self) -> int:
        return self._datestamps.earliest() or self.time

    def sets(self) -> list[Rdi]:
        if not self._rdis:
            raise OaiError("noSetHierarchy", "No RDI is public, so there is no set.")
        return list(self._rdis.values())

    async def formats(self, identifier: str | None) -> list[Format]:
        if identifier is None:
            return list(Format)
        stamps = [self._stamp(identifier)]
        return [format for format in Format if await self._records(stamps, format)]

    async def record(self, identifier: str, format: Format) -> Record:
        for record in await self._records([self._stamp(identifier)], format):
            return record
        raise OaiError("cannotDisseminateFormat", f"This dataset {datacite.NO_YEAR.reason}.")

    async def page(self, asked: Selection) -> Listing:
        """It looks one record ahead, since the protocol allows no empty last page."""
        records, rest = list[Record](), replace(asked, until=min(asked.until, self.time))
        while len(records) <= PAGE_SIZE and (stamps := self._datestamps.page(rest, PAGE_SIZE + 1)):
            records += await self._records(stamps, asked.format, asked.set)
            rest = replace(rest, after=(stamps[-1].at, stamps[-1].arc_id))
        if not records:
            raise OaiError("noRecordsMatch", "No record matches these arguments.")
        if len(records) <= PAGE_SIZE:
            return Listing(records, asked, None)
        last = records[PAGE_SIZE - 1].stamp
        rest = replace(
            asked, after=(last.at, last.arc_id), given=asked.given + PAGE_SIZE, shown_at=self.time
        )
        return Listing(records[:PAGE_SIZE], asked, rest)

    def _stamp(self, identifier: str) -> Stamp:
        if stamp := self._datestamps.of(oai.arc_id_in(identifier, self._site.host)):
            return stamp
        raise oai.unknown_identifier()

    async def _records(
        self, stamps: Sequence[Stamp], format: Format, asked_set: str = ""
    ) -> list[Record]:
        """A record that the format leaves out shows as deleted, if a harvester may have had it."""
        live = [stamp for stamp in stamps if not stamp.is_deleted]
        if any(stamp.rdi not in self._rdis for stamp in live):
            raise UnavailableError("The public RDIs are being changed. Try again shortly.")
        arcs = self._datestamps.arcs_of(live).values()
        contents = {arc.arc_id: arc.content for arc in arcs if arc.is_active}
        kept = await self._outputs.of(contents, _OUTPUTS[format])
        # A record without an output shows as deleted, which is right only if it was just erased.
        lacking = [stamp for stamp in live if stamp.arc_id not in kept]
        if any(arc.is_active for arc in self._datestamps.arcs_of(lacking).values()):
            raise UnavailableError(LAGGING)
        return [
            Record(
                stamp,
                stamp.rdi if stamp.rdi in self._rdis else asked_set,
                (packed := kept.get(stamp.arc_id)) and self._metadata(stamp, packed, format),
            )
            for stamp in stamps
            if not (stamp.is_first and kept.get(stamp.arc_id, b"") is None)
        ]

    def _metadata(self, stamp: Stamp, packed: bytes, format: Format) -> bytes:
        if format is Format.DATACITE:
            return datacite.for_oai(unpack(packed), stamp.rdi)
        return dublin_core.with_page(unpack(packed), self._site.arc(stamp.arc_id))

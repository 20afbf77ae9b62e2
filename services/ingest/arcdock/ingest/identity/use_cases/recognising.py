"""Finds the stored ARCs of records, and recognises an erased dataset under another identifier."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from arcdock.contracts.submission import Source
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.identity.model import digest, digested, erased_signs, signs_in, upload_signs
from arcdock.ingest.identity.ports import EvidenceIndex, SourceIndex
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.rdis import KnownRdis
from arcdock.sources.identity.evidence import (
    Evidence,
    arc_signs,
    evidence_in,
    former_names,
    is_address,
    keys_of_page,
    keys_to_look_up,
    names_for,
    record_signs,
)
from arcdock.sources.identity.known import MOST_ASKED, KnownArc, Question
from arcdock.sources.identity.sameness import Signs, same_dataset

_ERASURE_WAIT_SECONDS = 10
_CATCH_UP_SECONDS = 2
_MOST_VALUES = 1000


@dataclass
class Recognising:
    """Besides `find`, its methods are those of the port `ErasedDatasets`."""

    _store: ArcStore
    _sources: SourceIndex
    _evidence: EvidenceIndex
    # Returns once the search index has read each ARC of these RDIs.
    _require_current: Callable[[frozenset[str]], Awaitable[None]]
    _rdis: KnownRdis

    async def find(self, caller: Caller, rdi: str, question: Question) -> list[KnownArc]:
        rdi = self._rdis.admit(caller, rdi)
        lists = (question.urls, question.bases, question.records)
        if any(one[MOST_ASKED:] for one in lists) or any(
            record.values[_MOST_VALUES:] for record in question.records
        ):
            text = f"Ask for at most {MOST_ASKED} of each, with {_MOST_VALUES} values in a record"
            raise InvalidError.at(type="too_long", msg=text)
        await self._sources.refresh()
        found = {
            arc.identifier: _known(arc, Evidence(Source(""), arc.name or ""))
            for arc in self._sources.made_from(rdi, question.urls, question.bases)
        }
        erased = list(self._erased_at(rdi, question.urls))
        if records := question.records:
            await self._require_current(frozenset([rdi]))
            keys, arc_ids, former = await asyncio.to_thread(_to_look_up, rdi, records)
            found |= {arc.identifier: arc for arc in await self._indexed(rdi, keys, arc_ids)}
            erased += self._erased_of(rdi, records, former)
        return [*found.values(), *erased]

    async def digests_of(self, arc: Arc) -> tuple[str, tuple[str, ...]]:
        key, stored = secrets.token_hex(16), await self._store.with_attachments([arc.arc_id])
        crate = next((crate for _, crate in stored), b"")
        of_crate = await asyncio.to_thread(evidence_in, crate, arc.name)
        signs = erased_signs(arc.identifier, of_crate.beside(arc.source))
        # An erasure must not fail because the search index does. Without the index it keeps shared
        # signs too, and so blocks too much, never too little.
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_ERASURE_WAIT_SECONDS):
                await self._require_current(frozenset([arc.rdi]))
                key = next(iter(self._sources.erasure_keys(arc.rdi)), key)
                signs = signs.without(await self._shared_with_others(arc, signs))
        return key, digested(key, signs)

    async def catch_up(self) -> None:
        with suppress(UnavailableError, TimeoutError):
            await asyncio.wait_for(self._sources.refresh(), _CATCH_UP_SECONDS)

    async def are_known(self) -> bool:
        return await self._sources.is_built()

    async def require_known(self) -> None:
        while not await self.are_known():
            await self._sources.refresh()

    def any_in(self, rdi: str) -> bool:
        return bool(self._sources.erasure_keys(rdi))

    def arc_of(self, rdi: str, identifier: str, upload: Evidence) -> str | None:
        plain = upload_signs(identifier, upload)
        for key in self._sources.erasure_keys(rdi):
            signs = signs_in(digested(key, plain))
            for arc in self._sources.erased_with(rdi, signs.keys):
                if arc.erasure and same_dataset(signs, signs_in(arc.erasure.signs)):
                    return arc.arc_id
        return None

    async def _indexed(
        self, rdi: str, keys: Collection[str], arc_ids: Collection[str] = ()
    ) -> list[KnownArc]:
        of_crates = await self._evidence.find(rdi, keys, arc_ids)
        arcs = (arc for arc in self._sources.arcs(of_crates) if arc.status is not ArcStatus.ERASED)
        return [_known(arc, of_crates[arc.arc_id]) for arc in arcs if arc.rdi == rdi]

    async def _shared_with_others(self, erased: Arc, signs: Signs) -> set[str]:
        """The signs that other datasets have too, such as a collection's DOI.

        They block nothing.
        """
        shared: set[str] = set()
        for arc in await self._indexed(erased.rdi, signs.keys):
            other = arc_signs(arc.identifier, arc.evidence)
            has_other_texts = (other.title, other.description) != (signs.title, signs.description)
            is_another = arc.source.digest or (has_other_texts and not arc.is_left_behind)
            if is_another and arc.identifier != erased.identifier:
                shared |= other.keys | record_signs(arc.evidence).keys
        return {key for key in shared if not is_address(key)}

    def _erased_at(self, rdi: str, urls: Sequence[str]) -> Iterator[KnownArc]:
        for key in self._sources.erasure_keys(rdi):
            for url in urls:
                digests = [digest(key, one) for one in keys_of_page(url)]
                for arc in self._sources.erased_with(rdi, digests)[:1]:
                    yield KnownArc("", arc.status.value, arc.last_seen, Evidence(Source(url)))

    def _erased_of(
        self, rdi: str, records: Sequence[Evidence], former: Mapping[str, str]
    ) -> Iterator[KnownArc]:
        for record in records if self.any_in(rdi) else ():
            arc_id = self.arc_of(rdi, "", record) if record.source.digest else None
            for arc in self._sources.arcs([arc_id] if arc_id else []):
                yield KnownArc("", arc.status.value, arc.last_seen, Evidence(record.source))
        for arc in self._sources.arcs(former):
            erasure = arc.erasure if arc.status is ArcStatus.ERASED else None
            if erasure and not (erasure.signs or erasure.allowed):
                name = former[arc.arc_id]
                yield KnownArc(name, arc.status.value, arc.last_seen, Evidence(Source("")))


def _to_look_up(rdi: str, records: Sequence[Evidence]) -> tuple[set[str], set[str], dict[str, str]]:
    """The records' keys, the ids of the ARCs whose identifiers they might take, and their former
    names by ARC id. Only the caller knows which values are shared, so both cases are covered."""
    keys = {key for record in records for key in keys_to_look_up(record_signs(record))}
    names = (name for record in records for name in names_for(record, lambda _: False))
    former = {name for record in records for name in former_names(record, lambda _: False)}
    former |= {name for record in records for name in former_names(record, lambda _: True)}
    by_id = {arc_id_of(name, rdi): name for name in former}
    return keys, {arc_id_of(name, rdi) for name in names}, by_id


def _known(arc: Arc, of_crate: Evidence) -> KnownArc:
    return KnownArc(arc.identifier, arc.status.value, arc.last_seen, of_crate.beside(arc.source))

"""Takes crates in: alone, within a harvest, or from the system that held them before."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import zip_longest
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import asdict, replace

from arcdock.contracts.history import ERASED
from arcdock.contracts.submission import Receipt, Source, Submission
from arcdock.crate.digest import plain_identifier, text_digest
from arcdock.crate.payload import InvalidCrateError
from arcdock.crate.text import as_utf8
from arcdock.ingest.arcs.model.arc import EVENTS_KEPT, Arc, ArcStatus, Event
from arcdock.ingest.arcs.model.confirming import confirm, is_tentative
from arcdock.ingest.arcs.model.revising import Content
from arcdock.ingest.arcs.model.uploading import (
    Accepted,
    CrateNeededError,
    HarvestContext,
    OldFingerprintError,
    SendAgainError,
    Upload,
    first_revision,
)
from arcdock.ingest.arcs.ports import ArcStore, ErasedDatasets
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.kernel.batching import chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Decide, unless_stored
from arcdock.kernel.errors import ArcdockError, InvalidError, Problem, UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.rdis import KnownRdis
from arcdock.sources.identity.evidence import evidence_in

_READ_IN_THREAD = 1 << 20
_REREAD_ITEMS = 100
_REREAD_BYTES = 4 << 20


@dataclass(slots=True)
class _Write:
    upload: Upload
    result: Awaitable[Accepted]


class ImportedMetadata(Struct, frozen=True):
    """What another system knew of an ARC."""

    status: ArcStatus
    first_seen: datetime
    last_seen: datetime
    last_changed: datetime | None = None
    first_harvest_id: str | None = None
    last_harvest_id: str | None = None
    last_changed_harvest_id: str | None = None


class ImportedArc(Struct, frozen=True):
    rdi: str
    crate: bytes
    metadata: ImportedMetadata
    events: tuple[Event, ...] = ()


@dataclass
class Ingestion:
    _store: ArcStore
    _outbox: Outbox
    _rdis: KnownRdis
    _clock: Clock
    # Without this, an erased dataset is refused only under its ARC's own identifier.
    erased: ErasedDatasets | None = None
    # A parsed crate takes several times its size, so large ones are parsed in turn.
    _parsing_large: asyncio.Lock = field(default_factory=asyncio.Lock)
    _writer: int = field(default_factory=lambda: secrets.randbits(31))

    async def upload(
        self,
        caller: Caller,
        rdi: str,
        crate: bytes,
        *,
        validate_only: bool = False,
        received: datetime | None = None,
    ) -> Accepted:
        rdi, content = await self._admit(caller, rdi, crate)
        self._rdis.require_in_service(rdi)
        if refusal := await self._as_erased(rdi, content):
            raise refusal
        upload = Upload(rdi, content.identifier, content, self._clock())
        if validate_only:
            return await self._rehearse(upload)
        write = await self._write(replace(upload, received=received, client_id=caller.client_id))
        await self._redo_across_rules([write])
        return await self._settle(write)

    async def submit_harvested(
        self,
        caller: Caller,
        rdi: str,
        harvest: HarvestContext,
        submissions: Sequence[Submission],
        received: Sequence[datetime] = (),
    ) -> list[Accepted | Receipt]:
        """Stores a batch of a harvest's uploads, with one result for each.

        A Receipt stands for an unknown digest or a refusal, which does not affect the other
        uploads. An outage fails the whole call.
        """
        caller.require_operator()
        self._rdis.require_in_service(rdi)
        # A pull would bring an erased dataset back under a new identifier, so the index must know
        # every erasure first.
        if self.erased and any(sent.crate and sent.source for sent in submissions):
            await self.erased.catch_up()
        started = [
            await self._start(rdi, harvest, *sent) for sent in zip_longest(submissions, received)
        ]
        await self._redo_across_rules([entry for entry in started if isinstance(entry, _Write)])
        results: list[Accepted | Receipt] = []
        outage = None
        for entry in started:
            if isinstance(entry, Receipt):
                results.append(entry)
                continue
            try:
                results.append(await self._settle(entry))
            except CrateNeededError:
                results.append(Receipt(entry.upload.arc_id, entry.upload.identifier))
            except ArcdockError as error:
                if isinstance(error, UnavailableError) and not isinstance(error, SendAgainError):
                    outage = error
                results.append(Receipt.refusing(error, rdi, entry.upload.identifier))
        if outage:
            raise outage
        return results

    async def _start(
        self, rdi: str, harvest: HarvestContext, sent: Submission, received: datetime | None
    ) -> Receipt | _Write:
        content: Content | None = None
        if sent.failure is not None and sent.identifier:
            failure = InvalidError.at(type="source_failed", msg=sent.failure)
            return self._refuse(Upload(rdi, sent.identifier, None, self._clock(), harvest), failure)
        try:
            if sent.digest and (named := (sent.identifier or "").strip()) and not sent.crate:
                arc = self._store.guess(arc_id := arc_id_of(named, rdi))
                content = Content.recognised(arc, sent.digest) if arc else None
                if content is None:
                    return Receipt(arc_id, named)
            elif sent.seen is None:
                content = await self._recognise_or_read(rdi, sent.crate)
        except ArcdockError as error:
            readable = error.identifier if isinstance(error, InvalidCrateError) else None
            if not readable:
                return Receipt.refusing(error)
            return self._refuse(Upload(rdi, readable, None, self._clock(), harvest), error)
        if content and (refusal := await self._as_erased(rdi, content, sent.source)):
            return Receipt.refusing(refusal, rdi, content.identifier)
        identifier = content.identifier if content else (sent.seen or "").strip()
        upload = Upload(rdi, identifier, content, self._clock(), harvest, sent.source, received)
        return await self._write(replace(upload, client_id=harvest.client_id))

    async def _as_erased(
        self, rdi: str, content: Content, source: Source | None = None
    ) -> InvalidError | None:
        """The refusal of new content that is an erased dataset under another identifier."""
        if not (self.erased and content.utf8):
            return None
        are_known = await self.erased.are_known()
        if are_known and not self.erased.any_in(rdi):
            return None
        own_id = arc_id_of(content.identifier, rdi)
        own = self._store.guess(own_id) if are_known else await self._store.get(own_id)
        if own and own.content_hash == content.fingerprint.hash:
            return None
        evidence = await self._apply(partial(evidence_in, name=content.name), content.utf8)
        await self.erased.require_known()
        if self.erased.arc_of(rdi, content.identifier, evidence):
            await self.erased.catch_up()  # Another replica may just have allowed that ARC.
            await self.erased.require_known()
        if not (arc_id := self.erased.arc_of(rdi, content.identifier, evidence.beside(source))):
            return None
        text = f"This dataset was erased. It is refused until an operator allows the ARC {arc_id}"
        return InvalidError.at(type=ERASED, msg=text)

    def _refuse(self, upload: Upload, fault: ArcdockError) -> _Write:
        """Rejects an upload after a look at the stored ARC.

        If that ARC is erased, the refusal says only so, and no report keeps the crate's text.
        """
        return _Write(upload, self._store.change(upload.arc_id, partial(upload.refuse, fault)))

    async def take_over(self, caller: Caller, imported: ImportedArc) -> bool:
        """Imports an ARC as UNVERIFIED, unless it is stored or erased. Tells whether it did."""
        caller.require_operator()
        rdi, content = await self._admit(caller, imported.rdi, imported.crate)
        if await self._as_erased(rdi, content):
            return False
        past = imported.metadata
        arc = replace(
            first_revision(rdi, content, past.first_seen),
            **asdict(past) | {"last_changed": past.last_changed or past.first_seen},
            missing_since=None if past.status is ArcStatus.ACTIVE else self._clock(),
            events=imported.events[-EVENTS_KEPT:],
        )
        stored = await self._store.change(arc.arc_id, unless_stored(arc, content.utf8), arc.size)
        return stored is arc

    async def _admit(self, caller: Caller, rdi: str, crate: bytes) -> tuple[str, Content]:
        """Checks the RDI and reads the crate. One error names the problems of both."""
        problems: tuple[Problem, ...] = ()
        try:
            rdi = self._rdis.admit(caller, rdi)
        except InvalidError as error:
            problems = error.problems
        try:
            content = await self._recognise_or_read(rdi, crate)
        except InvalidError as error:
            raise InvalidError.of([*problems, *error.within("arc").problems]) from None
        if problems:
            raise InvalidError.of(problems)
        return rdi, content

    async def _recognise_or_read(self, rdi: str, crate: bytes) -> Content:
        utf8 = as_utf8(crate)
        identifier = await self._apply(plain_identifier, utf8)
        arc = self._store.guess(arc_id_of(identifier, rdi)) if identifier else None
        known = arc and Content.recognised(arc, await self._apply(text_digest, utf8), utf8)
        del utf8  # It may be a copy, and large.
        return known or await self._apply(Content.of, crate)

    async def _apply[T](self, read: Callable[[bytes], T], crate: bytes) -> T:
        if len(crate) < _READ_IN_THREAD:
            return read(crate)
        async with self._parsing_large:
            return await asyncio.to_thread(read, crate)

    async def _write(self, upload: Upload) -> _Write:
        """Starts the write without awaiting it, so that a batch's writes share a group commit."""
        upload = replace(upload, tentative=await self._store.is_replicated(), writer=self._writer)
        return _Write(upload, self._change(upload, upload.apply))

    def _change(self, upload: Upload, decide: Decide[Arc, Accepted]) -> Awaitable[Accepted]:
        stored = self._store.change(upload.arc_id, decide, upload.size)
        return asyncio.create_task(self._confirmed(upload, stored)) if upload.tentative else stored

    async def _confirmed(self, upload: Upload, stored: Awaitable[Accepted]) -> Accepted:
        accepted = await stored
        harvest_id = upload.harvest.harvest_id if upload.harvest else None
        if not is_tentative(accepted, harvest_id):
            return accepted
        return await self._store.change(upload.arc_id, partial(confirm, accepted, harvest_id))

    async def _redo_across_rules(self, writes: list[_Write]) -> None:
        """Redoes each write that met a fingerprint of an older rule, with a new fingerprint."""
        # Other errors can be ignored here: they are raised again when the result is awaited.
        results = await asyncio.gather(*(write.result for write in writes), return_exceptions=True)
        outdated = [
            (write, result.stored_size)
            for write, result in zip(writes, results, strict=True)
            if isinstance(result, OldFingerprintError)
        ]
        limits = {"max_items": _REREAD_ITEMS, "max_bytes": _REREAD_BYTES}
        for chunk in chunks(outdated, itemgetter(1), **limits):
            renewed = await self._refingerprinted([write.upload.arc_id for write, _ in chunk])
            for write, _ in chunk:
                upload = write.upload
                decide = partial(upload.apply_across_rules, renewed.get(upload.arc_id))
                write.result = self._change(upload, decide)

    async def _settle(self, write: _Write) -> Accepted:
        accepted = await write.result
        if accepted.is_news:
            await self._outbox.publish(accepted.arc)
            await self._outbox.announcer.arc_changed(accepted.arc)
        return accepted

    async def _rehearse(self, upload: Upload) -> Accepted:
        stored = await self._store.get(upload.arc_id)
        try:
            return upload.apply(stored).result
        except OldFingerprintError:
            renewed = await self._refingerprinted([upload.arc_id])
            return upload.apply_across_rules(renewed.get(upload.arc_id), stored).result

    async def _refingerprinted(self, arc_ids: list[str]) -> dict[str, Arc]:
        return {
            arc.arc_id: replace(arc, fingerprint=(await self._apply(Content.of, crate)).fingerprint)
            for arc, crate in await self._store.with_attachments(list(set(arc_ids)))
            if crate
        }

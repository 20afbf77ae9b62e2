"""Takes crates in: alone, within a harvest, or from the system that held them before."""

import asyncio
from collections.abc import Awaitable, Sequence
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from arcdock.crate.payload import InvalidCrateError
from arcdock.ingest.model.arc import EVENTS_KEPT, Arc, ArcStatus, Event
from arcdock.ingest.model.uploading import (
    Accepted,
    Content,
    HarvestContext,
    OldFingerprintError,
    Upload,
    first_revision,
)
from arcdock.ingest.ports import ArcStore
from arcdock.ingest.use_cases.outbox import Outbox
from arcdock.kernel.caller import Caller, KnownRdis
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ArcdockError, InvalidError, Problem, Refusal, UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.submission import Submission

_READ_IN_THREAD = 1 << 20


class Refused(Struct, frozen=True):
    identifier: str | None
    refusal: Refusal


class Past(Struct, frozen=True):
    """What another system knew of an ARC."""

    status: ArcStatus
    first_seen: datetime
    last_seen: datetime
    last_changed: datetime | None = None
    first_harvest_id: str | None = None
    last_harvest_id: str | None = None
    last_changed_harvest_id: str | None = None


class Ingestion:
    def __init__(self, store: ArcStore, outbox: Outbox, rdis: KnownRdis, clock: Clock) -> None:
        self._store = store
        self._outbox = outbox
        self._rdis = rdis
        self._clock = clock
        # A parsed crate takes several times its size, so large ones are parsed in turn.
        self._parsing_large = asyncio.Lock()

    async def upload(
        self, caller: Caller, rdi: str, crate: bytes, *, validate_only: bool = False
    ) -> Accepted:
        rdi, content = await self._admit(caller, rdi, crate)
        upload = Upload(rdi, content, self._clock())
        arc_id = arc_id_of(content.identifier, rdi)
        if validate_only:
            return await self._rehearse(arc_id, upload)
        return await self._settle(arc_id, upload, self._write(arc_id, upload))

    async def submit_harvested(
        self, caller: Caller, rdi: str, harvest: HarvestContext, submissions: Sequence[Submission]
    ) -> list[Accepted | Refused]:
        """One bad submission spoils no other. An outage fails the whole call."""
        caller.require_operator()
        started: list[Refused | tuple[str, Upload, Awaitable[Accepted]]] = []
        for submission in submissions:
            identifier = submission.seen
            try:
                content = None
                if identifier is None:
                    content = await self._read(submission.crate)
                    identifier = content.identifier
            except ArcdockError as error:
                readable = error.identifier if isinstance(error, InvalidCrateError) else None
                started.append(Refused(readable, error.refusal))
                continue
            upload = Upload(rdi, content, self._clock(), harvest, submission.source)
            started.append((identifier, upload, self._write(arc_id_of(identifier, rdi), upload)))

        results: list[Accepted | Refused] = []
        outage = None
        for entry in started:
            if isinstance(entry, Refused):
                results.append(entry)
                continue
            identifier, upload, writing = entry
            try:
                results.append(await self._settle(arc_id_of(identifier, rdi), upload, writing))
            except UnavailableError as error:
                outage = error
            except ArcdockError as error:
                results.append(Refused(identifier.strip(), error.refusal))
        if outage:
            raise outage
        return results

    async def take_over(
        self, caller: Caller, rdi: str, crate: bytes, past: Past, events: Sequence[Event]
    ) -> bool:
        """Stores an ARC as UNVERIFIED, unless it is already held. Tells whether it stored it."""
        caller.require_operator()
        rdi, content = await self._admit(caller, rdi, crate)
        arc = replace(
            first_revision(rdi, content, past.first_seen),
            status=past.status,
            last_seen=past.last_seen,
            last_changed=past.last_changed or past.first_seen,
            first_harvest_id=past.first_harvest_id,
            last_harvest_id=past.last_harvest_id,
            last_changed_harvest_id=past.last_changed_harvest_id,
            missing_since=None if past.status is ArcStatus.ACTIVE else self._clock(),
            events=tuple(events[-EVENTS_KEPT:]),
        )
        return await self._store.change(
            arc.arc_id,
            lambda stored: Edit(False) if stored else Edit(True, arc, content.utf8),
            arc.size,
        )

    async def _admit(self, caller: Caller, rdi: str, crate: bytes) -> tuple[str, Content]:
        """Names every problem of the RDI and the crate at once."""
        problems: tuple[Problem, ...] = ()
        try:
            rdi = self._rdis.admit(caller, rdi)
        except InvalidError as error:
            problems = error.problems
        try:
            content = await self._read(crate)
        except InvalidError as error:
            raise InvalidError.of([*problems, *error.within("arc").problems]) from None
        if problems:
            raise InvalidError.of(problems)
        return rdi, content

    async def _read(self, crate: bytes) -> Content:
        if len(crate) < _READ_IN_THREAD:
            return Content.of(crate)
        async with self._parsing_large:
            return await asyncio.to_thread(Content.of, crate)

    def _write(self, arc_id: str, upload: Upload) -> Awaitable[Accepted]:
        size = len(upload.content.utf8) if upload.content else 0
        return self._store.change(arc_id, upload.apply, size)

    async def _settle(self, arc_id: str, upload: Upload, writing: Awaitable[Accepted]) -> Accepted:
        try:
            accepted = await writing
        except OldFingerprintError:
            decide = partial(upload.apply_across_rules, await self._refingerprinted(arc_id))
            accepted = await self._store.change(arc_id, decide)
        if accepted.is_news:
            await self._outbox.publish(accepted.arc)
            await self._outbox.announcer.arc_changed(accepted.arc)
        return accepted

    async def _rehearse(self, arc_id: str, upload: Upload) -> Accepted:
        stored = await self._store.get(arc_id)
        try:
            return upload.apply(stored).result
        except OldFingerprintError:
            return upload.apply_across_rules(await self._refingerprinted(arc_id), stored).result

    async def _refingerprinted(self, arc_id: str) -> Arc:
        [(arc, crate)] = await self._store.with_attachments([arc_id])
        return replace(arc, fingerprint=(await self._read(crate)).fingerprint)

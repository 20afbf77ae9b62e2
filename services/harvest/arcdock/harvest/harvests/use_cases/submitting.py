"""Takes uploads into a running harvest, and acknowledges only those that its report will count."""

import asyncio
import hashlib
import math
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

import msgspec

from arcdock.contracts.causes import CAUSES
from arcdock.contracts.history import ERASED
from arcdock.contracts.submission import Receipt, Submission
from arcdock.crate.nodes import MAX_IDENTIFIER_LENGTH
from arcdock.crate.text import MAX_BYTES, too_large
from arcdock.harvest.harvests.model.harvest import Harvest, Rejection, Section, without_text
from arcdock.harvest.harvests.ports import Arcs, HarvestStore, Rejections
from arcdock.harvest.harvests.use_cases import access
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.kernel.batching import Batcher, chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import (
    HarvestEndedError,
    InvalidError,
    Refusal,
    TooLargeError,
    UnavailableError,
)
from arcdock.kernel.tracing import is_traced

MAX_BATCH = 10_000

_CHUNK_ITEMS = 100
_CHUNK_BYTES = 2 << 20
# Uploads wait this long to share a batch, since the store's cost is mostly per batch.
_LINGER_SECONDS = 0.005
_ITEM_WEIGHT = 8 << 10
_MAX_SOURCE_BYTES = 8 << 10
_LOCATION_LENGTH = 500
_INDEX_WAIT_SECONDS = 2
_REPORTED_KEPT = 128
_IDLE_WRITER_SECONDS = 60
_ENDED = HarvestEndedError("This harvest has ended. Open a new one.").refusal
# This is a 503, since a refusal would wrongly say that nothing was stored.
_UNCOUNTED = UnavailableError("The ARC was stored, but its harvest had ended and omits it.").refusal


class Unreadable(msgspec.Struct, frozen=True):
    """An upload that was refused before it became a submission."""

    refusal: Refusal
    # The body tells a repeated upload from another one. None if it was never read.
    body: bytes | None = None


type Item = Submission | Unreadable


class _Chunk(NamedTuple):
    submissions: list[Submission]
    received: datetime
    brief: bool


@dataclass
class _Writer:
    harvest: Harvest
    batcher: Batcher[_Chunk, list[Receipt]]
    open_until: float = -math.inf
    # Where the RDI's earlier rejections with no identifier came from, once that was needed.
    nameless_locations: set[str] | None = None


@dataclass
class Submitting:
    _store: HarvestStore
    _arcs: Arcs
    _rejections: Rejections
    _reports: Reports
    _ending: Ending
    _clock: Clock
    _writers: dict[str, _Writer] = field(default_factory=dict)
    _reported_by_rdi: dict[str, dict[str, None]] = field(default_factory=dict)

    async def submit(
        self,
        caller: Caller,
        harvest_id: str,
        items: Sequence[Item],
        *,
        brief: bool = False,
        received: datetime | None = None,
    ) -> list[Receipt]:
        """A receipt for each item, in order. Each rejection is kept as an error of the harvest."""
        received = received or self._clock()
        writer = await self._writer(harvest_id)
        access.require_owner(caller, writer.harvest)
        if writer.harvest.ending:
            raise _ENDED.as_error()
        if len(items) > MAX_BATCH:
            raise TooLargeError(f"A batch may have at most {MAX_BATCH} entries.")
        receipts: list[Receipt] = []
        # Chunks go one after the other, so that of two crates with one identifier the first stays.
        for chunk in chunks(items, _weight, max_items=_CHUNK_ITEMS, max_bytes=_CHUNK_BYTES):
            if writer.harvest.ending:
                receipts += [Receipt(error=_ENDED)] * len(chunk)
                continue
            with self._ending.uploading(harvest_id):
                answers = await self._answer(writer, chunk, received, brief)
            writer = await self._writer(harvest_id)
            receipts += (
                await self._if_counted(writer, answers) if writer.harvest.ending else answers
            )
        if writer.harvest.retrying and not writer.harvest.ending:
            # A passing fault fails the whole batch, which such a client can safely send again.
            for receipt in receipts:
                if receipt.error and not receipt.is_rejection:
                    raise receipt.error.as_error()
        return receipts

    async def _writer(self, harvest_id: str) -> _Writer:
        """The harvest's writer.

        It reads the harvest again, unless the lease still says it is open.
        """
        now = time.monotonic()
        writer = self._writers.get(harvest_id)
        if writer and now < writer.open_until:
            return writer
        harvest = await access.stored(self._store, harvest_id)
        if harvest_id not in self._writers:
            recent = now - _IDLE_WRITER_SECONDS
            self._writers = {
                id: kept for id, kept in self._writers.items() if kept.open_until > recent
            }
            batcher = Batcher(
                partial(self._forward, harvest, {}), parallel=2, linger=_LINGER_SECONDS
            )
            self._writers[harvest_id] = _Writer(harvest, batcher)
        writer = self._writers[harvest_id]
        if harvest.ending:
            writer.harvest = harvest
        else:
            writer.open_until = max(writer.open_until, now + self._ending.lease_seconds)
        return writer

    async def _answer(
        self, writer: _Writer, items: list[Item], received: datetime, brief: bool
    ) -> list[Receipt]:
        harvest = writer.harvest
        refusals = [_refusal_of(item, harvest.rdi) for item in items]
        questions = list(map(_question_for_ingest, items, refusals))
        sound = list(filter(None, questions))
        size = sum(map(_weight, sound))
        # A traced upload travels alone, so that its trace shows no other's work.
        answers = (
            await writer.batcher.submit(_Chunk(sound, received, brief), size, alone=is_traced.get())
            if sound
            else []
        )
        remaining = iter(answers)
        receipts = [
            _verdict(refusal, next(remaining) if question else None)
            for refusal, question in zip(refusals, questions, strict=True)
        ]
        if keeping := [
            self._keep(harvest, item, receipt.identifier, receipt.error)
            for item, receipt in zip(items, receipts, strict=True)
            if receipt.error and receipt.is_rejection
        ]:
            await asyncio.gather(*keeping)
        named = (item for item, receipt in zip(items, receipts, strict=True) if receipt.identifier)
        if locations := set(filter(None, map(_location_of, named))):
            await self._supersede(writer, locations)
        return receipts

    async def _supersede(self, writer: _Writer, locations: set[str]) -> None:
        """Supersedes rejections of crates with no identifier, which only their location
        can match."""
        rdi = writer.harvest.rdi
        with suppress(TimeoutError, UnavailableError):  # Uploads do not depend on the index.
            async with asyncio.timeout(_INDEX_WAIT_SECONDS):
                if writer.nameless_locations is None:
                    writer.nameless_locations = await self._rejections.nameless_locations(rdi)
                if mended := locations & writer.nameless_locations:
                    await self._rejections.supersede(rdi, mended)
        if writer.nameless_locations is None:
            writer.nameless_locations = set()

    async def _forward(
        self, harvest: Harvest, others: dict[str, bool], waiting: list[_Chunk]
    ) -> list[list[Receipt]]:
        """Sends the chunks to ingest.

        `others` caches whether other harvests' reports are stored.
        """
        reported = self._reported_by_rdi.setdefault(harvest.rdi, {})
        receipts, met = await self._arcs.submit(
            harvest,
            [submission for chunk in waiting for submission in chunk.submissions],
            [chunk.received for chunk in waiting for _ in chunk.submissions],
            list(reported),
            brief=all(chunk.brief for chunk in waiting),
        )
        # Notes which harvests with marks on these ARCs have their reports, so that the next uploads
        # can drop those marks.
        if unknown := [id for id in met if id not in others]:
            found = await asyncio.gather(*map(self._store.get, unknown), return_exceptions=True)
            for id, other in zip(unknown, found, strict=True):
                others[id] = isinstance(other, Harvest) and other.report is not None
        reported.update((id, None) for id in met if others[id])
        for id in list(reported)[:-_REPORTED_KEPT]:
            del reported[id]
        remaining = iter(receipts)
        return [list(islice(remaining, len(chunk.submissions))) for chunk in waiting]

    async def _keep(
        self, harvest: Harvest, item: Item, identifier: str | None, refusal: Refusal
    ) -> None:
        key = uuid.uuid4().hex
        if harvest.retrying and not (isinstance(item, Unreadable) and item.body is None):
            key = hashlib.sha256(msgspec.msgpack.encode(item)).hexdigest()
        rejection = Rejection.of(
            harvest.harvest_id, identifier, refusal, self._clock(), _location_of(item)
        )
        if rejection.cause == ERASED:
            rejection = without_text(rejection, harvest.rdi, rejection.message)
        await self._rejections.add(key, rejection, harvest.rdi)

    async def _if_counted(self, writer: _Writer, receipts: list[Receipt]) -> list[Receipt]:
        """For uploads written while the harvest closed: fails those that its report does
        not count."""
        ended = await self._ending.settle(writer.harvest)
        late = {receipt.identifier for receipt in receipts if receipt.outcome}
        for outcome in {receipt.outcome for receipt in receipts if receipt.outcome}:
            async for identifiers in self._reports.identifiers(ended, Section(outcome)):
                late.difference_update(identifiers)
        return [
            Receipt(receipt.arc_id, receipt.identifier, error=_UNCOUNTED)
            if receipt.outcome and receipt.identifier in late
            else receipt
            for receipt in receipts
        ]


def _weight(item: Item) -> int:
    return _ITEM_WEIGHT + (len(item.crate) if isinstance(item, Submission) else 0)


def _location_of(item: Item) -> str | None:
    if isinstance(item, Unreadable):
        return None
    location = item.location or (item.source.url if item.source else "")
    return location[:_LOCATION_LENGTH] or None


def _question_for_ingest(item: Item, refusal: Receipt | None) -> Submission | None:
    """What to send to ingest for an item.

    For a refused one, that only asks whether its ARC was erased, since no text may then be kept.
    """
    if refusal is None:
        return item if isinstance(item, Submission) else None
    return Submission(failure="", identifier=refusal.identifier) if refusal.identifier else None


def _verdict(refusal: Receipt | None, answer: Receipt | None) -> Receipt:
    problems = answer.error.problems if answer and answer.error else ()
    verdict = answer if refusal is None or any(one.type == ERASED for one in problems) else refusal
    assert verdict
    return verdict


def _refusal_of(item: Item, rdi: str) -> Receipt | None:
    """The receipt of an item that need not go to ingest to be refused."""
    if isinstance(item, Unreadable):
        return Receipt(error=item.refusal)
    named = item.identifier if item.seen is None else item.seen
    identifier = (named or "").strip() or None
    if len(item.crate) > MAX_BYTES:
        return Receipt.refusing(too_large())
    if len(identifier or "") > MAX_IDENTIFIER_LENGTH or (item.seen is not None and not identifier):
        fault = "The identifier is empty or too long"
        return Receipt.refusing(InvalidError.at(type="identifier_invalid", msg=fault))
    if item.source and len(msgspec.json.encode(item.source)) > _MAX_SOURCE_BYTES:
        error = InvalidError.at("source", type="too_long", msg="The limit is 8 KiB")
    elif item.failure is not None:
        cause = item.cause if item.cause in CAUSES else "source_failed"
        error = InvalidError.at(type=cause, msg=item.failure or "No reason was given")
    else:
        return None
    return Receipt.refusing(error, rdi, identifier)

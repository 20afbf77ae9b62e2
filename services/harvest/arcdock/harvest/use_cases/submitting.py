"""Takes uploads into a running harvest, and acknowledges only those that its report will count."""

import asyncio
import hashlib
import math
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import msgspec

from arcdock.crate.payload import MAX_IDENTIFIER_LENGTH
from arcdock.crate.text import MAX_BYTES, too_large
from arcdock.harvest.model.harvest import Harvest, Rejection, Section
from arcdock.harvest.ports import Arcs, HarvestStore, Receipt, Rejections
from arcdock.harvest.use_cases import access
from arcdock.harvest.use_cases.ending import Ending
from arcdock.harvest.use_cases.reports import Reports
from arcdock.kernel.batching import Batcher, chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import HarvestEndedError, InvalidError, Refusal, TooLargeError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.submission import Submission, SubmissionResult
from arcdock.kernel.tracing import is_traced

MAX_BATCH = 10_000

_CHUNK_ITEMS = 100
_CHUNK_BYTES = 2 << 20
# The store pays mostly by the batch, so uploads wait this long for one another.
_LINGER_SECONDS = 0.005
_ITEM_WEIGHT = 8 << 10
_MAX_SOURCE_BYTES = 8 << 10
_REPORTED_KEPT = 128
_IDLE_LANE_SECONDS = 60
_ENDED = HarvestEndedError("This harvest has ended. Open a new one.").refusal


class Unreadable(msgspec.Struct, frozen=True):
    """An upload that was refused before it became a submission."""

    refusal: Refusal
    # Tells a repetition from another upload. None if the body was never read.
    body: bytes | None = None


type Item = Submission | Unreadable
type _Chunk = tuple[list[Submission], bool]


@dataclass
class _Lane:
    """This replica's way into one harvest."""

    harvest: Harvest
    hop: Batcher[_Chunk, list[Receipt]]
    open_until: float = -math.inf


class Submitting:
    def __init__(
        self,
        store: HarvestStore,
        arcs: Arcs,
        rejections: Rejections,
        reports: Reports,
        ending: Ending,
        clock: Clock,
    ) -> None:
        self._store = store
        self._arcs = arcs
        self._rejections = rejections
        self._reports = reports
        self._ending = ending
        self._clock = clock
        self._lanes: dict[str, _Lane] = {}
        self._reported_by_rdi: dict[str, dict[str, None]] = {}

    async def submit(
        self, caller: Caller, harvest_id: str, items: Sequence[Item], *, brief: bool = False
    ) -> list[Receipt]:
        """A receipt for each item, in order. Each refusal is kept as an error of the harvest."""
        lane = await self._lane(harvest_id)
        access.require_owner(caller, lane.harvest)
        if lane.harvest.ending:
            raise _ENDED.as_error()
        if len(items) > MAX_BATCH:
            raise TooLargeError(f"A batch may have at most {MAX_BATCH} entries.")
        receipts: list[Receipt] = []
        # One after the other, so that of two with one identifier the first stays.
        for chunk in chunks(items, _weight, max_items=_CHUNK_ITEMS, max_bytes=_CHUNK_BYTES):
            if lane.harvest.ending:
                receipts += [Receipt(SubmissionResult(error=_ENDED))] * len(chunk)
                continue
            answers = await self._answer(lane, chunk, brief)
            lane = await self._lane(harvest_id)
            receipts += await self._if_counted(lane, answers) if lane.harvest.ending else answers
        return receipts

    async def _lane(self, harvest_id: str) -> _Lane:
        """Looks at the harvest again unless it was found open within the lease."""
        now = time.monotonic()
        lane = self._lanes.get(harvest_id)
        if lane and now < lane.open_until:
            return lane
        harvest = await access.stored(self._store, harvest_id)
        if harvest_id not in self._lanes:
            recent = now - _IDLE_LANE_SECONDS
            self._lanes = {id: kept for id, kept in self._lanes.items() if kept.open_until > recent}
            hop = Batcher(partial(self._forward, harvest, {}), parallel=2, linger=_LINGER_SECONDS)
            self._lanes[harvest_id] = _Lane(harvest, hop)
        lane = self._lanes[harvest_id]
        if harvest.ending:
            lane.harvest = harvest
        else:
            lane.open_until = max(lane.open_until, now + self._ending.lease_seconds)
        return lane

    async def _answer(self, lane: _Lane, items: list[Item], brief: bool) -> list[Receipt]:
        harvest = lane.harvest
        refusals = [_refusal_of(item, harvest.rdi) for item in items]
        sound = [
            item
            for item, refusal in zip(items, refusals, strict=True)
            if refusal is None and isinstance(item, Submission)
        ]
        size = sum(map(_weight, sound))
        # A traced upload travels alone, so that its trace shows no other's work.
        answers = (
            await lane.hop.submit((sound, brief), size, alone=is_traced.get()) if sound else []
        )
        remaining = iter(answers)
        receipts = [refusal or next(remaining) for refusal in refusals]
        if keeping := [
            self._keep(harvest, item, receipt.result.identifier, receipt.result.error)
            for item, receipt in zip(items, receipts, strict=True)
            if receipt.result.error
        ]:
            await asyncio.gather(*keeping)
        return receipts

    async def _forward(
        self, harvest: Harvest, others: dict[str, bool], waiting: list[_Chunk]
    ) -> list[list[Receipt]]:
        """`others` remembers, of each harvest met on an ARC, whether its report is stored."""
        reported = self._reported_by_rdi.setdefault(harvest.rdi, {})
        receipts, met = await self._arcs.submit(
            harvest,
            [submission for submissions, _ in waiting for submission in submissions],
            list(reported),
            brief=all(brief for _, brief in waiting),
        )
        # Marks are dropped by later uploads, and only those of harvests seen to be reported.
        if unknown := [id for id in met if id not in others]:
            found = await asyncio.gather(*map(self._store.get, unknown), return_exceptions=True)
            for id, other in zip(unknown, found, strict=True):
                others[id] = isinstance(other, Harvest) and other.report is not None
        reported.update((id, None) for id in met if others[id])
        for id in list(reported)[:-_REPORTED_KEPT]:
            del reported[id]
        remaining = iter(receipts)
        return [list(islice(remaining, len(submissions))) for submissions, _ in waiting]

    async def _keep(
        self, harvest: Harvest, item: Item, identifier: str | None, refusal: Refusal
    ) -> None:
        key = uuid.uuid4().hex
        if harvest.retrying and not (isinstance(item, Unreadable) and item.body is None):
            key = hashlib.sha256(msgspec.msgpack.encode(item)).hexdigest()
        rejection = Rejection.of(harvest.harvest_id, identifier, refusal, self._clock())
        await self._rejections.add(key, rejection)

    async def _if_counted(self, lane: _Lane, receipts: list[Receipt]) -> list[Receipt]:
        """The harvest closed while these were written. Its report decides which were in time."""
        ended = await self._ending.settle(lane.harvest)
        results = [receipt.result for receipt in receipts]
        late = {result.identifier for result in results if result.outcome}
        for outcome in {result.outcome for result in results if result.outcome}:
            async for identifiers in self._reports.identifiers(ended, Section(outcome)):
                late.difference_update(identifiers)
        return [
            Receipt(SubmissionResult(result.arc_id, result.identifier, error=_ENDED))
            if result.outcome and result.identifier in late
            else receipt
            for receipt, result in zip(receipts, results, strict=True)
        ]


def _weight(item: Item) -> int:
    return _ITEM_WEIGHT + (len(item.crate) if isinstance(item, Submission) else 0)


def _refusal_of(item: Item, rdi: str) -> Receipt | None:
    """The receipt of an item that need not go to ingest to be refused."""
    if isinstance(item, Unreadable):
        return Receipt(SubmissionResult(error=item.refusal))
    named = item.identifier if item.seen is None else item.seen
    identifier = (named or "").strip() or None
    if len(item.crate) > MAX_BYTES:
        return Receipt(SubmissionResult(error=too_large().refusal))
    if len(identifier or "") > MAX_IDENTIFIER_LENGTH or (item.seen is not None and not identifier):
        error = InvalidError.at(
            type="identifier_invalid", msg="The identifier is empty or too long"
        )
        return Receipt(SubmissionResult(error=error.refusal))
    if item.source and len(msgspec.json.encode(item.source)) > _MAX_SOURCE_BYTES:
        error = InvalidError.at("source", type="too_long", msg="The limit is 8 KiB")
    elif item.failure is not None:
        error = InvalidError.at(type="source_failed", msg=item.failure or "No reason was given")
    else:
        return None
    arc_id = identifier and arc_id_of(identifier, rdi)
    return Receipt(SubmissionResult(arc_id, identifier, error=error.refusal))

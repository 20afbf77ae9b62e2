"""Corrects ARCs, lists the corrections, and compares them with each new crate."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.actions import REASON_LENGTH
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.corrections.model.changing import Request, Sent, requested, reviewed
from arcdock.ingest.corrections.model.values import checked
from arcdock.ingest.corrections.ports import CorrectionIndex
from arcdock.ingest.search.model.description import StoredCrate
from arcdock.ingest.search.ports import CrateReader
from arcdock.kernel import parameters
from arcdock.kernel.batching import chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import ConflictError, InvalidError, Problem
from arcdock.kernel.rdis import KnownRdis

REVIEW_SECONDS = 0.5
_AT_ONCE, _BYTES_AT_ONCE = 100, 4 << 20
# A list waits this long for the comparison with crates that have just arrived.
_LIST_WAIT_SECONDS = 2


@dataclass
class Correcting:
    """Uploads pay nothing for corrections: a changed crate is compared later, in the sandbox."""

    _store: ArcStore
    _reading: ArcReading
    _index: CorrectionIndex
    _reader: CrateReader
    _outbox: Outbox
    _rdis: KnownRdis
    _clock: Clock

    async def correct(
        self,
        caller: Caller,
        arc_id: str,
        values: Mapping[str, object],
        reason: str,
        *,
        keep_others: bool = False,
    ) -> Arc:
        """The author and the reason are kept on the ARC alone, so an erasure takes them with it."""
        arc = await self._reading.arc(caller.as_writer(), arc_id)
        valid, problems = checked(values)
        if not 0 < len(reason := " ".join(reason.split())) <= REASON_LENGTH:
            text = f"Say why, in 1 to {REASON_LENGTH} characters"
            problems.append(Problem("reason_invalid", ("reason",), text))
        if problems:
            raise InvalidError.of(problems)
        if self._rdis.get(arc.rdi).retired:
            raise ConflictError(f"The RDI '{arc.rdi}' is retired, and takes no correction.")
        if (sent := (await self._as_sent([arc])).get(arc_id)) is None:
            raise ConflictError("This ARC was erased, so there is nothing to correct.")
        request = Request(valid, keep_others, caller.client_id, reason)
        step = partial(requested, request=request, sent=sent, at=self._clock())
        changed = await self._outbox.announce([(arc_id, step)])
        return changed[0] if changed else await self._reading.arc(caller, arc_id)

    async def page(
        self, caller: Caller, *, rdi: str, overtaken: bool, page_size: int | None, page_token: str
    ) -> tuple[list[Arc], str]:
        """ARCs that have corrections, and the token of the next page."""
        rdis, size = self._rdis.scope(caller, rdi), parameters.page_size(page_size)
        after = parameters.position_in(page_token, tuple[str, str]) if page_token else ("", "")
        if await self._index.unreviewed(1, exact=True):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._reviewed(), _LIST_WAIT_SECONDS)
        arcs = await self._index.page(rdis, after, size + 1, overtaken=overtaken)
        if len(arcs) <= size:
            return arcs, ""
        return arcs[:size], parameters.page_token((arcs[size - 1].rdi, arcs[size - 1].arc_id))

    async def _reviewed(self) -> None:
        """Waits for `review` to catch up. Doing its work here would let a timeout interrupt it."""
        while await self._index.unreviewed(1, exact=False):
            await asyncio.sleep(REVIEW_SECONDS / 4)

    async def review(self) -> None:
        """Compares changed crates with their corrections. Replicas may safely do it at once."""
        while arcs := await self._index.unreviewed(_AT_ONCE, exact=False):
            limits = {"max_items": _AT_ONCE, "max_bytes": _BYTES_AT_ONCE}
            for some in chunks(arcs, lambda arc: arc.size, **limits):
                found, now = await self._as_sent(some), self._clock()
                await self._outbox.announce(
                    (id, partial(reviewed, sent=sent, at=now)) for id, sent in found.items()
                )
            if len(arcs) < _AT_ONCE:
                return

    async def _as_sent(self, arcs: Sequence[Arc]) -> dict[str, Sent]:
        """What each ARC's crate says without corrections, by id. Erased ARCs are left out."""
        stored = await self._store.with_attachments([arc.arc_id for arc in arcs], packed=True)
        found = [(arc, packed) for arc, packed in stored if arc.status is not ArcStatus.ERASED]
        crates = [
            StoredCrate(arc.arc_id, arc.identifier, arc.name, arc.size, packed)
            for arc, packed in found
        ]
        read = await self._reader.read(crates) if crates else []
        return {
            arc.arc_id: Sent(arc.fingerprint.hash, description.summary)
            for (arc, _), description in zip(found, read, strict=True)
        }

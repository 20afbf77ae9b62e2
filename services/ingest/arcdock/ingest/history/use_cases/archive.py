"""Reads earlier crates, and moves them from beside their ARC into the archive, as deltas."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from arcdock.ingest.arcs.model.arc import Arc, Archived, Revision
from arcdock.ingest.arcs.model.revising import archived, attached
from arcdock.ingest.arcs.ports import ArchiveStore, ArcIndex, ArcStore
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.kernel.batching import chunks
from arcdock.kernel.clock import Clock
from arcdock.kernel.compression import delta_from, pack, patched
from arcdock.kernel.edits import Edit, unless_stored

# An ARC, a function that reads its attachments by name, and the wanted revision.
type Wanted = tuple[Arc, Callable[[str], bytes], Revision]

_AT_ONCE = 200
_BYTES_AT_ONCE = 16 << 20
_IN_THREAD = 64 << 10
# So that old revisions can expire, a delta's base is at most this many revisions back.
_MOST_DELTAS = 30
# Uploads go first: crates are moved in a pause between changes, or when they have waited long.
_PAUSE = timedelta(seconds=2)


@dataclass
class Archive:
    """An archived document is written once, and can then only be emptied.

    So a late replica cannot store a crate that was erased meanwhile.
    """

    _store: ArcStore
    _archive: ArchiveStore
    _index: ArcIndex
    _outbox: Outbox
    _clock: Clock

    async def crates(self, wanted: Sequence[Wanted]) -> list[bytes | None]:
        """The crate of each wanted revision. None for one discarded since its ARC was read."""
        ids = [_id(arc, one.key) for arc, _, one in wanted if not one.attachment]
        found = await self._read(ids)
        return [
            attachment(one.attachment) if one.attachment else found.get(_id(arc, one.key))
            for arc, attachment, one in wanted
        ]

    async def run(self) -> None:
        while waiting := await self._index.to_archive(self._clock(), _PAUSE, _AT_ONCE):
            limits = {"max_items": _AT_ONCE, "max_bytes": _BYTES_AT_ONCE}
            for chunk in chunks(waiting, lambda row: row[1], **limits):
                await self.tidy([arc_id for arc_id, _ in chunk])
            if len(waiting) < _AT_ONCE:
                return

    async def tidy(self, arc_ids: Sequence[str]) -> None:
        """Archives attached crates and empties discarded ones.

        Only then do their ARCs record it.
        """
        found = list(await self._store.with_named_attachments(arc_ids))
        whole = (_id(arc, one.key) for arc, _ in found for one in _newest_whole(arc))
        bases = await self._read(whole)
        await asyncio.gather(*(self._tidy(arc, attachment, bases) for arc, attachment in found))

    async def _tidy(
        self, arc: Arc, attachment: Callable[[str], bytes], crates: dict[str, bytes]
    ) -> None:
        bases: dict[str, str | None] = {}
        # The latest whole crate, on which deltas build.
        base: bytes | None = None
        key, deltas = "", 0
        for one in arc.past:
            crate = attachment(one.attachment) if one.attachment else None
            if crate:
                delta = await _small_delta(base, crate) if base and deltas < _MOST_DELTAS else None
                new = Archived(_id(arc, one.key), base=_id(arc, key) if delta else None)
                decide = unless_stored(new, delta or crate)
                stored = await self._archive.change(new.id, decide, len(delta or crate))
                bases[one.key] = stored.base and stored.base.rpartition(":")[2]
                crate = None if stored.emptied else crate
            if bases.get(one.key, one.base):
                deltas += 1
            else:
                key, base, deltas = one.key, crate or crates.get(_id(arc, one.key)), 0
        emptied = [Archived(_id(arc, key), emptied=True) for key in arc.discarded]
        await asyncio.gather(*(self._archive.change(one.id, partial(_as, one)) for one in emptied))
        done = partial(archived, bases=bases, emptied=arc.discarded, at=self._clock())
        await self._outbox.apply([(arc.arc_id, done)])

    async def _read(self, ids: Iterable[str]) -> dict[str, bytes]:
        if not (ids := list(set(ids))):
            return {}
        found = [pair for pair in await self._archive.with_attachments(ids) if not pair[0].emptied]
        crates = {one.id: data for one, data in found if not one.base}
        bases = crates | await self._read({one.base for one, _ in found if one.base} - set(crates))
        deltas = ((one, data) for one, data in found if one.base in bases)
        return crates | {one.id: patched(bases[one.base], data) for one, data in deltas if one.base}


def _id(arc: Arc, key: str) -> str:
    return f"{arc.arc_id}:{key}"


def _as(document: Archived, _: Archived | None) -> Edit[Archived, None]:
    return Edit(None, document)


def _newest_whole(arc: Arc) -> list[Revision]:
    """The archived revision that the attached ones would build on."""
    whole = [one for one in arc.past if not (one.attachment or one.base)]
    return whole[-1:] if attached(arc) else []


async def _small_delta(base: bytes, crate: bytes) -> bytes | None:
    def make() -> bytes | None:
        delta = delta_from(base, crate)
        return delta if 2 * len(delta) < len(pack(crate)) else None

    return make() if len(crate) < _IN_THREAD else await asyncio.to_thread(make)

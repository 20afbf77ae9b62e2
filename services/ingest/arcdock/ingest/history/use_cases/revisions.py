"""Reads an ARC's revisions, and tells what differs between them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from arcdock.crate.diff import Change, Diff, diff
from arcdock.crate.nodes import ROOT_ID
from arcdock.crate.payload import read_crate
from arcdock.crate.text import as_utf8
from arcdock.ingest.arcs.model.arc import Arc, Origin, Revision, StoredCorrection
from arcdock.ingest.arcs.model.revising import (
    before,
    corrections_by_number,
    first_number,
    is_shadowed,
    made_by,
    not_kept,
    numbered,
)
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError, NotFoundError, UnavailableError


class DiffQuery(Struct, frozen=True):
    arc_id: str
    revision: int | None = None
    base: int | None = None
    harvest_id: str = ""


class RevisionDiff(Diff, frozen=True):
    revision: int = 0
    base: int = 0


@dataclass
class Revisions:
    _store: ArcStore
    _reading: ArcReading
    _archive: Archive
    # One comparison at a time, since two parsed crates take many times their size.
    _comparing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def newest_first(self, caller: Caller, arc_id: str) -> list[Revision]:
        arc = await self._reading.arc(caller, arc_id)
        found, corrections = [], corrections_by_number(arc)
        for one in (one for one in arc.revisions if not is_shadowed(arc, one)):
            found.append(replace(one, revision=first_number(arc, one)))
            found += (
                _made_by(entries, one)
                for entries in corrections.values()
                if entries[0].crate == one.key
            )
        return found[::-1]

    async def crate(self, caller: Caller, arc_id: str, revision: int | None = None) -> bytes:
        _require_positive(revision=revision)
        [(_, crate)] = await self._read(caller, arc_id, lambda arc: [numbered(arc, revision)])
        return crate

    async def diff(self, caller: Caller, query: DiffQuery) -> RevisionDiff:
        """A first revision is compared with nothing."""
        _require_positive(revision=query.revision, base=query.base)
        if query.harvest_id and query.revision:
            raise InvalidError.at("harvest_id", type="exclusive", msg="Leave out `revision`")
        arc = await self._reading.arc(caller, query.arc_id)
        entries = corrections_by_number(arc).get(query.revision or arc.revision)
        if entries and not (query.base or query.harvest_id):
            return _what_was_corrected(arc, entries)
        read = await self._read(caller, query.arc_id, lambda arc: _compared(arc, query))
        (later, after), (earlier, base) = read[0], read[1] if read[1:] else (None, None)
        found = await self._diff(base, after)
        numbers = first_number(arc, later), first_number(arc, earlier) if earlier else 0
        return RevisionDiff(found.changes, found.omitted, *numbers)

    async def diff_with(self, caller: Caller, arc_id: str, crate: bytes) -> RevisionDiff:
        """What an upload of the crate would change."""
        [(newest, stored)] = await self._read(caller, arc_id, lambda arc: [numbered(arc, None)])
        found = await self._diff(stored, as_utf8(crate))
        return RevisionDiff(found.changes, found.omitted, base=newest.revision)

    async def _read(
        self, caller: Caller, arc_id: str, choose: Callable[[Arc], list[Revision]]
    ) -> list[tuple[Revision, bytes]]:
        await self._reading.arc(caller, arc_id)
        found = list(await self._store.with_named_attachments([arc_id]))
        if not found:  # In a cluster, the first read may have shown a write that was withdrawn.
            raise UnavailableError("The database's nodes disagree. Try again shortly.")
        [(arc, attachment)] = found
        chosen = choose(arc)
        crates = await self._archive.crates([(arc, attachment, one) for one in chosen])
        read = []
        for one, crate in zip(chosen, crates, strict=True):
            if crate is None:
                raise not_kept(arc, one.revision)
            read.append((one, crate))
        return read

    async def _diff(self, base: bytes | None, crate: bytes) -> Diff:
        async with self._comparing:
            return await asyncio.to_thread(
                lambda: diff(read_crate(base) if base else None, read_crate(crate))
            )


def _made_by(entries: list[StoredCorrection], crate: Revision) -> Revision:
    """A correction's revision has the crate of the one before."""
    first, fields = entries[0], tuple(one.field.value for one in entries)
    origin = Origin(client_id=first.client_id, corrects=fields)
    return replace(crate, revision=first.revision, at=first.timestamp, origin=origin)


def _what_was_corrected(arc: Arc, entries: list[StoredCorrection]) -> RevisionDiff:
    earlier = {one.field: one.value for one in arc.corrections[: arc.corrections.index(entries[0])]}
    changes = tuple(
        Change(
            ROOT_ID, f"correction of {one.field}", earlier.get(one.field) or None, one.value or None
        )
        for one in entries
    )
    return RevisionDiff(changes, 0, entries[0].revision, entries[0].revision - 1)


def _compared(arc: Arc, query: DiffQuery) -> list[Revision]:
    """The later revision, and its base if it has one."""
    later: Revision | None = numbered(arc, query.revision)
    if query.harvest_id:
        later = made_by(arc, query.harvest_id)
    if later is None:
        raise NotFoundError("No revision of this ARC that is kept came with that harvest.")
    if earlier := numbered(arc, query.base) if query.base else before(arc, later):
        return [later, earlier]
    if (number := later.origin.number or later.revision) > 1 + (
        arc.erasure.revision if arc.erasure else 0
    ):
        raise not_kept(arc, number - 1)
    return [later]


def _require_positive(**numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < 1:
            raise InvalidError.at(name, type="out_of_range", msg="Use 1 or more")

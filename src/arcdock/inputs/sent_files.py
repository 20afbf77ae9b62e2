"""Reads a file that a server was sent, as the commands read one on the disk."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from arcdock.contracts.submission import Item
from arcdock.convert.sandboxed import Exporter
from arcdock.crate.text import MAX_BYTES
from arcdock.inputs.arc_folders import ArcFolder
from arcdock.inputs.entries import InMemory
from arcdock.inputs.records import Records
from arcdock.inputs.remarks import FileContents, Note, Remarks
from arcdock.inputs.texts import is_record
from arcdock.inputs.validation import validate
from arcdock.inputs.walk import Walk
from arcdock.kernel.errors import TooLargeError
from arcdock.sources.identity.known import KnownArcs
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import SourceError

MAX_CRATES = 100
_MAX_NOTES = 100
_TOO_MUCH = f"It holds more than {MAX_CRATES} crates, or more than {MAX_BYTES >> 20} MiB unpacked"


class _InMemory(Remarks):
    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.omitted = 0
        self._firsts: dict[str, tuple[Item, str]] = {}

    def note(self, heading: str, item: Item, text: str, remedy: str | None = None) -> None:
        if len(self.notes) < _MAX_NOTES:
            self.notes.append(Note(heading, item.place, text))
        else:
            self.omitted += 1

    def enter(self, identifier: str, item: Item, content_hash: str = "") -> None:
        self._firsts.setdefault(identifier, (item, content_hash))

    def first(self, identifier: str) -> tuple[Item, str] | None:
        return self._firsts.get(identifier)


class SentFiles:
    def __init__(self, new_exporter: Callable[[], Exporter]) -> None:
        self._new_exporter = new_exporter
        self._sandbox = Sandbox()
        self.close = self._sandbox.close

    async def read(self, name: str, content: bytes, arcs: KnownArcs) -> FileContents:
        try:
            found, remarks = await self._sandbox.run(partial(_unpacked, name, content))
            items = await self._as_crates(found, remarks, arcs)
        except SourceError as error:
            raise TooLargeError(f"{error}. Check it with the command arcdock check.") from None
        return await asyncio.to_thread(_validated, items, remarks)

    async def _as_crates(self, found: list[Item], remarks: Remarks, arcs: KnownArcs) -> list[Item]:
        if any(isinstance(item, ArcFolder) for item in found):
            with closing(self._new_exporter()) as exporter:
                found = [
                    await item.exported(exporter, remarks) if isinstance(item, ArcFolder) else item
                    for item in found
                ]
        items = [item for item in found if not is_record(item)]
        if len(items) < len(found):
            with closing(Records(remarks, arcs, full=False)) as described:
                for item in filter(is_record, found):
                    items += await described.add(item)
                async for item in described.rest():
                    items.append(item)
                    _require_few(items)
        _require_few(items)
        return items


def _unpacked(name: str, content: bytes) -> tuple[list[Item], _InMemory]:
    """Runs in the sandbox, since a small file may unpack to any size."""
    remarks, items = _InMemory(), []
    for item in Walk(remarks, full=False).named(InMemory(name, content)):
        items.append(item)
        _require_few(items)
    return items, remarks


def _require_few(items: Sequence[Item]) -> None:
    if len(items) > MAX_CRATES or sum(map(_size, items)) > MAX_BYTES:
        raise SourceError(_TOO_MUCH)


def _size(item: Item) -> int:
    return item.size if isinstance(item, ArcFolder) else len(item.crate)


def _validated(items: list[Item], remarks: _InMemory) -> FileContents:
    judged = [(item, validate(item, remarks, one_rdi=True)[1]) for item in items]
    crates = [(item, problems or ()) for item, problems in judged if problems is None or problems]
    return FileContents(crates, remarks.notes, remarks.omitted)

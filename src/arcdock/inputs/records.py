"""Makes crates of the metadata records in files, with the code that a pull uses."""

from collections.abc import AsyncIterator, Iterable, Iterator

from msgspec.structs import asdict, replace

from arcdock.contracts.submission import Item, Submission
from arcdock.crate.text import utf8_of
from arcdock.inputs.remarks import RESEMBLES, Remarks
from arcdock.sources.identity.known import KnownArcs
from arcdock.sources.pull.files import Files, Made, NoDataset


class Records:
    """`full` means that the files hold all datasets of their RDI. See `Files` for the rest."""

    def __init__(
        self, remarks: Remarks, arcs: KnownArcs | None, *, full: bool, skips_unchanged: bool = False
    ) -> None:
        self._remarks = remarks
        self._full = full
        self._files = Files[Item](arcs, skips_unchanged=skips_unchanged)
        self.close = self._files.close

    async def add(self, item: Item) -> list[Item]:
        """Reads one file. Returns the items that are ready; the others come from `rest`."""
        body = utf8_of(item.crate) or item.crate  # XML may declare another encoding.
        made = await self._files.add(replace(item, crate=b""), body)
        return list(self._items(made))

    async def rest(self) -> AsyncIterator[Item]:
        async for made in self._files.rest():
            for item in self._items([made]):
                yield item

    def _items(self, made: Iterable[Made[Item]]) -> Iterator[Item]:
        for file, position, result, resembles in made:
            entry = _at(file, position)
            if resembles:
                self._remarks.note(RESEMBLES, entry, ", ".join(resembles))
            if isinstance(result, Submission):
                yield replace(entry, **asdict(result))
            elif not isinstance(result, NoDataset):
                yield replace(entry, failure=str(result))
            elif self._full and result.is_doubtful:
                yield replace(entry, failure=f"It is a {result.type}, and might be a dataset")
            else:
                self._remarks.note("Passed over, as no dataset", entry, f"a {result.type}")


def _at(file: Item, position: int | None) -> Item:
    return file if position is None else replace(file, part=f"{file.part}[{position}]")

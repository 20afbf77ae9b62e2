"""Has crates made of schema.org JSON, as a pull would."""

from collections.abc import AsyncIterator

from msgspec.structs import asdict, replace

from arcdock.contracts.submission import Item
from arcdock.crate.text import utf8_of
from arcdock.inputs.remarks import Remarks
from arcdock.sources.identity.known import KnownArcs
from arcdock.sources.pull.files import Files, NoDataset


class SchemaOrg:
    """With `full`, the files have all datasets of their RDI."""

    def __init__(self, remarks: Remarks, *, full: bool) -> None:
        self._remarks = remarks
        self._full = full
        self._files = Files[Item]()
        self.close = self._files.close

    async def add(self, item: Item) -> list[Item]:
        """Gives its failures. Its datasets wait for `crates`."""
        file, failures = replace(item, crate=b""), []
        for position, found in await self._files.add(file, utf8_of(item.crate)):
            entry = _at(file, position)
            if not isinstance(found, NoDataset):
                failures.append(replace(entry, failure=str(found)))
            elif self._full and found.is_doubtful:
                doubt = f"It is a {found.type}, and might be a dataset"
                failures.append(replace(entry, failure=doubt))
            else:
                self._remarks.note("Passed over in lists", entry, f"a {found.type}")
        return failures

    async def crates(self, arcs: KnownArcs | None) -> AsyncIterator[Item]:
        """Each adopts the one of `arcs` that is the same dataset."""
        async for file, position, made in self._files.submissions(arcs, is_whole=self._full):
            yield replace(_at(file, position), **asdict(made))


def _at(file: Item, position: int | None) -> Item:
    return file if position is None else replace(file, part=f"{file.part}[{position}]")

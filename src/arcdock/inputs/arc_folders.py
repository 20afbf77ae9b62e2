"""Gathers an ARC folder's workbooks, and has the sandbox make a crate of them."""

from collections.abc import Hashable, Iterator

from arcdock.contracts.submission import Item
from arcdock.convert.export.folder import PART_FOLDER, READ, WORKBOOK, Folder, is_our_workbook
from arcdock.convert.result import ConversionError
from arcdock.convert.sandboxed import Exporter
from arcdock.crate.text import MAX_BYTES
from arcdock.inputs import texts
from arcdock.inputs.entries import UNREADABLE, Entry
from arcdock.inputs.remarks import Remarks
from arcdock.kernel.errors import UnavailableError


class ArcFolder(Item, frozen=True, kw_only=True):
    """An item whose crate is still to be made."""

    folder: Folder

    @property
    def size(self) -> int:
        return sum(map(len, self.folder.files.values()))

    async def exported(self, exporter: Exporter, remarks: Remarks) -> Item:
        try:
            exported = await exporter.run(self.folder, self.size)
        except (ConversionError, UnavailableError) as error:
            return Item(failure=str(error), origin=self.origin, part=self.part)
        for text in exported.omissions:
            remarks.note("Not read from the ARC folder", self, text, remedy="")
        return Item(exported.crate, origin=self.origin, part=self.part)


def read_arc_folder(folder: Entry, remarks: Remarks) -> Item:
    """An ArcFolder with the folder's workbooks, or a failed item if they cannot be read."""
    try:
        return ArcFolder(folder=_gathered(folder, remarks), origin=folder.origin, part=folder.part)
    except UNREADABLE as error:
        return folder.unreadable(error)
    except ConversionError as error:
        return folder.item(failure=str(error))


def _gathered(folder: Entry, remarks: Remarks) -> Folder:
    gathered, size = Folder([], {}), 0
    for path, entry in _files_in(folder):
        gathered.paths.append(path)
        # A broken link in place of a study's or assay's folder must fail, not be passed over.
        if not (READ.fullmatch(path) or (PART_FOLDER.fullmatch(path) and entry.is_broken_link())):
            remarks.note_data(entry.item(), folder.item())
            continue
        try:
            with entry.open() as stream:
                # A cloned ARC must not have a file of this machine sent as its licence.
                if entry.leaves(folder):
                    raise ConversionError(f"{path} is a link that leaves the ARC's folder.")
                gathered.files[path] = texts.whole(stream)
        except UNREADABLE as error:
            raise ConversionError(f"{path}: {entry.unreadable(error).failure}") from None
        if (size := size + len(gathered.files[path])) > MAX_BYTES:
            raise ConversionError(f"Its workbooks and CWL files pass {MAX_BYTES >> 20} MiB.")
    return gathered


def holds_only_our_workbooks(folder: Entry) -> bool:
    """Whether nobody has edited or added a workbook since arcdock wrote them."""
    try:
        for path, entry in _files_in(folder):
            if WORKBOOK.fullmatch(path):
                with entry.open() as stream:
                    if not is_our_workbook(stream):
                        return False
    except UNREADABLE:
        return False
    return True


def is_hidden(entry: Entry) -> bool:
    return entry.name.startswith(".") or entry.name == "__MACOSX"


def _files_in(
    folder: Entry, prefix: str = "", above: tuple[Hashable, ...] = ()
) -> Iterator[tuple[str, Entry]]:
    if (identity := folder.identity()) in above:
        return
    for child in folder.children():
        if is_hidden(child):
            continue
        if child.is_folder:
            yield from _files_in(child, f"{prefix}{child.name}/", (*above, identity))
        else:
            # A name need not be valid Unicode.
            yield (prefix + child.name).encode(errors="replace").decode(), child

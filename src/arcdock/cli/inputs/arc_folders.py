"""Gathers an ARC folder's workbooks, and has the sandbox make a crate of them."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property

from arcdock.cli.inputs import texts
from arcdock.cli.inputs.entries import UNREADABLE, Entry
from arcdock.cli.report import Report
from arcdock.client.batches import Item
from arcdock.convert.export.folder import PART_FOLDER, READ, WORKBOOK, Folder, is_our_workbook
from arcdock.convert.export.sandboxed import SandboxedExporter
from arcdock.convert.result import ConversionError
from arcdock.crate.text import MAX_BYTES
from arcdock.kernel.errors import UnavailableError


class ArcFolders:
    def __init__(self, report: Report, runner: asyncio.Runner, cleanup: ExitStack) -> None:
        self._report = report
        self._runner = runner
        self._cleanup = cleanup

    @cached_property
    def _exporter(self) -> SandboxedExporter:
        from arcdock.settings.conversion import ConversionSettings

        limits = ConversionSettings.load()
        exporter = SandboxedExporter(limits.conversion_seconds, limits.conversion_memory_mb)
        return self._cleanup.enter_context(closing(exporter))

    def read(self, folder: Entry) -> Item:
        try:
            exported = self._runner.run(self._exporter.export(self._gathered(folder)))
        except UNREADABLE as error:
            return folder.unreadable(error)
        except (ConversionError, UnavailableError) as error:
            return folder.item(failure=str(error))
        for text in exported.omissions:
            self._report.note("Not read from the ARC folder", folder.item(), text, remedy="")
        return folder.item(exported.crate)

    def _gathered(self, folder: Entry) -> Folder:
        gathered, size = Folder([], {}), 0
        for path, entry in _files_in(folder):
            gathered.paths.append(path)
            # A broken link may stand for a whole study.
            if not (
                READ.fullmatch(path) or (PART_FOLDER.fullmatch(path) and entry.is_broken_link())
            ):
                self._report.note_data(entry.item(), folder.item())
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
    """Then nobody has edited or added one since arcdock wrote them."""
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

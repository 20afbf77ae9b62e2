"""Reads all inputs before any is sent, so that a harvest can announce their exact number."""

import asyncio
import os
import pickle
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

from arcdock.cli.options import give_up
from arcdock.cli.render.output import progress
from arcdock.cli.sending.report import Report
from arcdock.client.api import Client
from arcdock.client.batches import Item
from arcdock.convert.sandboxed import EXPORTING, Exporter
from arcdock.crate.text import as_utf8
from arcdock.inputs.arc_folders import ArcFolder
from arcdock.inputs.entries import Entry, OnDisk, Piped
from arcdock.inputs.texts import is_record
from arcdock.inputs.walk import Walk
from arcdock.kernel.batching import chunks
from arcdock.kernel.compression import pack, unpack
from arcdock.kernel.errors import InvalidError
from arcdock.sandbox.pool import WorkerPool

if TYPE_CHECKING:
    from arcdock.inputs.records import Records

STDIN = "(standard input)"
_CHUNK = {"max_items": 100, "max_bytes": 256 << 10}


class Inputs:
    """Items in a temporary file, compressed, so that memory stays flat at any number."""

    def __init__(self, file: IO[bytes], items: Iterable[Item]) -> None:
        self._file = file
        self._chunks = self.count = 0
        with progress("Reading", None) as advance:
            for chunk in chunks(items, lambda item: len(item.crate), **_CHUNK):
                pickle.dump(pack(pickle.dumps(chunk)), file)
                self._chunks += 1
                self.count += len(chunk)
                advance(self.count)

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        for _ in range(self._chunks):
            yield from pickle.loads(unpack(pickle.load(self._file)))


@contextmanager
def inputs_from(
    paths: Sequence[str] | None,
    files_from: Path | None,
    *,
    target: tuple[Client, str] | None = None,
    identifier: str | None = None,
    full: bool = False,
    skips_unchanged: bool = False,
    verbose: bool = False,
) -> Iterator[Inputs]:
    """Reads the paths into items, and prints which files it passes over.

    It ends the command if a path does not exist or no dataset is found.

    `target` is the server and the RDI that the items are meant for. With `skips_unchanged`, a
    record that the server already has gives an item with `seen` set and no crate.
    """
    given = list(dict.fromkeys(paths or ()))
    if not given and not files_from:
        give_up("Name the files or folders, or - for standard input.")
    for path in given:
        if path != "-" and not os.path.lexists(path):
            give_up(f"There is no file or folder {path}")
    with TemporaryFile() as file:
        with ExitStack() as cleanup:
            report = cleanup.enter_context(closing(Report(verbose=verbose)))
            entries = chain(
                (_entry(path, cleanup) for path in given), map(OnDisk, _listed_in(files_from))
            )
            found = chain.from_iterable(map(Walk(report, full).named, entries))
            options = {"full": full, "skips_unchanged": skips_unchanged}
            crates = _as_crates(found, report, cleanup, target, options)
            inputs = Inputs(file, crates if identifier is None else [_named(crates, identifier)])
            report.show(aside=True)
        if not inputs.count:
            give_up(
                "No crates found. In a folder, their names end in .json, .jsonld, .ndjson, .zip "
                "or .eln, those of other records in .xml, .rdf, .ttl or .html, and an ARC has "
                "isa.investigation.xlsx."
            )
        yield inputs


def _named(crates: Iterable[Item], identifier: str) -> Item:
    from arcdock.inputs.naming import with_identifier

    try:
        return with_identifier(crates, identifier)
    except InvalidError as error:
        give_up(str(error))


def _as_crates(
    found: Iterable[Item],
    report: Report,
    cleanup: ExitStack,
    target: tuple[Client, str] | None,
    options: dict[str, bool],
) -> Iterator[Item]:
    """Turns ARC folders and records into crates. Those made of records come last.

    The code for each is loaded only when it is needed, so that a push of crates starts quickly.
    """
    runner = cleanup.enter_context(closing(asyncio.Runner()))
    records: Records | None = None

    @cache
    def exporter() -> Exporter:
        from arcdock.settings.conversion import ConversionSettings

        limits = ConversionSettings.load()
        started = WorkerPool(EXPORTING, limits.conversion_seconds, limits.conversion_memory_mb)
        return cleanup.enter_context(closing(started))

    def start_on_records() -> "Records":
        from arcdock.cli.sending.stored_arcs import StoredArcs
        from arcdock.inputs.records import Records

        arcs = StoredArcs(*target) if target else None
        return cleanup.enter_context(closing(Records(report, arcs, **options)))

    for item in found:
        if isinstance(item, ArcFolder):
            yield runner.run(item.exported(exporter(), report))
        elif is_record(item):
            records = records or start_on_records()
            yield from runner.get_loop().run_until_complete(records.add(item))
        else:
            yield item
    if records:
        made = records.rest()
        while crate := runner.get_loop().run_until_complete(anext(made, None)):
            yield crate


def _entry(path: str, cleanup: ExitStack) -> Entry:
    if path != "-" and not Path(path).is_fifo():
        return OnDisk(path)
    content = cleanup.enter_context(TemporaryFile())  # noqa: SIM115
    with sys.stdin.buffer if path == "-" else Path(path).open("rb") as pipe:
        shutil.copyfileobj(pipe, content)
    content.flush()
    return Piped(STDIN if path == "-" else path, content)


def _listed_in(file: Path | None) -> list[str]:
    """The paths in a --files-from file: one a line, or each ended by a NUL (`find -print0`)."""
    text = as_utf8(file.read_bytes()) if file else b""
    names = text.split(b"\0") if b"\0" in text else text.splitlines()
    return [os.fsdecode(name) for name in names if name.strip()]

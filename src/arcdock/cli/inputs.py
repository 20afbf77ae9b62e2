"""Finds and reads the crates in files, folders and standard input."""

import gzip
import io
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, cast

from arcdock.cli.options import give_up
from arcdock.cli.output import counted, say
from arcdock.client.batches import Item
from arcdock.crate.text import MAX_BYTES, as_utf8, too_large
from arcdock.kernel.errors import ArcdockError

STDIN = "(standard input)"

_ONE_CRATE = re.compile(r"\.json(ld)?(\.gz)?\Z", re.IGNORECASE)
_LINES = re.compile(r"\.(ndjson|jsonl)(\.gz)?\Z", re.IGNORECASE)
_METADATA = re.compile(r"(arc-)?ro-crate-metadata\.json(ld)?(\.gz)?", re.IGNORECASE)
_ROOT = re.compile(rb'"@id"\s*:\s*"\.\\?/"')
_UNREADABLE = (OSError, EOFError, zlib.error, UnicodeError)


class _File(NamedTuple):
    name: str
    # A pipe's content, kept so that it can be counted and then sent.
    spool: IO[bytes] | None = None


class Inputs:
    """Can be read more than once, always in the same order. Nothing unreadable is left out."""

    def __init__(self, paths: Sequence[str], spools: dict[str, IO[bytes]]) -> None:
        self._paths = paths
        self._spools = spools
        # The JSON files that were taken for an RO-Crate folder's data.
        self.data_files = 0
        self.count = sum(
            1 if isinstance(found, Item) or _ONE_CRATE.search(found.name) else _count(found)
            for found in self._files()
        )

    def __iter__(self) -> Iterator[Item]:
        for found in self._files():
            yield from [found] if isinstance(found, Item) else _items(found)

    def _files(self) -> Iterator[_File | Item]:
        self.data_files = 0
        for path in self._paths:
            if path in self._spools:
                yield _File(STDIN if path == "-" else path, self._spools[path])
            elif Path(path).is_dir():
                yield from self._walk(path, above=(), in_crate=False)
            else:
                yield _File(path)

    def _walk(self, folder: str, above: tuple[Path, ...], in_crate: bool) -> Iterator[_File | Item]:
        real = Path(folder).resolve()
        if real in above:
            return
        try:
            with os.scandir(folder) as entries:
                names = [entry.name + "/" * entry.is_dir() for entry in entries if _wanted(entry)]
        except OSError as error:
            yield _failure(folder, error)
            return
        names.sort()
        in_crate = in_crate or any(map(_METADATA.fullmatch, names))
        prefix = "" if folder == "." else folder.rstrip("/") + "/"
        for name in names:
            file = _File(prefix + name)
            if name.endswith("/"):
                yield from self._walk(file.name, (*above, real), in_crate)
            elif in_crate and not _METADATA.fullmatch(name) and not _resembles_crate(file):
                self.data_files += 1
            else:
                yield file


@contextmanager
def inputs_from(paths: Sequence[str] | None, files_from: Path | None) -> Iterator[Inputs]:
    """Ends the command if a path is mistyped or there is no crate."""
    given = list(dict.fromkeys(paths or ()))
    if not given and not files_from:
        give_up("Name the files or folders, or - for standard input.")
    with ExitStack() as cleanup:
        spools: dict[str, IO[bytes]] = {}
        for path in given:
            if path != "-" and not (path and Path(path).exists()):
                give_up(f"There is no file or folder {path}")
            if path == "-" or Path(path).is_fifo():
                spools[path] = cleanup.enter_context(TemporaryFile())
                pipe = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115
                shutil.copyfileobj(cleanup.enter_context(pipe), spools[path])
        if files_from:
            listed = as_utf8(files_from.read_bytes()).splitlines()
            given += [os.fsdecode(line) for line in listed if line.strip()]
        inputs = Inputs(given, spools)
        if not inputs.count:
            give_up("No crates found. In a folder, their names end in .json, .jsonld or .ndjson.")
        if inputs.data_files:
            files = counted(inputs.data_files, "JSON file")
            say(f"Left out, as data inside RO-Crate folders: {files}.", aside=True)
        yield inputs


def _wanted(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    if name.startswith(".") or name == "__MACOSX":
        return False
    return entry.is_dir() or bool(_ONE_CRATE.search(name) or _LINES.search(name))


def _resembles_crate(file: _File) -> bool:
    """Looks at the text alone, so that a broken crate is reported and not passed over."""
    try:
        with _opened(file) as stream:
            text = as_utf8(_whole(stream))
    except ArcdockError:
        return False
    except _UNREADABLE:
        return True
    return b'"@graph"' in text and (b"w3id.org/ro/crate" in text or bool(_ROOT.search(text)))


@contextmanager
def _opened(file: _File) -> Iterator[IO[bytes]]:
    with ExitStack() as cleanup:
        stream = file.spool or cleanup.enter_context(open(file.name, "rb"))  # noqa: PTH123
        if _start_of(stream).startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], cleanup.enter_context(gzip.GzipFile(fileobj=stream)))
        yield stream


def _start_of(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    return start


def _whole(stream: IO[bytes]) -> bytes:
    """Stops just past the limit."""
    stream.seek(0)
    pieces = iter(lambda: stream.read(1 << 16), b"")
    return b"".join(islice(pieces, (MAX_BYTES >> 16) + 1))


def _count(file: _File) -> int:
    return sum(1 for _ in _items(file))


def _items(file: _File) -> Iterator[Item]:
    try:
        with _opened(file) as stream:
            if _ONE_CRATE.search(file.name) or not _has_lines(file.name, stream):
                yield Item(_whole(stream), origin=file.name)
                return
            number = 0
            for number, line in _lines(stream):
                yield Item(line, origin=file.name, line=number)
            if not number:  # An export that failed must not make its ARCs look gone.
                yield Item(b"", origin=file.name)
    except _UNREADABLE as error:
        yield _failure(file.name, error)
    except ArcdockError as error:
        yield Item(
            failure=f"The rest was not read, after a line too long. {error}", origin=file.name
        )


def _has_lines(name: str, stream: IO[bytes]) -> bool:
    try:
        first = [line.strip() for _, line in islice(_lines(stream), 5)]
    except (UnicodeError, ArcdockError):
        return bool(_LINES.search(name))
    if _LINES.search(name):
        return first[:1] not in ([b"{"], [b"["])  # Indented, despite its name.
    # With no name to go by: one of the first lines is a whole crate, and it is not alone.
    return len(first) > 1 and any(
        line.startswith(b"{") and line.endswith(b"}") and b'"@graph"' in line for line in first
    )


def _lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank, as UTF-8. A bad byte spoils only its own line."""
    encoding = json.detect_encoding(_start_of(stream))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = io.TextIOWrapper(stream, encoding, errors, newline="")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_BYTES + 3), ""), 1):
            if len(line) > MAX_BYTES + 2:
                raise too_large()
            if not line.isspace():
                yield number, line.rstrip("\r\n").encode("utf-8", errors)
    finally:
        if not stream.closed:
            text.detach()


def _failure(name: str, error: Exception) -> Item:
    return Item(failure=f"Cannot be read: {getattr(error, 'strerror', None) or error}", origin=name)

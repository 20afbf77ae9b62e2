"""The JSON texts in a file: one, one a line, or an array of crates."""

import gzip
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, cast

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Item
from arcdock.crate.text import MAX_BYTES, too_large, utf8_of
from arcdock.inputs.entries import UNREADABLE, Entry, Zipped
from arcdock.kernel.errors import ArcdockError

_ONE_CRATE = re.compile(r"\.json(ld)?(\.gz)?\Z", re.IGNORECASE)
_LINES = re.compile(r"\.(ndjson|jsonl)(\.gz)?\Z", re.IGNORECASE)
_ROOT = re.compile(rb'"@id"\s*:\s*"\.\\?/"')
_RO_CRATE = re.compile(rb"w3id\.org\\?/ro\\?/crate")
_ARRAY = re.compile(rb"\s*\[")
_DATASET = re.compile(rb'[":/]Dataset"')
_PIECE = 1 << 16


def has_json_name(entry: Entry) -> bool:
    return bool(_ONE_CRATE.search(entry.name) or _LINES.search(entry.name))


def resembles_crate(utf8: bytes) -> bool:
    """Looks at the text alone, so that a broken crate is reported and not passed over."""
    return b'"@graph"' in utf8 and bool(_RO_CRATE.search(utf8) or _ROOT.search(utf8))


def is_schema_org(item: Item) -> bool:
    text = utf8_of(item.crate)
    return not resembles_crate(text) and bool(_DATASET.search(text))


def items_in(entry: Entry) -> Iterator[Item]:
    try:
        with _opened(entry) as stream:
            if _ONE_CRATE.search(entry.name) or not _has_lines(entry.name, stream):
                yield from _crates_in(entry.item(whole(stream)))
                return
            number = 0
            for number, line in _lines(stream):
                yield entry.item(line, line=number)
            if not number:  # An export that failed must not make its ARCs look gone.
                yield entry.item()
    except UNREADABLE as error:
        yield entry.unreadable(error)
    except ArcdockError as error:
        yield entry.item(failure=f"The rest was not read, after a line too long. {error}")


def text_of(entry: Entry, *, start_only: bool = False) -> bytes:
    with _opened(entry) as stream:
        return utf8_of(stream.read(_PIECE) if start_only else whole(stream))


def _crates_in(file: Item) -> list[Item]:
    """The elements of a JSON array of crates, each as it is written. Or else the file itself."""
    text = utf8_of(file.crate)
    if _ARRAY.match(text) and resembles_crate(text):
        with suppress(msgspec.DecodeError, RecursionError):
            elements = enumerate(msgspec.json.decode(text, type=list[msgspec.Raw]))
            return [
                replace(file, crate=bytes(one), part=f"{file.part}[{n}]") for n, one in elements
            ]
    return [file]


def whole(stream: IO[bytes]) -> bytes:
    """Stops just past the limit."""
    stream.seek(0)
    pieces = iter(lambda: stream.read(_PIECE), b"")
    return b"".join(islice(pieces, MAX_BYTES // _PIECE + 1))


@contextmanager
def _opened(entry: Entry) -> Iterator[IO[bytes]]:
    with entry.open() as stream:
        if not _start_of(stream).startswith(b"\x1f\x8b"):
            yield stream
        elif isinstance(entry, Zipped):  # It would get round the archive's limit.
            raise OSError("A gzipped file inside an archive is not unpacked")
        else:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream))


def _start_of(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(4)
    stream.seek(0)
    return start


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

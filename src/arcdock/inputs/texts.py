"""The texts in a file: a crate, one a line, an array of crates, or records of another format."""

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
from arcdock.sources.records import UNKNOWN_FORMAT

_ONE_CRATE = re.compile(r"\.json(ld)?(\.gz)?\Z", re.IGNORECASE)
_LINES = re.compile(r"\.(ndjson|jsonl)(\.gz)?\Z", re.IGNORECASE)
_ROOT = re.compile(rb'"@id"\s*:\s*"\.\\?/"')
_RO_CRATE = re.compile(rb"w3id\.org\\?/ro\\?/crate")
_ARRAY = re.compile(rb"\s*\[")
_JSON = re.compile(rb"\s*[{\[]")
# A dataset in schema.org or DCAT, or a record of Regal.
_RECORD_IN_JSON = re.compile(rb'[":/#]\s*Dataset\s*"|"(?:catalogId|isDescribedBy|rdftype)"')
_XML_OR_TURTLE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<|(?:#[^\n]*+\s++)*+(?:@prefix|@base|PREFIX|BASE)\s)", re.IGNORECASE
)
_RECORDS_NAME = re.compile(r"(?<!ro-crate-preview)\.(xml|rdf|ttl|x?html?)(\.gz)?\Z", re.IGNORECASE)
_START_OF_RECORDS = re.compile(
    rb"<(?:\w+:)?(?:\w*M[DI]_Metadata|mods|metadataDataset)[\s>]|<dc\w*:title|datacite\.org/schema"
    rb"|w3\.org/ns/dcat#|(?:@type|itemtype|typeof)\W{1,9}[\w:/.]*Dataset\b"
)
_PIECE = 1 << 16


def has_json_name(entry: Entry) -> bool:
    return bool(_ONE_CRATE.search(entry.name) or _LINES.search(entry.name))


def resembles_crate(utf8: bytes) -> bool:
    """Whether the text looks like a crate. It is not parsed, so a broken crate is reported too."""
    return b'"@graph"' in utf8 and bool(_RO_CRATE.search(utf8) or _ROOT.search(utf8))


def is_record(item: Item) -> bool:
    """Whether it looks like a metadata record, not a crate. The readers of `sources`
    then decide."""
    text = utf8_of(item.crate)
    if _XML_OR_TURTLE.match(text or item.crate):  # XML may declare any encoding.
        return not item.line and len(item.crate) <= MAX_BYTES
    return not resembles_crate(text) and bool(_RECORD_IN_JSON.search(text))


def holds_records(entry: Entry) -> bool:
    """Whether a file found in a folder is XML, Turtle or HTML that starts like a known format."""
    if not _RECORDS_NAME.search(entry.name):
        return False
    try:
        with _opened(entry) as stream:
            start = stream.read(_PIECE)
    except UNREADABLE:
        return False
    return bool(_START_OF_RECORDS.search(start.replace(b"\0", b"")))  # It may be UTF-16.


def items_in(entry: Entry) -> Iterator[Item]:
    try:
        with _opened(entry) as stream:
            if _ONE_CRATE.search(entry.name) or not _has_lines(entry.name, stream):
                file = entry.item(whole(stream))
                is_unknown = _is_of_unknown_format(file, entry)
                yield from [entry.item(failure=UNKNOWN_FORMAT)] if is_unknown else _crates_in(file)
                return
            number = 0
            for number, line in _lines(stream):
                yield entry.item(line, line=number)
            # An empty file fails, so that a broken export cannot make its ARCs look gone.
            if not number:
                yield entry.item()
    except UNREADABLE as error:
        yield entry.unreadable(error)
    except ArcdockError as error:
        yield entry.item(failure=f"The rest was not read, after a line too long. {error}")


def text_of(entry: Entry, *, start_only: bool = False) -> bytes:
    with _opened(entry) as stream:
        return utf8_of(stream.read(_PIECE) if start_only else whole(stream))


def _is_of_unknown_format(file: Item, entry: Entry) -> bool:
    """Whether the file is neither a crate nor a record. A broken crate is left to validation."""
    text = utf8_of(file.crate)
    if b'"@graph"' in text or len(file.crate) > MAX_BYTES or is_record(file):
        return False
    if not _JSON.match(text or file.crate):
        return bool(file.crate.strip()) and not has_json_name(entry)
    try:
        return bool(msgspec.json.decode(text, type=dict[str, msgspec.Raw]).keys() - {"@context"})
    except (msgspec.DecodeError, RecursionError):
        return False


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
    """All of a stream, or just enough of it to show that it passes the limit."""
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
        return first[:1] not in ([b"{"], [b"["])  # It is one indented text, despite its name.
    # With no name to go by: one of the first lines is a whole crate, and it is not alone.
    return len(first) > 1 and any(
        line.startswith(b"{") and line.endswith(b"}") and b'"@graph"' in line for line in first
    )


def _lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, as UTF-8. A bad byte spoils only its own line."""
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

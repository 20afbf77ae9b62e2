"""Turns a stream of items into batches, and keeps a few of them in flight."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import cached_property
from typing import NamedTuple

import msgspec

from arcdock.crate.text import MAX_BYTES, as_utf8, parse_exactly, too_large
from arcdock.kernel.batching import chunks
from arcdock.kernel.causes import cause_named
from arcdock.kernel.errors import ArcdockError, Refusal
from arcdock.kernel.submission import Submission
from arcdock.rpc.messages import to_message
from arcdock.v1.arc_pb2 import Error, SubmissionResult

type Post = Callable[[bytes], Iterable[SubmissionResult]]

_BATCH_ITEMS = 200
_BATCH_BYTES = 2 << 20
_IN_FLIGHT = 3
_BYTES_IN_FLIGHT = 32 << 20
_STOPPING_SECONDS = 10
# As a string, a crate is stored byte for byte, but its escapes can double its size.
_FITS_AS_TEXT = MAX_BYTES // 2 - (1 << 20)


class Item(Submission, frozen=True, kw_only=True):
    """A `crate`, an identifier `seen` unchanged, or a `failure` to get a crate."""

    # The file or address that reports name, and the line, if it holds one crate a line.
    origin: str = ""
    line: int = 0
    # Where in the file, such as a member of an archive. It is written right after the origin.
    part: str = ""

    @property
    def place(self) -> str:
        return self.origin + self.part + (f":{self.line}" if self.line else "")

    def located(self, message: str) -> str:
        """Counts a position in the crate's text from the start of its file."""
        return message.replace("(line 1, ", f"(line {self.line}, ") if self.line else message


def embeddable(crate: bytes) -> msgspec.Raw:
    """The crate as UTF-8. It is parsed first, so that it cannot reach out of an envelope."""
    utf8 = as_utf8(crate)
    parse_exactly(utf8)
    return msgspec.Raw(utf8)


def sent_in_batches(items: Iterable[Item], post: Post) -> Generator[tuple[Item, SubmissionResult]]:
    """If it is stopped, it waits a little for the batches under way, so that they are counted."""
    in_flight: deque[_Batch] = deque()
    lines = (_Line(item, *_line_of(item)) for item in items)
    limits = {"max_items": _BATCH_ITEMS, "max_bytes": _BATCH_BYTES}

    def oldest() -> Iterator[tuple[Item, SubmissionResult]]:
        yield from in_flight[0].results()
        in_flight.popleft()

    try:
        for batch in map(_Batch, chunks(lines, lambda line: len(line.text), **limits)):
            # Of two crates with one identifier the first stays, so the second must not overtake it.
            while in_flight and (
                len(in_flight) >= _IN_FLIGHT
                or batch.size + sum(other.size for other in in_flight) > _BYTES_IN_FLIGHT
                or any(batch.identifiers & other.identifiers for other in in_flight)
            ):
                yield from oldest()
            in_flight.append(batch)
            # An executor's threads would keep an interrupted program alive through their retries.
            threading.Thread(target=batch.send, args=(post,), daemon=True).start()
        while in_flight:
            yield from oldest()
    finally:
        wait([batch.reply for batch in in_flight], timeout=_STOPPING_SECONDS)


class _Line(NamedTuple):
    item: Item
    text: bytes
    refusal: Refusal | None


class _Batch:
    def __init__(self, lines: list[_Line]) -> None:
        self.size = sum(len(line.text) for line in lines)
        self._lines = lines
        self.reply: Future[Iterable[SubmissionResult]] = Future()

    @cached_property
    def identifiers(self) -> set[str | None]:
        return {_identifier_of(line.item) for line in self._lines} - {None}

    def send(self, post: Post) -> None:
        try:
            self.reply.set_result(post(b"\n".join(line.text for line in self._lines)))
        except Exception as error:
            self.reply.set_exception(error)

    def results(self) -> Iterator[tuple[Item, SubmissionResult]]:
        for line, result in zip(self._lines, self.reply.result(), strict=True):
            if line.refusal:
                result.error.CopyFrom(to_message(Error, line.refusal))
            yield line.item, result


def _line_of(item: Item) -> tuple[bytes, Refusal | None]:
    """What is not JSON becomes a failure, so that the harvest's error names its file."""
    if item.failure is not None:
        return _failed(item, item.failure), None
    if item.seen is not None:
        return _line(item, seen=item.seen), None
    try:
        utf8 = bytes(embeddable(item.crate))
        if len(utf8) <= _FITS_AS_TEXT:
            line = _line(item, text=utf8.decode())
        else:  # In valid JSON a line feed is never part of a value.
            line = _line(item, arc=msgspec.Raw(utf8.replace(b"\n", b" ")))
        if len(line) > MAX_BYTES:
            raise too_large()
    except ArcdockError as error:
        return _failed(item, item.located(str(error)), cause_named(error.refusal)), error.refusal
    return line, None


def _failed(item: Item, reason: str, cause: str | None = None) -> bytes:
    text = reason if item.origin in reason else f"{item.place}: {reason}"
    return _line(item, failed=_unicode(text), identifier=item.identifier, cause=cause or item.cause)


def _line(item: Item, **fields: object) -> bytes:
    origin = {"source": item.source, "location": _unicode(item.location or item.place)}
    return msgspec.json.encode(fields | {name: value for name, value in origin.items() if value})


def _unicode(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def _identifier_of(item: Item) -> str | None:
    # The crate's model takes long to load, and a single batch does without.
    from arcdock.crate.payload import read_crate

    try:
        return item.seen.strip() if item.seen else read_crate(as_utf8(item.crate)).identifier
    except ArcdockError:
        return None

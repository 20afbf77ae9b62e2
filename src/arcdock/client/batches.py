"""Turns a stream of items into batches, and keeps a few of them in flight."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import cached_property
from typing import Any

import msgspec

from arcdock.crate.text import MAX_BYTES, as_utf8, parse_exactly, too_large
from arcdock.kernel.errors import ArcdockError, Refusal
from arcdock.kernel.submission import Submission
from arcdock.rpc.messages import to_message
from arcdock.v1.arc_pb2 import Error, SubmissionResult

type Post = Callable[[bytes], Iterable[SubmissionResult]]

_BATCH_ITEMS = 200
_BATCH_BYTES = 2 << 20
_IN_FLIGHT = 3
_BYTES_IN_FLIGHT = 32 << 20
# As a string, a crate is stored byte for byte, but its escapes can double its size.
_FITS_AS_TEXT = MAX_BYTES // 2 - (1 << 20)


class Item(Submission, frozen=True, kw_only=True):
    """A `crate`, an identifier `seen` unchanged, or a `failure` to get a crate."""

    # The file or address that reports name, and the line, if it holds one crate a line.
    origin: str = ""
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.origin}:{self.line}" if self.line else self.origin

    def located(self, message: str) -> str:
        """Counts a position in the crate's text from the start of its file."""
        return message.replace("(line 1, ", f"(line {self.line}, ") if self.line else message


def embeddable(crate: bytes) -> bytes:
    """The crate as UTF-8. It is parsed first, so that it cannot reach out of an envelope."""
    utf8 = as_utf8(crate)
    parse_exactly(utf8)
    return utf8


def sent_in_batches(items: Iterable[Item], post: Post) -> Iterator[tuple[Item, SubmissionResult]]:
    flying: deque[_Batch] = deque()
    for batch in _batches(items):
        # Of two crates with one identifier the first stays, so the second must not overtake it.
        while flying and (
            len(flying) >= _IN_FLIGHT
            or batch.size + sum(other.size for other in flying) > _BYTES_IN_FLIGHT
            or any(batch.identifiers & other.identifiers for other in flying)
        ):
            yield from flying.popleft().results()
        batch.start(post)
        flying.append(batch)
    while flying:
        yield from flying.popleft().results()


class _Batch:
    def __init__(self) -> None:
        self.items: list[tuple[Item, Refusal | None]] = []
        self.size = 0
        self._lines: list[bytes] = []
        self._reply: Future[Iterable[SubmissionResult]] = Future()

    def add(self, item: Item, line: bytes, refusal: Refusal | None) -> None:
        self.items.append((item, refusal))
        self._lines.append(line)
        self.size += len(line)

    @cached_property
    def identifiers(self) -> set[str]:
        return {_identifier_of(item) for item, refusal in self.items if not refusal} - {""}

    def start(self, post: Post) -> None:
        def run() -> None:
            body, self._lines = b"\n".join(self._lines), []
            try:
                self._reply.set_result(post(body))
            except Exception as error:
                self._reply.set_exception(error)

        # An executor's threads would keep an interrupted program alive through their retries.
        threading.Thread(target=run, daemon=True).start()

    def results(self) -> Iterator[tuple[Item, SubmissionResult]]:
        for (item, refusal), result in zip(self.items, self._reply.result(), strict=True):
            if refusal:
                result.error.CopyFrom(to_message(Error, refusal))
            yield item, result


def _batches(items: Iterable[Item]) -> Iterator[_Batch]:
    batch = _Batch()
    for item in items:
        line, refusal = _line_of(item)
        if batch.items and (
            len(batch.items) >= _BATCH_ITEMS or batch.size + len(line) > _BATCH_BYTES
        ):
            yield batch
            batch = _Batch()
        batch.add(item, line, refusal)
    if batch.items:
        yield batch


def _line_of(item: Item) -> tuple[bytes, Refusal | None]:
    """What is not JSON becomes a failure, so that the harvest's error names its file."""
    if item.failure is not None:
        return _failed(item, item.failure), None
    if item.seen is not None:
        return _line(item, seen=item.seen), None
    try:
        utf8 = embeddable(item.crate)
        if len(utf8) <= _FITS_AS_TEXT:
            line = _line(item, text=utf8.decode())
        else:  # In valid JSON a line feed is never part of a value.
            line = _line(item, arc=msgspec.Raw(utf8.replace(b"\n", b" ")))
        if len(line) > MAX_BYTES:
            raise too_large()
    except ArcdockError as error:
        return _failed(item, item.located(str(error))), error.refusal
    return line, None


def _failed(item: Item, reason: str) -> bytes:
    text = reason if item.origin in reason else f"{item.place}: {reason}"
    # A file's name need not be valid Unicode.
    return _line(item, failed=text.encode(errors="replace").decode(), identifier=item.identifier)


def _line(item: Item, **fields: object) -> bytes:
    return msgspec.json.encode({**fields, "source": item.source} if item.source else fields)


class _Node(msgspec.Struct):
    id: Any = msgspec.field(name="@id", default=None)
    identifier: msgspec.Raw = msgspec.Raw(b"null")


class _Outline(msgspec.Struct):
    graph: list[_Node] = msgspec.field(name="@graph")


def _identifier_of(item: Item) -> str:
    """Skips the rest of the crate. Empty for one that the server will refuse anyway."""
    # The crate's model takes long to load, and a single batch does without.
    from arcdock.crate.payload import ROOT_ID, text_of

    if item.seen is not None:
        return item.seen.strip()
    try:
        graph = msgspec.json.decode(as_utf8(item.crate), type=_Outline).graph
    except msgspec.DecodeError:
        return ""
    root = next((node for node in graph if node.id == ROOT_ID), _Node())
    return (text_of(parse_exactly(bytes(root.identifier))) or "").strip()

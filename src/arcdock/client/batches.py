"""Turns a stream of items into batches, and keeps a few of them in flight."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait

import msgspec

from arcdock.contracts.causes import cause_named
from arcdock.contracts.submission import Item as Item
from arcdock.crate.digest import plain_identifier, text_digest
from arcdock.crate.text import MAX_BYTES, as_utf8, parse_exactly, too_large, utf8_of
from arcdock.kernel.errors import ArcdockError, Refusal
from arcdock.rpc.messages import to_message
from arcdock.v1.arc_pb2 import Error, SubmissionResult

type Post = Callable[[bytes], Iterable[SubmissionResult]]

# The server stores a batch by the hundred, one after another, but several batches at once.
_BATCH_ITEMS = 100
_BATCH_BYTES = 2 << 20
_IN_FLIGHT = 4
_BYTES_IN_FLIGHT = 32 << 20
_STOPPING_SECONDS = 10
# The largest crate to send as a JSON string. That keeps it byte for byte, but escapes can double
# its size.
_FITS_AS_TEXT = MAX_BYTES // 2 - (1 << 20)


def embeddable(crate: bytes) -> msgspec.Raw:
    """The crate, to embed in a request's JSON. It must parse, or it could add fields of its own."""
    utf8 = as_utf8(crate)
    parse_exactly(utf8)
    return msgspec.Raw(utf8)


def sent_in_batches(items: Iterable[Item], post: Post) -> Generator[tuple[Item, SubmissionResult]]:
    """Yields each item with its result, in order.

    If it is closed early, it waits briefly for the batches in flight, so that they are counted.
    """
    from arcdock.kernel.batching import chunks  # It loads asyncio, which most commands do without.

    in_flight: deque[_Batch] = deque()
    limits = {"max_items": _BATCH_ITEMS, "max_bytes": _BATCH_BYTES}

    def oldest() -> Iterator[tuple[Item, SubmissionResult]]:
        yield from in_flight[0].results()
        in_flight.popleft()

    try:
        for batch in map(_Batch, chunks(items, _size, **limits)):
            # The server keeps the first of two crates with one identifier, so a batch must not
            # overtake an earlier one that has the same identifier.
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


class _Batch:
    """Offers each crate by its digest, and then sends what the server has not recognised."""

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._offers: dict[int, bytes] = {}
        self.size = sum(len(item.crate) for item in items)
        self.identifiers: set[str] = set()
        self.reply: Future[list[SubmissionResult]] = Future()
        for index, item in enumerate(items):
            utf8 = utf8_of(item.crate) if item.seen is None and item.failure is None else b""
            identifier = item.seen.strip() if item.seen else _identifier_of(utf8)
            # Only the first crate with an identifier is offered by digest. A later one could be
            # accepted before the first was sent.
            if identifier and identifier not in self.identifiers:
                self.identifiers.add(identifier)
                if utf8:
                    digest = text_digest(utf8)
                    self._offers[index] = _line(item, identifier=identifier, digest=digest)

    def send(self, post: Post) -> None:
        try:
            self.reply.set_result(self._exchange(post))
        except Exception as error:
            self.reply.set_exception(error)

    def results(self) -> Iterator[tuple[Item, SubmissionResult]]:
        return zip(self._items, self.reply.result(), strict=True)

    def _exchange(self, post: Post) -> list[SubmissionResult]:
        def answers(lines: dict[int, bytes]) -> dict[int, SubmissionResult]:
            results = post(b"\n".join(lines.values())) if lines else ()
            return dict(zip(lines, results, strict=True))

        results = {
            index: result
            for index, result in answers(self._offers).items()
            if result.outcome or result.HasField("error")
        }
        rest = {n: _line_of(item) for n, item in enumerate(self._items) if n not in results}
        results |= answers({index: line for index, (line, _) in rest.items()})
        for index, (_, refusal) in rest.items():
            if refusal:
                results[index].error.CopyFrom(to_message(Error, refusal))
        return [results[index] for index in range(len(self._items))]


def _size(item: Item) -> int:
    return len(item.crate) + len(item.failure or "")


def _line_of(item: Item) -> tuple[bytes, Refusal | None]:
    """The item's line in a batch, and the refusal if its crate is not JSON or is too large.

    Such a crate is sent as a failure, so that the harvest's error names its file.
    """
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


def _identifier_of(utf8: bytes) -> str | None:
    if not utf8:
        return None
    if plain := plain_identifier(utf8):
        return plain
    # Imported late: it is slow to load, and most crates do not need it.
    from arcdock.crate.payload import read_crate

    try:
        return read_crate(utf8).identifier
    except ArcdockError:
        return None

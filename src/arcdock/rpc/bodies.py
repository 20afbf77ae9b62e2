"""Reads the bodies of HTTP requests, within the limits."""

import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import msgspec
from google.protobuf.message import Message

from arcdock.crate.text import MAX_BYTES, decode, too_large
from arcdock.kernel.errors import (
    InvalidError,
    TooLargeError,
    UnavailableError,
    UnsupportedMediaError,
)
from arcdock.rpc.calls import Call, Requests
from arcdock.v1.operation_pb2 import BodyPiece

JSON = "application/json"
FILE = "application/octet-stream"
FORM = "application/x-www-form-urlencoded"
NDJSON = "application/x-ndjson"
# The gateway copies Content-Length and Content-Encoding here, as its transcoder drops them.
LENGTH_HEADER = "x-arcdock-length"
ENCODING_HEADER = "x-arcdock-encoding"

_INFLATED_AT_ONCE = 1 << 20
_MAX_SMALL_BYTES = 64 << 10
_GZIP = 16 + zlib.MAX_WBITS


class Incoming[M: Message]:
    """A request whose path parameters have arrived, and whose body is still to be read."""

    def __init__(self, call: Call, request: M, first: BodyPiece) -> None:
        self.call = call
        self.request = request
        self._first = first
        self._rest = Requests(call)

    @classmethod
    async def of(cls, call: Call, kind: type[M]) -> "Incoming[M]":
        first = await anext(Requests(call), None)
        if first is None:
            raise _cut_off()
        request = kind.FromString(first.request)
        call.log_subject(request)
        return cls(call, request, first)

    def require_type(self, expected: str) -> None:
        if self._first.body.content_type.partition(";")[0].strip().lower() != expected:
            raise UnsupportedMediaError(f"The Content-Type must be {expected}.")

    async def data(self, *, limited: bool = True) -> AsyncIterator[bytes]:
        """The body in pieces, inflated."""
        encoding = self.call.headers.get(ENCODING_HEADER, "identity").strip().lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise UnsupportedMediaError("The Content-Encoding must be gzip, or absent.")
        announced = int(self.call.headers.get(LENGTH_HEADER, -1))
        if limited and announced > MAX_BYTES:
            raise too_large()
        inflater = None if encoding == "identity" else _Inflater()
        received = 0
        piece: BodyPiece | None = self._first
        while piece is not None:
            data = piece.body.data
            received += len(data)
            if limited and received > MAX_BYTES:
                raise too_large()
            for part in inflater.feed(data) if inflater else (data,):
                yield part
            piece = None if received == announced else await anext(self._rest, None)
        if announced < 0:
            # A client that went away looks like the end of the body. One more read raises its
            # cancellation.
            await anext(self._rest, None)
        if received < announced:
            raise _cut_off()
        if inflater:
            inflater.finish()

    async def small_body(self) -> bytes:
        """Reads a body outside the uploads' limits, as the peer's client would not retry
        a refusal."""
        body = b""
        async for part in self.data():
            body += part
            if len(body) > _MAX_SMALL_BYTES:
                raise TooLargeError(f"This request's limit is {_MAX_SMALL_BYTES >> 10} KiB.")
        return body


def _cut_off() -> UnavailableError:
    return UnavailableError("The request was cut off before its end.")


class _Inflater:
    """Inflates gzip in bounded steps, so that a small body cannot fill the memory."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(_GZIP)

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            while data:
                if self._member.eof:
                    self._member = zlib.decompressobj(_GZIP)
                yield self._member.decompress(data, _INFLATED_AT_ONCE)
                data = self._member.unconsumed_tail or self._member.unused_data
        except zlib.error:
            raise InvalidError.at(type="gzip", msg="The body is not valid gzip") from None

    def finish(self) -> None:
        if not self._member.eof:
            raise InvalidError.at(type="gzip", msg="The gzip stream ends too early")


class Envelope(msgspec.Struct):
    """The body of an upload. The crate stays as it was written."""

    rdi: Any = None
    arc: msgspec.Raw = msgspec.Raw()

    @property
    def rdi_text(self) -> str:
        return self.rdi if isinstance(self.rdi, str) else ""


_envelopes = msgspec.json.Decoder(Envelope)


def envelope_of(body: bytes) -> Envelope:
    return decode(body, _envelopes.decode)

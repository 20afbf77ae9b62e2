"""Reads the bodies of HTTP requests, within the limits."""

import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import msgspec
from pydantic import BaseModel, ValidationError

from arcdock.crate.payload import problems_in
from arcdock.crate.text import MAX_BYTES, as_utf8, decode, too_large
from arcdock.kernel.errors import (
    InvalidError,
    TooLargeError,
    UnavailableError,
    UnsupportedMediaError,
)
from arcdock.rpc.calls import Call
from arcdock.telemetry.logs import about
from arcdock.v1.http_pb2 import HttpRequest

type Pieces = AsyncIterator[HttpRequest]

JSON = "application/json"
FILE = "application/octet-stream"
NDJSON = "application/x-ndjson"
# The gateway copies Content-Length here; the transcoder drops the original.
LENGTH_HEADER = "x-arcdock-length"
ENCODING_HEADER = "x-arcdock-encoding"

_INFLATED_AT_ONCE = 1 << 20
_MAX_COMMAND_BYTES = 64 << 10
_GZIP = 16 + zlib.MAX_WBITS


class ReasonBody(BaseModel):
    reason: str | None = None


class Incoming:
    """A request whose path parameters have arrived, and whose body is still to be read."""

    def __init__(self, call: Call, first: HttpRequest, rest: Pieces) -> None:
        self.call = call
        self.caller = call.caller
        self.harvest_id = first.harvest_id
        self.arc_id = first.arc_id
        self.rdi = first.rdi
        self.name = first.name
        self._first = first
        self._rest = rest

    @classmethod
    async def of(cls, call: Call, pieces: Pieces) -> "Incoming":
        first = await anext(pieces, None)
        if first is None:
            raise _cut_off()
        about(harvest_id=first.harvest_id, arc_id=first.arc_id)
        return cls(call, first, pieces)

    def require_type(self, expected: str) -> None:
        if self._first.body.content_type.partition(";")[0].strip().lower() != expected:
            raise UnsupportedMediaError(f"The Content-Type must be {expected}.")

    async def data(self) -> AsyncIterator[bytes]:
        """The body in pieces, inflated."""
        encoding = self.call.headers.get(ENCODING_HEADER, "identity").strip().lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise UnsupportedMediaError("The Content-Encoding must be gzip, or absent.")
        announced = int(self.call.headers.get(LENGTH_HEADER, -1))
        if announced > MAX_BYTES:
            raise too_large()
        inflater = None if encoding == "identity" else _Inflater()
        received = 0
        piece: HttpRequest | None = self._first
        while piece is not None:
            data = piece.body.data
            received += len(data)
            if received > MAX_BYTES:
                raise too_large()
            for part in inflater.feed(data) if inflater else (data,):
                yield part
            piece = None if received == announced else await anext(self._rest, None)
        if announced < 0:
            # A vanished client looks like the end, but its cancellation arrives within one read.
            await anext(self._rest, None)
        if received < announced:
            raise _cut_off()
        if inflater:
            inflater.finish()

    async def command[M: BaseModel](self, model: type[M], *, optional: bool = False) -> M:
        """A small JSON body. It is never refused for overload: clients do not send it again."""
        body = b""
        async for part in self.data():
            body += part
            if len(body) > _MAX_COMMAND_BYTES:
                raise TooLargeError(f"This request's limit is {_MAX_COMMAND_BYTES >> 10} KiB.")
        if optional and not body:
            return model()
        self.require_type(JSON)
        return validated(model, decode(as_utf8(body), msgspec.json.decode))

    async def reason(self) -> str:
        """Why an operator acts. The body may be absent."""
        return (await self.command(ReasonBody, optional=True)).reason or ""


def validated[M: BaseModel](model: type[M], fields: Any) -> M:
    if not isinstance(fields, dict):
        raise InvalidError.at(type="json_type", msg="Expected a JSON object")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InvalidError.of(problems_in(error)) from None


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

"""Admits uploads, over HTTP and typed gRPC alike, within one budget of memory and disk."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from google.protobuf.message import DecodeError, Message

from arcdock.crate.text import HUGE_BYTES, MAX_BYTES, as_utf8, too_large
from arcdock.kernel.admission import ClientId, FairSemaphore, Quota
from arcdock.kernel.errors import InvalidError, UnavailableError
from arcdock.kernel.memory import release_free_memory
from arcdock.rpc.bodies import FILE, Incoming
from arcdock.rpc.calls import Call, RawRequests
from arcdock.rpc.channels import MAX_MESSAGE_BYTES
from arcdock.telemetry.logs import about

_SMALL = 1 << 20
_WAIT_SECONDS = 20
# gRPC hands a message over whole, and tells its size only then. So few are received at once,
# while flow control holds the others back at their senders.
_RECEIVED_AT_ONCE = 3
_RECEIVE_SECONDS = 15


class Uploads:
    """A large body waits on disk, so a slow client holds no memory."""

    def __init__(self, spool_dir: Path) -> None:
        self._spool_dir = spool_dir
        self._requests = Quota(512)
        self._buffers = Quota(128 << 20)
        self._disk = Quota(4 << 30)
        self._memory = FairSemaphore(MAX_BYTES, patience=_WAIT_SECONDS)
        self._receiving = FairSemaphore(_RECEIVED_AT_ONCE, patience=_WAIT_SECONDS)

    @asynccontextmanager
    async def body(self, incoming: Incoming[Any], content_type: str) -> AsyncIterator[bytes]:
        """The whole body as UTF-8, counted against the bounds until the block ends."""
        incoming.require_type(content_type)
        async with AsyncExitStack() as held:
            client = incoming.call.caller.client_id
            # The body gets no variable here, so that the caller can free it by dropping its own.
            yield as_utf8(await self._admit(held, client, incoming.data(), MAX_BYTES))

    @asynccontextmanager
    async def file(self, incoming: Incoming[Any]) -> AsyncIterator[bytes]:
        """Like `body`, for one that need not be text."""
        incoming.require_type(FILE)
        async with AsyncExitStack() as held:
            yield await self._admit(
                held, incoming.call.caller.client_id, incoming.data(), MAX_BYTES
            )

    @asynccontextmanager
    async def request[M: Message](
        self, call: Call, requests: RawRequests, kind: type[M]
    ) -> AsyncIterator[M]:
        """The one request of a call, counted against the bounds until the block ends."""
        client = call.caller.client_id
        async with AsyncExitStack() as held, aclosing(self._in_turn(client, requests)) as parts:
            yield _parsed(kind, await self._admit(held, client, parts, MAX_MESSAGE_BYTES))

    async def requests[M: Message](
        self, call: Call, requests: RawRequests, kind: type[M]
    ) -> AsyncGenerator[M]:
        """The requests of a stream, each counted until the next is asked for. A stream may be
        idle for long, so it does not take one of the few places for receiving."""
        client = call.caller.client_id
        while (arrived := [await anext(requests, None)]) != [None]:
            async with AsyncExitStack() as held:
                data = self._admit(held, client, _handed_over(arrived), MAX_MESSAGE_BYTES)
                yield _parsed(kind, await data)

    async def _in_turn(self, client: ClientId, requests: RawRequests) -> AsyncGenerator[bytes]:
        async with self._receiving.hold(client, 1):
            yield await _received(requests)

    async def _admit(
        self, held: AsyncExitStack, client: ClientId, data: AsyncIterator[bytes], limit: int
    ) -> bytes:
        held.enter_context(self._requests.hold(client))
        parts: list[bytes] = []
        spool: IO[bytes] | None = None
        size = 0
        try:
            async for part in data:
                size += len(part)
                if size > limit:
                    raise too_large()
                parts.append(part)
                if size <= _SMALL:
                    held.enter_context(self._buffers.hold(client, len(part)))
                    continue
                held.enter_context(self._disk.hold(client, len(part)))
                spool = spool or held.enter_context(self._new_spool())
                spool.writelines(parts)
                spool.flush()
                parts.clear()
                del part  # The part may be a whole message, and is on disk now.
                await asyncio.sleep(0)  # Inflating must not starve the other requests.
            if spool is None:
                return b"".join(parts)
            await held.enter_async_context(self._memory.hold(client, size))
            if size > HUGE_BYTES:
                release_free_memory()
                held.callback(release_free_memory)
            spool.seek(0)
            return spool.read()
        except OSError as error:
            raise UnavailableError("There is no room for a large upload.") from error

    def _new_spool(self) -> IO[bytes]:
        return TemporaryFile(dir=self._spool_dir)


async def _received(requests: RawRequests) -> bytes:
    try:
        async with asyncio.timeout(_RECEIVE_SECONDS):
            return await anext(requests)
    except (TimeoutError, StopAsyncIteration):
        raise UnavailableError("The request did not arrive in time.") from None


async def _handed_over(arrived: list[bytes | None]) -> AsyncIterator[bytes]:
    """Takes the message out of the list, so that it is freed once it has been spooled."""
    yield arrived.pop() or b""


def _parsed[M: Message](kind: type[M], data: bytes) -> M:
    try:
        request = kind.FromString(data)
    except DecodeError:
        raise InvalidError.at(type="message_invalid", msg=f"Expected a {kind.__name__}") from None
    about(harvest_id=getattr(request, "harvest_id", None))
    return request

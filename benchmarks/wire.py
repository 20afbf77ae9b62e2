"""The load generator. It shares its cores with the server, so it only moves prepared bytes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

from httptools import HttpResponseParser

TIMEOUT_SECONDS = 120
NO_REPLY = 0


@dataclass(slots=True)
class Reply:
    status: int
    body: bytes
    seconds: float = 0

    def json(self) -> Any:
        return json.loads(self.body)

    def __str__(self) -> str:
        return f"{self.status or 'no reply'} {self.body[:160].decode(errors='replace')}"


type Send = Callable[[bytes], Awaitable[Reply]]


def request(
    url: str, method: str, path: str, body: bytes = b"", content_type: str = "application/json"
) -> bytes:
    base = urlsplit(url)
    head = f"{method} {base.path.rstrip('/')}{path} HTTP/1.1\r\nHost: {base.netloc}\r\n"
    if method != "GET":
        head += f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
    return f"{head}\r\n".encode() + body


class _Exchange(asyncio.Protocol):
    """One socket, with one request in flight at a time."""

    def __init__(self) -> None:
        self._parser = HttpResponseParser(self)
        self._chunks: list[bytes] = []
        self.reply: asyncio.Future[Reply] = asyncio.Future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._settle(Reply(self._parser.get_status_code(), b"".join(self._chunks)))
        self._chunks.clear()
        if not self._parser.should_keep_alive():
            self.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._settle(Reply(NO_REPLY, b"(the connection was closed)"))

    def _settle(self, reply: Reply) -> None:
        if not self.reply.done():
            self.reply.set_result(reply)


class Connection:
    """A keep-alive connection that is opened again when the server closes it. It never retries."""

    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)
        self._exchange: _Exchange | None = None

    async def open(self) -> _Exchange:
        if not self._exchange or self._exchange.transport.is_closing():
            _, self._exchange = await asyncio.get_running_loop().create_connection(
                _Exchange, self._address.hostname or "", self._address.port or 80
            )
        return self._exchange

    async def send(self, prepared: bytes) -> Reply:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                exchange = await self.open()
                exchange.reply = asyncio.Future()
                exchange.transport.write(prepared)
                return await exchange.reply
        except OSError as error:
            self.close()
            return Reply(NO_REPLY, f"({error!r})".encode())

    def close(self) -> None:
        if self._exchange:
            self._exchange.transport.abort()


@asynccontextmanager
async def connections(url: str, count: int) -> AsyncIterator[list[Send]]:
    async with AsyncExitStack() as stack:
        opened = [stack.enter_context(closing(Connection(url))) for _ in range(count)]
        for connection in opened:
            await connection.open()
            # Opened at once, all would be accepted by one process of a server that has several.
            await asyncio.sleep(0.005)
        yield [connection.send for connection in opened]


async def call(url: str, method: str, path: str, body: bytes = b"") -> Reply:
    """One request on a connection of its own."""
    with closing(Connection(url)) as connection:
        return (await drive([connection.send], [request(url, method, path, body)]))[0]


async def drive(senders: Sequence[Send], work: Sequence[bytes], pause: float = 0) -> list[Reply]:
    """Each sender takes the next request once its last is answered. Replies keep work's order."""
    replies: dict[int, Reply] = {}
    waiting = enumerate(work)

    async def keep_sending(send: Send) -> None:
        for index, prepared in waiting:
            start = time.perf_counter()
            reply = replies[index] = await send(prepared)
            reply.seconds = time.perf_counter() - start
            if pause:
                await asyncio.sleep(pause)

    await asyncio.gather(*map(keep_sending, senders))
    return [replies[index] for index in range(len(work))]

"""TCP proxies on loopback that lose, fail or hold back what passes through them."""

import asyncio
import contextlib
from random import Random

from arcdock.local.ports import HOST

_ERROR = b"HTTP/1.1 %d Broken\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"


class Proxy:
    """Connects each client to the first of `targets` (ports) that listens, like a load balancer.

    lose_replies  The share of replies that are dropped with their connection. The server has
                  done its work by then.
    fail_requests The share of HTTP requests that get a 5xx. The server never sees their end.
    hold          A reply with these bytes in it waits, and sets `holding`, until `release`.
    overheard     If it is a bytearray, requests are added to it.
    """

    def __init__(self, targets):
        self.targets = list(targets)
        self.lose_replies = 0.0
        self.fail_requests = 0.0
        self.hold = None
        self.holding = False
        self.overheard = None
        self._released = asyncio.Event()
        # Faults that really struck, so that a run can tell when one had no effect.
        self.hits = 0
        self._random = Random(0)
        self._links = set()

    async def start(self):
        self._server = await asyncio.start_server(self._serve, HOST, 0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.address = f"{HOST}:{self.port}"
        self.url = f"http://{self.address}"
        return self

    def release(self):
        self.hold, self.holding = None, False
        self._released.set()
        self._released.clear()

    def close(self):
        self._server.close()
        self.release()
        for link in self._links:
            link.transport.abort()

    def _strikes(self, share):
        strikes = self._random.random() < share
        self.hits += strikes
        return strikes

    async def _connect(self):
        for port in self.targets:
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(HOST, port)
        raise ConnectionRefusedError

    async def _serve(self, from_client, to_client):
        self._links.add(to_client)
        with contextlib.suppress(OSError), contextlib.closing(to_client):
            from_server, to_server = await self._connect()
            with contextlib.closing(to_server):
                await asyncio.gather(
                    self._pump(self._requests(from_client, to_client), to_server),
                    self._pump(self._replies(from_server), to_client),
                )
        self._links.discard(to_client)

    async def _pump(self, pieces, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            async for piece in pieces:
                writer.write(piece)
                await writer.drain()

    async def _requests(self, from_client, to_client):
        while piece := await from_client.read(1 << 18):
            if self._strikes(self.fail_requests):
                to_client.write(_ERROR % self._random.choice((500, 502, 503)))
                return
            if self.overheard is not None:
                self.overheard += piece
            yield piece

    async def _replies(self, from_server):
        while piece := await from_server.read(1 << 18):
            if self._strikes(self.lose_replies):
                return
            if self.hold and self.hold in piece:
                self.holding = True
                await self._released.wait()
            yield piece

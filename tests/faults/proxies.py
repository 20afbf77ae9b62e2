"""TCP proxies on loopback that lose, fail or hold back what passes through them."""

import asyncio
import contextlib
from random import Random

from arcdock.local.ports import HOST

_ERROR = b"HTTP/1.1 %d Broken\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"
_PIECE = 1 << 18


class Proxy:
    """Connects each client to the first of `targets` ("host:port") that listens.

    lose_replies  The share of replies that are dropped with their connection. The server has
                  done its work by then.
    fail_requests The share of HTTP requests that get a 5xx. The server never sees their end.
    hold          Whatever has these bytes in it waits, and sets `holding`, until `release`.
                  With b"" that is everything, as in a network that has fallen silent.
    overheard     If it is a bytearray, requests are added to it.
    """

    def __init__(self, targets, caller=None):
        self.targets = list(targets)
        self.caller = caller
        self.lose_replies = 0.0
        self.fail_requests = 0.0
        self.hold = None
        self.holding = False
        self.overheard = None
        # Faults that really struck, so that a run can tell when one had no effect.
        self.hits = 0
        self._refusing = False
        self._released = asyncio.Event()
        self._random = Random(0)
        self._connections = set()

    async def start(self, host=HOST, port=0):
        self._server = await asyncio.start_server(self._serve, host, port)
        self.port = self._server.sockets[0].getsockname()[1]
        self.address = f"{host}:{self.port}"
        return self

    def refuse(self):
        """Drops every connection, and each new one until `release`."""
        self._refusing = True
        for connection in self._connections:
            connection.transport.abort()

    def release(self):
        self.hold, self.holding, self._refusing = None, False, False
        self._released.set()
        self._released.clear()

    def close(self):
        self._server.close()
        self.refuse()
        self.release()

    def _strikes(self, share):
        strikes = self._random.random() < share
        self.hits += strikes
        return strikes

    async def _connect(self):
        for target in self.targets if not self._refusing else ():
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(*target.split(":"))
        raise ConnectionRefusedError

    async def _serve(self, from_client, to_client):
        self._connections.add(to_client)
        with contextlib.suppress(OSError), contextlib.closing(to_client):
            from_server, to_server = await self._connect()
            with contextlib.closing(to_server):
                await asyncio.gather(
                    self._pump(self._requests(from_client, to_client), to_server),
                    self._pump(self._replies(from_server), to_client),
                )
        self._connections.discard(to_client)

    async def _pump(self, pieces, writer):
        """What was held arrives in the end, even if its sender has hung up since."""
        with contextlib.suppress(OSError), contextlib.closing(writer):
            async for piece in pieces:
                if self.hold is not None and self.hold in piece:
                    self.holding = True
                    await self._released.wait()
                writer.write(piece)
                await writer.drain()

    async def _requests(self, from_client, to_client):
        while piece := await from_client.read(_PIECE):
            if self._strikes(self.fail_requests):
                to_client.write(_ERROR % self._random.choice((500, 502, 503)))
                return
            if self.overheard is not None:
                self.overheard += piece
            yield piece

    async def _replies(self, from_server):
        while piece := await from_server.read(_PIECE):
            if self._strikes(self.lose_replies):
                return
            yield piece

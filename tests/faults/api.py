"""A client of the public API that retries as the published one does, and records what it hears."""

import asyncio
import json
import time
from typing import NamedTuple

import aiohttp

from tests.faults.history import ABSENT, Read, version_in

PATIENCE = 180
_PAUSE = 0.2


class Reply(NamedTuple):
    status: int
    body: bytes
    # An earlier attempt got no answer, or a 503, and may have taken effect.
    repeated: bool = False

    @property
    def json(self):
        return json.loads(self.body)


class Api:
    def __init__(self, url, history, tls=None):
        self.history = history
        self._session = aiohttp.ClientSession(
            url,
            connector=aiohttp.TCPConnector(ssl=tls or True),
            timeout=aiohttp.ClientTimeout(total=60),
        )

    async def aclose(self):
        await self._session.close()

    async def send(self, method, path, body=None, *, expect=(200,), headers=None):
        """Repeats the request until it has an answer other than 503."""
        headers = {"content-type": "application/json", **(headers or {})}
        data = json.dumps(body) if isinstance(body, dict) else body
        repeated = False
        async with asyncio.timeout(PATIENCE):
            while not (reply := await self._attempt(method, path, data, headers)):
                repeated = True
                await asyncio.sleep(_PAUSE)
        if reply.status not in expect:
            self.history.note(0, f"{method} {path} gave {reply.status}: {reply.body[:200]}")
        return reply._replace(repeated=repeated)

    async def arc(self, arc):
        return (await self.send("GET", f"/v3/arcs/{arc.arc_id}")).json

    async def failing(self, route="health"):
        """The parts that a health route calls down, or None if the route itself does not answer."""
        try:
            async with self._session.get(f"/v3/{route}") as response:
                services = (await response.json()).get("services")
        except (aiohttp.ClientError, TimeoutError):
            return None
        return services and {name for name, is_up in services.items() if not is_up}

    async def rows(self, path):
        token, rows = "", []
        while True:
            page = (await self.send("GET", f"{path}&page_size=1000&page_token={token}")).json
            rows += page["arcs"]
            if not (token := page["next_page_token"]):
                return rows

    async def read_back(self, arc):
        began = time.monotonic()
        reply = await self.send("GET", f"/v3/arcs/{arc.arc_id}/crate", expect=(200, 404))
        version = version_in(reply.body) if hash(reply.body) in arc.digests else None
        version = ABSENT if reply.status == 404 else version
        arc.reads.append(Read(version, began, time.monotonic()))
        return reply.body

    async def _attempt(self, method, path, data, headers):
        try:
            async with self._session.request(method, path, data=data, headers=headers) as response:
                reply = Reply(response.status, await response.read())
        except (aiohttp.ClientError, TimeoutError):
            self.history.statuses["lost"] += 1
            return None
        self.history.statuses[str(reply.status)] += 1
        if reply.status == 503 and "retry-after" not in response.headers:
            self.history.note(0, f"{method} {path} gave 503 with no Retry-After")
        if reply.status > 499 and reply.status != 503:
            self.history.note(0, f"{method} {path} gave {reply.status}: {reply.body[:200]}")
        return reply if reply.status < 500 else None

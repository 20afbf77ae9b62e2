"""The four ways to ask arcdock: HTTP, gRPC, its commands and its page."""

import json
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import grpc
from playwright.async_api import Page, async_playwright

from benchmarks import commands
from benchmarks.servers import BenchmarkError
from benchmarks.session import Session
from benchmarks.wire import call

HTTP, GRPC, COMMAND, PAGE = "HTTP", "gRPC", "command", "page"
_GRPC_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
_CHROMIUM_OPTIONS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@dataclass
class Interfaces:
    _session: Session
    ingest: grpc.aio.Channel
    harvest: grpc.aio.Channel
    page: Page

    async def http(self, path: str, method: str = "GET", **fields: object) -> bytes:
        body = json.dumps(fields).encode() if fields else b""
        reply = await call(self._session.server.url, method, path, body)
        if reply.status != 200:
            raise BenchmarkError(f"{path} gave {reply}")
        return reply.body

    async def command(self, *words: str) -> bytes:
        result, server = self._session.result("", ""), self._session.server
        program = self._session.plan.program
        output = await commands.run(result, [program, *words, "--url", server.url])
        if result.faults:
            raise BenchmarkError(result.faults[0])
        return output

    async def shown(self, path: str) -> bytes:
        await self.page.goto(path)
        return (await self.page.content()).encode()


@asynccontextmanager
async def interfaces_of(session: Session) -> AsyncIterator[Interfaces]:
    if not (chromium := shutil.which("chromium")):
        raise BenchmarkError("chromium is not on PATH (on Debian: apt-get install chromium).")
    async with AsyncExitStack() as opened:
        ingest, harvest = [
            await opened.enter_async_context(
                grpc.aio.insecure_channel(session.server.address_of(part), _GRPC_OPTIONS)
            )
            for part in ("ingest", "harvest")
        ]
        playwright = await opened.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_OPTIONS)
        page = await browser.new_page(base_url=session.server.url)
        yield Interfaces(session, ingest, harvest, page)

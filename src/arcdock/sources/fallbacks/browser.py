"""Runs a page's scripts in Chromium. All its requests go through the crawler's HTTP client."""

import asyncio
import os
import re
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import NoReturn

import psutil
from msgspec.structs import replace
from playwright import async_api as playwright

from arcdock.crate.text import MAX_BYTES
from arcdock.sources.fallbacks.extras import chromium
from arcdock.sources.http.bodies import call_inflated, too_large
from arcdock.sources.http.polite import PoliteWeb
from arcdock.sources.http.replies import RefusedError
from arcdock.sources.records import Document, ForbiddenError, SourceError
from arcdock.sources.site import Site

_ARGUMENTS = (
    # No host name resolves, so what Playwright cannot intercept, such as a WebSocket, fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--disable-sync",
)
_CRASH = "The browser crashed on it, or could not show it"
_FETCHED = ("document", "script", "xhr", "fetch")
_TICK_SECONDS = 0.1
_STUCK_SECONDS = 60
_KEPT_SCRIPTS_BYTES = 64 << 20
# Once a page shows a dataset's metadata, this share of `quiet_seconds` is long enough to wait.
_SHARE_ONCE_DESCRIBED = 0.2
_DESCRIBED = re.compile(r'"@type"\s*:\s*"[^"]*Dataset"|type(?:of)?="[^"]*Dataset"|citation_title')


@dataclass(frozen=True)
class PageLimits:
    # The time that a page's scripts may take, not counting the waits for its requests.
    seconds: float = 30
    quiet_seconds: float = 1.5
    memory_mb: int = 1024
    requests: int = 200
    body_bytes: int = MAX_BYTES


@dataclass
class _Rendering:
    site: Site
    page: Document
    requests: int = 0
    pending: set[asyncio.Task[None]] = field(default_factory=set)
    received: int = 0
    last_activity: float = field(default_factory=time.monotonic)
    # Why requests were not made.
    refusals: list[str] = field(default_factory=list)
    failure: SourceError | None = None

    def fail(self, error: SourceError) -> None:
        self.failure = self.failure or error


class Browser:
    """One pull's browser. It starts when it is first needed, and shows one page at a time."""

    def __init__(self, web: PoliteWeb, limits: PageLimits) -> None:
        self._web = web
        self._limits = limits
        self._one_page = asyncio.Lock()
        self._running = AsyncExitStack()
        self._chromium: tuple[playwright.Browser, playwright.CDPSession] | None = None
        self._scripts: dict[tuple[Site, str], Document] = {}

    async def aclose(self) -> None:
        self._chromium = None
        with suppress(playwright.Error):
            await self._running.aclose()

    async def render(self, site: Site, page: Document) -> tuple[Document, list[str]]:
        """The page as its scripts leave it, and why some of their requests were not made."""
        async with self._one_page:
            rendering = _Rendering(site, await _inflated(page))
            browser, devtools = await self._started()
            tasks = [
                asyncio.create_task(self._show(browser, rendering)),
                asyncio.create_task(self._watch(devtools, rendering)),
            ]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                url, html = done.pop().result()
            except (playwright.Error, TimeoutError, SourceError) as error:
                await self.aclose()  # The browser may be stuck, or hold the page's memory.
                crash = SourceError(_CRASH)
                raise rendering.failure or (
                    error if isinstance(error, SourceError) else crash
                ) from None
            finally:
                left = [*tasks, *rendering.pending]
                for task in left:
                    task.cancel()
                await asyncio.gather(*left, return_exceptions=True)
        if rendering.failure:  # After a failed request, the page may show only part of its dataset.
            raise rendering.failure
        body = html.encode(errors="replace")
        shown = Document(url, body, "text/html; charset=utf-8", listed_as=page.listed_as)
        return shown, rendering.refusals

    async def _started(self) -> tuple[playwright.Browser, playwright.CDPSession]:
        if not (self._chromium and self._chromium[0].is_connected()):
            await self.aclose()
            try:
                driver = await self._running.enter_async_context(playwright.async_playwright())
                browser = await driver.chromium.launch(
                    executable_path=chromium(),
                    args=_ARGUMENTS,
                    chromium_sandbox=os.geteuid() != 0,  # As root, the sandbox cannot start.
                    env={k: v for k, v in os.environ.items() if not k.startswith("ARCDOCK_")},
                )
                self._running.push_async_callback(browser.close)
                self._chromium = browser, await browser.new_browser_cdp_session()
            except playwright.Error:
                raise SourceError(
                    "Chromium does not start. Remedy: Allow user namespaces, for its sandbox"
                ) from None
        return self._chromium

    async def _show(self, browser: playwright.Browser, rendering: _Rendering) -> tuple[str, str]:
        context = await browser.new_context(service_workers="block", accept_downloads=False)
        await context.route("**/*", lambda route: self._answer(route, rendering))
        tab = await context.new_page()
        tab.on("crash", lambda _: rendering.fail(SourceError(_CRASH)))
        await tab.goto(rendering.page.url, timeout=0)
        rendering.last_activity, html = time.monotonic(), ""
        while not rendering.failure:
            await asyncio.sleep(_TICK_SECONDS)
            since = rendering.last_activity
            quiet = (time.monotonic() - since) / self._limits.quiet_seconds
            if rendering.pending or quiet < _SHARE_ONCE_DESCRIBED:
                continue
            html = await tab.content()
            is_still_quiet = not rendering.pending and since == rendering.last_activity
            if is_still_quiet and (quiet >= 1 or _DESCRIBED.search(html)):
                break
        url = tab.url
        await context.close()
        if len(html) > self._limits.body_bytes:
            raise too_large(self._limits.body_bytes)
        return url, html

    async def _watch(self, devtools: playwright.CDPSession, rendering: _Rendering) -> NoReturn:
        """Raises SourceError once the page has failed or is past a limit."""
        limits, seconds = self._limits, 0.0
        while seconds < limits.seconds:
            await asyncio.sleep(_TICK_SECONDS)
            if rendering.failure:
                raise rendering.failure
            seconds += 0 if rendering.pending else _TICK_SECONDS
            async with asyncio.timeout(_STUCK_SECONDS):
                processes = (await devtools.send("SystemInfo.getProcessInfo"))["processInfo"]
            renderers = (one["id"] for one in processes if one["type"] == "renderer")
            if max(map(_memory_of, renderers), default=0) > limits.memory_mb << 20:
                raise SourceError(f"In the browser it needs more than {limits.memory_mb} MiB")
        raise SourceError(f"In the browser it does not come to rest in {limits.seconds:g} s")

    async def _answer(self, route: playwright.Route, rendering: _Rendering) -> None:
        request = route.request
        with suppress(playwright.Error):  # The page may be closed by now.
            if request.resource_type == "stylesheet":  # Some scripts wait for their styles.
                await route.fulfill(content_type="text/css", body="")
            elif request.resource_type not in _FETCHED or rendering.failure:
                await route.abort()
            else:
                rendering.pending.add(task := asyncio.create_task(self._fulfil(route, rendering)))
                task.add_done_callback(rendering.pending.discard)
                await asyncio.wait([task])
                if not task.cancelled():
                    task.result()

    async def _fulfil(self, route: playwright.Route, rendering: _Rendering) -> None:
        try:
            found = await self._fetch(route.request, rendering)
        except ForbiddenError as error:
            rendering.refusals.append(str(error))
            await route.abort()
            return
        except RefusedError:
            await route.fulfill(status=404)
        except SourceError as error:
            url = rendering.site.shown(route.request.url)[:200]
            rendering.fail(SourceError(f"It loads {url}: {error}"))
            await route.abort()
        else:
            await route.fulfill(content_type=found.content_type or None, body=found.body)
        rendering.last_activity = time.monotonic()

    async def _fetch(self, request: playwright.Request, rendering: _Rendering) -> Document:
        site, limits = rendering.site, self._limits
        if request.method != "GET":
            raise ForbiddenError(f"It is a {request.method}, and arcdock sends only GET")
        if not rendering.requests:
            rendering.requests = 1
            return replace(rendering.page, content_type=rendering.page.content_type or "text/html")
        rendering.requests += 1
        if rendering.requests > limits.requests:
            raise SourceError(f"That is more than {limits.requests} requests for one page")
        if not (found := self._scripts.get((site, request.url))):
            accept = request.headers.get("accept")
            found = await _inflated(
                await self._web.fetch(site, request.url, accept=accept, any_type=True)
            )
            kept = sum(len(script.body) for script in self._scripts.values())
            if request.resource_type == "script" and kept + len(found.body) < _KEPT_SCRIPTS_BYTES:
                self._scripts[site, request.url] = found
        rendering.received += len(found.body)
        if rendering.received > limits.body_bytes:
            raise too_large(limits.body_bytes)
        return found


async def _inflated(document: Document) -> Document:
    return await asyncio.to_thread(call_inflated, replace, document)


def _memory_of(pid: int) -> int:
    try:
        return psutil.Process(pid).memory_info().rss
    except psutil.Error:
        return 0

"""Fetches from websites: only where allowed, at their pace, and within the limits."""

import asyncio
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from socket import AF_UNSPEC
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
import tenacity
from aiohttp.abc import AbstractResolver
from yarl import URL

from arcdock.contracts.submission import Source
from arcdock.crate.text import MAX_BYTES
from arcdock.sources.http.addresses import PublicResolver, is_private, refuse_private
from arcdock.sources.http.bodies import inflated
from arcdock.sources.http.challenges import challenged, is_challenge_path
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.replies import (
    RefusedError,
    TransientError,
    document_of,
    error_page_of,
    is_challenge,
    status_error,
)
from arcdock.sources.http.robots import AGENT, Robots
from arcdock.sources.records import Document, ForbiddenError, SourceError
from arcdock.sources.site import Site

_SCHEMES = ("http", "https")
_LEGAL = "%/:?[]@!$&'()*+,;=|"
_BARE_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
_ACCEPT = "text/html, application/xhtml+xml, application/ld+json;q=0.9, */*;q=0.8"
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_MAX_REDIRECTS = 5
_MAX_URL = 4000
_MAX_ROBOTS_BYTES = 8 << 20
_MAX_HEADER_BYTES = 256 << 10  # A Link header may name each file of a dataset.
_FORBIDDEN = "robots.txt forbids it. Remedy: If the site agrees, use --ignore-robots"
_ATTEMPTS = 3
# After this many failures in a row a host is taken to be down, and nothing is tried twice.
_FAILURES_OF_AN_OUTAGE = 5

# What the last pull learned of a URL, for a conditional request.
type Validators = Callable[[str], Source | None]


@dataclass(frozen=True)
class Limits:
    pull_seconds: float
    request_seconds: float = 120
    first_retry_seconds: float = 0.5
    body_bytes: int = MAX_BYTES


@dataclass(frozen=True)
class _Request:
    site: Site
    limit: int
    any_type: bool
    validators: Validators | None = None
    accept: str = _ACCEPT
    post_xml: bytes | None = None
    is_robots: bool = False


class PoliteWeb:
    """One pull's HTTP client. It reads each robots.txt once, and enforces the pull's deadline."""

    def __init__(
        self,
        paces: defaultdict[str, Pace],
        limits: Limits,
        resolver: AbstractResolver | None = None,
    ) -> None:
        self._paces = paces
        self._limits = limits
        self._deadline = time.monotonic() + limits.pull_seconds
        self._robots: dict[URL, asyncio.Task[Robots | str]] = {}
        self._failures: Counter[str | None] = Counter()
        self._resolver = resolver or aiohttp.ThreadedResolver()
        self._is_private: dict[Site, bool] = {}
        self._anywhere = _session(limits, self._resolver)
        self._public = _session(limits, PublicResolver(self._resolver))

    async def aclose(self) -> None:
        for task in self._robots.values():
            task.cancel()
        await self._anywhere.close()
        await self._public.close()

    async def fetch(
        self,
        site: Site,
        url: str,
        validators: Validators | None = None,
        *,
        accept: str | None = None,
        any_type: bool = False,
        post_xml: bytes | None = None,
    ) -> Document:
        """Without `any_type`, the body of a file that can describe no dataset is not read."""
        limit = self._limits.body_bytes
        request = _Request(site, limit, any_type, validators, accept or _ACCEPT, post_xml)
        return await self._follow(request, _parsed("", url))

    async def _follow(self, request: _Request, url: URL) -> Document:
        site = request.site
        for hop in range(_MAX_REDIRECTS + 1):
            # RFC 9309 lets a robots.txt move to any host.
            is_moved_robots = request.is_robots and url.scheme in _SCHEMES
            if not (site.allows(url.scheme, url.raw_host, url.port) or is_moved_robots):
                raise _not_among_hosts(url, is_redirect=hop > 0)
            interval = 1 / site.rate
            if not (request.is_robots or site.ignore_robots):
                robots = await self._robots_of(site, url)
                if not robots.allows(str(url)):
                    raise ForbiddenError(_FORBIDDEN)
                interval = max(interval, robots.interval)
            answer = await self._ask(request, url, interval)
            if isinstance(answer, Document):
                return answer
            url = answer
            if is_challenge_path(url.path):
                raise challenged()
        kind = RefusedError if request.is_robots else SourceError
        raise kind(f"It redirects more than {_MAX_REDIRECTS} times")

    async def _session_for(self, site: Site, url: URL) -> aiohttp.ClientSession:
        """Only a source that is itself on a private address may lead to one."""
        if site not in self._is_private:
            try:
                found = await self._resolver.resolve(URL(site.url).raw_host or "", 0, AF_UNSPEC)
            except OSError as error:
                raise TransientError(f"Its host cannot be reached ({error.strerror})") from None
            self._is_private.setdefault(site, all(is_private(one["host"]) for one in found))
        if site.allow_private or self._is_private[site]:
            return self._anywhere
        refuse_private(url.raw_host or "")  # A literal address never reaches the resolver.
        return self._public

    async def _robots_of(self, site: Site, url: URL) -> Robots:
        origin = url.origin()
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_robots(site, origin))
        found = await asyncio.shield(self._robots[origin])
        if isinstance(found, str):
            raise SourceError(f"Its host's robots.txt cannot be read, so nothing may be: {found}")
        return found

    async def _read_robots(self, site: Site, origin: URL) -> Robots | str:
        """As RFC 9309 has it: after a 4xx all is allowed, and after any other failure nothing."""
        request = _Request(site, _MAX_ROBOTS_BYTES, any_type=True, is_robots=True)
        try:
            body = inflated(
                (await self._follow(request, origin / "robots.txt")).body, request.limit
            )
        except RefusedError:
            body = b""
        except SourceError as error:
            return str(error)
        return await asyncio.to_thread(Robots, body)

    async def _ask(self, request: _Request, url: URL, interval: float) -> Document | URL:
        is_down = self._failures[url.raw_host] >= _FAILURES_OF_AN_OUTAGE
        retrying = tenacity.AsyncRetrying(
            sleep=asyncio.sleep,
            retry=tenacity.retry_if_exception_type(TransientError),
            wait=tenacity.wait_exponential(self._limits.first_retry_seconds, exp_base=4),
            stop=tenacity.stop_after_attempt(1 if is_down else _ATTEMPTS),
            reraise=True,
        )
        try:
            answer: Document | URL = await retrying(self._ask_once, request, url, interval)
        except TransientError:
            self._failures[url.raw_host] += 1
            raise
        self._failures[url.raw_host] = 0
        return answer

    async def _ask_once(self, request: _Request, url: URL, interval: float) -> Document | URL:
        pace = self._paces[url.raw_host or ""]
        await pace.wait(interval, self._deadline)
        conditions = _conditions(request.validators, url)
        headers = {"Accept": request.accept} | conditions | _login(request.site, url)
        session = await self._session_for(request.site, url)
        send = session.get
        if request.post_xml is not None:
            send, headers = session.post, headers | {"Content-Type": "application/xml"}
        try:
            async with send(
                url, headers=headers, data=request.post_xml, allow_redirects=False
            ) as response:
                status = response.status
                if status in _REDIRECTS and "Location" in response.headers:
                    return _parsed(str(url), response.headers["Location"])
                if status == HTTPStatus.NOT_MODIFIED and conditions:
                    return Document(str(url), not_modified=True)
                if status in (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION):
                    return await document_of(response, request.limit, any_type=request.any_type)
                if status == HTTPStatus.NO_CONTENT and request.is_robots:
                    return Document(str(url))
                body = b"" if request.is_robots else await error_page_of(response)
                if not request.is_robots and is_challenge(response, body):
                    raise challenged()
                if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
                    pace.retry_after(response.headers.get("Retry-After", ""))
                raise status_error(status, Document(str(url), body))
        # aiohttp's own messages quote the URL, which may hold a key.
        except TimeoutError:
            raise TransientError("It did not answer in time") from None
        except aiohttp.ClientSSLError:
            raise SourceError("Its host's TLS or certificate is not valid") from None
        except aiohttp.ClientConnectorError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise TransientError(f"Its host cannot be reached ({cause})") from None
        except (aiohttp.ClientError, ValueError):
            raise TransientError("Its answer broke off, or is not HTTP") from None


def _session(limits: Limits, resolver: AbstractResolver) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(resolver=resolver),
        headers={"User-Agent": f"{AGENT}/{version('arcdock')}", "Accept-Encoding": "gzip"},
        timeout=aiohttp.ClientTimeout(limits.request_seconds, sock_connect=10, sock_read=60),
        # No cookies: within a session, a site may answer in another language or with other links.
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        max_field_size=_MAX_HEADER_BYTES,
    )


def _parsed(base: str, link: str) -> URL:
    """Path and query stay as they are written, but for what no URL may hold."""
    if len(link) > _MAX_URL:
        raise SourceError(f"Its URL is longer than {_MAX_URL} characters")
    try:
        parts = urlsplit(urljoin(base, link))
        origin = URL(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        rest = _BARE_PERCENT.sub("%25", f"{parts.path or '/'}?{parts.query}".removesuffix("?"))
        return URL(f"{origin}{quote(rest, _LEGAL, errors='surrogateescape')}", encoded=True)
    except ValueError:
        raise SourceError("Its URL is not valid") from None


def _not_among_hosts(url: URL, *, is_redirect: bool) -> SourceError:
    host, verb = url.host_port_subcomponent or "", "redirects to" if is_redirect else "is on"
    fault = f"It {verb} {url.scheme}://{host}, which is not among the source's hosts"
    if url.scheme not in _SCHEMES:
        return ForbiddenError(fault)
    remedy = f"Allow it with --host {host}, or in the source's `hosts`"
    return ForbiddenError(f"{fault}. Remedy: {remedy}")


def _conditions(validators: Validators | None, url: URL) -> dict[str, str]:
    if not (source := validators and validators(str(url))):
        return {}
    # Only one condition is sent: some servers answer 304 if either holds, and the time is weaker.
    if source.etag:
        return {"If-None-Match": source.etag}
    return {"If-Modified-Since": source.last_modified} if source.last_modified else {}


def _login(site: Site, url: URL) -> dict[str, str]:
    """The source's password is sent only to its own scheme, host and port."""
    if site.login is None or url.origin() != URL(site.url).origin():
        return {}
    return {"Authorization": aiohttp.encode_basic_auth(*site.login)}

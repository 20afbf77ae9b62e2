"""One CouchDB database, as the few requests that arcdock needs."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

import aiohttp
import couchdb3.exceptions
import httpx
import msgspec
from couchdb3.aio import AsyncServer
from msgspec import Raw, Struct, field

from arcdock.infra.settings import CouchSettings
from arcdock.kernel.errors import UnavailableError

_TIMEOUT = 10
# Old revision ids only serve replication. At CouchDB's 1000 they would outgrow the documents.
_REVISIONS_KEPT = 10


class Attachment(Struct, omit_defaults=True):
    stub: bool = False
    content_type: str | None = None
    data: bytes | None = None


class Revision(Struct, omit_defaults=True):
    """One revision of a stored document. `data` is the model, in the given `format`."""

    id: str = field(name="_id")
    rev: str | None = field(name="_rev", default=None)
    deleted: bool = field(name="_deleted", default=False)
    attachments: dict[str, Attachment] = field(name="_attachments", default_factory=dict)
    format: int = 0
    data: Raw = Raw(b"null")


class _Leaf(Struct):
    ok: Revision | None = None
    error: dict[str, Any] | None = None


class _Leaves(Struct):
    id: str
    docs: list[_Leaf]


class _BulkGet(Struct):
    results: list[_Leaves]


class _Written(Struct):
    id: str
    rev: str | None = None
    error: str | None = None
    accepted: bool = False


class _Rev(Struct):
    rev: str


class Change(Struct):
    id: str
    changes: list[_Rev]


class Changes(Struct):
    results: list[Change]
    last_seq: str


class CouchDownError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The database cannot be reached. Try again shortly.")


class Couch:
    """couchdb3 creates databases and checks health. The bulk requests go straight through
    aiohttp, at a fraction of the CPU, and with bodies that are never parsed into dicts."""

    def __init__(self, settings: CouchSettings) -> None:
        self.url = str(settings.couchdb_url).rstrip("/")
        self.prefix = settings.couchdb_prefix
        user, password = settings.couchdb_user, settings.couchdb_password.get_secret_value()
        self._admin = AsyncServer(
            self.url, user=user, password=password, auth_method="basic", timeout=_TIMEOUT
        )
        self._session = aiohttp.ClientSession(
            headers={
                "Authorization": aiohttp.encode_basic_auth(user, password),
                "Accept": "application/json",
                "Content-Type": "application/json",
            },
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept-Encoding", "User-Agent"),
            timeout=aiohttp.ClientTimeout(sock_connect=2, sock_read=_TIMEOUT, total=60),
        )

    async def aclose(self) -> None:
        await self._session.close()
        await self._admin.aclose()

    async def create(self, name: str) -> None:
        try:
            # The database exists, or another replica is creating it.
            with contextlib.suppress(couchdb3.exceptions.PreconditionFailedError):
                await self._admin.create(name, q=1)
        except (couchdb3.exceptions.CouchDBError, httpx.HTTPError) as error:
            raise CouchDownError from error

    async def request(self, method: str, path: str, body: object = None, **query: str) -> bytes:
        data = None if body is None else msgspec.json.encode(body)
        try:
            async with self._session.request(
                method, f"{self.url}/{path}", data=data, params=query
            ) as response:
                content = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise CouchDownError from error
        if response.status >= 300:
            raise CouchDownError from OSError(f"{response.status} for {path}: {content[:200]!r}")
        return content


class Database:
    """Is created on first use. If it vanishes later, requests fail: no ARC may look new."""

    def __init__(self, couch: Couch, name: str) -> None:
        self._couch = couch
        self.name = f"{couch.prefix}_{name}"
        self._exists = False
        self._creating = asyncio.Lock()

    async def _ask[T](self, reply: type[T], path: str, body: object = None, **query: str) -> T:
        if not self._exists:
            await self._create()
        method = "GET" if body is None else "POST"
        content = await self._couch.request(method, f"{self.name}/{path}", body, **query)
        try:
            return msgspec.json.decode(content, type=reply)
        except msgspec.DecodeError as error:  # An error in the middle of a streamed reply.
            raise CouchDownError from error

    async def _create(self) -> None:
        try:
            async with asyncio.timeout(_TIMEOUT), self._creating:
                if not self._exists:
                    await self._couch.create(self.name)
                    await self._couch.request("PUT", f"{self.name}/_revs_limit", _REVISIONS_KEPT)
                    self._exists = True
        except TimeoutError as error:
            raise CouchDownError from error

    async def is_up(self) -> bool:
        await self.read(["probe"])
        return True

    async def read(
        self, ids: Sequence[str], *, attachments: bool = False
    ) -> dict[str, list[Revision]]:
        """Every live leaf of each document: none if it is absent, several after a conflict."""
        body = {"docs": [{"id": id} for id in ids]}
        reply = await self._ask(_BulkGet, "_bulk_get", body, attachments=str(attachments).lower())
        found = {}
        for result in reply.results:
            for leaf in result.docs:
                if leaf.error and leaf.error.get("error") != "not_found":
                    raise CouchDownError from OSError(str(leaf.error))
            found[result.id] = [leaf.ok for leaf in result.docs if leaf.ok and not leaf.ok.deleted]
        return found

    async def write(self, revisions: Sequence[Revision]) -> list[str | None]:
        """Each new rev; None after a conflict, or where a cluster reached no quorum."""
        rows = await self._ask(list[_Written], "_bulk_docs", {"docs": revisions})
        return [None if row.error or row.accepted else row.rev for row in rows]

    async def changes(self, since: str, limit: int) -> Changes:
        count = str(limit)
        return await self._ask(
            Changes, "_changes", since=since, limit=count, seq_interval=count, style="all_docs"
        )

    async def has_revision(self, id: str, rev: str) -> bool:
        return not await self._ask(dict[str, Any], "_revs_diff", {id: [rev]})

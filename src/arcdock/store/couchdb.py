"""One CouchDB database, as the few requests that arcdock needs."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import aiohttp
import couchdb3.exceptions
import httpx
import msgspec
from couchdb3.aio import AsyncServer
from msgspec import Raw, Struct, field

from arcdock.kernel.errors import UnavailableError
from arcdock.store.options import CouchOptions

_TIMEOUT = 10
# Old revision ids only serve replication. At CouchDB's 1000 they would outgrow the documents.
_REVISIONS_KEPT = 10
_FEED_PAGE = 500
# A cluster fails the read of an absent document if a node's failure is the last that it hears.
_READ_TRIES = 5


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
    seq: int | str | None = None


class Position(Struct, frozen=True):
    """How far a feed has been followed, and the last revision that it brought."""

    seq: int | str
    id: str
    rev: str


class Changes(Struct):
    results: list[Change]
    last_seq: int | str
    is_last: bool = False

    @property
    def position(self) -> Position:
        last = self.results[-1]
        return Position(self.last_seq, last.id, last.changes[0].rev)


class Copy(NamedTuple):
    """One node's copy of a range of ids. A database with one copy is its own."""

    path: str
    range: str = ""
    node: str = ""


class _Shards(Struct):
    shards: dict[str, list[str]]


class _ShardMap(Struct):
    shard_suffix: list[int]


class _Membership(Struct):
    all_nodes: list[str]


def is_quorum(some: Iterable[Copy], copies: Iterable[Copy]) -> bool:
    counts, totals = (Counter(copy.range for copy in group) for group in (some, copies))
    return all(2 * counts[range] > total for range, total in totals.items())


def generation(rev: str | None) -> int:
    return int(rev.partition("-")[0]) if rev else 0


class CouchDownError(UnavailableError):
    def __init__(self) -> None:
        super().__init__("The database cannot be reached. Try again shortly.")


class Couch:
    """couchdb3 creates databases and checks health. The bulk requests go straight through
    aiohttp, at a fraction of the CPU, and with bodies that are never parsed into dicts."""

    def __init__(self, options: CouchOptions) -> None:
        self.url = str(options.couchdb_url).rstrip("/")
        self.prefix = options.couchdb_prefix
        user, password = options.couchdb_user, options.couchdb_password.get_secret_value()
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
        self._copies: list[Copy] = []

    async def _ask[T](self, reply: type[T], path: str, body: object = None, **query: str) -> T:
        if not self._exists:
            await self._create()
        content = await self._couch.request("GET" if body is None else "POST", path, body, **query)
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
        if not await self.is_replicated():
            return True
        # A lone node still answers reads, but no write of it is acknowledged.
        copies = await self.copies()
        reachable = (await self._ask(_Membership, "_membership")).all_nodes
        return is_quorum((copy for copy in copies if copy.node in reachable), copies)

    async def is_replicated(self) -> bool:
        return len(await self.copies()) > 1

    async def copies(self) -> list[Copy]:
        if not self._copies:
            ranges = (await self._ask(_Shards, f"{self.name}/_shards")).shards
            if all(len(nodes) == 1 for nodes in ranges.values()):
                self._copies = [Copy(self.name)]
            else:
                shard_map = await self._ask(_ShardMap, f"_node/_local/_dbs/{self.name}")
                file = self.name + bytes(shard_map.shard_suffix).decode()
                self._copies = [
                    Copy(f"_node/{node}/{quote(f'shards/{range}/{file}', safe='')}", range, node)
                    for range, nodes in ranges.items()
                    for node in nodes
                ]
        return self._copies

    async def read(
        self, ids: Sequence[str], *, attachments: bool = False
    ) -> dict[str, list[Revision]]:
        """Every live leaf of each document: none if it is absent, several after a conflict."""
        body = {"docs": [{"id": id} for id in ids]}
        path = f"{self.name}/_bulk_get"
        for _ in range(_READ_TRIES):
            reply = await self._ask(_BulkGet, path, body, attachments=str(attachments).lower())
            errors = (leaf.error for result in reply.results for leaf in result.docs if leaf.error)
            fault = next((error for error in errors if error.get("error") != "not_found"), None)
            if fault is None:
                return {
                    result.id: [leaf.ok for leaf in result.docs if leaf.ok and not leaf.ok.deleted]
                    for result in reply.results
                }
        raise CouchDownError from OSError(str(fault))

    async def repair(self, id: str) -> None:
        """Unlike a bulk read, this one makes the nodes hand each other the leaves they lack. Until
        then a leaf that few hold cannot be built on, and by themselves they take seconds."""
        await self._ask(Raw, f"{self.name}/{quote(id, safe='')}", open_revs="all")

    async def write(self, revisions: Sequence[Revision]) -> list[str | None]:
        """Each new rev; None after a conflict, or where a cluster reached no quorum."""
        rows = await self._ask(list[_Written], f"{self.name}/_bulk_docs", {"docs": revisions})
        return [None if row.error or row.accepted else row.rev for row in rows]

    async def changes(self, copy: Copy, position: Position | None) -> Changes | None:
        """The next page of a copy's feed. None if the copy has lost what it once showed there."""
        try:
            page = await self._page(copy, position.seq if position else 0)
            return page if position is None or await self._has(copy, position) else None
        except CouchDownError:
            self._copies = []  # It may have been moved, or deleted and restored.
            raise

    async def _page(self, copy: Copy, since: int | str) -> Changes | None:
        # A node's own copy counts in plain numbers. If it has nothing even at `since`, it was
        # filled anew from the others, and numbers its changes differently.
        overlaps = isinstance(since, int) and since > 0
        start, size = str(int(since) - 1 if overlaps else since), str(_FEED_PAGE)
        path = f"{copy.path}/_changes"
        page = await self._ask(
            Changes, path, since=start, limit=size, seq_interval=size, style="all_docs"
        )
        if overlaps and not page.results:
            return None
        news = [change for change in page.results if change.seq != since]
        return Changes(news, page.last_seq, is_last=len(page.results) < _FEED_PAGE)

    async def _has(self, copy: Copy, seen: Position) -> bool:
        if not await self._ask(dict[str, Any], f"{copy.path}/_revs_diff", {seen.id: [seen.rev]}):
            return True
        # After that many later writes, CouchDB forgets a revision by itself.
        leaves = (await self.read([seen.id]))[seen.id]
        return any(
            generation(leaf.rev) - generation(seen.rev) >= _REVISIONS_KEPT for leaf in leaves
        )

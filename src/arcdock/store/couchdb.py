"""One CouchDB database, as the few requests that arcdock needs."""

import asyncio
import contextlib
import logging
import ssl
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Protocol
from urllib.parse import quote

import aiohttp
import couchdb3.exceptions
import httpx
import msgspec
from couchdb3.aio import AsyncServer
from msgspec import Raw, Struct

from arcdock.contracts.restores import DoubtfulReplyError, Server
from arcdock.kernel.errors import UnavailableError
from arcdock.store.options import CouchOptions
from arcdock.store.pauses import PauseDetector
from arcdock.store.revisions import (
    Changes,
    Copy,
    History,
    Position,
    Revision,
    Written,
    generation,
    is_quorum,
)

log = logging.getLogger(__name__)

# A context that is entered around each request, and may hold it up or fail it.
type Guard = Callable[[], AbstractAsyncContextManager[object]]


class Fence(Protocol):
    async def __call__(self, *, writes: bool) -> str:
        """Raises while the store is being restored. Gives a value that each restore changes."""


async def _no_fence(*, writes: bool) -> str:
    return ""


_TIMEOUT = 10
_RETRY_LIMIT_SECONDS = 30
# Old revision ids only serve replication. At CouchDB's 1000 they would outgrow the documents.
_REVISIONS_KEPT = 10
_FEED_PAGE = 500
_READ_TRIES = 5
# A cluster fails the read of an absent document if the last answer that it gets is a node's
# failure. A node in maintenance is often the last, many times in a row.
_BULK_READ_TRIES = 25


class _Leaf(Struct):
    ok: Revision | None = None
    error: dict[str, Any] | None = None


class _Leaves(Struct):
    id: str
    docs: list[_Leaf]


class _BulkGet(Struct):
    results: list[_Leaves]


class _Shards(Struct):
    shards: dict[str, list[str]]


class _ShardMap(Struct):
    shard_suffix: list[int]


class _Info(Struct):
    doc_count: int


class _Membership(Struct):
    all_nodes: list[str]
    cluster_nodes: list[str]


class NodeState(Struct):
    # In whole seconds.
    uptime: int
    # Shards that it has yet to bring up to date on other nodes.
    internal_replication_jobs: int = 0


class CouchDownError(UnavailableError):
    def __init__(self, message: str = "The database cannot be reached. Try again shortly.") -> None:
        super().__init__(message)


class _AbsentError(CouchDownError):
    pass


class MissingAttachmentError(CouchDownError):
    """A node refused a whole write, as it lacks an attachment that one document keeps.

    The other nodes may have taken the write.
    """


class Couch:
    """couchdb3 creates databases. The other requests go straight through aiohttp,
    at a fraction of the CPU, and with bodies that are never parsed into dicts."""

    def __init__(self, options: CouchOptions) -> None:
        self.url = str(options.couchdb_url).rstrip("/")
        self.prefix = options.couchdb_prefix
        user, password = options.couchdb_user, options.couchdb_password.get_secret_value()
        trust = ssl.create_default_context(cafile=options.couchdb_ca_file)
        self._admin_session = httpx.AsyncClient(verify=trust, trust_env=False)
        self._admin = AsyncServer(
            self.url,
            user=user,
            password=password,
            auth_method="basic",
            timeout=_TIMEOUT,
            session=self._admin_session,
        )
        self.pauses = PauseDetector()
        self.fence: Fence = _no_fence
        self._limiting: list[asyncio.Task[None]] = []
        self._session = aiohttp.ClientSession(
            headers={
                "Authorization": aiohttp.encode_basic_auth(user, password),
                "Accept": "application/json",
                "Content-Type": "application/json",
            },
            connector=aiohttp.TCPConnector(ssl=trust),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept-Encoding", "User-Agent"),
            timeout=aiohttp.ClientTimeout(sock_connect=2, sock_read=_TIMEOUT, total=60),
        )

    async def aclose(self) -> None:
        self.pauses.close()
        for task in self._limiting:
            task.cancel()
        await self._session.close()
        await self._admin_session.aclose()

    async def create(self, name: str, shards: int = 1) -> None:
        """Creates the database unless it exists."""
        try:
            await self.request("GET", f"{name}/_shards")
        except _AbsentError:
            try:
                # Another replica may be creating it.
                with contextlib.suppress(couchdb3.exceptions.PreconditionFailedError):
                    await self._admin.create(name, q=shards)
            except couchdb3.exceptions.UnauthorizedError as error:
                raise CouchDownError("The database's user is no administrator.") from error
            except (couchdb3.exceptions.CouchDBError, httpx.HTTPError) as error:
                raise CouchDownError from error
        self._limiting.append(asyncio.create_task(self._limit_revisions(name)))

    async def _limit_revisions(self, name: str) -> None:
        """Runs in the background, since setting the limit needs every node of a cluster to
        be up."""
        while True:
            try:
                await self.request("PUT", f"{name}/_revs_limit", _REVISIONS_KEPT)
                return
            except CouchDownError as error:
                log.info("The revision limit of %s will be set later: %r", name, error.__cause__)
                await asyncio.sleep(_RETRY_LIMIT_SECONDS)

    async def delete(self, name: str) -> None:
        with contextlib.suppress(_AbsentError):
            await self.request("DELETE", name, quorum=True)

    async def absent_nodes(self) -> list[str]:
        nodes = msgspec.json.decode(await self.request("GET", "_membership"), type=_Membership)
        return sorted({*nodes.cluster_nodes} - {*nodes.all_nodes})

    async def node_state(self, node: str = "_local") -> NodeState:
        state = await self.request("GET", f"_node/{node}/_system")
        return msgspec.json.decode(state, type=NodeState)

    async def request(
        self, method: str, path: str, body: object = None, *, quorum: bool = False, **query: str
    ) -> bytes:
        """With `quorum` it is a failure if only a minority of a cluster took the write."""
        data = None if body is None else msgspec.json.encode(body)
        try:
            async with self._session.request(
                method, f"{self.url}/{path}", data=data, params=query
            ) as response:
                content = await response.read()
        except aiohttp.ClientConnectorCertificateError as error:
            raise CouchDownError("The database's certificate is not trusted.") from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise CouchDownError from error
        if response.status < (202 if quorum else 300):
            return content
        cause = OSError(f"{response.status} for {path}: {content[:200]!r}")
        if response.status in (401, 403):
            raise CouchDownError("The database refuses arcdock's user or password.") from cause
        if response.status == 412 and b"missing_stub" in content:
            raise MissingAttachmentError from cause
        raise (_AbsentError if response.status == 404 else CouchDownError) from cause


class Database:
    """A database, which is created on first use, and again if it vanishes in a restore."""

    def __init__(
        self,
        couch: Couch,
        name: str,
        *,
        guard: Guard = nullcontext,
        recreates: bool = True,
        is_fenced: bool = True,
    ) -> None:
        """Without `recreates`, requests fail once the database has vanished, so that no ARC looks
        new, until the guard has made it anew. Without `is_fenced`, it works during a restore.
        """
        self.couch = couch
        self._is_fenced = is_fenced
        self._guard = guard
        self._recreates = recreates
        self.pauses = couch.pauses
        self.name = f"{couch.prefix}_{name}"
        self._exists = False
        self._creating = asyncio.Lock()
        self._ranges: dict[str, list[str]] = {}
        self._copies: list[Copy] = []

    async def edition(self, *, writes: bool = False) -> str:
        """A value that each restore through the API changes.

        During one it raises RestoringError.
        """
        return await self.couch.fence(writes=writes) if self._is_fenced else ""

    async def ask[T](self, reply: type[T], path: str, body: object = None, **query: str) -> T:
        writes = path.endswith("/_bulk_docs")
        edition = await self.edition(writes=writes)
        try:
            answer = await self._ask_once(reply, path, body, **query)
        except _AbsentError:
            self._copies = []  # A database that is made anew has other files.
            if not self._recreates:
                raise
            await self.edition()
            self._exists = False
            answer = await self._ask_once(reply, path, body, **query)
        # A slow request may have reached CouchDB only after a restore had begun.
        if await self.edition(writes=writes) != edition:
            raise DoubtfulReplyError
        return answer

    async def _ask_once[T](self, reply: type[T], path: str, body: object, **query: str) -> T:
        if not self._exists:
            await self._create()
        content = await self._guarded(path, body, query)
        try:
            return msgspec.json.decode(content, type=reply)
        except msgspec.DecodeError as error:  # An error in the middle of a streamed reply.
            raise CouchDownError from error

    async def _guarded(self, path: str, body: object, query: Mapping[str, str]) -> bytes:
        method = "GET" if body is None else "POST"
        for _ in range(_READ_TRIES):
            try:
                async with self._guard():
                    content = await self.couch.request(method, path, body, quorum=False, **query)
            except DoubtfulReplyError:
                # A write's reply shows no document, and a write must not be repeated.
                if not path.endswith("/_bulk_docs"):
                    continue
            return content
        raise DoubtfulReplyError

    async def _create(self) -> None:
        try:
            async with asyncio.timeout(_TIMEOUT), self._creating:
                if not self._exists:
                    await self.couch.create(self.name)
                    self._exists = True
        except TimeoutError as error:
            raise CouchDownError from error

    async def is_up(self) -> bool:
        await self.read(["probe"])
        await self.require_quorum()
        return True

    async def count(self) -> int:
        return (await self.ask(_Info, self.name)).doc_count

    async def is_empty(self) -> bool:
        return not await self.has_news(Copy(self.name), None)

    async def require_quorum(self) -> None:
        """Call it around a read: a node that is cut off answers from its own, stale copy."""
        if await self.is_replicated():
            copies = await self.copies()
            reachable = (await self.ask(_Membership, "_membership")).all_nodes
            if not is_quorum((copy for copy in copies if copy.node in reachable), copies):
                raise CouchDownError("Most of the database's nodes are away. Try again shortly.")

    async def is_replicated(self) -> bool:
        """True of any database in a cluster, since copies can be added there at any moment."""
        return bool((await self.copies())[0].node)

    async def copies(self) -> list[Copy]:
        """The database's copies, as of the last `read_shard_map`."""
        return self._copies or await self.read_shard_map()

    async def read_shard_map(self) -> list[Copy]:
        """Reads the copies anew. One that was moved away still answers, but gets no more writes."""
        ranges = (await self.ask(_Shards, f"{self.name}/_shards")).shards
        if ranges != self._ranges or not self._copies:
            nodes = (await self.ask(_Membership, "_membership")).cluster_nodes
            self._copies = await self._files_in(ranges) if nodes[1:] else [Copy(self.name)]
        self._ranges = ranges
        return self._copies

    async def files(self) -> list[Copy]:
        """Each node's file of each range, also where there is only one."""
        return await self._files_in((await self.ask(_Shards, f"{self.name}/_shards")).shards)

    async def _files_in(self, ranges: Mapping[str, Sequence[str]]) -> list[Copy]:
        file = await self.file_name()
        return [
            Copy(f"_node/{node}/{quote(f'shards/{range}/{file}', safe='')}", range, node)
            for range, nodes in ranges.items()
            for node in nodes
        ]

    async def file_name(self) -> str:
        """The database's file name.

        It ends in the time of creation, so a new database has another.
        """
        shard_map = await self.ask(_ShardMap, f"_node/_local/_dbs/{self.name}")
        return self.name + bytes(shard_map.shard_suffix).decode()

    async def read(
        self, ids: Sequence[str], *, attachments: bool = False, history: bool = False
    ) -> dict[str, list[Revision]]:
        """Every live leaf of each document: none if it is absent, several after a conflict."""
        body = {"docs": [{"id": id} for id in ids]}
        path = f"{self.name}/_bulk_get"
        wanted = {"attachments": str(attachments).lower(), "revs": str(history).lower()}
        for _ in range(_BULK_READ_TRIES):
            reply = await self.ask(_BulkGet, path, body, **wanted)
            errors = (leaf.error for result in reply.results for leaf in result.docs if leaf.error)
            fault = next((error for error in errors if error.get("error") != "not_found"), None)
            if fault is None:
                return {
                    result.id: [leaf.ok for leaf in result.docs if leaf.ok and not leaf.ok.deleted]
                    for result in reply.results
                }
        raise CouchDownError from OSError(str(fault))

    async def repair(self, id: str) -> None:
        """Makes the nodes hand each other the document's leaves, which a bulk read does not.

        Until then a leaf that few nodes hold cannot be built on, and by themselves they take
        seconds.
        """
        await self.ask(Raw, f"{self.name}/{quote(id, safe='')}", open_revs="all")

    async def write(self, revisions: Sequence[Revision]) -> list[Written]:
        try:
            return await self.ask(list[Written], f"{self.name}/_bulk_docs", {"docs": revisions})
        except MissingAttachmentError:
            if await self.is_replicated():
                await asyncio.gather(*(self._give_to_every_node(one.id) for one in revisions))
            raise

    async def _give_to_every_node(self, id: str) -> None:
        """`repair` passes over a node that has never seen the document, such as one that was down.

        A plain read that waits for all copies hands it to that node.
        """
        everyone = str(len(await self.copies()))
        with contextlib.suppress(_AbsentError):
            await self.couch.request("GET", f"{self.name}/{quote(id, safe='')}", r=everyone)

    async def end_branch(self, id: str, rev: str) -> None:
        """Deletes a leaf on whichever nodes hold it, or get it later."""
        history = History(generation(rev) + 1, [uuid.uuid4().hex, rev.partition("-")[2]])
        end = Revision(id, f"{history.start}-{history.ids[0]}", deleted=True, history=history)
        body = {"docs": [end], "new_edits": False}
        await self.couch.request("POST", f"{self.name}/_bulk_docs", body, quorum=True)

    async def changes(
        self, copy: Copy, position: Position | None, *, documents: bool
    ) -> Changes | None:
        """The next page of a copy's feed. None if the copy has lost what it once showed there."""
        try:
            page = await self._page(copy, position.seq if position else 0, documents)
            return page if position is None or await self._has(copy, position) else None
        except CouchDownError:
            self._copies = []  # The database may have been deleted and restored.
            raise

    async def has_news(self, copy: Copy, position: Position | None) -> bool:
        since = str(position.seq if position else 0)
        return bool(
            (await self.ask(Changes, f"{copy.path}/_changes", since=since, limit="1")).results
        )

    async def _page(self, copy: Copy, since: int | str, documents: bool) -> Changes | None:
        # A node's own copy counts in plain numbers. If it has nothing even at `since`, it was
        # filled anew from the others, and numbers its changes differently.
        overlaps = isinstance(since, int) and since > 0
        start, size = str(int(since) - 1 if overlaps else since), str(_FEED_PAGE)
        path = f"{copy.path}/_changes"
        wanted = {"style": "all_docs", "include_docs": str(documents).lower()}
        page = await self.ask(Changes, path, since=start, limit=size, seq_interval=size, **wanted)
        if overlaps and not page.results:
            return None
        news = [change for change in page.results if change.seq != since]
        return Changes(news, page.last_seq, is_last=len(page.results) < _FEED_PAGE)

    async def has_lost(self, seen: Mapping[str, Position]) -> bool:
        """Whether no copy still has what the index last saw in it, as after a restore.

        One node that was filled anew does not count, and one that is down is not waited for.
        """
        copies = [copy for copy in await self.read_shard_map() if copy.path in seen]
        asked = [asyncio.create_task(self._has(copy, seen[copy.path])) for copy in copies]
        failures = []
        try:
            for answer in asyncio.as_completed(asked):
                try:
                    if await answer:
                        return False
                except CouchDownError as error:
                    failures.append(error)
        finally:
            for task in asked:
                task.cancel()
        if 2 * len(failures) > len(asked):
            raise failures[0]
        return bool(seen)

    async def _has(self, copy: Copy, seen: Position) -> bool:
        if not await self.ask(dict[str, Any], f"{copy.path}/_revs_diff", {seen.id: [seen.rev]}):
            return True
        # After that many later writes, CouchDB forgets a revision by itself.
        leaves = (await self.read([seen.id]))[seen.id]
        return any(
            generation(leaf.rev) - generation(seen.rev) >= _REVISIONS_KEPT for leaf in leaves
        )


async def server_of(*databases: Database) -> Server:
    files = await asyncio.gather(*(database.file_name() for database in databases))
    return Server((await databases[0].couch.node_state()).uptime, " ".join(files))

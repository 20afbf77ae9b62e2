"""Reads the peer's CouchDB. It never writes, and keeps the password out of its errors."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
import msgspec
import tenacity
from couchdb3 import Database, exceptions

from arcdock.kernel.errors import ArcdockError

_IDS_A_PAGE = 2000
# couchdb3 puts the keys in the URL, and from about 100 keys CouchDB refuses it as too long.
_MAX_KEYS = 80
_PAGE_BYTES = 4 << 20
_URL = re.compile(r"(https?://)(?:([^:]*)(?::(.*))?@)?([^@]+)", re.DOTALL)
_FAULTS = (exceptions.CouchDBError, httpx.HTTPError, httpx.InvalidURL, ValueError)
_PERMANENT = {
    exceptions.UnauthorizedError: "the user name or password is missing or wrong",
    exceptions.ForbiddenError: "this user may not read it",
    exceptions.NotFoundError: "there is no such database; end the URL with its name",
}


class PeerError(ArcdockError):
    """The peer's database cannot be read."""


class PeerDatabase:
    def __init__(self, url: str, password: str | None = None) -> None:
        # A password may have characters such as / and #, at which urlsplit would cut it.
        parts = _URL.fullmatch(url.strip())
        try:
            if not parts:
                raise ValueError
            address = urlsplit(parts[1] + parts[4])
            name = address.path.strip("/") or "arcs"
            self._database = Database(
                name,
                url=f"{address.scheme}://{address.netloc}",
                user=unquote(parts[2] or ""),
                password=password or unquote(parts[3] or ""),
                auth_method="basic",
            )
        except _FAULTS:
            raise PeerError("The CouchDB URL should look like http://USER@HOST:5984/arcs") from None
        self.url = f"{address.scheme}://{address.netloc}/{name}"
        self._attempts = 1
        info = self._ask(self._database.info)
        if "doc_count" not in info:
            raise PeerError(f"{self.url} is not a CouchDB database.")
        self._attempts = 8
        self.size: int = info["doc_count"]
        average = info.get("sizes", {}).get("external", 0) // max(self.size, 1)
        self._keys = min(max(_PAGE_BYTES // (average + 1), 1), _MAX_KEYS)

    def close(self) -> None:
        self._database.session.close()

    def ids(self) -> Iterator[str]:
        last = ""
        while page := [id for id in self._ids_from(last) if id != last]:
            yield from page
            last = page[-1]

    def documents(self, ids: Iterable[str]) -> Iterator[dict[str, Any]]:
        """The documents that still exist. No id may need escaping in JSON."""
        for keys in batched(ids, self._keys):
            yield from (row.doc for row in self._rows(keys=keys, include_docs=True) if row.doc)

    def _ids_from(self, start: str) -> list[str]:
        key = msgspec.json.encode(start).decode()
        return [row.id for row in self._rows(startkey=key, limit=_IDS_A_PAGE)]

    def _rows(self, **query: Any) -> Any:
        return self._ask(lambda: self._database.all_docs(**query)).rows

    def _ask[T](self, request: Callable[[], T]) -> T:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, _FAULTS) and type(error) not in _PERMANENT
            ),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=tenacity.wait_exponential(0.5, max=15),
            reraise=True,
        )
        try:
            return retrying(request)
        except _FAULTS as error:
            cause = _PERMANENT.get(type(error)) or str(error)[:200] or type(error).__name__
            raise PeerError(f"Cannot read {self.url}: {cause}") from None

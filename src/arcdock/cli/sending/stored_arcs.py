"""Asks the server which of an RDI's ARCs belong to the records at hand."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from arcdock.client.api import Client
from arcdock.rpc.messages import from_message
from arcdock.sources.identity.known import KnownArc, Question


class StoredArcs:
    def __init__(self, client: Client, rdi: str) -> None:
        self._client = client
        self._rdi = rdi
        # Delete the cache of earlier releases: it holds identifiers that no erasure would reach.
        for name in ("crates.sqlite", "crates.sqlite-journal"):
            with suppress(OSError):
                cached(name).unlink()

    async def find(self, question: Question) -> Sequence[KnownArc]:
        fields = msgspec.to_builtins(question)
        found = await asyncio.to_thread(self._client.find_arcs, self._rdi, **fields)
        return [from_message(arc, KnownArc) for arc in found]


def cached(name: str) -> Path:
    return user_cache_path("arcdock") / name

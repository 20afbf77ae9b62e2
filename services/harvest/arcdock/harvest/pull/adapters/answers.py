"""A model's answers, kept in CouchDB for all replicas."""

from dataclasses import dataclass
from functools import partial

from arcdock.harvest.pull.use_cases.pulling import patiently
from arcdock.kernel.edits import DocumentStore, Edit
from arcdock.sources.fallbacks.llm.ports import Kept
from arcdock.store.documents import Schema, keep_highest

ANSWER_DOCUMENTS = Schema(Kept, keep_highest(lambda kept: (kept.choice is not None, repr(kept))))


@dataclass(frozen=True)
class StoredAnswers:
    store: DocumentStore[Kept]

    async def get(self, key: str) -> Kept | None:
        return await patiently(partial(self.store.get, key))

    async def put(self, key: str, kept: Kept) -> None:
        await patiently(partial(self.store.change, key, lambda _: Edit(None, kept)))

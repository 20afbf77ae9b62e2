"""Documents in memory, and a clock that tests move."""

import asyncio
from datetime import UTC, datetime, timedelta

from arcdock.kernel.compression import pack
from arcdock.kernel.edits import ATTACHMENT
from arcdock.kernel.errors import UnavailableError


class FakeClock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(microseconds=1)
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class FakeDocuments:
    def __init__(self, names_of=lambda document: [ATTACHMENT]):
        """`names_of` gives the names of a document's attachments, the main one first."""
        self._names_of = names_of
        self.documents = {}
        self.attachments = {}
        self.attachment_writes = 0
        self.down = False
        # Runs each change twice, as the real store does when the reply to its write is lost.
        self.loses_replies = False

    def change(self, id, decide, size=0):
        future = asyncio.get_running_loop().create_future()
        try:
            self._require_up()
            if self.loses_replies:
                self._apply(id, decide)
            future.set_result(self._apply(id, decide))
        except Exception as error:
            future.set_exception(error)
        return future

    def _apply(self, id, decide):
        edit = decide(self.documents.get(id))
        if edit.document is not None:
            self.documents[id] = edit.document
            names, held = list(self._names_of(edit.document)), self.attachments.get(id, {})
            if edit.attachment:
                held = held | {names[0]: edit.attachment}
                self.attachment_writes += 1
            self.attachments[id] = {name: held[name] for name in names if name in held}
        return edit.result

    async def get(self, id):
        self._require_up()
        return self.documents.get(id)

    async def is_replicated(self):
        return False

    def guess(self, id):
        return self.documents.get(id)

    async def with_attachments(self, ids, *, packed=False):
        self._require_up()
        found = [
            (self.documents[id], next(iter(self.attachments[id].values()), b""))
            for id in ids
            if id in self.documents
        ]
        return [(document, pack(data) if packed and data else data) for document, data in found]

    async def with_named_attachments(self, ids):
        self._require_up()
        ids = [id for id in ids if id in self.documents]
        return [(self.documents[id], self.attachments[id].__getitem__) for id in ids]

    def _require_up(self):
        if self.down:
            raise UnavailableError("The database cannot be reached.")

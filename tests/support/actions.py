"""The record of actions, in memory."""

from arcdock.contracts.actions import Actions
from arcdock.ingest.access.use_cases import StoredActionLog
from tests.support.fakes import FakeDocuments


class RecordedActions(Actions):
    def __init__(self, clock):
        self.store = FakeDocuments()
        super().__init__(StoredActionLog(self.store, None), clock)

    def rows(self):
        found = [action for stored in self.store.documents.values() for action in stored.actions]
        return [
            (action.kind, action.client_id, action.reason, action.state)
            for action in sorted(found, key=lambda action: action.timestamp)
            if action.state != "REFUSED"
        ]

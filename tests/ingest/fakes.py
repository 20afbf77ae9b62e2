"""The ingest use cases, wired to memory."""

import math
from collections import Counter, defaultdict
from datetime import UTC, datetime

from msgspec.structs import astuple, replace

from arcdock.contracts.counts import ArcCounts, Tally
from arcdock.contracts.history import Loss
from arcdock.contracts.submission import Outcome
from arcdock.contracts.syncs import Backlog, SyncReport
from arcdock.ingest.arcs.model.arc import ArcStatus, SyncState
from arcdock.ingest.arcs.ports import Queue
from arcdock.ingest.arcs.use_cases.harvested import HarvestedArcs
from arcdock.ingest.arcs.use_cases.ingestion import Ingestion
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.ingest.history.use_cases.erasure import Erasing
from arcdock.ingest.history.use_cases.reverting import ArcReverting
from arcdock.ingest.history.use_cases.revisions import Revisions
from arcdock.ingest.syncs.use_cases.syncs import Syncs
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.edits import ATTACHMENT
from arcdock.kernel.rdis import KnownRdis
from tests.support.actions import RecordedActions
from tests.support.fakes import FakeClock, FakeDocuments


def _count_each(kinds, values):
    counts = Counter(values)
    return {kind.lower(): counts[kind] for kind in kinds}


def _next_second(time):
    return datetime.fromtimestamp(math.ceil(time.timestamp()), UTC)


class FakeArcIndex:
    def __init__(self, store):
        self._store = store

    def _arcs(self, keep):
        found = filter(keep, self._store.documents.values())
        return sorted(found, key=lambda arc: (arc.rdi, arc.identifier))

    def _identifiers(self, after, keep):
        return [arc.identifier for arc in self._arcs(keep) if arc.identifier > after]

    async def page(self, matching, after, limit):
        def matches(arc):
            handled = arc.sync.state in (SyncState.SYNCED, SyncState.FAILED)
            outdated = handled and arc.sync.converter < matching.converter_below
            return (
                (arc.rdi, arc.identifier) > after
                and (matching.rdis is None or arc.rdi in matching.rdis)
                and (matching.shows_erased or arc.status is not ArcStatus.ERASED)
                and matching.status in (None, arc.status)
                and matching.sync in (None, arc.sync.state)
                and (outdated or not matching.converter_below)
            )

        return self._arcs(matches)[:limit]

    async def counts(self, rdis):
        by_rdi = defaultdict(list)
        for arc in self._arcs(lambda arc: rdis is None or arc.rdi in rdis):
            by_rdi[arc.rdi].append(arc)
        return [
            ArcCounts(
                rdi,
                **_count_each(list(ArcStatus)[:3], (arc.status for arc in arcs)),
                **_count_each(SyncState, (arc.sync.state for arc in arcs)),
                oldest_owed=min(
                    filter(None, (arc.sync.owed_since for arc in arcs if not arc.sync.background)),
                    default=None,
                ),
            )
            for rdi, arcs in by_rdi.items()
        ]

    async def tally(self, harvest_id):
        arcs = self._arcs(lambda arc: harvest_id in arc.marks)
        marks = [(arc.marks[harvest_id], arc.fingerprint.filled) for arc in arcs]
        lost = Counter(name for mark, _ in marks for name in mark.lost)
        before = [mark.had or now for mark, now in marks if mark.outcome is not Outcome.NEW]
        return Tally(
            **_count_each(Outcome, (arc.marks[harvest_id].outcome for arc in arcs)),
            **_count_each(SyncState, (arc.sync.state for arc in arcs)),
            last_upload=max((_next_second(arc.marks[harvest_id].at) for arc in arcs), default=None),
            losses=tuple(
                Loss(name, count, sum(name in had for had in before))
                for name, count in lost.most_common()
            ),
        )

    async def harvested(self, query):
        harvest_id, outcome, after, skip, limit = astuple(query)
        return self._identifiers(
            after, lambda arc: harvest_id in arc.marks and arc.marks[harvest_id].outcome is outcome
        )[skip : skip + limit]

    async def returned(self, harvest_id, after, limit):
        message = f"Received again in {harvest_id}"
        return self._identifiers(
            after, lambda arc: any(event.message == message for event in arc.events)
        )[:limit]

    async def total(self, matching):
        return len(await self.page(replace(matching, converter_below=0), ("", ""), None))

    async def unseen(self, query):
        rdi, harvest_id, since, status, after, limit = astuple(query)

        def is_unseen(arc):
            sent_before = arc.last_harvest_id and arc.last_seen < since
            return (
                (arc.rdi, arc.status) == (rdi, status)
                and sent_before
                and harvest_id not in arc.marks
            )

        return self._identifiers(after, is_unseen)[:limit]

    async def active_at(self, rdi, time):
        def was_active(arc):
            ended = arc.status is not ArcStatus.ACTIVE and arc.missing_since < time
            return arc.rdi == rdi and arc.active_since < time and not ended

        return len(self._arcs(was_active))

    async def missing_before(self, time, limit):
        arcs = self._arcs(lambda arc: arc.status is ArcStatus.MISSING and arc.missing_since < time)
        return [arc.arc_id for arc in arcs[:limit]]

    async def owed_queues(self):
        owed = self._arcs(lambda arc: arc.sync.owed_since)
        return sorted({Queue(arc.rdi, arc.lane) for arc in owed})

    async def due(self, queue, by, after, limit):
        def is_due(arc):
            time = arc.sync.next_attempt or arc.sync.owed_since
            return time and time <= by and (arc.rdi, arc.lane) == queue

        return self._identifiers(after, is_due)[:limit]


class FakeAnnouncer:
    def __init__(self):
        self.messages = []
        self.events = []
        self.down = False
        # How many of the messages gitsync has taken.
        self.delivered = 0
        self.pause = None

    async def sync_owed(self, queue, arc_id):
        if not self.down:
            self.messages.append((queue, arc_id))

    async def arc_changed(self, arc):
        self.events.append(("changed", arc.identifier))

    async def arc_synced(self, arc):
        self.events.append(("synced", arc.identifier))

    async def backlogs(self, queues):
        waiting = Counter(queue for queue, _ in self.messages[self.delivered :])
        return {
            one: Backlog(waiting[one], 0, self.delivered, len(self.messages)) for one in waiting
        }

    def pause_of(self, rdi):
        return self.pause


class NoDigests:
    async def catch_up(self):
        pass

    async def digests_of(self, arc):
        return "", ()


async def no_ledger():
    pass


class IngestWorld:
    def __init__(self, rdis=()):
        self.clock = FakeClock()
        self.store = FakeDocuments(lambda arc: arc.attachments.values())
        self.archived = FakeDocuments(lambda one: [] if one.emptied else [ATTACHMENT])
        self.index = FakeArcIndex(self.store)
        self.announcer = FakeAnnouncer()
        self.rdis = KnownRdis(frozenset(rdis))
        self.outbox = Outbox(self.store, self.index, self.announcer, self.clock)
        self.ingestion = Ingestion(self.store, self.outbox, self.rdis, self.clock)
        self.reading = ArcReading(self.store, self.index, self.rdis)
        self.syncs = Syncs(self.store, self.reading, self.outbox, self.clock)
        self.harvested = HarvestedArcs(self.index, self.outbox, self.clock)
        self.archive = Archive(self.store, self.archived, self.index, self.outbox, self.clock)
        self.revisions = Revisions(self.store, self.reading, self.archive)
        self.reverting = ArcReverting(self.store, self.archive, self.outbox, self.clock)
        self.actions = RecordedActions(self.clock)
        self.erasing = Erasing(
            self.reading, self.outbox, no_ledger, self.actions, self.clock, NoDigests()
        )

    def arc(self, identifier):
        [arc] = (arc for arc in self.store.documents.values() if arc.identifier == identifier)
        return arc

    async def report(self, job, **fields):
        """Ends the sync of `job`, an ARC as it was when the job was read."""
        if "error" not in fields:
            fields.setdefault("commit", f"commit-{job.revision}")
        report = SyncReport(
            job.arc_id, job.sync.ticket, job.revision, job.fingerprint.hash, **fields
        )
        await self.syncs.record(OPERATOR, [report])
        return self.store.documents[job.arc_id]

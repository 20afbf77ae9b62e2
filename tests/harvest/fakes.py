"""The harvest use cases, wired to memory and to the real use cases of ingest."""

from collections import Counter
from datetime import timedelta
from functools import partial
from itertools import batched

from arcdock.contracts.submission import Receipt, Submission
from arcdock.harvest.harvests.model.harvest import ErrorGroup
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.opening import Opening
from arcdock.harvest.harvests.use_cases.reading import HarvestReading
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.harvest.harvests.use_cases.submitting import Submitting
from arcdock.harvest.harvests.use_cases.upkeep import Upkeep
from arcdock.harvest.history.use_cases.reverting import HarvestReverting
from arcdock.ingest.arcs.model.uploading import Accepted, HarvestContext
from arcdock.kernel.caller import OPERATOR, Caller
from tests.ingest.fakes import IngestWorld
from tests.support.fakes import FakeDocuments

OWNER = Caller("owner", frozenset({"edal"}))


class InProcessArcs:
    def __init__(self, ingest):
        self._ingest = ingest

    async def submit(self, harvest, submissions, received, reported, *, brief):
        context = HarvestContext(harvest.harvest_id, harvest.retrying, frozenset(reported))
        results = await self._ingest.ingestion.submit_harvested(
            OPERATOR, harvest.rdi, context, submissions, received
        )
        receipts = [
            Receipt(done.arc.arc_id, done.arc.identifier, done.outcome)
            if isinstance(done, Accepted)
            else done
            for done in results
        ]
        marks = {id for done in results if isinstance(done, Accepted) for id in done.arc.marks}
        return receipts, sorted(marks - {harvest.harvest_id})

    def __getattr__(self, name):
        return partial(getattr(self._ingest.harvested, name), OPERATOR)

    async def revert_contents(self, revert, identifiers):
        return await self._ingest.reverting.contents(OPERATOR, revert, identifiers)

    async def revert_statuses(self, revert, identifiers):
        return await self._ingest.reverting.statuses(OPERATOR, revert, identifiers)

    async def returned(self, harvest):
        return await self._ingest.harvested.returned(OPERATOR, harvest.harvest_id, "")

    async def counts(self):
        return await self._ingest.reading.counts(OPERATOR, "")

    async def identifier(self, rdi, arc_id):
        arc = self._ingest.store.documents.get(arc_id)
        return arc.identifier if arc and arc.rdi == rdi else None

    async def mark_missing(self, harvest, identifiers):
        since_start = harvest.rdi, harvest.harvest_id, harvest.started_at
        return await self._ingest.harvested.mark_missing(OPERATOR, *since_start, identifiers)


class FakeHarvestIndex:
    def __init__(self, store):
        self._store = store

    def _newest_first(self, rdis):
        found = (h for h in self._store.documents.values() if rdis is None or h.rdi in rdis)
        return sorted(found, key=lambda harvest: harvest.started_at, reverse=True)

    async def newest(self, rdis, status, skip, limit):
        found = [h for h in self._newest_first(rdis) if status in (None, h.status)]
        return found[skip : skip + limit]

    async def newest_of_each_rdi(self, rdis, *, full_only=False):
        found = [
            h for h in self._newest_first(rdis) if not full_only or (h.finds_missing and h.report)
        ]
        return list({harvest.rdi: harvest for harvest in reversed(found)}.values())

    async def overlapping(self, rdi, since):
        found = self._newest_first({rdi})
        return [h.harvest_id for h in found if not h.completed_at or h.completed_at >= since]

    async def unsettled(self):
        return [
            harvest
            for harvest in self._newest_first(None)
            if not harvest.is_settled or harvest.is_reverting
        ]


class FakeRejections:
    def __init__(self):
        self._kept = {}

    async def add(self, key, rejection, rdi=""):
        self._kept.setdefault(rejection.harvest_id, {}).setdefault(key, rejection)

    async def oldest(self, harvest_id, skip, limit):
        return list(self._kept.get(harvest_id, {}).values())[skip : skip + limit]

    async def in_pages(self, harvest_id):
        for page in batched(list(self._kept.get(harvest_id, {}).values()), 100):
            yield list(page)

    async def count_identifiers(self, harvest_id):
        return len({found.identifier for found in self._kept.get(harvest_id, {}).values()} - {None})

    async def among(self, identifiers, harvest, others=()):
        return set(identifiers) & {
            found.identifier
            for id in (harvest.harvest_id, *others)
            for found in self._kept.get(id, {}).values()
            if found.at >= harvest.started_at
        }

    async def nameless_locations(self, rdi):
        return set()

    async def groups(self, harvest_id):
        rejections = list(self._kept.get(harvest_id, {}).values())
        examples = {rejection.cause: rejection.message for rejection in reversed(rejections)}
        common = Counter(rejection.cause for rejection in rejections).most_common()
        return [ErrorGroup(cause, count, examples[cause]) for cause, count in common]


class FakePages:
    def __init__(self):
        self._pages = {}

    async def put(self, id, rows):
        self._pages[id] = rows

    async def get(self, id):
        return self._pages[id]


class World:
    """`replica()` gives a further `Submitting` on the same stores."""

    def __init__(self, rdis=(), delete_after=None):
        self.ingest = IngestWorld(rdis)
        self.clock = self.ingest.clock
        self.store = FakeDocuments()
        self.ended = []
        self.arcs = InProcessArcs(self.ingest)
        index, self.rejections = FakeHarvestIndex(self.store), FakeRejections()
        self.absences = Absences(index, self.arcs, self.rejections)
        self.pages = FakePages()
        self.reports = Reports(self.arcs, self.rejections, self.pages, self.absences)
        self.opening = Opening(self.store, self.ingest, self.ingest.rdis, self.clock)
        self.ending = self.ending_replica()
        self.submitting = self.replica()
        self.reading = HarvestReading(
            self.store, index, self.reports, self.absences, self.arcs, self.ingest.rdis
        )
        self.upkeep = Upkeep(
            *(index, self.arcs, Activity(self.arcs, self.rejections, self.clock)),
            *(self.ending, self.clock),
            idle_after=timedelta(hours=24),
            delete_after=delete_after,
        )
        self.reverting = HarvestReverting(
            *(self.store, index, self.reports, self.ending, self.arcs, self.renew_catalog),
            *(self.ingest.actions, self.clock),
        )

    async def renew_catalog(self, rdi):
        pass

    def ending_replica(self):
        parts = self.store, self.reports, self.absences, self.arcs
        return Ending(*parts, self, self.ingest.actions, self.clock, lease_seconds=0)

    def replica(self):
        return Submitting(
            self.store, self.arcs, self.rejections, self.reports, self.ending, self.clock
        )

    async def harvest_ended(self, harvest):
        self.ended.append(harvest.harvest_id)

    async def open(self, **options):
        return (await self.opening.open(OWNER, "edal", **options)).harvest_id

    async def send(self, harvest_id, *crates):
        """Takes crates as bytes, or submissions; gives their results."""
        items = [Submission(crate) if isinstance(crate, bytes) else crate for crate in crates]
        return await self.submitting.submit(OWNER, harvest_id, items)

    async def complete(self, harvest_id):
        return await self.ending.end(OWNER, harvest_id, "COMPLETED")

    async def night(self, *crates, **options):
        harvest_id = await self.open(**options)
        await self.send(harvest_id, *crates)
        return await self.complete(harvest_id)

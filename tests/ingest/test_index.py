"""One history goes into the fake and into CouchDB; both indexes must answer alike."""

import random
from contextlib import aclosing, closing
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from arcdock.contracts.counts import HarvestedQuery, UnseenQuery
from arcdock.contracts.submission import Outcome, Submission
from arcdock.contracts.syncs import Lane
from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.arcs.model.arc import ArcStatus, SyncState
from arcdock.ingest.arcs.model.uploading import HarvestContext
from arcdock.ingest.arcs.ports import ArcFilter, Queue
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.edits import Edit
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld

NAMES = ["Böden", "100%", "a_b", "o'clock", "1", "02", "Zebra", "🌱"]


async def live_a_night(world, dice, harvest_id, reported):
    since = world.clock()
    for rdi in ("edal", "b.x"):
        crates = [crate_bytes(name, name=dice.choice("AB")) for name in dice.sample(NAMES, 5)]
        context = HarvestContext(f"{harvest_id}-{rdi}", reported=frozenset({f"{reported}-{rdi}"}))
        await world.ingestion.submit_harvested(
            OPERATOR, rdi, context, list(map(Submission, crates))
        )
        await world.harvested.mark_missing(OPERATOR, rdi, context.harvest_id, since, NAMES[:4])
    for arc in dice.sample(list(world.store.documents.values()), 5):
        await world.report(arc, converter=1, **dice.choice([{}, {"error": "No"}]))
    return since


async def answers(index, harvest_id, since, now):
    base = ArcFilter()
    filters = [
        base,
        replace(base, rdis=frozenset({"edal"}), status=ArcStatus.MISSING),
        replace(base, rdis=frozenset({"edal"})),
        replace(base, rdis=frozenset()),
        replace(base, sync=SyncState.FAILED),
        replace(base, converter_below=2),
    ]
    return [
        [
            await index.page(wanted, after, 9)
            for wanted in filters
            for after in [("", ""), ("edal", "1")]
        ],
        [await index.total(wanted) for wanted in filters],
        await index.returned(harvest_id, "", 9),
        await index.counts(None),
        await index.tally(harvest_id),
        [await index.active_at("edal", time) for time in (since, now)],
        [
            await index.harvested(HarvestedQuery(harvest_id, outcome, "02", 1, 3))
            for outcome in Outcome
        ],
        [
            await index.unseen(UnseenQuery("edal", harvest_id, since, status))
            for status in ArcStatus
        ],
        sorted(await index.missing_before(now, 99)),
        sorted(await index.owed_queues()),
        await index.due(
            Queue("edal", Lane.SMALL), datetime.now(UTC) + timedelta(days=9999), "1", 3
        ),
    ]


async def test_the_mirror_answers_as_the_fake_does(couchdb, tmp_path):
    world, dice = IngestWorld(), random.Random(7)
    async with aclosing(Couch(couchdb.couch_settings())) as couch:
        with closing(Documents(Database(couch, "arcs"), ARC_DOCUMENTS, tmp_path)) as store:
            for night in range(4):
                since = await live_a_night(world, dice, f"h{night}", f"h{night - 1}")
                for arc_id, arc in world.store.documents.items():
                    await store.change(arc_id, lambda _, arc=arc: Edit(None, arc))
                for harvest_id in (f"h{night}-edal", f"h{night - 1}-edal"):
                    question = (harvest_id, since, world.clock())
                    expected = await answers(world.index, *question)
                    assert await answers(MirroredArcIndex(store), *question) == expected

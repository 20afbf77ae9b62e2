"""A crate that is known by its digest, whether sent or only offered, counts as if it were read."""

import json
from random import Random

import pytest
from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.crate.digest import text_digest
from arcdock.ingest.arcs.model import revising
from arcdock.ingest.arcs.model.arc import ArcStatus
from arcdock.ingest.arcs.model.erasing import erased
from arcdock.ingest.arcs.model.revising import Content
from arcdock.ingest.arcs.model.uploading import Accepted, HarvestContext
from arcdock.kernel.caller import OPERATOR
from tests.crate.samples import arctrl_bytes
from tests.ingest.fakes import IngestWorld


def serialised(name, day):
    return arctrl_bytes("soil", name=name, sdDatePublished=f"2030-01-{day:02}T03:04:05.678")


def offer(crate):
    return Submission(identifier="soil", digest=text_digest(crate))


async def submit(world, harvest_id, submission, retrying=False):
    """The outcome or the error's message. None asks for the crate."""
    harvest = HarvestContext(harvest_id, retrying)
    [done] = await world.ingestion.submit_harvested(OPERATOR, "edal", harvest, [submission])
    return done.outcome if isinstance(done, Accepted) else done.error and done.error.message


async def test_an_unchanged_crate_is_not_parsed_even_after_a_change_of_layout(monkeypatch):
    world = IngestWorld()

    def indented(day):
        return json.dumps(json.loads(serialised("A", day)), indent=1).encode()

    assert await submit(world, "1", Submission(serialised("A", 1))) == "new"
    assert await submit(world, "2", offer(indented(2))) is None
    assert await submit(world, "2", Submission(indented(2))) == "unchanged"
    monkeypatch.delattr(revising, "read_crate")
    assert await submit(world, "3", offer(indented(3))) == "unchanged"
    assert await submit(world, "4", Submission(indented(4))) == "unchanged"
    assert (await world.ingestion.upload(OPERATOR, "edal", indented(5))).outcome == "unchanged"


def disturbed(random, arc, now):
    return random.choice(
        [
            replace(arc, status=ArcStatus.MISSING, missing_since=now),
            replace(arc, status=ArcStatus.DELETED, missing_since=now),
            replace(arc, blocked=(Content.of(serialised("B", 1)).fingerprint.hash,)),
            erased(arc, None, "Asked for", now),
        ]
    )


def state(world):
    [arc] = world.store.documents.values()
    marks = {id: (mark.outcome, mark.hash) for id, mark in arc.marks.items()}
    crates = sorted(world.store.attachments[arc.arc_id].values())
    content = (arc.name, arc.content_hash, crates)
    return arc.status, arc.revision, arc.sync.ticket, marks, content


@pytest.mark.parametrize("offers", [True, False])
async def test_even_a_stale_guess_changes_no_result(offers):
    random, spared = Random(1), 0
    for _ in range(60):
        reading, guessing, versions = IngestWorld(), IngestWorld(), [None]
        reading.store.guess = lambda id: None
        guessing.store.guess = lambda id, versions=versions: random.choice(versions[-3:])
        for day in range(1, 13):
            crate = serialised(random.choice("AAB"), day)
            harvest_id, retrying = str(day * 2 // 3), random.random() < 0.5
            expected = await submit(reading, harvest_id, Submission(crate), retrying)
            got = offers and await submit(guessing, harvest_id, offer(crate), retrying)
            spared += bool(got)
            got = got or await submit(guessing, harvest_id, Submission(crate), retrying)
            assert (got, state(guessing)) == (expected, state(reading))
            [(arc_id, arc)] = guessing.store.documents.items()
            versions.append(arc)
            if random.random() < 0.2 and arc.status is ArcStatus.ACTIVE:
                seed = random.random()
                for world in (reading, guessing):
                    stored = world.store.documents
                    stored[arc_id] = disturbed(Random(seed), stored[arc_id], world.clock())
    assert spared > 100 or not offers

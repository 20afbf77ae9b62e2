from datetime import timedelta

import pytest

from arcdock.contracts.submission import Submission
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import ForbiddenError
from tests.crate.samples import crate_bytes
from tests.harvest.fakes import OWNER, World

ALL = [crate_bytes(f"{number:02}") for number in range(20)]


@pytest.fixture
async def world():
    world = World(delete_after=timedelta(days=14))
    await world.night(*ALL)
    return world


def with_status(world, status):
    arcs = world.ingest.store.documents.values()
    return sorted(arc.identifier for arc in arcs if arc.status == status)


async def test_what_is_not_sent_is_missing_until_it_returns(world):
    await world.ingest.ingestion.upload(OWNER, "edal", crate_bytes("never harvested"))
    for _ in range(2):
        assert (await world.night(*ALL[4:])).report.counts == {"unchanged": 16, "missing": 4}
    assert with_status(world, "MISSING") == ["00", "01", "02", "03"]
    await world.night(*ALL)
    events = [event.type for event in world.ingest.arc("00").events]
    assert events == ["ARC_CREATED", "ARC_MARKED_MISSING", "ARC_RESTORED"]
    assert with_status(world, "MISSING") == []


async def test_what_was_seen_in_any_way_since_the_start_is_not_missing(world):
    harvest_id = await world.open(expected_datasets=19)
    await world.ingest.ingestion.upload(OWNER, "edal", ALL[0])
    broken = ALL[1].replace(b'"@context"', b'"context"')
    await world.send(harvest_id, broken, Submission(failure="Down", identifier="02"), *ALL[3:])
    assert (await world.complete(harvest_id)).report.counts == {"unchanged": 17, "rejected": 2}


@pytest.mark.parametrize(("status", "partial"), [("COMPLETED", True), ("FAILED", False)])
async def test_only_a_full_completed_harvest_finds_any(world, status, partial):
    harvest_id = await world.open(partial=partial)
    await world.send(harvest_id, *ALL[1:])
    assert (await world.ending.end(OWNER, harvest_id, status)).report.counts == {"unchanged": 19}


@pytest.mark.parametrize(
    ("sent", "options", "reason", "missing"),
    [
        ([], {}, "saw no ARC", 20),
        (ALL[1:], {"expected_datasets": 20}, "19 of 20 expected", 1),
        ([*ALL[1:], b"{"], {}, "no readable identifier", 1),
        (ALL[5:], {}, "5 of 20 active", 5),
    ],
)
async def test_a_doubtful_harvest_waits_for_an_operator(world, sent, options, reason, missing):
    held = await world.night(*sent, **options)
    await world.upkeep.run()
    assert reason in held.removals.reason
    assert (held.report.counts["missing"], with_status(world, "MISSING")) == (missing, [])
    assert (await world.reading.status(OWNER))[0].held_harvest[0] == held
    with pytest.raises(ForbiddenError):
        await world.ending.approve(OWNER, held.harvest_id)

    approved = await world.ending.approve(OPERATOR, held.harvest_id)
    assert (approved.removals.state, approved.report) == ("APPLIED", held.report)
    assert len(with_status(world, "MISSING")) == approved.removals.count == missing


async def test_new_and_returning_arcs_do_not_dilute_the_guard(world):
    others = [crate_bytes(f"other-{number}") for number in range(90)]
    for returning in (False, True):
        held = await world.night(*others)
        assert held.removals.state == "HELD", f"{returning=}"
        assert "20 of 20 active" in held.removals.reason
        await world.ending.approve(OPERATOR, (await world.night(*ALL)).harvest_id)


async def test_an_arc_rejected_in_an_overlapping_harvest_is_not_missing(world):
    broken = [crate.replace(b'"@context"', b'"context"') for crate in ALL]
    other = await world.open(partial=True)
    foreign = (await world.opening.open(OPERATOR, "elsewhere")).harvest_id
    await world.send(other, broken[0])
    harvest_id = await world.open()
    await world.send(other, broken[1])
    await world.submitting.submit(OPERATOR, foreign, [Submission(broken[2])])
    await world.complete(other)
    await world.send(harvest_id, *ALL[3:])
    assert (await world.complete(harvest_id)).report.counts == {"unchanged": 17, "missing": 2}
    assert with_status(world, "MISSING") == ["00", "02"]


async def test_an_arc_both_rejected_and_accepted_is_seen_once(world):
    held = await world.night(*ALL[1:], ALL[1], expected_datasets=20)
    assert "19 of 20 expected" in held.removals.reason


async def test_three_may_vanish_whatever_their_share():
    world = World()
    await world.night(*ALL[:4])
    await world.night(ALL[0])
    assert with_status(world, "MISSING") == ["01", "02", "03"]
    world.clock.advance(days=100)
    await world.upkeep.run()
    assert with_status(world, "DELETED") == []


async def test_archiving_and_unarchiving_are_owed_although_the_content_is_unchanged(world):
    await world.ingest.report(world.ingest.arc("00"))
    await world.night(*ALL[1:])
    for days, deleted in [(13, []), (2, ["00"])]:
        world.clock.advance(days=days)
        await world.upkeep.run()
        assert with_status(world, "DELETED") == deleted
    arc = world.ingest.arc("00")
    assert (arc.sync.state, arc.sync.owed_since is not None) == ("SYNCED", True)
    assert (await world.ingest.report(arc)).sync.owed_since is None
    assert (await world.night(*ALL[1:])).report.counts == {"unchanged": 19}

    world.ingest.announcer.messages.clear()
    await world.night(*ALL)
    assert [arc_id for _, arc_id in world.ingest.announcer.messages] == [arc.arc_id]

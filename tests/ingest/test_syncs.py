from datetime import timedelta

import msgspec
import pytest

from arcdock.contracts.syncs import Backlog, Lane, Pause, SyncRetry
from arcdock.ingest.arcs.model.arc import ArcStatus, Sync
from arcdock.ingest.arcs.use_cases.ingestion import ImportedArc, ImportedMetadata
from arcdock.ingest.arcs.use_cases.reading import ArcQuery
from arcdock.kernel.caller import OPERATOR
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld


@pytest.fixture
def world():
    return IngestWorld()


async def upload(world, name="A", identifier="soil"):
    return (await world.ingestion.upload(OPERATOR, "edal", crate_bytes(identifier, name=name))).arc


async def owed(world):
    jobs = await world.syncs.jobs(OPERATOR, list(world.store.documents))
    return sorted(arc.identifier for arc, _ in jobs)


async def postpone(world, arc, seconds):
    await world.syncs.postpone(
        OPERATOR, [SyncRetry(arc.arc_id, arc.sync.ticket, "Locked.", seconds)]
    )


async def sweep(world):
    """The ids that the next sweep publishes."""
    before = len(world.announcer.messages)
    world.clock.advance(seconds=10)
    await world.outbox.sweep()
    return [arc_id for _, arc_id in world.announcer.messages[before:]]


async def test_a_report_clears_only_the_revision_that_was_pushed(world):
    first, second = await upload(world, "A"), await upload(world, "B")
    sync = (await world.report(first)).sync
    assert (sync.state, sync.revision, await owed(world)) == ("PENDING", 1, ["soil"])
    sync = (await world.report(second)).sync
    assert (sync.state, sync.commit, await owed(world)) == ("SYNCED", "commit-2", [])


async def test_late_and_repeated_reports_change_nothing(world):
    first, second = await upload(world, "A"), await upload(world, "B")
    assert (await world.report(first, error="Too late")).sync.state == "PENDING"
    synced = await world.report(second)
    for job, fields in [(first, {}), (second, {}), (second, {"error": "No"})]:
        assert await world.report(job, **fields) == synced


async def test_a_failure_stays_until_new_content_or_a_request(world):
    failed = await world.report(await upload(world), error="No table can hold this")
    assert (failed.sync.state, failed.events[-1].type) == ("FAILED", "GIT_PUSH_FAILED")
    assert (await upload(world)).sync.error == "No table can hold this"
    assert await owed(world) == []
    assert await world.syncs.resync_page(OPERATOR, ArcQuery(sync="FAILED")) == (1, "")
    assert (world.arc("soil").sync.error, await owed(world)) == (None, ["soil"])


async def test_git_ahead_of_the_store_fails_until_a_repair(world):
    arc = await upload(world)
    ahead = {"error": "Git is ahead", "git_revision": 5, "git_changed_at": world.clock()}
    assert (await world.report(arc, **ahead)).sync.state == "FAILED"
    arc = await world.syncs.resync(OPERATOR, arc.arc_id)
    assert (await world.report(arc, **ahead)).sync.state == "FAILED"
    arc = await world.report(await world.syncs.resync(OPERATOR, arc.arc_id, repair=True), **ahead)
    assert (arc.revision, arc.sync.state, len(world.announcer.messages)) == (6, "PENDING", 4)


async def test_a_later_upload_continues_above_git(world):
    ahead = {"error": "Git is ahead", "git_revision": 5, "git_changed_at": world.clock()}
    arc = await world.report(await upload(world), **ahead)
    assert (arc.revision, arc.sync.state) == (6, "PENDING")


async def test_the_sweep_replaces_lost_messages_and_leaves_a_backlog_alone(world):
    await world.report(await upload(world, identifier="done"))
    world.announcer.messages.clear()
    world.announcer.down = True
    arc = await upload(world)
    world.announcer.down = False
    assert [await sweep(world) for _ in range(3)] == [[arc.arc_id], [], []]


async def test_a_stuck_arcs_messages_hide_no_lost_one(world):
    async def six_unacknowledged(queues):
        return dict.fromkeys(queues, Backlog(0, 6, 6, 6))

    world.announcer.backlogs = six_unacknowledged
    stuck = await upload(world, identifier="stuck")
    await postpone(world, stuck, seconds=60)
    world.announcer.down = True
    lost = await upload(world, identifier="lost")
    world.announcer.down = False
    assert await sweep(world) == [lost.arc_id]


async def test_a_lost_message_is_replaced_though_the_queue_never_empties(world):
    world.announcer.down = True
    lost = await upload(world, identifier="lost")
    world.announcer.down = False
    first = await upload(world, identifier="first")
    assert await sweep(world) == await sweep(world) == []

    await upload(world, identifier="second")
    world.announcer.delivered = 1
    await world.report(first)
    assert [await sweep(world) for _ in range(3)] == [[lost.arc_id], [], []]


async def test_a_sync_that_is_tried_again_says_why_and_is_no_job_until_then(world):
    arc = await upload(world)
    for _ in range(2):
        await postpone(world, arc, seconds=60)
    sync = world.arc("soil").sync
    assert (sync.state, sync.error, sync.attempts) == ("PENDING", "Locked.", 2)
    assert timedelta(seconds=55) < sync.next_attempt - world.clock() <= timedelta(seconds=60)
    assert await owed(world) == []
    world.clock.advance(seconds=60)
    assert await owed(world) == ["soil"]

    sync = (await world.report(arc)).sync
    await postpone(world, arc, seconds=60)
    assert (sync.error, sync.attempts, sync.next_attempt) == (None, 0, None)
    assert world.arc("soil").sync == sync


async def test_lone_conversions_count_once_each_and_until_one_ends(world):
    arc = await upload(world)

    async def after(error, seconds, lone_tries):
        retry = SyncRetry(arc.arc_id, arc.sync.ticket, error, seconds, lone_tries)
        await world.syncs.postpone(OPERATOR, [retry])
        sync = world.arc("soil").sync
        return sync.lone_tries, sync.attempts, sync.error, await owed(world)

    assert await after("Alone.", 10, 1) == await after("Alone.", 10, 1) == (1, 1, "Alone.", [])
    assert await after("Alone.", 10, 2) == (2, 2, "Alone.", [])
    assert await after("", 0, 0) == (0, 2, None, ["soil"])
    await after("Alone.", 10, 3)
    assert (await upload(world, "B")).sync.lone_tries == 0


async def test_new_content_is_tried_at_once(world):
    await postpone(world, await upload(world, "A"), seconds=3600)
    assert ((await upload(world, "B")).sync.attempts, await owed(world)) == (0, ["soil"])


async def test_a_pause_shows_on_each_arc_that_waits_and_on_no_other(world):
    done = await world.report(await upload(world, identifier="done"))
    waiting = await upload(world)
    world.announcer.pause = Pause("GitLab is down.", "", 3, until := world.clock())
    sync = world.syncs.explained(waiting).sync
    assert (sync.error, sync.attempts, sync.next_attempt) == ("GitLab is down.", 3, until)
    assert world.syncs.explained(done) == done


async def test_an_upgrade_takes_the_background_queue_until_an_upload_comes(world):
    await world.report(await upload(world, "A"), converter=1)
    assert await world.syncs.resync_page(OPERATOR, ArcQuery(converter_below=2)) == (1, "")
    assert (await world.reading.counts(OPERATOR, ""))[0].oldest_owed is None
    await upload(world, "B")
    lanes = [queue.lane for queue, _ in world.announcer.messages]
    assert lanes == [Lane.SMALL, Lane.BACKGROUND, Lane.SMALL]


async def test_an_imported_arc_is_unverified_and_never_overwrites(world):
    then = world.clock() - timedelta(days=9)
    past = ImportedMetadata(ArcStatus.ACTIVE, then, then, last_harvest_id="h0")
    results = [
        await world.ingestion.take_over(
            OPERATOR, ImportedArc("edal", crate_bytes("soil", name=name), past)
        )
        for name in "AB"
    ]
    arc = await upload(world, "A")
    assert results == [True, False]
    assert (arc.first_seen, arc.revision, arc.sync.state) == (then, 1, "UNVERIFIED")
    assert await owed(world) == []
    assert (await world.report(arc)).sync.state == "SYNCED"


def test_the_project_and_head_of_format_2_are_read_and_stored_apart():
    sync = msgspec.json.decode(b'{"state": "SYNCED", "remote_state": "7 c$xy"}', type=Sync)
    assert msgspec.to_builtins(sync) == {"state": "SYNCED", "project_id": "7", "head": "c$xy"}

import asyncio
import tracemalloc
from itertools import batched

import pytest

from arcdock.contracts.submission import Submission
from arcdock.harvest.harvests.model.harvest import HarvestStatus, Rejection
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ConflictError, HarvestEndedError, InvalidError, UnavailableError
from tests.crate.samples import crate_bytes
from tests.harvest.fakes import OWNER, World


@pytest.fixture
def world():
    return World()


def crates(names, **root):
    return [crate_bytes(str(name), **root) for name in names]


async def test_overlapping_harvests_and_standalone_uploads_keep_their_own_counts(world):
    first, second = await world.open(), await world.open()
    await world.send(first, *crates("abc"))
    await world.send(second, *crates("ab"), *crates("c", name="Edited"), *crates("d"))
    await world.ingest.ingestion.upload(OWNER, "edal", crate_bytes("a", name="Alone"))
    ended = await world.complete(second)
    await world.night(*crates("abcd"))
    await world.night(*crates("abcd"))
    assert ended.report.counts == {"new": 1, "changed": 1, "unchanged": 2}
    assert (await world.complete(first)).report.counts == {"new": 3}


async def test_marks_of_reported_harvests_do_not_pile_up(world):
    for _ in range(6):
        await world.night(*crates("a"))
    assert len(world.ingest.arc("a").marks) == 2


async def test_a_running_harvest_shows_progress_and_errors(world):
    harvest_id = await world.open()
    await world.send(harvest_id, *crates("aba"), b"{", b"[")
    _, progress = await world.reading.harvest(OWNER, harvest_id)
    assert (progress.submitted, progress.counts["rejected"]) == (2, 3)
    assert [(group.cause, group.count) for group in progress.error_groups] == [
        ("json_invalid", 2),
        ("duplicate_arc", 1),
    ]
    report = (await world.complete(harvest_id)).report
    assert (report.errors, report.error_groups) == (progress.errors, progress.error_groups)


@pytest.mark.parametrize("ended", [False, True])
async def test_rows_are_paged_without_gaps(world, ended):
    harvest_id = await world.open()
    names = [f"{number:04}" for number in range(2100)]
    await world.send(harvest_id, *crates(names), *crates(names[:150]))
    if ended:
        report = (await world.complete(harvest_id)).report
        assert (report.counts, len(report.errors)) == ({"rejected": 150, "new": 2100}, 100)
    rows, token = [], ""
    for _ in range(3):
        page = await world.reading.rows(OWNER, harvest_id, "", 750, token)
        rows, token = rows + page.rows, page.next_page_token
    assert token == ""
    assert [row.identifier for _, row in rows[:150]] == names[:150]
    assert rows[150:] == [("new", name) for name in names]


async def test_a_key_gives_the_same_harvest_to_the_same_client_and_request(world):
    harvest_id = await world.open(idempotency_key="k", expected_datasets=3)
    assert await world.open(idempotency_key="k", expected_datasets=3) == harvest_id
    with pytest.raises(ConflictError):
        await world.open(idempotency_key="k", expected_datasets=4)
    colleague = Caller("colleague", OWNER.rdis)
    assert (
        await world.opening.open(colleague, "edal", idempotency_key="k")
    ).harvest_id != harvest_id


async def test_a_retrying_client_adds_no_count(world):
    harvest_id = await world.open(idempotency_key="k")
    first, again = [await world.send(harvest_id, *crates("ab"), b"{") for _ in range(2)]
    assert first == again
    assert (await world.complete(harvest_id)).report.counts == {"new": 2, "rejected": 1}


async def test_an_ended_harvest_never_changes(world):
    ended = await world.night(*crates("a"))
    with pytest.raises(HarvestEndedError):
        await world.send(ended.harvest_id, *crates("b"))
    with pytest.raises(HarvestEndedError):
        await world.ending.end(OWNER, ended.harvest_id, "CANCELLED")
    with pytest.raises(InvalidError):
        await world.ending.end(OWNER, ended.harvest_id, "RUNNING")
    assert await world.complete(ended.harvest_id) == ended
    assert (len(world.ingest.store.documents), world.ended) == (1, [ended.harvest_id])


@pytest.mark.parametrize("written_in_time", [True, False])
async def test_an_upload_that_races_the_end_is_acknowledged_exactly_if_counted(
    world, written_in_time
):
    harvest_id = await world.open()
    submit, ended, elsewhere = world.arcs.submit, [], world.ending_replica()

    async def racing(*arguments, **options):
        if not written_in_time:
            ended.append(await elsewhere.end(OWNER, harvest_id, "COMPLETED"))
        receipts = await submit(*arguments, **options)
        ended.append(await elsewhere.end(OWNER, harvest_id, "COMPLETED"))
        return receipts

    world.arcs.submit = racing
    [result] = await world.send(harvest_id, *crates("a"))
    assert (result.outcome == "new") == (ended[-1].report.submitted == 1) == written_in_time
    assert not result.is_rejection, "it is stored, so no refusal is true"


async def test_a_report_waits_for_the_uploads_that_its_replica_is_storing(world):
    harvest_id = await world.open()
    submit, endings = world.arcs.submit, []

    async def slow(*arguments, **options):
        endings.append(asyncio.create_task(world.complete(harvest_id)))
        await asyncio.wait(endings, timeout=0.05)
        return await submit(*arguments, **options)

    world.arcs.submit = slow
    [result] = await world.send(harvest_id, *crates("a"))
    assert (result.outcome, (await endings[0]).report.submitted) == ("new", 1)


@pytest.mark.parametrize("key", ["", "k"])
async def test_an_overtaken_upload_is_no_error_of_its_harvest_and_can_be_sent_again(world, key):
    harvest_id, sent = await world.open(idempotency_key=key), world.clock()
    world.clock.advance(seconds=5)
    await world.ingest.ingestion.upload(OWNER, "edal", crate_bytes("a", name="Later"))
    items = list(map(Submission, crates("ab")))
    with pytest.raises(UnavailableError):
        late, other = await world.submitting.submit(OWNER, harvest_id, items, received=sent)
        assert not key and other.outcome == "new"
        raise late.error.as_error()
    assert world.ingest.arc("a").name == "Later"
    await world.send(harvest_id, *crates("a"))
    assert (await world.complete(harvest_id)).report.counts == {"new": 1, "changed": 1}


async def test_a_full_harvest_can_end_as_partial_and_say_why(world):
    full = await world.night(*crates("ab"))
    harvest_id = await world.open()
    await world.send(harvest_id, *crates("a"))
    ended = await world.ending.end(OWNER, harvest_id, "COMPLETED", partial=True, message="Cut off")
    assert (ended.partial, ended.note, ended.report.counts) == (True, "Cut off", {"unchanged": 1})
    with pytest.raises(HarvestEndedError):
        await world.ending.end(OWNER, full.harvest_id, "COMPLETED", partial=True)


async def test_two_replicas_that_end_at_once_give_one_report(world):
    harvest_id = await world.open()
    await world.send(harvest_id, *crates("ab"))
    closed = await world.ending.close(harvest_id, HarvestStatus.COMPLETED)
    one, other = await asyncio.gather(world.ending._settle(closed), world.ending._settle(closed))
    assert one == other
    assert world.ended == [harvest_id]


async def test_upkeep_finishes_an_ending_that_was_interrupted(world):
    await world.night(*crates("abcde"))
    harvest_id = await world.open()
    await world.send(harvest_id, *crates("abcd"))
    world.ingest.store.down = True
    with pytest.raises(UnavailableError):
        await world.complete(harvest_id)
    world.ingest.store.down = False
    await world.upkeep.run()
    assert world.store.documents[harvest_id].status == "COMPLETED"
    assert world.ingest.arc("e").status == "MISSING"


async def test_a_harvest_fails_after_a_day_without_an_upload(world):
    idle, busy, erring = [await world.open() for _ in range(3)]
    world.clock.advance(hours=23)
    await world.send(busy, *crates("a"))
    await world.send(erring, Submission(failure="The page is down"))
    world.clock.advance(hours=2)
    await world.upkeep.run()
    statuses = [world.store.documents[id].status for id in (idle, busy, erring)]
    assert statuses == ["FAILED", "RUNNING", "RUNNING"]
    assert (await world.ending.end(OPERATOR, busy, "CANCELLED")).report.submitted == 1


async def test_a_report_holds_only_a_page_of_rejections_at_a_time(world):
    harvest_id, size = await world.open(), 4000
    refusal = InvalidError("No").refusal

    async def in_pages(_):
        for numbers in batched(range(10_000), 1000):
            names = (str(number).zfill(size) for number in numbers)
            yield [Rejection.of(harvest_id, name, refusal, world.clock()) for name in names]

    async def discard(id, rows):
        pass

    world.rejections.in_pages, world.pages.put = in_pages, discard
    tracemalloc.start()
    try:
        report = (await world.complete(harvest_id)).report
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report.counts == {"rejected": 10_000}
    assert peak < 3000 * size

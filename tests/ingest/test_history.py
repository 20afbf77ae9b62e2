"""Revisions, reverts and erasures on fakes: expiry, repetition, and work that comes late."""

from functools import cache
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from arcdock.contracts.syncs import SyncRetry
from arcdock.ingest.arcs.model.merging import merge
from arcdock.ingest.arcs.model.revising import Content
from arcdock.ingest.arcs.model.uploading import Upload
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from benchmarks.crates import generate
from tests.crate.samples import crate_bytes
from tests.harvest.fakes import World

ID = arc_id_of("soil", "edal")
HASH_BY_RULE_2 = "06466198ffd4f96c5b317c60cab1550d0ffb409057773d23221712bdc05c9b52"


@cache
def crate(version):
    return generate("small", 0, identifier="soil", revision=version)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def ingest(world):
    return world.ingest


async def send(ingest, *versions):
    for version in versions:
        accepted = await ingest.ingestion.upload(OPERATOR, "edal", crate(version))
    return accepted.arc


async def kept(ingest):
    numbers = [one.revision for one in await ingest.revisions.newest_first(OPERATOR, ID)]
    return {number: await ingest.revisions.crate(OPERATOR, ID, number) for number in numbers}


def archived_bytes(ingest):
    return sum(len(data) for held in ingest.archived.attachments.values() for data in held.values())


async def test_the_newest_20_and_90_days_stay_and_older_ones_leave_the_archive(ingest):
    for version in range(60):
        await send(ingest, version)
        await ingest.archive.tidy([ID])
    assert await kept(ingest) == {n + 1: crate(n) for n in range(60)}
    full = archived_bytes(ingest)
    assert full < 4 * len(crate(0))

    ingest.clock.advance(days=91)
    await send(ingest, 60)
    for _ in range(2):
        await ingest.archive.tidy([ID])
    left = await kept(ingest)
    assert 20 <= len(left) < 40
    assert left == {n + 1: crate(n) for n in range(61 - len(left), 61)}
    assert archived_bytes(ingest) < 0.7 * full
    with pytest.raises(NotFoundError, match="in git alone"):
        await ingest.revisions.crate(OPERATOR, ID, 1)


async def test_a_crate_stays_with_its_arc_while_the_archive_fails(ingest):
    await send(ingest, 0, 1, 2)
    ingest.archived.down = True
    with pytest.raises(UnavailableError):
        await ingest.archive.tidy([ID])
    assert await kept(ingest) == {1: crate(0), 2: crate(1), 3: crate(2)}


@pytest.mark.parametrize("loses_replies", [False, True])
async def test_nights_are_reverted_from_the_last_backwards_and_once(world, ingest, loses_replies):
    _, second, third = [await world.night(crate(version)) for version in range(3)]
    ingest.store.loses_replies = loses_replies

    async def revert(harvest):
        result = await world.reverting.revert(OPERATOR, harvest.harvest_id)
        return result.reverted, [arc.reason for arc in result.kept]

    assert await revert(second) == (0, ["changed_since"])
    assert [await revert(one) for one in (third, second, third, second)] == [(1, [])] * 4
    assert list((await kept(ingest)).values()) == [crate(n) for n in (0, 1, 2, 1, 0)]
    for version in (1, 2):
        with pytest.raises(InvalidError, match="reverted"):
            await send(ingest, version)


async def test_a_revert_that_was_interrupted_is_finished_unasked(world, ingest, monkeypatch):
    await world.night(crate(0))
    bad = await world.night(crate(1))
    with pytest.raises(ConflictError):
        await world.reverting.revert(OPERATOR, await world.open())
    with monkeypatch.context() as patches, pytest.raises(UnavailableError):
        patches.setattr(ingest.store, "change", Mock(side_effect=UnavailableError("Down")))
        await world.reverting.revert(OPERATOR, bad.harvest_id)
    await world.reverting.resume()
    assert await ingest.revisions.crate(OPERATOR, ID) == crate(0)
    assert world.store.documents[bad.harvest_id].reversal.done


async def test_a_replica_that_archives_late_stores_nothing_of_an_erased_arc(ingest, monkeypatch):
    await send(ingest, 0, 1, 2)
    read_before = await ingest.store.with_named_attachments([ID])
    await ingest.erasing.erase(OPERATOR, ID, "On request")
    await ingest.archive.tidy([ID])

    async def stale(_):
        return read_before

    monkeypatch.setattr(ingest.store, "with_named_attachments", stale)
    await ingest.archive.tidy([ID])
    assert (archived_bytes(ingest), ingest.store.attachments[ID]) == (0, {})


async def test_a_sync_that_reports_after_an_erasure_has_the_removal_done_again(ingest):
    in_flight = await send(ingest, 0)
    arc = await ingest.erasing.erase(OPERATOR, ID, "On request")
    states = []
    for _ in range(2):
        arc = await ingest.report(arc, commit=None)
        states.append(arc.sync.state)
    assert states == ["PENDING", "SYNCED"]
    arc = await ingest.report(
        in_flight, url="https://git/soil", project_id="7", head="studies/soil"
    )
    assert (arc.sync.state, arc.sync.url, arc.sync.project_id) == ("PENDING", None, "7")
    assert not arc.sync.head


@pytest.mark.parametrize(("deleting", "state"), [("7", "PENDING"), ("8", "FAILED"), ("", "FAILED")])
async def test_a_project_that_is_not_found_is_gone_only_if_its_deletion_began(
    ingest, deleting, state
):
    await ingest.report(await send(ingest, 0), project_id="7")
    arc = await ingest.erasing.erase(OPERATOR, ID, "On request")
    await ingest.syncs.postpone(
        OPERATOR, [SyncRetry(ID, arc.sync.ticket, "", 0, deleting=deleting)]
    )
    arc = await ingest.report(arc, commit=None, error="Not found.", cause="git_unseen")
    assert (arc.sync.state, arc.erasure.removed) == (state, state == "PENDING")


async def test_a_late_report_of_a_project_that_was_deleted_by_its_path_fails_no_erasure(ingest):
    in_flight = await send(ingest, 0)
    arc = await ingest.erasing.erase(OPERATOR, ID, "On request")
    await ingest.syncs.postpone(OPERATOR, [SyncRetry(ID, arc.sync.ticket, "", 0, deleting="7")])
    await ingest.report(arc, commit=None)
    arc = await ingest.report(in_flight, project_id="7")
    arc = await ingest.report(arc, commit=None, error="Not found.", cause="git_unseen")
    assert (arc.sync.state, arc.erasure.removed) == ("PENDING", True)


async def test_an_allowed_arc_returns_only_once_its_repository_is_gone(ingest):
    await send(ingest, 0)
    erased = await ingest.erasing.erase(OPERATOR, ID, "On request")
    await ingest.erasing.allow(OPERATOR, ID)
    with pytest.raises(UnavailableError):
        await send(ingest, 1)
    await ingest.report(erased, commit=None)
    await send(ingest, 1)
    assert await kept(ingest) == {2: crate(1)}


async def test_an_erasure_wins_over_a_rival_upload_in_a_cluster(ingest):
    base = await send(ingest, 0)
    erased = await ingest.erasing.erase(OPERATOR, ID, "On request")
    rival = Upload("edal", "soil", Content.of(crate(1)), ingest.clock()).apply(base).document
    for versions in ([erased, rival], [rival, erased]):
        _, merged = merge(versions)
        assert (merged.status, merged.name, merged.attachments) == ("ERASED", None, {})
        assert merged.sync.ticket > rival.sync.ticket


async def test_content_that_was_reverted_under_the_earlier_rule_stays_refused(ingest):
    bad = crate_bytes("soil", keywords=["b", "a"], sdDatePublished="2030-01-02T03:04:05.678")
    arc = await send(ingest, 0)
    ingest.store.documents[ID] = replace(arc, blocked=(HASH_BY_RULE_2,))
    with pytest.raises(InvalidError, match="reverted"):
        await ingest.ingestion.upload(OPERATOR, "edal", bad)

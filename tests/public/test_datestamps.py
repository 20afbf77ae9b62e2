"""The log of datestamps, shared through a real CouchDB by replicas whose clocks disagree."""

import asyncio
import contextlib
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from msgspec.structs import replace

from arcdock.crate.fingerprint import Fingerprint
from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Sync, SyncState
from arcdock.ingest.public.adapters.mirrored import datestamps
from arcdock.ingest.public.adapters.mirrored.datestamps import (
    DATESTAMP_DOCUMENTS,
    Batch,
    LoggedDatestamps,
)
from arcdock.ingest.public.adapters.mirrored.states import MirroredStates, with_shown_table
from arcdock.ingest.public.model.oai import Format, Selection, Stamp
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents

START = datetime(2030, 1, 1, tzinfo=UTC)
SEEDS = frozenset(["seeds"])


class World:
    def __init__(self, couch, folder, resources):
        self.now, self.restored_at, self.replicas = START, None, []
        for number, skew in enumerate((0, -300, 300)):
            (work := folder / str(number)).mkdir()
            self.arcs, self.log = (
                resources.enter_context(contextlib.closing(Documents(Database(couch, n), s, work)))
                for n, s in (
                    ("arcs", with_shown_table(ARC_DOCUMENTS)),
                    ("log", DATESTAMP_DOCUMENTS),
                )
            )
            clock = lambda skew=skew: self.now + timedelta(seconds=skew)  # noqa: E731
            states = MirroredStates(self.arcs)
            self.replicas.append(LoggedDatestamps(self.log, states, "", self._restored_at, clock))

    async def _restored_at(self):
        return self.restored_at

    async def write(self, name, revision, *, rdi="seeds", seconds_ago=0, status=ArcStatus.ACTIVE):
        at = self.now - timedelta(seconds=seconds_ago)
        content = Fingerprint("hash", 1, {})
        arc = Arc(rdi, name, name, revision, content, 1, status, at, at, at, Sync(SyncState.SYNCED))
        await self.arcs.change(arc.arc_id, lambda _: Edit(None, arc))
        return arc.arc_id

    async def visit(self, since=0, replica=0, rdis=SEEDS):
        """What is dated after `since`, and the log's time."""
        log = self.replicas[replica]
        time = await log.publish(rdis)
        found = log.page(Selection(Format.DUBLIN_CORE, "", (since + 1, ""), time), 10_000)
        self.now += timedelta(seconds=1)
        return {stamp.arc_id: "" if stamp.is_deleted else stamp.state for stamp in found}, time


@pytest.fixture
async def world(couchdb, tmp_path, monkeypatch):
    monkeypatch.setattr(datestamps, "_BATCH", 4)
    async with contextlib.aclosing(Couch(couchdb.couch_settings())) as couch:
        with contextlib.ExitStack() as resources:
            yield World(couch, tmp_path, resources)


async def test_no_change_is_dated_before_a_reply_that_lacked_it(world):
    dice, since = Random(1), 0
    for revision in range(8):
        names = dice.sample("abcdefghij", dice.randrange(7))
        delay = dice.choice([0, 1000, -1000])
        changed = {await world.write(name, revision, seconds_ago=delay) for name in names}
        await world.write("private", revision, rdi="other")
        visits = [world.visit(since, replica) for replica in dice.sample(range(3), 2)]
        replies = await asyncio.gather(*visits)
        assert [set(found) for found, _ in replies] == [changed, changed]
        since = dice.choice(replies)[1]
    [(entries,)] = await world.log.query("SELECT count(*) FROM entries")
    assert entries <= 20


async def test_a_record_keeps_the_time_of_its_change_where_no_reply_came_since(world):
    arc_id = await world.write("a", 1, seconds_ago=60)
    await world.visit()
    assert world.replicas[0].of(arc_id).at == (START.timestamp() - 60) * 1e6


async def test_a_record_may_show_a_later_state_than_its_datestamps_but_no_earlier(world):
    """A cluster can give an outdated document for a moment, while a copy of a shard is added."""
    log, arc_id = world.replicas[-1], await world.write("a", 2)
    await world.visit(replica=-1)
    stamps = [log.of(arc_id)]
    assert log.arcs_of(stamps)[arc_id].content == "2 hash"

    await world.write("a", 1, seconds_ago=60)
    await world.arcs.refresh()
    with pytest.raises(UnavailableError):
        log.arcs_of(stamps)
    with pytest.raises(UnavailableError):
        log.arcs_of([stamps[0]._replace(arc_id="absent")])

    await world.write("a", 3)
    await world.arcs.refresh()
    assert log.arcs_of(stamps)[arc_id].content == "3 hash"


async def test_each_record_is_dated_anew_after_a_restore(world):
    ids = {await world.write(name, 1) for name in "abcdef"}
    _, since = await world.visit()
    assert (await world.visit(since))[0] == {}
    world.restored_at = world.now
    assert set((await world.visit(since, 1))[0]) == ids


async def test_a_deleted_record_is_dated_anew_too_as_it_may_have_returned_before_the_restore(world):
    arc_id = await world.write("a", 1, status=ArcStatus.MISSING)
    _, since = await world.visit()
    world.restored_at = world.now
    found, since = await world.visit(since, 1)
    assert found == {arc_id: ""}
    assert (await world.visit(since, 2))[0] == {}


async def test_an_arc_that_the_restored_store_lacks_is_deleted(world):
    await world.log.change(
        "0" * 12, lambda _: Edit(None, Batch(0, 0, "t", (Stamp("lost", "seeds", "s", 5, True),)))
    )
    assert (await world.visit(5))[0] == {"lost": ""}


async def test_a_replica_undoes_what_one_with_an_outdated_rdis_file_has_logged(world):
    ids = {await world.write(name, 1) for name in "abcdef"}
    before, since = await world.visit()
    withdrawn, since = await world.visit(since, 1, frozenset())
    assert withdrawn == dict.fromkeys(ids, "")
    assert (await world.visit(since))[0] == before


async def test_the_entries_of_a_batch_that_had_a_rival_are_dated_anew(world):
    arc_id = await world.write("a", 1)
    _, since = await world.visit()
    batch = await world.log.get("0" * 12)
    _, merged = DATESTAMP_DOCUMENTS.merge([batch, replace(batch, token="", entries=())])
    await world.log.change("0" * 12, lambda _: Edit(None, merged))
    assert set((await world.visit(since))[0]) == {arc_id}

"""Making and publishing catalogs, on fakes."""

import hashlib
import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.catalog.use_cases.publishing import Publishing
from arcdock.harvest.harvests.model.harvest import (
    Harvest,
    HarvestStatus,
    Removals,
    RemovalState,
    Report,
)
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.rdis import KnownRdis, Rdi
from arcdock.outputs.catalog import CatalogState, Entry, page_of


class World:
    """Ingest, the harvests, the records of publications and the target."""

    name = "target"

    def __init__(self, folder):
        self.folder = folder
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.links, self.harvests, self.records, self.files = {}, [], {}, {}
        self.writes, self.pages_read, self.down = [], 0, set()
        self.described = {}
        self.restart()

    def restart(self):
        rdis = KnownRdis(frozenset({"edal", "other"}), lambda: self.described)
        self.catalogs = Catalogs(self, self.folder, rdis)
        self.publishing = Publishing(self.catalogs, self, self, self, rdis, lambda: self.now)
        self.run = self.publishing.run

    def harvest(self, ending=HarvestStatus.COMPLETED, rdi="edal", **fields):
        self.now += timedelta(seconds=1)
        id = f"harvest-{len(self.harvests)}"
        done = {"ending": ending, "completed_at": self.now, "report": Report({}), **fields}
        self.harvests.insert(0, Harvest(id, rdi, None, self.now, **done))

    def published(self):
        datasets = json.loads(self.files["edal.json"])["dataset"]
        return {one["identifier"]: one.get("archivedAt", "") for one in datasets}

    def _reach(self, part):
        if part in self.down:
            raise UnavailableError(part)

    async def state(self, rdi):
        linked = sum(map(bool, self.links.values()))
        return CatalogState(str(self.links), len(self.links), linked, len(self.links) - linked)

    async def page(self, edition, after):
        self._reach(f"after {after}")
        self.pages_read += 1
        left = sorted(name for name in self.links if name > after)
        arcs = [
            (Entry(json.dumps({"identifier": name}).encode(), False), self.links[name], None)
            for name in left[:2]
        ]
        return page_of(arcs, left[1] if len(left) > 2 else "")

    async def newest_of_each_rdi(self, rdis):
        return list({harvest.rdi: harvest for harvest in self.harvests}.values())

    async def newest(self, rdis, status, skip, limit):
        return [one for one in self.harvests if one.status is status and one.rdi in rdis][:limit]

    async def get(self, id):
        return self.records.get(id)

    async def change(self, id, decide):
        self._reach("records")
        if document := decide(self.records.get(id)).document:
            self.records[id] = document

    async def stamp(self, path):
        return str(hash(self.files[path])) if path in self.files else None

    async def put(self, path, media_type, pieces):
        self._reach(path)
        self.files[path] = b"".join([piece async for piece in pieces])
        self.writes.append(path)


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    world.links = {name: f"git:{name}" for name in "abc"}
    return world


async def test_a_catalog_is_written_after_a_completed_harvest_and_only_if_it_changed(world):
    world.harvest(HarvestStatus.CANCELLED)
    await world.run()
    assert world.files == {}

    for _ in range(2):
        world.harvest()
        await world.run()
        await world.run()
        world.restart()
    assert world.published() == world.links
    assert world.writes == ["edal.json", "statistics/edal.json", "statistics/edal.json"]
    summary = json.loads(world.files["statistics/edal.json"])
    assert summary["sha256"] == hashlib.sha256(world.files["edal.json"]).hexdigest()
    assert (summary["datasets"], summary["last_harvest"]["harvest_id"]) == (3, "harvest-2")

    del world.files["edal.json"]
    world.harvest()
    await world.run()
    assert world.published() == world.links


async def test_links_are_added_when_the_syncs_have_ended_or_take_long(world):
    world.links = dict.fromkeys("abc", "")
    world.harvest()
    await world.run()
    world.links["a"] = "git:a"
    await world.run()
    assert world.published() == dict.fromkeys("abc", "")

    world.now += timedelta(minutes=10)
    await world.run()
    assert world.published() == {"a": "git:a", "b": "", "c": ""}

    world.links |= {"b": "git:b", "c": "git:c"}
    await world.run()
    assert world.published() == world.links


async def test_approved_removals_are_published(world):
    world.harvest(removals=Removals(RemovalState.HELD, 1))
    await world.run()
    del world.links["c"]
    world.harvests[0] = replace(world.harvests[0], removals=Removals(RemovalState.APPLIED, 1))
    await world.run()
    assert set(world.published()) == {"a", "b"}


@pytest.mark.parametrize("part", ["after b", "edal.json", "statistics/edal.json", "records"])
async def test_a_failure_at_any_step_is_made_good_after_a_restart(world, part):
    world.harvest()
    world.down = {part}
    await world.run()
    assert not any(record.sha256 for record in world.records.values())
    world.down = set()
    world.restart()
    await world.run()
    assert world.published() == world.links
    assert json.loads(world.files["statistics/edal.json"])["datasets"] == 3


async def test_a_failure_that_lasts_is_told_until_it_is_over(world):
    minute = timedelta(minutes=1)
    world.harvest()
    world.down, began = {"edal.json"}, world.now
    await world.run()
    assert await world.publishing.stalled("edal", minute) is None

    world.now += minute
    await world.publishing.owe("edal")
    await world.run()
    stalled = await world.publishing.stalled("edal", minute)
    assert (stalled.since, stalled.reason) == (began, "edal.json")

    world.down = set()
    await world.run()
    assert await world.publishing.stalled("edal", minute) is None


async def test_a_retired_rdi_is_not_published_but_an_erasure_reaches_its_old_file(world):
    retired = {"edal": Rdi("edal", retired=True)}
    world.described = retired
    world.harvest()
    await world.run()
    await world.publishing.owe("edal")
    await world.run()
    assert (world.files, await world.publishing.is_owed("edal")) == ({}, False)

    world.described = {}
    await world.run()
    world.described = retired
    del world.links["c"]
    world.harvest()
    await world.run()
    assert set(world.published()) == {"a", "b", "c"}

    await world.publishing.owe("edal")
    assert await world.publishing.is_owed("edal")
    await world.run()
    assert (set(world.published()), await world.publishing.is_owed("edal")) == ({"a", "b"}, False)


async def test_one_rdis_failure_holds_up_no_other(world):
    world.harvest()
    world.harvest(rdi="other")
    world.down = {"other.json"}
    await world.run()
    assert world.published() == world.links


async def test_a_broken_stream_is_no_json_and_the_next_reader_gets_it_whole(world):
    world.down, received = {"after b"}, b""
    with pytest.raises(UnavailableError):
        async for piece in (await world.catalogs.current(OPERATOR, "edal")).pieces():
            received += piece
    assert b'"b"' in received
    with pytest.raises(json.JSONDecodeError):
        json.loads(received)

    world.down, world.pages_read = set(), 0
    for _ in range(2):
        catalog = await world.catalogs.current(OPERATOR, "edal")
        whole = json.loads(b"".join([piece async for piece in catalog.pieces()]))
        assert [one["identifier"] for one in whole["dataset"]] == ["a", "b", "c"]
    assert world.pages_read == 2


async def test_no_copy_of_a_catalog_outlives_its_readers(world):
    world.harvest()
    await world.run()
    assert list(world.published()) == ["a", "b", "c"]
    held = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    assert not [path for path in held if path.startswith(str(world.folder))]

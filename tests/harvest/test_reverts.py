"""Reverts of one night and of several, on fakes."""

import json
import random
from copy import deepcopy

import pytest

from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import ConflictError, InvalidError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from tests.crate.samples import crate_bytes
from tests.harvest.fakes import World


@pytest.fixture
def world():
    return World()


def night(world, **versions):
    return world.night(*(crate_bytes(name, version=one) for name, one in versions.items()))


def revert(world, harvest, **options):
    return world.reverting.revert(OPERATOR, harvest.harvest_id, **options)


async def state(world):
    async def version(arc):
        crate = await world.ingest.revisions.crate(OPERATOR, arc.arc_id)
        return json.loads(crate)["@graph"][1]["version"]

    arcs = world.ingest.store.documents.values()
    return {arc.identifier: (await version(arc), arc.status) for arc in arcs}


def stored(world):
    return deepcopy((world.store.documents, world.ingest.store.documents))


async def test_a_revert_that_restores_nothing_says_so_and_leaves_no_mark(world):
    await night(world, a=0, b=0)
    bad = await night(world, a=1, b=1)
    later = await night(world, a=2, b=2)
    unchanged = await night(world, a=2, b=2)
    before = stored(world)
    result = await revert(world, bad)
    assert result.message == "Nothing is restored. 2 ARCs stay as they are: 2 changed since."
    assert "--and-later" in result.remedy
    assert "No change of an ARC" in (await revert(world, unchanged)).message
    preview = await revert(world, bad, and_later=True, dry_run=True)
    assert preview.message == "2 ARCs would get their earlier content back."
    assert [arc.identifier for arc in preview.undone] == ["a", "b"]
    assert stored(world) == before

    result = await revert(world, bad, and_later=True)
    assert result.message == "2 ARCs have their earlier content again."
    assert await revert(world, bad, and_later=True) == result
    assert await state(world) == {"a": (0, "ACTIVE"), "b": (0, "ACTIVE")}
    marks = [world.store.documents[one.harvest_id].reversal for one in (bad, later, unchanged)]
    assert (marks[0].message, marks[1].part_of, marks[2]) == (result.message, bad.harvest_id, None)
    for version in (1, 2):
        with pytest.raises(InvalidError, match="reverted"):
            await world.ingest.ingestion.upload(OPERATOR, "edal", crate_bytes("a", version=version))


async def test_removals_and_returns_are_undone_and_told(world):
    await night(world, a=0, back=0, again=0, gone=0)
    await night(world, a=0, gone=0)
    bad = await night(world, a=0, back=0, again=0)
    await world.ingest.ingestion.upload(OPERATOR, "edal", crate_bytes("again", version=0))
    assert (await revert(world, bad)).message == (
        "1 ARC is active again, and 1 ARC is missing again. "
        "1 ARC stays as it is: 1 sent again since."
    )
    missing = [name for name, (_, status) in (await state(world)).items() if status != "ACTIVE"]
    assert missing == ["back"]


async def test_a_mending_by_hand_and_an_erasure_outlast_a_revert_of_all_nights(world):
    await night(world, mended=0, overwritten=0, erased=0)
    bad = await night(world, mended=1, overwritten=1, erased=1)
    for name in ("mended", "overwritten"):
        await world.ingest.ingestion.upload(OPERATOR, "edal", crate_bytes(name, version="good"))
    await night(world, mended="good", overwritten=2, erased=2)
    await world.ingest.erasing.erase(OPERATOR, erased := arc_id_of("erased", "edal"), "Asked")
    running = await world.open(partial=True)
    with pytest.raises(ConflictError, match=running):
        await revert(world, bad, and_later=True)
    await world.complete(running)
    result = await revert(world, bad, and_later=True)
    assert [arc.reason for arc in result.kept] == ["erased", "changed_since"]
    assert world.ingest.store.documents.pop(erased).status == "ERASED"
    assert await state(world) == dict.fromkeys(["mended", "overwritten"], ("good", "ACTIVE"))


async def test_a_revert_of_several_nights_resumes_and_reads_only_what_they_changed(
    world, monkeypatch
):
    others = {f"o{number}": 0 for number in range(20)}
    await night(world, a=0, **others)
    bad = await night(world, a=1, **others)
    await night(world, a=2, **others)
    read, get = set(), world.ingest.store.get
    monkeypatch.setattr(world.ingest.store, "get", lambda id: read.add(id) or get(id))

    async def down(_):
        raise UnavailableError("Down")

    with monkeypatch.context() as patches, pytest.raises(UnavailableError):
        patches.setattr(world.ingest.store, "with_named_attachments", down)
        await revert(world, bad, and_later=True)
    await world.reverting.resume()
    assert read == {arc_id_of("a", "edal")}
    assert (await state(world))["a"] == (0, "ACTIVE")


@pytest.mark.parametrize("seed", range(40))
async def test_any_run_of_nights_goes_back_to_the_state_before_it(world, seed):
    dice = random.Random(seed)
    world.ingest.store.loses_replies = seed % 2

    def any_night():
        names = dice.sample("abcd", dice.randint(2, 4))
        return night(world, **{name: dice.randrange(3) for name in names})

    await night(world, a=0, b=0, c=0, d=0)
    await any_night()
    before = await state(world)
    nights = [await any_night() for _ in range(dice.randint(1, 4))]
    for last in nights[::-1][: dice.randint(0, len(nights))]:
        await revert(world, last)
    await revert(world, nights[0], and_later=True)
    assert await state(world) == before
    assert not (await revert(world, nights[0], and_later=True, dry_run=True)).due

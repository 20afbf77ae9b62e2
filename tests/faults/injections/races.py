"""Writes are held on their way to CouchDB, so that rare races happen every time."""

import asyncio
from functools import partial

from tests.faults.injections.scene import Fault, holding, in_cluster, until_held

_RACES = 3
_TRIES = 15


async def end_during_write(scene):
    """A harvest is ended, on each replica, while an upload into it is being written."""
    links = scene.rig.links["ingest", "couchdb"]
    harvest_id, name = await scene.traffic.open_partial_harvest(), scene.new_name("late")
    path = f"/v3/harvests/{harvest_id}/complete"
    with holding(links, name):
        upload = asyncio.create_task(scene.traffic.upload(name, 0, into=harvest_id))
        assert await until_held(links)
        endings = asyncio.gather(*(scene.api.send("POST", path) for _ in range(3)))
        await asyncio.wait([endings], timeout=2)
    arc, (ending, *_) = await upload, await endings
    if arc.uploads[0].outcome and not ending.json["statistics"]["arcs_submitted"]:
        scene.api.history.note(5, f"{arc} was acknowledged, and {harvest_id} does not count it")


async def overtake_write(scene):
    """An upload is given up while it is being written, and newer content takes another replica."""
    links, name = scene.rig.links["ingest", "couchdb"], scene.new_name("overtaken")
    with holding(links, name):
        slow = asyncio.create_task(scene.traffic.upload(name, 1, raced=True))
        assert await until_held(links)
        await asyncio.sleep(0.3)
        slow.cancel()
        for link in links:
            if not link.holding:
                link.release()
        # Some of these wait behind the held write, and would cover its tracks.
        copies = [asyncio.create_task(scene.traffic.upload(name, 2, raced=True)) for _ in range(6)]
        await asyncio.wait(copies, timeout=8, return_when=asyncio.FIRST_COMPLETED)
        for copy in copies:
            copy.cancel()
        await asyncio.sleep(0.5)


async def race_writes(scene, *, crash=False):
    """Two nodes each store another upload of one ARC into one harvest, and then meet.

    With `crash`, one of the two writers dies before it hears how the race went.
    """
    races = 0
    for _ in range(_TRIES):
        races += await _race(scene, scene.one_of("ingest") if crash else None)
        if races == _RACES:
            return
    assert races, "No two replicas were ever writing at once"


async def _race(scene, crashing):
    """Tells whether it came to one. The uploads may all wait at one replica."""
    links, between = scene.rig.links["ingest", "couchdb"], scene.rig.links["couchdb", "couchdb"]
    harvest_id, name = await scene.traffic.open_partial_harvest(), scene.new_name("split")
    async with asyncio.TaskGroup() as uploads:
        with holding(between, name):
            with holding(links, name):
                for version in range(6):
                    uploads.create_task(scene.traffic.upload_again(name, version, harvest_id))
                    if is_race := await until_held(links, len(links), timeout=0.5):
                        break
            if not is_race:
                return False
            # Each of the two tells both other nodes.
            await until_held(between, 2 * len(links), timeout=2)
            await asyncio.sleep(0.1)
            if crashing:
                crashing.kill()
        if crashing:
            await scene.start(crashing)
    return True


FAULTS = {
    "end-during-write": Fault(end_during_write, None),
    "overtake-write": Fault(overtake_write, None, in_cluster),
    "race-writes": Fault(race_writes, None, in_cluster),
    "race-and-crash": Fault(partial(race_writes, crash=True), None, in_cluster),
}

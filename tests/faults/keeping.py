"""Promises 10 to 12: revisions read back, a follower has the store's state, erased stays erased."""

import asyncio
import hashlib
import itertools
from random import Random

from tests.faults.traffic import crate_of
from tests.support.waiting import eventually


async def check_revisions(api, arc):
    """Each upload that was told `new` or `changed` is a revision, under the number it was told."""
    if not (made := [upload for upload in arc.uploads if upload.outcome in ("new", "changed")]):
        return
    path, digests = f"/v3/arcs/{arc.arc_id}", {}
    listed = (await api.send("GET", f"{path}/revisions")).json.get("revisions", [])
    for number in {one["revision"] for one in listed} | {one.revision for one in made} - {None}:
        reply = await api.send("GET", f"{path}/crate?revision={number}", expect=(200, 404))
        digests[number] = hash(reply.body)
    for upload in made:
        # Only a race may give a revision another number than it was acknowledged under.
        is_numbered = upload.revision and not arc.raced
        if upload.digest not in ([digests[upload.revision]] if is_numbered else digests.values()):
            api.history.note(
                10, f"{arc}: version {upload.version} is not revision {upload.revision}"
            )


class Follower:
    def __init__(self, api):
        self._api = api
        self._cursor = ""
        self._states = {}

    async def run(self, stopping):
        while not stopping.is_set():
            await self._take_page()
            await asyncio.sleep(0.2)

    async def _take_page(self):
        path = f"/v3/changes?page_size=20&after={self._cursor}"
        reply = await self._api.send("GET", path, expect=(200, 410))
        if reply.status != 200:
            self._cursor, self._states = "", {}
            return True
        self._cursor = reply.json["cursor"]
        for one in reply.json["changes"]:
            self._states[one["arc_id"]] = one["identifier"], one["status"], one["revision"]
        return bool(reply.json["changes"])

    async def check(self):
        while await self._take_page():
            pass
        stored = {
            arc["arc_id"]: (arc["identifier"], arc["metadata"]["status"], arc["revision"])
            for status in ("", "ERASED")
            for arc in await self._api.rows(f"/v3/arcs?status={status}")
        }
        for arc_id in stored.keys() | self._states.keys():
            if (held := self._states.get(arc_id)) != stored.get(arc_id):
                text = f"the follower has {held}, and the store {stored.get(arc_id)}"
                self._api.history.note(11, text)


class Eraser:
    """Its ARCs are in an RDI of their own, and the other checks do not know them."""

    def __init__(self, api, seed, repository_of):
        self._api = api
        self._random = Random(f"{seed}:erase")
        self._repository_of = repository_of
        self._rdi = f"seed{seed}-erasing"
        self._erased = {}

    async def run(self, stopping):
        """Erases while syncs, and further uploads, are under way."""
        for number in itertools.count(0, 2):
            name = f"erased-{number}"
            for version in range(self._random.choice((1, 2, 5))):
                await self.upload(name, version)
            await asyncio.gather(self.upload(name, 7, expect=(200, 422)), self.erase(name))
            if (await self.upload(name, 8, expect=(200, 422))).status == 200:
                self._api.history.note(12, f"{name} was taken again")
            await asyncio.sleep(self._random.uniform(1, 4))
            if stopping.is_set():
                return

    async def upload(self, name, version, expect=(200,)):
        body = b'{"rdi": "%s", "arc": %s}' % (self._rdi.encode(), crate_of(name, version))
        return await self._api.send("POST", "/v3/arcs", body, expect=expect)

    async def erase(self, name):
        self._erased[name] = hashlib.sha256(f"{name}:{self._rdi}".encode()).hexdigest()
        await self._api.send("DELETE", f"/v3/arcs/{self._erased[name]}?reason=On+request")

    def require_no_repository(self, name):
        if self._repository_of(self._erased[name]).exists():
            self._api.history.note(12, f"{name} has a repository after its erasure")

    async def check(self, patience):
        for name, arc_id in self._erased.items():
            path = f"/v3/arcs/{arc_id}"

            async def is_complete(path=path):
                return ((await self._api.send("GET", path)).json["erasure"] or {}).get("complete")

            try:
                await eventually(is_complete, patience, every=0.25)
            except TimeoutError:
                self._api.history.note(12, f"the erasure of {name} does not end")
            self.require_no_repository(name)
            for route in ("", "/crate", "/crate?revision=1", "/revisions"):
                reply = await self._api.send("GET", path + route, expect=(200, 404))
                if name.encode() in reply.body:
                    self._api.history.note(12, f"{name} is still in {route or 'its record'}")

"""Promises 10 to 12: revisions read back, a follower has the store's state, erased stays erased."""

import asyncio

from tests.faults.history import arc_id_of
from tests.faults.rdis import ERASING
from tests.faults.traffic import crate_of
from tests.support.waiting import eventually


async def check_revisions(api, arc):
    """Each upload that was told `new` or `changed` is a revision, under the number it was told."""
    if not (made := [upload for upload in arc.kept if upload.outcome in ("new", "changed")]):
        return
    path, digests = f"/v3/arcs/{arc.arc_id}", {}
    listed = (await api.send("GET", f"{path}/revisions")).json.get("revisions", [])
    for number in {one["revision"] for one in listed} | {one.revision for one in made} - {None}:
        reply = await api.send("GET", f"{path}/crate?revision={number}", expect=(200, 404))
        digests[number] = hash(reply.body)
    for upload in made:
        # A revision may change its number in a race, or to continue above git's after a restore.
        is_after_loss = any(lost.lost < upload.began for lost in arc.lost)
        is_numbered = upload.revision and not arc.raced and not is_after_loss
        if upload.digest not in ([digests[upload.revision]] if is_numbered else digests.values()):
            api.history.note(
                10, f"{arc}: version {upload.version} is not revision {upload.revision}"
            )


class Follower:
    def __init__(self, api):
        self._api = api
        self._cursor = ""
        self._states = {}

    async def run(self, rounds):
        async for _ in rounds.of("follow", 0.2):
            await self._take_page()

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

    def __init__(self, api, rounds, repository_of):
        self._api = api
        self._rounds = rounds
        self._repository_of = repository_of
        self._erased = {}

    async def run(self):
        """Erases while syncs, and further uploads, are under way."""
        async for number, random in self._rounds.of("erase", 2.5):
            name = f"erased-{2 * number}"
            for version in range(random.choice((1, 2, 5))):
                await self.upload(name, version)
            await asyncio.gather(self.upload(name, 7, expect=(200, 422)), self.erase(name))
            await self.require_refusals(name)

    async def require_refusals(self, *names, promise=12):
        """Sends erased ARCs again; without `names`, all of them."""
        for name in names or self._erased:
            if (await self.upload(name, 8, expect=(200, 422))).status == 200:
                self._api.history.note(promise, f"{name} was taken again")

    async def upload(self, name, version, expect=(200,)):
        body = b'{"rdi": "%s", "arc": %s}' % (ERASING.encode(), crate_of(name, version))
        return await self._api.send("POST", "/v3/arcs", body, expect=expect)

    async def erase(self, name):
        self._erased[name] = arc_id_of(name, ERASING)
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

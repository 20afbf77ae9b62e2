"""CouchDB is restored from a backup that lacks uploads, a pull, erasures and a revocation.

The writing clients rest while the backup is taken and while it is put back. So it is known of each
upload on which side it falls, and the store must lose exactly what lies between the two.
"""

import asyncio
import contextlib
import shutil
import time
from functools import partial

from tests.crate.samples import crate_bytes
from tests.faults.api import Api
from tests.faults.history import arc_id_of
from tests.faults.injections.scene import Fault
from tests.faults.rdis import ALONE, ERASING, HURRIED, NIGHTLY


async def restore(scene, *, restart=False):
    """With `restart`, ingest and harvest start anew, and so remember only their work folders."""
    rig, api = scene.rig, scene.api
    withdrawn = _Withdrawn(scene)
    await scene.linger(1)
    async with scene.rounds.paused():
        await asyncio.gather(scene.nights.pass_one(), withdrawn.publish())
        backup = await asyncio.to_thread(_back_up, rig, rig.path / scene.new_name("backup"))
        backed_up, in_backup = time.monotonic(), await _arc_ids(api)

    async with contextlib.AsyncExitStack() as held:
        forbidden = [withdrawn]
        if rig.layout.tls:
            forbidden.append(await held.enter_async_context(contextlib.aclosing(_Revoked(scene))))
        await asyncio.gather(scene.nights.erase_one(), scene.linger(3))
        async with scene.rounds.paused():
            await asyncio.gather(scene.nights.pass_one(), *(one.forbid() for one in forbidden))
            api.history.lost_arcs |= await _arc_ids(api) - in_backup
            services = rig.stack.replicas("ingest", "harvest") if restart else []
            await asyncio.to_thread(_put_back, backup, services)
            api.history.roll_back(backed_up, time.monotonic())
            async with _watching(api.history, [look for one in forbidden for look in one.looks]):
                await scene.start(*backup, *services)
                await _require_no_false_sync(scene)
                await asyncio.gather(*map(api.read_back, api.history.arcs.values()))
                await scene.eraser.require_refusals(promise=14)
    # Catalogs and repositories are written in the background, so they are watched for longer.
    async with _watching(api.history, withdrawn.looks_at_files):
        await scene.nights.pass_one()


async def _arc_ids(api):
    return {row["arc_id"] for row in await api.rows("/v3/arcs?status=")}


def _data_of(node):
    return node.log.parent.parent / "couchdb/data"


def _back_up(rig, folder):
    """A snapshot of all nodes at one moment. Gives the folder of each node's copy."""
    backup = {node: folder / node.name for node in rig.parts("couchdb")}
    for node in backup:
        node.freeze()
    for node, copy in backup.items():
        shutil.copytree(_data_of(node), copy)
    for node in backup:
        node.thaw()
    return backup


def _put_back(backup, services):
    for part in (*services, *backup):
        part.kill()
    for node, copy in backup.items():
        shutil.rmtree(_data_of(node))
        copy.rename(_data_of(node))


async def _require_no_false_sync(scene):
    for rdi in (ALONE, NIGHTLY, HURRIED):
        for row in await scene.api.rows(f"/v3/arcs?rdi={rdi}"):
            if row["sync"]["state"] != "SYNCED":
                continue
            log = await asyncio.to_thread(scene.rig.repositories.log, row["arc_id"])
            if list(log)[-1:] != [row["sync"]["commit"]]:
                text = f"after a restore, {row['identifier']} is SYNCED while git differs"
                scene.api.history.note(3, text)


@contextlib.asynccontextmanager
async def _watching(history, looks):
    """Each request is repeated while CouchDB is away, and so gets one of the first answers."""
    ended = asyncio.Event()

    async def watch(look):
        while not (found := await look()) and not ended.is_set():
            await asyncio.sleep(1)
        if found:
            history.note(14, f"after a restore, {found}")

    async with asyncio.TaskGroup() as watchers:
        for look in looks:
            watchers.create_task(watch(look))
        yield
        ended.set()


class _Withdrawn:
    """A dataset that the backup has, and that is erased after it.

    Each of `looks` says where its name shows, or gives None.
    """

    def __init__(self, scene):
        self._scene = scene
        self._name = scene.new_name("withdrawn")
        self._arc_id = arc_id_of(self._name, ERASING)
        self.looks_at_files = [self._look_at_catalog, self._look_at_repository]
        self.looks = [*self.looks_at_files]

    async def publish(self):
        api, crate = self._scene.api, crate_bytes(self._name, name=self._name)
        reply = await api.send("POST", "/v3/harvests", {"rdi": ERASING})
        harvest, arc = f"/v3/harvests/{reply.json['harvest_id']}", f"/v3/arcs/{self._arc_id}"
        await api.send("POST", f"{harvest}/arcs", b'{"arc": %s}' % crate)
        await api.send("POST", f"{harvest}/complete")
        paths = [
            *(arc, f"{arc}/crate", f"{harvest}/arcs", f"/v3/catalogs/{ERASING}"),
            *(f"/v3/arcs?rdi={ERASING}&q={self._name}", f"/v3/changes?rdi={ERASING}"),
            *(f"/public/arcs/{self._arc_id}", f"/public/rdis/{ERASING}.json"),
            f"/public/oai?verb=ListRecords&metadataPrefix=oai_dc&set={ERASING}",
        ]
        self.looks += [partial(self._look_at, path) for path in paths]
        # A place that never showed it would prove nothing later.
        for look in self.looks:
            await self._scene.expect(0, look, f"{self._name} never shows to {look}")

    async def forbid(self):
        await self._scene.eraser.erase(self._name)
        await self._scene.expect(12, partial(_find_nothing, self.looks), f"{self._name} stays")
        if (rig := self._scene.rig).gitlab:
            # If the restore came sooner, an operator would have to vouch for the deletion.
            is_noted = partial(
                asyncio.to_thread, rig.repositories.ledger_knows_removal_of, self._arc_id
            )
            await self._scene.expect(14, is_noted, "the ledger lacks a project's deletion")

    async def _look_at(self, path):
        reply = await self._scene.api.send("GET", path, expect=(200, 404, 410))
        return f"{self._name} is served at {path}" if self._name.encode() in reply.body else None

    async def _look_at_catalog(self):
        file = self._scene.rig.catalogs / f"{ERASING}.json"
        is_in_it = file.exists() and self._name.encode() in file.read_bytes()
        return f"{self._name} is published in the catalog" if is_in_it else None

    async def _look_at_repository(self):
        exists = self._scene.rig.repository_of(self._arc_id).exists()
        return f"{self._name} has a repository" if exists else None


class _Revoked:
    """A certificate that is revoked after the backup. Its `looks` say where it is admitted."""

    def __init__(self, scene):
        self._scene = scene
        self._files = scene.rig.stack.certificate("stolen", ALONE)
        tls = scene.rig.stack.ssl_context(self._files)
        self._thief = Api(scene.rig.url, scene.api.history, tls)
        self.aclose = self._thief.aclose
        self.looks = [partial(self._look_at, path) for path in ("/v3/rights", "/v3/harvests")]

    async def forbid(self):
        body = {"certificate": self._files.certificate.read_text()}
        await self._scene.api.send("POST", "/v3/revocations", body)
        # The gateway takes the replicas in turn, so several looks reach each of them.
        is_refused = partial(_find_nothing, self.looks * 8)
        await self._scene.expect(0, is_refused, "a revoked certificate is still admitted")

    async def _look_at(self, path):
        reply = await self._thief.send("GET", path, expect=(200, 401))
        return f"a revoked certificate is admitted to {path}" if reply.status == 200 else None


async def _find_nothing(looks):
    for look in looks:
        if await look():
            return False
    return True


FAULTS = {
    "restore-couchdb": Fault(restore, None),
    "restore-and-restart": Fault(partial(restore, restart=True), None),
}

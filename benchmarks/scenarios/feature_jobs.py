"""The jobs of the scenario `features`, each with its way through each interface."""

import asyncio
import json
import shutil
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from arcdock.client.backups import BackupFile
from arcdock.contracts.backups import page_in
from arcdock.v1 import (
    backup_pb2,
    backup_pb2_grpc,
    catalog_pb2,
    catalog_pb2_grpc,
    corrections_pb2,
    corrections_pb2_grpc,
    gitsync_pb2,
    gitsync_pb2_grpc,
    history_pb2,
    history_pb2_grpc,
    ingest_pb2,
    ingest_pb2_grpc,
    public_pb2,
    public_pb2_grpc,
)
from benchmarks.interfaces import COMMAND, GRPC, HTTP, PAGE, Interfaces
from benchmarks.routes import harvest_of
from benchmarks.scenarios.described import PUBLIC_RDI
from benchmarks.scenarios.scale import until_answered
from benchmarks.session import FEW, Arcs, Session

_TRIES = 3
_REVERTED, _NIGHTS, _VANISHED = 20, 3, 3
# While ARCs are written, a public request has to wait after the one before.
_REST_SECONDS = 0.5
_TITLE, _LATER_TITLE = "Corrected title", "After the backup"

# Does a job, and gives what its user then sees.
type Way = Callable[..., Awaitable[Any]]


@dataclass
class Job:
    name: str
    ways: dict[str, Way]
    is_right: Callable[[Any], bool]
    # Untimed, before each try. It gives the ways their arguments.
    prepare: Callable[[], Awaitable[tuple[Any, ...]]] | None = None
    tries: int = _TRIES


def _shows(text: str, times: int = 1) -> Callable[[Any], bool]:
    return lambda seen: (
        (seen.decode() if isinstance(seen, bytes) else str(seen)).count(text) >= times
    )


async def _joined(pieces: AsyncIterable[Any]) -> bytes:
    return b"".join([piece.data async for piece in pieces])


async def _data(reply: Awaitable[Any]) -> bytes:
    return bytes((await reply).data)


class Work:
    def __init__(self, session: Session, asked: Interfaces, arcs: Arcs, file: Path) -> None:
        self._session, self._asked, self._arcs, self._file = session, asked, arcs, file
        self._size = len(arcs)
        # Each try that writes takes ARCs that no other has touched.
        self._unused = reversed(arcs.seeds.items())

    def jobs(self) -> Iterator[Job]:
        yield from self._public_side()
        yield self._catalog()
        yield from self._corrections()
        yield self._revert()
        yield self._comparison()
        yield self._backup()
        yield self._restore()

    def _take(self, count: int) -> Arcs:
        return Arcs(PUBLIC_RDI, self._arcs.source, dict(islice(self._unused, count)))

    def _public_side(self) -> Iterator[Job]:
        asked, stub = self._asked, public_pb2_grpc.PublicServiceStub(self._asked.ingest)
        edited, visits = self._take(1), iter(range(2, 1000, 2))
        [arc_id] = edited.ids()

        async def edit() -> tuple[()]:
            await harvest_of(self._session.server, edited, next(visits))
            await asyncio.sleep(_REST_SECONDS)
            return ()

        def ways(path: str, by_grpc: Way) -> dict[str, Way]:
            return {
                HTTP: partial(asked.http, path),
                GRPC: by_grpc,
                PAGE: partial(asked.shown, path),
            }

        landing = public_pb2.GetPublicArcRequest(arc_id=arc_id)
        yield Job(
            "A landing page after its edit",
            ways(f"/public/arcs/{arc_id}", lambda: _data(stub.GetPublicArc(landing))),
            _shows("Böden"),
            edit,
        )
        listing = public_pb2.GetPublicRdiRequest(rdi=PUBLIC_RDI)
        yield Job(
            "An RDI's public page after one edit",
            ways(f"/public/rdis/{PUBLIC_RDI}", lambda: _joined(stub.GetPublicRdi(listing))),
            _shows("/public/arcs/", FEW),
            edit,
        )
        oai = public_pb2.OaiPmhRequest(form="verb=ListRecords&metadataPrefix=oai_dc")
        by_http = partial(asked.http, f"/public/oai?{oai.form}")
        yield Job(
            "A page of OAI-PMH after one edit",
            {HTTP: by_http, GRPC: lambda: _data(stub.AnswerOaiPmh(oai))},
            _shows("<record>", FEW),
            edit,
        )

    def _catalog(self) -> Job:
        asked, stub = self._asked, catalog_pb2_grpc.CatalogServiceStub(self._asked.harvest)
        request = catalog_pb2.GetCatalogRequest(rdi=PUBLIC_RDI, profile="fairagro")
        ways: dict[str, Way] = {
            HTTP: partial(asked.http, f"/v3/catalogs/{PUBLIC_RDI}?profile=fairagro"),
            GRPC: lambda: _joined(stub.GetCatalog(request)),
            COMMAND: partial(asked.command, "catalog", PUBLIC_RDI, "--profile", "fairagro"),
        }
        return Job("FAIRagro's whole catalog", ways, _shows('"@context"', self._size), tries=1)

    def _corrections(self) -> Iterator[Job]:
        asked, page = self._asked, self._asked.page
        stub = corrections_pb2_grpc.CorrectionServiceStub(asked.ingest)

        async def open_arc() -> tuple[str]:
            [arc_id] = self._take(1).ids()
            await page.goto(f"/ui/#/arcs/{arc_id}")
            await page.reload()
            await page.get_by_role("button", name="Correct…", exact=True).click()
            await page.get_by_label("Field").select_option("title")
            await page.get_by_role("dialog").get_by_label("Title", exact=True).fill(_TITLE)
            await page.get_by_label("Reason").fill("benchmark")
            return (arc_id,)

        async def by_grpc(arc_id: str) -> object:
            request = corrections_pb2.CorrectArcRequest(arc_id=arc_id, reason="benchmark")
            request.values["title"].string_value = _TITLE
            return await stub.CorrectArc(request)

        async def on_page(_: str) -> str:
            await page.get_by_label("Reason").press("Enter")
            return await page.get_by_role("region", name="Corrections", exact=True).inner_text()

        ways: dict[str, Way] = {
            HTTP: lambda arc_id: asked.http(
                f"/v3/arcs/{arc_id}/corrections",
                "PUT",
                values={"title": _TITLE},
                reason="benchmark",
            ),
            GRPC: by_grpc,
            COMMAND: lambda arc_id: asked.command(
                "arcs", "correct", arc_id, f"--set=title={_TITLE}", "--reason=benchmark"
            ),
            PAGE: on_page,
        }
        yield Job("Correcting one ARC", ways, _shows(_TITLE), open_arc)
        listing = corrections_pb2.ListCorrectionsRequest(rdi=PUBLIC_RDI)
        yield Job(
            "Listing the corrections",
            {
                HTTP: partial(asked.http, f"/v3/corrections?rdi={PUBLIC_RDI}"),
                GRPC: lambda: stub.ListCorrections(listing),
                COMMAND: partial(asked.command, "corrections", "--rdi", PUBLIC_RDI),
            },
            _shows(_TITLE, _TRIES * len(ways)),
        )

    def _revert(self) -> Job:
        asked, page = self._asked, self._asked.page
        stub = history_pb2_grpc.RevertServiceStub(asked.harvest)
        revert_button = page.get_by_role("button", name="Revert…", exact=True).first

        async def bad_nights() -> tuple[str]:
            arcs, server = self._take(_REVERTED), self._session.server
            ids = [await harvest_of(server, arcs, 2 * (night + 1)) for night in range(_NIGHTS)]
            await page.goto(f"/ui/#/harvests/{ids[0]}")
            await page.reload()
            await revert_button.wait_for()
            return (ids[0],)

        async def on_page(_: str) -> str:
            await revert_button.click()
            await page.get_by_role("dialog").get_by_role("button", name="Revert").click()
            return await page.locator(".notice", has_text="Reverted on").inner_text()

        ways: dict[str, Way] = {
            HTTP: lambda id: asked.http(f"/v3/harvests/{id}/revert", "POST", and_later=True),
            GRPC: lambda id: stub.RevertHarvest(
                history_pb2.RevertHarvestRequest(harvest_id=id, and_later=True)
            ),
            COMMAND: lambda id: asked.command("harvests", "revert", id, "--and-later"),
            PAGE: on_page,
        }
        name = f"Reverting {_NIGHTS} nights of {_REVERTED} ARCs"
        return Job(name, ways, _shows(f"{_REVERTED} ARCs have their earlier"), bad_nights, tries=1)

    def _comparison(self) -> Job:
        stub = gitsync_pb2_grpc.ComparisonInternalServiceStub(self._asked.ingest)
        syncs = ingest_pb2_grpc.IngestInternalServiceStub(self._asked.ingest)
        git, ids = self._session.server.folder() / "git", self._arcs.ids()

        async def make_repositories() -> tuple[()]:
            """Empty folders do, since they are only listed. A few synced ARCs get none."""
            reports = [
                ingest_pb2.SyncReport(arc_id=job.arc_id, ticket=job.ticket, arc_hash=job.arc_hash)
                async for job in syncs.ReadSyncJobs(
                    ingest_pb2.ReadSyncJobsRequest(arc_ids=ids[:FEW])
                )
            ]
            await syncs.RecordSyncs(ingest_pb2.RecordSyncsRequest(reports=reports))
            for arc_id in ids[_VANISHED:]:
                (git / f"{arc_id}.git").mkdir(parents=True)
            return ()

        def has_found_them(found: gitsync_pb2.Comparison) -> bool:
            for arc_id in ids[_VANISHED:]:  # The audit after a restore would stumble over them.
                shutil.rmtree(git / f"{arc_id}.git")
            return found.vanished == _VANISHED

        compare = partial(stub.CompareRepositories, gitsync_pb2.CompareRepositoriesRequest())
        return Job("The daily comparison", {GRPC: compare}, has_found_them, make_repositories, 1)

    def _backup(self) -> Job:
        stub = backup_pb2_grpc.BackupServiceStub(self._asked.ingest)

        async def by_grpc() -> int:
            request, arcs = backup_pb2.ReadBackupPageRequest(), 0
            while True:
                page = page_in(await _joined(stub.ReadBackupPage(request)))
                arcs += len(page.documents) * (page.database == "arcs")
                if not page.next_page_token:
                    return arcs
                request.page_token = page.next_page_token

        async def by_command() -> object:
            manifest = await self._asked.command("backup", str(self._file), "--json")
            return json.loads(manifest)["documents"]["arcs"]

        ways: dict[str, Way] = {GRPC: by_grpc, COMMAND: by_command}
        return Job("A backup", ways, lambda arcs: arcs >= self._size, tries=1)

    def _restore(self) -> Job:
        asked, stub = self._asked, backup_pb2_grpc.BackupServiceStub(self._asked.ingest)
        path = f"/v3/arcs/{self._take(1).ids()[0]}"

        async def change_the_store() -> tuple[()]:
            await until_answered(self._session, "", "", "/v3/arcs")
            values = {"title": _LATER_TITLE}
            await asked.http(f"{path}/corrections", "PUT", values=values, reason="benchmark")
            return ()

        async def once_lists_work() -> bytes:
            await until_answered(self._session, "", "", "/v3/arcs")
            return await asked.http(f"{path}/revisions")

        async def by_grpc() -> bytes:
            backup = BackupFile.checked(self._file)
            begin = backup_pb2.BeginRestoreRequest(format=backup.manifest.format, replace=True)
            begin.taken_at.FromDatetime(backup.manifest.taken_at)
            id = (await stub.BeginRestore(begin)).restore_id
            for packed, _ in backup.pages():
                await stub.RestorePage(iter([backup_pb2.RestorePiece(restore_id=id, data=packed)]))
            await stub.CompleteRestore(
                backup_pb2.CompleteRestoreRequest(
                    restore_id=id, documents=backup.manifest.documents
                )
            )
            return await once_lists_work()

        async def by_command() -> bytes:
            await asked.command("restore", str(self._file), "--yes")
            return await once_lists_work()

        return Job(
            "A restore, until lists work",
            {GRPC: by_grpc, COMMAND: by_command},
            lambda seen: len(json.loads(seen)["revisions"]) == 1,
            change_the_store,
            tries=1,
        )

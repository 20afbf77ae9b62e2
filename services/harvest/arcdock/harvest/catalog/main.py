"""Wires the catalogs, and their publishing."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import grpc

from arcdock.harvest.catalog.adapters.folder import Folder
from arcdock.harvest.catalog.adapters.grpc_arcs import GrpcCatalogArcs
from arcdock.harvest.catalog.model import Publication, Stalled
from arcdock.harvest.catalog.ports import Target
from arcdock.harvest.catalog.rpc import CatalogRpc
from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.catalog.use_cases.publishing import Publishing
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import CatalogSettings, HarvestSettings
from arcdock.outputs.catalog import Profile
from arcdock.store.documents import Schema, keep_highest
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

PUBLICATION_DOCUMENTS = Schema(Publication, keep_highest(lambda published: published.at))
# A failure that passes within this many rounds, such as a restart of ingest, needs no attention.
_ROUNDS_UNTIL_STALLED = 3
_GIT_TIMEOUT_SECONDS = 120


class CatalogFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
    ) -> None:
        settings, rdis = service.settings, service.rdis
        self._catalogs = Catalogs(GrpcCatalogArcs(ingest), settings.work_dir, rdis)
        self._stalled_after = timedelta(seconds=_ROUNDS_UNTIL_STALLED * settings.catalog_seconds)
        self._publishings: list[Publishing] = []
        if targets := list(_targets_of(settings)):
            published = storage.by_id("publications", PUBLICATION_DOCUMENTS)
            for job, target, profile in targets:
                publishing = Publishing(
                    self._catalogs, harvests.index, published, target, rdis, service.clock, profile
                )
                self._publishings.append(publishing)
                jobs.every(settings.catalog_seconds, job, publishing.run)
        service.servicers.append(CatalogRpc(self._catalogs))

    async def renew(self, rdi: str) -> None:
        """Drops the kept copies of the RDI's catalog, and has it published again."""
        self._catalogs.forget(rdi)
        for publishing in self._publishings:
            await publishing.owe(rdi)

    async def is_owed(self, rdi: str) -> bool:
        """Whether the RDI's catalog has yet to be published somewhere since `renew`."""
        return any([await publishing.is_owed(rdi) for publishing in self._publishings])

    async def stalled(self, rdi: str) -> list[Stalled]:
        found = [await one.stalled(rdi, self._stalled_after) for one in self._publishings]
        return list(filter(None, found))


def _targets_of(settings: HarvestSettings) -> Iterator[tuple[str, Target, Profile | None]]:
    """Each target with its own job's name, so that one's outage does not delay the other."""
    if target := target_of(settings):
        yield "catalogs", target, None
    if settings.catalog_git_url:
        yield "catalogs-in-git", repository_of(settings), Profile.FAIRAGRO


def target_of(settings: CatalogSettings) -> Target | None:
    if not settings.catalog_s3_url:
        return Folder(settings.catalog_dir) if settings.catalog_dir else None
    # Imported late, to save memory where there is no bucket.
    from arcdock.harvest.catalog.adapters.bucket import Bucket

    endpoint = settings.catalog_s3_endpoint
    return Bucket(
        settings.catalog_s3_url,
        endpoint=str(endpoint).rstrip("/") if endpoint else None,
        region=settings.catalog_s3_region,
        key_id=settings.catalog_s3_access_key_id,
        secret=settings.catalog_s3_secret_access_key.get_secret_value(),
    )


def repository_of(settings: HarvestSettings) -> Target:
    # Imported late, since dulwich costs memory where no catalog goes to git.
    from arcdock.git.https import HttpsBranch, git_client
    from arcdock.git.local import LocalBranch
    from arcdock.harvest.catalog.adapters.repository import Repository

    url, scratch = str(settings.catalog_git_url).rstrip("/"), settings.work_dir
    if folder := settings.catalog_git_folder:
        return Repository(url, partial(LocalBranch, settings.committer, str(folder)), scratch)
    assert settings.catalog_git_token
    token, ca_file = settings.catalog_git_token.get_secret_value(), settings.catalog_git_ca_file
    client = git_client(url, ca_file=ca_file, connections=1, timeout=_GIT_TIMEOUT_SECONDS)
    branch = partial(HttpsBranch, client, token, settings.committer, scratch, url)
    return Repository(url, branch, scratch)

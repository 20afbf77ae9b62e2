"""Wires the git backend, and the workers that sync ARCs to it."""

from functools import partial

import grpc

from arcdock.convert.sandboxed import SandboxedConverter
from arcdock.git.https import HttpsBranch, git_client
from arcdock.git.local import LocalBranch
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.adapters.git.local import LocalProjects
from arcdock.gitsync.sync.adapters.git.repository import ArcRepository
from arcdock.gitsync.sync.adapters.gitlab.api import connect
from arcdock.gitsync.sync.adapters.gitlab.projects import GitLabProjects
from arcdock.gitsync.sync.adapters.heartbeat import Heartbeats
from arcdock.gitsync.sync.adapters.ingest import Ingest
from arcdock.gitsync.sync.adapters.queues import TICK_SECONDS, Queues
from arcdock.gitsync.sync.ports import OpenRepository, Projects
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.gitsync.sync.use_cases.sync import Syncer
from arcdock.queue.jetstream import HEARTBEAT_SECONDS
from arcdock.wiring.service import Service

_DISK_THREADS = 4


class SyncFeature:
    def __init__(self, service: Service[GitsyncSettings], ingest: grpc.aio.Channel) -> None:
        settings = service.settings
        workers, retry_seconds = settings.sync_workers, settings.sync_retry_seconds
        self.store = Ingest(ingest)
        self.converter = service.closing(
            SandboxedConverter(
                settings.conversion_seconds, settings.conversion_memory_mb, service.rdis
            )
        )
        self.projects, self.open_repository, connections = git_backend(settings)
        self.backend = backend = Backend(
            self.projects.probe, connections=connections, retry_seconds=retry_seconds
        )
        service.probes["git"] = backend.is_up
        if not workers:
            return
        publisher = Publisher(self.projects, self.open_repository)
        syncer = Syncer(
            self.store,
            self.converter,
            publisher,
            backend,
            workers=workers,
            retry_seconds=retry_seconds,
        )
        queues = Queues(
            service.broker,
            syncer.sync,
            backend,
            workers=workers,
            retry_seconds=retry_seconds,
            upgrades_per_minute=settings.upgrades_per_minute,
        )
        heartbeats = Heartbeats(service.broker, lambda: queues.pauses() + syncer.pauses())
        service.background.append(queues.run)
        service.every(TICK_SECONDS, queues.renew)
        service.every(HEARTBEAT_SECONDS, heartbeats.send)


def git_backend(settings: GitsyncSettings) -> tuple[Projects, OpenRepository, int]:
    """GitLab or the folder, as set, and the number of repositories to work on at once."""
    identity = settings.committer
    if not (settings.gitlab_url and settings.gitlab_token and settings.gitlab_group):
        assert settings.git_dir
        on_disk = partial(ArcRepository, partial(LocalBranch, identity))
        return LocalProjects(settings.git_dir), on_disk, _DISK_THREADS
    token, ca_file = settings.gitlab_token.get_secret_value(), settings.gitlab_ca_file
    connections, timeout = settings.gitlab_connections, settings.gitlab_timeout_seconds
    url = str(settings.gitlab_url)
    api = connect(url, token, ca_file=ca_file, connections=connections, timeout=timeout)
    client = git_client(url, ca_file=ca_file, connections=connections, timeout=timeout)
    projects = GitLabProjects(
        api, settings.gitlab_group, settings.gitlab_topics, settings.known_rdis()
    )
    branch_at = partial(HttpsBranch, client, token, identity, settings.work_dir)
    return projects, partial(ArcRepository, branch_at), connections

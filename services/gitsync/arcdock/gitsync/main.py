"""Wires and runs the gitsync service."""

from contextlib import closing
from functools import partial

from arcdock.convert.sandboxed import EXPORTING, SandboxedConverter
from arcdock.gitsync.audit.rpc import AuditRpc
from arcdock.gitsync.audit.use_cases.audit import Auditor
from arcdock.gitsync.audit.use_cases.orphans import Orphans
from arcdock.gitsync.checks.adapters import Files
from arcdock.gitsync.checks.rpc import ChecksRpc
from arcdock.gitsync.checks.use_cases.check import Checker
from arcdock.gitsync.checks.use_cases.check_file import FileChecker
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.adapters.git.https import HttpsRepository, git_client
from arcdock.gitsync.sync.adapters.git.local import LocalProjects, LocalRepository
from arcdock.gitsync.sync.adapters.gitlab.api import connect
from arcdock.gitsync.sync.adapters.gitlab.projects import GitLabProjects
from arcdock.gitsync.sync.adapters.heartbeat import Heartbeats
from arcdock.gitsync.sync.adapters.ingest import Ingest
from arcdock.gitsync.sync.adapters.queues import TICK_SECONDS, Queues
from arcdock.gitsync.sync.ports import OpenRepository, Projects
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.gitsync.sync.use_cases.sync import Syncer
from arcdock.queue.jetstream import HEARTBEAT_SECONDS, Broker
from arcdock.rpc import serving
from arcdock.rpc.access import GrpcAccess
from arcdock.rpc.channels import open_channel
from arcdock.rpc.uploads import Uploads
from arcdock.sandbox.pool import WorkerPool
from arcdock.settings.conversion import cores

_DISK_THREADS = 4


def git_backend(settings: GitsyncSettings) -> tuple[Projects, OpenRepository, int]:
    """Also gives the number of repositories to work on at once."""
    identity = f"{settings.commit_name} <{settings.commit_email}>"
    if not (settings.gitlab_url and settings.gitlab_token and settings.gitlab_group):
        assert settings.git_dir
        return LocalProjects(settings.git_dir), partial(LocalRepository, identity), _DISK_THREADS
    token, ca_file = settings.gitlab_token.get_secret_value(), settings.gitlab_ca_file
    connections, timeout = settings.gitlab_connections, settings.gitlab_timeout_seconds
    url = str(settings.gitlab_url)
    api = connect(url, token, ca_file=ca_file, connections=connections, timeout=timeout)
    client = git_client(token, ca_file=ca_file, connections=connections, timeout=timeout)
    projects = GitLabProjects(api, settings.gitlab_group, settings.gitlab_topics)
    open_repository = partial(HttpsRepository, client, token, identity, settings.work_dir)
    return projects, open_repository, connections


async def serve(settings: GitsyncSettings) -> None:
    workers, retry_seconds = settings.sync_workers, settings.sync_retry_seconds
    limits = settings.conversion_seconds, settings.conversion_memory_mb
    pool = SandboxedConverter(*limits)
    channel = open_channel(settings.ingest_address, settings.internal_tls_dir)
    with closing(pool), Files(channel, partial(WorkerPool, EXPORTING, *limits)) as files:
        projects, open_repository, connections = git_backend(settings)
        backend = Backend(projects.probe, connections=connections, retry_seconds=retry_seconds)
        ingest = Ingest(channel)
        rdis = settings.known_rdis()
        uploads = Uploads(settings.work_dir)
        checker = Checker(ingest, pool, rdis, workers=workers or cores())
        checks = ChecksRpc(checker, FileChecker(files.read, checker, rdis), uploads)
        auditor = Auditor(ingest, projects, open_repository, backend, rdis)
        audit = AuditRpc(auditor, Orphans(ingest, projects, backend))
        broker = Broker(settings)
        background = [broker.run()]
        if workers:
            publisher = Publisher(projects, open_repository)
            syncer = Syncer(
                ingest, pool, publisher, backend, workers=workers, retry_seconds=retry_seconds
            )
            queues = Queues(
                broker,
                syncer.sync,
                backend,
                workers=workers,
                retry_seconds=retry_seconds,
                upgrades_per_minute=settings.upgrades_per_minute,
            )
            heartbeats = Heartbeats(broker, lambda: queues.pauses() + syncer.pauses())
            background += [
                queues.run(),
                serving.repeat(queues.renew, every=TICK_SECONDS),
                serving.repeat(heartbeats.send, every=HEARTBEAT_SECONDS),
            ]
        await serving.serve(
            "gitsync",
            settings,
            [checks, audit],
            revoked=GrpcAccess(channel).revoked,
            probes={"nats": broker.is_up, "git": backend.is_up},
            background=background,
        )


def main() -> None:
    serving.run("gitsync", GitsyncSettings, serve)


if __name__ == "__main__":
    main()

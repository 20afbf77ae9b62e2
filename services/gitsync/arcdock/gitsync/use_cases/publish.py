"""Brings one repository to the revision of a job."""

from typing import Any

from msgspec.structs import replace

from arcdock.convert.blobs import Content
from arcdock.convert.result import CONVERTER_VERSION
from arcdock.gitsync.errors import (
    BranchMovedError,
    CredentialsError,
    DeclinedError,
    RefusedError,
    TransientError,
)
from arcdock.gitsync.model import Commit, Head, Labels, Project, SyncJob, Trailers, digest_of
from arcdock.gitsync.ports import OpenRepository, Projects
from arcdock.gitsync.use_cases.commit_message import commit_message
from arcdock.kernel.syncs import SyncReport

_RACES = 5


def would_go_backwards(in_git: Trailers, revision: int, arc_hash: str) -> bool:
    """The revision guard. Git's fast-forward rule makes sure that it saw the latest trailers."""
    return in_git.revision > revision or (
        in_git.revision == revision and in_git.arc_hash != arc_hash
    )


class _AheadError(Exception):
    def __init__(self, trailers: Trailers) -> None:
        self.trailers = trailers


class Publisher:
    """Its methods block. They report what is final, and raise UnavailableError for the rest."""

    def __init__(self, projects: Projects, open_repository: OpenRepository) -> None:
        self._projects = projects
        self._open = open_repository

    def publish(self, job: SyncJob, content: Content) -> SyncReport:
        labels = Labels(job.arc_id, job.rdi, job.identifier, content.title, content.description)
        project = None
        try:
            project = self._projects.find(job.arc_id, job.remote_state)
            project = project or self._projects.create(labels)
            commit, project = self._commit(job, content, project)
            if not (project.archived and job.archived):  # An archived project is read-only.
                project = self._set_archived(project, False)
                self._projects.describe(project, labels)
                self._set_archived(project, job.archived)
        except _AheadError as ahead:
            return _report(
                job,
                project,
                error=f"The repository holds revision {ahead.trailers.revision}, which the store "
                "does not have, as after a restore. Upload the ARC again, or repair it.",
                git_revision=ahead.trailers.revision,
                git_changed_at=ahead.trailers.changed_at,
            )
        except RefusedError as refusal:
            return self.give_up(job, str(refusal))
        return _report(job, project, commit=commit, adjustments=content.adjustments)

    def give_up(self, job: SyncJob, reason: str) -> SyncReport:
        """Archiving and unarchiving are owed even where the content cannot be pushed."""
        project = None
        try:
            if project := self._projects.find(job.arc_id, job.remote_state):
                self._set_archived(project, job.archived)
        except RefusedError as refusal:
            reason = reason if reason == str(refusal) else f"{reason} {refusal}"
        return _report(job, project, error=reason)

    def _commit(self, job: SyncJob, content: Content, project: Project) -> tuple[str, Project]:
        repository = self._open(project)
        files = content.files
        trailers = Trailers(
            job.revision, job.arc_hash, job.changed_at, CONVERTER_VERSION, digest_of(files)
        )
        for _ in range(_RACES):
            head = repository.head()
            if (
                head
                and head.trailers
                and would_go_backwards(head.trailers, job.revision, job.arc_hash)
            ):
                raise _AheadError(head.trailers)
            if head and head.own_commit and _holds(head, trailers):
                return head.own_commit, project
            project = self._set_archived(project, False)
            theirs = head.filled_placeholders if head else frozenset()
            blobs = {path: blob for path, blob in content.blobs.items() if path not in theirs}
            message = commit_message(job, head, {path: files[path] for path in blobs})
            try:
                commit = Commit(head.commit if head else None, blobs, message, trailers)
                return repository.push(commit), project
            except BranchMovedError:
                continue
            except DeclinedError:
                if project.weak_role:
                    raise CredentialsError("The token's role is too low to push.") from None
                raise
        raise TransientError("The branch keeps moving.")

    def _set_archived(self, project: Project, archived: bool) -> Project:
        if project.archived in (None, archived):
            return project
        self._projects.set_archived(project, archived)
        return replace(project, archived=archived)


def _holds(head: Head, wanted: Trailers) -> bool:
    """A newer revision commits even on the same files, or a stalled older one could follow."""
    return (
        head.trailers is not None
        and head.trailers.revision == wanted.revision
        and head.trailers.files_digest == wanted.files_digest == digest_of(head.files)
    )


def _report(job: SyncJob, project: Project | None, **outcome: Any) -> SyncReport:
    if project:
        outcome |= {"url": project.url, "remote_state": project.id}
    return SyncReport(
        job.arc_id, job.ticket, job.revision, job.arc_hash, converter=CONVERTER_VERSION, **outcome
    )

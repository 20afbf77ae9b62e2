"""Brings one repository to the revision of a job."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from msgspec.structs import replace

from arcdock.contracts.sync_faults import GIT_AHEAD, GIT_UNSEEN
from arcdock.contracts.syncs import SyncReport
from arcdock.convert.blobs import Content
from arcdock.convert.result import CONVERTER_VERSION
from arcdock.git.errors import (
    BranchMovedError,
    DeclinedError,
    RefusedError,
    TransientError,
    UnclearError,
    UnseenError,
)
from arcdock.gitsync.sync.model import Commit, Head, Labels, Project, SyncJob, Trailers, digest_of
from arcdock.gitsync.sync.ports import OpenRepository, Projects
from arcdock.gitsync.sync.use_cases.commit_message import commit_message
from arcdock.gitsync.sync.use_cases.heads import packed, unpacked
from arcdock.gitsync.sync.use_cases.ownership import files_to_keep, notes_on

_RACES = 5


def would_go_backwards(in_git: Trailers, revision: int, arc_hash: str) -> bool:
    """The revision guard: whether a push would replace a newer revision, or a rival of its number.

    The check cannot be outdated, because a push fails if the branch has moved since it was read.
    """
    return in_git.revision > revision or (
        in_git.revision == revision and in_git.arc_hash != arc_hash
    )


class _AheadError(Exception):
    def __init__(self, trailers: Trailers) -> None:
        self.trailers = trailers


class Publisher:
    """Its methods block. They report a final outcome, or else raise UnavailableError."""

    def __init__(self, projects: Projects, open_repository: OpenRepository) -> None:
        self._projects = projects
        self._open = open_repository

    def expecting(self, job: SyncJob) -> AbstractContextManager[None]:
        """Announces the job, so that its project can be looked up with others. Does not block."""
        return self._projects.expecting(job.arc_id)

    def publish(
        self, job: SyncJob, content: Content, is_newest: Callable[[], bool] = lambda: False
    ) -> SyncReport:
        """`is_newest` asks the store whether the job is still the one that is owed."""
        labels = Labels(job.arc_id, job.rdi, job.identifier, content.title, content.description)
        project = None
        try:
            # Where the description is to change anyway, that request can serve as the lookup. It
            # writes before the revision guard has run, so the job must be the newest.
            if job.project_id and _changes_description(job) and is_newest():
                project = self._projects.find_by_describing(labels, job.project_id)
            project = project or self._find(job) or self._projects.create(labels)
            head, project = self._commit(job, content, project)
            if not (project.archived and job.archived):  # An archived project is read-only.
                project = self._set_archived(project, False)
                self._projects.describe(project, labels)
            self._set_access(job, project)
        except _AheadError as ahead:
            return _report(
                job,
                project,
                error=f"The repository holds revision {ahead.trailers.revision}, which the store "
                "does not have, as after a restore. Upload the ARC again, or repair it.",
                cause=GIT_AHEAD,
                git_revision=ahead.trailers.revision,
                git_changed_at=ahead.trailers.changed_at,
            )
        except RefusedError as refusal:
            return self.give_up(job, str(refusal), "git_refused")
        adjustments = (*notes_on(head.curated, content.files), *content.adjustments)
        return _report(job, project, head, commit=head.own_commit, adjustments=adjustments)

    def give_up(self, job: SyncJob, reason: str, cause: str = "conversion") -> SyncReport:
        """Reports a failed sync, but still sets the project's visibility and archiving."""
        project = None
        try:
            if project := self._find(job):
                self._set_access(job, project)
        except RefusedError as refusal:
            reason = reason if reason == str(refusal) else f"{reason} {refusal}"
        return _report(job, project, error=reason, cause=cause)

    def remove(
        self, job: SyncJob, announce: Callable[[str], object] = lambda _: None
    ) -> SyncReport:
        try:
            self._projects.remove(job.arc_id, job.project_id, announce)
        except RefusedError as refusal:
            cause = GIT_UNSEEN if isinstance(refusal, UnseenError) else "git_refused"
            return _report(job, None, error=str(refusal), cause=cause)
        return _report(job, None)

    def _find(self, job: SyncJob) -> Project | None:
        return self._projects.find(job.arc_id, job.project_id, is_new=job.is_new)

    def _commit(self, job: SyncJob, content: Content, project: Project) -> tuple[Head, Project]:
        """Pushes the content. The first try may guess the head, as a push on a wrong one fails."""
        repository, wanted = self._open(project), content.files
        head = None if project.is_new else _remembered_head(job, project) or repository.head()
        for _ in range(_RACES):
            in_git = head.trailers if head else None
            if in_git and would_go_backwards(in_git, job.revision, job.arc_hash):
                raise _AheadError(in_git)
            kept = files_to_keep(head, wanted)
            files = {path: id for path, id in wanted.items() if path not in kept}
            if head and _holds(head, job.revision, files):
                return head, project
            project = self._set_archived(project, False)
            commit = _commit_of(job, content, head, files, kept)
            try:
                id = repository.push(commit)
            except BranchMovedError:
                # If the project was deleted since its lookup, the push has made GitLab create
                # another at its path.
                if (head := repository.head()) is None:
                    project = self._find(job) or project
                    repository = self._open(project)
                    head = repository.head()
                continue
            except DeclinedError as declined:
                if project.weak_role is None:
                    project = self._find(job) or project
                if project.weak_role:
                    raise UnclearError(f"{declined} The token's role may be too low.") from None
                raise
            others = bool(head and head.has_other_files)
            return Head(id, files, commit.trailers, id, kept, has_other_files=others), project
        raise TransientError("The branch keeps moving.")

    def _set_access(self, job: SyncJob, project: Project) -> None:
        """Sets who may read the project, and whether it is archived."""
        try:
            if self._projects.has_other_visibility(project, job.rdi):
                project = self._set_archived(project, False)
                self._projects.set_visibility(project, job.rdi)
        finally:
            self._set_archived(project, job.archived)

    def _set_archived(self, project: Project, archived: bool) -> Project:
        if project.archived in (None, archived):
            return project
        self._projects.set_archived(project, archived)
        return replace(project, archived=archived)


def _changes_description(job: SyncJob) -> bool:
    """Guesses whether the project's description changes. A wrong guess costs one request."""
    return not job.attempts and not {"name", "description"}.isdisjoint(job.changes.split(", "))


def _remembered_head(job: SyncJob, project: Project) -> Head | None:
    """The head that the store remembers, but only if a push is sure to follow and so check it."""
    if job.project_id != project.id or project.archived or job.attempts:
        return None
    head = unpacked(job.head)
    return head if head and head.trailers and head.trailers.revision < job.revision else None


def _holds(head: Head, revision: int, files: dict[str, str]) -> bool:
    """Whether git already holds this revision with these files.

    A newer revision needs a commit even with the same files: without its number in git, a stalled
    worker could still push an older one.
    """
    return (
        head.trailers is not None
        and head.trailers.revision == revision
        and not head.edited
        and digest_of(head.files) == digest_of(files)
    )


def _commit_of(
    job: SyncJob, content: Content, head: Head | None, files: dict[str, str], kept: dict[str, str]
) -> Commit:
    replaced = {path: id for path, id in head.files.items() if path not in kept} if head else {}
    revision = (job.revision, job.arc_hash, job.changed_at)
    return Commit(
        parent=head.commit if head else None,
        blobs={path: content.blobs[path] for path in files},
        message=commit_message(job, head, replaced, files),
        trailers=Trailers(*revision, CONVERTER_VERSION, digest_of(files), tuple(sorted(kept))),
        replaced=replaced,
    )


def _report(
    job: SyncJob, project: Project | None, head: Head | None = None, **outcome: Any
) -> SyncReport:
    if project:
        outcome |= {"url": project.url, "project_id": project.id}
        outcome["head"] = packed(head) if project.id else ""
    return SyncReport(
        job.arc_id, job.ticket, job.revision, job.arc_hash, converter=CONVERTER_VERSION, **outcome
    )

"""Writes the message of a sync's commit: what it changes, and in which files."""

from collections.abc import Mapping

from arcdock.gitsync.sync.model import Head, SyncJob
from arcdock.kernel.words import on_one_line

_SUBJECT_LENGTH = 72
_LISTED_FILES = 50


def commit_message(
    job: SyncJob, head: Head | None, before: Mapping[str, str], files: Mapping[str, str]
) -> str:
    lines = [
        f"{'Remove' if path not in files else 'Change' if path in before else 'Add'} {path}"
        for path in sorted(before.keys() | files.keys())
        if before.get(path) != files.get(path)
    ]
    if len(lines) > _LISTED_FILES:
        lines[_LISTED_FILES:] = [f"and {len(lines) - _LISTED_FILES} more files"]
    subject = _one_line(_subject(job, head))
    if len(subject) > _SUBJECT_LENGTH:
        lines[:0] = [subject, ""]
        subject = f"{subject[: _SUBJECT_LENGTH - 1]}…"
    return "\n".join([subject, "", *(lines or ["The files are as they were."])])


def _subject(job: SyncJob, head: Head | None) -> str:
    if head is None:
        return f"Add {job.identifier} from {job.rdi}"
    if head.trailers is None:
        return f"Continue {job.identifier} from {job.rdi}"
    if head.trailers.revision != job.revision:
        return f"Update {job.changes}" if job.changes else f"Update to revision {job.revision}"
    if head.edited:
        return f"Restore the files of revision {job.revision}"
    return f"Convert revision {job.revision} anew"


def _one_line(text: str) -> str:
    """Cleans a crate's text, which must not forge a trailer, steer a terminal or say [skip ci]."""
    return on_one_line(text).replace("[", "(").replace("]", ")")

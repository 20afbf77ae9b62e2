"""What gitsync works on: jobs and their reports, and repositories as far as it knows them."""

import hashlib
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from arcdock.contracts.corrections import Correction
from arcdock.git.model import Blob

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
# The name of the one repository that is no ARC's: the ledger of erasures and revocations.
LEDGER = "arcdock-ledger"


class SyncJob(Struct, frozen=True):
    arc_id: str
    rdi: str
    identifier: str
    revision: int
    arc_hash: str
    changed_at: datetime
    ticket: int
    crate: bytes
    archived: bool = False
    project_id: str = ""
    head: str = ""
    changes: str = ""
    # With `packed`, `crate` is compressed, and `size` is its size uncompressed.
    packed: bool = False
    size: int = 0
    # Attempts that have failed so far.
    attempts: int = 0
    # The ARC began with this upload, so it can have no project that was renamed.
    is_new: bool = False
    # The ARC is erased: the job has no crate, and the repository is to be removed.
    erased: bool = False
    owed_since: datetime | None = None
    # How often in a row gitsync was killed while it converted only this crate (see quarantine.py).
    lone_tries: int = 0
    corrections: tuple[Correction, ...] = ()


class Labels(Struct, frozen=True):
    """What a project shows of its ARC."""

    arc_id: str
    rdi: str
    identifier: str
    title: str
    description: str


class Project(Struct, frozen=True):
    """Where one repository is: a GitLab project, or a bare repository on disk."""

    url: str
    git_address: str
    # GitLab's id, which finds the project again after a renaming.
    id: str = ""
    # None where the backend knows no archiving.
    archived: bool | None = None
    name: str = ""
    description: str = ""
    topics: tuple[str, ...] = ()
    visibility: str = ""
    # The token's role is lower than a protected branch asks for by default. None if GitLab has
    # not told the role, as in its reply to a write.
    weak_role: bool | None = False
    # The project was created a moment ago, so its repository is empty.
    is_new: bool = False


class Trailers(Struct, frozen=True):
    """What each of arcdock's commits records about itself."""

    revision: int
    arc_hash: str
    changed_at: datetime
    converter: int
    files_digest: str
    # The managed paths in this commit that hold a curator's files.
    keeps: tuple[str, ...] = ()


class Head(Struct, frozen=True):
    """The tip of a repository's branch."""

    commit: str
    # The blob id of each managed file that arcdock or the peer wrote.
    files: dict[str, str]
    # The latest of arcdock's commits in its history, if there is one.
    trailers: Trailers | None = None
    own_commit: str | None = None
    # The blob id of each managed file that is a curator's.
    curated: dict[str, str] = {}
    # Files of the last sync that were since changed or removed by hand, and are to be restored.
    edited: frozenset[str] = frozenset()
    has_other_files: bool = False


class Commit(Struct, frozen=True):
    """Replaces some files of its parent, and keeps every other."""

    parent: str | None
    blobs: dict[str, Blob]
    message: str
    trailers: Trailers
    # The blob id, by path, of each file that is replaced.
    replaced: dict[str, str] = {}


def digest_of(files: Mapping[str, str]) -> str:
    """A digest of the files' paths and contents. Empty placeholder files do not count."""
    lines = "".join(f"{path}\0{id}\n" for path, id in sorted(files.items()) if id != EMPTY_BLOB)
    return hashlib.sha256(lines.encode()).hexdigest()[:32]


class StoredArc(Struct, frozen=True):
    arc_id: str
    rdi: str
    identifier: str
    revision: int
    arc_hash: str
    deleted: bool
    sync_state: str
    commit: str | None = None
    erased: bool = False
    erased_at: datetime | None = None

    def outdates(self, job: SyncJob) -> bool:
        """Whether the ARC was erased since the job was read, or has returned from an erasure."""
        is_later = self.erased_at is not None and self.erased_at > job.changed_at
        return is_later or self.erased != job.erased

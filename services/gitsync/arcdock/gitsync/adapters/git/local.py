"""Bare repositories in a folder, written without running git."""

import errno
import fcntl
import os
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID, ShaFile
from dulwich.pack import Pack
from dulwich.refs import DiskRefsContainer, Ref

from arcdock.gitsync.adapters.git.history import BRANCH, Tip
from arcdock.gitsync.adapters.git.packs import CommitPack
from arcdock.gitsync.errors import (
    BranchMovedError,
    OutageError,
    RefusedError,
    TransientError,
    UnclearError,
)
from arcdock.gitsync.model import Commit, Head, Labels, Project
from arcdock.telemetry import traces

_INCOMING = ".incoming"
_FOLDERS = ("objects", "objects/pack", "refs", "refs/heads")
_FILES = {
    "HEAD": f"ref: {BRANCH}\n".encode(),
    "config": b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
    b"[receive]\n\tdenyNonFastForwards = true\n",
}
# git holds a lock for milliseconds, and arcdock's own are covered by flock.
_STALE_LOCK_SECONDS = 5
_ABANDONED_SECONDS = 3600
_WHOLE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
_DAMAGE = (
    *(KeyError, ValueError, AssertionError, zlib.error),
    *(FileFormatException, ChecksumMismatch, ApplyDeltaError),
)


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = OutageError if error.errno in _WHOLE_DISK else UnclearError
        raise kind(f"The repositories' disk fails: {error.strerror}.") from error


class LocalProjects:
    """A repository comes to be with its first push, and has nothing to describe or archive."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._url = self._folder.as_uri()

    def find(self, arc_id: str, remembered_id: str = "") -> Project | None:
        project = self._project(arc_id)
        return project if os.access(project.git_address, os.F_OK) else None

    def create(self, labels: Labels) -> Project:
        return self._project(labels.arc_id)

    def describe(self, project: Project, labels: Labels) -> None:
        pass

    def set_archived(self, project: Project, archived: bool) -> None:
        pass

    def probe(self) -> None:
        """Also clears away what killed processes left half made."""
        incoming = self._folder / _INCOMING
        with _on_disk():
            incoming.mkdir(parents=True, exist_ok=True)
            for draft in incoming.iterdir():
                if _age(draft) > _ABANDONED_SECONDS:
                    shutil.rmtree(draft, ignore_errors=True)
            with tempfile.TemporaryFile(dir=incoming, buffering=0) as file:
                file.write(b"probe")

    def _project(self, arc_id: str) -> Project:
        return Project(f"{self._url}/{arc_id}.git", f"{self._folder}/{arc_id}.git")


class LocalRepository:
    def __init__(self, project: Project) -> None:
        self._path = Path(project.git_address)
        self._exists = False
        self._tip: Tip | None = None

    def head(self) -> Head | None:
        with _on_disk():
            self._exists = self._path.exists()
            try:
                commit = self._branch() if self._exists else None
                self._tip = self._read(commit) if commit else None
            except _DAMAGE as error:
                raise RefusedError(
                    "The repository is damaged. Mend it or move it away, then sync again."
                ) from error
        return self._tip.head if self._tip else None

    def push(self, commit: Commit) -> str:
        pack = CommitPack(commit, self._tip)
        with traces.step("push"), _on_disk():
            if self._exists:
                self._extend(pack, commit.parent)
            else:
                self._create(pack)
        return pack.id

    def _branch(self) -> str | None:
        found = DiskRefsContainer(self._path).read_ref(Ref(BRANCH.encode()))
        return found.decode() if found else None

    def _read(self, commit: str) -> Tip:
        """Each pack is named after its commit, so a long history's other packs stay shut."""
        with ExitStack() as opened:
            name = self._path / f"objects/pack/pack-{commit}"
            own = opened.enter_context(Pack(str(name), object_format=SHA1))
            has_own = name.with_suffix(".idx").exists()
            store = opened.enter_context(closing(DiskObjectStore(self._path / "objects")))

            def read(id: str) -> ShaFile:
                sha = ObjectID(id.encode())
                return own[sha] if has_own and sha in own else store[sha]

            return Tip(commit, read)

    def _create(self, pack: CommitPack) -> None:
        """Made aside and renamed, so that a repository is there whole or not at all."""
        draft = self._path.parent / _INCOMING / uuid.uuid4().hex
        try:
            draft.mkdir(parents=True)
            for folder in _FOLDERS:
                os.mkdir(f"{draft}/{folder}")  # noqa: PTH102 - pathlib doubles the cost
            for name, data in _FILES.items():
                _write(f"{draft}/{name}", data)
            _write(f"{draft}/objects/pack/pack-{pack.id}.pack", pack.data, flush=True)
            _write(f"{draft}/objects/pack/pack-{pack.id}.idx", pack.index(), flush=True)
            _write(f"{draft}/{BRANCH}", f"{pack.id}\n".encode())
            draft.rename(self._path)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
            if self._path.exists():
                raise BranchMovedError from None
            raise

    def _extend(self, pack: CommitPack, parent: str | None) -> None:
        self._complete()
        self._place(f"objects/pack/pack-{pack.id}.pack", pack.data)
        self._place(f"objects/pack/pack-{pack.id}.idx", pack.index())
        lock = self._path / f"{BRANCH}.lock"
        # The kernel frees this lock when its holder dies, and never while it is only frozen.
        with (self._path / "HEAD").open("r+b", buffering=0) as guard:
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if _age(lock) > _STALE_LOCK_SECONDS:
                    lock.unlink(missing_ok=True)
                _write(str(lock), f"{pack.id}\n".encode())
            except (BlockingIOError, FileExistsError):
                raise TransientError("The branch is locked.") from None
            if self._branch() != parent:
                lock.unlink()
                raise BranchMovedError
            lock.rename(self._path / BRANCH)

    def _complete(self) -> None:
        """Adds what an emptied or half-made repository lacks."""
        for folder in ("objects/pack", "refs/heads"):
            (self._path / folder).mkdir(parents=True, exist_ok=True)
        for name, data in _FILES.items():
            file = self._path / name
            if not (file.exists() and file.stat().st_size):
                self._place(name, data)
        is_new = self._tip is None or self._tip.head.trailers is None
        if is_new and (self._path / "HEAD").read_bytes() != _FILES["HEAD"]:
            self._place("HEAD", _FILES["HEAD"])  # git init may have pointed it at master.

    def _place(self, name: str, data: bytes) -> None:
        draft = self._path / f"objects/pack/tmp_{uuid.uuid4().hex}"  # git gc knows this prefix.
        _write(str(draft), data, flush=True)
        draft.rename(self._path / name)


def _write(path: str, data: bytes, *, flush: bool = False) -> None:
    """Like git, it flushes packs to the disk and leaves references to the system."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(file, rest) :]
        if flush:
            os.fsync(file)
    except OSError:
        Path(path).unlink()
        raise
    finally:
        os.close(file)


def _age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return 0

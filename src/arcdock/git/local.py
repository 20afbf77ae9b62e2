"""The branch of a bare repository on disk, written without running git."""

import errno
import fcntl
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import (
    ExitStack,
    closing,
    contextmanager,
)
from pathlib import Path

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID, ShaFile
from dulwich.pack import Pack
from dulwich.refs import DiskRefsContainer, Ref

from arcdock.git.branch import ReadObject, ReadTip, Trees, file_in
from arcdock.git.errors import (
    BranchMovedError,
    OutageError,
    RefusedError,
    TransientError,
    UnclearError,
)
from arcdock.git.model import BRANCH, NewCommit
from arcdock.git.packs import CommitPack
from arcdock.telemetry import traces

INCOMING = ".incoming"
_FOLDERS = ("objects", "objects/pack", "refs", "refs/heads")
_FILES = {
    "HEAD": f"ref: {BRANCH}\n".encode(),
    "config": b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
    b"[receive]\n\tdenyNonFastForwards = true\n",
}
# An older lock file is a dead process's: git holds one for milliseconds, and arcdock's own writers
# also hold an flock.
_STALE_LOCK_SECONDS = 5
_WHOLE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
_DAMAGE = (
    *(KeyError, ValueError, AssertionError, zlib.error),
    *(FileFormatException, ChecksumMismatch, ApplyDeltaError),
)


@contextmanager
def on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = OutageError if error.errno in _WHOLE_DISK else UnclearError
        raise kind(f"The repositories' disk fails: {error.strerror}.") from error


class LocalBranch:
    def __init__(self, identity: str, path: str) -> None:
        self._identity = identity
        self._path = Path(path)
        self._exists = False
        self._trees: Trees = {}

    def tip[T](self, read_tip: ReadTip[T]) -> T | None:
        with on_disk():
            self._exists = self._path.exists()
            try:
                found, self._trees = None, {}
                if commit := self._branch() if self._exists else None:
                    with self._objects(commit) as read:
                        found, self._trees = read_tip(commit, read)
            except _DAMAGE as error:
                raise RefusedError(
                    "The repository is damaged. Mend it or move it away, then sync again."
                ) from error
        return found

    def read(self, commit: str, name: str) -> bytes:
        if (id := file_in(self._trees, name)) is None:
            return b""
        with on_disk(), self._objects(commit) as read:
            try:
                return read(id.decode(), None).as_raw_string()
            except _DAMAGE as error:
                raise RefusedError("The repository is damaged.") from error

    def push(self, commit: NewCommit) -> str:
        pack = CommitPack(commit, self._trees, self._identity)
        with traces.step("push"), on_disk():
            if self._exists:
                self._complete(is_first=commit.is_first)
                self._extend(pack, commit.parent)
            else:
                self._create(pack)
        return pack.id

    def _branch(self) -> str | None:
        found = DiskRefsContainer(self._path).read_ref(Ref(BRANCH.encode()))
        return found.decode() if found else None

    @contextmanager
    def _objects(self, commit: str) -> Iterator[ReadObject]:
        """Reads objects, first from the pack named after the commit, so others rarely
        need opening."""
        with ExitStack() as opened:
            name = self._path / f"objects/pack/pack-{commit}"
            own = opened.enter_context(Pack(str(name), object_format=SHA1))
            has_own = name.with_suffix(".idx").exists()
            store = opened.enter_context(closing(DiskObjectStore(self._path / "objects")))

            def read(id: str, _: str | None) -> ShaFile:
                sha = ObjectID(id.encode())
                return own[sha] if has_own and sha in own else store[sha]

            yield read

    def _create(self, pack: CommitPack) -> None:
        """Builds the repository aside and renames it, so that it is there whole or not at all."""
        draft = self._path.parent / INCOMING / uuid.uuid4().hex
        try:
            draft.mkdir(parents=True)
            for folder in _FOLDERS:
                os.mkdir(f"{draft}/{folder}")  # noqa: PTH102 - pathlib doubles the cost
            for name, data in _FILES.items():
                _write(f"{draft}/{name}", [data])
            _write(f"{draft}/objects/pack/pack-{pack.id}.pack", pack.chunks)
            _write(f"{draft}/objects/pack/pack-{pack.id}.idx", [pack.index()])
            _write(f"{draft}/{BRANCH}", [f"{pack.id}\n".encode()])
            flush_folders(draft, ".", *_FOLDERS)
            draft.rename(self._path)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
            if self._path.exists():
                raise BranchMovedError from None
            raise
        flush_folders(self._path.parent, ".")

    def _extend(self, pack: CommitPack, parent: str | None) -> None:
        self._place(f"objects/pack/pack-{pack.id}.pack", pack.chunks)
        self._place(f"objects/pack/pack-{pack.id}.idx", [pack.index()])
        # The pack must be on the disk before the branch names it.
        flush_folders(self._path, "objects/pack")
        lock = self._path / f"{BRANCH}.lock"
        # The kernel frees this lock when its holder dies, and never while it is only frozen.
        with (self._path / "HEAD").open("r+b", buffering=0) as guard:
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if age(lock) > _STALE_LOCK_SECONDS:
                    lock.unlink(missing_ok=True)
                _write(str(lock), [f"{pack.id}\n".encode()])
            except (BlockingIOError, FileExistsError):
                raise TransientError("The branch is locked.") from None
            if self._branch() != parent:
                lock.unlink()
                raise BranchMovedError
            lock.rename(self._path / BRANCH)
        flush_folders(self._path, "refs/heads")

    def _complete(self, *, is_first: bool) -> None:
        """Adds what an emptied or half-made repository lacks."""
        for folder in ("objects/pack", "refs/heads"):
            (self._path / folder).mkdir(parents=True, exist_ok=True)
        for name, data in _FILES.items():
            file = self._path / name
            if not (file.exists() and file.stat().st_size):
                self._place(name, [data])
        if is_first and (self._path / "HEAD").read_bytes() != _FILES["HEAD"]:
            self._place("HEAD", [_FILES["HEAD"]])  # git init may have pointed it at master.
        flush_folders(self._path, ".", "objects", "refs")

    def _place(self, name: str, chunks: Iterable[bytes]) -> None:
        draft = self._path / f"objects/pack/tmp_{uuid.uuid4().hex}"  # git gc knows this prefix.
        _write(str(draft), chunks)
        draft.rename(self._path / name)


def _write(path: str, chunks: Iterable[bytes]) -> None:
    """Writes and flushes a new file, since the store is about to say that the ARC is synced."""
    with open(path, "xb") as file:  # noqa: PTH123 - pathlib doubles the cost
        try:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            Path(path).unlink()
            raise


def flush_folders(base: Path, *names: str) -> None:
    """Flushes folders, since a file's name is on the disk only once its folder is."""
    for name in names:
        folder = os.open(f"{base}/{name}", os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return 0

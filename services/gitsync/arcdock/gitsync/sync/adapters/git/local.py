"""Bare repositories in a folder, written without running git."""

import errno
import fcntl
import heapq
import os
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID, ShaFile, Tree
from dulwich.pack import Pack
from dulwich.refs import DiskRefsContainer, Ref

from arcdock.gitsync.sync.adapters.git.history import BRANCH, ReadObject, file_in, read_tip
from arcdock.gitsync.sync.adapters.git.packs import CommitPack
from arcdock.gitsync.sync.errors import (
    BranchMovedError,
    OutageError,
    RefusedError,
    TransientError,
    UnclearError,
)
from arcdock.gitsync.sync.model import Commit, Head, Labels, ListedRepository, Project
from arcdock.kernel import parameters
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
# Each page reads the whole folder.
_LISTED_AT_ONCE = 5000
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

    def expecting(self, arc_id: str) -> AbstractContextManager[None]:
        return nullcontext()

    def find(self, arc_id: str, remembered_id: str = "", *, is_new: bool = False) -> Project | None:
        project = self._project(arc_id)
        return project if os.access(project.git_address, os.F_OK) else None

    def find_by_describing(self, labels: Labels, remembered_id: str) -> Project | None:
        return None

    def create(self, labels: Labels) -> Project:
        return self._project(labels.arc_id)

    def describe(self, project: Project, labels: Labels) -> None:
        pass

    def set_archived(self, project: Project, archived: bool) -> None:
        pass

    def remove(self, arc_id: str, remembered_id: str = "") -> None:
        """It is moved aside first, so that no reader meets half of it."""
        aside = self._folder / _INCOMING / f"{arc_id}.erased"
        with _on_disk():
            aside.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.rmtree(aside)
            with suppress(FileNotFoundError):
                Path(self._project(arc_id).git_address).rename(aside)
                _flush_folders(self._folder, ".")
                shutil.rmtree(aside)

    def page(self, token: str) -> tuple[list[ListedRepository], str]:
        after = unquote_to_bytes(parameters.position_in(token, str)) if token else b""
        with _on_disk():
            self._folder.mkdir(parents=True, exist_ok=True)
            entries = os.listdir(bytes(self._folder))  # noqa: PTH208  # A name need not be UTF-8.
        later = (entry for entry in entries if entry > after and entry.endswith(b".git"))
        page = [quote(entry) for entry in heapq.nsmallest(_LISTED_AT_ONCE, later)]
        listed = [ListedRepository(one.removesuffix(".git"), f"{self._url}/{one}") for one in page]
        return listed, parameters.page_token(page[-1]) if len(page) == _LISTED_AT_ONCE else ""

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
    def __init__(self, identity: str, project: Project) -> None:
        self._identity = identity
        self._path = Path(project.git_address)
        self._exists = False
        self._head: Head | None = None
        self._trees: dict[bytes, Tree] = {}

    def head(self) -> Head | None:
        with _on_disk():
            self._exists = self._path.exists()
            try:
                commit = self._branch() if self._exists else None
                self._head, self._trees = self._read(commit) if commit else (None, {})
            except _DAMAGE as error:
                raise RefusedError(
                    "The repository is damaged. Mend it or move it away, then sync again."
                ) from error
        return self._head

    def read(self, commit: str, name: str) -> bytes:
        if (id := file_in(self._trees, name)) is None:
            return b""
        with _on_disk(), self._objects(commit) as read:
            try:
                return read(id.decode(), None).as_raw_string()
            except _DAMAGE as error:
                raise RefusedError("The repository is damaged.") from error

    def push(self, commit: Commit) -> str:
        pack = CommitPack(commit, self._trees, self._identity)
        with traces.step("push"), _on_disk():
            if self._exists:
                self._extend(pack, commit.parent)
            else:
                self._create(pack)
        return pack.id

    def _branch(self) -> str | None:
        found = DiskRefsContainer(self._path).read_ref(Ref(BRANCH.encode()))
        return found.decode() if found else None

    def _read(self, commit: str) -> tuple[Head, dict[bytes, Tree]]:
        with self._objects(commit) as read:
            return read_tip(commit, read)

    @contextmanager
    def _objects(self, commit: str) -> Iterator[ReadObject]:
        """Each pack is named after its commit, so a long history's other packs stay shut."""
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
        """Made aside and renamed, so that a repository is there whole or not at all."""
        draft = self._path.parent / _INCOMING / uuid.uuid4().hex
        try:
            draft.mkdir(parents=True)
            for folder in _FOLDERS:
                os.mkdir(f"{draft}/{folder}")  # noqa: PTH102 - pathlib doubles the cost
            for name, data in _FILES.items():
                _write(f"{draft}/{name}", [data])
            _write(f"{draft}/objects/pack/pack-{pack.id}.pack", pack.chunks)
            _write(f"{draft}/objects/pack/pack-{pack.id}.idx", [pack.index()])
            _write(f"{draft}/{BRANCH}", [f"{pack.id}\n".encode()])
            _flush_folders(draft, ".", *_FOLDERS)
            draft.rename(self._path)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)
            if self._path.exists():
                raise BranchMovedError from None
            raise
        _flush_folders(self._path.parent, ".")

    def _extend(self, pack: CommitPack, parent: str | None) -> None:
        self._complete()
        self._place(f"objects/pack/pack-{pack.id}.pack", pack.chunks)
        self._place(f"objects/pack/pack-{pack.id}.idx", [pack.index()])
        _flush_folders(self._path, "objects/pack")  # Before a reference names the pack.
        lock = self._path / f"{BRANCH}.lock"
        # The kernel frees this lock when its holder dies, and never while it is only frozen.
        with (self._path / "HEAD").open("r+b", buffering=0) as guard:
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if _age(lock) > _STALE_LOCK_SECONDS:
                    lock.unlink(missing_ok=True)
                _write(str(lock), [f"{pack.id}\n".encode()])
            except (BlockingIOError, FileExistsError):
                raise TransientError("The branch is locked.") from None
            if self._branch() != parent:
                lock.unlink()
                raise BranchMovedError
            lock.rename(self._path / BRANCH)
        _flush_folders(self._path, "refs/heads")

    def _complete(self) -> None:
        """Adds what an emptied or half-made repository lacks."""
        for folder in ("objects/pack", "refs/heads"):
            (self._path / folder).mkdir(parents=True, exist_ok=True)
        for name, data in _FILES.items():
            file = self._path / name
            if not (file.exists() and file.stat().st_size):
                self._place(name, [data])
        is_new = self._head is None or self._head.trailers is None
        if is_new and (self._path / "HEAD").read_bytes() != _FILES["HEAD"]:
            self._place("HEAD", [_FILES["HEAD"]])  # git init may have pointed it at master.
        _flush_folders(self._path, ".", "objects", "refs")

    def _place(self, name: str, chunks: Iterable[bytes]) -> None:
        draft = self._path / f"objects/pack/tmp_{uuid.uuid4().hex}"  # git gc knows this prefix.
        _write(str(draft), chunks)
        draft.rename(self._path / name)


def _write(path: str, chunks: Iterable[bytes]) -> None:
    """Unlike git, it flushes references too: the store is about to say that the ARC is synced."""
    with open(path, "xb") as file:  # noqa: PTH123 - pathlib doubles the cost
        try:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            Path(path).unlink()
            raise


def _flush_folders(base: Path, *names: str) -> None:
    """A file's name is on the disk only once its folder is."""
    for name in names:
        folder = os.open(f"{base}/{name}", os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _age(path: Path) -> float:
    try:
        return abs(time.time() - path.stat().st_mtime)
    except FileNotFoundError:
        return 0

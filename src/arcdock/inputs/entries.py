"""Files and folders, on the disk or in a zip archive. Nothing is ever unpacked to the disk."""

import io
import os
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from arcdock.contracts.submission import Item

UNREADABLE = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile)

MAX_ARCHIVE_BYTES = 1 << 30
_MAX_MEMBERS = 200_000
_MAX_LEVELS = 100
# zipfile inflates members that are packed by any other method without a bound.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 0x1
# Separates the names in a member's path. It sorts before every character that a name can have, so
# the members of a folder are neighbours, in the order of their names.
_BETWEEN, _AFTER = "\0", "\1"


class Entry(ABC):
    """A file or a folder. Its methods raise one of UNREADABLE."""

    name: str
    # `origin` is the path that names it on the command line, and `part` its path within an archive.
    origin: str
    part = ""
    is_folder = False

    @abstractmethod
    def open(self) -> IO[bytes]:
        """Opens the file as a seekable stream."""

    def children(self) -> Sequence["Entry"]:
        """A folder's entries, sorted by name."""
        return ()

    def identity(self) -> Hashable:
        """Equal for two paths that lead to one folder, as through a link."""
        return self

    def is_broken_link(self) -> bool:
        return False

    def leaves(self, folder: "Entry") -> bool:
        """Whether a link leads from within the folder to outside it."""
        return False

    def item(self, crate: bytes = b"", **fields: Any) -> Item:
        return Item(crate, origin=self.origin, part=self.part, **fields)

    def unreadable(self, error: Exception) -> Item:
        return self.item(failure=f"Cannot be read: {getattr(error, 'strerror', None) or error}")


class Piped(Entry):
    """What came through a pipe, kept in a temporary file."""

    def __init__(self, origin: str, content: IO[bytes]) -> None:
        self.name = self.origin = origin
        self._content = content

    def open(self) -> IO[bytes]:
        stream = os.fdopen(os.dup(self._content.fileno()), "rb")
        stream.seek(0)
        return stream


class InMemory(Entry):
    def __init__(self, name: str, content: bytes) -> None:
        self.name = self.origin = name
        self._content = content

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._content)


class OnDisk(Entry):
    def __init__(self, path: str) -> None:
        self.origin = path
        self.name = path.rpartition("/")[2]
        # pathlib is slow for many files, and raises for some broken links.
        self.is_folder = os.path.isdir(path)  # noqa: PTH112

    def open(self) -> IO[bytes]:
        try:
            mode = os.stat(self.origin).st_mode  # noqa: PTH116
        except OSError as error:
            if self.is_broken_link():
                error.strerror = (
                    f"It is a link to {Path(self.origin).readlink()}, which leads nowhere"
                )
            raise
        # Opening a pipe that nobody writes to would never return.
        if not stat.S_ISREG(mode):
            raise OSError("It is a pipe, socket or device, and no file")
        return open(self.origin, "rb")  # noqa: PTH123

    def children(self) -> Sequence[Entry]:
        prefix = "" if self.origin == "." else self.origin.rstrip("/") + "/"
        return [OnDisk(prefix + name) for name in sorted(os.listdir(self.origin))]  # noqa: PTH208

    def parent(self) -> Entry:
        return OnDisk(self.origin.removesuffix(self.name) or ".")

    def identity(self) -> Hashable:
        return os.path.realpath(self.origin)

    def is_broken_link(self) -> bool:
        return os.path.islink(self.origin) and not os.path.exists(self.origin)  # noqa: PTH110, PTH114

    def leaves(self, folder: Entry) -> bool:
        return not Path(self.origin).resolve().is_relative_to(Path(folder.origin).resolve())


class _Archive:
    def __init__(self, stream: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(stream)
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None
        if len(self._zip.infolist()) > _MAX_MEMBERS:
            raise zipfile.BadZipFile(f"An archive may have {_MAX_MEMBERS:,} files")
        by_path = sorted(((_path_of(one), one) for one in self._zip.infolist()), key=itemgetter(0))
        self.paths = [path for path, _ in by_path]
        self.members = [member for _, member in by_path]
        self._allowance = MAX_ARCHIVE_BYTES

    def open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        """Opens a member. Checking its stated size is enough, since zipfile reads no further."""
        if member.flag_bits & _ENCRYPTED or member.compress_type not in _METHODS:
            raise zipfile.BadZipFile("It is encrypted, or packed by another method than deflate")
        if member.file_size > self._allowance:
            limit = MAX_ARCHIVE_BYTES >> 20
            raise zipfile.BadZipFile(f"No more than {limit:,} MiB are unpacked from one archive")
        self._allowance -= member.file_size
        try:
            return self._zip.open(member)
        except (NotImplementedError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None


def _path_of(member: zipfile.ZipInfo) -> str:
    """The member's path, joined by `_BETWEEN`. It starts with one, and a folder's ends with one."""
    # Some Windows programs write backslashes.
    *folders, name = member.filename.replace("\\", "/").split("/")
    if len(folders) > _MAX_LEVELS:
        raise zipfile.BadZipFile(f"An archive may have {_MAX_LEVELS} levels of folders")
    return _BETWEEN.join(["", *(one for one in folders if one not in ("", ".", "..")), name])


class Zipped(Entry):
    """A file or folder in a zip archive, as a range of the archive's sorted members.

    A folder's entries are made only when it is walked: a small archive can name millions of
    folders.
    """

    def __init__(self, archive: _Archive, origin: str, path: str, members: range) -> None:
        self.origin, self.name = origin, path.rpartition(_BETWEEN)[2]
        self.part = path.replace(_BETWEEN, "/")
        self.is_folder = not path or archive.paths[members[-1]] != path
        self._archive, self._path, self._members = archive, path, members

    @classmethod
    def root_of(cls, stream: IO[bytes], origin: str) -> "Zipped":
        archive = _Archive(stream)
        return cls(archive, origin, "", range(len(archive.members)))

    def open(self) -> IO[bytes]:
        paths, members = self._archive.paths, self._archive.members
        files = [members[at] for at in self._members if paths[at] == self._path]
        if len({(member.CRC, member.file_size) for member in files}) != 1:
            raise zipfile.BadZipFile("The archive has different files of this name")
        return self._archive.open(files[0])

    def children(self) -> Sequence[Entry]:
        paths, end, children = self._archive.paths, self._members.stop, []
        # The folder's own members come first, if the archive has any.
        at = bisect_left(paths, self._path + _BETWEEN + _AFTER, self._members.start, end)
        while at < end:
            end_of_name = paths[at].find(_BETWEEN, len(self._path) + 1)
            path = paths[at] if end_of_name < 0 else paths[at][:end_of_name]
            after = bisect_left(paths, path + _AFTER, at, end)
            children.append(Zipped(self._archive, self.origin, path, range(at, after)))
            at = after
        return children

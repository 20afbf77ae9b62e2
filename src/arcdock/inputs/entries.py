"""Files and folders, on the disk or in a zip archive. Nothing is ever unpacked to the disk."""

import io
import os
import re
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import IO, Any

from arcdock.contracts.submission import Item

UNREADABLE = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile)

MAX_ARCHIVE_BYTES = 1 << 30
_MAX_MEMBERS = 200_000
_MAX_LEVELS = 100
# zipfile inflates the others without a bound.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 0x1


class Entry(ABC):
    """Its methods raise one of UNREADABLE."""

    name: str
    # What to name on the command line to read it again, and its place in there.
    origin: str
    part = ""
    is_folder = False

    @abstractmethod
    def open(self) -> IO[bytes]:
        """The stream can seek."""

    def children(self) -> Sequence["Entry"]:
        """In the order of their names."""
        return ()

    def identity(self) -> Hashable:
        """The same for two ways to one folder."""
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
        self.members = self._zip.infolist()
        if len(self.members) > _MAX_MEMBERS:
            raise zipfile.BadZipFile(f"An archive may have {_MAX_MEMBERS:,} files")
        self._allowance = MAX_ARCHIVE_BYTES

    def open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        """zipfile gives no more of a member than the size that the archive states."""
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


class Zipped(Entry):
    def __init__(self, archive: _Archive, origin: str, part: str = "") -> None:
        self.origin, self.part, self.name = origin, part, part.rpartition("/")[2]
        self._archive = archive
        self._members: list[zipfile.ZipInfo] = []
        self._children: dict[str, Zipped] = {}

    @classmethod
    def root_of(cls, stream: IO[bytes], origin: str) -> "Zipped":
        archive = _Archive(stream)
        root = cls(archive, origin)
        root.is_folder = True
        for member in archive.members:
            # Some Windows programs write backslashes.
            *folders, name = re.split(r"[/\\]", member.filename)
            if len(folders) > _MAX_LEVELS:
                raise zipfile.BadZipFile(f"An archive may have {_MAX_LEVELS} levels of folders")
            parent = root
            for folder in folders:
                if folder not in ("", ".", ".."):
                    parent = parent._child(folder)
                    parent.is_folder = True
            if name:
                parent._child(name)._members.append(member)
        return root

    def open(self) -> IO[bytes]:
        if len({(member.CRC, member.file_size) for member in self._members}) != 1:
            raise zipfile.BadZipFile("The archive has different files of this name")
        return self._archive.open(self._members[0])

    def children(self) -> Sequence[Entry]:
        return [self._children[name] for name in sorted(self._children)]

    def _child(self, name: str) -> "Zipped":
        if name not in self._children:
            self._children[name] = Zipped(self._archive, self.origin, f"{self.part}/{name}")
        return self._children[name]

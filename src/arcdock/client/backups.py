"""Takes a backup into a file, and restores one. The file is a ZIP of the server's pages."""

import os
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from arcdock.client.transport import Transport
from arcdock.contracts.backups import MEDIA_TYPE, Page, page_in
from arcdock.kernel.errors import ArcdockError, InvalidError

# Takes how many documents are done, and about how many there are in all.
type Progress = Callable[[int, int], None]

_PAGE_TRIES = 3
_MANIFEST = "arcdock-backup.json"
# All that zipfile raises for damaged bytes, and our own readers for damaged content.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, RuntimeError),
    *(ValueError, OverflowError, OSError, msgspec.DecodeError, InvalidError),
)


class Manifest(msgspec.Struct, frozen=True):
    # When the backup began. It has everything that was acknowledged before.
    taken_at: datetime
    format: int
    pages: int
    # The number of documents in each database.
    documents: dict[str, int]

    @property
    def total(self) -> int:
        return sum(self.documents.values())


class DamagedBackupError(ArcdockError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged, or is no backup of arcdock's: {cause}")


def _quietly(done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class BackupFile:
    """A backup file that was checked and found complete."""

    path: Path
    manifest: Manifest

    @classmethod
    def checked(cls, path: Path, progress: Progress = _quietly) -> "BackupFile":
        with _opened(path) as archive:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
        backup, counts = cls(path, manifest), Counter[str]()
        for _, page in backup.pages():
            counts[page.database] += len(page.documents)
            progress(counts.total(), manifest.total)
        if dict(counts) != manifest.documents or "arcs" not in counts:
            raise DamagedBackupError(path, "it lacks documents")
        return backup

    def pages(self) -> Iterator[tuple[bytes, Page]]:
        with _opened(self.path) as archive:
            for number in range(self.manifest.pages):
                packed = archive.read(_name_of(number))
                yield packed, page_in(packed)


@dataclass
class Backups:
    _http: Transport

    def take(self, path: Path, progress: Progress = _quietly) -> Manifest:
        """Writes a backup that only its owner can read. `path` changes only once it is complete."""
        # A killed process leaves this file behind, so its name says that it is unfinished.
        with tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=".arcdock-", suffix=".unfinished", delete_on_close=False
        ) as file:
            with zipfile.ZipFile(file, "w") as archive:
                manifest = self._download(archive, progress)
                archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        return manifest

    def begin(self, backup: BackupFile, *, replace: bool = False) -> str:
        """Empties the store, and gives the id that `finish` needs.

        Without `replace`, a store that has ARCs raises ConflictError and stays as it is.
        """
        manifest = backup.manifest
        body = {"format": manifest.format, "taken_at": manifest.taken_at, "replace": replace}
        return str(self._post("/v3/restores", body)["restore_id"])

    def finish(self, restore_id: str, backup: BackupFile, progress: Progress = _quietly) -> None:
        path, done = f"/v3/restores/{restore_id}", 0
        for packed, page in backup.pages():
            self._post(f"{path}/pages", packed, {"Content-Type": MEDIA_TYPE})
            progress(done := done + len(page.documents), backup.manifest.total)
        self._post(f"{path}/complete", {"documents": backup.manifest.documents})

    def _download(self, archive: zipfile.ZipFile, progress: Progress) -> Manifest:
        began, counts, token, total, format = datetime.now(UTC), Counter[str](), "", 0, 0
        number = 0
        while token or not number:
            packed, page = self._page(token)
            archive.writestr(_name_of(number), packed)
            counts[page.database] += len(page.documents)
            number, token = number + 1, page.next_page_token
            total, format = max(total, page.total, counts.total()), max(format, page.format)
            progress(counts.total(), total)
        return Manifest(began, format, number, dict(counts))

    def _page(self, token: str) -> tuple[bytes, Page]:
        """Fetches a page, again if it is cut off: the gateway may hide that a replica died
        in it."""
        for _ in range(_PAGE_TRIES):
            packed = self._http.request("GET", "/v3/backup", query={"page_token": token})
            with suppress(InvalidError):
                return packed, page_in(packed)
        raise ArcdockError(f"{self._http.url} did not answer with a whole page of a backup.")

    def _post(
        self, path: str, body: bytes | dict[str, Any], headers: dict[str, str] | None = None
    ) -> Any:
        return msgspec.json.decode(self._http.request("POST", path, body=body, headers=headers))


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except _DAMAGE as error:
            raise DamagedBackupError(path, str(error)) from None


def _name_of(number: int) -> str:
    return f"pages/{number:08}.json.zst"

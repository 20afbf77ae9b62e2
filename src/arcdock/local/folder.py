"""The stack's data folder: its lock, its private parts and its generated credentials."""

import fcntl
import os
import secrets
import tempfile
from pathlib import Path

from arcdock.local.errors import LocalError


def write_private(path: Path, text: str) -> None:
    """Replaces the file in one step. Only its owner can read it, from the first byte on."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


class DataFolder:
    """Locked from creation until `close`, or until the process ends in whatever way."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise LocalError(
                f"Another stack is running on {self.path}. Stop it, or choose another --data."
            ) from None

    def close(self) -> None:
        os.close(self._lock)

    def private(self, name: str) -> Path:
        """A subfolder that only its owner can enter, even if the data folder is shared."""
        folder = self.path / name
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        return folder

    def secret(self, name: str) -> str:
        path = self.private("secrets") / name
        if not path.exists():
            write_private(path, secrets.token_hex(24))
        return path.read_text().strip()

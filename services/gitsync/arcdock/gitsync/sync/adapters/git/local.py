"""The folder that holds a bare repository for each ARC."""

import heapq
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import (
    AbstractContextManager,
    nullcontext,
    suppress,
)
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from arcdock.contracts.syncs import ListedRepository
from arcdock.git.local import INCOMING, age, flush_folders, on_disk
from arcdock.gitsync.sync.model import Labels, Project
from arcdock.kernel import parameters

_ABANDONED_SECONDS = 3600
# Large, because each page has to list the whole folder.
_LISTED_AT_ONCE = 5000


class LocalProjects:
    """A repository is created by its first push. It has no description, visibility or archiving."""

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

    def has_other_visibility(self, project: Project, rdi: str) -> bool:
        return False

    def set_visibility(self, project: Project, rdi: str) -> None:
        pass

    def set_archived(self, project: Project, archived: bool) -> None:
        pass

    def remove(
        self,
        arc_id: str,
        remembered_id: str = "",
        announce: Callable[[str], object] = lambda _: None,
    ) -> None:
        """Moves the repository aside before deleting it, so that no reader meets half of it."""
        aside = self._folder / INCOMING / f"{arc_id}.erased"
        with on_disk():
            aside.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.rmtree(aside)
            with suppress(FileNotFoundError):
                Path(self._project(arc_id).git_address).rename(aside)
                flush_folders(self._folder, ".")
                shutil.rmtree(aside)

    def page(self, token: str) -> tuple[list[ListedRepository], str]:
        after = unquote_to_bytes(parameters.position_in(token, str)) if token else b""
        with on_disk():
            self._folder.mkdir(parents=True, exist_ok=True)
            entries = os.listdir(bytes(self._folder))  # noqa: PTH208  # A name need not be UTF-8.
        later = (entry for entry in entries if entry > after and entry.endswith(b".git"))
        page = [quote(entry) for entry in heapq.nsmallest(_LISTED_AT_ONCE, later)]
        listed = [ListedRepository(one.removesuffix(".git"), f"{self._url}/{one}") for one in page]
        return listed, parameters.page_token(page[-1]) if len(page) == _LISTED_AT_ONCE else ""

    def probe(self) -> None:
        """Tests that the folder is writable, and deletes what killed processes left half made."""
        incoming = self._folder / INCOMING
        with on_disk():
            incoming.mkdir(parents=True, exist_ok=True)
            for draft in incoming.iterdir():
                if age(draft) > _ABANDONED_SECONDS:
                    shutil.rmtree(draft, ignore_errors=True)
            with tempfile.TemporaryFile(dir=incoming, buffering=0) as file:
                file.write(b"probe")

    def _project(self, arc_id: str) -> Project:
        return Project(f"{self._url}/{arc_id}.git", f"{self._folder}/{arc_id}.git")

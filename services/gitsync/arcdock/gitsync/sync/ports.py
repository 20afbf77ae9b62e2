"""What the use cases need. Any method may raise UnavailableError, and may then be repeated."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from arcdock.contracts.syncs import ListedRepository, SyncReport, SyncRetry
from arcdock.gitsync.sync.model import (
    Commit,
    Head,
    Labels,
    Project,
    StoredArc,
    SyncJob,
)


class Projects(Protocol):
    """Finds, creates and changes the projects that hold repositories. Its methods block."""

    def expecting(self, arc_id: str) -> AbstractContextManager[None]:
        """Says that a `find` is coming, which may then share a request. It does not block."""

    def find(self, arc_id: str, remembered_id: str = "", *, is_new: bool = False) -> Project | None:
        """With `is_new`, only the ARC's own path need be tried."""

    def find_by_describing(self, labels: Labels, remembered_id: str) -> Project | None:
        """Writes the description and returns the project, if it is at the ARC's own path.

        None does not mean that there is no project: `find` must still be asked.
        """

    def create(self, labels: Labels) -> Project:
        """Gives the existing project if another worker was faster."""

    def describe(self, project: Project, labels: Labels) -> None:
        """Writes only what differs."""

    def has_other_visibility(self, project: Project, rdi: str) -> bool:
        """Whether the RDI sets a visibility that the project lacks. It does not block."""

    def set_visibility(self, project: Project, rdi: str) -> None:
        """Sets the RDI's visibility, or raises RefusedError: the project may be open by mistake."""

    def set_archived(self, project: Project, archived: bool) -> None: ...

    def remove(
        self,
        arc_id: str,
        remembered_id: str = "",
        announce: Callable[[str], object] = lambda _: None,
    ) -> None:
        """Deletes the project with its repository, if there is one.

        Raises UnseenError if the remembered project is not found, as it may live on elsewhere.
        `announce` gets each project's id before that project is deleted.
        """

    def page(self, token: str) -> tuple[list[ListedRepository], str]:
        """A page of all repositories, whoever made them, and the token of the next page."""

    def probe(self) -> None:
        """Raises OutageError unless the backend works."""


class Repository(Protocol):
    """The branch `main` of a project. Its methods block."""

    def head(self) -> Head | None: ...

    def read(self, commit: str, name: str) -> bytes:
        """A file at the top of the head that was last read. Empty if there is none."""

    def push(self, commit: Commit) -> str:
        """Pushes the commit and returns its id.

        Its parent must be the head that was last read. If none was read, the commit must replace
        all of its parent's files. Raises BranchMovedError if the branch has moved since. After an
        UnavailableError the branch is either where it was or at the whole commit.
        """


type OpenRepository = Callable[[Project], Repository]


class Store(Protocol):
    """The ARCs, seen with an operator's rights."""

    async def read(self, arc_ids: list[str]) -> Sequence[SyncJob]:
        """The jobs of those ARCs that are owed a sync."""

    async def record(self, reports: Sequence[SyncReport | SyncRetry]) -> None: ...

    async def get(self, arc_id: str) -> StoredArc: ...

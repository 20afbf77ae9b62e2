"""An ARC's repository: a branch whose commits carry arcdock's trailers."""

from collections.abc import Callable

from arcdock.git.branch import Branch
from arcdock.git.model import NewCommit
from arcdock.gitsync.sync.adapters.git.history import read_tip
from arcdock.gitsync.sync.adapters.git.trailers import author_time, trailer_lines
from arcdock.gitsync.sync.model import Commit, Head, Project


class ArcRepository:
    def __init__(self, branch_at: Callable[[str], Branch], project: Project) -> None:
        self._branch = branch_at(project.git_address)
        self._head: Head | None = None

    def head(self) -> Head | None:
        self._head = self._branch.tip(read_tip)
        return self._head

    def read(self, commit: str, name: str) -> bytes:
        return self._branch.read(commit, name)

    def push(self, commit: Commit) -> str:
        return self._branch.push(
            NewCommit(
                commit.parent,
                commit.blobs,
                f"{commit.message}\n\n{trailer_lines(commit.trailers)}",
                author_time(commit.trailers),
                commit.replaced,
                is_first=self._head is None or self._head.trailers is None,
            )
        )

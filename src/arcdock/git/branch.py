"""The branch `main` of a repository, which is read and extended without a clone."""

from collections.abc import Callable
from typing import Protocol, cast

from dulwich.objects import Commit, ObjectID, ShaFile, Tree

from arcdock.git.model import NewCommit

# Takes an object's id and, for a tree, the commit that has it.
type ReadObject = Callable[[str, str | None], ShaFile]
# By their paths, such as b"" and b"studies/".
type Trees = dict[bytes, Tree]
# Takes the tip's id. Gives what it found there, and each tree that the next commit may change.
type ReadTip[T] = Callable[[str, ReadObject], tuple[T, Trees]]


class Branch(Protocol):
    """Its methods block, and raise the errors of `arcdock.git.errors`."""

    def tip[T](self, read_tip: ReadTip[T]) -> T | None:
        """What `read_tip` finds at the branch's tip. None if there is no such branch."""

    def read(self, commit: str, name: str) -> bytes:
        """A file in the root folder of the tip that was last read. Empty if there is none."""

    def push(self, commit: NewCommit) -> str:
        """Gives the commit's id. Raises BranchMovedError unless its parent is still the tip."""


def file_in(trees: Trees, name: str) -> ObjectID | None:
    """The id of a file in the root folder."""
    return trees[b""][name.encode()][1] if name.encode() in trees[b""] else None


def top_file(name: str) -> ReadTip[tuple[str, str | None]]:
    """A reader that finds the tip's id, and the id of one file in its root folder."""

    def read_tip(commit: str, read: ReadObject) -> tuple[tuple[str, str | None], Trees]:
        trees = {b"": cast(Tree, read(cast(Commit, read(commit, None)).tree.decode(), commit))}
        id = file_in(trees, name)
        return (commit, id.decode() if id else None), trees

    return read_tip

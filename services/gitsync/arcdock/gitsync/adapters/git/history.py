"""Reads a branch's tip and arcdock's trailers from git objects, wherever they are kept."""

import re
import stat
from collections.abc import Callable
from datetime import datetime
from typing import cast

from dulwich.objects import Commit, ShaFile, Tree

from arcdock.convert.result import is_managed
from arcdock.gitsync.model import EMPTY_BLOB, PLACEHOLDERS, Head, Trailers

BRANCH = "refs/heads/main"
IDENTITY = b"arcdock <arcdock@localhost>"
FILE_MODE = 0o100644

type ReadObject = Callable[[str], ShaFile]

# No managed file lies deeper than studies/<name>/protocols/, so users' data is never walked.
_DEPTH = 3
_TRAILERS = re.compile(
    rb"""\n\nArcdock-Revision:\ (\d{1,9})
    \nArcdock-Hash:\ ([!-~]+)
    \nArcdock-Changed-At:\ ([!-~]+)
    \nArcdock-Converter:\ (\d{1,9})
    \nArcdock-Files:\ (\w+)\n\Z""",
    re.VERBOSE,
)


def trailer_lines(trailers: Trailers) -> str:
    return (
        f"Arcdock-Revision: {trailers.revision}\n"
        f"Arcdock-Hash: {trailers.arc_hash}\n"
        f"Arcdock-Changed-At: {trailers.changed_at.isoformat()}\n"
        f"Arcdock-Converter: {trailers.converter}\n"
        f"Arcdock-Files: {trailers.files_digest}\n"
    )


class Tip:
    """A commit, with those of its trees that may hold managed files, by their paths."""

    def __init__(self, commit: str, read: ReadObject) -> None:
        self.trees: dict[bytes, Tree] = {}
        self.files: dict[str, str] = {}
        self._filled: set[str] = set()
        self._visit(b"", cast(Commit, read(commit)).tree.decode(), read)
        trailers, own_commit = _latest_trailers(commit, read)
        self.head = Head(commit, self.files, trailers, own_commit, frozenset(self._filled))

    def _visit(self, folder: bytes, tree: str, read: ReadObject) -> None:
        entries = self.trees[folder] = cast(Tree, read(tree))
        for name, mode, sha in entries.iteritems():
            id = sha.decode()
            if stat.S_ISDIR(mode):
                if folder.count(b"/") < _DEPTH:
                    self._visit(b"%s%s/" % (folder, name), id, read)
            elif is_managed(path := (folder + name).decode(errors="replace")):
                if id != EMPTY_BLOB and path.endswith(PLACEHOLDERS):
                    self._filled.add(path)
                else:
                    self.files[path] = id


def _latest_trailers(tip: str, read: ReadObject) -> tuple[Trailers | None, str | None]:
    """Looks beneath hand-made commits, along every parent of a merge."""
    own: dict[str, Trailers] = {}
    seen = {tip}
    waiting = [tip]
    while waiting:
        commit = cast(Commit, read(id := waiting.pop()))
        if trailers := _trailers_in(commit):
            own[id] = trailers
            continue
        parents = [id for id in map(bytes.decode, commit.parents) if id not in seen]
        seen.update(parents)
        waiting += parents
    latest = max(own, key=lambda id: (own[id].revision, own[id].converter), default=None)
    return (own[latest], latest) if latest else (None, None)


def _trailers_in(commit: Commit) -> Trailers | None:
    # A cherry-pick copies the trailers of an old commit, but not its committer.
    found = _TRAILERS.search(commit.message) if commit.committer == IDENTITY else None
    if found is None:
        return None
    revision, arc_hash, changed_at, converter, files = map(bytes.decode, found.groups())
    try:
        when = datetime.fromisoformat(changed_at)
    except ValueError:
        return None
    return Trailers(int(revision), arc_hash, when, int(converter), files)
